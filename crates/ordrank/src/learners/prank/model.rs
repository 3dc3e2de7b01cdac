//! A linear score with thresholds.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::intact;
use crate::explain::Structure;
use crate::export::Tensor;
use crate::format::packed;
use crate::learners::{Frame, Model, Section};
use crate::numeric::thresholds::{self, write_margins};
use crate::table::Output;
use crate::{Classifier, Encoder, Error, Features, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct PRankModel {
    pub encoder: Encoder,
    /// For the encoder's outputs before centring.
    #[serde(with = "packed")]
    pub weights: Vec<f64>,
    pub bias: f64,
    pub thresholds: Vec<f64>,
    pub norm: f64,
    /// The cost of the online predictions, which the mistake bound limits.
    pub paid: f64,
}

impl PRankModel {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        let model: Self = serde_json::from_value(saved).map_err(Error::damaged)?;
        thresholds::validate(&model.thresholds, frame.cuts())?;
        model.encoder.validate(frame.schema)?;
        let fits =
            model.weights.len() == model.encoder.width() && model.weights.iter().all(|weight| weight.is_finite());
        intact(fits, "its weights do not fit its columns")?;
        Ok(Box::new(model))
    }
}

impl Classifier for PRankModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let score = |row: usize| {
            let mut score = self.bias;
            self.encoder.encode_sparse(x.row(row), |at, value| score += self.weights[at] * value);
            score
        };
        write_margins((0..x.rows()).map(score), &self.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for PRankModel {
    fn save(&self) -> Result<Value> {
        serde_json::to_value(self).map_err(Error::damaged)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok((self.encoder.onnx_product(x, false, &self.weights) + self.bias).less_thresholds(&self.thresholds))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        const SHOWN: usize = 30;
        let named = self.encoder.names(frame.schema).into_iter().zip(self.encoder.outputs());
        let mut outputs: Vec<_> = named.zip(&self.weights).collect();
        outputs.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let lines = outputs.into_iter().take(SHOWN).map(|((name, (_, output)), &weight)| {
            let spread = if let Output::Number { spread, .. } = output { spread } else { 1.0 };
            vec![name.into(), (weight / spread).into(), weight.into()]
        });
        vec![
            Section::facts("Online learning", [("cost paid", self.paid.into()), ("intercept", self.bias.into())]),
            Section::table("Largest weights", &["column", "per unit", "scaled"], lines),
        ]
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Additive
    }
}
