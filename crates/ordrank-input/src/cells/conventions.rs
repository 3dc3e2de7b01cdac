//! What is known of a column before its cells are read, and why a cell may still have no value.

use ordrank::{Clock, DateOrder, Decimal, Error, Message, Percent, Result};

/// What the user said of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing: its kind is inferred, and identifiers are left out.
    Inferred,
    /// It is a feature: its kind is inferred, and it is never left out.
    Named,
    /// It holds categories, whatever they look like.
    Categorical,
    /// The file or the frame declares its categories, so that each is one of its own, and none is missing.
    Declared,
    /// It holds categories in which case matters, as it does in keys such as `aB3x`.
    Identifiers,
    /// It holds free text, whatever it looks like.
    Text,
}

impl Role {
    pub(crate) fn is_categorical(self) -> bool {
        matches!(self, Self::Categorical | Self::Declared | Self::Identifiers)
    }
}

/// What is known of how a table writes its numbers and dates.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub(crate) decimal: Option<Decimal>,
    /// The decimal mark of a column whose own cells do not tell.
    pub(crate) likely_decimal: Option<Decimal>,
    /// Whether `likely_decimal` is only a default, which no cell of the table has shown.
    pub(crate) is_decimal_assumed: bool,
    /// Whether the table comes from where a point sets off thousands, as semicolons between its cells suggest.
    pub(crate) doubts_points: bool,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) percent: Option<Percent>,
    pub(crate) clock: Option<Clock>,
    pub(crate) time_zone: Option<String>,
    pub(crate) years_from: Option<u16>,
    /// Whether the front-end has the settings for reading files, so that errors can point to them.
    pub(crate) has_settings: bool,
}

impl Conventions {
    /// Those of the text in a data frame.
    pub fn of_frames() -> Self {
        Self { likely_decimal: Some(Decimal::Point), is_decimal_assumed: true, ..Self::default() }
    }

    /// Whether a cell such as `1,5` is a number even where nothing else in its column says so.
    pub(crate) fn has_decimal_comma(&self) -> bool {
        self.decimal.or(self.likely_decimal) == Some(Decimal::Comma)
    }
}

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unread {
    /// It is not of the column's kind.
    Word,
    /// It has two values, and nothing so far tells which is meant.
    Ambiguous(Doubt),
}

/// What gives a cell two values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    Mark,
    DateOrder,
    Percent,
    Brackets,
    Clock,
    Zone,
    ZoneName,
    Century,
    Month,
}

impl Doubt {
    /// Why a cell has two values, and what settles it. `column` is its name, if it may still be read as categories.
    pub(super) fn explained(self, column: Option<&str>, conventions: &Conventions) -> Message {
        let (doubt, plain, setting, values): (_, _, _, &[&str]) = match self {
            Self::Mark => (
                "the mark may set off decimals or thousands",
                "write numbers as 1234.5",
                "decimal",
                &["comma", "point"],
            ),
            Self::DateOrder => (
                "the day or the month may come first",
                "write dates as 2024-01-31",
                "date_order",
                &["day-first", "month-first"],
            ),
            Self::Percent => (
                "only some numbers, here or in training, have a percent sign, so that 85% may be 85 or 0.85",
                "give the sign to all or to none",
                "percent",
                &["whole", "fraction"],
            ),
            Self::Brackets => (
                "brackets may mark a code or a negative number",
                "write it as 1 or as -1",
                "categorical",
                column.as_slice(),
            ),
            Self::Clock => (
                "only some times, here or in training, have two parts, so that 45:00 may be hours or minutes",
                "write all as 0:45:00",
                "clock",
                &["hours", "minutes"],
            ),
            Self::Zone => (
                "only some times, here or in training, have a zone",
                "give a zone to all or to none",
                "time_zone",
                &["Europe/Paris"],
            ),
            Self::ZoneName => (
                "the name of a zone, here or in training, is unknown or has several meanings",
                "write offsets such as -06:00 in both",
                "time_zone",
                &["America/Chicago"],
            ),
            Self::Century => (
                "the year may be in the future or in the last century",
                "write years with four digits",
                "years_from",
                &["1930"],
            ),
            Self::Month => ("the number may be a day or a year", "write dates as 2024-01-31", "years_from", &["1969"]),
        };
        let doubt = Message::new(format!(", where {doubt}; {plain}"));
        match values {
            [one, other] if conventions.has_settings => {
                doubt.text(", or say which with ").setting_to(setting, [one]).text(" or ").setting_to(setting, [other])
            }
            [example] if conventions.has_settings => doubt.text(", or settle it as in ").setting_to(setting, [example]),
            _ => doubt,
        }
    }
}

/// What a column has shown of the table's decimal mark.
pub(crate) struct Mark<'a> {
    pub(super) column: &'a str,
    /// A cell whose point was taken for the decimal mark only by default.
    pub(super) assumed_point: Option<&'a str>,
    pub(super) has_comma: bool,
}

/// Refuses a table in which a decimal comma came to light after a point had been assumed.
pub(crate) fn check_marks<'a>(mut marks: impl Iterator<Item = Mark<'a>> + Clone) -> Result<()> {
    let assumed = marks.clone().find_map(|mark| Some((mark.column, quoted(mark.assumed_point?))));
    let Some(((name, cell), other)) = assumed.zip(marks.find(|mark| mark.has_comma)) else { return Ok(()) };
    let found = format!(
        "{cell} in column {name:?} was read with a decimal point, but column {:?} has decimal commas; say which with ",
        other.column
    );
    Err(Error::input(
        Message::new(found).setting_to("decimal", ["comma"]).text(" or ").setting_to("decimal", ["point"]),
    ))
}

/// A cell in quotes, without control characters and cut to a length that fits a message.
pub(super) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
