//! Vectors in lines of eight numbers, with arithmetic that the compiler turns into vector instructions.

use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use crate::numeric::real::{Real, confine};

pub(super) const LANES: usize = 8;

/// Adding this leaves the nearest whole number in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Line(pub [f32; LANES]);

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Line {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::of(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $operator<Line> for f32 {
            type Output = Line;

            #[inline(always)]
            fn $method(self, other: Line) -> Line {
                Line::splat(self).$method(other)
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Line {
    #[inline(always)]
    pub fn of(lane: impl Fn(usize) -> f32) -> Self {
        let mut line = Self::default();
        for at in 0..LANES {
            line.0[at] = lane(at);
        }
        line
    }

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self::of(|lane| if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::of(|lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::of(|lane| self.0[lane].sqrt())
    }

    #[inline(always)]
    pub fn times_plus(self, factor: Self, addend: Self, fused: bool) -> Self {
        Self::of(|lane| self.0[lane].times_plus(factor.0[lane], addend.0[lane], fused))
    }

    /// Adds the products of `a` and `b`, which are whole pairs of lines, lane by lane.
    #[inline(always)]
    pub fn add_products(mut self, a: &[Self], b: &[Self], fused: bool) -> Self {
        for (a, b) in a.as_chunks::<2>().0.iter().zip(b.as_chunks::<2>().0) {
            self = a[1].times_plus(b[1], a[0].times_plus(b[0], self, fused), fused);
        }
        self
    }

    /// The sum of each line, in a lane of its own. Each stage is opaque, so that it becomes horizontal additions.
    #[inline(always)]
    pub fn sums(lines: &[Self; LANES]) -> Self {
        let fold = |Self(a): Self, Self(b): Self| {
            Self([a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]])
                + Self([a[4], a[5], a[6], a[7], b[4], b[5], b[6], b[7]])
        };
        let [a, b, c, d, e, f, g, h] = *black_box(lines);
        let [a, b, c, d] = *black_box(&[fold(a, e), fold(b, f), fold(c, g), fold(d, h)]);
        let [first, last] = *black_box(&[a.pairs(b), c.pairs(d)]);
        first.pairs(last)
    }

    /// The sums of neighbours, in the order of a horizontal addition.
    #[inline(always)]
    fn pairs(self, other: Self) -> Self {
        let (Self(a), Self(b)) = (self, other);
        Self([a[0], a[2], b[0], b[2], a[4], a[6], b[4], b[6]]) + Self([a[1], a[3], b[1], b[3], a[5], a[7], b[5], b[7]])
    }

    /// For each lane, the number of lanes with the same key. It is opaque that both sides are the same keys, or the
    /// compiler would leave out the diagonal and with it the vectors.
    #[inline(always)]
    pub fn repeats(keys: &[u32; LANES]) -> Self {
        let (mut counts, keys, others) = ([0; LANES], black_box(keys), black_box(keys));
        for &other in others {
            for lane in 0..LANES {
                counts[lane] += i32::from(keys[lane] == other);
            }
        }
        let counts = black_box(&counts);
        Self::of(|lane| counts[lane] as f32)
    }
}

/// 1 / (1 + eˣ) to within 0.0005, which is ample for a gradient.
#[inline(always)]
pub(super) fn falling_sigmoid(x: f32) -> f32 {
    let power = confine(std::f32::consts::LOG2_E * x, -30.0, 30.0);
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    // 2ʳ is nearly (c + r) / (c − r) for r within ±½, so one division serves both it and the sigmoid.
    let (up, down) = (2.907 + rest, 2.907 - rest);
    down / (down + f32::from_bits(up.to_bits().wrapping_add(rounded.to_bits() << 23)))
}

/// The lines that hold this many numbers.
pub(super) fn lines(numbers: usize) -> usize {
    numbers.div_ceil(LANES)
}

pub(super) fn values(lines: &[Line]) -> &[f32] {
    bytemuck::cast_slice(lines)
}

pub(super) fn values_mut(lines: &mut [Line]) -> &mut [f32] {
    bytemuck::cast_slice_mut(lines)
}

#[inline]
pub(super) fn fill(lines: &mut [Line], values: impl Iterator<Item = f32>) {
    values_mut(lines).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sigmoid_is_close() {
        for x in (-3000..3000).map(|step| step as f32 / 61.0).chain([-1e30, 1e30]) {
            assert!((f64::from(falling_sigmoid(x)) - crate::numeric::sigmoid(-f64::from(x))).abs() < 5e-4, "{x}");
        }
    }
}
