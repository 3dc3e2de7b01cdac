//! A linear model, with the two figures of the mistake bound.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::perceptron::Perceptron;
use super::rows::Scaling;
use crate::error::intact;
use crate::format::{from_value, to_value};
use crate::learners::linear::LinearModel;
use crate::model::{Frame, Model, Online, Section, Structure, are_weight_units};
use crate::numeric::vectors::dot;
use crate::onnx::Tensor;
use crate::table::Step;
use crate::{Classifier, Encoder, Features, Result, Row};

/// In the model file, `L` is what the linear model saves.
#[derive(Serialize, Deserialize)]
pub(super) struct PRankModel<L = LinearModel> {
    pub linear: L,
    /// The length of the weights and thresholds together, as the perceptron held them.
    pub norm: f64,
    /// The cost of the online predictions.
    pub paid: f64,
    /// Models of format 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
}

/// What it takes to go on learning.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub perceptron: Perceptron,
    pub scaling: Scaling,
    pub weight_units: [f64; 2],
}

impl PRankModel {
    pub(super) fn new(encoder: Encoder, state: State, paid: f64) -> Self {
        let State { perceptron, scaling, .. } = &state;
        let weights = || (0..encoder.width()).map(|at| perceptron.weight(at));
        let norm = weights().chain(perceptron.thresholds()).map(|value| value * value).sum::<f64>().sqrt();
        let weights: Vec<f64> = weights().zip(&scaling.factors).map(|(weight, factor)| weight * factor).collect();
        // The rows were centred in the perceptron's own way, and the model centres them as its encoder does.
        let shift = dot(&weights, &scaling.centres) + dot(&weights, &encoder.offsets());
        let thresholds = perceptron.thresholds().map(|threshold| threshold + shift).collect();
        Self { linear: LinearModel::new(encoder, weights, thresholds, false), norm, paid, state: Some(state) }
    }

    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let PRankModel { linear, norm, paid, state } = from_value(saved)?;
        let linear = LinearModel::load(linear, frame, false)?;
        let fits = |State { perceptron, scaling, weight_units }: &State| {
            // The perceptron keeps the terms that the linear model has handed over.
            let width = linear.encoder().width().max(scaling.factors.len());
            perceptron.fits(width, frame.cuts()) && scaling.fits(width) && are_weight_units(*weight_units)
        };
        intact(state.as_ref().is_none_or(fits), "its perceptron does not fit its columns")?;
        Ok(Self { linear, norm, paid, state })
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
        let (linear, state) = (self.linear.save()?, self.state.clone());
        to_value(&PRankModel { linear, norm: self.norm, paid: self.paid, state })
    }

    fn online(&mut self) -> Option<&mut dyn Online> {
        self.state.is_some().then_some(self)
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

    fn hand_over_terms(&mut self, width: usize, scored: &[usize]) -> Vec<f64> {
        self.linear.hand_over_terms(width, scored)
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn structure(&self) -> Structure<'_> {
        self.linear.structure()
    }

    fn walk(&self, start: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        self.linear.walk(start, steps)
    }
}
