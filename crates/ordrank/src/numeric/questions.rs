//! Sums over all the questions of one held-out row. Six digits are enough to stop early by, and vectorise well.

use multiversion::multiversion;

use super::real::bounded_exp;

const LANES: usize = 8;

/// The logistic loss of a row of this `rank`, whose questions weigh `steps`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn row_loss(margins: &[f64], steps: &[f64], rank: usize) -> f64 {
    weighted_sum(margins, steps, rank, |right| {
        // ln(1 + e) is twice the inverse hyperbolic tangent of a ratio that is at most a third.
        let odds = bounded_exp(-right.abs());
        let ratio = odds / (2.0 + odds);
        let square = ratio * ratio;
        let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * 0.24)));
        ratio * series + if right < 0.0 { -right } else { 0.0 }
    })
}

/// The squared error of the probabilities of its answers.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn row_squared_error(margins: &[f64], steps: &[f64], rank: usize) -> f64 {
    weighted_sum(margins, steps, rank, |right| {
        let wrong = 1.0 / (1.0 + bounded_exp(right));
        wrong * wrong
    })
}

/// `term` takes the log-odds of the right answer.
#[inline(always)]
fn weighted_sum(margins: &[f64], steps: &[f64], rank: usize, term: impl Fn(f32) -> f32) -> f64 {
    let of = |k: usize, margin: f64, step: f64| {
        step * f64::from(term(if (k as i32) < rank as i32 { margin as f32 } else { -margin as f32 }))
    };
    let (mut sums, whole) = ([0.0; LANES], margins.len() / LANES * LANES);
    for (at, (margins, steps)) in margins.as_chunks::<LANES>().0.iter().zip(steps.as_chunks::<LANES>().0).enumerate() {
        for lane in 0..LANES {
            sums[lane] += of(at * LANES + lane, margins[lane], steps[lane]);
        }
    }
    (whole..margins.len()).map(|k| of(k, margins[k], steps[k])).chain(sums).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{sigmoid, softplus};

    #[test]
    fn both_sums_match_their_definitions() {
        let margins: Vec<f64> = (0..21).map(|k| 9.0 - 0.85 * f64::from(k)).collect();
        let steps: Vec<f64> = (0..21).map(|k| 1.0 + f64::from(k % 3)).collect();
        for rank in 0..=21 {
            let sum = |term: fn(f64) -> f64| -> f64 {
                (0..21).map(|k| steps[k] * term(if k < rank { -margins[k] } else { margins[k] })).sum()
            };
            assert!((row_loss(&margins, &steps, rank) / sum(softplus) - 1.0).abs() < 1e-5);
            assert!((row_squared_error(&margins, &steps, rank) / sum(|x| sigmoid(x).powi(2)) - 1.0).abs() < 1e-5);
        }
    }
}
