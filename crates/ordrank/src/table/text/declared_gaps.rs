//! The spellings of a missing value that the user declared.

use serde::{Deserialize, Serialize};

use super::{dates, numbers};
use crate::spelling::{fold, parse_number};
use crate::table::Kind;

/// Words, whatever their case, and numbers and dates, however they are spelt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct DeclaredGaps {
    folded: Vec<String>,
    numbers: Vec<f64>,
    days: Vec<f64>,
}

impl DeclaredGaps {
    /// These and `more`.
    #[must_use]
    pub fn with(mut self, more: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.folded.extend(more.into_iter().map(|word| fold(word.as_ref())));
        self.folded.sort_unstable();
        self.folded.dedup();
        // A column of f32 holds a fraction only roughly.
        let with_rough =
            |number: f64| [number].into_iter().chain((number.fract() != 0.0).then_some(f64::from(number as f32)));
        self.numbers = self.folded.iter().filter_map(|word| number_of(word)).flat_map(with_rough).collect();
        self.days = self.folded.iter().filter_map(|word| day_of(word)).collect();
        self
    }

    /// The spellings, in lower case.
    pub fn words(&self) -> &[String] {
        &self.folded
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.folded.is_empty()
    }

    /// Whether a cell is one of them.
    pub fn has(&self, cell: &str) -> bool {
        let cell = cell.trim();
        let has_word = if cell.is_ascii() {
            self.folded.iter().any(|word| word.eq_ignore_ascii_case(cell))
        } else {
            self.folded.contains(&fold(cell))
        };
        let is_among = |values: &[f64], read: fn(&str) -> Option<f64>| {
            !values.is_empty() && read(cell).is_some_and(|value| values.contains(&value))
        };
        has_word || is_among(&self.numbers, number_of) || is_among(&self.days, day_of)
    }

    /// What they come to in a column of this kind that has values and no text.
    pub(crate) fn values(&self, kind: &Kind) -> impl Iterator<Item = f64> {
        let (values, is_boolean) = match kind {
            Kind::Number => (&self.numbers[..], false),
            Kind::Boolean => (&self.numbers[..], true),
            Kind::Date => (&self.days[..], false),
            Kind::Category { .. } => (&[][..], false),
        };
        values.iter().copied().filter(move |&value| !(is_boolean && (value == 0.0 || value == 1.0)))
    }

    pub(crate) fn has_value(&self, kind: &Kind, value: f64) -> bool {
        self.values(kind).any(|gap| gap == value)
    }
}

/// A bare number, with a decimal comma too if that cannot be a separator of thousands.
fn number_of(word: &str) -> Option<f64> {
    parse_number(word).or_else(|| {
        let respelt = numbers::with_decimal_point(word).filter(|_| numbers::readings(word)[0].is_none())?;
        parse_number(&respelt)
    })
}

/// A date that does not depend on the order of day and month.
fn day_of(word: &str) -> Option<f64> {
    match dates::readings(word)? {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}

impl From<Vec<String>> for DeclaredGaps {
    fn from(words: Vec<String>) -> Self {
        Self::default().with(words)
    }
}

impl From<DeclaredGaps> for Vec<String> {
    fn from(gaps: DeclaredGaps) -> Self {
        gaps.folded
    }
}
