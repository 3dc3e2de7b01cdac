//! Standardised inputs that keep the zeros of a sparse row.

use crate::transform::Output;
use crate::{Encoder, Row};

/// An [`Encoder`] that centres only the columns which lie far from zero, and so have few zeros to keep.
/// Leaving the others uncentred moves every score by one constant, and costs no precision.
#[derive(Clone, Debug)]
pub(super) struct Inputs {
    pub encoder: Encoder,
    is_centred: Vec<bool>,
    centred: Vec<usize>,
}

impl Inputs {
    pub fn new(encoder: Encoder) -> Self {
        let mut is_centred = Vec::new();
        for (column, output) in encoder.outputs() {
            is_centred.resize(column + 1, false);
            if let Output::Number { centre, spread, .. } = output {
                // The spread of a constant column is given as 1.
                is_centred[column] = centre.abs() > spread || (spread == 1.0 && centre != 0.0);
            }
        }
        let centred = (0..is_centred.len()).filter(|&column| is_centred[column]).collect();
        Self { encoder, is_centred, centred }
    }

    /// Calls `entry` with each input that is not zero, in the same order for a dense and a sparse row.
    #[inline]
    pub fn each(&self, row: Row<'_>, mut entry: impl FnMut(usize, f64)) {
        let mut unless_zero = |at: usize, value: f64| {
            if value != 0.0 {
                entry(at, value);
            }
        };
        for &column in &self.centred {
            self.encoder.encode_value(column, row.get(column), true, &mut unless_zero);
        }
        for (column, value) in row.entries().filter(|&(column, _)| !self.is_centred[column]) {
            self.encoder.encode_value(column, value, false, &mut unless_zero);
        }
    }

    /// What full centring would add to a score that is summed over [`each`](Self::each).
    pub fn remaining_offset(&self, weights: &[f64]) -> f64 {
        let terms = self.encoder.outputs().zip(self.encoder.offsets()).zip(weights);
        terms
            .filter(|(((column, _), _), _)| !self.is_centred[*column])
            .map(|((_, offset), weight)| offset * weight)
            .sum()
    }
}
