//! Finds the user's codes for a missing value among cells, however they are spelt.

use ordrank::text::{fold, parse_number, spell_date, spell_number};
use ordrank::{Kind, MissingCodes};

use super::{dates, numbers};

/// `words`, and the engine's own spelling of each number and date among them.
pub fn missing_codes(words: &[impl AsRef<str>]) -> MissingCodes {
    let words = || words.iter().map(AsRef::as_ref);
    let numbers = words().filter(|word| parse_number(word).is_none()).filter_map(number_of).map(spell_number);
    MissingCodes::default().with(words()).with(numbers).with(words().filter_map(day_of).map(spell_date))
}

#[derive(Debug, Default)]
pub(super) struct MissingValues {
    pub(super) codes: MissingCodes,
    pub(super) has_any: bool,
    numbers: Vec<f64>,
    days: Vec<f64>,
}

impl MissingValues {
    pub(super) fn new(codes: &MissingCodes) -> Self {
        let codes = missing_codes(codes.words());
        Self { has_any: !codes.words().is_empty(), numbers: codes.numbers(), days: codes.days(), codes }
    }

    pub(super) fn has(&self, cell: &str, has_decimal_comma: bool) -> bool {
        let (cell, words) = (cell.trim(), self.codes.words());
        let has_word = if cell.is_ascii() {
            words.iter().any(|word| word.eq_ignore_ascii_case(cell))
        } else {
            words.contains(&fold(cell))
        };
        let number =
            || if has_decimal_comma && cell.contains(',') { numbers::readings(cell)[1] } else { number_of(cell) };
        has_word
            || (!self.numbers.is_empty() && number().is_some_and(|number| self.numbers.contains(&number)))
            || (!self.days.is_empty() && day_of(cell).is_some_and(|day| self.days.contains(&day)))
    }

    pub(super) fn has_value(&self, kind: &Kind, value: f64) -> bool {
        (if *kind == Kind::Date { &self.days } else { &self.numbers }).contains(&value)
    }
}

/// A bare number, with a decimal comma too if that cannot be a separator of thousands.
fn number_of(word: &str) -> Option<f64> {
    let respelt = || numbers::with_decimal_point(word).filter(|_| numbers::readings(word)[0].is_none());
    parse_number(word).or_else(|| parse_number(&respelt()?))
}

/// A date that does not depend on the order of day and month.
fn day_of(word: &str) -> Option<f64> {
    match dates::readings(word)? {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}
