//! The log likelihood of a row, ln(F(upper) − F(lower)), and its derivatives, for many rows at once.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::lanes::{Lane, ZEROS};
use crate::numeric::link::Link;
use crate::numeric::real::Real;

/// The bound beyond an end of the scale.
pub(super) const FAR: f64 = 1e30;
/// A smaller probability is worked out by its logarithm.
const TINY: f64 = 1e-50;

#[derive(Default)]
pub(super) struct Densities {
    /// −∞ where the bounds cross.
    pub log: Vec<f64>,
    /// Its slopes along the upper and the lower bound.
    pub by_upper: Vec<f64>,
    pub by_lower: Vec<f64>,
    upper_bend: Vec<f64>,
    lower_bend: Vec<f64>,
}

impl Densities {
    pub fn evaluate(&mut self, link: Link, upper: &[f64], lower: &[f64]) {
        let [log, by_upper, by_lower, upper_bend, lower_bend] = self.resized(upper.len());
        if evaluate_all(link, [upper, lower], log, by_upper, by_lower, upper_bend, lower_bend) {
            for row in 0..upper.len() {
                if log[row] < TINY.ln() + 1.0 {
                    [log[row], by_upper[row], by_lower[row], upper_bend[row], lower_bend[row]] =
                        in_a_tail(link, upper[row], lower[row]);
                }
            }
        }
    }

    /// The same for rows whose bounds are all one distance apart, which halves the work under the logit link.
    pub fn evaluate_parallel(&mut self, link: Link, upper: &[f64], lower: &[f64]) {
        let [log, by_upper, by_lower, upper_bend, lower_bend] = self.resized(upper.len());
        let (is_top, gap) = (upper[0] == FAR, upper[0] - lower[0]);
        let (x, shape) = if is_top { (lower, [0.0, 1.0, 1.0]) } else { (upper, [1.0, (-gap).exp(), -(-gap).exp_m1()]) };
        if !(link == Link::Logit && gap > 0.0 && logistic(x, shape, log, by_upper, by_lower, upper_bend, lower_bend)) {
            self.evaluate(link, upper, lower);
        }
    }

    fn resized(&mut self, rows: usize) -> [&mut [f64]; 5] {
        let Self { log, by_upper, by_lower, upper_bend, lower_bend } = self;
        [log, by_upper, by_lower, upper_bend, lower_bend].map(|values| {
            values.resize(rows, 0.0);
            &mut values[..]
        })
    }

    /// Minus the second derivatives: by the upper bound twice, by both, and by the lower twice.
    #[inline(always)]
    pub fn information(&self, row: usize) -> [f64; 3] {
        let (upper, lower) = (self.by_upper[row], self.by_lower[row]);
        [upper * (upper - self.upper_bend[row]), upper * lower, lower * (lower - self.lower_bend[row])]
    }
}

/// Whether any probability is [`TINY`], and so is not done yet.
#[multiversion(targets("x86_64+avx2+fma"))]
fn evaluate_all(
    link: Link,
    bounds: [&[f64]; 2],
    log: &mut [f64],
    by_upper: &mut [f64],
    by_lower: &mut [f64],
    upper_bend: &mut [f64],
    lower_bend: &mut [f64],
) -> bool {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let rows = log.len();
    let (upper, lower) = (&bounds[0][..rows], &bounds[1][..rows]);
    let (by_upper, by_lower) = (&mut by_upper[..rows], &mut by_lower[..rows]);
    let (upper_bend, lower_bend) = (&mut upper_bend[..rows], &mut lower_bend[..rows]);
    // Each link gets a loop of its own, which is then vectorised.
    macro_rules! for_each_link {
        ($($link:ident)*) => {match link {$(
            Link::$link => for row in 0..rows {
                let (high, low) = (Link::$link.at(upper[row], fused), Link::$link.at(lower[row], fused));
                let p = if lower[row] > 0.0 { low.above - high.above } else { high.below - low.below };
                (log[row], by_upper[row], by_lower[row]) = (p, high.density, low.density);
                (upper_bend[row], lower_bend[row]) = (high.bend, low.bend);
            },
        )*}};
    }
    for_each_link!(Logit Probit Cloglog Loglog);
    let mut tiny = 0_u64;
    for row in 0..rows {
        let p = if log[row] > TINY { log[row] } else { TINY };
        tiny |= u64::from(p == TINY);
        let inverse = 1.0 / p;
        (log[row], by_upper[row], by_lower[row]) = (ln(p, fused), by_upper[row] * inverse, -by_lower[row] * inverse);
    }
    tiny > 0
}

/// With E = e⁻ˣ, F(upper) = 1/(1 + aE) and 1 − F(lower) = E/(E + c). The probability is their product with
/// `rest` = 1 − exp(lower − upper). False if some x is too far out for that.
#[multiversion(targets("x86_64+avx2+fma"))]
fn logistic(
    x: &[f64],
    shape: [f64; 3],
    log: &mut [f64],
    by_upper: &mut [f64],
    by_lower: &mut [f64],
    upper_bend: &mut [f64],
    lower_bend: &mut [f64],
) -> bool {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let ([a, c, rest], rows, mut near) = (shape, x.len(), 0_usize);
    let (log, by_upper, by_lower) = (&mut log[..rows], &mut by_upper[..rows], &mut by_lower[..rows]);
    let (upper_bend, lower_bend, push) = (&mut upper_bend[..rows], &mut lower_bend[..rows], (1.0 - rest) / rest);
    // Short loops let the processor overlap more rows.
    for row in 0..rows {
        near += usize::from(x[row].abs() < 100.0);
        log[row] = (-x[row]).exp_of_negative(fused);
    }
    for row in 0..rows {
        let odds = log[row];
        let inverse = 1.0 / ((1.0 + a * odds) * (odds + c));
        let (below_upper, below_lower) = ((odds + c) * inverse, c * (1.0 + a * odds) * inverse);
        (by_upper[row], by_lower[row]) = (a * odds * below_upper + push, -below_lower - push);
        (upper_bend[row], lower_bend[row]) = (1.0 - 2.0 * below_upper, 1.0 - 2.0 * below_lower);
        log[row] = odds * inverse * rest;
    }
    for p in log {
        *p = ln(*p, fused);
    }
    near == rows
}

