//! Networks whose scores are averaged, ready to predict.

mod onnx;
mod walk;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arithmetic::activate;
use super::inputs::{CURVES, Encoded, Inputs, Place};
use crate::error::intact;
use crate::format::{fixed_point, from_value, packed, to_value};
use crate::model::{Frame, Model, Section};
use crate::numeric::matrix::{Matrix, multiply};
use crate::numeric::thresholds;
use crate::numeric::vectors::{add_scaled, dot};
use crate::onnx::Tensor;
use crate::table::Step;
use crate::{Classifier, Features, Result, Row};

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
    #[serde(with = "fixed_point")]
    pub curves: Vec<f32>,
    /// For each slot, what it adds to the first layer.
    #[serde(with = "fixed_point")]
    pub slots: Vec<f32>,
    pub layers: Vec<Layer>,
    #[serde(with = "packed")]
    pub output: Vec<f32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layer {
    /// One row for each input.
    #[serde(with = "fixed_point")]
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
        self.sum_inputs(rows, pass);
        self.complete(pass);
    }

    #[inline]
    pub fn heights(&self, place: Place) -> [f32; CURVES] {
        let knots = self.curves.as_chunks::<CURVES>().0;
        let (low, high) = (knots[place.knot as usize], knots[place.knot as usize + 1]);
        std::array::from_fn(|curve| low[curve] + place.fraction * (high[curve] - low[curve]))
    }

    /// The pass as far as the sums of the first layer, without their biases.
    pub fn sum_inputs(&self, rows: &Encoded, pass: &mut Pass) {
        let (width, first) = (self.output.len(), &self.layers[0]);
        pass.values.resize(self.layers.len() + 1, Vec::new());
        pass.slopes.resize(self.layers.len(), Vec::new());
        let (inputs, sums) = pass.values.split_at_mut(1);
        inputs[0].resize(rows.places.len() * CURVES, 0.0);
        for (heights, &place) in inputs[0].as_chunks_mut::<CURVES>().0.iter_mut().zip(&rows.places) {
            *heights = self.heights(place);
        }
        multiply(Matrix::new(&inputs[0], rows.rows(), first.weights.len() / width), first.matrix(), &mut sums[0]);
        for (row, sums) in sums[0].chunks_exact_mut(width).enumerate() {
            for &(slot, strength) in rows.slots(row) {
                add_scaled(sums, strength, &self.slots[slot as usize * width..][..width]);
            }
        }
    }

    /// The rest of the pass.
    pub fn complete(&self, pass: &mut Pass) {
        let width = self.output.len();
        let count = pass.values[1].len() / width;
        for (depth, (layer, slopes)) in self.layers.iter().zip(&mut pass.slopes).enumerate() {
            let (before, after) = pass.values.split_at_mut(depth + 1);
            if depth > 0 {
                multiply(Matrix::new(&before[depth], count, width), layer.matrix(), &mut after[0]);
            }
            slopes.resize(count * width, 0.0);
            activate(&mut after[0], &layer.biases, slopes);
        }
        pass.scores.clear();
        pass.scores.extend(pass.values[self.layers.len()].chunks_exact(width).map(|row| dot(row, &self.output)));
    }

    /// With its large tensors rounded to what the model file keeps, which is far finer than training settles them.
    pub fn rounded(mut self) -> Self {
        let weights = self.layers.iter_mut().map(|layer| &mut layer.weights);
        weights.chain([&mut self.curves, &mut self.slots]).for_each(|values| fixed_point::round(values));
        self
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
        // So few rows stay in the cache from one layer to the next.
        const CACHED_ROWS: usize = 32;
        let mut sums = vec![0.0; x.rows()];
        for (first, sums) in (0..).step_by(CACHED_ROWS).zip(sums.chunks_mut(CACHED_ROWS)) {
            let mut rows = Encoded::default();
            self.inputs.encode(x.slice(first..first + sums.len()), &mut rows);
            self.networks.iter().for_each(|network| network.add_scores(&rows, sums));
        }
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

    fn walk(&self, start: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        Some(walk::changes(self, start, steps))
    }
}
