//! The online rule: for each wrong answer of a row, add wₖzₖx to v and subtract wₖzₖ from θₖ.

use serde::{Deserialize, Serialize};

use crate::Extended;
use crate::format::packed;
use crate::numeric::thresholds::nearest_rising;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Perceptron {
    #[serde(with = "packed")]
    weights: Vec<f64>,
    thresholds: Vec<f64>,
    /// The rows seen so far.
    seen: f64,
    /// Each update of the weights times the rows seen before it, from which their mean follows with no dense work.
    #[serde(with = "packed")]
    late_weights: Vec<f64>,
    summed_thresholds: Vec<f64>,
    /// Whether the mean of the models after every row predicts, and not the last one.
    average: bool,
}

impl Perceptron {
    pub fn new(width: usize, cuts: usize, average: bool) -> Self {
        let (weights, thresholds) = (vec![0.0; width], vec![0.0; cuts]);
        let (late_weights, summed_thresholds) = (weights.clone(), thresholds.clone());
        Self { weights, thresholds, seen: 0.0, late_weights, summed_thresholds, average }
    }

    /// Makes room for `count` more weights.
    pub fn insert(&mut self, at: usize, count: usize) {
        self.weights.splice(at..at, vec![0.0; count]);
        self.late_weights.splice(at..at, vec![0.0; count]);
    }

    /// Learns a row, whose `entries` are its scaled outputs. Gives what the last model's prediction cost.
    pub fn learn(
        &mut self,
        examples: &Extended<'_>,
        row: usize,
        entries: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> f64 {
        let score: f64 = entries.clone().map(|(at, value)| self.weights[at] * value).sum();
        let prediction = self.thresholds.partition_point(|&theta| score > theta);
        let mut push = 0.0;
        for (question, theta) in examples.questions(row).zip(&mut self.thresholds) {
            let answer = if question.above { 1.0 } else { -1.0 };
            let step = if answer * (score - *theta) <= 0.0 { answer * question.weight } else { 0.0 };
            *theta -= step;
            push += step;
        }
        if push != 0.0 {
            for (at, value) in entries {
                self.weights[at] += push * value;
                self.late_weights[at] += self.seen * push * value;
            }
        }
        // Pooling is the projection onto ordered thresholds, so it keeps the mistake bound.
        if !self.thresholds.is_sorted() {
            self.thresholds = nearest_rising(self.thresholds.iter().copied());
        }
        self.summed_thresholds.iter_mut().zip(&self.thresholds).for_each(|(sum, theta)| *sum += theta);
        self.seen += 1.0;
        examples.weight(row) * examples.costs(row)[prediction]
    }

    /// Appends the margins that the model that predicts has for a row.
    pub fn predict(&self, entries: impl Iterator<Item = (usize, f64)>, margins: &mut Vec<f64>) {
        let score: f64 = entries.map(|(at, value)| self.weight(at) * value).sum();
        margins.extend(self.thresholds().map(|theta| score - theta));
    }

    /// A weight of the model that predicts.
    #[inline]
    pub fn weight(&self, at: usize) -> f64 {
        if self.average { self.weights[at] - self.late_weights[at] / self.seen.max(1.0) } else { self.weights[at] }
    }

    /// The thresholds of the model that predicts.
    pub fn thresholds(&self) -> impl Iterator<Item = f64> {
        let (sums, rows) = if self.average { (&self.summed_thresholds, self.seen) } else { (&self.thresholds, 1.0) };
        sums.iter().map(move |sum| sum / rows.max(1.0))
    }

    pub fn fits(&self, width: usize, cuts: usize) -> bool {
        let parts = [&self.weights, &self.late_weights, &self.thresholds, &self.summed_thresholds];
        parts.map(Vec::len) == [width, width, cuts, cuts]
            && parts.into_iter().flatten().all(|value| value.is_finite())
            && self.seen >= 0.0
    }
}
