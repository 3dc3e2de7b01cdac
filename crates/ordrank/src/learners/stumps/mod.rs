//! Decision stumps: the search for the best one, and the threshold model that a weighted sum of them makes.

pub(super) mod exponential_loss;
mod model;
pub(super) mod rounds;
mod search;

pub(crate) use model::StumpModel;
pub(crate) use search::StumpSearch;

use crate::Features;

/// A vote of 1 or −1 from one column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stump {
    column: usize,
    /// Values above the first and up to the second are inside. That covers one side of a cut, and one category.
    range: [f64; 2],
    /// The vote inside the range; outside it is the opposite.
    inside: f64,
    missing: f64,
}

impl Stump {
    #[inline]
    fn vote(&self, value: f64) -> f64 {
        let inside = (value > self.range[0]) & (value <= self.range[1]);
        if value.is_nan() { self.missing } else { self.inside * (f64::from(inside) * 2.0 - 1.0) }
    }

    /// Adds `alpha` times its vote to the score of each row.
    pub(crate) fn add_votes(&self, alpha: f64, x: Features<'_>, scores: &mut [f64]) {
        for (row, score) in scores.iter_mut().enumerate() {
            *score += alpha * self.vote(x.row(row).get(self.column));
        }
    }
}
