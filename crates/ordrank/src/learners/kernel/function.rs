//! The kernel functions, each a sum over the columns and a last step.

use serde::{Deserialize, Serialize};

use crate::numeric::real::Real;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub(super) enum Kernel {
    /// −‖x − y‖₂
    Perceptron,
    /// −‖x − y‖₁
    Stump,
    /// exp(−gamma ‖x − y‖₂²)
    Gaussian { gamma: f64 },
    /// exp(−gamma ‖x − y‖₁)
    Laplacian { gamma: f64 },
    /// (gamma ⟨x, y⟩ + coef0)^degree
    Polynomial { gamma: f64, coef0: f64, degree: u8 },
    /// ⟨x, y⟩
    Linear,
}

/// What is summed over the columns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    SquaredDifference,
    AbsoluteDifference,
    Product,
}

impl Kernel {
    #[inline(always)]
    pub(super) fn term(self) -> Term {
        match self {
            Self::Perceptron | Self::Gaussian { .. } => Term::SquaredDifference,
            Self::Stump | Self::Laplacian { .. } => Term::AbsoluteDifference,
            Self::Polynomial { .. } | Self::Linear => Term::Product,
        }
    }

    /// Turns sums into kernel values.
    #[inline(always)]
    pub(super) fn finish<T: Real>(self, sums: &mut [T], fused: bool) {
        match self {
            Self::Perceptron => sums.iter_mut().for_each(|sum| *sum = -sum.sqrt()),
            Self::Stump => sums.iter_mut().for_each(|sum| *sum = -*sum),
            Self::Gaussian { gamma } | Self::Laplacian { gamma } => {
                let rate = T::of(-gamma);
                for sum in sums {
                    *sum = (rate * *sum).exp_of_negative(fused);
                }
            }
            Self::Polynomial { gamma, coef0, degree } => {
                for chunk in sums.chunks_mut(64) {
                    let mut bases = [T::default(); 64];
                    bases.iter_mut().zip(&*chunk).for_each(|(base, &sum)| *base = T::of(gamma) * sum + T::of(coef0));
                    chunk.fill(T::of(1.0));
                    for _ in 0..degree {
                        chunk.iter_mut().zip(bases).for_each(|(power, base)| *power = *power * base);
                    }
                }
            }
            Self::Linear => {}
        }
    }
}

impl Term {
    /// `sum` with the term of one more column.
    #[inline(always)]
    pub(super) fn add<T: Real>(self, sum: T, x: T, y: T, fused: bool) -> T {
        match self {
            Self::SquaredDifference => (x - y).times_plus(x - y, sum, fused),
            Self::AbsoluteDifference => sum + (x - y).abs(),
            Self::Product => x.times_plus(y, sum, fused),
        }
    }
}
