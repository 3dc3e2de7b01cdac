//! Logistic sums over many questions, in forms that vectorise and give the same bits on every processor.

use multiversion::multiversion;

use super::real::{Real, bounded_exp};

const LANES: usize = 8;

/// The loss of `margins`, each with the weight of its noes and of its yeses. Its six digits are enough to stop early by.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn logistic_loss(margins: &[f64], [noes, yeses]: [&[f64]; 2]) -> f64 {
    let (noes, yeses) = (&noes[..margins.len()], &yeses[..margins.len()]);
    let mut terms = vec![0.0; margins.len()];
    for (((term, &margin), no), yes) in terms.iter_mut().zip(margins).zip(noes).zip(yeses) {
        let odds = bounded_exp(-(margin as f32).abs());
        let ratio = odds / (2.0 + odds);
        let square = ratio * ratio;
        let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * 0.24)));
        *term = (no + yes) * f64::from(ratio * series) + margin * if margin < 0.0 { -yes } else { *no };
    }
    sum(&terms)
}

/// The squared error of the probabilities of a row of this `rank`, whose questions weigh `steps`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn row_squared_error(margins: &[f64], steps: &[f64], rank: usize) -> f64 {
    let of = |k: usize, margin: f64, step: f64| {
        let wrong = 1.0 / (1.0 + bounded_exp(if (k as i32) < rank as i32 { margin as f32 } else { -margin as f32 }));
        step * f64::from(wrong * wrong)
    };
    let (mut sums, whole) = ([0.0; LANES], margins.len() / LANES * LANES);
    for (at, (margins, steps)) in margins.as_chunks::<LANES>().0.iter().zip(steps.as_chunks::<LANES>().0).enumerate() {
        for lane in 0..LANES {
            sums[lane] += of(at * LANES + lane, margins[lane], steps[lane]);
        }
    }
    (whole..margins.len()).map(|k| of(k, margins[k], steps[k])).chain(sums).sum()
}

/// The weight of the yeses that `margins` less `shift` expect, and its slope.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn expected_yeses(margins: &[f32], weights: &[f64], shift: f32) -> [f64; 2] {
    let (mut totals, [mut yeses, mut slopes]) = ([0.0; 2], [[0.0; 256]; 2]);
    for (margins, weights) in margins.chunks(256).zip(weights.chunks(256)) {
        for (((yes, slope), margin), weight) in yeses.iter_mut().zip(&mut slopes).zip(margins).zip(weights) {
            let odds = bounded_exp(margin - shift);
            let no = 1.0 / (1.0 + odds);
            (*yes, *slope) = (weight * f64::from(odds * no), weight * f64::from(odds * no * no));
        }
        totals = [totals[0] + sum(&yeses[..margins.len()]), totals[1] + sum(&slopes[..margins.len()])];
    }
    totals
}

/// Replaces each value by its sigmoid.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn sigmoids(values: &mut [f64]) {
    for value in values {
        *value = sigmoid_and_softplus(*value)[0];
    }
}

/// The sigmoid of `x` to fourteen digits, and ln(1 + eˣ) to ten.
#[inline(always)]
pub(crate) fn sigmoid_and_softplus(x: f64) -> [f64; 2] {
    let odds = (-x.abs()).exp_of_negative(false);
    // ln(1 + e) is twice the inverse hyperbolic tangent of a ratio that is at most a third.
    let (ratio, mut series) = (odds / (2.0 + odds), 0.0);
    for power in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (ratio * ratio) + 2.0 / power;
    }
    [if x > 0.0 { 1.0 } else { odds } / (1.0 + odds), ratio * series + if x > 0.0 { x } else { 0.0 }]
}

#[inline(always)]
pub(crate) fn sum(terms: &[f64]) -> f64 {
    let ((whole, rest), mut sums) = (terms.as_chunks::<LANES>(), [0.0; LANES]);
    for terms in whole {
        for lane in 0..LANES {
            sums[lane] += terms[lane];
        }
    }
    let mut total = ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
    for term in rest {
        total += term;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{sigmoid, softplus};

    #[test]
    fn the_sums_match_their_definitions() {
        let margins: Vec<f64> = (0..21).map(|k| 9.0 - 0.85 * f64::from(k)).collect();
        let steps: Vec<f64> = (0..21).map(|k| 1.0 + f64::from(k % 3)).collect();
        let is_near = |found: f64, right: f64| (found / right - 1.0).abs() < 1e-5;
        for rank in 0..=21 {
            let sum = |term: fn(f64) -> f64| -> f64 {
                (0..21).map(|k| steps[k] * term(if k < rank { -margins[k] } else { margins[k] })).sum()
            };
            let [noes, yeses] =
                [false, true].map(|yes| Vec::from_iter((0..21).map(|k| steps[k] * f64::from((k < rank) == yes))));
            assert!(is_near(logistic_loss(&margins, [&noes, &yeses]), sum(softplus)));
            assert!(is_near(row_squared_error(&margins, &steps, rank), sum(|x| sigmoid(x).powi(2))));
        }
        let [yeses, slope] = expected_yeses(&Vec::from_iter(margins.iter().map(|&margin| margin as f32)), &steps, 2.0);
        let at =
            |shift: f64| margins.iter().zip(&steps).map(|(margin, step)| step * sigmoid(margin - shift)).sum::<f64>();
        assert!(is_near(yeses, at(2.0)) && is_near(slope, (at(1.999) - at(2.001)) / 0.002));
        for x in margins {
            let [yes, soft] = sigmoid_and_softplus(x);
            assert!((yes - sigmoid(x)).abs() < 1e-10 && (soft - softplus(x)).abs() < 1e-10);
        }
    }
}
