//! The [`Encoder`] as part of a graph.

use super::{Encoder, FARTHEST, Output};
use crate::onnx::Tensor;

impl Encoder {
    /// What [`encode`](Self::encode) writes; or unless `centred`, what [`encode_sparse`](Self::encode_sparse) gives.
    pub(crate) fn onnx<'g>(&self, x: Tensor<'g>, centred: bool) -> Tensor<'g> {
        let (graph, mut numbers, mut cases) = (x.graph, Vec::new(), Vec::new());
        for (column, output) in self.outputs() {
            match output {
                Output::Number { centre, spread, mean } => {
                    numbers.push((column, [mean, if centred { centre } else { 0.0 }, spread]));
                }
                Output::Level(level) => cases.push((column, level as f64)),
                Output::Missing => cases.push((column, f64::NAN)),
            }
        }
        if numbers.is_empty() {
            return x.indicators(&cases);
        }
        let [means, centres, spreads] = [0, 1, 2].map(|at| graph.vector(numbers.iter().map(|number| number.1[at])));
        let values = x.columns(numbers.iter().map(|number| number.0)).or_if_missing(means);
        let scaled = ((values - centres) / spreads).clamp(-FARTHEST, FARTHEST);
        if cases.is_empty() {
            return scaled;
        }
        let mut next = [0, numbers.len()];
        let place = |(_, output)| {
            let next = &mut next[usize::from(!matches!(output, Output::Number { .. }))];
            std::mem::replace(next, *next + 1)
        };
        graph.join(&[scaled, x.indicators(&cases)]).columns(self.outputs().map(place))
    }

    /// The inner product of each encoded row with `weights`, as one column.
    pub(crate) fn onnx_product<'g>(&self, x: Tensor<'g>, weights: &[f64]) -> Tensor<'g> {
        let weights = x.graph.matrix([weights.len(), 1], weights.iter().copied());
        x.in_blocks(self.width(), |x| self.onnx(x, true).dot(weights))
    }
}
