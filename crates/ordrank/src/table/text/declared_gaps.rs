//! The spellings of a missing value that the user declared.

use serde::{Deserialize, Serialize};

use crate::scale::{fold, parse_number};

/// Words, whatever their case, and numbers, however they are spelt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct DeclaredGaps {
    folded: Vec<String>,
    numbers: Vec<f64>,
}

impl DeclaredGaps {
    /// These and `more`.
    #[must_use]
    pub fn with(mut self, more: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.folded.extend(more.into_iter().map(|word| fold(word.as_ref())));
        self.folded.sort_unstable();
        self.folded.dedup();
        self.numbers = self.folded.iter().filter_map(|word| parse_number(word)).collect();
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
        has_word || (!self.numbers.is_empty() && parse_number(cell).is_some_and(|number| self.has_number(number)))
    }

    pub(crate) fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    pub(crate) fn has_number(&self, number: f64) -> bool {
        self.numbers.contains(&number)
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
