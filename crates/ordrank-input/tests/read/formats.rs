//! LIBSVM, ARFF, spreadsheets and Parquet. `files/make.py` writes the binary files.

use crate::support::{assert_mentions, file, shared};

pub const LIBSVM: &str = "# a comment\n+1 qid:7 3:2.5 1:-1 # another\n\n-1 qid:7\n0 qid:8 2:1e2\n";
pub const ARFF: &str = "% a comment\n@RELATION 'a b'\n@attribute 'the x' REAL\n@attribute c {'it\\'s', NA}\n\
    @attribute d date \"dd/MM/yyyy HH\"\n@attribute y{low, mid,high}\n@data\n\
    1.5, 'it\\'s', '01/02/1970 12', high % a remark\n?,NA,?,low, {2}\n{0 3, 3 mid}\n";
pub const SPARSE_ARFF: &str =
    "@relation r\n@attribute a numeric\n@attribute y {1,-1}\n@attribute b {0,1}\n@data\n{0 2.5, 1 -1}\n{2 1}\n{}\n";

#[test]
fn libsvm_stays_sparse() {
    let rows = file(LIBSVM).with(|file| file.roles.group = Some("qid".to_owned()));
    assert!(rows.data().table().features().is_sparse());
    assert_eq!(rows.shown(), "x1=-1 0 0; x2=0 0 100; x3=2.5 0 0");
    assert_eq!(rows.data().scale().labels(), ["-1", "0", "+1"]);
    assert_eq!(file("1 0:5\n2 1:6\n").shown(), "x0=5 0; x1=0 6");
    file("1 1:5\n2 1:6 1:7\n").assert_refused(&["line 2", "twice"]);
    file("1 1:5\n2 1:6o\n").assert_refused(&["line 2", "1:6o"]);
}

#[test]
fn arff_declares_kinds_and_the_order() {
    let rows = file(ARFF);
    assert_eq!(rows.shown(), "the x=1.5 ? 3; c='it's' 'NA' 'it's'; d=31.5 ? 0");
    assert_eq!(rows.data().scale().labels(), ["low", "mid", "high"]);
    assert_mentions(&rows.notes(), &["weighted", "file's order"]);
    file(ARFF.replace("?,low", "?,lo")).assert_refused(&["line 9", "\"lo\"", "\"y\""]);
    file(ARFF.replace("?,NA", "NA")).assert_refused(&["line 9", "3 values"]);

    let sparse = file(SPARSE_ARFF);
    assert!(sparse.data().table().features().is_sparse());
    assert_eq!(sparse.shown(), "a=2.5 0 0; b=0 1 0");
    assert_eq!(sparse.data().scale().labels(), ["-1", "1"]);
}

#[test]
fn arff_dates_and_comments_are_read_as_weka_reads_them() {
    let read = |pattern: &str, cell: &str| {
        file(format!(
            "@relation r\n@attribute x date \"{pattern}\"\n@attribute y real\n@data\n\"{cell}\",1%a remark\n?,2\n"
        ))
    };
    for (pattern, cell, days) in [
        ("dd/MM/yy", "31/01/68", "-701"),
        ("dd/MM/yy", "31/01/24", "19753"),
        ("dd/MM/yy", "31/01/1970", "30"),
        ("yyyy-MM-dd kk:mm", "1970-01-02 24:00", "1"),
        ("yyyy-DDD", "1970-060", "59"),
        ("yyyyMMddHH", "1970010212", "1.5"),
        ("yyyy-MM-dd HH:mm z", "1970-01-02 04:00 PST", "1.5"),
        ("yyyy-MM-dd HH:mm z", "1970-01-02 17:30 GMT+05:30", "1.5"),
        ("yyyy-MM-dd'T'HH:mm:ssXXX", "1970-01-02T12:00:00Z", "1.5"),
        ("EEE, d MMMM yyyy h a", "Fri, 2 January 1970 6 PM", "1.75"),
    ] {
        assert_eq!(read(pattern, cell).shown(), format!("x={days} ?"), "{pattern}");
    }
    read("yyyy-MM-dd", "1970-02-30").assert_refused(&["line 5", "1970-02-30"]);
}

#[test]
fn a_time_in_a_sheet_may_pass_midnight() {
    assert_eq!(
        file(crate::support::fixture("times.xlsx")).shown(),
        "end=0.75 1 1.25; mixed=0.75 1 1.25; day=-25567 1 2"
    );
    assert_eq!(file(crate::support::fixture("times.ods")).shown(), "x=0.375 0.0078125 1.5 1.5 -0.25 0.015625");
}

