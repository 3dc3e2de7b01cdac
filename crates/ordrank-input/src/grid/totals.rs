//! The words with which a row below a table sums it up.

use super::Record;

const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "avg",
    "mean",
    "median",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "ergebnis",
    "mittelwert",
    "durchschnitt",
    "total général",
    "somme",
    "moyenne",
    "total general",
    "promedio",
    "totale",
    "totaal",
    "Итого",
    "ИТОГО",
    "Всего",
    "合計",
    "合计",
    "总计",
    "総計",
    "平均",
    "합계",
];
/// These are names too, and count only below a total.
const STATISTICS: &[&str] = &["min", "max", "minimum", "maximum", "count", "n", "sd", "std", "stdev", "variance"];

/// Whether a cell is one of `words`, perhaps as in `Total:` or `TOTAL (n=60)`.
fn is_among(cell: &str, words: &[&str]) -> bool {
    if !cell.starts_with(char::is_alphabetic) {
        return false;
    }
    let word = cell.split(['(', ':']).next().unwrap_or_default().trim_end();
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn is_total_word(cell: &str) -> bool {
    is_among(cell, TOTALS)
}

pub(super) fn is_total(record: &Record) -> bool {
    record.filled().next().is_some_and(is_total_word)
}

/// Whether a row that follows a total sums the table up too.
pub(super) fn is_statistic(record: &Record) -> bool {
    record.filled().next().is_some_and(|first| is_total_word(first) || is_among(first, STATISTICS))
}
