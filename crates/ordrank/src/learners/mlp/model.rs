//! Networks whose scores are averaged, ready to predict.

mod onnx;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arithmetic::activate;
use super::inputs::{CURVES, Encoded, Inputs};
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::model::{Frame, Model, Section};
use crate::numeric::matrix::{Matrix, multiply};
use crate::numeric::thresholds;
use crate::numeric::vectors::{add_scaled, dot};
use crate::onnx::Tensor;
use crate::{Classifier, Features, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MlpModel {
    pub inputs: Inputs,
    pub networks: Vec<Network>,
    pub thresholds: Vec<f64>,
}

/// Curves and slots feed hidden layers of one width, with the activation x · sigmoid(x); a weighted sum is the score.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Network {
    /// The heights of the [`CURVES`] curves at each knot.
    #[serde(with = "packed")]
    pub curves: Vec<f32>,
    /// For each slot, what it adds to the first layer.
    #[serde(with = "packed")]
    pub slots: Vec<f32>,
    pub layers: Vec<Layer>,
    #[serde(with = "packed")]
    pub output: Vec<f32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layer {
    /// One row for each input.
    #[serde(with = "packed")]
    pub weights: Vec<f32>,
    #[serde(with = "packed")]
    pub biases: Vec<f32>,
}

impl Layer {
    pub fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.weights, self.weights.len() / self.biases.len(), self.biases.len())
    }
}

/// What one pass through a network has computed, row after row.
#[derive(Default)]
pub(super) struct Pass {
    /// The heights of the curves, and then the outputs of each layer.
    pub values: Vec<Vec<f32>>,
    /// The derivatives of each layer's activations.
    pub slopes: Vec<Vec<f32>>,
    pub scores: Vec<f32>,
}

impl Network {
    pub fn run(&self, rows: &Encoded, pass: &mut Pass) {
        let (count, width) = (rows.rows(), self.output.len());
        pass.values.resize(self.layers.len() + 1, Vec::new());
        pass.slopes.resize(self.layers.len(), Vec::new());
        pass.values[0].resize(rows.places.len() * CURVES, 0.0);
        let knots = self.curves.as_chunks::<CURVES>().0;
        for (heights, place) in pass.values[0].as_chunks_mut::<CURVES>().0.iter_mut().zip(&rows.places) {
            let (low, high) = (knots[place.knot as usize], knots[place.knot as usize + 1]);
            *heights = std::array::from_fn(|curve| low[curve] + place.fraction * (high[curve] - low[curve]));
        }
        for (depth, (layer, slopes)) in self.layers.iter().zip(&mut pass.slopes).enumerate() {
            let (before, after) = pass.values.split_at_mut(depth + 1);
            multiply(Matrix::new(&before[depth], count, layer.weights.len() / width), layer.matrix(), &mut after[0]);
            if depth == 0 {
                for (row, sums) in after[0].chunks_exact_mut(width).enumerate() {
                    for &(slot, strength) in rows.slots(row) {
                        add_scaled(sums, strength, &self.slots[slot as usize * width..][..width]);
                    }
                }
            }
            slopes.resize(count * width, 0.0);
            activate(&mut after[0], &layer.biases, slopes);
        }
        pass.scores.clear();
        pass.scores.extend(pass.values[self.layers.len()].chunks_exact(width).map(|row| dot(row, &self.output)));
    }

    pub fn tensors(&self) -> impl Iterator<Item = &Vec<f32>> {
        let layers = self.layers.iter().flat_map(|layer| [&layer.weights, &layer.biases]);
        [&self.curves, &self.slots, &self.output].into_iter().chain(layers)
    }

    fn fits(&self, inputs: &Inputs) -> bool {
        let width = self.output.len();
        let layer_fits = |(depth, layer): (usize, &Layer)| {
            let before = if depth == 0 { CURVES * inputs.curved.len() } else { width };
            layer.biases.len() == width && layer.weights.len() == before * width
        };
        width > 0
            && !self.layers.is_empty()
            && self.layers.iter().enumerate().all(layer_fits)
            && self.curves.len() == CURVES * inputs.knots.len()
            && self.slots.len() == width * inputs.triggers.len()
            && self.tensors().flatten().all(|value| value.is_finite())
    }
}

impl MlpModel {
    pub fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let model: Self = from_value(saved)?;
        model.inputs.validate(frame.schema)?;
        thresholds::validate(&model.thresholds, frame.cuts())?;
        let fit = model.networks.iter().all(|network| network.fits(&model.inputs));
        intact(fit && !model.networks.is_empty(), "its networks do not fit its inputs")?;
        Ok(model)
    }
}

impl Classifier for MlpModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let (mut rows, mut sums) = (Encoded::default(), vec![0.0; x.rows()]);
        self.inputs.encode(x, &mut rows);
        self.networks.iter().for_each(|network| network.add_scores(&rows, &mut sums));
        thresholds::write_margins(sums.iter().map(|sum| sum / self.networks.len() as f64), &self.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for MlpModel {
    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(onnx::margins(self, x))
    }

    fn describe(&self, _frame: Frame<'_>) -> Vec<Section> {
        let network = &self.networks[0];
        let facts = [
            ("networks averaged", self.networks.len()),
            ("hidden layers", network.layers.len()),
            ("units in a layer", network.output.len()),
            ("numeric columns with curves", self.inputs.curved.len()),
            ("categories, sparse columns and missing-value indicators", self.inputs.triggers.len()),
            ("weights in a network", network.tensors().map(Vec::len).sum()),
        ];
        vec![Section::facts("Network", facts.map(|(name, count)| (name, count.into())))]
    }

    fn gives_log_odds(&self) -> bool {
        true
    }
}
