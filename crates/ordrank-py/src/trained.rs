//! A new model, and what its folds said of the rows that they did not see.

use numpy::{IntoPyArray, PyArray1};
use ordrank::Outcome;
use pyo3::prelude::*;

use crate::ranker::Ranker;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The ranker; and unless it is of one plain fit, the number of rows, those that were held out, and their ranks, scores
/// and probabilities.
pub type Returned<'py> =
    (Ranker, Option<(usize, Array<'py, usize>, Array<'py, usize>, Array<'py, f64>, Array<'py, f64>)>);

/// [`Returned`], before it has the GIL.
pub struct Trained {
    ranker: ordrank::Ranker,
    count: usize,
    rows: Vec<usize>,
    ranks: Vec<usize>,
    scores: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Trained {
    /// `count` is the number of rows in the table that the held-out rows are in.
    pub fn new(outcome: Outcome, count: usize) -> Self {
        let (rows, predictions) = outcome.out_of_fold();
        let (ranks, scores) = (predictions.ranks(), predictions.scores());
        let probabilities = predictions.probabilities().unwrap_or_default();
        Self { ranker: outcome.ranker, count, rows, ranks, scores, probabilities }
    }

    pub fn returned(self, py: Python<'_>) -> Returned<'_> {
        let Self { ranker, count, rows, ranks, scores, probabilities } = self;
        let held_out = (!rows.is_empty()).then(|| {
            let ([rows, ranks], [scores, probabilities]) = (
                [rows, ranks].map(|own| own.into_pyarray(py)),
                [scores, probabilities].map(|own| own.into_pyarray(py)),
            );
            (count, rows, ranks, scores, probabilities)
        });
        (Ranker(ranker), held_out)
    }
}
