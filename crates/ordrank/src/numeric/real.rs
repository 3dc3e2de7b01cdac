//! The two precisions of kernels and networks: `f32` to train, `f64` to predict.

use std::ops::{Add, Mul, Neg, Sub};

/// Everything here inlines to plain arithmetic, so that loops over it are vectorised.
/// `fused` says whether the processor has a fused multiply-add, without which it would be a slow call.
pub(crate) trait Real:
    Copy
    + Default
    + Send
    + Sync
    + Into<f64>
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    fn of(value: f64) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn times_plus(self, factor: Self, addend: Self, fused: bool) -> Self;
    fn exp_of_negative(self, fused: bool) -> Self;
}

macro_rules! real {
    ($real:ident, lowest exponent $lowest:literal, series up to $degree:literal) => {
        impl Real for $real {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn times_plus(self, factor: Self, addend: Self, fused: bool) -> Self {
                if fused { self.mul_add(factor, addend) } else { self * factor + addend }
            }

            /// eˣ = 2ⁿ eʳ with a whole n and a small r. The floor keeps products of results clear of slow subnormals.
            #[inline(always)]
            fn exp_of_negative(self, fused: bool) -> Self {
                // Adding this leaves a number's nearest integer in the low bits.
                const ROUNDER: $real = 1.5 * (1_u64 << ($real::MANTISSA_DIGITS - 1)) as $real;
                let x = if self > $lowest { self } else { $lowest };
                let rounded = x.times_plus(std::$real::consts::LOG2_E, ROUNDER, fused);
                let rest = (rounded - ROUNDER).times_plus(-std::$real::consts::LN_2, x, fused);
                let mut series = Self::of(INVERSE_FACTORIALS[$degree]);
                for &coefficient in INVERSE_FACTORIALS[..$degree].iter().rev() {
                    series = series.times_plus(rest, Self::of(coefficient), fused);
                }
                Self::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << ($real::MANTISSA_DIGITS - 1)))
            }
        }
    };
}
real!(f32, lowest exponent -50.0, series up to 7);
real!(f64, lowest exponent -200.0, series up to 11);

const INVERSE_FACTORIALS: [f64; 12] = {
    let (mut values, mut n) = ([1.0; 12], 1);
    while n < values.len() {
        values[n] = values[n - 1] / n as f64;
        n += 1;
    }
    values
};

/// Unlike `clamp` this turns NaN into a number, and it compiles to two instructions.
#[inline(always)]
pub(crate) fn confine(x: f32, low: f32, high: f32) -> f32 {
    let x = if x > low { x } else { low };
    if x < high { x } else { high }
}

/// eˣ to six digits for |x| ≤ 30, and constant beyond, which is all that a sigmoid needs. It takes either sign, is
/// quicker than [`Real::exp_of_negative`], and gives the same bits on every processor.
#[inline(always)]
pub(crate) fn bounded_exp(x: f32) -> f32 {
    // Adding 1.5·2²³ rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = confine(x, -30.0, 30.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let square = r * r;
    let series = (1.0 + r)
        + square * ((0.5 + r * (1.0 / 6.0)) + square * (1.0 / 24.0 + r * (1.0 / 120.0) + square * (1.0 / 720.0)));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}
