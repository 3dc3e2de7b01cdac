//! The rules that tell values from categories, and categories from identifiers.

use ordrank::text::is_missing;

use super::conventions::{Unread, quoted};
use super::dates::resembles_date;
use super::dictionary::Dictionary;
use super::numbers::is_number;

/// More distinct values than this are measurements, not the levels of a category.
pub(super) const FEW_VALUES: usize = 24;
/// In fewer rows, even a category need not repeat.
pub(super) const ENOUGH_ROWS: usize = 10;

/// How much of a column can be read as numbers, or as dates.
#[derive(Debug, Default)]
pub(super) struct Census {
    value_rows: usize,
    distinct_values: usize,
    word_rows: usize,
    distinct_words: usize,
    /// Whether some word occurs only once or twice, as a typo does.
    has_rare_word: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    /// Numbers or dates; any word among them is an error.
    Values,
    /// Mostly values, but with words that are meant, such as `5more`.
    Mixed,
    Words,
}

impl Census {
    /// A census of `rows` that have many distinct values.
    pub(super) fn of_values(rows: usize) -> Self {
        Self { value_rows: rows, distinct_values: rows.min(FEW_VALUES + 1), ..Self::default() }
    }

    /// Adds distinct spellings, each with its number of rows.
    pub(super) fn with(mut self, readings: &[Result<f64, Unread>], counts: &[usize]) -> Self {
        for (reading, &rows) in readings.iter().zip(counts).filter(|(_, rows)| **rows > 0) {
            match reading {
                Ok(value) if value.is_nan() => {}
                Ok(_) | Err(Unread::Ambiguous(_)) => {
                    self.value_rows += rows;
                    self.distinct_values += 1;
                }
                Err(Unread::Word) => {
                    self.word_rows += rows;
                    self.distinct_words += 1;
                    self.has_rare_word |= rows < 3;
                }
            }
        }
        self
    }

    pub(super) fn verdict(&self) -> Verdict {
        let words_are_scarce =
            self.word_rows * 9 <= self.value_rows || (self.word_rows == 1 && self.distinct_values >= 3);
        let are_strays = if self.distinct_values > FEW_VALUES {
            words_are_scarce || self.distinct_words <= 5
        } else {
            words_are_scarce && self.has_rare_word
        };
        if self.value_rows == 0 {
            Verdict::Words
        } else if self.word_rows == 0 || are_strays {
            Verdict::Values
        } else if self.value_rows >= self.word_rows {
            Verdict::Mixed
        } else {
            Verdict::Words
        }
    }
}

/// Whether a cell is like `01234`.
#[inline(always)]
pub(super) fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
}

/// Whether a column with leading zeros holds codes, and not padded measurements such as `-012` and `07.5`.
pub(super) fn are_codes(cells: &Dictionary) -> bool {
    cells.iter().map(str::trim).all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()) || !is_number(cell))
}

/// Why nothing can be learned from a column that is not free text, if that is so.
pub(super) fn reason_to_leave_out(cells: &Dictionary, counts: &[usize]) -> Option<&'static str> {
    let counts = || cells.iter().zip(counts).filter(|(cell, _)| !is_missing(cell)).map(|(_, &count)| count);
    let (rows, lone) = (counts().sum::<usize>(), counts().filter(|&count| count == 1).count());
    if rows == 0 {
        return Some("is empty");
    }
    (rows >= ENOUGH_ROWS && lone * 5 >= rows * 4).then_some("looks like an identifier, as its values hardly repeat")
}

/// What a column of text holds, if it seems to be measurements or dates in a spelling that is not known.
pub(super) fn unknown_spelling(cells: &Dictionary) -> Option<String> {
    let present = || cells.iter().map(str::trim).filter(|cell| !is_missing(cell));
    let first = present().next().filter(|_| cells.len() >= 10)?;
    if present().all(resembles_date) {
        return Some(format!("dates such as {}, which should be written as 2024-01-31 09:30", quoted(first)));
    }
    fn parts(cell: &str) -> Option<(&str, &str, &str)> {
        let (before, rest) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
        let (number, after) = rest.split_at(rest.rfind(|c: char| c.is_ascii_digit())? + 1);
        is_number(number).then_some((before.trim_end_matches('-'), number, after))
    }
    let (before, _, after) = parts(first)?;
    let is_alike = |cell| parts(cell).is_some_and(|parts| (parts.0, parts.2) == (before, after));
    // `u17`, `Store 17` and `17.jpg` are names.
    let has_fractions = || present().filter_map(parts).any(|parts| parts.1.contains(['.', ',']));
    let is_measured =
        || (1..=12).contains(&(before.len() + after.len())) && (after.starts_with(' ') || has_fractions());
    let unit = quoted(format!("{before}{after}").trim());
    (present().all(is_alike) && is_measured())
        .then(|| format!("numbers such as {}, which should be written without {unit}", quoted(first)))
}
