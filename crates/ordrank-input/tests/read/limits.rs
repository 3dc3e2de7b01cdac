//! Input past a limit is refused early, and long reading can be watched and stopped.

use std::process::Command;
use std::sync::{Arc, Mutex};

use ordrank::{Context, ErrorKind};

use crate::support::{file, gzip};

/// Runs the calling test again in a process of its own, with 400 MiB of address space and a minute of CPU.
/// Returns true in that process, and where there is no such cap.
pub fn is_capped() -> bool {
    if std::env::var_os("ORDRANK_CAPPED").is_some() || !cfg!(target_os = "linux") {
        return true;
    }
    let run = Command::new("sh")
        .args(["-c", "ulimit -v 409600 && ulimit -t 60 && exec \"$0\" --exact \"$1\""])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .envs([("ORDRANK_CAPPED", "1"), ("MALLOC_ARENA_MAX", "1")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
    assert!(run.status.success() && said.contains("1 passed"), "{}: {said}", run.status);
    false
}

#[test]
fn text_past_a_limit_is_refused() {
    if !is_capped() {
        return;
    }
    let labels = String::from_iter((0..200_000).map(|label| format!("1,{label}\n")));
    file(format!("x,y\n{labels}")).assert_refused(&["200000 distinct labels", "limit is 1000"]);
    let attributes = String::from_iter((0..300_000).map(|n| format!("@attribute x{n} real\n")));
    file(format!("@relation r\n{attributes}@data\n")).assert_refused(&["limit of 250000"]);
    file(format!("{}y\n", ",".repeat(30_000_000))).assert_refused(&["limit of 250000"]);
    let large = "a".repeat(3 << 20);
    file(format!("x,y\n1,1\n{large},2\n")).assert_refused(&["line 3", "limit of 1 MiB"]);
    file(format!("x,y\n1,1\n\"{large}\",2\n")).assert_refused(&["line 3", "limit of 1 MiB"]);
    file(format!("{}y\n", "x,".repeat(300_000))).assert_refused(&["limit of 250000"]);
    file("1 1:1\n2 4000000000:1\n").assert_refused(&["line 2", "limit on a feature index"]);
    file(gzip(&vec![b'a'; 1 << 20]).repeat(1000)).assert_refused(&["line 1", "limit of 32 MiB"]);
    let rows = gzip(format!("{},1\n", "a".repeat(999)).repeat(1000).as_bytes());
    file([gzip(b"x,y\n"), rows.repeat(1000)].concat()).assert_refused(&["unpacks to over 64 MiB"]);
    file([gzip(b"x,y\n"), gzip(&vec![b'\n'; 1 << 20]).repeat(1000)].concat()).assert_refused(&["unpacks to over"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_within_the_limits_that_does_not_fit_is_refused() {
    if !is_capped() {
        return;
    }
    let rows = "1,1,1,1,1,1,1,1,1,1\n2,2,2,2,2,2,2,2,2,2\n".repeat(2_500_000);
    file(format!("a,b,c,d,e,f,g,h,i,y\n{rows}")).assert_refused(&["does not fit in memory"]);
}

#[test]
fn a_small_parquet_file_cannot_stand_for_a_huge_table() {
    if !is_capped() {
        return;
    }
    for name in ["many-rows.parquet", "large-page.parquet", "repeated-text.parquet"] {
        file(crate::support::fixture(name)).assert_refused(&["unpacks to over 64 MiB"]);
    }
    file(crate::support::fixture("large-cell.parquet")).assert_refused(&["limit of 1 MiB"]);
}

pub fn rezipped(book: &[u8], mut change: impl FnMut(&str, Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    use std::io::{Cursor, Read, Write};
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(book)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for index in 0..old.len() {
        let (mut part, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        new.start_file(&name, stored).unwrap();
        new.write_all(&change(&name, bytes)).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn a_small_workbook_cannot_stand_for_a_huge_sheet() {
    if !is_capped() {
        return;
    }
    let edited = |name: &str, edits: &[(&str, &str)]| {
        let edit = |text: String, (old, new): &(&str, &str)| text.replace(old, new);
        file(rezipped(&crate::support::fixture(name), |_, bytes| {
            edits.iter().fold(String::from_utf8(bytes).unwrap(), edit).into_bytes()
        }))
    };
    edited("book.xlsx", &[("r=\"G7\"", "r=\"XFD1048576\"")]).assert_refused(&["limit of 30000000 cells"]);
    let repeats = [
        ("<table:table-row>", "<table:table-row table:number-rows-repeated=\"100000\">"),
        ("<table:table-cell ", "<table:table-cell table:number-columns-repeated=\"90\" "),
    ];
    edited("book.ods", &repeats).assert_refused(&["limit of 30000000 cells"]);
    let fewer = [("<table:table-row>", "<table:table-row table:number-rows-repeated=\"3000\">"), repeats[1]];
    edited("book.ods", &fewer).assert_refused(&["does not fit in memory"]);
    file(crate::support::fixture("far-apart.xls")).assert_refused(&["too far apart"]);

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let spaces = vec![b' '; 1 << 20];
    (0..500).for_each(|_| std::io::Write::write_all(&mut archive, &spaces).unwrap());
    file(archive.finish().unwrap().into_inner()).assert_refused(&["unpacks to over 64 MiB"]);
}

#[test]
fn reading_reports_progress_and_can_be_cancelled() {
    let long = file(format!("x,y\n{}", "1,1\n2,2\n".repeat(100_000)));
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&reports);
    let watching = Context::default().on_progress(move |_, done, total| sink.lock().unwrap().push((done, total)));
    long.open(|source, _| source.into_dataset(&long.roles, &watching)).unwrap();
    let reports = reports.lock().unwrap();
    assert!(reports.len() > 3 && reports.is_sorted() && reports.last() == Some(&(800_004, 800_004)), "{reports:?}");
    watching.cancel();
    let stopped = long.open(|source, _| Ok(source.into_dataset(&long.roles, &watching).unwrap_err().kind()));
    assert_eq!(stopped, Ok(ErrorKind::Cancelled));
}
