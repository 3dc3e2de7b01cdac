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
    fn sqrt(self, a: Line) -> Line;
    /// The sum of each line, in a lane of its own.
    fn sums(self, lines: &[Line; LANES]) -> Line;
    /// For each lane, the number of lanes with the same key.
    fn crowds(self, keys: [u32; LANES]) -> Line;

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

    /// Adds the products of `a` and `b` to `sums`, lane by lane.
    #[inline(always)]
    fn add_products(self, mut sums: Line, a: &[Line], b: &[Line]) -> Line {
        for (&a, &b) in a.iter().zip(b) {
            sums = self.add(sums, self.mul(a, b));
        }
        sums
    }

    /// 1 / (1 + eˣ) to within 0.0005, which is ample for a gradient.
    #[inline(always)]
    fn falling_sigmoid(self, x: Line) -> Line {
        let (pivot, rounder) = (self.splat(2.907), self.splat(ROUNDER));
        let power = self.mul(self.splat(std::f32::consts::LOG2_E), x);
        let power = self.min(self.max(power, self.splat(-30.0)), self.splat(30.0));
        let rounded = self.add(power, rounder);
        let rest = self.sub(power, self.sub(rounded, rounder));
        // 2ʳ is nearly (c + r) / (c − r) for r within ±½, so one division serves both it and the sigmoid.
        let (up, down) = (self.add(pivot, rest), self.sub(pivot, rest));
        self.div(down, self.add(down, self.scale(up, rounded)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

macro_rules! lane_by_lane {
    ($($name:ident: $operation:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, a: Line, b: Line) -> Line {
            let operation: fn(f32, f32) -> f32 = $operation;
            Line::of(|lane| operation(a.0[lane], b.0[lane]))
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
    fn sqrt(self, a: Line) -> Line {
        Line(a.0.map(f32::sqrt))
    }

    #[inline(always)]
    fn sums(self, lines: &[Line; LANES]) -> Line {
        Line(lines.map(|Line(a)| ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]))))
    }

    #[inline(always)]
    fn crowds(self, keys: [u32; LANES]) -> Line {
        Line::of(|lane| keys.iter().map(|&key| u32::from(key == keys[lane])).sum::<u32>() as f32)
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use x86::Avx2;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{LANES, Line, Simd};

    /// Proof that the processor has AVX2.
    #[derive(Clone, Copy)]
    pub(in super::super) struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            is_x86_feature_detected!("avx2").then_some(Self(()))
        }
    }

    macro_rules! in_registers {
        ($($name:ident: |$($line:ident),*| $operation:expr;)*) => {$(
            #[inline(always)]
            fn $name(self, $($line: Line),*) -> Line {
                // SAFETY: `self` proves AVX2, and a line is eight floats just as a register is.
                unsafe {
                    $(let $line = transmute::<Line, __m256>($line);)*
                    transmute::<__m256, Line>($operation)
                }
            }
        )*};
    }

    impl Simd for Avx2 {
        in_registers! {
            sqrt: |x| _mm256_sqrt_ps(x);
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
            // SAFETY: as in `in_registers`.
            unsafe { transmute::<__m256, Line>(_mm256_set1_ps(value)) }
        }

        #[inline(always)]
        fn sums(self, lines: &[Line; LANES]) -> Line {
            // SAFETY: as in `in_registers`.
            unsafe {
                let [a, b, c, d, e, f, g, h] = transmute::<[Line; LANES], [__m256; LANES]>(*lines);
                let first = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
                let last = _mm256_hadd_ps(_mm256_hadd_ps(e, f), _mm256_hadd_ps(g, h));
                let low = _mm256_permute2f128_ps::<0x20>(first, last);
                let high = _mm256_permute2f128_ps::<0x31>(first, last);
                transmute::<__m256, Line>(_mm256_add_ps(low, high))
            }
        }

        #[inline(always)]
        fn crowds(self, keys: [u32; LANES]) -> Line {
            // SAFETY: as in `in_registers`.
            unsafe {
                let (keys, mut crowds) = (transmute::<[u32; LANES], __m256i>(keys), _mm256_setzero_si256());
                for mut others in [keys, _mm256_permute2x128_si256::<1>(keys, keys)] {
                    for _ in 0..LANES / 2 {
                        crowds = _mm256_sub_epi32(crowds, _mm256_cmpeq_epi32(keys, others));
                        others = _mm256_shuffle_epi32::<0b00_11_10_01>(others);
                    }
                }
                transmute::<__m256, Line>(_mm256_cvtepi32_ps(crowds))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = Line> {
        let line = |step: i32| Line::of(|lane| step as f32 / 6.0 + (lane as f32).sin());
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
            assert_eq!(avx2.sqrt(y).0, Portable.sqrt(y).0);
            let lines = std::array::from_fn(|lane| Portable.add_scaled(x, lane as f32, y));
            assert_eq!(avx2.sums(&lines).0, Portable.sums(&lines).0);
            let keys = x.0.map(|value| (3.0 * value) as i32 as u32);
            assert_eq!(avx2.crowds(keys).0, Portable.crowds(keys).0);
        }
    }
}
