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
    widths: f64,
}

impl Covered {
    pub(super) fn new(aim: (f64, Coverage), ranks: usize) -> Self {
        Self { aim, held: vec![0.0; ranks], widths: 0.0 }
    }

    pub(super) fn add(&mut self, truth: usize, weight: f64, [lower, upper]: [usize; 2]) {
        self.held[truth] += weight * f64::from((lower..=upper).contains(&truth));
        self.widths += weight * (upper - lower + 1) as f64;
    }

    pub(super) fn overall(&self, weight: f64) -> IntervalMetrics {
        let ((level, kind), coverage) = (self.aim, (self.held.iter().sum::<f64>() / weight).min(1.0));
        IntervalMetrics { level, kind, coverage, width: self.widths / weight }
    }
}

pub(super) fn of_ranks(labels: &[String], confusion: &[Vec<f64>], covered: Option<&Covered>) -> Vec<RankMetrics> {
    let of_rank = |(rank, label): (usize, &String)| {
        let (support, predicted) = (confusion[rank].iter().sum(), confusion.iter().map(|row| row[rank]).sum());
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).min(1.0));
        RankMetrics {
            label: label.clone(),
            support,
            predicted,
            recall: share(confusion[rank][rank], support),
            precision: share(confusion[rank][rank], predicted),
            coverage: covered.and_then(|covered| share(covered.held[rank], support)),
        }
    };
    labels.iter().enumerate().map(of_rank).collect()
}
