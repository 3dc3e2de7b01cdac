//! Splits lines into cells.

use csv_core::ReadFieldResult;
use ordrank::{Error, Message, Result};

use crate::formats::grid::Rows;
use crate::limits::{self, CELL_BYTES, COLUMNS, LINE_BYTES};
use crate::lines::Lines;
use crate::record::Record;

pub(super) struct Splitter {
    lines: Lines,
    /// A space stands for any run of spaces and tabs.
    delimiter: String,
    /// For the lines that have quotes. The others are only searched for the delimiter, which is far faster.
    quoting: Option<csv_core::Reader>,
    cell: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(lines: Lines, delimiter: &str, has_quotes: bool) -> Self {
        let has_quotes = has_quotes && delimiter.len() == 1;
        let quoting = has_quotes.then(|| csv_core::ReaderBuilder::new().delimiter(delimiter.as_bytes()[0]).build());
        Self { lines, delimiter: delimiter.to_owned(), quoting, cell: Vec::new() }
    }

    fn split_plain(&self, Record { text, spans, .. }: &mut Record) {
        let place = |cell: &str| (cell.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let span_of = |cell: &str| (place(cell), place(cell) + cell.len() as u32);
        match *self.delimiter.as_bytes() {
            [b' '] => spans.extend(text.split_ascii_whitespace().take(COLUMNS + 1).map(span_of)),
            [delimiter] => {
                // A search for each cell in turn takes longer than reading a short one, so many bytes are marked at once.
                let ((pieces, rest), mut last, mut start) = (text.as_bytes().as_chunks::<32>(), [!delimiter; 32], 0);
                last[..rest.len()].copy_from_slice(rest);
                last[rest.len()] = delimiter;
                for (piece, first) in pieces.iter().chain([&last]).zip((0..).step_by(32)) {
                    let mut marks = (0..32).fold(0_u32, |marks, at| marks | u32::from(piece[at] == delimiter) << at);
                    while marks != 0 && spans.len() <= COLUMNS {
                        let end = first + marks.trailing_zeros();
                        spans.push((start, end));
                        (start, marks) = (end + 1, marks & (marks - 1));
                    }
                }
            }
            _ => spans.extend(text.split(&self.delimiter).take(COLUMNS + 1).map(span_of)),
        }
    }

    /// Splits `input`, and takes more lines for as long as a quote is open.
    fn split_quoted(&mut self, mut input: String, record: &mut Record) -> Result<()> {
        let Some(quoting) = &mut self.quoting else { return Ok(()) };
        quoting.reset();
        record.has_quotes = true;
        let (mut at, mut written, mut spans_lines) = (0, 0, false);
        while record.len() <= COLUMNS && record.text.len() <= LINE_BYTES {
            // `a, "b, c"` has two cells.
            let rest = input[at..].trim_start_matches(' ');
            if !spans_lines && (self.delimiter == " " || rest.starts_with('"')) {
                at = input.len() - rest.len();
            }
            // Only as large as needed: once a large block is freed, glibc keeps the memory that columns give back.
            self.cell.resize(self.cell.len().max(written + input.len() + 1).min(CELL_BYTES + 1), 0);
            let (result, taken, given) = quoting.read_field(&input.as_bytes()[at..], &mut self.cell[written..]);
            (at, written) = (at + taken, written + given);
            // A stray quote would otherwise swallow every row up to the next one.
            let is_closed = || !spans_lines || input.as_bytes()[..at - 1].trim_ascii_end().ends_with(b"\"");
            match result {
                ReadFieldResult::InputEmpty => {
                    let line = self.lines.next()?.ok_or_else(|| unclosed(record.line))?;
                    (input, at, spans_lines) = ([line.text, line.end].concat(), 0, true);
                }
                ReadFieldResult::Field { record_end } if is_closed() => {
                    record.push(&String::from_utf8_lossy(&self.cell[..written]));
                    if record_end {
                        break;
                    }
                    (written, spans_lines) = (0, false);
                }
                ReadFieldResult::OutputFull if !spans_lines => return Err(limits::too_large_a_cell(record.line)),
                _ => return Err(unclosed(record.line)),
            }
        }
        Ok(())
    }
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
        let Some(line) = self.lines.next()? else { return Ok(false) };
        // Files that were joined keep their byte-order marks, and DOS ends a file with a character of its own.
        let text = if line.text == "\x1a" { "" } else { line.text.strip_prefix('\u{feff}').unwrap_or(line.text) };
        record.restart(line.number);
        if self.quoting.is_some() && memchr::memchr(b'"', text.as_bytes()).is_some() {
            let input = [text, line.end].concat();
            self.split_quoted(input, record)?;
        } else {
            record.text.push_str(text);
            self.split_plain(record);
        }
        match record.text.len() {
            _ if record.len() > COLUMNS => Err(limits::too_many_columns()),
            bytes if bytes > LINE_BYTES => Err(limits::too_long_a_line(record.line)),
            bytes if bytes > CELL_BYTES && record.cells().any(|cell| cell.len() > CELL_BYTES) => {
                Err(limits::too_large_a_cell(record.line))
            }
            _ => Ok(true),
        }
    }
}
