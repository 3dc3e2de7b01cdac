//! Conformal ranges of ranks.
//!
//! A row's range runs from its prediction out to every rank whose probability reaches a bar. Lowering the bar
//! only widens the range, so each held-out row has a highest bar that still covers its truth, and a quantile
//! of those bars covers new rows at the wanted rate.

use serde::{Deserialize, Serialize};

use super::{HeldOut, bars, effective_size};
use crate::format::deflated;

/// Levels are rounded up to a multiple of one over this.
const GRID: usize = 1000;
/// A bar that no probability reaches.
pub(crate) const OUT_OF_REACH: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Intervals {
    /// The bar that misses at most `i / GRID` of the rows.
    #[serde(with = "deflated")]
    bars: Vec<f64>,
}

impl Intervals {
    /// The highest bar at which a row's range holds its truth.
    pub(super) fn highest_bar(probabilities: &[f64], truth: usize, prediction: usize) -> f64 {
        let beyond = if truth < prediction { &probabilities[..=truth] } else { &probabilities[truth..] };
        if truth == prediction { OUT_OF_REACH } else { beyond.iter().copied().fold(0.0, f64::max) }
    }

    /// From the [`highest_bar`](Self::highest_bar) of each held-out row.
    pub(super) fn fit(held_out: &HeldOut<'_>, highest: &[f64]) -> Self {
        let rows = highest.iter().copied().zip(held_out.frequencies.iter().copied()).collect();
        let misses = (0..GRID).map(|misses| misses as f64 / GRID as f64);
        let rounded = |bar: f64| if bar < OUT_OF_REACH { bars::decode(bars::encode(bar)) } else { bar };
        Self { bars: bars::quantiles(rows, effective_size(held_out, 0..highest.len()), misses).map(rounded).collect() }
    }

    /// `level` lies between 0 and 1.
    pub(crate) fn bar(&self, level: f64) -> f64 {
        self.bars[(((1.0 - level) * GRID as f64 + 1e-9) as usize).min(GRID - 1)]
    }

    pub(super) fn is_sound(&self) -> bool {
        self.bars.len() == GRID
    }
}
