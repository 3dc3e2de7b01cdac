//! Linear systems, and the minimum of a small convex function.

use super::vectors::{add_scaled, dot};
use crate::{Context, Result};

/// Conjugate gradients stop when the residual has shrunk by this factor.
const RESIDUAL: f64 = 0.03;
const MOST_PRODUCTS: usize = 300;

/// Solves A x = b by Cholesky's method, leaving x in `b`. Only the lower triangle of the row-major `a` is read,
/// and it is overwritten. False if A is not positive definite.
pub(crate) fn solve_positive_definite(a: &mut [f64], b: &mut [f64]) -> bool {
    let n = b.len();
    for i in 0..n {
        for j in 0..=i {
            let rest = a[i * n + j] - dot(&a[i * n..][..j], &a[j * n..][..j]);
            if i == j && (rest <= 0.0 || rest.is_nan()) {
                return false;
            }
            a[i * n + j] = if i == j { rest.sqrt() } else { rest / a[j * n + j] };
        }
        b[i] = (b[i] - dot(&a[i * n..][..i], &b[..i])) / a[i * n + i];
    }
    for i in (0..n).rev() {
        b[i] = (b[i] - (i + 1..n).map(|j| a[j * n + i] * b[j]).sum::<f64>()) / a[i * n + i];
    }
    true
}

/// Damped Newton steps. `newton` gives the loss and the step to subtract; the unknowns in `not_negative` stay at zero or above.
pub(crate) fn minimise(
    mut x: Vec<f64>,
    not_negative: std::ops::Range<usize>,
    newton: impl Fn(&[f64]) -> (f64, Vec<f64>),
) -> Vec<f64> {
    let ((mut loss, mut step), mut length) = (newton(&x), 1.0);
    for _ in 0..100 {
        if step.iter().all(|change| (length * change).abs() < 1e-3) {
            break;
        }
        let mut next: Vec<f64> = x.iter().zip(&step).map(|(value, change)| value - length * change).collect();
        next[not_negative.clone()].iter_mut().for_each(|value| *value = value.max(0.0));
        match newton(&next) {
            (lower, next_step) if lower < loss => (x, loss, step, length) = (next, lower, next_step, 1.0),
            _ => length *= 0.25,
        }
    }
    x
}

/// Roughly solves M x = goal, given products with M and a diagonal that is something like its inverse.
pub(crate) fn conjugate_gradients(
    product: impl Fn(&[f64]) -> Vec<f64>,
    inverse: &[f64],
    goal: Vec<f64>,
    cx: &Context,
) -> Result<Vec<f64>> {
    let (mut solution, mut residual) = (vec![0.0; goal.len()], goal);
    let mut direction: Vec<f64> = residual.iter().zip(inverse).map(|(value, inverse)| value * inverse).collect();
    let mut size = dot(&residual, &direction);
    let (enough, mut scaled) = (RESIDUAL * RESIDUAL * size, direction.clone());
    for _ in 0..MOST_PRODUCTS {
        cx.check()?;
        if size <= enough {
            break;
        }
        let image = product(&direction);
        let length = size / dot(&direction, &image);
        if !(length > 0.0 && length.is_finite()) {
            break;
        }
        add_scaled(&mut solution, length, &direction);
        add_scaled(&mut residual, -length, &image);
        scaled.iter_mut().zip(&residual).zip(inverse).for_each(|((scaled, value), inverse)| *scaled = value * inverse);
        let last = std::mem::replace(&mut size, dot(&residual, &scaled));
        let carried = size / last;
        direction.iter_mut().zip(&scaled).for_each(|(direction, scaled)| *direction = scaled + carried * *direction);
    }
    Ok(solution)
}
