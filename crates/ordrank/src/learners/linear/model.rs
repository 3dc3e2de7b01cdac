//! A linear score with thresholds, ready to predict.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::Inputs;
use super::plain::{self, Plain};
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::model::{Frame, Model, Section, Structure};
use crate::numeric::thresholds;
use crate::numeric::vectors::dot;
use crate::onnx::Tensor;
use crate::table::Step;
use crate::transform::Output;
use crate::{Classifier, Encoder, Features, Result, Row};

/// The most effects that a description lists.
const SHOWN: usize = 200;

/// The margins are ⟨weights, encoded row⟩ − `centred_thresholds`, which loses no precision on columns far from zero.
/// Users see the same margins as Σ slope · value − `thresholds`.
pub(crate) struct LinearModel {
    inputs: Inputs,
    /// One for each output of the encoder.
    weights: Vec<f64>,
    centred_thresholds: Vec<f64>,
    thresholds: Vec<f64>,
    /// What a sum over [`Inputs::each`] lacks.
    offset: f64,
    log_odds: bool,
    plain: Option<Plain>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    encoder: Encoder,
    #[serde(with = "packed")]
    weights: Vec<f64>,
    centred_thresholds: Vec<f64>,
}

impl LinearModel {
    pub fn new(encoder: Encoder, weights: Vec<f64>, centred_thresholds: Vec<f64>, log_odds: bool) -> Self {
        let inputs = Inputs::new(encoder);
        let at_zero = dot(&inputs.encoder.offsets(), &weights);
        let thresholds = centred_thresholds.iter().map(|threshold| threshold - at_zero).collect();
        let (offset, plain) = (inputs.remaining_offset(&weights), Plain::new(&inputs.encoder, &weights));
        Self { offset, inputs, weights, centred_thresholds, thresholds, log_odds, plain }
    }

    pub fn load(saved: Value, frame: Frame<'_>, log_odds: bool) -> Result<Self> {
        let Saved { encoder, weights, centred_thresholds } = from_value(saved)?;
        encoder.validate(frame.schema)?;
        intact(
            weights.len() == encoder.width() && weights.iter().all(|weight| weight.is_finite()),
            "its effects do not fit its columns",
        )?;
        let model = Self::new(encoder, weights, centred_thresholds, log_odds);
        thresholds::validate(&model.thresholds, frame.cuts())?;
        Ok(model)
    }

    pub fn encoder(&self) -> &Encoder {
        &self.inputs.encoder
    }

    fn slopes_by_name(&self, frame: Frame<'_>) -> Vec<(String, f64)> {
        let slope = |((_, output), weight): ((usize, Output), &f64)| match output {
            Output::Number { spread, .. } => weight / spread,
            _ => *weight,
        };
        let slopes = self.encoder().outputs().zip(&self.weights).map(slope);
        self.encoder().names(frame.schema).into_iter().zip(slopes).collect()
    }

    fn sparse_score(&self, row: Row<'_>) -> f64 {
        let mut score = self.offset;
        self.inputs.each(row, |at, value| score += self.weights[at] * value);
        score
    }
}

impl Classifier for LinearModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let rows = (0..x.rows()).map(|row| x.row(row));
        if x.is_sparse() || self.weights.len() > x.width() {
            thresholds::write_margins(rows.map(|row| self.sparse_score(row)), &self.centred_thresholds, out);
        } else {
            let mut encoded = vec![0.0; self.weights.len()];
            let score = |row: Row<'_>| {
                self.plain
                    .as_ref()
                    .zip(row.as_dense())
                    .and_then(|(plain, values)| plain::score(plain, values))
                    .unwrap_or_else(|| {
                        self.encoder().encode(row, &mut encoded);
                        dot(&encoded, &self.weights)
                    })
            };
            thresholds::write_margins(rows.map(score), &self.centred_thresholds, out);
        }
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for LinearModel {
    fn save(&self) -> Result<Value> {
        let (encoder, weights) = (self.encoder().clone(), self.weights.clone());
        to_value(&Saved { encoder, weights, centred_thresholds: self.centred_thresholds.clone() })
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(self.encoder().onnx_product(x, &self.weights).less_thresholds(&self.centred_thresholds))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let (encoder, slopes) = (self.encoder(), self.slopes_by_name(frame));
        let rows = slopes.into_iter().zip(encoder.outputs()).zip(&self.weights).map(|((slope, output), &weight)| {
            let is_standardised = encoder.is_standardizing() && matches!(output.1, Output::Number { .. });
            (weight.abs(), vec![slope.0.into(), slope.1.into(), is_standardised.then_some(weight).into()])
        });
        let (title, columns) = ("Effects on the score", ["column", "per unit", "per standard deviation"]);
        if self.weights.len() > SHOWN {
            return vec![Section::ranked(title, &columns, SHOWN, rows)];
        }
        vec![Section::table(title, &columns, rows.map(|(_, row)| row))]
    }

    fn slopes(&self, frame: Frame<'_>) -> Option<Vec<(String, f64)>> {
        Some(self.slopes_by_name(frame))
    }

    fn hand_over_terms(&mut self, width: usize, scored: &[usize]) -> Vec<f64> {
        let (encoder, mut weights) = (self.encoder().truncated(width), self.weights.clone());
        let slopes = weights.split_off(encoder.width());
        scored.iter().for_each(|&column| weights[encoder.start(column)] = 1.0);
        *self = Self::new(encoder, weights, self.centred_thresholds.clone(), self.log_odds);
        slopes
    }

    fn norm(&self) -> Option<f64> {
        Some(dot(&self.weights, &self.weights).sqrt())
    }

    fn gives_log_odds(&self) -> bool {
        self.log_odds
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Additive
    }

    fn walk(&self, _: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        Some(steps.iter().map(|step| self.encoder().change_of_product(step, &self.weights)).collect())
    }
}
