//! The encoded training rows, and their products with vectors.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::inputs::Inputs;
use crate::numeric::spread;
use crate::{Context, Features, Result};

/// Rows are stored dense if more than this share of their inputs is not zero.
const DENSE_SHARE: f64 = 0.2;
const LANES: usize = 4;

/// The inputs in `f32`, which halves the traffic to memory; all sums are in `f64`.
pub(super) struct Design {
    rows: usize,
    width: usize,
    cells: Cells,
}

enum Cells {
    /// Fully centred.
    Dense(Vec<f32>),
    /// Centred as [`Inputs::each`] does it.
    Sparse { starts: Vec<usize>, entries: Vec<(u32, f32)> },
}

impl Design {
    /// Whether these rows are better stored dense. It goes by the values, not by how the table holds them.
    pub fn suits_dense(features: Features<'_>, inputs: &Inputs) -> bool {
        let (sampled, mut filled) = (features.rows().min(256), 0);
        spread(sampled, features.rows()).for_each(|row| inputs.each(features.row(row), |_, _| filled += 1));
        filled as f64 > DENSE_SHARE * (sampled * inputs.encoder.width()) as f64
    }

    pub fn new(features: Features<'_>, inputs: &Inputs, dense: bool, cx: &Context) -> Result<Self> {
        const BLOCK: usize = 1024;
        let (rows, width) = (features.rows(), inputs.encoder.width());
        if dense {
            let mut values = vec![0.0; rows * width];
            values.par_chunks_mut(BLOCK * width).enumerate().try_for_each(|(block, values)| {
                let mut encoded = vec![0.0; width];
                for (row, values) in values.chunks_exact_mut(width).enumerate() {
                    inputs.encoder.encode(features.row(block * BLOCK + row), &mut encoded);
                    values.iter_mut().zip(&encoded).for_each(|(value, &exact)| *value = exact as f32);
                }
                cx.check()
            })?;
            return Ok(Self { rows, width, cells: Cells::Dense(values) });
        }
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for row in 0..rows {
            inputs.each(features.row(row), |at, value| entries.push((at as u32, value as f32)));
            starts.push(entries.len());
            cx.check()?;
        }
        Ok(Self { rows, width, cells: Cells::Sparse { starts, entries } })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.cells, Cells::Dense(_))
    }

    /// The rows in one thread's share of the work. It depends on the data alone, and so does the order of all sums.
    pub fn part_rows(&self) -> usize {
        let stored = match &self.cells {
            Cells::Dense(values) => values.len(),
            Cells::Sparse { entries, .. } => entries.len(),
        };
        let parts = ((stored + 16 * self.rows) / (16 * self.width).max(1 << 18)).clamp(1, 64);
        self.rows.div_ceil(parts)
    }

    /// Adds up, in a fixed order, the `length` sums that `add` makes for each part of the rows.
    pub fn sum_parts(&self, length: usize, add: impl Fn(Range<usize>, &mut [f64]) + Sync) -> Vec<f64> {
        let size = self.part_rows();
        let part = |part: usize| {
            let mut sums = vec![0.0; length];
            add(part * size..self.rows.min((part + 1) * size), &mut sums);
            sums
        };
        add_up((0..self.rows.div_ceil(size)).into_par_iter().map(part).collect())
    }

    /// X v.
    pub fn times(&self, weights: &[f64]) -> Vec<f64> {
        let (mut scores, size) = (vec![0.0; self.rows], self.part_rows());
        scores.par_chunks_mut(size).enumerate().for_each(|(part, scores)| match &self.cells {
            Cells::Dense(values) => dense_times(&values[part * size * self.width..], weights, scores),
            Cells::Sparse { .. } => {
                (part * size..).zip(scores).for_each(|(row, score)| *score = self.dot(row, weights));
            }
        });
        scores
    }

    /// Xᵀ g.
    pub fn transposed_times(&self, factors: &[f64]) -> Vec<f64> {
        self.sum_parts(self.width, |rows, sums| match &self.cells {
            Cells::Dense(values) => dense_transposed_times(&values[rows.start * self.width..], &factors[rows], sums),
            Cells::Sparse { .. } => rows.for_each(|row| self.add_row(row, factors[row], sums)),
        })
    }

    #[inline]
    pub fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        let mut sum = [0.0];
        match &self.cells {
            Cells::Dense(values) => dense_times(&values[row * self.width..], weights, &mut sum),
            Cells::Sparse { .. } => self.each(row, |at, value| sum[0] += value * weights[at]),
        }
        sum[0]
    }

    /// Adds a multiple of one row to `sums`.
    #[inline]
    pub fn add_row(&self, row: usize, factor: f64, sums: &mut [f64]) {
        match &self.cells {
            Cells::Dense(values) => dense_transposed_times(&values[row * self.width..], &[factor], sums),
            Cells::Sparse { .. } => self.each(row, |at, value| sums[at] += factor * value),
        }
    }

    /// Visits the stored inputs of one row.
    #[inline]
    pub fn each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.cells {
            Cells::Dense(values) => {
                let values = &values[row * self.width..][..self.width];
                values.iter().enumerate().for_each(|(at, &value)| visit(at, f64::from(value)));
            }
            Cells::Sparse { starts, entries } => {
                let entries = &entries[starts[row]..starts[row + 1]];
                entries.iter().for_each(|&(at, value)| visit(at as usize, f64::from(value)));
            }
        }
    }
}

/// The sum of vectors of one length, in their order.
pub(super) fn add_up(parts: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut total: Vec<f64>, part: Vec<f64>| {
        total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn dense_times(values: &[f32], weights: &[f64], scores: &mut [f64]) {
    let (blocks, rest) = weights.as_chunks::<{ 2 * LANES }>();
    for (row, score) in values.chunks_exact(weights.len()).zip(scores) {
        let (row_blocks, row_rest) = row.as_chunks::<{ 2 * LANES }>();
        let mut lanes = [0.0; 2 * LANES];
        for (values, weights) in row_blocks.iter().zip(blocks) {
            for lane in 0..2 * LANES {
                lanes[lane] += f64::from(values[lane]) * weights[lane];
            }
        }
        let tail: f64 = row_rest.iter().zip(rest).map(|(&value, weight)| f64::from(value) * weight).sum();
        *score = tail + (0..LANES).map(|lane| lanes[lane] + lanes[lane + LANES]).sum::<f64>();
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn dense_transposed_times(values: &[f32], factors: &[f64], sums: &mut [f64]) {
    for (row, &factor) in values.chunks_exact(sums.len()).zip(factors) {
        if factor != 0.0 {
            for (sum, &value) in sums.iter_mut().zip(row) {
                *sum += factor * f64::from(value);
            }
        }
    }
}
