//! The forest, as TreeSHAP reads it.

use super::forest::{Forest, Node, Test};
use crate::Row;
use crate::model::trees::{self, Edge, Trees};

impl Trees for Forest {
    fn constant(&self) -> f64 {
        -self.thresholds.iter().sum::<f64>() / self.thresholds.len() as f64
    }

    fn count(&self) -> usize {
        self.trees.len()
    }

    fn nodes(&self, tree: usize) -> Vec<trees::Node> {
        let own = &self.trees[tree].nodes;
        let mut nodes = vec![trees::Node::ROOT; own.len()];
        for (parent, node) in own.iter().enumerate() {
            let (test, left) = match node {
                Node::Leaf { value, .. } => {
                    nodes[parent].value = f64::from(*value);
                    continue;
                }
                Node::Split { test, left, .. } => (test, *left as usize),
            };
            let covers = [left, left + 1].map(|child| f64::from(own[child].cover()).max(f64::MIN_POSITIVE));
            let edges = match *test {
                Test::CutBelow { cut } => [0..cut as usize, cut as usize..usize::MAX].map(Edge::Cuts),
                Test::AtMost { column, .. } | Test::Among { column, .. } => covers.map(|cover| Edge::Column {
                    column: column as usize,
                    training_share: cover / (covers[0] + covers[1]),
                }),
            };
            (left..).zip(edges).for_each(|(child, edge)| nodes[child] = trees::Node { parent, edge, value: 0.0 });
        }
        nodes
    }

    fn follow(&self, tree: usize, row: Row<'_>, shares: &mut [f64]) {
        for node in &self.trees[tree].nodes {
            let Node::Split { test, left, .. } = node else { continue };
            let value = test.column().map_or(f64::NAN, |column| row.get(column as usize));
            let goes_left = match test {
                Test::AtMost { limit, missing_left, .. } => value <= *limit || (value.is_nan() && *missing_left),
                Test::Among { levels, .. } => !value.is_nan() && levels.binary_search(&(value as u32)).is_ok(),
                Test::CutBelow { .. } => continue,
            };
            shares[*left as usize..][..2].copy_from_slice(&[f64::from(goes_left), f64::from(!goes_left)]);
        }
    }
}
