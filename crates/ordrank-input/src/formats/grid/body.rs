//! Passes on the rows below the header, without blank rows, repeated headers and footers.

use std::collections::VecDeque;
use std::ops::Range;

use ordrank::text::counted;
use ordrank::{Context, Error, Message, Result};

use super::layout::is_value;
use super::rows::Rows;
use super::totals::{adds_up, is_statistic, is_total};
use crate::cells::is_placeholder;
use crate::record::Record;
use crate::sink::{Reader, Sink, Sinks};

/// The most rows that a footer may have.
const FOOTER_ROWS: usize = 12;

pub(super) struct Body<R> {
    rows: R,
    /// Rows under the header that seem to describe the columns, each with whether it can never be data.
    descriptions: Vec<(Record, bool)>,
    /// Rows that have been looked at, but not passed on.
    ahead: VecDeque<Record>,
    record: Record,
    header: Option<Record>,
    width: usize,
    /// Whether the first column holds numbers or dates, so that a lone word in it is a remark.
    starts_with_values: bool,
    has_passed_total: bool,
    /// The line of a row that has the word of a total and a label of its own, and is read as data.
    doubtful_total: Option<u64>,
    /// The line of the latest row that is known not to be in a footer.
    cleared: u64,
    /// Rows of bare delimiters: those since the last row of data, and those between rows of data.
    empty_run: usize,
    empty_rows: usize,
    /// Where every row is kept: the lines of the empty rows above `record`, which waits until they are passed on.
    empty_lines: VecDeque<Range<u64>>,
    is_waiting: bool,
    repeated_headers: usize,
    cx: Context,
}

impl<R: Rows> Body<R> {
    pub(super) fn new(
        rows: R,
        descriptions: Vec<(Record, bool)>,
        ahead: Vec<Record>,
        header: Option<Record>,
        width: usize,
        cx: &Context,
    ) -> Self {
        Self {
            starts_with_values: ahead.iter().filter(|row| is_value(row.get(0).trim())).count() * 2 > ahead.len(),
            rows,
            descriptions,
            ahead: ahead.into(),
            record: Record::default(),
            header,
            width,
            has_passed_total: false,
            doubtful_total: None,
            cleared: 0,
            empty_run: 0,
            empty_rows: 0,
            empty_lines: VecDeque::new(),
            is_waiting: false,
            repeated_headers: 0,
            cx: cx.clone(),
        }
    }

    /// Skips the descriptions, except those that may be data, now that the use of each column is known.
    fn sort_descriptions(&mut self, sinks: &Sinks) {
        let mut kept = 0;
        for (row, is_never_data) in std::mem::take(&mut self.descriptions) {
            let label_recurs = |target: usize| {
                !is_placeholder(row.get(target)) && self.ahead.iter().any(|below| below.get(target) == row.get(target))
            };
            let is_known = sinks.target.is_some_and(label_recurs) || sinks.recognises(|column| row.get(column));
            if is_known || (sinks.keeps_rows && !is_never_data) {
                self.ahead.insert(kept, row);
                kept += 1;
            } else {
                self.cx.note(format!("{} {} describes the columns, and is skipped", R::NOUN, row.line));
            }
        }
    }

    /// Moves to the next row of data.
    #[inline]
    fn advance(&mut self, sinks: &Sinks) -> Result<bool> {
        loop {
            if let Some(record) = self.ahead.pop_front() {
                self.record = record;
            } else if !self.rows.next(&mut self.record)? {
                return Ok(false);
            }
            let record = &self.record;
            if (starts_with_digit(record.get(0)) && record.len() == self.width) || self.is_data(sinks)? {
                self.empty_rows += std::mem::take(&mut self.empty_run);
                return Ok(true);
            }
        }
    }

    fn is_data(&mut self, sinks: &Sinks) -> Result<bool> {
        let record = &self.record;
        if record.is_blank() {
            // In a single column, a blank line is how a missing value is written.
            if self.width == 1 && record.len() <= 1 {
                return Ok(record.has_quotes || record.line < self.cleared || !self.is_at_end(sinks, |_, _| false)?);
            }
            if Self::keeps_empty(record, sinks) {
                match self.empty_lines.back_mut() {
                    Some(lines) if lines.end == record.line => lines.end += 1,
                    _ => self.empty_lines.push_back(record.line..record.line + 1),
                }
            } else {
                self.empty_run += usize::from(record.len() > 1);
            }
            return Ok(false);
        }
        if self.width > 1 && self.header.as_ref().is_some_and(|header| header.cells().eq(record.cells())) {
            self.repeated_headers += 1;
            return Ok(false);
        }
        let may_follow = |body: &Self, record: &Record| {
            body.may_be_footer(record, sinks) || (!sinks.keeps_rows && is_statistic(record) && adds_up(record, sinks))
        };
        if record.line > self.cleared && self.may_be_footer(record, sinks) && self.is_at_end(sinks, may_follow)? {
            let start: String = self.record.filled().next().unwrap_or_default().chars().take(30).collect();
            let (noun, line) = (R::NOUN, self.record.line);
            let found = format!("the table ends above {noun} {line}, where {start:?} starts a footer or a total");
            self.cx.note(format!("{found}; if that is data, move it further up"));
            self.ahead.clear();
            return Ok(false);
        }
        let record = &self.record;
        if !self.has_passed_total && is_total(record) {
            self.has_passed_total = true;
            if !sinks.keeps_rows && !sinks.recognises(|column| record.get(column)) && sinks.rows > 0 {
                self.doubtful_total = Some(record.line);
            }
        }
        if record.extent() > self.width || (record.len() < self.width && !R::IS_RAGGED) {
            return Err(self.misshapen());
        }
        Ok(true)
    }

