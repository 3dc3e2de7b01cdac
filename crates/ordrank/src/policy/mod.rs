//! How a row's margins and probabilities become a rank and a range of ranks.

mod decider;
mod onnx;
mod promises;

pub(crate) use self::decider::Decider;
use crate::{Cost, Coverage};

/// The level of intervals where none is asked for.
const DEFAULT_LEVEL: f64 = 0.9;

/// How to decide, which needs no new fit. By default a ranker decides as it was trained to.
///
/// ```
/// use ordrank::{Cost, Coverage, Policy};
///
/// let for_a_competition = Policy::default().cost(Cost::kappa());
/// let for_screening = Policy::default().recall("severe", 0.8).level(0.95).coverage(Coverage::Rank);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    cost: Option<Cost>,
    recall: Option<(String, f64)>,
    level: Option<f64>,
    coverage: Coverage,
}

impl Policy {
    /// Takes the rank of least expected `cost`, the lower one on a tie. The cost may have any shape.
    #[must_use]
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost: Some(cost), ..self }
    }

    /// Predicts `label`, the lowest or the highest, for the fewest rows that hold the share `recall` of those that have
    /// it. The other rows get the best of the other ranks.
    #[must_use]
    pub fn recall(self, label: impl ToString, recall: f64) -> Self {
        Self { recall: Some((label.to_string(), recall)), ..self }
    }

    /// Sets the rate at which intervals cover the truth; 0.9 by default.
    #[must_use]
    pub fn level(self, level: f64) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Sets among which rows they do.
    #[must_use]
    pub fn coverage(self, coverage: Coverage) -> Self {
        Self { coverage, ..self }
    }

    /// The same decisions, without what is asked of intervals.
    #[must_use]
    pub fn without_intervals(self) -> Self {
        Self { level: None, coverage: Coverage::default(), ..self }
    }

    /// The cost that it decides by, if that is not the ranker's own.
    pub fn given_cost(&self) -> Option<&Cost> {
        self.cost.as_ref()
    }

    /// The label that must be caught, and at what rate.
    pub fn given_recall(&self) -> Option<(&str, f64)> {
        self.recall.as_ref().map(|(label, recall)| (label.as_str(), *recall))
    }

    /// The level and the coverage of its intervals.
    pub fn interval(&self) -> (f64, Coverage) {
        (self.level.unwrap_or(DEFAULT_LEVEL), self.coverage)
    }
}
