//! The words with which a row below a table sums it up.

use crate::record::Record;

const TOTALS: &str = "total|totals|grand total|subtotal|sum|average|avg|mean|median|summe|gesamt|gesamtergebnis|ergebnis|\
    mittelwert|durchschnitt|total général|somme|moyenne|total general|promedio|totale|totaal|итого|всего|合計|合计|总计|総計|平均|합계";
/// These are names too, and count only below a total.
const STATISTICS: &str = "min|max|minimum|maximum|count|n|sd|std|stdev|variance";

/// Whether a row starts with one of `words`, perhaps as in `Total:` or `TOTAL (n=60)`.
fn starts_with(record: &Record, words: &'static str) -> bool {
    let first = record.filled().next().filter(|cell| cell.starts_with(char::is_alphabetic));
    let word = first.and_then(|cell| cell.split(['(', ':']).next()).map(|word| word.trim_end().to_lowercase());
    word.is_some_and(|word| words.contains(&word) && words.split('|').any(|known| known == word))
}

pub(super) fn is_total(record: &Record) -> bool {
    starts_with(record, TOTALS)
}

/// Whether a row that follows a total sums the table up too.
pub(super) fn is_statistic(record: &Record) -> bool {
    is_total(record) || starts_with(record, STATISTICS)
}
