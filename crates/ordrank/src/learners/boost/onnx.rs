//! The trees as part of an ONNX graph.

use super::forest::{Forest, Node, Test};
use crate::onnx::{Branch, Tensor, TreeEnsemble};

pub(super) fn margins<'g>(forest: &Forest, x: Tensor<'g>) -> Tensor<'g> {
    let mut trees = TreeEnsemble::default();
    for tree in &forest.trees {
        let mut branches = vec![Branch::default(); tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            branches[at] = match *node {
                Node::Leaf { value, .. } => trees.leaf(value.into()),
                Node::Split { ref test, left, .. } => {
                    let sides = [branches[left as usize], branches[left as usize + 1]];
                    match *test {
                        Test::AtMost { column, limit, missing_left } => {
                            trees.at_most(column as usize, limit, missing_left, sides)
                        }
                        Test::Among { column, ref levels } => trees.among(column as usize, levels, sides),
                        Test::CutBelow { cut } => trees.cut_below(cut as usize, sides),
                    }
                }
            };
        }
        trees.add(branches[0]);
    }
    trees.scores(x, forest.thresholds.len()).less_thresholds(&forest.thresholds)
}
