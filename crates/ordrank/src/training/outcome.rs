//! What training says of the rows that its folds did not see. None of it is kept in the model.

use serde_json::{Map, Value};

use crate::metrics::{Loss, difference};
use crate::validation::HeldOutRow;
use crate::{Difference, Metrics, Predictions, Ranker};

/// A ranker, and what its folds said of the rows that they did not see.
pub struct Outcome {
    /// The final model.
    pub ranker: Ranker,
    /// Empty after one plain fit. A row that counts several cases occurs several times.
    pub held_out: Vec<HeldOutRow>,
    /// K−1 for each of `held_out`.
    pub(super) margins: Vec<f64>,
}

impl Outcome {
    /// The out-of-fold margins of each of `held_out`, as the ranker would read them.
    pub fn held_out_predictions(&self) -> Predictions<'_> {
        self.ranker.predictions(self.margins.clone())
    }

    /// The rising rows of the table that were held out, and one out-of-fold prediction for each. The table is the
    /// validation table if there was one.
    ///
    /// A row that several folds held out, as one that counts several cases is, has the mean of their margins.
    pub fn out_of_fold(&self) -> (Vec<usize>, Predictions<'_>) {
        let (cuts, mut order) = (self.ranker.scale().ranks() - 1, (0..self.held_out.len()).collect::<Vec<_>>());
        order.sort_by_key(|&at| self.held_out[at].row);
        let (mut rows, mut margins) = (Vec::new(), Vec::new());
        for places in order.chunk_by(|&a, &b| self.held_out[a].row == self.held_out[b].row) {
            let total: f64 = places.iter().map(|&at| self.held_out[at].frequency).sum();
            let part = |at: usize, k: usize| self.held_out[at].frequency / total * self.margins[at * cuts + k];
            rows.push(self.held_out[places[0]].row as usize);
            margins.extend((0..cuts).map(|k| places.iter().map(|&at| part(at, k)).sum::<f64>()));
        }
        (rows, self.ranker.predictions(margins))
    }
}

/// How a learner does on held-out rows.
pub struct Estimate {
    /// The metrics of the best setting.
    pub metrics: Metrics,
    /// That setting.
    pub params: Map<String, Value>,
    /// How rows were held out and why, in a line.
    pub hold_out: String,
    /// Each held-out row's place in the table and what it cost, by rising place.
    pub(super) losses: (Vec<u32>, Vec<Loss>),
}

impl Estimate {
    /// Its cost less that of an `other` learner, row by row; `None` unless the two were judged on the same rows.
    pub fn against(&self, other: &Self) -> Option<Difference> {
        (self.losses.0 == other.losses.0).then(|| difference(&self.losses.1, &other.losses.1))
    }
}
