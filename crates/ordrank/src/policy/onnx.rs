//! Decisions and intervals as parts of a graph. A rank is a double here, and there is one for each row.

use super::decider::{Bars, Basis, Decider};
use crate::onnx::Tensor;

/// The graph's probabilities differ from the engine's in the last bits, which must not drop a row that is at a bar.
const JUST_UNDER: f64 = 1.0 - 1e-12;

impl Decider<'_> {
    /// [`decide`](Self::decide), from the count of the yeses.
    pub(crate) fn onnx<'g>(&self, counted: Tensor<'g>, probabilities: Tensor<'g>, ranks: usize) -> Tensor<'g> {
        let graph = counted.graph;
        let among = self.flag.as_ref().map_or(0..=ranks - 1, |flag| flag.others.clone());
        let [lowest, highest] = [*among.start() as f64, *among.end() as f64];
        let best = match &self.basis {
            Basis::Count => counted.clamp(lowest, highest),
            Basis::Kappa(kappa) => kappa.onnx(probabilities).clamp(lowest, highest),
            Basis::LeastCost(costs) => {
                let expected = probabilities.dot(graph.matrix([ranks; 2], costs.iter().flatten().copied()));
                let expected = expected.columns(among.clone());
                let is_least = expected.at_most(expected.least(1).with_axis(1) * (1.0 + 1e-12));
                is_least.choose(graph.vector(among.map(|rank| rank as f64)), highest).least(1)
            }
        };
        self.flag.as_ref().map_or(best, |flag| {
            let is_flagged = graph.scalar(flag.bar * JUST_UNDER).at_most(probabilities.columns([flag.rank]).sum(1));
            is_flagged.choose(flag.rank as f64, best)
        })
    }
}

impl Bars {
    /// [`range`](Self::range), from the count of the yeses.
    pub(crate) fn onnx<'g>(
        &self,
        counted: Tensor<'g>,
        probabilities: Tensor<'g>,
        prediction: Tensor<'g>,
    ) -> [Tensor<'g>; 2] {
        let graph = counted.graph;
        let reached = graph.vector(self.of_ranks.iter().map(|bar| bar * JUST_UNDER)).at_most(probabilities);
        let ranks = graph.vector((0..self.of_ranks.len()).map(|rank| rank as f64));
        let held = reached.choose(ranks, prediction.with_axis(1));
        let also = if self.holds_count { counted } else { prediction };
        [held.least(1).min(prediction).min(also), held.greatest(1).max(prediction).max(also)]
    }
}
