//! The online rule: for each wrong answer of a row, add wₖzₖx to v and subtract wₖzₖ from θₖ.

use rand::seq::SliceRandom;

use super::model::PRankModel;
use super::rows::Rows;
use crate::learners::linear::LinearModel;
use crate::numeric::thresholds::nearest_rising;
use crate::numeric::vectors::dot;
use crate::params::Params;
use crate::{Context, Extended, Result};

const ROWS_A_REPORT: usize = 1024;

struct Perceptron {
    weights: Vec<f64>,
    thresholds: Vec<f64>,
    /// The rows seen so far.
    seen: f64,
    /// Each update of the weights times the rows seen before it, from which their mean follows with no dense work.
    late_weights: Vec<f64>,
    summed_thresholds: Vec<f64>,
    /// The cost of the predictions made before each update.
    paid: f64,
}

impl Perceptron {
    fn learn(&mut self, examples: &Extended<'_>, rows: &Rows, row: usize) {
        let score: f64 = rows.entries(row).map(|(at, value)| self.weights[at] * value).sum();
        let prediction = self.thresholds.partition_point(|&theta| score > theta);
        self.paid += examples.weight(row) * examples.costs(row)[prediction];
        let mut push = 0.0;
        for (question, theta) in examples.questions(row).zip(&mut self.thresholds) {
            let answer = if question.above { 1.0 } else { -1.0 };
            let step = if answer * (score - *theta) <= 0.0 { answer * question.weight } else { 0.0 };
            *theta -= step;
            push += step;
        }
        if push != 0.0 {
            for (at, value) in rows.entries(row) {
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
    }

    fn average(&mut self) {
        self.weights.iter_mut().zip(&self.late_weights).for_each(|(weight, late)| *weight -= late / self.seen);
        self.thresholds = self.summed_thresholds.iter().map(|sum| sum / self.seen).collect();
    }
}

pub(super) fn fit(examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<PRankModel> {
    let rows = Rows::new(examples, params.flag("standardize"), cx)?;
    let (width, cuts, epochs) = (rows.encoder.width(), examples.cuts(), params.whole("epochs"));
    let mut perceptron = Perceptron {
        weights: vec![0.0; width],
        thresholds: vec![0.0; cuts],
        seen: 0.0,
        late_weights: vec![0.0; width],
        summed_thresholds: vec![0.0; cuts],
        paid: 0.0,
    };
    let (mut order, mut rng): (Vec<usize>, _) = ((0..examples.rows()).collect(), cx.rng(0));
    let stage = cx.stage("learning online", epochs * order.len());
    for _ in 0..epochs {
        if params.flag("shuffle") {
            order.shuffle(&mut rng);
        }
        for batch in order.chunks(ROWS_A_REPORT) {
            batch.iter().for_each(|&row| perceptron.learn(examples, &rows, row));
            stage.advance(batch.len())?;
        }
    }
    if params.flag("average") {
        perceptron.average();
    }

    let Perceptron { weights, thresholds, paid, .. } = perceptron;
    let norm = weights.iter().chain(&thresholds).map(|value| value * value).sum::<f64>().sqrt();
    let weights: Vec<f64> = weights.iter().zip(&rows.factors).map(|(weight, factor)| weight * factor).collect();
    // The rows were centred in the perceptron's own way, and the model centres them as its encoder does.
    let shift = dot(&weights, &rows.centres) + dot(&weights, &rows.encoder.offsets());
    let thresholds = thresholds.iter().map(|threshold| threshold + shift).collect();
    Ok(PRankModel { linear: LinearModel::new(rows.encoder, weights, thresholds, false), norm, paid })
}
