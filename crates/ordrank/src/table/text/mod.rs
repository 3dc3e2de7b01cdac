//! What the text of a cell means, and what kind of column a run of cells makes.

mod builder;
mod codes;
mod date_column;
mod dates;
mod declared_gaps;
mod dictionary;
mod digits;
mod measure;
mod number_column;
mod numbers;
mod times;
mod units;
mod verdict;
mod words;

pub use builder::ColumnBuilder;
pub use dates::{DateOrder, is_date, spell_date};
pub use declared_gaps::DeclaredGaps;
pub(crate) use numbers::readings;
pub use numbers::{Decimal, decimal_of_column, is_number, with_decimal_point};
use serde::{Deserialize, Serialize};
pub use units::is_unit;
pub use words::{is_gap, is_missing, parse_boolean};

use crate::table::Field;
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
    /// It holds categories in which case matters, as it does in keys such as `aB3x`.
    Identifiers,
}

impl Role {
    /// Whether the column holds categories, whatever its cells look like.
    pub fn is_categorical(self) -> bool {
        matches!(self, Self::Categorical | Self::Identifiers)
    }
}

/// What is known of how a table writes its numbers and dates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// The decimal mark of every column.
    pub decimal: Option<Decimal>,
    /// The decimal mark of a column whose own cells do not tell.
    pub likely_decimal: Option<Decimal>,
    /// Whether `likely_decimal` is only a default, which no cell of the table has shown.
    pub is_decimal_assumed: bool,
    /// Whether the table comes from where a point sets off thousands, as semicolons between its cells suggest.
    pub doubts_points: bool,
    /// Whether 01/02/2024 is in February or in January.
    pub date_order: Option<DateOrder>,
    /// Whether the front-end has the settings `decimal`, `date_order` and `missing`, so that errors can point to them.
    pub has_settings: bool,
}

impl Conventions {
    const OF_FRAMES: Self = Self {
        decimal: None,
        likely_decimal: Some(Decimal::Point),
        is_decimal_assumed: true,
        doubts_points: false,
        date_order: None,
        has_settings: false,
    };

    /// Whether a cell such as `1,5` is a number even where nothing else in its column says so.
    pub fn has_decimal_comma(&self) -> bool {
        self.decimal.or(self.likely_decimal) == Some(Decimal::Comma)
    }
}

/// How a column was written in training, which settles or casts doubt on cells that have two readings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notation {
    #[serde(skip_serializing_if = "Option::is_none")]
    decimal: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date_order: Option<DateOrder>,
    #[serde(skip_serializing_if = "String::is_empty")]
    unit: String,
    /// Whether categories that differ in case are different.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) case_matters: bool,
    /// What the user declared to be missing.
    #[serde(skip_serializing_if = "DeclaredGaps::is_empty")]
    pub missing: DeclaredGaps,
}

impl Notation {
    /// What all spellings of one category share.
    pub(crate) fn key_of(&self, level: &str) -> String {
        if self.case_matters { level.trim().to_owned() } else { crate::spelling::fold(level) }
    }

    /// Whether there is nothing to remember, as for bare numbers with a decimal point.
    pub(crate) fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

/// What the columns of one table have shown of its decimal mark.
#[derive(Debug, Default)]
pub struct Marks {
    /// A column with a cell whose point was taken for the decimal mark only by default.
    assumed_point: Option<(String, String)>,
    with_comma: Option<String>,
}

impl Marks {
    /// Refuses a table in which a decimal comma came to light after a point had been assumed.
    pub fn check(&self) -> Result<()> {
        let (Some((name, cell)), Some(other)) = (&self.assumed_point, &self.with_comma) else { return Ok(()) };
        let found = format!(
            "{} in column {name:?} was read with a decimal point, but column {other:?} has decimal commas; say which with ",
            measure::quoted(cell)
        );
        Err(Error::input(
            Message::new(found).setting_to("decimal", ["comma"]).text(" or ").setting_to("decimal", ["point"]),
        ))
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