#[test]
fn public_files_agree_across_formats() {
    let Some(folder) = shared("") else { return };
    let read = |path: &str| file(std::fs::read(folder.join(path)).unwrap());
    let order = ["none", "low", "average", "good", "best"];
    let arff = read("real/eucalyptus.arff").target("Utility");
    assert_eq!(arff.data().scale().labels(), order);
    assert_eq!(arff.shown(), read("real/eucalyptus.csv").target("Utility").order(&order).shown());
    let dense = read("formats/arff/train_ESL-0.arff").target("out1").shown();
    assert_eq!(dense.replace("in", "x"), read("formats/libsvm/train_ESL-0.libsvm").shown());
    for path in std::fs::read_dir(folder.join("formats/arff")).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap().to_lowercase();
        let rows = text
            .split("\n@data")
            .nth(1)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with('%'));
        assert_eq!(file(std::fs::read(&path).unwrap()).records().len(), rows.count() + 1, "{}", path.display());
    }
}

const FRAME: &str = "price=1234.5 -2.25 ? 18.75; count=12000 3 1500 7; when=19727 19797.5 20082 ?; flag=1 0 1 0; \
    colour='red' 'blue' 'red' ?";

#[test]
fn a_sheet_is_read_as_its_export_would_be() {
    for name in ["book.xlsx", "book.xls", "book.ods"] {
        let book = || file(crate::support::fixture(name));
        let first = book().order(&["low", "mid", "high"]);
        assert_eq!(first.shown(), FRAME, "{name}");
        assert_mentions(&first.notes(), &["the sheet \"Data\"", "row 3"]);
        book().order(&["low", "high"]).assert_refused(&["\"mid\"", "row 6"]);
        for sheet in ["typed as text", "3"] {
            assert_eq!(book().with(|file| file.dialect.sheet = Some(sheet.to_owned())).shown(), "x=1.5 2.25 1.234");
        }
        book().with(|file| file.dialect.sheet = Some("Dta".to_owned())).assert_refused(&["did you mean \"Data\""]);
    }
}

#[test]
fn a_merged_cell_holds_in_each_of_its_rows() {
    for name in ["book.xlsx", "book.xls", "book.ods"] {
        let book = file(crate::support::fixture(name)).with(|file| file.dialect.sheet = Some("Merged".to_owned()));
        assert_eq!(book.shown(), "ward='A' 'A' 'B' ?", "{name}");
    }
}

#[test]
fn a_formula_that_was_never_computed_gets_a_note() {
    for (cell, is_noted) in [("><f>A4</f><v /></c>", true), (" t=\"str\"><f>A4</f><v></v></c>", false)] {
        let book = crate::limits::rezipped(&crate::support::fixture("book.xlsx"), |_, bytes| {
            String::from_utf8(bytes)
                .unwrap()
                .replace("\"A5\" t=\"inlineStr\" />", &format!("\"A5\"{cell}"))
                .into_bytes()
        });
        let book = file(book).with(|file| file.dialect.sheet = Some("Merged".to_owned()));
        assert_eq!(book.shown(), "ward='A' 'A' 'B' ?");
        let notes = book.notes();
        assert_eq!(notes.contains("no saved result, first in row 5"), is_noted, "{notes}");
    }
}

#[test]
fn parquet_gives_types_and_the_order() {
    use crate::support::{fixture, gzip};
    for bytes in [fixture("pandas.parquet"), fixture("polars.parquet"), gzip(&fixture("pandas.parquet"))] {
        let frame = file(bytes);
        assert_eq!(frame.shown(), FRAME);
        assert_eq!(frame.data().scale().labels(), ["low", "mid", "unused", "high"]);
    }
    let types = file(fixture("types.parquet")).with(|file| file.roles.categorical = vec!["id".to_owned()]);
    let values = "decimal=-1.25 300.5; unsigned=4000000000 1; day=10 -1; wait=1.5 ?; half=0.5 -2";
    assert_eq!(types.shown(), format!("{values}; id='4611686018427387905' '4611686018427387906'"));
    assert_eq!(types.data().scale().labels(), ["0.1", "0.2"]);
    assert_mentions(&types.notes(), &["\"list\" is nested"]);
}

#[test]
fn brotli_is_unpacked() {
    assert_eq!(file(crate::support::fixture("brotli.parquet")).shown(), "x=1 2");
}
