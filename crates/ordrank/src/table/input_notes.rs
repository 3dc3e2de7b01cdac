//! Counts the missing values, new categories and far values that prediction meets.

use super::Features;
use super::ranges::FarRows;
use crate::Context;
use crate::message::counted;

/// Adds up over the batches of a stream, so that the user gets each note once.
#[derive(Debug, Default)]
pub struct InputNotes {
    rows_with_missing: usize,
    first_column: Option<String>,
    /// For each column: its name, its rows with a new level, and one such level.
    new_levels: Vec<(String, usize, String)>,
    /// Whether training left out such rows, so that prediction has a way of its own.
    pub(crate) fills_means: bool,
    pub(crate) far: FarRows,
}

impl InputNotes {
    /// `is_new_level` tells, by row and column, the missing values that have a note of their own.
    pub(crate) fn add_missing(&mut self, features: Features<'_>, is_new_level: impl Fn(usize, usize) -> bool) {
        for (at, row) in (0..features.rows()).map(|at| (at, features.row(at))) {
            // No early exit, so that the scan of a complete row is vectorised.
            if row.as_dense().is_some_and(|values| !values.iter().fold(false, |found, value| found | value.is_nan())) {
                continue;
            }
            if let Some((column, _)) =
                row.entries().find(|&(column, value)| value.is_nan() && !is_new_level(at, column))
            {
                self.rows_with_missing += 1;
                self.first_column.get_or_insert_with(|| features.name(column).into_owned());
            }
        }
    }

    pub(super) fn add_new_levels(&mut self, column: &str, rows: usize, example: String) {
        match self.new_levels.iter_mut().find(|(name, ..)| name == column) {
            Some((_, count, _)) => *count += rows,
            None => self.new_levels.push((column.to_owned(), rows, example)),
        }
    }

    /// Sends the notes.
    pub fn report(&self, cx: &Context) {
        self.report_new_levels(cx);
        self.far.report(cx);
        if let Some(column) = &self.first_column {
            let rows = counted(self.rows_with_missing, "row");
            let way = if self.fills_means { "counts as the column's mean" } else { "is handled as in training" };
            cx.note(format!("a value is missing in {rows}, first in column {column:?}; it {way}"));
        }
    }

    /// Sends only the notes on new categories.
    pub fn report_new_levels(&self, cx: &Context) {
        for (column, rows, example) in &self.new_levels {
            let rows = counted(*rows, "row");
            cx.note(format!(
                "column {column:?} has a new category in {rows}, such as {example:?}; it counts as missing"
            ));
        }
    }
}
