//! A linear score with thresholds, ready to predict.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::Inputs;
use super::step::dot;
use crate::error::intact;
use crate::explain::Structure;
use crate::export::Tensor;
use crate::format::packed;
use crate::learners::{Frame, Model, Section};
use crate::numeric::thresholds;
use crate::table::Output;
use crate::{Classifier, Encoder, Error, Features, Result, Row};

/// The most effects that a description lists.
const SHOWN: usize = 200;

/// The margins are ⟨weights, encoded row⟩ − `centred_thresholds`, which loses no precision on columns far from zero.
/// Users see the same margins as Σ slope · value − `thresholds`.
pub(crate) struct LinearModel {
    inputs: Inputs,
    /// One for each output of the encoder.
    pub weights: Vec<f64>,
    pub centred_thresholds: Vec<f64>,
    thresholds: Vec<f64>,
    /// What a sum over [`Inputs::each`] lacks.
    offset: f64,
    log_odds: bool,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    encoder: Encoder,
    #[serde(with = "packed")]
    weights: Vec<f64>,
    centred_thresholds: Vec<f64>,
}

impl LinearModel {
    pub(super) fn new(inputs: Inputs, weights: Vec<f64>, centred_thresholds: Vec<f64>, log_odds: bool) -> Self {
        let at_zero = dot(&inputs.encoder.offsets(), &weights);
        let thresholds = centred_thresholds.iter().map(|threshold| threshold - at_zero).collect();
        Self { offset: inputs.remaining_offset(&weights), inputs, weights, centred_thresholds, thresholds, log_odds }
    }

    pub fn load(saved: Value, frame: Frame<'_>, log_odds: bool) -> Result<Box<dyn Model>> {
        let Saved { encoder, weights, centred_thresholds } = serde_json::from_value(saved).map_err(Error::damaged)?;
        encoder.validate(frame.schema)?;
        intact(
            weights.len() == encoder.width() && weights.iter().all(|weight| weight.is_finite()),
            "its effects do not fit its columns",
        )?;
        let model = Self::new(Inputs::new(encoder), weights, centred_thresholds, log_odds);
        thresholds::validate(&model.thresholds, frame.cuts())?;
        Ok(Box::new(model))
    }

    pub fn encoder(&self) -> &Encoder {
        &self.inputs.encoder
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
            let score = |row| {
                self.encoder().encode(row, &mut encoded);
                dot(&encoded, &self.weights)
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
        serde_json::to_value(Saved { encoder, weights, centred_thresholds: self.centred_thresholds.clone() })
            .map_err(Error::damaged)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(self.encoder().onnx_product(x, true, &self.weights).less_thresholds(&self.centred_thresholds))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let outputs = self.encoder().names(frame.schema).into_iter().zip(self.encoder().outputs());
        let mut effects: Vec<_> = outputs.zip(self.weights.iter().copied()).collect();
        let mut title = "Effects on the score".to_owned();
        if effects.len() > SHOWN {
            title += &format!(" (the {SHOWN} strongest of {})", effects.len());
            effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            effects.truncate(SHOWN);
        }
        let row = |((name, (_, output)), weight): ((String, (usize, Output)), f64)| match output {
            Output::Number { spread, .. } => vec![name.into(), (weight / spread).into(), weight.into()],
            _ => vec![name.into(), weight.into(), Value::Null],
        };
        vec![Section::table(&title, &["column", "per unit", "per standard deviation"], effects.into_iter().map(row))]
    }

    fn slopes(&self, frame: Frame<'_>) -> Option<Vec<(String, f64)>> {
        let slope = |((_, output), weight): ((usize, Output), &f64)| match output {
            Output::Number { spread, .. } => weight / spread,
            _ => *weight,
        };
        let slopes = self.encoder().outputs().zip(&self.weights).map(slope);
        Some(self.encoder().names(frame.schema).into_iter().zip(slopes).collect())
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
}
