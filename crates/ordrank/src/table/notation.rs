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
    /// Whether categories that differ in case are different.
    #[serde(skip_serializing_if = "is_default")]
    pub case_matters: bool,
    /// What the user declared to be missing.
    #[serde(skip_serializing_if = "is_default")]
    pub missing: MissingCodes,
}

impl Notation {
    /// What all spellings of one category share.
    pub(crate) fn key_of(&self, level: &str) -> String {
        if self.case_matters { level.trim().to_owned() } else { fold(level) }
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
