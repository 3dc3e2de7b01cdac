//! The linear score of a row of ordinary numbers, in one pass and without a division.

use multiversion::multiversion;

use crate::Encoder;
use crate::numeric::aligned::prefetch;
use crate::transform::{FARTHEST, Output};

const LANES: usize = 4;

/// For each run of columns: their centres, their slopes, and the inverses of their spreads. Zeros fill the last.
pub(super) struct Plain(Vec<[[f64; LANES]; 3]>);

impl Plain {
    /// `None` unless every column is a number, and none was ever missing.
    pub(super) fn new(encoder: &Encoder, weights: &[f64]) -> Option<Self> {
        let mut runs = vec![[[0.0; LANES]; 3]; weights.len().div_ceil(LANES)];
        for ((column, output), weight) in encoder.outputs().zip(weights) {
            let Output::Number { centre, spread, .. } = output else { return None };
            let [centres, slopes, inverses] = &mut runs[column / LANES];
            (centres[column % LANES], slopes[column % LANES]) = (centre, weight / spread);
            inverses[column % LANES] = spread.recip();
        }
        Some(Self(runs))
    }
}

/// `None` if a value is missing, or so far out that the encoder would bound it.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn score(plain: &Plain, values: &[f64]) -> Option<f64> {
    let ((whole, rest), mut last) = (values.as_chunks::<LANES>(), [0.0; LANES]);
    (0..LANES).for_each(|lane| last[lane] = rest.get(lane).copied().unwrap_or(0.0));
    let (mut sums, mut sizes) = ([0.0; LANES], [0.0; LANES]);
    let mut add = |[centres, slopes, inverses]: &[[f64; LANES]; 3], values: &[f64; LANES]| {
        // The rows that follow, which the processor is slow to guess.
        prefetch(values.as_ptr().wrapping_add(512));
        for lane in 0..LANES {
            sums[lane] += (values[lane] - centres[lane]) * slopes[lane];
            sizes[lane] += (values[lane] - centres[lane]).abs() * inverses[lane];
        }
    };
    plain.0.iter().zip(whole).for_each(|(run, values)| add(run, values));
    plain.0.get(whole.len()).inspect(|run| add(run, &last));
    let [sum, size] = [sums, sizes].map(|[a, b, c, d]| (a + c) + (b + d));
    (size <= FARTHEST && sum.is_finite()).then_some(sum)
}
