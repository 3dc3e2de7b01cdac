//! What the text of a cell means, and what kind of column a run of cells makes.

mod builder;
mod dates;
mod dictionary;
mod measure;
mod numbers;
mod verdict;
mod words;

pub use builder::ColumnBuilder;
pub use dates::{DateOrder, is_date, spell_date};
pub use numbers::{Decimal, decimal_of_column, is_number, is_unit, with_decimal_point};
pub use words::{is_gap, is_missing, parse_boolean};

use crate::table::Field;
use crate::{Column, Context, Result};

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

/// What is known of how a table writes its numbers and dates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// The decimal mark of every column.
    pub decimal: Option<Decimal>,
    /// The decimal mark of a column whose own cells do not tell.
    pub likely_decimal: Option<Decimal>,
    /// Whether 01/02/2024 is in February or in January.
    pub date_order: Option<DateOrder>,
    /// Whether the front-end has the settings `decimal` and `date_order`, so that errors can point to them.
    pub has_settings: bool,
}

impl Conventions {
    const OF_FRAMES: Self =
        Self { decimal: None, likely_decimal: Some(Decimal::Point), date_order: None, has_settings: false };

    /// Whether a cell such as `1,5` is a number even where nothing else in its column says so.
    pub fn has_decimal_comma(&self) -> bool {
        self.decimal.or(self.likely_decimal) == Some(Decimal::Comma)
    }
}

/// The column that `cells` spell, or `None` if it is left out, with a note.
pub fn infer_column<'a>(
    name: &str,
    cells: impl Iterator<Item = &'a str>,
    role: Role,
    cx: &Context,
) -> Result<Option<Column>> {
    cx.check()?;
    let mut builder = ColumnBuilder::new(name, role, Conventions::OF_FRAMES);
    cells.for_each(|cell| builder.push(cell));
    builder.finish(cx)
}

/// Reads `cells` as the kind of column that a model was trained on.
pub fn column_as<'a>(field: &Field, cells: impl Iterator<Item = &'a str>) -> Result<Column> {
    let mut builder = ColumnBuilder::like(field, Conventions::OF_FRAMES);
    cells.for_each(|cell| builder.push(cell));
    builder.take(&Context::default())
}
