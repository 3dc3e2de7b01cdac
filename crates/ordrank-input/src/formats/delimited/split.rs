//! Splits lines into cells.

use csv_core::ReadFieldResult;
use ordrank::{Error, Message, Result};

use crate::formats::grid::Rows;
use crate::limits::{self, CELL_BYTES, COLUMNS, LINE_BYTES};
use crate::lines::{Line, Lines};
use crate::record::Record;

pub(super) struct Splitter {
    lines: Lines,
    /// A space stands for any run of spaces and tabs.
    delimiter: String,
    /// For the lines that have quotes. Those without are only searched for the delimiter, which reads a file 1.4 times as fast.
    quoting: Option<csv_core::Reader>,
    input: String,
    cell: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(lines: Lines, delimiter: &str, has_quotes: bool) -> Self {
        let has_quotes = has_quotes && delimiter.len() == 1;
        let quoting = has_quotes.then(|| csv_core::ReaderBuilder::new().delimiter(delimiter.as_bytes()[0]).build());
        Self { lines, delimiter: delimiter.to_owned(), quoting, input: String::new(), cell: vec![0; 256] }
    }

    fn split_plain(&self, record: &mut Record) {
        let (text, spans) = (&record.text, &mut record.spans);
        let span = |cell: &str| {
            let start = (cell.as_ptr().addr() - text.as_ptr().addr()) as u32;
            (start, start + cell.len() as u32)
        };
        match *self.delimiter.as_bytes() {
            [b' '] => spans.extend(text.split_ascii_whitespace().take(COLUMNS + 1).map(span)),
            [delimiter] => {
                let mut start = 0;
                for end in memchr::memchr_iter(delimiter, text.as_bytes()).take(COLUMNS) {
                    spans.push((start, end as u32));
                    start = end as u32 + 1;
                }
                spans.push((start, text.len() as u32));
            }
            _ => spans.extend(text.split(&self.delimiter).take(COLUMNS + 1).map(span)),
        }
    }

    /// Splits `input`, and takes more lines for as long as a quote is open.
    fn split_quoted(&mut self, record: &mut Record) -> Result<()> {
        let Some(quoting) = &mut self.quoting else { return Ok(()) };
        quoting.reset();
        record.has_quotes = true;
        let (mut at, mut written, mut spans_lines) = (0, 0, false);
        loop {
            if written == 0 && !spans_lines {
                // `a, "b, c"` has two cells.
                let rest = self.input[at..].trim_start_matches(' ');
                if self.delimiter == " " || rest.starts_with('"') {
                    at = self.input.len() - rest.len();
                }
            }
            let (result, taken, given) = quoting.read_field(&self.input.as_bytes()[at..], &mut self.cell[written..]);
            (at, written) = (at + taken, written + given);
            match result {
                ReadFieldResult::OutputFull if self.cell.len() <= CELL_BYTES => {
                    self.cell.resize(self.cell.len() * 2, 0)
                }
                ReadFieldResult::OutputFull if !spans_lines => return Err(limits::too_large_a_cell(record.line)),
                ReadFieldResult::InputEmpty => {
                    let line = self.lines.next()?.ok_or_else(|| unclosed(record.line))?;
                    set_input(&mut self.input, &line);
                    (at, spans_lines) = (0, true);
                }
                ReadFieldResult::Field { record_end } => {
                    // A stray quote would otherwise swallow every row up to the next one.
                    if spans_lines && !self.input.as_bytes()[..at - 1].trim_ascii_end().ends_with(b"\"") {
                        return Err(unclosed(record.line));
                    }
                    record.push(&String::from_utf8_lossy(&self.cell[..written]));
                    if record.text.len() > LINE_BYTES {
                        return Err(limits::too_long_a_line(record.line));
                    }
                    if record_end || record.len() > COLUMNS {
                        return Ok(());
                    }
                    (written, spans_lines) = (0, false);
                }
                ReadFieldResult::OutputFull | ReadFieldResult::End => return Err(unclosed(record.line)),
            }
        }
    }
}

/// The line with its end, which the last line of a file may lack.
fn set_input(input: &mut String, line: &Line<'_>) {
    input.clear();
    input.push_str(line.text);
    input.push_str(if line.end.is_empty() { "\n" } else { line.end });
}

fn unclosed(line: u64) -> Error {
    let found = format!("line {line} opens a quote that is not closed; close it, or if quotes are plain text use ");
    Error::input(Message::new(found).setting("no_quotes"))
}

impl Rows for Splitter {
    const NOUN: &str = "line";
    const IS_RAGGED: bool = false;

    #[inline]
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(mut line) = self.lines.next()? else { return Ok(false) };
        // Files that were joined keep their byte-order marks.
        line.text = line.text.trim_start_matches('\u{feff}');
        record.restart(line.number);
        if self.quoting.is_some() && memchr::memchr(b'"', line.text.as_bytes()).is_some() {
            set_input(&mut self.input, &line);
            self.split_quoted(record)?;
        } else {
            // DOS ends a file with this character.
            record.text.push_str(if line.text == "\x1a" { "" } else { line.text });
            self.split_plain(record);
        }
        if record.len() > COLUMNS {
            return Err(limits::too_many_columns());
        }
        if record.text.len() > CELL_BYTES && record.spans.iter().any(|(start, end)| (end - start) as usize > CELL_BYTES)
        {
            return Err(limits::too_large_a_cell(record.line));
        }
        Ok(true)
    }
}
