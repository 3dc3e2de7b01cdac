//! The probabilities of a model that has its own, and the cost by which it then decides.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::onnx::pooled;
use crate::Extended;
use crate::cost::Vectors;
use crate::format::packed;
use crate::numeric::link::{Link, MILLS_CENTRE, MILLS_SERIES};
use crate::numeric::thresholds::nearest_rising;
use crate::numeric::vectors::add_scaled;
use crate::onnx::Tensor;

/// It keeps the log loss finite, and is too small to show beside the model's table.
const FLOOR: f64 = 1e-14;

/// P(y ≤ k) = F(−margin), pooled where the curves of two cuts cross.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Own {
    link: Link,
    /// What each prediction costs, for one true rank after another. It is empty where counting the yeses gives the
    /// rank of least expected cost.
    #[serde(with = "packed")]
    prices: Vec<f64>,
}

impl Own {
    /// The weights of the ranks are part of the cost, and rows with costs of their own give each rank their mean.
    pub(crate) fn new(link: Link, examples: &Extended<'_>, one_score: bool) -> Self {
        if one_score && link == link.mirrored() && examples.targets().is_symmetric() {
            return Self { link, prices: Vec::new() };
        }
        let ranks = examples.cuts() + 1;
        let (mut prices, mut totals) = (vec![0.0; ranks * ranks], vec![0.0; ranks]);
        for (row, rank) in (0..examples.rows()).map(|row| (row, examples.rank(row))) {
            if totals[rank] == 0.0 || examples.targets().has_own_costs() {
                add_scaled(&mut prices[rank * ranks..][..ranks], examples.weight(row), examples.costs(row));
                totals[rank] += examples.frequency(row);
            }
        }
        for (prices, total) in prices.chunks_mut(ranks).zip(totals).filter(|&(_, total)| total > 0.0) {
            prices.iter_mut().for_each(|price| *price /= total);
        }
        Self { link, prices }
    }

    /// The cost that it decides by, unless it counts the yeses.
    pub(crate) fn costs(&self) -> Option<Vectors> {
        (!self.prices.is_empty()).then(|| Vectors::square(self.prices.clone()))
    }

    pub(super) fn is_sound(&self, ranks: usize) -> bool {
        [0, ranks * ranks].contains(&self.prices.len())
            && self.prices.iter().all(|price| (0.0..=f64::MAX).contains(price))
    }

    pub(super) fn probabilities(&self, margins: &[f64], out: &mut [f64]) {
        let cuts = margins.len();
        out.iter_mut().zip(margins).for_each(|(at_most, margin)| *at_most = self.link.at(-margin, false).below);
        if !out[..cuts].is_sorted() {
            let pooled = nearest_rising(out[..cuts].iter().copied());
            out[..cuts].copy_from_slice(&pooled);
        }
        out[cuts] = 1.0;
        (1..=cuts).rev().for_each(|rank| out[rank] -= out[rank - 1]);
        out.iter_mut().for_each(|probability| *probability = probability.max(FLOOR));
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|probability| *probability /= total);
    }

    pub(super) fn onnx<'g>(&self, margins: Tensor<'g>, cuts: usize) -> Tensor<'g> {
        let (graph, margins) = (margins.graph, margins.clamp(-200.0, 200.0));
        let at_most = match self.link {
            Link::Logit => (margins.exp() + 1.0).recip(),
            Link::Cloglog => -(-(-margins).exp()).exp() + 1.0,
            Link::Loglog => (-margins.exp()).exp(),
            // Runtimes have the error function only in single precision.
            Link::Probit => {
                let inverse = (margins.abs() + MILLS_CENTRE).recip();
                let t = inverse * (-2.0 * MILLS_CENTRE) + 1.0;
                let series = MILLS_SERIES.iter().rev().fold(graph.scalar(0.0), |sum, &next| sum * t + next);
                let tail = (margins * margins * -0.5).exp() * series * inverse / TAU.sqrt();
                margins.above(0.0).choose(tail, -tail + 1.0)
            }
        };
        let at_most = at_most.in_blocks(cuts * cuts, |at_most| pooled(at_most, cuts));
        let steps = graph.join(&[at_most, at_most.filled(1.0, 1)]) - graph.join(&[at_most.filled(0.0, 1), at_most]);
        steps.max(FLOOR) / steps.max(FLOOR).row_sums()
    }
}
