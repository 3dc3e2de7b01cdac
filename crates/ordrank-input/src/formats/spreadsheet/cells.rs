//! The cells of a sheet as rows of text, so that a sheet is read exactly as its CSV export would be.

use calamine::{Data, Dimensions, Range};
use ordrank::Result;
use ordrank::internal::{Decimal, spell_date, spell_number};

use crate::dialect::Dialect;
use crate::formats::grid::{Rows, decimal_of_table};
use crate::limits::{self, SHEET_BYTES, SHEET_CELLS, too_large_a_sheet};
use crate::record::Record;

#[derive(Default)]
pub(super) struct Cells {
    text: String,
    cells: Vec<Cell>,
    height: usize,
    width: usize,
    /// The first row with a formula that no program has computed.
    pub first_without_result: Option<u32>,
}

#[derive(Clone, Copy)]
struct Cell {
    row: u32,
    column: u16,
    is_number: bool,
    span: (u32, u32),
}

impl Cells {
    /// Adds a cell, whose row and column count from 0.
    pub(super) fn add(&mut self, row: u32, column: u32, value: &Data) -> Result<()> {
        let text = spell(value);
        if text.is_empty() {
            return Ok(());
        }
        if text.len() > limits::CELL_BYTES {
            return Err(limits::too_large_a_cell(u64::from(row) + 1));
        }
        (self.height, self.width) = (self.height.max(row as usize + 1), self.width.max(column as usize + 1));
        let is_within = self.height.saturating_mul(self.width).max(self.cells.len()) <= SHEET_CELLS
            && self.text.len() <= SHEET_BYTES;
        let has_room = is_within && self.text.try_reserve(text.len()).is_ok() && self.cells.try_reserve(1).is_ok();
        let column = u16::try_from(column).ok().filter(|_| has_room).ok_or_else(too_large_a_sheet)?;
        let span = (self.text.len() as u32, (self.text.len() + text.len()) as u32);
        self.text.push_str(&text);
        self.cells.push(Cell { row, column, is_number: matches!(value, Data::Float(_) | Data::Int(_)), span });
        Ok(())
    }

    pub(super) fn add_range(&mut self, range: &Range<Data>) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        range.used_cells().try_for_each(|(row, column, value)| self.add(top + row as u32, left + column as u32, value))
    }

    /// Repeats a merged cell in each row that it covers. One merged across is a title, and stays in its first column.
    pub(super) fn fill_down(&mut self, merged: &[Dimensions]) -> Result<()> {
        self.sort();
        let (stored, last_row) = (self.cells.len(), self.height.saturating_sub(1) as u32);
        for region in merged.iter().filter(|region| region.start.1 == region.end.1) {
            let found = self.cells[..stored].binary_search_by_key(&region.start, |cell| (cell.row, cell.column.into()));
            let Ok(first) = found.map(|at| self.cells[at]) else { continue };
            let rows = first.row + 1..=region.end.0.min(last_row);
            let count = rows.size_hint().0;
            // Only regions that overlap can outnumber the places.
            if self.cells.len() + count > self.height * self.width + stored || self.cells.try_reserve(count).is_err() {
                return Err(too_large_a_sheet());
            }
            self.cells.extend(rows.map(|row| Cell { row, ..first }));
        }
        self.sort();
        Ok(())
    }

    fn sort(&mut self) {
        if !self.cells.is_sorted_by_key(|cell| (cell.row, cell.column)) {
            self.cells.sort_by_key(|cell| (cell.row, cell.column));
        }
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
    }

    pub(super) fn is_full(&self) -> bool {
        self.cells.len() == self.height * self.width
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether two rows have more than one cell.
    pub(super) fn is_table(&self) -> bool {
        self.cells.chunk_by(|a, b| a.row == b.row).filter(|row| row.len() > 1).nth(1).is_some()
    }

    fn text(&self, cell: &Cell) -> &str {
        &self.text[cell.span.0 as usize..cell.span.1 as usize]
    }

    pub(super) fn into_rows(mut self, dialect: &Dialect) -> SheetRows {
        self.sort();
        // Numbers that were typed as text have a decimal mark of their own, which real numbers then get too.
        let mut typed = vec![Vec::new(); self.width];
        for cell in self.cells.iter().take(100_000) {
            typed[usize::from(cell.column)].push(if cell.is_number { "0" } else { self.text(cell) });
        }
        let shown = decimal_of_table(typed.into_iter().map(|column| column.into_iter().skip(1)));
        let row = dialect.skip_rows.unwrap_or(0);
        let at = self.cells.partition_point(|cell| u64::from(cell.row) < row);
        SheetRows { decimal: dialect.decimal.or(shown).unwrap_or(Decimal::Point), cells: self, row, at }
    }
}

fn spell(value: &Data) -> String {
    match value {
        Data::Float(number) => spell_number(*number),
        Data::DateTime(time) if time.is_duration() || (0.0..1.0).contains(&time.as_f64()) => {
            // A time of day has no date, and a duration is a number of days.
            let date = spell_date(time.as_f64());
            if time.is_duration() {
                spell_number(time.as_f64())
            } else {
                date.get(11..).unwrap_or("00:00:00").to_owned()
            }
        }
        Data::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, 0) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            (year, month, day, hour, minute, second, milli) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
            }
        },
        // `PT09H30M00S`
        Data::DurationIso(time) => time.trim_start_matches("PT").trim_end_matches('S').replace(['H', 'M'], ":"),
        Data::Error(_) => "#N/A".to_owned(),
        other => other.to_string(),
    }
}

pub(super) struct SheetRows {
    cells: Cells,
    pub(super) decimal: Decimal,
    /// The next row, from 0, and its first cell.
    row: u64,
    at: usize,
}

impl Rows for SheetRows {
    const NOUN: &str = "row";
    const IS_RAGGED: bool = true;

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if self.at == self.cells.cells.len() {
            return Ok(false);
        }
        record.restart(self.row + 1);
        while let Some(cell) = self.cells.cells.get(self.at).filter(|cell| u64::from(cell.row) == self.row) {
            record.spans.resize(cell.column.into(), (0, 0));
            match self.cells.text(cell) {
                number if cell.is_number && self.decimal == Decimal::Comma => record.push(&number.replace('.', ",")),
                text => record.push(text),
            }
            self.at += 1;
        }
        self.row += 1;
        Ok(true)
    }
}
