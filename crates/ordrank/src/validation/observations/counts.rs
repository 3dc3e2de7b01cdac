//! Tells a table of counts from rows with sampling weights.
//!
//! A table of counts has one row for each pattern and label. Holding out such a row whole teaches the opposite of the
//! truth, since its pattern stays in training with just that label missing.

use super::Labelled;
use super::patterns::{Patterns, common_divisor, hash_row};

/// The weight of one case, if the rows are the cells of such a table. It scales with the weights' unit.
pub(super) fn case_weight(rows: Labelled<'_>, weights: &[f64], skipped: &[usize]) -> Option<f64> {
    let patterns = Patterns::sample(rows.rows(), |row| hash_row(rows, row, skipped));
    let shares = rows.shares();
    let labels = shares.iter().filter(|&&share| share > 0.0).count();
    let pairs = |rows: usize| (rows * rows.saturating_sub(1) / 2) as f64;

    // The pairs of rows with one pattern and one label: as found, as chance would give, and the fewest possible.
    let (mut found, mut by_chance, mut fewest, mut recurring, mut cells) = (0.0, 0.0, 0.0, Vec::new(), 0);
    for counts in patterns.label_counts(rows) {
        let size: usize = counts.iter().sum();
        let (each, more) = (size / labels, size % labels);
        found += counts.iter().map(|&count| pairs(count)).sum::<f64>();
        by_chance += pairs(size) * shares.iter().map(|share| share * share).sum::<f64>();
        fewest += more as f64 * pairs(each + 1) + (labels - more) as f64 * pairs(each);
        recurring.extend((size > 1).then_some(size));
        cells += counts.len();
    }
    let is_crossed = found == fewest && 2 * recurring.iter().sum::<usize>() > patterns.rows();
    let avoids_repeats =
        recurring.len() >= 20 && by_chance - fewest >= 8.0 && found - fewest <= 0.25 * (by_chance - fewest);
    if !is_crossed && !avoids_repeats {
        return None;
    }

    let mut weights: Vec<f64> = (0..rows.rows()).map(|row| weights[rows.x.table_row(row)]).collect();
    weights.sort_unstable_by(f64::total_cmp);
    // A cell holds at least one case, and where many cells are empty the light ones hold just one.
    let light = weights[weights.len() / 20];
    let is_full = 5 * cells >= 4 * labels * patterns.iter().count();
    let divisor = weights.iter().fold(0.0, |divisor, &weight| common_divisor(weight, divisor, 1e-8 * weight));
    let divides = |weight: &f64| (weight / divisor - (weight / divisor).round()).abs() < 1e-3;
    Some(if is_full && divisor > 1e-6 * light && weights.iter().all(divides) { divisor } else { light })
}
