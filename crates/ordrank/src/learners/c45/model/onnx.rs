//! The tree as part of an ONNX graph. A row with a missing value goes down many branches, so every node's share is computed.

use super::{SUREST, Test, Tree, divide};
use crate::onnx::Tensor;

/// How a row gets from a node's parent to the node.
#[derive(Clone, Copy)]
struct Way {
    parent: usize,
    column: usize,
    /// Values above the first and up to the second take it.
    range: [f64; 2],
    /// Its share of a row that takes none of the parent's branches.
    share: f64,
}

pub(super) fn margins<'g>(tree: &Tree, x: Tensor<'g>, cuts: usize) -> Tensor<'g> {
    let (graph, count) = (x.graph, tree.nodes.len());
    // The root's parent lies beyond the nodes. No value takes the way to the root or to a side of a cut.
    let mut ways = vec![Way { parent: count, column: 0, range: [0.0; 2], share: 1.0 }; count];
    let (mut spans, mut leaves, mut leans) = (vec![0..cuts; count], Vec::new(), Vec::new());
    for (parent, node) in tree.nodes.iter().enumerate() {
        let span = spans[parent].clone();
        let Some((test, first)) = &node.split else {
            leaves.push(parent);
            leans.extend((0..cuts).map(|k| if span.contains(&k) { node.lean() } else { 0.0 }));
            continue;
        };
        for (branch, share) in tree.training_shares(test, *first).enumerate() {
            let way = |column, range| (Way { parent, column, range, share }, span.clone());
            (ways[first + branch], spans[first + branch]) = match *test {
                Test::Cut(k) => (Way { parent, ..ways[0] }, divide(&span, k)[branch].clone()),
                Test::Number { column, limit } => {
                    way(column, [[f64::NEG_INFINITY, limit], [limit, f64::INFINITY]][branch])
                }
                Test::Category { column, ref levels } => {
                    way(column, [-0.5, 0.5].map(|side| f64::from(levels[branch]) + side))
                }
            };
        }
    }
    let each = |of: fn(&Way) -> f64| graph.vector(ways.iter().map(of));
    let leans = x.in_blocks(count, |x| {
        let (values, parents) = (x.columns(ways.iter().map(|way| way.column)), || ways.iter().map(|way| way.parent));
        let taken = (values.above(each(|way| way.range[0])) & values.at_most(each(|way| way.range[1]))).as_number();
        let undecided = -taken.sum_into(parents(), count + 1).columns(parents()) + 1.0;
        let mut shares = taken + undecided * each(|way| way.share);
        // Each pass doubles the length of the path whose shares have been multiplied.
        let mut ancestors: Vec<usize> = parents().map(|parent| parent % count).collect();
        while ancestors.iter().any(|&ancestor| ancestor > 0) {
            shares = shares * shares.columns(ancestors.iter().copied());
            ancestors = ancestors.iter().map(|&ancestor| ancestors[ancestor]).collect();
        }
        shares.columns(leaves.iter().copied()).dot(graph.matrix([leaves.len(), cuts], leans))
    });
    // Twice the inverse hyperbolic tangent. The logarithm would lose the sign of a tiny lean.
    let leans = leans.clamp(-SUREST, SUREST);
    leans.abs().above(1e-6).choose(((leans + 1.0) / (-leans + 1.0)).ln(), leans * 2.0)
}
