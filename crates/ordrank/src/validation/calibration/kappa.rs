//! The decision that maximises quadratic kappa.
//!
//! At the maximum κ, the best rank is the one nearest to μ + (m − μ) / κ, where m is the row's expected rank and μ the
//! mean rank. So there is one number to fit, and it is found as a fixed point.

use serde::{Deserialize, Serialize};

use super::HeldOut;
use crate::cost::Agreement;
use crate::onnx::Tensor;

/// Where next to nothing can be predicted, the stretch must stay finite.
const LEAST_KAPPA: f64 = 0.02;
const MOST_ROUNDS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kappa {
    /// How much each rank counts.
    weights: Vec<f64>,
    mean: f64,
    kappa: f64,
    /// The mean squared error that the decisions would have by chance.
    by_chance: f64,
    /// The lowest and the highest rank that had rows, if the scale runs on beyond them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ends: Option<[usize; 2]>,
}

impl Kappa {
    /// A decision that is yet to be fitted, for ranks that had these `shares` of the rows.
    pub(super) fn new(weights: Vec<f64>, shares: &[f64]) -> Self {
        let most = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let (lowest, highest) =
            (shares.iter().position(|&share| share > 0.0), shares.iter().rposition(|&share| share > 0.0));
        let ends = lowest.zip(highest).map(<[usize; 2]>::from).filter(|&ends| ends != [0, shares.len() - 1]);
        Self {
            weights: weights.iter().map(|weight| weight / most).collect(),
            mean: 0.0,
            kappa: 1.0,
            by_chance: 1.0,
            ends,
        }
    }

    /// `expected` has the [`expected_rank`](Self::expected_rank) of each held-out row.
    pub(super) fn fit(mut self, held_out: &HeldOut<'_>, expected: &[f64]) -> Self {
        let weight = |(&rank, frequency): (&u16, &f64)| frequency * self.weights[usize::from(rank)];
        let weights: Vec<f64> = held_out.ranks.iter().zip(held_out.frequencies).map(weight).collect();
        let truths = || held_out.ranks.iter().map(|&rank| f64::from(rank)).zip(weights.iter().copied());
        self.mean = truths().map(|(rank, weight)| rank * weight).sum::<f64>() / weights.iter().sum::<f64>();
        for _ in 0..MOST_ROUNDS {
            let pair = |((truth, weight), &expected)| ([truth, self.nearest(expected) as f64], weight);
            let found = Agreement::of(truths().zip(expected).map(pair));
            self.by_chance = Some(found.by_chance()).filter(|&error| error > 1e-12).unwrap_or(1.0);
            let kappa = (1.0 - found.cost()).max(LEAST_KAPPA);
            if (std::mem::replace(&mut self.kappa, kappa) - kappa).abs() < 1e-4 {
                break;
            }
        }
        self
    }

    pub(super) fn expected_rank(&self, probabilities: &[f64]) -> f64 {
        let weighted = || probabilities.iter().zip(&self.weights).map(|(probability, weight)| probability * weight);
        let total = weighted().sum::<f64>().max(f64::MIN_POSITIVE);
        weighted().enumerate().map(|(rank, share)| rank as f64 * share).sum::<f64>() / total
    }

    /// Where a row lies on the scale. Its rank is the nearest, and the lower one on a tie.
    pub(crate) fn position(&self, probabilities: &[f64]) -> f64 {
        self.stretched(self.expected_rank(probabilities))
    }

    pub(crate) fn decide(&self, probabilities: &[f64]) -> usize {
        self.nearest(self.expected_rank(probabilities))
    }

    /// [`decide`](Self::decide) as part of a graph.
    pub(crate) fn onnx<'g>(&self, probabilities: Tensor<'g>) -> Tensor<'g> {
        let (graph, ranks) = (probabilities.graph, self.weights.len());
        let weighted = probabilities * graph.vector(self.weights.iter().copied());
        let total = weighted.row_sums().max(f64::MIN_POSITIVE);
        let expected = (weighted * graph.vector((0..ranks).map(|rank| rank as f64))).row_sums() / total;
        let position = (expected - self.mean) / self.kappa + self.mean;
        let [lowest, highest] = self.ends.unwrap_or([0, ranks]);
        let edge = |rank: usize| match rank {
            _ if rank <= lowest => f64::MIN,
            _ if rank > highest => f64::MAX,
            _ => rank as f64 - 0.5,
        };
        position.above(graph.vector((1..ranks).map(edge))).as_number().sum(1)
    }

    /// What a squared step adds to 1 − κ.
    pub(crate) fn price_of_a_step(&self) -> f64 {
        1.0 / self.by_chance
    }

    pub(super) fn is_sound(&self, ranks: usize) -> bool {
        self.weights.len() == ranks
            && self.weights.iter().all(|weight| (0.0..=1.0).contains(weight))
            && (0.0..=ranks as f64).contains(&self.mean)
            && (LEAST_KAPPA..=1.0).contains(&self.kappa)
            && self.by_chance > 1e-12
    }

    fn stretched(&self, expected: f64) -> f64 {
        let position = (expected - self.mean) / self.kappa + self.mean;
        self.ends.map_or(position, |[lowest, highest]| position.max(lowest as f64 - 0.25).min(highest as f64 + 0.25))
    }

    fn nearest(&self, expected: f64) -> usize {
        ((self.stretched(expected) - 0.5).ceil() as usize).min(self.weights.len() - 1)
    }
}
