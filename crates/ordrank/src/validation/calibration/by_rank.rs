//! For each rank, the bars on its probability that its own rows pass at each rate (Mondrian conformal prediction).

use serde::{Deserialize, Serialize};

use super::{HeldOut, bars, effective_size};
use crate::format::deflated;

/// The share of a rank's rows that each of its bars may miss, in thousandths.
fn misses() -> impl Iterator<Item = f64> {
    (1..50).chain((50..1000).step_by(10)).map(|thousandths| f64::from(thousandths) / 1000.0)
}

/// The final model is unlike the folds' if it misses a larger share of a rank's rows than they did, by this much.
const UNLIKE: f64 = 0.03;

/// A held-out row, with the probability of its truth under its fold's model and under the final one.
pub(crate) struct Witness {
    pub rank: usize,
    pub weight: f64,
    pub unseen: f64,
    pub seen: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ByRank {
    /// One for each of `misses`, rank after rank.
    #[serde(with = "deflated")]
    bars: Vec<u16>,
    /// The number of independent, equally weighted observations that each rank's held-out rows amount to.
    observations: Vec<f64>,
}

impl ByRank {
    /// No bar is kept for a higher rate.
    pub(crate) const HIGHEST_RATE: f64 = 0.999;

    /// `of_truth` has the probability that each held-out row gave its true rank.
    pub(super) fn fit(held_out: &HeldOut<'_>, of_truth: &[f64], ranks: usize) -> Self {
        let mut members = vec![Vec::new(); ranks];
        held_out.ranks.iter().enumerate().for_each(|(row, &rank)| members[usize::from(rank)].push(row));
        let mut table = Self { bars: Vec::new(), observations: Vec::new() };
        for rows in members {
            let observations = effective_size(held_out, rows.iter().copied());
            let weighted = rows.iter().map(|&row| (of_truth[row], held_out.frequencies[row])).collect();
            table.bars.extend(bars::quantiles(weighted, observations, misses()).map(bars::encode));
            table.observations.push((observations * 1e3).round() / 1e3);
        }
        table
    }

    /// Lowers the bars that the final model misses more often than the folds did, to where its own rows meet the rate.
    pub(crate) fn lower(&mut self, mut witnesses: Vec<Witness>) {
        witnesses.sort_by_key(|row| row.rank);
        for rows in witnesses.chunk_by(|a, b| a.rank == b.rank) {
            let (count, total) = (misses().count(), rows.iter().map(|row| row.weight).sum::<f64>());
            let codes = &mut self.bars[rows[0].rank * count..][..count];
            let own = bars::quantiles(rows.iter().map(|row| (row.seen, row.weight)).collect(), f64::INFINITY, misses());
            for (code, own) in codes.iter_mut().zip(own) {
                let bar = bars::decode(*code);
                let excess = |row: &Witness| row.weight * (f64::from(row.seen < bar) - f64::from(row.unseen < bar));
                if own < bar && rows.iter().map(excess).sum::<f64>() > UNLIKE * total {
                    *code = bars::encode(own);
                }
            }
            // A higher rate never has a higher bar.
            (1..count).rev().for_each(|at| codes[at - 1] = codes[at - 1].min(codes[at]));
        }
    }

    /// The highest bar that the rows of `rank` pass at this `rate`, or at the next higher one that is kept.
    pub(crate) fn bar(&self, rank: usize, rate: f64) -> f64 {
        let allowed = misses().take_while(|&missed| missed <= 1.0 - rate + 1e-9).count();
        allowed.checked_sub(1).map_or(0.0, |at| bars::decode(self.bars[rank * misses().count() + at]))
    }

    pub(crate) fn observations(&self, rank: usize) -> f64 {
        self.observations[rank]
    }

    /// With fewer observations than this, only a bar of zero promises the `rate`.
    pub(crate) fn fewest_for(rate: f64) -> f64 {
        let missed = misses().take_while(|&missed| missed <= 1.0 - rate + 1e-9).last().unwrap_or(0.0);
        1.0 / missed - 1.0 - 1e-6
    }

    pub(super) fn is_sound(&self, ranks: usize) -> bool {
        self.bars.len() == ranks * misses().count()
            && self.observations.len() == ranks
            && self.observations.iter().all(|count| (0.0..1e30).contains(count))
    }
}
