//! The cells of a sheet as rows of text, so that a sheet is read exactly as its CSV export would be.

use calamine::{Data, Dimensions, Range};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use ordrank::text::spell_number;
use ordrank::{Decimal, Result};

use crate::cells::spell_elapsed;
use crate::dialect::Dialect;
use crate::formats::grid::{Rows, decimal_of_table};
use crate::limits::{self, SHEET_BYTES, SHEET_CELLS};
use crate::record::Record;

#[derive(Default)]
pub(super) struct Cells {
    /// Each up to its last filled cell.
    rows: Vec<Vec<Data>>,
    width: usize,
    filled: usize,
    text_bytes: usize,
    /// The first row with a formula that no program has computed.
    pub first_without_result: Option<u32>,
}

impl Cells {
    /// Adds a cell, whose row and column count from 0.
    pub(super) fn add(&mut self, row: u32, column: u32, value: Data) -> Result<()> {
        let length = match &value {
            Data::Empty => return Ok(()),
            Data::String(text) if text.is_empty() => return Ok(()),
            Data::String(text) if text.len() > limits::CELL_BYTES => {
                return Err(limits::too_large_a_cell(u64::from(row) + 1));
            }
            Data::String(text) => text.len(),
            _ => 0,
        };
        let (row, column, height) = (row as usize, column as usize, self.rows.len().max(row as usize + 1));
        (self.width, self.filled, self.text_bytes) =
            (self.width.max(column + 1), self.filled + 1, self.text_bytes + length);
        if height.saturating_mul(self.width).max(self.filled) > SHEET_CELLS
            || self.text_bytes > SHEET_BYTES
            || column >= limits::COLUMNS
        {
            return Err(limits::too_large_a_sheet());
        }
        if height > self.rows.len() {
            // A cell takes the room of four numbers.
            limits::check_memory(height * (self.width + 1) * 4 + self.text_bytes / 8)?;
            self.rows.resize(height, Vec::new());
        }
        if self.rows[row].len() <= column {
            self.rows[row].resize(self.width, Data::Empty);
        }
        self.rows[row][column] = value;
        Ok(())
    }

    pub(super) fn add_range(&mut self, range: &Range<Data>) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, value)| self.add(top + row as u32, left + column as u32, value.clone()))
    }

    /// Repeats a merged cell in each row that it covers. One merged across is a title, and stays in its first column.
    pub(super) fn fill_down(&mut self, merged: &[Dimensions]) -> Result<()> {
        for Dimensions { start: (top, column), end } in
            merged.iter().copied().filter(|region| region.start.1 == region.end.1)
        {
            if let Some(value) = self.rows.get(top as usize).and_then(|row| row.get(column as usize)).cloned() {
                (top + 1..=end.0.min(self.rows.len() as u32 - 1))
                    .try_for_each(|row| self.add(row, column, value.clone()))?;
            }
        }
        Ok(())
    }

    pub(super) fn is_full(&self) -> bool {
        self.filled == self.rows.len() * self.width
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether two rows have more than one cell.
    pub(super) fn is_table(&self) -> bool {
        self.rows.iter().filter_map(|row| row.iter().filter(|cell| **cell != Data::Empty).nth(1)).nth(1).is_some()
    }

    pub(super) fn into_rows(self, dialect: &Dialect) -> SheetRows {
        // Numbers that were typed as text have a decimal mark of their own, which real numbers then get too.
        let top = &self.rows[..self.rows.len().min(100_000 / self.width.max(1) + 2)];
        let typed = |column: usize| {
            let cells = top.iter().filter_map(move |row| row.get(column).filter(|cell| **cell != Data::Empty));
            cells.skip(1).map(|cell| if let Data::String(text) = cell { text } else { "0" })
        };
        let decimal =
            dialect.decimal.or_else(|| decimal_of_table((0..self.width).map(typed))).unwrap_or(Decimal::Point);
        let mut times = vec![Times::default(); self.width];
        self.rows.iter().for_each(|row| times.iter_mut().zip(row).for_each(|(times, cell)| times.add(cell)));
        SheetRows { rows: self.rows, times, decimal, next: dialect.skip_rows.unwrap_or(0) as usize }
    }
}

/// What the cells of a column that are formatted as dates or times hold. A sheet stores both as days since 1900.
#[derive(Clone, Copy, Default)]
struct Times {
    has_dates: bool,
    has_dates_with_times: bool,
    has_clocks: bool,
}

impl Times {
    fn add(&mut self, cell: &Data) {
        let Data::DateTime(time) = cell else { return };
        // No table has dates only in the first year of the calendar.
        let is_date = !time.is_duration() && time.as_f64() > 366.0;
        self.has_dates |= is_date;
        self.has_dates_with_times |= is_date && time.as_f64().fract() != 0.0;
        self.has_clocks |= !time.is_duration() && !is_date;
    }
}

fn spell(value: Data, times: Times, decimal: Decimal) -> String {
    let number =
        |number| if decimal == Decimal::Comma { spell_number(number).replace('.', ",") } else { spell_number(number) };
    match value {
        Data::String(text) => text,
        Data::Float(value) => number(value),
        // A duration is a number of days, unless it is a time of day that has run past 24:00.
        Data::DateTime(time) if time.is_duration() && !times.has_clocks => number(time.as_f64()),
        Data::DateTime(time) if time.is_duration() || !times.has_dates || time.as_f64() < 1.0 => {
            spell_elapsed(SignedDuration::from_millis((time.as_f64() * 86_400e3).round() as i64))
        }
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let spelt = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}");
            let spelt = spelt.trim_end_matches(".000");
            if times.has_dates_with_times { spelt } else { spelt.trim_end_matches(" 00:00:00") }.to_owned()
        }
        Data::DurationIso(time) => {
            let span = time.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
            span.map_or(time, spell_elapsed)
        }
        Data::Error(_) => "#N/A".to_owned(),
        other => other.to_string(),
    }
}

pub(super) struct SheetRows {
    rows: Vec<Vec<Data>>,
    times: Vec<Times>,
    pub(super) decimal: Decimal,
    next: usize,
}

impl Rows for SheetRows {
    const NOUN: &str = "row";
    const IS_RAGGED: bool = true;

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(row) = self.rows.get_mut(self.next).map(std::mem::take) else { return Ok(false) };
        self.next += 1;
        record.restart(self.next as u64);
        row.into_iter().zip(&self.times).for_each(|(cell, &times)| record.push(&spell(cell, times, self.decimal)));
        record.spans.truncate(record.extent());
        Ok(true)
    }
}
