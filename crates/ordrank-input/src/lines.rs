//! Text, a line at a time, whichever line ends it has.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use ordrank::{Error, Message, Result};

use crate::limits::{LINE_BYTES, too_long_a_line};
use crate::stream::{Stream, unreadable};

pub(crate) struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    /// The encoding that the user named, in which bytes that are not valid arrive as U+FFFD.
    named: Option<&'static Encoding>,
    line: Vec<u8>,
    /// The number of the line last given, from 1.
    pub(crate) number: u64,
}

/// One line and its end, which the last line of a file is given if it has none.
pub(crate) struct Line<'a> {
    pub(crate) text: &'a str,
    pub(crate) end: &'a str,
    pub(crate) number: u64,
}

impl Lines {
    /// The text of `stream`, by its byte-order mark, in the encoding of this `label`, or in UTF-8.
    pub(crate) fn decode(stream: Stream, label: Option<&str>) -> Result<Self> {
        let named = label.map(encoding).transpose()?.filter(|&named| named != UTF_8);
        let is_marked = Encoding::for_bom(&stream.head).is_some();
        let named = named.filter(|_| !is_marked);
        let text = DecodeReaderBytesBuilder::new().encoding(named).utf8_passthru(true).strip_bom(true).build(stream);
        Ok(Self { reader: buffered(text), named, line: Vec::new(), number: 0 })
    }

    pub(crate) fn of(text: &str) -> Self {
        Self { reader: buffered(Cursor::new(text.to_owned())), named: None, line: Vec::new(), number: 0 }
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<Line<'_>>> {
        self.line.clear();
        loop {
            let rest = self.reader.fill_buf().map_err(unreadable)?;
            // After a carriage return, only the other half of a CRLF belongs to the line.
            let end = match self.line.last() {
                Some(b'\r') => Some(usize::from(rest.starts_with(b"\n"))),
                _ => memchr::memchr2(b'\n', b'\r', rest).map(|end| end + 1),
            };
            let length = end.unwrap_or(rest.len());
            self.line.extend_from_slice(&rest[..length]);
            self.reader.consume(length);
            if self.line.len() > LINE_BYTES {
                return Err(too_long_a_line(self.number + 1));
            } else if length == 0 || self.line.ends_with(b"\n") {
                break;
            }
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        let line = str::from_utf8(&self.line).ok().filter(|line| self.named.is_none() || !line.contains('\u{fffd}'));
        let line = line.ok_or_else(|| malformed(self.number, self.named))?;
        let (text, end) =
            line.split_at(line.bytes().rposition(|byte| !matches!(byte, b'\r' | b'\n')).map_or(0, |last| last + 1));
        Ok(Some(Line { text, end: if end.is_empty() { "\n" } else { end }, number: self.number }))
    }

    /// A copy of the next lines, to detect a dialect in: a few hundred, or fewer if they are long.
    pub(crate) fn sample(&mut self) -> Result<String> {
        let (mut sample, first) = (String::new(), self.number);
        while self.number - first < 500 && sample.len() < if self.number - first < 8 { 1 << 22 } else { 1 << 16 } {
            let Some(line) = self.next()? else { break };
            sample.extend([line.text, line.end]);
        }
        let rest = std::mem::replace(&mut self.reader, buffered(io::empty()));
        (self.reader, self.number) = (buffered(Cursor::new(sample.clone()).chain(rest)), first);
        Ok(sample)
    }
}

fn buffered(text: impl Read + Send + 'static) -> BufReader<Box<dyn Read + Send>> {
    BufReader::with_capacity(1 << 16, Box::new(text))
}

pub(crate) fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let problem = format!(" {label:?} is not known; try utf-8, utf-16, windows-1252, shift_jis or gbk");
        Error::input(Message::new("").setting("encoding").text(problem))
    })
}

fn malformed(line: u64, named: Option<&'static Encoding>) -> Error {
    let found = format!("line {line} is not valid {}; correct it, or name the file's ", named.unwrap_or(UTF_8).name());
    Error::input(Message::new(found).text("encoding, as in ").setting_to("encoding", ["windows-1252"]))
}
