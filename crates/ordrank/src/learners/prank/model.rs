//! A linear model, with the two figures of the mistake bound.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format::{from_value, to_value};
use crate::learners::linear::LinearModel;
use crate::model::{Frame, Model, Section, Structure};
use crate::onnx::Tensor;
use crate::{Classifier, Features, Result};

/// In the model file, `L` is what the linear model saves.
#[derive(Serialize, Deserialize)]
pub(super) struct PRankModel<L = LinearModel> {
    pub linear: L,
    /// The length of the weights and thresholds together, as the perceptron held them.
    pub norm: f64,
    /// The cost of the online predictions.
    pub paid: f64,
}

impl PRankModel {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let PRankModel { linear, norm, paid } = from_value(saved)?;
        Ok(Self { linear: LinearModel::load(linear, frame, false)?, norm, paid })
    }
}

impl Classifier for PRankModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        self.linear.margins(x, out)
    }

    fn thresholds(&self) -> Option<&[f64]> {
        self.linear.thresholds()
    }
}

impl Model for PRankModel {
    fn save(&self) -> Result<Value> {
        to_value(&PRankModel { linear: self.linear.save()?, norm: self.norm, paid: self.paid })
    }

    fn onnx<'g>(&self, x: Tensor<'g>, frame: Frame<'_>) -> Result<Tensor<'g>> {
        self.linear.onnx(x, frame)
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        [vec![Section::facts("Online learning", [("cost paid", self.paid.into())])], self.linear.describe(frame)]
            .concat()
    }

    fn slopes(&self, frame: Frame<'_>) -> Option<Vec<(String, f64)>> {
        self.linear.slopes(frame)
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn structure(&self) -> Structure<'_> {
        self.linear.structure()
    }
}
