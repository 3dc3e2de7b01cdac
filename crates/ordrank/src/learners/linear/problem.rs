//! The training rows as a solver sees them, and the way from its solution to a model.

use std::ops::Range;

use super::LinearModel;
use super::design::Design;
use super::inputs::Inputs;
use crate::extended::answer_weights;
use crate::numeric::spread;
use crate::numeric::thresholds::of_constant_score;
use crate::transform::Output;
use crate::{Context, Encoder, Extended, Result};

/// How far beyond all training scores a threshold is put when no row lies on its other side.
const OUT_OF_REACH: f64 = 20.0;

/// Values for the unknowns, or a change in them.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// One for each input.
    pub weights: Vec<f64>,
    /// One for each live cut.
    pub thresholds: Vec<f64>,
}

/// One row's questions at the live cuts.
pub(crate) struct RowQuestions<'a> {
    /// The first so many have the answer yes.
    pub yeses: usize,
    /// A question weighs this times its step.
    pub weight: f64,
    pub steps: &'a [f64],
}

/// Encoded rows with their questions, whose weights are divided by their mean.
pub(crate) struct Problem<'a> {
    examples: Extended<'a>,
    inputs: Inputs,
    pub(super) design: Design,
    /// The cuts whose best thresholds are finite. Those below them have only yeses, and those above only noes.
    live: Range<usize>,
    /// For each cut, the weight of its noes and of its yeses.
    answers: Vec<[f64; 2]>,
    /// The mean weight of a question.
    unit: f64,
}

impl<'a> Problem<'a> {
    pub(super) fn new(examples: Extended<'a>, cx: &Context) -> Result<Self> {
        let inputs = Inputs::new(Encoder::standardizing(&examples));
        let design = Design::new(examples.features(), &inputs, Design::suits_dense(examples.features(), &inputs), cx)?;
        let answers = answer_weights(&examples);
        let first = answers.iter().position(|[no, _]| *no > 0.0).unwrap_or(answers.len());
        let end = answers.iter().rposition(|[_, yes]| *yes > 0.0).map_or(0, |last| last + 1);
        let total: f64 = answers.as_flattened().iter().sum();
        let unit = (total / (examples.rows() * examples.cuts()) as f64).max(1e-100);
        Ok(Self { examples, inputs, design, live: first..end.max(first), answers, unit })
    }

    /// Calls `work` with the same problem on an even sample of `rows` rows.
    pub fn with_sample<T>(&self, rows: usize, cx: &Context, work: impl FnOnce(&Problem<'_>) -> Result<T>) -> Result<T> {
        let chosen: Vec<u32> =
            spread(rows, self.rows()).map(|row| self.examples.features().table_row(row) as u32).collect();
        let examples = self.examples.choose(&chosen);
        let design = Design::new(examples.features(), &self.inputs, self.design.is_dense(), cx)?;
        let (inputs, live, answers) = (self.inputs.clone(), self.live.clone(), answer_weights(&examples));
        work(&Problem { examples, inputs, design, live, answers, unit: self.unit })
    }

    pub fn rows(&self) -> usize {
        self.examples.rows()
    }

    pub fn width(&self) -> usize {
        self.design.width()
    }

    /// Whether some inputs are the terms of a text, which are many enough to separate almost any rows.
    pub fn has_terms(&self) -> bool {
        !self.examples.features().schema().terms().is_empty()
    }

    /// The number of live cuts.
    pub fn cuts(&self) -> usize {
        self.live.len()
    }

    /// The weight of all questions at the live cuts.
    pub fn total_weight(&self) -> f64 {
        self.answers[self.live.clone()].as_flattened().iter().sum::<f64>() / self.unit
    }

    #[inline(always)]
    pub fn questions(&self, row: usize) -> RowQuestions<'a> {
        RowQuestions {
            yeses: self.examples.rank(row).clamp(self.live.start, self.live.end) - self.live.start,
            weight: self.examples.weight(row) / self.unit,
            steps: &self.examples.steps(row)[self.live.clone()],
        }
    }

    pub fn scores(&self, point: &Point) -> Vec<f64> {
        self.design.times(&point.weights)
    }

    /// No effects, and each cut's log-odds as its threshold.
    pub(super) fn origin(&self) -> Point {
        let thresholds = of_constant_score(&self.answers[self.live.clone()], self.unit, 0.01);
        Point { weights: vec![0.0; self.width()], thresholds }
    }

    /// λ for each input: `strength`, over the share of a numeric column that is not zero to the power `rarity`.
    pub(super) fn penalties(&self, strength: f64, rarity: f64) -> Vec<f64> {
        let strength = (strength / self.unit).min(1e100);
        if rarity == 0.0 {
            return vec![strength; self.width()];
        }
        let shares = filled_shares(&self.examples);
        let penalty = |(column, output): (usize, Output)| match output {
            Output::Number { .. } if shares[column] > 0.0 => strength * shares[column].max(1e-12).powf(-rarity),
            _ => strength,
        };
        self.inputs.encoder.outputs().map(penalty).collect()
    }

    /// Whether `point` answers every question that has weight rightly.
    pub fn is_separated_by(&self, point: &Point) -> bool {
        (0..self.rows()).all(|row| {
            let (questions, score) = (self.questions(row), self.design.dot(row, &point.weights));
            let mut cuts = point.thresholds.iter().zip(questions.steps).enumerate();
            cuts.all(|(k, (&threshold, &step))| step == 0.0 || (score > threshold) == (k < questions.yeses))
        })
    }

    pub(super) fn model(&self, point: &Point, log_odds: bool) -> LinearModel {
        let mut thresholds = point.thresholds.clone();
        if self.cuts() < self.examples.cuts() {
            let reached = [self.scores(point), point.thresholds.clone()].concat();
            let lowest = reached.iter().copied().fold(f64::INFINITY, f64::min) - OUT_OF_REACH;
            let highest = reached.iter().copied().fold(f64::NEG_INFINITY, f64::max) + OUT_OF_REACH;
            thresholds.splice(0..0, std::iter::repeat_n(lowest, self.live.start));
            thresholds.resize(self.examples.cuts(), highest);
        }
        if !self.design.is_dense() {
            let offset = self.inputs.remaining_offset(&point.weights);
            thresholds.iter_mut().for_each(|threshold| *threshold += offset);
        }
        LinearModel::new(self.inputs.encoder.clone(), point.weights.clone(), thresholds, log_odds)
    }
}

/// For each column, the weighted share of the rows in which it is not zero; none for the terms of a text.
pub(super) fn filled_shares(examples: &Extended<'_>) -> Vec<f64> {
    let total = examples.total_weight();
    let mut shares = vec![0.0; examples.features().width()];
    for row in 0..examples.rows() {
        let share = examples.weight(row) / total;
        let filled = examples.features().row(row).entries().filter(|&(_, value)| value != 0.0);
        filled.for_each(|(column, _)| shares[column] += share);
    }
    shares[examples.features().schema().terms()].fill(0.0);
    shares
}
