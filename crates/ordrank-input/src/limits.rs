//! Bounds on input, far above real use, that keep a damaged or hostile file from taking all memory.

use ordrank::{Error, Result, has_memory_for};

/// The bytes of one cell.
pub(crate) const CELL_BYTES: usize = 1 << 20;
/// The bytes of one line of text, or of one row that spans lines.
pub(crate) const LINE_BYTES: usize = 32 << 20;
/// The columns of a table that names them. Sparse indices go up to [`ordrank::MAX_COLUMNS`].
pub(crate) const COLUMNS: usize = 250_000;
/// The bytes of a column's name where a few bytes can stand for a long one, as in nested JSON.
pub(crate) const NAME_BYTES: usize = 1024;
/// Where a file stores a text once, what it has beyond this length counts as unpacked each time that it occurs.
pub(crate) const LONG_TEXT: usize = 256;
/// The cells of a sheet, counted from A1, and the text in them. A sheet is held in memory.
pub(crate) const SHEET_CELLS: usize = 30_000_000;
pub(crate) const SHEET_BYTES: usize = 512 << 20;

/// Refuses a compressed file that has grown more than real data does.
pub(crate) fn check_unpacked(packed: u64, unpacked: u64) -> Result<()> {
    const ALWAYS_FINE: u64 = 64 << 20;
    const RATIO: u64 = 250;
    if unpacked <= ALWAYS_FINE.max(packed.saturating_mul(RATIO)) {
        return Ok(());
    }
    Err(Error::input(format!(
        "it unpacks to over {} MiB and over {RATIO} times its size, which is the limit; if it is real data, save it as plain CSV",
        ALWAYS_FINE >> 20
    )))
}

pub(crate) fn too_large_a_sheet() -> Error {
    let text = SHEET_BYTES >> 20;
    Error::input(format!("the sheet is over the limit of {SHEET_CELLS} cells or {text} MiB of text; save it as CSV"))
}

pub(crate) fn too_many_columns() -> Error {
    Error::input(format!("it has more columns than the limit of {COLUMNS}; select fewer, or use the LIBSVM format"))
}

pub(crate) fn too_long_a_line(line: u64) -> Error {
    Error::input(format!("line {line} is over the limit of {} MiB; check that this is a table", LINE_BYTES >> 20))
}

pub(crate) fn too_large_a_cell(line: u64) -> Error {
    Error::input(format!("line {line} has a cell over the limit of {} MiB; shorten or remove it", CELL_BYTES >> 20))
}

pub(crate) fn too_large_a_text() -> Error {
    Error::input(format!("a cell is over the limit of {} MiB; leave its column out", CELL_BYTES >> 20))
}

/// Refuses to go on when the system would not grant `cells` more numbers, since a failed allocation aborts.
pub(crate) fn check_memory(cells: usize) -> Result<()> {
    if has_memory_for(cells.saturating_mul(size_of::<f64>())) {
        return Ok(());
    }
    Err(Error::input(format!(
        "the table does not fit in memory, at {} MiB or more; use fewer rows or columns",
        cells >> 17
    )))
}
