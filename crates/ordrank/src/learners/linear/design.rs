//! The encoded training rows, and their products with vectors.

use std::array::from_fn;
use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::inputs::Inputs;
use crate::numeric::questions::sum;
use crate::numeric::real::Real;
use crate::numeric::spread;
use crate::{Context, Features, Result};

/// Rows are stored dense if more than this share of their inputs is not zero.
const DENSE_SHARE: f64 = 0.2;
const LANES: usize = 8;
/// Dense rows that share one pass over the weights or the sums.
const TOGETHER: usize = 4;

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
        let of_part = |(part, scores): (usize, &mut [f64])| self.dots(|at| part * size + at, weights, scores);
        scores.par_chunks_mut(size).enumerate().for_each(of_part);
        scores
    }

    /// Xᵀ g.
    pub fn transposed_times(&self, factors: &[f64]) -> Vec<f64> {
        self.sum_parts(self.width, |rows, sums| self.add_rows(|at| rows.start + at, &factors[rows.clone()], sums))
    }

    /// Writes the [`dot`](Self::dot) of the `row` that belongs to each of `scores`.
    pub fn dots(&self, row: impl Fn(usize) -> usize, weights: &[f64], scores: &mut [f64]) {
        let mut done = 0;
        if let Cells::Dense(values) = &self.cells {
            for scores in scores.as_chunks_mut::<TOGETHER>().0 {
                *scores = dense_dots(from_fn(|at| &values[row(done + at) * self.width..]), weights);
                done += TOGETHER;
            }
        }
        (done..scores.len()).for_each(|at| scores[at] = self.dot(row(at), weights));
    }

    /// Adds the `row` that belongs to each of `factors`, times that, to `sums`.
    pub fn add_rows(&self, row: impl Fn(usize) -> usize, factors: &[f64], sums: &mut [f64]) {
        let mut done = 0;
        if let Cells::Dense(values) = &self.cells {
            for &factors in factors.as_chunks::<TOGETHER>().0 {
                add_dense(from_fn(|at| &values[row(done + at) * self.width..]), factors, sums);
                done += TOGETHER;
            }
        }
        (done..factors.len()).for_each(|at| self.add_row(row(at), factors[at], sums));
    }

    #[inline]
    pub fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        let mut sum = [0.0];
        match &self.cells {
            Cells::Dense(values) => sum = dense_dots([&values[row * self.width..]], weights),
            Cells::Sparse { .. } => self.each(row, |at, value| sum[0] += value * weights[at]),
        }
        sum[0]
    }

    /// Adds a multiple of one row to `sums`.
    #[inline]
    pub fn add_row(&self, row: usize, factor: f64, sums: &mut [f64]) {
        match &self.cells {
            Cells::Dense(values) => add_dense([&values[row * self.width..]], [factor], sums),
            Cells::Sparse { .. } => self.each(row, |at, value| sums[at] += factor * value),
        }
    }

    pub fn copy_row<T: Real>(&self, row: usize, out: &mut [T]) {
        match &self.cells {
            Cells::Dense(values) => {
                out.iter_mut().zip(&values[row * self.width..]).for_each(|(out, &value)| *out = value.into())
            }
            Cells::Sparse { .. } => {
                out.fill(T::default());
                self.each(row, |at, value| out[at] = T::of(value));
            }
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
fn dense_dots<const N: usize>(rows: [&[f32]; N], weights: &[f64]) -> [f64; N] {
    let (blocks, rest) = weights.as_chunks::<LANES>();
    let (own, mut lanes): ([_; N], _) =
        (from_fn(|at| &rows[at].as_chunks::<LANES>().0[..blocks.len()]), [[0.0; LANES]; N]);
    for (block, weights) in blocks.iter().enumerate() {
        for at in 0..N {
            for lane in 0..LANES {
                lanes[at][lane] += f64::from(own[at][block][lane]) * weights[lane];
            }
        }
    }
    // Otherwise the compiler vectorises across the rows.
    let lanes = std::hint::black_box(lanes);
    let mut sums = [0.0; N];
    for at in 0..N {
        sums[at] = sum(&lanes[at]);
        for (&value, weight) in rows[at][blocks.len() * LANES..].iter().zip(rest) {
            sums[at] += f64::from(value) * weight;
        }
    }
    sums
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn add_dense<const N: usize>(rows: [&[f32]; N], factors: [f64; N], sums: &mut [f64]) {
    let rows: [_; N] = from_fn(|at| &rows[at][..sums.len()]);
    if factors != [0.0; N] {
        for (column, sum) in sums.iter_mut().enumerate() {
            for at in 0..N {
                *sum += factors[at] * f64::from(rows[at][column]);
            }
        }
    }
}
