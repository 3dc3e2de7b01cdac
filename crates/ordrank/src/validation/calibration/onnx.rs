//! [`Calibration::probabilities`] as part of a graph.

use super::{Calibration, FLOOR};
use crate::onnx::Tensor;

impl Calibration {
    /// The probabilities of rows with these margins.
    pub(crate) fn onnx<'g>(&self, margins: Tensor<'g>) -> Tensor<'g> {
        let (graph, cuts) = (margins.graph, self.curves.len());
        if let Some(own) = &self.own {
            return own.onnx(margins, cuts);
        }
        let weight = |term: usize| graph.vector(self.curves.iter().map(|curve| curve[term]));
        let own = (margins / self.unit).clamp(-1e6, 1e6);
        let mean = (margins.row_sums() / cuts as f64 / self.unit).clamp(-1e6, 1e6);
        let near = own.clamp(-1.0, 1.0);
        let log_odds = weight(0) + weight(1) * near + weight(2) * (own - near) + weight(3) * mean;
        let at_most = (log_odds.exp() + 1.0).recip().in_blocks(cuts * cuts, |at_most| pooled(at_most, cuts));

        let steps = graph.join(&[at_most, at_most.filled(1.0, 1)]) - graph.join(&[at_most.filled(0.0, 1), at_most]);
        let shares = graph.vector(self.shares.iter().copied());
        let mixed = steps * (1.0 - self.caution) + shares * (self.caution + 1e3 * FLOOR);
        let floored = shares.above(0.0).choose(mixed, 0.0).max(FLOOR);
        floored / floored.row_sums()
    }
}

/// Pools the fractions in each row until they rise, without a loop: a pool's value is the least mean of a run from its
/// start, and no run from inside it or before it has a greater least mean.
pub(super) fn pooled(fractions: Tensor<'_>, count: usize) -> Tensor<'_> {
    let places = fractions.graph.vector((0..count).map(|place| place as f64));
    // The second axis is where a run starts, and the third is where it ends.
    let (lengths, sums) = (places - places.with_axis(1) + 1.0, fractions.running_sums());
    let means = (sums.with_axis(1) - (sums - fractions).with_axis(2)) / lengths.max(1.0);
    let is_run = lengths.above(0.0).as_number();
    let least = (means * is_run + (-is_run + 1.0)).least(2);
    (least.with_axis(2) * is_run).greatest(1)
}
