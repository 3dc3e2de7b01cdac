//! Keeps a spreadsheet from running a text cell as a formula.

use std::borrow::Cow;

/// `cell` with a leading apostrophe if a spreadsheet would run it. The readers take the apostrophe off again.
///
/// Numbers, and labels that are only signs such as `++`, stay as they are.
pub fn guard_formula(cell: &str) -> Cow<'_, str> {
    // A cell that already looks guarded gets one more, or reading would change it.
    if is_formula(cell.trim_start_matches('\'')) { format!("'{cell}").into() } else { cell.into() }
}

/// The inverse of [`guard_formula`].
#[inline]
pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest.trim_start_matches('\''))).unwrap_or(cell)
}

fn is_formula(cell: &str) -> bool {
    let text = cell.trim();
    let only_signs = text.chars().all(|c| matches!(c, '+' | '-' | '=' | '/' | ' '));
    let is_number = || ordrank::text::parse_number(&text.replace(',', "")).is_some();
    let opens = text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || cell.starts_with(['\t', '\r']);
    opens && !only_signs && !is_number()
}
