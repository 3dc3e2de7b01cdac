//! How a column was written in training. The engine only keeps this for the readers, which settle by it the cells
//! that have two readings.

use serde::{Deserialize, Serialize};

use super::missing::MissingCodes;
use crate::spelling::fold;

/// The mark between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
    /// For a date such as 24-01-31.
    YearFirst,
}

/// What a number without the sign means beside percentages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Percent {
    /// 85 is 85%.
    Whole,
    /// 0.85 is 85%.
    Fraction,
}

/// What comes first in a time of two parts, such as 45:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// 45 hours.
    Hours,
    /// 45 minutes.
    Minutes,
}

/// What the times of a column count from, or in. Times of two styles cannot be compared without the user's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeStyle {
    /// A date and a time without a zone.
    Local,
    /// A date and a time in a known zone.
    Zoned,
    /// A date and a time in a zone whose name has several meanings, such as CST.
    SharedZone,
    /// A lone time of two parts, which may be hours or minutes.
    TwoParts,
    /// A lone time that can be read in one way only.
    Lone,
}

/// How a column was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notation {
    /// The decimal mark, unless it is a point where that is the default.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<Decimal>,
    /// The order of day and month.
    #[serde(skip_serializing_if = "is_default")]
    pub date_order: Option<DateOrder>,
    /// The currency, unit or percent sign beside the numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub unit: String,
    /// What a number without the sign means beside percentages.
    #[serde(skip_serializing_if = "is_default")]
    pub percent: Option<Percent>,
    /// Whether brackets have been seen to mark negative numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub has_brackets: bool,
    /// The style of the times.
    #[serde(skip_serializing_if = "is_default")]
    pub time_style: Option<TimeStyle>,
    /// What comes first in a time of two parts.
    #[serde(skip_serializing_if = "is_default")]
    pub clock: Option<Clock>,
    /// The zone of the times that name none.
    #[serde(skip_serializing_if = "is_default")]
    pub time_zone: Option<String>,
    /// Whether the model was trained under format 1, for which a place such as `Europe/Paris` was UTC.
    #[serde(skip_serializing_if = "is_default")]
    pub lacks_places: bool,
    /// The first of the hundred years that two digits stand for.
    #[serde(skip_serializing_if = "is_default")]
    pub years_from: Option<u16>,
    /// Whether cells such as `Jan-24` have been seen to be months.
    #[serde(skip_serializing_if = "is_default")]
    pub has_short_months: bool,
    /// Whether the levels are distinct just as they are spelt, as `aa` and `Aa` may be.
    #[serde(skip_serializing_if = "is_default")]
    pub keeps_spellings: bool,
    /// Whether the categories are identifiers, in which case always matters.
    #[serde(skip_serializing_if = "is_default")]
    pub case_matters: bool,
    /// Whether the levels have a declared order, in which they stand.
    #[serde(skip_serializing_if = "is_default")]
    pub is_ordered: bool,
    /// What the user declared to be missing.
    #[serde(skip_serializing_if = "is_default")]
    pub missing: MissingCodes,
}

impl Notation {
    /// What all spellings of one category share.
    pub(crate) fn key_of(&self, level: &str) -> String {
        if self.keeps_spellings || self.case_matters { self.tidied(level).to_owned() } else { fold(level) }
    }

    /// The name of a level with this spelling.
    pub(super) fn tidied<'a>(&self, level: &'a str) -> &'a str {
        if self.keeps_spellings { level } else { level.trim() }
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
