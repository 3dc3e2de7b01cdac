//! Trees in the one shape that explanations read.

use std::ops::Range;

use crate::Row;

/// A model whose mean margin is a constant and a sum of trees.
pub(crate) trait Trees: Sync {
    fn constant(&self) -> f64;

    fn count(&self) -> usize;

    /// The root comes first, and a parent before its children.
    fn nodes(&self, tree: usize) -> Vec<Node>;

    /// Writes, for each node below a test on a column, the share of `row` that the test sends to it.
    fn follow(&self, tree: usize, row: Row<'_>, shares: &mut [f64]);
}

#[derive(Clone)]
pub(crate) struct Node {
    pub parent: usize,
    pub edge: Edge,
    /// Zero unless it is a leaf.
    pub value: f64,
}

/// How a node is reached from its parent.
#[derive(Clone)]
pub(crate) enum Edge {
    Column {
        column: usize,
        training_share: f64,
    },
    /// By the questions at these cuts, whatever the row.
    Cuts(Range<usize>),
}

impl Node {
    pub(crate) const ROOT: Self = Self { parent: 0, edge: Edge::Cuts(0..usize::MAX), value: 0.0 };
}
