//! Delimited text in every dialect gives the table that the clean file gives.

use ordrank_input::guard_formula;

use crate::support::{File, assert_mentions, file, gzip, shared};

const CLEAN: &str = "x,größe,y\n1.5,a b,1\n-2,c,2\n1234.25,c,1\n";
const TABLE: &str = "x=1.5 -2 1234.25; größe='a b' 'c' 'c'";

#[test]
fn a_plain_file_has_no_notes() {
    let plain = file(CLEAN);
    assert_eq!((plain.shown().as_str(), plain.notes().as_str()), (TABLE, ""));
}

#[test]
fn dialects_agree() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let dialects = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "::"),
        CLEAN.replace(',', ", ").replace("a b", "\"a b\""),
        CLEAN.replace(',', "   ").replace("a b", "\"a b\""),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("-2,", "x,größe,y\n-2,"),
        CLEAN.replace("y\n", "y\nkg,,[1-5]\n"),
        format!("\u{feff}{CLEAN}\x1a"),
        format!("# {CLEAN}"),
        format!("sep=;\n{german}"),
        format!("A title, with a comma\n\n{CLEAN}"),
        format!("Exported,2024-01-05\nRows,3\n\n{CLEAN}"),
        format!("Measured,,Judged\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("{CLEAN}Total,,4\n\nSource: a survey\n").replace("Total,,4", ",Total,4"),
        format!("Titel;;\n;;\n{german};;\n"),
        german.replace("1234", "1.234"),
        ",x,größe,y\n0,1.5,a b,1\n1,-2,c,2\n2,1234.25,c,1\n".to_owned(),
        "\"x\",\"größe\",\"y\"\n\"1\",1.5,a b,1\n\"2\",-2,c,2\n\"3\",1234.25,c,1\n".to_owned(),
        "| x | größe | y |\n|---|---|---|\n| 1.5 | a b | 1 |\n| -2 | c | 2 |\n| 1234.25 | c | 1 |\n".to_owned(),
    ];
    for text in dialects {
        assert_eq!(
            file(&text).try_data().map(|data| crate::support::show(data.table())),
            Ok(TABLE.to_owned()),
            "{text}"
        );
    }
}

#[test]
fn encodings_agree() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{CLEAN}");
    for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.clone().into_bytes()] {
        assert_eq!(file(gzip(&bytes)).shown(), TABLE);
        // The mark outranks the option, which may be meant for another file of the same command.
        assert_eq!(encoded(bytes, "windows-1252").shown(), TABLE);
    }
    assert_eq!(encoded(utf16(CLEAN, u16::to_le_bytes), "utf-16").shown(), TABLE);
    assert_eq!(encoded(b"x,y\nGda\xf1sk,1\nRadom,2\n", "windows-1250").shown(), "x='Gdańsk' 'Radom'");
    assert_eq!(file("x,y\n\u{fffd},1\na,2\n").shown(), "x='\u{fffd}' 'a'");
    file(utf16("x,y\n1,1\n", u16::to_le_bytes)).assert_refused(&["utf-16"]);
}

fn encoded(bytes: impl AsRef<[u8]>, label: &str) -> File {
    file(bytes).with(|file| file.dialect.encoding = Some(label.to_owned()))
}

#[test]
fn an_encoding_is_never_guessed() {
    let late = [b"x,y\n", "plain,1\nplain,2\n".repeat(20_000).as_bytes(), b"caf\xe9,1\n"].concat();
    file(&late).assert_refused(&["line 40002", "UTF-8", "encoding"]);
    encoded(&late, "utf-8").assert_refused(&["line 40002"]);
    encoded(&late, "shift_jis").assert_refused(&["line 40002", "Shift_JIS"]);
    assert_eq!(encoded(&late, "windows-1252").data().table().features().levels(0).unwrap(), ["café", "plain"]);
    file(b"x,y\ncaf\xe9,1\n").assert_refused(&["line 2", "windows-1252"]);
}

#[test]
fn a_missing_header_is_seen_and_can_be_overridden() {
    assert_eq!(file("1.5,7,1\n2.5,9,2\n").target("column3").shown(), "column1=1.5 2.5; column2=7 9");
    assert_eq!(file("a,b,1\na,c,2\nd,b,1\n").target("column3").data().table().rows(), 3);
    assert_eq!(file("2019,2020,y\n5,6,1\n7,9,2\n").shown(), "2019=5 7; 2020=6 9");
    assert_eq!(file("0,1,2\n5.5,6,1\n7,9,2\n").target("2").shown(), "0=5.5 7; 1=6 9");
    let numbered = file("10,50\n5,1\n7,2\n").target("50");
    numbered.assert_refused(&["skip_rows"]);
    assert_eq!(numbered.with(|file| file.dialect.skip_rows = Some(0)).shown(), "10=5 7");
    assert_eq!(
        file("a,1\nb,2\n").target("column2").with(|file| file.dialect.no_header = true).shown(),
        "column1='a' 'b'"
    );
}

#[test]
fn a_word_of_a_heading_leads_to_it_and_an_answer_is_not_taken_for_a_header() {
    let survey = file("age,How satisfied are you?\n31,Satisfied\n45,Neutral\n").target("satisfied");
    survey.assert_refused(&["did you mean \"How satisfied are you?\""]);
    assert!(!survey.try_data().unwrap_err().contains("skip_rows"));
    file("a,b,c\n1,2,3\n1,5,4\nage,mood,y\n31,7,1\n45,8,2\n").assert_refused(&["another row", "skip_rows"]);
}

