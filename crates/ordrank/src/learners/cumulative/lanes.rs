//! Arithmetic on the columns of a block of rows, which stays in the processor's first cache.

use std::ops::{Deref, DerefMut};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use crate::numeric::aligned::Aligned;
use crate::numeric::real::Real;

/// The rows of a block.
pub(super) const ROWS: usize = 64;

/// One value for each row of a block.
pub(super) type Lane = [f64; ROWS];

pub(super) const ZEROS: Lane = [0.0; ROWS];

/// One lane for each term, on cache lines.
pub(super) struct Lanes(Aligned<f64>);

impl Lanes {
    pub fn zeros(count: usize) -> Self {
        Self(Aligned::filled(0.0, count * ROWS))
    }

    pub fn copy_of(lanes: &[Lane]) -> Self {
        let mut copy = Self::zeros(lanes.len());
        copy.copy_from_slice(lanes);
        copy
    }
}

impl Deref for Lanes {
    type Target = [Lane];

    fn deref(&self) -> &[Lane] {
        self.0.as_chunks().0
    }
}

impl DerefMut for Lanes {
    fn deref_mut(&mut self) -> &mut [Lane] {
        self.0.as_chunks_mut().0
    }
}

#[inline(always)]
pub(super) fn lane(of_slot: impl Fn(usize) -> f64) -> Lane {
    let mut lane = ZEROS;
    lane.iter_mut().enumerate().for_each(|(slot, value)| *value = of_slot(slot));
    lane
}

/// Sets `out` to `start` and the multiples of some `columns`.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn combine(start: &Lane, lanes: &[Lane], columns: &[usize], factors: &[f64], out: &mut Lane) {
    const AT_ONCE: usize = 32;
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    for (part, out) in out.as_chunks_mut::<AT_ONCE>().0.iter_mut().enumerate() {
        let mut sums = start.as_chunks::<AT_ONCE>().0[part];
        for (&column, &factor) in columns.iter().zip(factors) {
            let values = &lanes[column].as_chunks::<AT_ONCE>().0[part];
            for slot in 0..AT_ONCE {
                sums[slot] = values[slot].times_plus(factor, sums[slot], fused);
            }
        }
        *out = sums;
    }
}

/// Adds to `sums` the inner product of `weights` with each of some `columns`.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn add_dots(weights: &Lane, lanes: &[Lane], columns: &[usize], sums: &mut [f64]) {
    dots(weights, lanes, columns, sums, target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")));
}

/// As [`add_dots`], with the weights times the column `by`: one row of XᵀWX.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn add_products(weights: &Lane, lanes: &[Lane], by: usize, columns: &[usize], sums: &mut [f64]) {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let factor = &lanes[by];
    dots(&lane(|slot| weights[slot] * factor[slot]), lanes, columns, sums, fused);
}

#[inline(always)]
fn dots(weights: &Lane, lanes: &[Lane], columns: &[usize], sums: &mut [f64], fused: bool) {
    let (fours, rest) = columns.as_chunks::<4>();
    let (first, last) = sums[..columns.len()].as_chunks_mut::<4>();
    for (columns, sums) in fours.iter().zip(first) {
        some_dots(
            weights,
            [&lanes[columns[0]], &lanes[columns[1]], &lanes[columns[2]], &lanes[columns[3]]],
            sums,
            fused,
        );
    }
    for (&column, sum) in rest.iter().zip(last) {
        some_dots(weights, [&lanes[column]], std::array::from_mut(sum), fused);
    }
}

/// Several columns share each load of the weights.
#[inline(always)]
fn some_dots<const N: usize>(weights: &Lane, columns: [&Lane; N], sums: &mut [f64; N], fused: bool) {
    const AT_ONCE: usize = 8;
    let mut parts = [[0.0; AT_ONCE]; N];
    for (part, weights) in weights.as_chunks::<AT_ONCE>().0.iter().enumerate() {
        for (parts, column) in parts.iter_mut().zip(columns) {
            let values = &column.as_chunks::<AT_ONCE>().0[part];
            for slot in 0..AT_ONCE {
                parts[slot] = weights[slot].times_plus(values[slot], parts[slot], fused);
            }
        }
    }
    // If the compiler sees these sums, it does not vectorise the loop above.
    for (sum, [a, b, c, d, e, f, g, h]) in sums.iter_mut().zip(std::hint::black_box(parts)) {
        *sum += ((a + e) + (c + g)) + ((b + f) + (d + h));
    }
}
