//! The labels and values that stand for a missing one.

use serde::{Deserialize, Serialize};

use crate::spelling::{fold, parse_iso_date, parse_number};

/// The user's own codes for a missing value: words in any case, numbers with a decimal point, and ISO dates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MissingCodes(Vec<String>);

impl MissingCodes {
    /// These and `more`.
    #[must_use]
    pub fn with(mut self, more: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.0.extend(more.into_iter().map(|word| fold(word.as_ref())));
        self.0.sort_unstable();
        self.0.dedup();
        self
    }

    /// The codes, in lower case.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// Whether a label is one of them.
    pub fn has(&self, label: &str) -> bool {
        self.0.contains(&fold(label)) || parse_number(label).is_some_and(|number| self.numbers().contains(&number))
    }

    /// Those that are numbers.
    pub fn numbers(&self) -> Vec<f64> {
        // A column of f32 holds a fraction only roughly.
        let with_rough =
            |number: f64| [number].into_iter().chain((number.fract() != 0.0).then_some(f64::from(number as f32)));
        self.0.iter().filter_map(|word| parse_number(word)).flat_map(with_rough).collect()
    }

    /// Those that are dates, as days since 1970-01-01.
    pub fn days(&self) -> Vec<f64> {
        self.0.iter().filter_map(|word| parse_iso_date(word)).collect()
    }
}

/// Whether a label or a cell spells a missing value. `None` does not: it is a real rank or category in many tables.
pub fn is_missing(text: &str) -> bool {
    const SPELLINGS: &[&str] = &["", "na", "n/a", "nan", "-nan", "null", "(null)", "[null]", "<na>", "?", "\\n"];
    let text = text.trim();
    SPELLINGS.iter().any(|spelling| text.eq_ignore_ascii_case(spelling)) || text == "NaT" || is_spreadsheet_error(text)
}

/// Whether a text is `#N/A`, `#DIV/0!` or the like, in any language.
fn is_spreadsheet_error(text: &str) -> bool {
    const NAMES: &[&str] =
        &["n/a", "na", "nv", "n/d", "n/b", "Н/Д", "div/0!", "value!", "ref!", "name?", "num!", "null!"];
    let Some(name) = text.strip_prefix('#') else { return text.len() == 7 && text.starts_with("Err:5") };
    let is_shouted =
        name.ends_with(['!', '?']) && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    (is_shouted && !name.contains(' ')) || NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}
