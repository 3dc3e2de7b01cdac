//! What a ranker says of some rows: margins, and everything that follows from them.

use std::ops::RangeInclusive;

use crate::ranker::Parts;
use crate::validation::{Calibration, needs_folds};
use crate::{Cost, Error, Result, Rule};

/// A ranker's answers for some rows. Ranks are positions on its [`Scale`](crate::Scale), from 0.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    parts: &'a Parts,
    thresholds: Option<&'a [f64]>,
    margins: Vec<f64>,
}

impl<'a> Predictions<'a> {
    pub(crate) fn new(parts: &'a Parts, thresholds: Option<&'a [f64]>, margins: Vec<f64>) -> Self {
        Self { parts, thresholds, margins }
    }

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
        self.ranks().into_iter().map(|rank| self.parts.scale.labels()[rank].as_str()).collect()
    }

    /// The score of each row; where the model has no single score, the mean of the row's margins.
    pub fn scores(&self) -> Vec<f64> {
        let score = |margins: &[f64]| match self.thresholds {
            Some(thresholds) => margins[thresholds.len() / 2] + thresholds[thresholds.len() / 2],
            None => margins.iter().sum::<f64>() / margins.len() as f64,
        };
        self.rows().map(score).collect()
    }

    /// The K probabilities of each row, row after row.
    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let (calibration, ranks) = (self.calibration()?, self.parts.scale.ranks());
        let mut probabilities = vec![0.0; self.rows().len() * ranks];
        self.rows()
            .zip(probabilities.chunks_mut(ranks))
            .for_each(|(margins, out)| calibration.probabilities(margins, out));
        Ok(probabilities)
    }

    /// The mean label of each row under its probabilities; for words, the mean rank counted from 1.
    pub fn expected(&self) -> Result<Vec<f64>> {
        let scale = &self.parts.scale;
        let values = scale.numbers().unwrap_or_else(|| (1..=scale.ranks()).map(|rank| rank as f64).collect());
        self.map_probabilities(|_, probabilities| probabilities.iter().zip(&values).map(|(p, value)| p * value).sum())
    }

    /// The rank of least expected `cost` for each row, the lower one on a tie. The cost may have any shape.
    pub fn decide(&self, cost: &Cost) -> Result<Vec<usize>> {
        let costs = cost.vectors(&self.parts.scale)?;
        self.map_probabilities(|_, probabilities| costs.decide(probabilities))
    }

    /// For each row, a range of ranks that holds its prediction, and covers the truth at the rate `level`.
    pub fn intervals(&self, level: f64) -> Result<Vec<RangeInclusive<usize>>> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::input(format!(
                "the level of an interval must lie between 0 and 1, such as 0.9, not {level}"
            )));
        }
        let intervals = self.parts.calibration.as_ref().and_then(|calibration| calibration.intervals.as_ref());
        let intervals = intervals.ok_or_else(|| needs_folds("an interval"))?;
        self.map_probabilities(|margins, probabilities| {
            let [lower, upper] = intervals.range(probabilities, Rule::Count.decode(margins), level);
            lower..=upper
        })
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.margins.chunks_exact(self.parts.scale.ranks() - 1)
    }

    fn calibration(&self) -> Result<&'a Calibration> {
        self.parts.calibration.as_ref().ok_or_else(|| needs_folds("with this learner and cost, a probability"))
    }

    fn map_probabilities<T>(&self, of_row: impl Fn(&[f64], &[f64]) -> T) -> Result<Vec<T>> {
        let (calibration, mut probabilities) = (self.calibration()?, vec![0.0; self.parts.scale.ranks()]);
        let map = |margins: &[f64]| {
            calibration.probabilities(margins, &mut probabilities);
            of_row(margins, &probabilities)
        };
        Ok(self.rows().map(map).collect())
    }
}
