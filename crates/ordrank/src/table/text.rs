//! What the text of a cell means, and what kind of column a run of cells makes.

use crate::scale::parse_number;
use crate::table::{Field, Kind};
use crate::{Column, Context, Error, Message, Result};

/// What the user said of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing: its kind is inferred, and identifiers and free text are left out.
    Inferred,
    /// It is a feature: its kind is inferred, and it is never left out.
    Named,
    /// It holds categories, whatever they look like.
    Categorical,
}

/// Whether a cell spells a missing value. `None` does not: it is a real rank or category in many tables.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: &[&str] = &["", "na", "n/a", "#n/a", "nan", "null", "<na>", "?"];
    SPELLINGS.iter().any(|spelling| cell.trim().eq_ignore_ascii_case(spelling))
}

/// The column that `cells` spell, or `None` if it is left out, with a note.
pub fn infer_column<'a>(
    name: &str,
    cells: impl Iterator<Item = &'a str>,
    role: Role,
    cx: &Context,
) -> Result<Option<Column>> {
    cx.check()?;
    let cells: Vec<&str> = cells.collect();
    let present = || cells.iter().filter(|cell| !is_missing(cell));
    let numbers = present().filter(|cell| parse_number(cell).is_some()).count();
    let numeric = role != Role::Categorical && numbers * 5 >= present().count() * 4;
    let kind = if numeric { Kind::Number } else { Kind::Category { levels: Vec::new() } };
    column_as(&Field { name: name.to_owned(), kind }, cells.into_iter()).map(Some)
}

/// Reads `cells` as the kind of column that a model was trained on.
pub fn column_as<'a>(field: &Field, cells: impl Iterator<Item = &'a str>) -> Result<Column> {
    if let Kind::Category { .. } = field.kind {
        return Ok(Column::categories(&field.name, cells.map(|cell| if is_missing(cell) { "" } else { cell })));
    }
    let number = |(row, cell): (usize, &str)| {
        parse_number(cell).or_else(|| is_missing(cell).then_some(f64::NAN)).ok_or_else(|| {
            let found = Message::new(format!("column {:?} holds numbers, but has {cell:?} at ", field.name));
            Error::input(found.row(row).text("; correct it, or mark it as missing"))
        })
    };
    let values = cells.enumerate().map(number).collect::<Result<_>>()?;
    Ok(Column::measured(field.name.clone(), field.kind.clone(), values))
}
