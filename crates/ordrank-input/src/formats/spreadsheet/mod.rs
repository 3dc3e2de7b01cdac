//! One sheet of an xlsx, xls or ods workbook.

mod archive;
mod cells;

use std::io::Cursor;

use archive::{Workbook, damaged};
use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsx};
use cells::Cells;
use ordrank::text::{fold, listing, suggestion};
use ordrank::{Context, Error, Message, Result};

use super::grid;
use super::unwind::guarded;
use crate::cells::Conventions;
use crate::dialect::Dialect;
use crate::limits::SHEET_CELLS;
use crate::sink::Opened;
use crate::stream::Stream;

pub(crate) fn open(stream: Stream, dialect: &Dialect, expected: &[&str], cx: &Context) -> Result<Opened> {
    let bytes = stream.into_bytes()?;
    let cells = guarded("workbook", || match archive::inspect(&bytes, cx)? {
        Workbook::Xls => {
            let mut book = old_workbook(&bytes)?;
            choose(book.sheets_metadata().to_vec(), dialect, cx, |name, cells| {
                cells.add_range(&book.worksheet_range(name).map_err(damaged)?)?;
                cells.fill_down(&book.merge_cells_by_sheet_name(name).map_err(damaged)?)
            })
        }
        Workbook::Ods(merged) => {
            let mut book = Ods::new(Cursor::new(&bytes)).map_err(damaged)?;
            choose(book.sheets_metadata().to_vec(), dialect, cx, |name, cells| {
                cells.add_range(&book.worksheet_range(name).map_err(damaged)?)?;
                cells.fill_down(merged.get(name).map_or(&[], Vec::as_slice))
            })
        }
        Workbook::Xlsx => {
            let mut book = Xlsx::new(Cursor::new(&bytes)).map_err(damaged)?;
            choose(book.sheets_metadata().to_vec(), dialect, cx, |name, cells| {
                let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
                while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
                    let ((row, column), value) = (cell.pos, Data::from(cell.value));
                    if cell.formula.is_some() && value == Data::Empty {
                        cells.first_without_result.get_or_insert(row);
                    }
                    cells.add(row, column, value)?;
                    cx.check()?;
                }
                drop(reader);
                // To find the merged cells takes a second pass.
                if cells.is_full() {
                    Ok(())
                } else {
                    cells.fill_down(&book.merge_cells_by_sheet_name(name).map_err(damaged)?)
                }
            })
        }
    })?;
    if let Some(row) = cells.first_without_result {
        let found =
            format!("a formula has no saved result, first in row {}, and counts as missing", u64::from(row) + 1);
        cx.note(format!("{found}; to compute it, open the workbook in a spreadsheet program and save it"));
    }
    let rows = cells.into_rows(dialect);
    let conventions = Conventions { decimal: Some(rows.decimal), ..dialect.conventions(None) };
    grid::open(rows, dialect, expected, |_| conventions, cx)
}

/// An xls file. All its sheets are laid out in full when it opens, however few of their cells it stores.
fn old_workbook(bytes: &[u8]) -> Result<Xls<Cursor<&[u8]>>> {
    let mut options = XlsOptions::default();
    options.max_cells = bytes.len().saturating_mul(8).clamp(1 << 21, SHEET_CELLS);
    Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
        XlsError::CellLimitExceeded { .. } => Error::input("its cells lie too far apart for an xls file of this size; save it as xlsx or CSV"),
        XlsError::Password | XlsError::Cfb(_) => {
            Error::input("this is a damaged or encrypted workbook, or another Office file; save it as xlsx without a password, or as CSV")
        }
        error => damaged(error),
    })
}

/// The cells of the sheet that the user named, or else of the first visible one that has a table.
fn choose(
    mut sheets: Vec<calamine::Sheet>,
    dialect: &Dialect,
    cx: &Context,
    mut read: impl FnMut(&str, &mut Cells) -> Result<()>,
) -> Result<Cells> {
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = || sheets.iter().map(|sheet| sheet.name.as_str());
    let mut cells_of = |name: &str| {
        let mut cells = Cells::default();
        read(name, &mut cells).map(|()| cells)
    };
    if let Some(wanted) = &dialect.sheet {
        let numbered = || names().nth(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let name = names().find(|name| fold(name) == fold(wanted)).or_else(numbered).ok_or_else(|| {
            let hint = suggestion(wanted, names());
            Error::input(format!("there is no sheet {wanted:?} among {}{hint}", listing(names())))
        })?;
        return cells_of(name);
    }
    let mut chosen = None;
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let cells = cells_of(&sheet.name)?;
        // A cover sheet has a few lines in one column.
        let is_table = cells.is_table();
        if is_table || (chosen.is_none() && !cells.is_empty()) {
            chosen = Some((&sheet.name, cells));
        }
        if is_table {
            break;
        }
    }
    let (name, cells) = chosen.ok_or_else(|| Error::input("the workbook is empty: it has no header and no rows"))?;
    if sheets.len() > 1 {
        let found = format!("the sheet {name:?} is read, of {}; to choose another, use ", listing(names()));
        cx.note(Message::new(found).setting("sheet"));
    }
    Ok(cells)
}
