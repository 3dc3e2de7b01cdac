//! Small functions of numbers.

#[inline]
pub(crate) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// ln(1 + eˣ), without overflow.
#[inline]
pub(crate) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// `count` rising positions below `total`, one from each of `count` equal stretches.
/// The place within a stretch varies, so that a table with a period cannot fall in step with it.
pub(crate) fn spread(count: usize, total: usize) -> impl Iterator<Item = usize> + Clone {
    let start = move |stretch: usize| (stretch as u64 * total as u64 / count as u64) as usize;
    let scramble = |stretch: usize| ((stretch as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as usize;
    (0..count).map(move |stretch| start(stretch) + scramble(stretch) % (start(stretch + 1) - start(stretch)))
}

/// Solves A x = b by Cholesky's method, leaving x in `b`. Only the lower triangle of the row-major `a` is read,
/// and it is overwritten. False if A is not positive definite.
pub(crate) fn solve_positive_definite(a: &mut [f64], b: &mut [f64]) -> bool {
    let n = b.len();
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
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
