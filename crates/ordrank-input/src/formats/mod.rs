//! Tells the format of a file by its content, since names lie and standard input has none.

mod arff;
mod delimited;
mod grid;
mod json_lines;
mod labelled;
mod libsvm;
mod parquet;
mod spreadsheet;
mod unwind;

pub(crate) use libsvm::LABEL;
use ordrank::{Context, Error, Message, Result};
pub(crate) use parquet::open_folder;

use crate::dialect::{Dialect, Format};
use crate::lines::Lines;
use crate::sink::Opened;
use crate::stream::Stream;

/// The signatures of files that people mistake for readable ones, and what to do.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
    (b"BZh91AY", "compressed with bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it"),
    (b"\x1f\x8b", "compressed twice; unpack it once"),
    (b"\xff\xfe\0\0", "UTF-32; save it as UTF-8"),
    (b"ARROW1", "an Arrow or Feather file; save it as Parquet or CSV"),
    (b"SQLite format 3", "a database; export the table as CSV"),
    (b"\x93NUMPY", "a NumPy array; save it as CSV"),
    (b"%PDF-", "a PDF document; export the table as CSV"),
    (b"{\"format\":\"ordrank-model\"", "a model, not a table; check the order of the arguments"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"),
];

/// The header and the reader, and what a row of the file is called.
pub(crate) fn open(
    stream: Stream,
    dialect: &Dialect,
    expected: &[&str],
    cx: &Context,
) -> Result<(Opened, &'static str)> {
    if let Some((_, what)) = FOREIGN.iter().find(|(signature, _)| stream.head.starts_with(signature)) {
        return Err(Error::input(format!("this is {what}")));
    }
    let signed = match &stream.head[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Format::Workbook),
        [b'P', b'A', b'R', b'1', next @ 0..=0x1f, ..] if !next.is_ascii_whitespace() => Some(Format::Parquet),
        [b'$', b'F', b'L', b'2' | b'3', b'@', ..] => Some(Format::Spss),
        // Before Stata 13: the release, the byte order and a constant.
        head if head.starts_with(b"<stata_dta>") || matches!(head, [102..=115, 0..=2, 1, ..]) => Some(Format::Stata),
        head if dialect.delimiter.is_none() && json_lines::looks_like(head) => Some(Format::JsonLines),
        _ => None,
    };
    Ok(match dialect.format.or(signed) {
        Some(Format::Workbook) => (spreadsheet::open(stream, dialect, expected, cx)?, "row"),
        Some(Format::Parquet) => (parquet::open(stream, dialect, cx)?, "row"),
        Some(format @ (Format::Stata | Format::Spss)) => (labelled::open(stream, format, dialect, cx)?, "row"),
        Some(Format::JsonLines) => (json_lines::open(stream, dialect, cx)?, "line"),
        _ => (open_text(stream, dialect, expected, cx)?, "line"),
    })
}

fn open_text(stream: Stream, dialect: &Dialect, expected: &[&str], cx: &Context) -> Result<Opened> {
    let mut lines = Lines::decode(stream, dialect.encoding.as_deref())?;
    while lines.number < dialect.skip_rows.unwrap_or(0) && lines.next()?.is_some() {}
    let sample = lines.sample()?;
    let is_open = dialect.format.is_none() && dialect.delimiter.is_none();
    if dialect.format == Some(Format::Arff) || (is_open && arff::looks_like(&sample)) {
        return arff::open(lines, dialect);
    } else if dialect.format == Some(Format::Libsvm) || (is_open && libsvm::looks_like(&sample)) {
        return Ok(libsvm::open(lines, &sample, dialect));
    } else if is_open {
        check_is_table(&sample)?;
    }
    delimited::open(lines, &sample, dialect, expected, cx)
}

fn check_is_table(text: &str) -> Result<()> {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(16).collect::<String>().to_ascii_lowercase();
    let is_control = |byte: &u8| *byte < 9 || (14..26).contains(byte);
    let what = if start.starts_with("{\"") || start.starts_with("[{\"") {
        return Err(Error::input("this is a JSON document; write it as JSON Lines, with one object on each line"));
    } else if ["<!doctype", "<html", "<?xml"].iter().any(|tag| start.starts_with(tag)) {
        "a web page or XML"
    } else if text.bytes().filter(is_control).count() * 20 > text.len().max(100) || text.contains("\0\n") {
        let problem = Message::new("line 1 starts binary data; if it is text without a byte-order mark, try ");
        return Err(Error::input(problem.setting_to("encoding", ["utf-16"])));
    } else {
        return Ok(());
    };
    Err(Error::input(format!("this is {what}, not a table; convert it to CSV, xlsx or Parquet")))
}
