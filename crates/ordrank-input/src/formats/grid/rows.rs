//! What a format must give to be read as a grid.

use ordrank::Result;

use crate::record::Record;

/// The rows of a grid, blank ones too.
pub(crate) trait Rows: Send + 'static {
    /// What a row is called in messages.
    const NOUN: &str;
    /// Whether a row may leave out its empty cells at the end.
    const IS_RAGGED: bool;

    /// Fills `record` with the next row, if there is one.
    fn next(&mut self, record: &mut Record) -> Result<bool>;
}
