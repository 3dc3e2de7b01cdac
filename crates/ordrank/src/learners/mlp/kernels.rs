//! The arithmetic that the network spends its time in.

use multiversion::multiversion;

/// A borrowed matrix, which may be read transposed.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T = f32> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    pub fn new(values: &'a [T], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values, shape: [rows, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

type Product<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

/// A number of which matrices can be multiplied.
pub(super) trait Element: Copy + From<f32> {
    const PRODUCT: Product<Self>;
}

impl Element for f32 {
    const PRODUCT: Product<Self> = matrixmultiply::sgemm;
}

impl Element for f64 {
    const PRODUCT: Product<Self> = matrixmultiply::dgemm;
}

/// Sets `out` to the product of `a` and `b`.
pub(super) fn multiply<T: Element>(a: Matrix<'_, T>, b: Matrix<'_, T>, out: &mut Vec<T>) {
    let ([rows, inner], columns) = (a.shape, b.shape[1]);
    assert_eq!(inner, b.shape[0]);
    let (zero, one) = (T::from(0.0), T::from(1.0));
    out.resize(rows * columns, zero);
    let ([a_row, a_column], [b_row, b_column]) = (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
    let (a, b, c) = (a.values.as_ptr(), b.values.as_ptr(), out.as_mut_ptr());
    // SAFETY: `Matrix::new` has checked that each input holds its shape, and `out` has just been given its size.
    unsafe {
        T::PRODUCT(rows, inner, columns, one, a, a_row, a_column, b, b_row, b_column, zero, c, columns as isize, 1);
    }
}

/// Adds the biases to each row and applies x · sigmoid(x), whose derivative goes to `slopes`.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn activate(values: &mut [f32], biases: &[f32], slopes: &mut [f32]) {
    for row in values.chunks_exact_mut(biases.len()) {
        for (value, bias) in row.iter_mut().zip(biases) {
            *value += bias;
        }
    }
    for (value, slope) in values.iter_mut().zip(slopes) {
        let gate = 1.0 / (1.0 + exp(-*value));
        *value *= gate;
        *slope = gate + *value * (1.0 - gate);
    }
}

/// eˣ to the precision of `f32`, in a form that vectorises. It levels off where a sigmoid no longer changes.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    let shifted = power + ROUNDER;
    let rest = (power - (shifted - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0
        + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0 + rest / 720.0)))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Multiplies each error by its slope, and sums the columns.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn pass_back(errors: &mut [f32], slopes: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for (errors, slopes) in errors.chunks_exact_mut(sums.len()).zip(slopes.chunks_exact(sums.len())) {
        for ((error, slope), sum) in errors.iter_mut().zip(slopes).zip(&mut *sums) {
            *error *= slope;
            *sum += *error;
        }
    }
}

#[inline]
pub(super) fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

#[inline]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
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

#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn adam(step: AdamStep, values: &mut [f32], gradient: &[f32], means: &mut [f32], squares: &mut [f32]) {
    // The tiny terms keep unused weights away from subnormal numbers, which are slow.
    for (((value, gradient), mean), square) in values.iter_mut().zip(gradient).zip(means).zip(squares) {
        *mean += step.news[0] * (gradient + 1e-20 - *mean);
        *square += step.news[1] * (gradient * gradient + 1e-20 - *square);
        *value = step.kept * *value - step.rate * *mean / (square.sqrt() + 1e-6);
    }
}
