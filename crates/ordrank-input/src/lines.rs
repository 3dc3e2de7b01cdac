//! Text, a line at a time, whichever line ends it has.

use ordrank::{Error, Message, Result};

use crate::encoding::{Decoding, Next};
use crate::limits::LINE_BYTES;

pub(crate) struct Lines {
    decoding: Option<Decoding>,
    next: Next,
    text: String,
    /// Where the next line starts in `text`.
    at: usize,
    /// The number of the line last given, from 1.
    pub(crate) number: u64,
}

/// One line, without its end.
pub(crate) struct Line<'a> {
    pub(crate) text: &'a str,
    pub(crate) end: &'a str,
    pub(crate) number: u64,
}

impl Lines {
    pub(crate) fn new(decoding: Decoding) -> Self {
        Self { decoding: Some(decoding), next: Next::More, text: String::new(), at: 0, number: 0 }
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<Line<'_>>> {
        let mut searched = 0;
        let (length, end) = loop {
            let rest = &self.text.as_bytes()[self.at..];
            match memchr::memchr2(b'\n', b'\r', &rest[searched..]).map(|found| searched + found) {
                // The other half of a CRLF may be in the next piece.
                Some(length) if length + 1 == rest.len() && self.next == Next::More => searched = length,
                Some(length) => break (length, if rest[length..].starts_with(b"\r\n") { 2 } else { 1 }),
                None if self.next == Next::End && rest.is_empty() => return Ok(None),
                None if self.next == Next::End => break (rest.len(), 0),
                None => searched = rest.len(),
            }
            if searched > LINE_BYTES {
                return Err(too_long(self.number + 1));
            }
            self.fill()?;
        };
        let (text, end) = self.text[self.at..self.at + length + end].split_at(length);
        self.at += length + end.len();
        self.number += 1;
        Ok(Some(Line { text, end, number: self.number }))
    }

    /// A copy of the next lines, to detect a dialect in: a few hundred, or fewer if they are long.
    pub(crate) fn sample(&mut self) -> Result<Self> {
        const MOST_LINES: usize = 500;
        let (mut length, mut lines) = (0, 0);
        while lines < MOST_LINES && length < if lines < 8 { 1 << 22 } else { 1 << 16 } {
            let rest = &self.text.as_bytes()[self.at..];
            match memchr::memchr2(b'\n', b'\r', &rest[length..]) {
                Some(found) => {
                    length += found + 1 + usize::from(rest[length + found..].starts_with(b"\r\n"));
                    lines += 1;
                }
                None if self.next == Next::End => {
                    length = rest.len();
                    break;
                }
                None if rest.len() - length > LINE_BYTES => return Err(too_long(self.number + lines as u64 + 1)),
                None if self.next != Next::More => return Err(self.malformed(self.number + lines as u64 + 1)),
                None => self.fill()?,
            }
        }
        Ok(Self::of(&self.text[self.at..][..length], self.number))
    }

    /// The lines of `text`, numbered from `after + 1`.
    pub(crate) fn of(text: &str, after: u64) -> Self {
        Self { decoding: None, next: Next::End, text: text.to_owned(), at: 0, number: after }
    }

    /// The text that has been decoded and not yet given; all that is left of a sample.
    pub(crate) fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// Decodes some more if [`rest`](Self::rest) has no line end.
    pub(crate) fn top_up(&mut self) -> Result<()> {
        let has_line = memchr::memchr2(b'\n', b'\r', self.rest().as_bytes()).is_some();
        if has_line || self.next != Next::More { Ok(()) } else { self.fill() }
    }

    /// Moves past whole lines that take `bytes`. Returns the [`rest`](Self::rest) as it was.
    pub(crate) fn pass(&mut self, bytes: usize, lines: usize) -> &str {
        self.at += bytes;
        self.number += lines as u64;
        &self.text[self.at - bytes..]
    }

    pub(crate) fn progress(&self) -> (u64, u64) {
        self.decoding.as_ref().map_or((0, 0), |decoding| decoding.stream.progress())
    }

    #[cold]
    fn fill(&mut self) -> Result<()> {
        let Some(decoding) = self.decoding.as_mut().filter(|_| self.next == Next::More) else {
            return Err(self.malformed(self.number + 1));
        };
        self.text.drain(..std::mem::take(&mut self.at));
        self.next = decoding.append(&mut self.text)?;
        Ok(())
    }

    fn malformed(&self, line: u64) -> Error {
        let encoding = if let Next::Malformed(name) = self.next { name } else { "text" };
        let found =
            Message::new(format!("line {line} is not valid {encoding}; correct it, or name the right one with "));
        Error::input(found.setting("encoding"))
    }
}

pub(crate) fn too_long(line: u64) -> Error {
    Error::input(format!(
        "line {line} is longer than the limit of {} MiB; check that this is a table",
        LINE_BYTES >> 20
    ))
}
