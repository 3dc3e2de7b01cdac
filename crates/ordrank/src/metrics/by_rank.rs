//! How each rank fares, which a mean over all rows hides.

use serde::{Deserialize, Serialize};

use super::coverage::Coverage;

/// How well one rank is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankMetrics {
    /// Its label.
    pub label: String,
    /// The weight of the rows that have it.
    pub support: f64,
    /// The weight of the rows for which it is predicted.
    pub predicted: f64,
    /// The share of its rows for which it is predicted.
    pub recall: Option<f64>,
    /// The share of its predictions that are right.
    pub precision: Option<f64>,
    /// The share of its rows whose interval holds it.
    pub coverage: Option<f64>,
}

/// How the intervals did, over all rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IntervalMetrics {
    /// The rate at which they are meant to cover the truth.
    pub level: f64,
    /// Among which rows.
    pub kind: Coverage,
    /// The share of the rows whose interval holds the truth.
    pub coverage: f64,
    /// The mean number of ranks in one.
    pub width: f64,
}

/// The sums behind those.
#[derive(Clone)]
pub(super) struct Covered {
    aim: (f64, Coverage),
    /// The weight of each rank's rows whose interval holds it.
    held: Vec<f64>,
    widths: Vec<f64>,
}

impl Covered {
    pub(super) fn new(aim: (f64, Coverage), ranks: usize) -> Self {
        Self { aim, held: vec![0.0; ranks], widths: vec![0.0; ranks] }
    }

    pub(super) fn add(&mut self, truth: usize, weight: f64, [lower, upper]: [usize; 2]) {
        self.held[truth] += weight * f64::from((lower..=upper).contains(&truth));
        self.widths[truth] += weight * (upper - lower + 1) as f64;
    }
}

/// The weights of ranks say what a mistake costs and not how often a rank occurs, so they are taken out again.
pub(super) fn of_ranks(
    labels: &[String],
    confusion: &[Vec<f64>],
    covered: Option<&Covered>,
    rank_weights: &[f64],
) -> (Vec<RankMetrics>, Option<IntervalMetrics>) {
    let plain = |rank: usize, weight: f64| match rank_weights.get(rank).filter(|&&own| own > 0.0 && own != 1.0) {
        // Whole counts come back whole.
        Some(own) => Some((weight / own).round())
            .filter(|whole| (whole * own - weight).abs() <= 1e-9 * weight)
            .unwrap_or(weight / own),
        None => weight,
    };
    let total = |by_truth: &mut dyn Iterator<Item = f64>| {
        by_truth.enumerate().map(|(rank, weight)| plain(rank, weight)).sum::<f64>()
    };
    let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).min(1.0));
    let of_rank = |(rank, label): (usize, &String)| {
        let (weight, predicted) = (confusion[rank].iter().sum(), total(&mut confusion.iter().map(|row| row[rank])));
        RankMetrics {
            label: label.clone(),
            support: plain(rank, weight),
            predicted,
            recall: share(confusion[rank][rank], weight),
            precision: share(plain(rank, confusion[rank][rank]), predicted),
            coverage: covered.and_then(|covered| share(covered.held[rank], weight)),
        }
    };
    let ranks: Vec<RankMetrics> = labels.iter().enumerate().map(of_rank).collect();
    let mean =
        |by_truth: &[f64]| total(&mut by_truth.iter().copied()) / ranks.iter().map(|rank| rank.support).sum::<f64>();
    let intervals = covered.map(|Covered { aim: (level, kind), held, widths }| IntervalMetrics {
        level: *level,
        kind: *kind,
        coverage: mean(held).min(1.0),
        width: mean(widths),
    });
    (ranks, intervals)
}
