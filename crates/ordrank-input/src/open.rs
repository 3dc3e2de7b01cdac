//! Tells the format of a file by its content, since names lie and standard input has none.

use std::path::Path;

use ordrank::{Context, Error, Message, Result};

use crate::encoding::Decoding;
use crate::header::{Header, Storage};
use crate::lines::Lines;
use crate::sink::Reader;
use crate::stream::Stream;
use crate::{Dialect, Format, Places, Source, arff, delimited, libsvm};

pub(crate) type Opened = (Header, Box<dyn Reader>);

/// The signatures of files that people mistake for readable ones, and what to do.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
    (b"BZh91AY", "compressed with bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it"),
    (b"\x1f\x8b", "compressed twice; unpack it once"),
    (b"ARROW1", "an Arrow or Feather file; save it as Parquet or CSV"),
    (b"SQLite format 3", "a database; export the table as CSV"),
    (b"\x93NUMPY", "a NumPy array; save it as CSV"),
    (b"%PDF-", "a PDF document; export the table as CSV"),
    (b"$FL2@", "an SPSS file; export it as CSV"),
    (b"<stata_dta>", "a Stata file; export it as CSV"),
    (b"{\"format\":\"ordrank-model\"", "a model, not a table; check the order of the arguments"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"),
];

pub(crate) fn open(path: &Path, dialect: &Dialect, expected: &[&str], cx: &Context) -> Result<Source> {
    let stream = Stream::open(path)?;
    let name = crate::name_of(path);
    let signed = match &stream.head[..] {
        [b'P', b'K', 3, 4, ..] => Some(Format::Xlsx),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Format::Xls),
        [b'P', b'A', b'R', b'1', 0..=0x1f, ..] if !matches!(stream.head[4], b'\t' | b'\n' | b'\r') => {
            Some(Format::Parquet)
        }
        _ => None,
    };
    let ((mut header, reader), noun) = match dialect.input_format.or(signed) {
        #[cfg(feature = "spreadsheets")]
        Some(Format::Xlsx | Format::Xls | Format::Ods) => {
            (crate::spreadsheet::open(stream, signed == Some(Format::Xls), dialect, expected, cx)?, "row")
        }
        #[cfg(feature = "parquet")]
        Some(Format::Parquet) => (crate::parquet::open(stream, dialect)?, "row"),
        None | Some(Format::Csv | Format::Libsvm | Format::Arff) => (open_text(stream, dialect, expected, cx)?, "line"),
        #[cfg(not(all(feature = "parquet", feature = "spreadsheets")))]
        Some(_) => return Err(Error::input("this build of ordrank leaves that format out; save the table as CSV")),
    };
    if let Some(missing) = &dialect.missing {
        if header.storage != Storage::Dense {
            return Err(Error::input(
                Message::new("")
                    .setting("missing")
                    .text(" does not apply to a sparse file; write nan in LIBSVM, and ? in ARFF"),
            ));
        }
        header.missing = missing.clone();
    }
    Ok(Source { header, reader, places: Places::new(&name, noun) })
}

fn open_text(stream: Stream, dialect: &Dialect, expected: &[&str], cx: &Context) -> Result<Opened> {
    if let Some((_, what)) = FOREIGN.iter().find(|(signature, _)| stream.head.starts_with(signature)) {
        return Err(Error::input(format!("this is {what}")));
    }
    let mut lines = Lines::new(Decoding::new(stream, dialect.encoding.as_deref(), cx)?);
    while lines.number < dialect.skip_rows.unwrap_or(0) && lines.next()?.is_some() {}
    let sample = lines.sample()?;
    let text = sample.rest();
    let format = match dialect.input_format {
        Some(format) => format,
        None if dialect.delimiter.is_some() => Format::Csv,
        None if arff::looks_like(text) => Format::Arff,
        None if libsvm::looks_like(text) => Format::Libsvm,
        None => {
            check_is_table(text)?;
            Format::Csv
        }
    };
    match format {
        Format::Arff => arff::open(lines, dialect),
        Format::Libsvm => Ok(libsvm::open(lines, text, dialect)),
        _ => delimited::open(lines, dialect, expected, cx),
    }
}

fn check_is_table(text: &str) -> Result<()> {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(16).collect::<String>().to_ascii_lowercase();
    let is_control = |byte: &u8| *byte < 9 || (14..26).contains(byte);
    let what = if start.starts_with("{\"") || start.starts_with("[{\"") {
        "JSON"
    } else if ["<!doctype", "<html", "<?xml"].iter().any(|tag| start.starts_with(tag)) {
        "a web page or XML"
    } else if text.bytes().filter(is_control).count() * 20 > text.len().max(100) {
        "binary data"
    } else {
        return Ok(());
    };
    Err(Error::input(format!(
        "this is {what}, not a table in CSV, xlsx, ods, Parquet, LIBSVM or ARFF; convert it to one"
    )))
}
