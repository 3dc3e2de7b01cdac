//! Conformal ranges of ranks.
//!
//! A row's range runs from its prediction out to every rank whose probability reaches a bar. Lowering the bar
//! only widens the range, so each held-out row has a highest bar that still covers its truth, and a quantile
//! of those bars covers new rows at the wanted rate.

use serde::{Deserialize, Serialize};

use super::{Calibration, HeldOut};
use crate::Rule;
use crate::format::packed;

/// Levels are rounded up to a multiple of one over this.
const GRID: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Intervals {
    /// The bar that misses at most `i / GRID` of the rows.
    #[serde(with = "packed")]
    bars: Vec<f64>,
}

impl Intervals {
    pub(super) fn fit(held_out: &HeldOut<'_>, calibration: &Calibration) -> Self {
        let mut probabilities = vec![0.0; calibration.ranks()];
        let highest_bar = |(margins, &rank): (&[f64], &u16)| {
            calibration.probabilities(margins, &mut probabilities);
            let (truth, prediction) = (usize::from(rank), Rule::Count.decode(margins));
            let beyond = if truth < prediction { &probabilities[..=truth] } else { &probabilities[truth..] };
            if truth == prediction { 2.0 } else { beyond.iter().copied().fold(0.0, f64::max) }
        };
        let bars = held_out.margins.chunks(calibration.ranks() - 1).zip(held_out.ranks).map(highest_bar);
        let mut rows: Vec<(f64, f64)> = bars.zip(held_out.frequencies.iter().copied()).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));

        // The new observation counts as one more, of the mean weight, and is taken to be missed.
        let seen: f64 = held_out.frequencies.iter().sum();
        let total = seen * (1.0 + 1.0 / held_out.observations);
        let (mut rows, mut missed, mut bar) = (rows.into_iter(), total - seen, 0.0);
        let bar_for = |misses: usize| {
            while missed <= total * misses as f64 / GRID as f64 * (1.0 + 1e-9)
                && let Some((next, weight)) = rows.next()
            {
                (bar, missed) = (next, missed + weight);
            }
            bar
        };
        Self { bars: (0..GRID).map(bar_for).collect() }
    }

    /// The lowest and the highest rank of one row's range. `level` lies between 0 and 1.
    pub(crate) fn range(&self, probabilities: &[f64], prediction: usize, level: f64) -> [usize; 2] {
        let bar = self.bars[(((1.0 - level) * GRID as f64 + 1e-9) as usize).min(GRID - 1)];
        let reaches = |probability: &f64| *probability >= bar;
        let (first, last) = (probabilities.iter().position(reaches), probabilities.iter().rposition(reaches));
        [first.map_or(prediction, |first| first.min(prediction)), last.map_or(prediction, |last| last.max(prediction))]
    }

    pub(super) fn is_sound(&self) -> bool {
        self.bars.len() == GRID
    }
}