/// For a normal number above zero, without a call: x = 2ⁿ m with m near 1, and ln m = 2 artanh((m − 1)/(m + 1)).
#[inline(always)]
fn ln(x: f64, fused: bool) -> f64 {
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let shifted = x.to_bits().wrapping_add(1_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(WHOLE.to_bits() | (shifted >> 52)) - (WHOLE + 1023.0);
    let m = f64::from_bits((shifted & ((1 << 52) - 1)).wrapping_add(FRAC_1_SQRT_2.to_bits()));
    let s = (m - 1.0) / (m + 1.0);
    let mut series = 0.0;
    for odd in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series.times_plus(s * s, 2.0 / odd, fused);
    }
    exponent.times_plus(LN_2, s * series, fused)
}

/// The fields of [`Densities`] for a row whose bounds are both far out on one side, as those of an outlier are.
fn in_a_tail(link: Link, upper: f64, lower: f64) -> [f64; 5] {
    if upper <= lower || (upper - lower).is_nan() {
        return [f64::NEG_INFINITY, 0.0, 0.0, 0.0, 0.0];
    }
    if upper > 0.0 && lower > 0.0 {
        let [log, by_lower, by_upper, lower_bend, upper_bend] = in_a_tail(link.mirrored(), -lower, -upper);
        return [log, -by_upper, -by_lower, -upper_bend, -lower_bend];
    }
    let ([log, hazard, bend], [further, far_hazard, far_bend]) = (link.far_below(upper), link.far_below(lower));
    let (share, rest) = ((further - log).exp(), -(further - log).exp_m1());
    let [by_lower, lower_bend] = if share > 0.0 { [-far_hazard * share / rest, far_bend] } else { [0.0; 2] };
    [log + rest.ln(), hazard / rest, by_lower, bend, lower_bend]
}

/// F, 1 − F, the density and its slope.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn distribution(link: Link, x: &Lane) -> [Lane; 4] {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let mut out = [ZEROS; 4];
    macro_rules! for_each_link {
        ($($link:ident)*) => {match link {$(
            Link::$link => for (slot, &x) in x.iter().enumerate() {
                let at = Link::$link.at(x, fused);
                (out[0][slot], out[1][slot]) = (at.below, at.above);
                (out[2][slot], out[3][slot]) = (at.density, at.density * at.bend);
            },
        )*}};
    }
    for_each_link!(Logit Probit Cloglog Loglog);
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_derivatives_are_those_of_the_log_near_the_middle_and_far_in_the_tails() {
        let bounds =
            [[0.3, -1.2], [FAR, 0.5], [-2.0, -FAR], [4.0, 3.5], [-120.0, -121.0], [FAR, 130.0], [-15.2, -15.3]];
        for link in [Link::Logit, Link::Probit, Link::Cloglog, Link::Loglog] {
            for [upper, lower] in bounds {
                let (mut at, step) = (Densities::default(), 1e-6);
                at.evaluate(link, &[upper, upper + step, upper], &[lower, lower, lower + step]);
                let information = at.information(0);
                for (slope, wanted) in [
                    (at.log[1] - at.log[0], at.by_upper[0]),
                    (at.log[2] - at.log[0], at.by_lower[0]),
                    (at.by_upper[0] - at.by_upper[1], information[0]),
                    (at.by_upper[0] - at.by_upper[2], information[1]),
                    (at.by_lower[0] - at.by_lower[2], information[2]),
                ] {
                    // Beyond this, a double exponential leaves no digits for a difference.
                    let is_close = (slope / step - wanted).abs() < 1e-3 * (1.0 + wanted.abs());
                    assert!(is_close || at.log[0] < -1e5, "{link:?} from {lower} to {upper}: {slope} for {wanted}");
                }
            }
        }
    }

    #[test]
    fn the_short_way_for_parallel_bounds_agrees() {
        for [upper, lower] in [[[0.5, 9.0], [-1.0, 7.5]], [[FAR; 2], [-3.0, 2.0]], [[-3.0, 150.0], [-FAR; 2]]] {
            let [mut short, mut long] = [(); 2].map(|()| Densities::default());
            short.evaluate_parallel(Link::Logit, &upper, &lower);
            long.evaluate(Link::Logit, &upper, &lower);
            let all = |at: &Densities| [&at.log[..], &at.by_upper, &at.by_lower, &at.information(1)].concat();
            assert!(all(&short).into_iter().zip(all(&long)).all(|(a, b)| (a - b).abs() < 1e-11), "{upper:?}");
        }
    }

    #[test]
    fn the_log_is_right_in_the_middle_and_for_an_outlier() {
        let mut at = Densities::default();
        at.evaluate(Link::Logit, &[1.0, -900.0, FAR, 0.0], &[-1.0, -FAR, 2000.0, 0.1]);
        assert!((at.log[0] - 0.5_f64.tanh().ln()).abs() < 1e-14);
        assert_eq!(at.log[1..], [-900.0, -2000.0, f64::NEG_INFINITY]);
    }
}
