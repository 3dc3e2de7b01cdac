//! The step functions as part of an ONNX graph: each is a tree that searches its edges.

use super::StumpModel;
use crate::onnx::{Branch, Tensor, TreeEnsemble};

pub(super) fn margins<'g>(model: &StumpModel, x: Tensor<'g>) -> Tensor<'g> {
    let mut trees = TreeEnsemble::default();
    for steps in &model.columns {
        let sides = [search(&mut trees, steps.column, &steps.edges, &steps.heights), trees.leaf(steps.missing)];
        let root = trees.at_most(steps.column, f64::INFINITY, false, sides);
        trees.add(root);
    }
    trees.scores(x, model.thresholds.len()).less_thresholds(&model.thresholds)
}

fn search(trees: &mut TreeEnsemble<'_>, column: usize, edges: &[f64], heights: &[f64]) -> Branch {
    if edges.is_empty() {
        return trees.leaf(heights[0]);
    }
    let middle = edges.len() / 2;
    let below = search(trees, column, &edges[..middle], &heights[..=middle]);
    let above = search(trees, column, &edges[middle + 1..], &heights[middle + 1..]);
    trees.at_most(column, edges[middle], false, [below, above])
}
