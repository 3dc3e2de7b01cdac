//! The tree, as TreeSHAP reads it.

use super::model::{Test, Tree, log_odds};
use crate::Row;
use crate::model::trees::{Edge, Node, Trees};

impl Trees for Tree {
    fn constant(&self) -> f64 {
        0.0
    }

    fn count(&self) -> usize {
        1
    }

    fn nodes(&self, _: usize) -> Vec<Node> {
        let mut nodes = vec![Node::ROOT; self.nodes.len()];
        for (parent, node) in self.nodes.iter().enumerate() {
            let Some((test, first)) = &node.split else {
                nodes[parent].value = log_odds(node.lean());
                continue;
            };
            for (branch, training_share) in self.training_shares(test, *first).enumerate() {
                let edge = match *test {
                    Test::Cut(k) => Edge::Cuts(if branch == 0 { 0..k } else { k..usize::MAX }),
                    Test::Number { column, .. } | Test::Category { column, .. } => {
                        Edge::Column { column, training_share }
                    }
                };
                nodes[first + branch] = Node { parent, edge, value: 0.0 };
            }
        }
        nodes
    }

    fn follow(&self, _: usize, row: Row<'_>, shares: &mut [f64]) {
        for (test, first) in self.nodes.iter().filter_map(|node| node.split.as_ref()) {
            let taken = test.branch(row);
            for (branch, training_share) in self.training_shares(test, *first).enumerate() {
                shares[first + branch] = taken.map_or(training_share, |taken| f64::from(taken == branch));
            }
        }
    }
}
