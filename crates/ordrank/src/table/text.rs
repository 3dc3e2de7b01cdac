//! What the text of a cell means.

/// Whether a cell spells a missing value. `None` does not: it is a real rank or category in many tables.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: &[&str] = &["", "na", "n/a", "#n/a", "nan", "null", "<na>", "?"];
    SPELLINGS.iter().any(|spelling| cell.trim().eq_ignore_ascii_case(spelling))
}
