//! What all models of one score and K−1 thresholds share.

use crate::Result;
use crate::error::intact;

/// Writes the margins s − θₖ of one row after another.
#[inline]
pub(crate) fn write_margins(scores: impl IntoIterator<Item = f64>, thresholds: &[f64], out: &mut [f64]) {
    for (score, margins) in scores.into_iter().zip(out.chunks_exact_mut(thresholds.len())) {
        margins.iter_mut().zip(thresholds).for_each(|(margin, threshold)| *margin = score - threshold);
    }
}

/// The best rising thresholds, by pooling neighbours that come out of order.
///
/// Each cut brings two sums that add up when cuts are pooled, and `solve` gives the best threshold for such sums.
pub(crate) fn pool_adjacent(sums: impl IntoIterator<Item = [f64; 2]>, solve: impl Fn([f64; 2]) -> f64) -> Vec<f64> {
    let mut pools: Vec<([f64; 2], usize)> = Vec::new();
    for mut sums in sums {
        let mut cuts = 1;
        while let Some((below, count)) = pools.pop_if(|(below, _)| solve(*below) > solve(sums)) {
            (sums, cuts) = ([sums[0] + below[0], sums[1] + below[1]], cuts + count);
        }
        pools.push((sums, cuts));
    }
    pools.into_iter().flat_map(|(sums, cuts)| std::iter::repeat_n(solve(sums), cuts)).collect()
}

/// The rising values that are nearest to `values`.
pub(crate) fn nearest_rising(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    pool_adjacent(values.into_iter().map(|value| [value, 1.0]), |[sum, count]| sum / count)
}

/// Lifts any threshold that rounding has left just below the one that it was tied with.
pub(crate) fn keep_ties(thresholds: &mut [f64]) {
    (1..thresholds.len()).for_each(|k| thresholds[k] = thresholds[k].max(thresholds[k - 1]));
}

/// The best thresholds for a score of zero under the logistic loss. `answers` are divided by `unit`, and then get
/// `smoothing` on both sides, so that a cut with a single answer stays finite.
pub(crate) fn of_constant_score(answers: &[[f64; 2]], unit: f64, smoothing: f64) -> Vec<f64> {
    let smoothed = answers.iter().map(|answers| answers.map(|weight| weight / unit + smoothing));
    pool_adjacent(smoothed, |[no, yes]| (no / yes).ln())
}

/// The mean of several models' thresholds.
pub(crate) fn average<'a>(models: impl ExactSizeIterator<Item = &'a [f64]>) -> Vec<f64> {
    let (count, mut sums) = (models.len() as f64, Vec::new());
    for thresholds in models {
        sums.resize(thresholds.len(), 0.0);
        sums.iter_mut().zip(thresholds).for_each(|(sum, threshold)| *sum += threshold);
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// Checks the thresholds of a loaded model.
pub(crate) fn validate(thresholds: &[f64], cuts: usize) -> Result<()> {
    intact(
        thresholds.len() == cuts && thresholds.iter().all(|theta| theta.is_finite()),
        "its thresholds do not fit its scale",
    )
}
