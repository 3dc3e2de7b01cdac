//! Dense vectors. The order of the sums is fixed, so every processor gives the same bits.

use multiversion::multiversion;

use super::real::Real;

const LANES: usize = 16;

#[inline]
pub(crate) fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let whole = a.len().min(b.len()) / LANES * LANES;
    let rest = a[whole..].iter().zip(&b[whole..]).fold(T::default(), |sum, (&a, &b)| sum + a * b);
    if whole == 0 { rest } else { dot_by_lanes(&a[..whole], &b[..whole]) + rest }
}

#[multiversion(targets("x86_64+avx2"))]
fn dot_by_lanes<T: Real>(a: &[T], b: &[T]) -> T {
    let mut sums = [T::default(); LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] = sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().fold(T::default(), |total, sum| total + sum)
}

/// Adds `factor` times `other` to `sum`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn add_scaled<T: Real>(sum: &mut [T], factor: T, other: &[T]) {
    sum.iter_mut().zip(other).for_each(|(sum, &other)| *sum = *sum + factor * other);
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
