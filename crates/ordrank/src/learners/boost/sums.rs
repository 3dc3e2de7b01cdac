//! A gradient and a Hessian as two fixed-point numbers in one word.
//!
//! One addition updates both. Being exact, the sums do not depend on their order or on threads, and the difference
//! of two histograms is exactly the histogram of the remaining rows.

use std::ops::{Add, AddAssign, Sub, SubAssign};

/// The gradient is in the high half. The Hessian is never negative, so the low half never borrows from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sums(i64);

impl Sums {
    pub(super) const ZERO: Self = Self(0);
    /// What the absolute gradients of all rows may add up to, with room left for rounding.
    pub(super) const CAPACITY: f64 = (1 << 30) as f64;

    #[inline(always)]
    pub(super) fn new(gradient: i32, hessian: i32) -> Self {
        Self(i64::from(gradient) << 32 | i64::from(hessian as u32))
    }

    #[inline(always)]
    pub(super) fn gradient(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub(super) fn hessian(self) -> i32 {
        self.0 as i32
    }
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Sums {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl std::iter::Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}
