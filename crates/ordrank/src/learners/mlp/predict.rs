//! The forward pass that predicts. Training's is in `f32`, whose sums another runtime could not match to six digits.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::inputs::{CURVES, Encoded, Place};
use super::model::Network;
use crate::numeric::real::Real;
use crate::numeric::vectors::dot;

impl Network {
    /// Adds the score of each row to its sum.
    pub fn add_scores(&self, rows: &Encoded, sums: &mut [f64]) {
        let (width, knots) = (self.output.len(), self.curves.as_chunks::<CURVES>().0);
        let curves = |place: &Place| -> [f64; CURVES] {
            let (low, high) =
                (knots[place.knot as usize].map(f64::from), knots[place.knot as usize + 1].map(f64::from));
            std::array::from_fn(|at| low[at] + f64::from(place.fraction) * (high[at] - low[at]))
        };
        let (mut values, mut next) = (Vec::from_iter(rows.places.iter().map(curves)).into_flattened(), Vec::new());
        for (depth, layer) in self.layers.iter().enumerate() {
            next.resize(rows.rows() * width, 0.0);
            multiply(&values, &layer.weights, width, &mut next);
            if depth == 0 {
                self.add_slots(rows, &mut next);
            }
            activate(&mut next, &layer.biases);
            std::mem::swap(&mut values, &mut next);
        }
        let output = Vec::from_iter(self.output.iter().copied().map(f64::from));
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

/// The product of rows with a layer's weights. It reads them as they are stored, so a single row has no setup to pay for.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn multiply(values: &[f64], weights: &[f32], width: usize, out: &mut [f64]) {
    let (inputs, fused) = (weights.len() / width, target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")));
    // As many sums as the registers hold.
    if target_cfg_f!(target_feature = "avx512f") && width.is_multiple_of(32) && values.len() >= 8 * inputs {
        multiply_rows::<4, 32>(values, weights, width, out, fused);
    } else {
        multiply_rows::<2, 16>(values, weights, width, out, fused);
    }
}

#[inline(always)]
fn multiply_rows<const R: usize, const N: usize>(
    values: &[f64],
    weights: &[f32],
    width: usize,
    out: &mut [f64],
    fused: bool,
) {
    let inputs = weights.len() / width;
    for (group, out) in out.chunks_mut(R * width).enumerate() {
        // The last row fills up a short group.
        let last = out.len() / width - 1;
        let rows: [_; R] = std::array::from_fn(|row| &values[(R * group + row.min(last)) * inputs..][..inputs]);
        for tile in 0..width / N {
            multiply_tile::<R, N>(rows, weights, [N * tile, width], out, fused);
        }
        for unit in width / N * N..width {
            multiply_tile::<R, 1>(rows, weights, [unit, width], out, fused);
        }
    }
}

#[inline(always)]
fn multiply_tile<const R: usize, const N: usize>(
    rows: [&[f64]; R],
    weights: &[f32],
    [first, width]: [usize; 2],
    out: &mut [f64],
    fused: bool,
) {
    let mut sums = [[0.0; N]; R];
    for (input, weights) in (0..rows[0].len()).zip(weights.chunks_exact(width)) {
        let weights = &weights[first..first + N];
        for row in 0..R {
            for unit in 0..N {
                sums[row][unit] = rows[row][input].times_plus(weights[unit].into(), sums[row][unit], fused);
            }
        }
    }
    out.chunks_mut(width).zip(sums).for_each(|(out, sums)| out[first..first + N].copy_from_slice(&sums));
}

/// Adds the biases to each row and applies x · sigmoid(x).
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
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
