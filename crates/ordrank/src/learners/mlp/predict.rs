//! The forward pass that predicts. Training's is in `f32`, whose sums another runtime could not match to six digits.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::inputs::{CURVES, Encoded};
use super::model::Network;
use crate::numeric::matrix::{Matrix, multiply};
use crate::numeric::real::Real;
use crate::numeric::vectors::dot;

impl Network {
    /// Adds the score of each row to its sum.
    pub fn add_scores(&self, rows: &Encoded, sums: &mut [f64]) {
        let widened = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
        let (width, knots) = (self.output.len(), self.curves.as_chunks::<CURVES>().0);
        let (mut values, mut next) = (Vec::with_capacity(rows.places.len() * CURVES), Vec::new());
        for place in &rows.places {
            let [low, high] = [0, 1].map(|end| knots[place.knot as usize + end].map(f64::from));
            values.extend(low.iter().zip(high).map(|(low, high)| low + f64::from(place.fraction) * (high - low)));
        }
        for (depth, layer) in self.layers.iter().enumerate() {
            let (weights, inputs) = (widened(&layer.weights), layer.weights.len() / width);
            multiply(Matrix::new(&values, rows.rows(), inputs), Matrix::new(&weights, inputs, width), &mut next);
            if depth == 0 {
                self.add_slots(rows, &mut next);
            }
            activate(&mut next, &layer.biases);
            std::mem::swap(&mut values, &mut next);
        }
        let output = widened(&self.output);
        sums.iter_mut().zip(values.chunks_exact(width)).for_each(|(sum, row)| *sum += dot(row, &output));
    }

    fn add_slots(&self, rows: &Encoded, first_layer: &mut [f64]) {
        let width = self.output.len();
        for (row, sums) in first_layer.chunks_exact_mut(width).enumerate() {
            for &(slot, strength) in rows.slots(row) {
                for (sum, &weight) in sums.iter_mut().zip(&self.slots[slot as usize * width..]) {
                    *sum += f64::from(strength) * f64::from(weight);
                }
            }
        }
    }
}

/// Adds the biases to each row and applies x · sigmoid(x).
#[multiversion(targets("x86_64+avx2+fma"))]
fn activate(values: &mut [f64], biases: &[f32]) {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    for row in values.chunks_exact_mut(biases.len()) {
        for (value, &bias) in row.iter_mut().zip(biases) {
            let sum = *value + f64::from(bias);
            let decay = (-sum.abs()).exp_of_negative(fused);
            *value = sum * if sum > 0.0 { 1.0 } else { decay } / (1.0 + decay);
        }
    }
}
