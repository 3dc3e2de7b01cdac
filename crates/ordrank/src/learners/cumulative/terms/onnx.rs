//! The [`Terms`] as part of a graph.

use super::{Coding, Terms, Variable};
use crate::learners::cumulative::spline::Spline;
use crate::onnx::Tensor;

impl Terms {
    /// [`raw`](Self::raw) and then [`standardised`](Self::standardised).
    pub fn onnx<'g>(&self, x: Tensor<'g>) -> Tensor<'g> {
        let (graph, mut parts) = (x.graph, vec![x.filled(1.0, 1)]);
        for Variable { column, coding, spline, terms } in self.variables.iter().filter(|one| !one.terms.is_empty()) {
            let means = graph.vector(self.recipe.means[terms.clone()].iter().copied());
            parts.push(match (coding, spline) {
                (Coding::Levels(values), _) => {
                    let all = x.indicators(&Vec::from_iter(values.iter().map(|&value| (*column, value))));
                    all.columns(1..values.len()) + (-all.row_sums() + 1.0) * means
                }
                (_, Some(spline)) => {
                    let values = x.columns([*column]);
                    values.is_nan().choose(means, heights(spline, values.or_if_missing(0.0)))
                }
                _ => x.columns([*column]).or_if_missing(means),
            });
        }
        let mut raw = graph.join(&parts);
        let factor = |at: usize| raw.columns(self.products.iter().map(|factors| factors.get(at).copied().unwrap_or(0)));
        let depth = self.products.iter().map(Vec::len).max().unwrap_or(0);
        if let Some(products) = (0..depth).map(factor).reduce(|product, factor| product * factor) {
            raw = graph.join(&[raw, products]);
        }
        // These leave the constant at 1.
        let standards = || [[2.0, 1.0]].into_iter().chain(self.recipe.standards[1..].iter().copied());
        let [centres, factors] = [0, 1].map(|at| graph.vector(standards().map(|standard| standard[at])));
        (centres - raw) * factors
    }
}

/// Each function is the sum of what it rises in every interval up to the value, and beyond the ends.
fn heights<'g>(spline: &Spline, values: Tensor<'g>) -> Tensor<'g> {
    let (graph, width) = (values.graph, spline.width());
    let lengths = graph.vector(spline.knots.windows(2).map(|pair| pair[1] - pair[0]));
    let places = (values - graph.vector(spline.knots[..width].iter().copied())) / lengths;
    let s = places.clamp(0.0, 1.0);
    let beyond = [places.columns([0]).min(0.0), (places.columns([width - 1]) - 1.0).max(0.0)];
    let inside = (1..4).flat_map(|power| spline.pieces.iter().flatten().map(move |cubic| cubic[power]));
    let left = spline.pieces[0].iter().map(|cubic| cubic[1]);
    let right = spline.pieces[width - 1].iter().map(|[_, b, c, d]| b + 2.0 * c + 3.0 * d);
    let weights = graph.matrix([3 * width + 2, width], inside.chain(left).chain(right));
    graph.join(&[s, s * s, s * s * s, beyond[0], beyond[1]]).dot(weights)
}
