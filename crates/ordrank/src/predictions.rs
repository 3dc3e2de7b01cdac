//! What a ranker says of some rows: margins, and everything that follows from them.

use std::ops::RangeInclusive;

use crate::model::{needs_folds, score};
use crate::validation::Calibration;
use crate::{Cost, Error, Result, Rule, Scale};

/// What a ranker predicts, and what a mistake costs.
#[derive(Debug)]
pub(crate) struct Decision {
    pub target: String,
    pub scale: Scale,
    pub cost: Cost,
    /// The columns that held each training row's own costs, in place of `cost`.
    pub cost_columns: Vec<String>,
}

/// A ranker's answers for some rows. Ranks are positions on its [`Scale`], from 0.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    pub(crate) decision: &'a Decision,
    pub(crate) calibration: Option<&'a Calibration>,
    pub(crate) thresholds: Option<&'a [f64]>,
    pub(crate) margins: Vec<f64>,
}

impl<'a> Predictions<'a> {
    /// The K−1 margins g(x, k) of each row, row after row.
    pub fn margins(&self) -> &[f64] {
        &self.margins
    }

    /// The rank of each row, by counting its yeses.
    pub fn ranks(&self) -> Vec<usize> {
        self.rows().map(|margins| Rule::Count.decode(margins)).collect()
    }

    /// The label of each row.
    pub fn labels(&self) -> Vec<&'a str> {
        self.ranks().into_iter().map(|rank| self.decision.scale.labels()[rank].as_str()).collect()
    }

    /// The score of each row; where the model has no single score, the mean of the row's margins.
    pub fn scores(&self) -> Vec<f64> {
        self.rows().map(|margins| score(margins, self.thresholds)).collect()
    }

    /// The K probabilities of each row, row after row.
    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let (calibration, ranks) = (self.calibration()?, self.decision.scale.ranks());
        let mut probabilities = vec![0.0; self.rows().len() * ranks];
        self.rows()
            .zip(probabilities.chunks_mut(ranks))
            .for_each(|(margins, out)| calibration.probabilities(margins, out));
        Ok(probabilities)
    }

    /// The mean label of each row under its probabilities; for words, the mean rank counted from 1.
    pub fn expected(&self) -> Result<Vec<f64>> {
        let scale = &self.decision.scale;
        let values = scale.numbers().unwrap_or_else(|| (1..=scale.ranks()).map(|rank| rank as f64).collect());
        self.map_probabilities(|_, probabilities| probabilities.iter().zip(&values).map(|(p, value)| p * value).sum())
    }

    /// The rank of least expected `cost` for each row, the lower one on a tie. The cost may have any shape.
    pub fn decide(&self, cost: &Cost) -> Result<Vec<usize>> {
        let costs = cost.vectors(&self.decision.scale)?;
        self.map_probabilities(|_, probabilities| costs.decide(probabilities))
    }

    /// For each row, a range of ranks that holds its prediction, and covers the truth at the rate `level`.
    pub fn intervals(&self, level: f64) -> Result<Vec<RangeInclusive<usize>>> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::input(format!(
                "the level of an interval must lie between 0 and 1, such as 0.9, not {level}"
            )));
        }
        let intervals = self.calibration.and_then(|calibration| calibration.intervals.as_ref());
        let intervals = intervals.ok_or_else(|| needs_folds("an interval"))?;
        self.map_probabilities(|margins, probabilities| {
            let [lower, upper] = intervals.range(probabilities, Rule::Count.decode(margins), level);
            lower..=upper
        })
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.margins.chunks_exact(self.decision.scale.ranks() - 1)
    }

    fn calibration(&self) -> Result<&'a Calibration> {
        self.calibration.ok_or_else(|| needs_folds("with this learner and cost, a probability"))
    }

    fn map_probabilities<T>(&self, of_row: impl Fn(&[f64], &[f64]) -> T) -> Result<Vec<T>> {
        let (calibration, mut probabilities) = (self.calibration()?, vec![0.0; self.decision.scale.ranks()]);
        let map = |margins: &[f64]| {
            calibration.probabilities(margins, &mut probabilities);
            of_row(margins, &probabilities)
        };
        Ok(self.rows().map(map).collect())
    }
}