    /// Whether a blank row stands for a row of missing values, if data follow. A blank line of text does not.
    fn keeps_empty(record: &Record, sinks: &Sinks) -> bool {
        sinks.keeps_rows && (R::IS_RAGGED || record.len() > 1)
    }

    fn may_be_footer(&self, record: &Record, sinks: &Sinks) -> bool {
        // In a sheet every row has the full width, so only a lone phrase is surely not data.
        let is_short = || {
            if R::IS_RAGGED {
                record.extent() == 1 && record.get(0).trim().contains(' ')
            } else {
                record.len() < self.width
            }
        };
        let is_remark = || {
            // Below names, a short line may also be a row that was cut off.
            let first = record.get(0).trim();
            let is_prose = || {
                let is_seen = |(column, sink): &(usize, Sink)| {
                    *column == 0 && sink.builder().is_some_and(|names| names.has_seen(first))
                };
                let has_words = first.contains([' ', ':']) && first.contains(char::is_alphabetic);
                (has_words || !first.contains(char::is_alphanumeric)) && !sinks.columns.iter().any(is_seen)
            };
            let is_apart = self.starts_with_values || (record.len() < self.width && !R::IS_RAGGED && is_prose());
            is_apart && !is_value(first) && !is_placeholder(first)
        };
        // A stream has forgotten its rows, but there only a row too short to be data gets this far.
        let is_summary = || !self.has_passed_total && is_total(record) && (sinks.keeps_rows || adds_up(record, sinks));
        self.width > 1
            && (!sinks.keeps_rows || is_short())
            && ((record.extent() == 1 && is_remark()) || is_summary())
            && !sinks.recognises(|column| record.get(column))
    }

    /// Whether nothing but blank rows, and a few that `is_trailing`, is left.
    fn is_at_end(&mut self, sinks: &Sinks, is_trailing: impl Fn(&Self, &Record) -> bool) -> Result<bool> {
        let (mut at, mut trailing) = (0, 0);
        loop {
            if at == self.ahead.len() {
                let mut record = Record::default();
                if !self.rows.next(&mut record)? {
                    return Ok(true);
                }
                if record.is_blank() && self.width > 1 && !Self::keeps_empty(&record, sinks) {
                    continue;
                }
                self.ahead.push_back(record);
            }
            let record = &self.ahead[at];
            let is_filled = !record.is_blank() || (self.width == 1 && record.has_quotes);
            trailing += usize::from(is_filled);
            if at > 100_000 || (is_filled && (trailing > FOOTER_ROWS || !is_trailing(self, record))) {
                self.cleared = record.line;
                return Ok(false);
            }
            at += 1;
        }
    }

    fn misshapen(&self) -> Error {
        let (record, above) = (&self.record, if self.header.is_some() { "the header" } else { "the first row" });
        let cells = counted(if record.len() < self.width { record.len() } else { record.extent() }, "cell");
        let found = Message::new(format!("{} {} has {cells}, but {above} has {}; ", R::NOUN, record.line, self.width));
        Error::input(if R::IS_RAGGED {
            found.text("name every column, or clear the cells beside the table")
        } else if record.len() < self.width {
            found.text("complete or remove that line, or check ").setting("delimiter")
        } else {
            found.text("put quotes around a cell that holds the delimiter, or check ").setting("delimiter")
        })
    }
}

fn starts_with_digit(cell: &str) -> bool {
    cell.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

impl<R: Rows> Reader for Body<R> {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        self.sort_descriptions(sinks);
        let end = sinks.rows + rows;
        while sinks.rows < end {
            if !self.is_waiting && !self.advance(sinks)? {
                self.empty_lines.clear();
                if let Some(line) =
                    self.doubtful_total.take().filter(|line| line + FOOTER_ROWS as u64 >= self.record.line)
                {
                    self.cx.note(format!("{} {line} does not add up as a total, and is read as data", R::NOUN));
                }
                for (count, what) in
                    [(&mut self.empty_rows, "empty row"), (&mut self.repeated_headers, "repeated header")]
                {
                    if *count > 0 {
                        self.cx.note(format!("skipped {} among the data", counted(std::mem::take(count), what)));
                    }
                }
                break;
            }
            self.is_waiting = !self.empty_lines.is_empty();
            if let Some(lines) = self.empty_lines.pop_front() {
                sinks.columns.iter_mut().for_each(|(_, sink)| sink.text(""));
                sinks.end_row(lines.start);
                if lines.start + 1 < lines.end {
                    self.empty_lines.push_front(lines.start + 1..lines.end);
                }
                continue;
            }
            sinks.columns.iter_mut().for_each(|(column, sink)| sink.text(self.record.get(*column)));
            sinks.end_row(self.record.line);
        }
        Ok(())
    }
}