#[test]
fn no_row_of_data_is_taken_for_a_title_or_a_footer() {
    assert_eq!(file("x,z,y\n,,1\n1,2,2\n3,4,1\n").shown(), "x=? 1 3; z=? 2 4");
    assert_eq!(file("x,y\n?,1\n1,2\n3,1\n").shown(), "x=? 1 3");
    assert_eq!(file("x,y\nTotal,1\nPart,2\nTotal,1\n").shown(), "x='Total' 'Part' 'Total'");
    let words = file("x,z,y\n?,NA,low\n1,2,high\n3,4,low\n").order(&["low", "high"]);
    assert_eq!(words.shown(), "x=? 1 3; z=? 2 4");
    file("x,y\n6o,a\n1,b\n2,a\n3,b\n").order(&["a", "b"]).assert_refused(&["6o", "line 2"]);
}

#[test]
fn faults_name_their_line() {
    file("x,y\r\n\r\n1,1\r\n2,2,3\r\n3,1\r\n").assert_refused(&["line 4", "3 cells"]);
    file("x,z,y\n1,1,1\n2,2\n3,3,1\n").assert_refused(&["line 3", "2 cells"]);
    file("x,t,y\n1,\"two\nlines\",1\n\n2,b,2\n3,b,2\n4o,b,1\n").assert_refused(&["\"4o\"", "line 7", "\"x\""]);
    file("x,y\n1,1\n2,\"2\n3,1\n").assert_refused(&["line 3", "quote"]);
    file("y,x,y\n1,1,1\n2,2,2\n").assert_refused(&["columns 1 and 3", "\"y\""]);
    file("x,quality\n1,1\n").target("qualty").assert_refused(&["did you mean \"quality\""]);
    file("x,y\n1,1\ninf,2\n").assert_refused(&["infinite", "line 3"]);
    file("x,y\n").assert_refused(&["no rows"]);
    file("\n\n").assert_refused(&["empty"]);
    file("[{\"x\": 1}]").assert_refused(&["JSON Lines"]);
    file(&gzip(CLEAN.as_bytes())[..30]).assert_refused(&["cut short"]);
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    let stray = file("t\ty\n\"so good\t1\nbad\t2\n\"so so\t1\n");
    stray.assert_refused(&["line 2", "no_quotes"]);
    assert_eq!(stray.with(|file| file.dialect.no_quotes = true).data().table().rows(), 3);
}

#[test]
fn records_keep_the_corner_of_a_matrix_and_get_a_decimal_point() {
    assert_eq!(file(";1;2\n1;0;1,5\n2;3;0\n").records(), [["", "1", "2"], ["1", "0", "1.5"], ["2", "3", "0"]]);
    assert_eq!(file("truth,a,b\na,0,1\nb,2,0\n").records(), [["truth", "a", "b"], ["a", "0", "1"], ["b", "2", "0"]]);
}

#[test]
fn guarded_cells_come_back_as_they_were() {
    let cells = ["=1+1", "@sum", "+cmd", "-x", "'=twice", "'quoted", "++", "-", "-1.5", "+3", "plain"];
    let guarded = cells.map(guard_formula);
    assert_eq!(guarded.join(" "), "'=1+1 '@sum '+cmd '-x ''=twice 'quoted ++ - -1.5 +3 plain");
    let read = file(format!("t,n\n{}", guarded.map(|cell| format!("{cell},1\n")).concat())).records();
    assert_eq!(read[1..].iter().map(|record| &record[0]).collect::<Vec<_>>(), cells);
}

#[test]
fn csv_spectrum_gives_its_expected_records() {
    let Some(folder) = shared("formats/csv-spectrum") else { return };
    for path in std::fs::read_dir(folder.join("csvs")).unwrap().map(|entry| entry.unwrap().path()) {
        let json = std::fs::read(folder.join("json").join(path.file_name().unwrap()).with_extension("json")).unwrap();
        // Copies of these files often lose their carriage returns.
        let end = if path.to_string_lossy().ends_with("_crlf.csv") { "\r\n" } else { "\n" };
        let records = file(std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n").replace('\n', end)).records();
        let object = |record: &Vec<String>| records[0].iter().cloned().zip(record.iter().cloned()).collect();
        let objects: Vec<serde_json::Value> = records[1..].iter().map(object).collect();
        assert_eq!(objects, serde_json::from_slice::<Vec<serde_json::Value>>(&json).unwrap(), "{}", path.display());
    }
}

#[test]
fn a_row_with_a_valid_label_is_neither_a_description_nor_a_total() {
    assert_eq!(file("name,y\nBP,1\nShell,2\nTotal,1\n").shown(), "name='BP' 'Shell' 'Total'");
    for word in ["<5", "few"] {
        let text = format!("x,z,y\n{word},{word},a\n1,2,b\n3,4,a\n5,6,b\n");
        file(text).order(&["a", "b"]).assert_refused(&[word, "line 2"]);
    }
    assert_eq!(file("x,y\nHow old?,How good?\n1,1\n2,2\n").shown(), "x=1 2");
}

#[test]
fn a_title_as_wide_as_the_table_is_not_the_header() {
    for title in ["# exported by tool, v2", "Survey,2024", "Survey,Spring", "# a, b\n# c, d"] {
        assert_eq!(file(format!("{title}\nx,y\n0,0\n1,1\n5,0\n")).shown(), "x=0 1 5", "{title}");
    }
    let words = file("Survey,Spring\nx,y\na,low\nb,high\na,low\n").order(&["low", "high"]);
    assert_eq!(words.shown(), "x='a' 'b' 'a'");
    assert_mentions(&words.notes(), &["starts at line 2"]);
    words.target("low").assert_refused(&["no column \"low\""]);
}
