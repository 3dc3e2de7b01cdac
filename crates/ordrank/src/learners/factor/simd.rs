//! Arithmetic on whole lines. It is spelt out for AVX2, because the compiler vectorises these short loops only in part.
//!
//! Both kinds do the same operations in the same order, so every processor gives the same bits.

use super::lanes::{LANES, Line};

/// Adding this leaves the nearest whole number in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;

pub(super) trait Simd: Copy {
    fn splat(self, value: f32) -> Line;
    fn add(self, a: Line, b: Line) -> Line;
    fn sub(self, a: Line, b: Line) -> Line;
    fn mul(self, a: Line, b: Line) -> Line;
    fn div(self, a: Line, b: Line) -> Line;
    fn min(self, a: Line, b: Line) -> Line;
    fn max(self, a: Line, b: Line) -> Line;
    /// `a` times two to the power that lies in the lowest bits of `b`.
    fn scale(self, a: Line, b: Line) -> Line;
    fn sum(self, a: Line) -> f32;

    /// a + y · b
    #[inline(always)]
    fn add_scaled(self, a: Line, y: f32, b: Line) -> Line {
        self.add(a, self.mul(self.splat(y), b))
    }

    /// x · a + y · b
    #[inline(always)]
    fn mix(self, x: f32, a: Line, y: f32, b: Line) -> Line {
        self.add_scaled(self.mul(self.splat(x), a), y, b)
    }

    #[inline(always)]
    fn dot(self, a: &[Line], b: &[Line]) -> f32 {
        let mut sums = self.splat(0.0);
        for (&a, &b) in a.iter().zip(b) {
            sums = self.add(sums, self.mul(a, b));
        }
        self.sum(sums)
    }

    /// 1 / (1 + eˣ) to within 0.0005, which is ample for a gradient.
    #[inline(always)]
    fn falling_sigmoid(self, x: Line) -> Line {
        let (one, rounder) = (self.splat(1.0), self.splat(ROUNDER));
        let power = self.mul(self.splat(std::f32::consts::LOG2_E), x);
        let power = self.min(self.max(power, self.splat(-30.0)), self.splat(30.0));
        let rounded = self.add(power, rounder);
        let rest = self.sub(power, self.sub(rounded, rounder));
        let bend = self.mul(self.mul(rest, rest), self.add_scaled(self.splat(0.242_23), 0.055_92, rest));
        let of_rest = self.add(self.add_scaled(one, std::f32::consts::LN_2, rest), bend);
        self.div(one, self.add(one, self.scale(of_rest, rounded)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

macro_rules! lane_by_lane {
    ($($name:ident: $operation:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, a: Line, b: Line) -> Line {
            let operation: fn(f32, f32) -> f32 = $operation;
            Line(std::array::from_fn(|lane| operation(a.0[lane], b.0[lane])))
        }
    )*};
}

impl Simd for Portable {
    lane_by_lane! {
        add: |a, b| a + b;
        sub: |a, b| a - b;
        mul: |a, b| a * b;
        div: |a, b| a / b;
        min: |a, b| if a < b { a } else { b };
        max: |a, b| if a > b { a } else { b };
        scale: |a, b| f32::from_bits(a.to_bits().wrapping_add(b.to_bits() << 23));
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Line {
        Line([value; LANES])
    }

    #[inline(always)]
    fn sum(self, Line(a): Line) -> f32 {
        let quarter: [f32; 4] = std::array::from_fn(|lane| (a[lane] + a[lane + 8]) + (a[lane + 4] + a[lane + 12]));
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use x86::Avx2;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Line, Simd};

    /// Proof that the processor has AVX2.
    #[derive(Clone, Copy)]
    pub(in super::super) struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            is_x86_feature_detected!("avx2").then_some(Self(()))
        }
    }

    macro_rules! half_by_half {
        ($($name:ident: |$a:ident, $b:ident| $operation:expr;)*) => {$(
            #[inline(always)]
            fn $name(self, a: Line, b: Line) -> Line {
                // SAFETY: `self` proves AVX2, and a line is sixteen floats just as two registers are.
                unsafe {
                    let (a, b) = (transmute::<Line, [__m256; 2]>(a), transmute::<Line, [__m256; 2]>(b));
                    let low = { let ($a, $b) = (a[0], b[0]); $operation };
                    let high = { let ($a, $b) = (a[1], b[1]); $operation };
                    transmute::<[__m256; 2], Line>([low, high])
                }
            }
        )*};
    }

    impl Simd for Avx2 {
        half_by_half! {
            add: |x, y| _mm256_add_ps(x, y);
            sub: |x, y| _mm256_sub_ps(x, y);
            mul: |x, y| _mm256_mul_ps(x, y);
            div: |x, y| _mm256_div_ps(x, y);
            min: |x, y| _mm256_min_ps(x, y);
            max: |x, y| _mm256_max_ps(x, y);
            scale: |x, y| {
                let exponent = _mm256_slli_epi32::<23>(_mm256_castps_si256(y));
                _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(x), exponent))
            };
        }

        #[inline(always)]
        fn splat(self, value: f32) -> Line {
            // SAFETY: as in `half_by_half`.
            unsafe { transmute::<[__m256; 2], Line>([_mm256_set1_ps(value), _mm256_set1_ps(value)]) }
        }

        #[inline(always)]
        fn sum(self, a: Line) -> f32 {
            // SAFETY: as in `half_by_half`.
            unsafe {
                let [low, high] = transmute::<Line, [__m256; 2]>(a);
                let half = _mm256_add_ps(low, high);
                let quarter = _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps::<1>(half));
                let pair = _mm_add_ps(quarter, _mm_movehl_ps(quarter, quarter));
                _mm_cvtss_f32(_mm_add_ss(pair, _mm_movehdup_ps(pair)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = Line> {
        let line = |step: i32| Line(std::array::from_fn(|lane| step as f32 / 6.0 + (lane as f32).sin()));
        (-300..300).map(line).chain([-1e30, 1e30].map(|far| Portable.splat(far)))
    }

    #[test]
    fn the_sigmoid_is_close() {
        for (x, y) in samples().flat_map(|x| x.0.into_iter().zip(Portable.falling_sigmoid(x).0)) {
            assert!((f64::from(y) - crate::numeric::sigmoid(-f64::from(x))).abs() < 5e-4, "{x}");
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn avx2_changes_no_bit() {
        let Some(avx2) = Avx2::detect() else { return eprintln!("skipped: this processor has no AVX2") };
        for x in samples() {
            let y = Portable.falling_sigmoid(x);
            assert_eq!(avx2.falling_sigmoid(x).0, y.0);
            assert_eq!(avx2.dot(&[x, y], &[y, y]), Portable.dot(&[x, y], &[y, y]));
        }
    }
}
