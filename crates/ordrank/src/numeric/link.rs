//! The distribution functions F of a cumulative link model, P(y ≤ k) = F(θₖ − score).

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::real::Real;

/// Named, as in R, by the inverse of F.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Link {
    Logit,
    Probit,
    Cloglog,
    Loglog,
}

/// The distribution at one point. Both tails keep their relative precision down to e⁻²⁰⁰, and stay there.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub below: f64,
    pub above: f64,
    pub density: f64,
    /// The slope of the log of the density.
    pub bend: f64,
}

/// The normal tail over the density is a series in (x − c)/(x + c), divided by x + c. This is c.
pub(crate) const MILLS_CENTRE: f64 = 5.0;
/// The Chebyshev interpolant, which is within 3·10⁻¹⁴ for every x ≥ 0.
#[rustfmt::skip]
pub(crate) const MILLS_SERIES: [f64; 20] = [
    1.9280810471531318, -1.6678665951889675, 1.241547061579042, -0.7859110755457569, 0.4136447155608589,
    -0.17325473410827608, 0.05212550463150052, -0.007503282570343118, -0.001999976578071027, 0.0013658575628710428,
    -0.00014877755331781372, -0.00012472960074774164, 4.168496852798852e-05, 9.960474017134402e-06,
    -6.7545614001574e-06, -8.14672966953367e-07, 9.190203854814176e-07, 7.66944140195847e-08, -8.093193173408509e-08,
    -6.332993507385254e-09,
];

impl Link {
    pub(crate) const ALL: [Self; 4] = [Self::Logit, Self::Probit, Self::Cloglog, Self::Loglog];
    pub(crate) const NAMES: [&str; 4] = ["logit", "probit", "cloglog", "loglog"];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The link of the scale turned upside down.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Cloglog => Self::Loglog,
            Self::Loglog => Self::Cloglog,
            symmetric => symmetric,
        }
    }

    /// Where F is far below 10⁻¹⁶: ln F, the density over F, and the [`bend`](Point::bend).
    pub(crate) fn far_below(self, x: f64) -> [f64; 3] {
        match self {
            Self::Logit | Self::Cloglog => [x, 1.0, 1.0],
            Self::Probit => {
                let ratio = mills_ratio(-x, false);
                [ratio.ln() - 0.5 * (x * x + TAU.ln()), 1.0 / ratio, -x]
            }
            Self::Loglog => [-(-x).exp(), (-x).exp(), (-x).exp() - 1.0],
        }
    }

    /// It has no calls and no branches that depend on `x`, so loops over it are vectorised. See [`Real`] for `fused`.
    #[inline(always)]
    pub(crate) fn at(self, x: f64, fused: bool) -> Point {
        let sides = |tail: f64, rest: f64| if x < 0.0 { (tail, rest) } else { (rest, tail) };
        match self {
            Self::Logit => {
                let odds = (-x.abs()).exp_of_negative(fused);
                let rest = 1.0 / (1.0 + odds);
                let (below, above) = sides(odds * rest, rest);
                Point { below, above, density: below * above, bend: above - below }
            }
            Self::Probit => {
                let density = (-0.5 * x * x).exp_of_negative(fused) * TAU.sqrt().recip();
                let tail = density * mills_ratio(x.abs(), fused);
                let (below, above) = sides(tail, 1.0 - tail);
                Point { below, above, density, bend: -x }
            }
            Self::Cloglog => gumbel(x, fused),
            Self::Loglog => {
                let Point { below, above, density, bend } = gumbel(-x, fused);
                Point { below: above, above: below, density, bend: -bend }
            }
        }
    }
}

#[inline(always)]
fn mills_ratio(x: f64, fused: bool) -> f64 {
    let inverse = 1.0 / (x + MILLS_CENTRE);
    let t = 1.0 - 2.0 * MILLS_CENTRE * inverse;
    let mut series = 0.0;
    for &coefficient in MILLS_SERIES.iter().rev() {
        series = series.times_plus(t, coefficient, fused);
    }
    series * inverse
}

/// F(x) = 1 − exp(−eˣ).
#[inline(always)]
fn gumbel(x: f64, fused: bool) -> Point {
    let u = (if x < 5.5 { x } else { 5.5 }).exp_of_negative(fused);
    let above = (-u).exp_of_negative(fused);
    let series = u * (1.0 - u * (0.5 - u * (1.0 / 6.0 - u * (1.0 / 24.0 - u * (1.0 / 120.0 - u * (1.0 / 720.0))))));
    Point { below: if u < 0.01 { series } else { 1.0 - above }, above, density: u * above, bend: 1.0 - u }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_link_has_the_tails_and_the_slopes_of_its_formula() {
        let normal = |x: f64| 0.5 * libm::erfc(-x / 2_f64.sqrt());
        for x in (-45..=45).map(|step| f64::from(step) / 9.0) {
            for (link, below, above) in [
                (Link::Logit, 1.0 / (1.0 + (-x).exp()), 1.0 / (1.0 + x.exp())),
                (Link::Probit, normal(x), normal(-x)),
                (Link::Cloglog, -(-x.exp()).exp_m1(), (-x.exp()).exp()),
                (Link::Loglog, (-(-x).exp()).exp(), -(-(-x).exp()).exp_m1()),
            ] {
                let [before, at, after] = [-1e-6, 0.0, 1e-6].map(|step| link.at(x + step, false));
                assert!((at.below / below - 1.0).abs() < 1e-11 && (at.above / above - 1.0).abs() < 1e-11, "{link:?}");
                assert!(((after.below - before.below) / 2e-6 - at.density).abs() < 1e-7, "{link:?} at {x}");
                assert!(((after.density / before.density).ln() / 2e-6 - at.bend).abs() < 1e-5, "{link:?} at {x}");
            }
        }
    }
}
