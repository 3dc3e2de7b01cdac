//! Whether a row below a table sums it up, by its first word and by its numbers.

use crate::cells::is_placeholder;
use crate::record::Record;
use crate::sink::{Sink, Sinks};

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

/// Whether most numbers of a row are the sum, the mean or another statistic of their column so far. A row that has
/// nothing but its word holds no data, and passes too.
pub(super) fn adds_up(record: &Record, sinks: &Sinks) -> bool {
    let agrees = |(column, sink): &(usize, Sink)| {
        let cell = record.get(*column);
        let (mut numbers, stated) = sink.builder()?.numbers_and(cell)?;
        numbers.sort_unstable_by(f64::total_cmp);
        let (count, sum) = (numbers.len() as f64, numbers.iter().sum::<f64>());
        let (least, most) = (*numbers.first()?, *numbers.last()?);
        let median = numbers[(numbers.len() - 1) / 2].midpoint(numbers[numbers.len() / 2]);
        let squares: f64 = numbers.iter().map(|number| (number - sum / count).powi(2)).sum();
        let variances = [squares / count, squares / (count - 1.0)];
        let others =
            [least, most].into_iter().chain(variances).chain(variances.map(f64::sqrt)).filter(|_| !is_total(record));
        // The cell is rounded to its last digit, and a sum may be of numbers that were rounded later.
        let digits =
            cell.chars().take_while(|&c| c != 'e' && c != 'E').filter(char::is_ascii_digit).collect::<String>();
        let last_digit =
            digits.parse().ok().filter(|&digits: &f64| digits > 0.0).map_or(1.0, |digits| stated.abs() / digits);
        let slack = 0.501 * last_digit + 1e-3 * stated.abs();
        Some(
            [sum, sum / count, median, count]
                .into_iter()
                .chain(others)
                .any(|statistic| (statistic - stated).abs() <= slack),
        )
    };
    let checks = Vec::from_iter(sinks.columns.iter().filter_map(agrees));
    let is_read = |(column, _): &(usize, _)| {
        record.filled().next() != Some(record.get(*column).trim()) && !is_placeholder(record.get(*column))
    };
    checks.iter().filter(|&&agrees| agrees).count() * 2 > checks.len() || !sinks.columns.iter().any(is_read)
}
