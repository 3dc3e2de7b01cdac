//! The vectorised steps of training, beside the matrix products.

use multiversion::multiversion;

use crate::numeric::questions::sum;
use crate::numeric::real::bounded_exp;

/// Adds the biases to each row and applies x · sigmoid(x), whose derivative goes to `slopes`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
pub(super) fn activate(values: &mut [f32], biases: &[f32], slopes: &mut [f32]) {
    for row in values.chunks_exact_mut(biases.len()) {
        for (value, bias) in row.iter_mut().zip(biases) {
            *value += bias;
        }
    }
    for (value, slope) in values.iter_mut().zip(slopes) {
        let gate = 1.0 / (1.0 + bounded_exp(-*value));
        *value *= gate;
        *slope = gate + *value * (1.0 - gate);
    }
}

/// Multiplies each error by its slope, and sums the columns.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
pub(super) fn pass_back(errors: &mut [f32], slopes: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for (errors, slopes) in errors.chunks_exact_mut(sums.len()).zip(slopes.chunks_exact(sums.len())) {
        for ((error, slope), sum) in errors.iter_mut().zip(slopes).zip(&mut *sums) {
            *error *= slope;
            *sum += *error;
        }
    }
}

/// Takes the slope of the loss at each of a row's questions off `by_threshold`, and returns their sum. The odds against
/// a yes are `against` times the threshold's exponential.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
pub(super) fn add_slopes(
    exponentials: &[f64],
    against: f64,
    (steps, rank, weight): (&[f64], usize, f64),
    slopes: &mut [f64],
    by_threshold: &mut [f64],
) -> f64 {
    for (k, (((slope, total), exponential), step)) in
        slopes.iter_mut().zip(by_threshold).zip(exponentials).zip(steps).enumerate()
    {
        *slope =
            weight * step * (1.0 / (1.0 + against * exponential) - if (k as i64) < rank as i64 { 1.0 } else { 0.0 });
        *total -= *slope;
    }
    sum(slopes)
}

/// The numbers of one AdamW step.
#[derive(Clone, Copy)]
pub(super) struct AdamStep {
    pub rate: f32,
    /// What the values are multiplied by.
    pub kept: f32,
    /// The shares of the newest gradient in its running mean and mean square.
    pub news: [f32; 2],
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
pub(super) fn adam(step: AdamStep, values: &mut [f32], gradient: &[f32], means: &mut [f32], squares: &mut [f32]) {
    // The tiny terms keep unused weights away from subnormal numbers, which are slow.
    for (((value, gradient), mean), square) in values.iter_mut().zip(gradient).zip(means).zip(squares) {
        *mean += step.news[0] * (gradient + 1e-20 - *mean);
        *square += step.news[1] * (gradient * gradient + 1e-20 - *square);
        *value = step.kept * *value - step.rate * *mean / (square.sqrt() + 1e-6);
    }
}
