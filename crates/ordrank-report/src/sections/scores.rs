//! The scores of each true rank, with the thresholds drawn over them.

use maud::{Markup, html};
use ordrank::Ranker;

use crate::charts::{Axis, Strip, path, rule, strips};
use crate::findings::Findings;
use crate::words::figure;

/// A few far scores at each end must not squeeze the rest.
const TAIL: f64 = 0.005;
const MOST_THRESHOLDS: usize = 30;

/// The ranker's thresholds are drawn only if the predictions come `by_counting` those below the score.
pub fn section(findings: &Findings, ranker: &Ranker, by_counting: bool) -> Markup {
    let own = ranker.thresholds().filter(|_| by_counting);
    let mut sorted: Vec<f64> = findings.rows.iter().map(|row| row.score).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let tail = (sorted.len() as f64 * TAIL) as usize;
    let (low, high) = (sorted[tail], sorted[sorted.len() - 1 - tail]);
    let thresholds = own.map_or_else(|| boundaries(findings, &sorted), <[f64]>::to_vec);
    let near = |theta: &&f64| (low - (high - low) / 2.0..=high + (high - low) / 2.0).contains(*theta);
    let axis = Axis::over(thresholds.iter().filter(near).copied().chain([low, high])).padded();

    let bins = ((sorted.len() as f64).sqrt() as usize * 2).clamp(16, 60);
    let mut histograms = vec![(vec![0.0; bins], 0_usize); findings.bands.len()];
    for row in &findings.rows {
        let (weights, rows) = &mut histograms[findings.bands.of(row.truth)];
        weights[((axis.across(row.score) * bins as f64) as usize).min(bins - 1)] += row.weight;
        *rows += 1;
    }
    let every = thresholds.len().div_ceil(MOST_THRESHOLDS).max(1);
    let class = if own.is_some() { "threshold" } else { "threshold dashed" };
    let drawn = || thresholds.iter().skip(every - 1).step_by(every);
    let lines =
        html! { @for &theta in drawn().filter(|&&theta| axis.holds(theta)) { (rule(class, axis.across(theta))) } };
    let strip = |(name, (weights, rows)): (&String, &(Vec<f64>, usize))| Strip {
        name: name.clone(),
        marks: html! { (rule_below()) (histogram(weights)) (lines) },
        value: ordrank::text::counted(*rows, "row"),
    };
    let beyond = drawn().filter(|&&theta| !axis.holds(theta)).count();
    html! {
        section #scores {
            h2 { "Scores and thresholds" }
            p.aside {
                "The scores of the rows of each true label, each drawn to its own height. "
                @if own.is_some() {
                    "The prediction rises by one rank at each threshold, shown as an upright line."
                } @else if !by_counting {
                    "The predictions come from probabilities, and the dashed lines show about where they rise."
                } @else {
                    "This model has no single score, so this is the mean of its margins, and the dashed lines show about where the prediction rises."
                }
                @if every > 1 { " One line in " (every) " is drawn." }
                @if beyond > 0 { " " (beyond) " of them " (if beyond == 1 { "lies" } else { "lie" }) " beyond the chart." }
            }
            (strips("tall", findings.bands.names.iter().zip(&histograms).map(strip), Some(&axis)))
            @if let Some(thresholds) = own {
                details {
                    summary { "The thresholds" }
                    table.list {
                        @for (pair, &theta) in ranker.scale().labels().windows(2).zip(thresholds) {
                            tr { th { (pair[0]) " | " (pair[1]) } td { (figure(theta)) } }
                        }
                    }
                }
            }
        }
    }
}

/// For each cut that predictions cross, the score with as many rows below it as are predicted below the cut.
fn boundaries(findings: &Findings, sorted: &[f64]) -> Vec<f64> {
    let mut predicted = vec![0; findings.metrics.labels.len()];
    findings.rows.iter().for_each(|row| predicted[row.prediction] += 1);
    let below = predicted.iter().scan(0, |below, rows| {
        *below += rows;
        Some(*below)
    });
    below.filter(|below| (1..sorted.len()).contains(below)).map(|at| sorted[at - 1].midpoint(sorted[at])).collect()
}

fn rule_below() -> Markup {
    html! { line.grid x1="0" x2="100%" y1="100%" y2="100%" {} }
}

fn histogram(weights: &[f64]) -> Markup {
    let most = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let top = |(bin, weight): (usize, &f64)| {
        [bin, bin + 1].map(|edge| [edge as f64 / weights.len() as f64, 1.0 - 0.88 * weight / most])
    };
    path("area", [[0.0, 1.0]].into_iter().chain(weights.iter().enumerate().flat_map(top)).chain([[1.0, 1.0]]))
}
