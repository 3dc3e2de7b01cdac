//! The trained trees, as plain data.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::numeric::thresholds;

/// What sends a question to the left child.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    /// A number up to and including `limit`.
    AtMost { column: u32, limit: f64, missing_left: bool },
    /// One of these levels, which rise. A missing category goes right.
    Among { column: u32, levels: Arc<[u32]> },
    /// A cut below this one. Only the joint form asks it.
    CutBelow { cut: u32 },
}

/// A node's cover is the weight of the training rows that reach it. All of them pass to both sides of a cut.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Leaf {
        value: f32,
        cover: f32,
    },
    Split {
        test: Test,
        /// The left child, which comes after this node. The right child is the next after it.
        left: u32,
        /// By how much the split lowered the training loss, to second order.
        gain: f32,
        cover: f32,
    },
}

/// The root comes first.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

/// The margin at cut `k` is the sum of one leaf from each tree, minus `thresholds[k]`.
pub(super) struct Forest {
    pub joint: bool,
    pub thresholds: Vec<f64>,
    pub trees: Vec<Tree>,
}

/// The tests of some trees, each listed once. Large forests ask the same few many times.
pub(super) struct Tests<'a> {
    /// By rising column, and those on the cut last.
    pub distinct: Vec<&'a Test>,
    /// The mean gain of each.
    pub gains: Vec<f32>,
    /// The place among them of each split's test, tree after tree.
    pub picks: Vec<u32>,
}

impl<'a> Tests<'a> {
    pub(super) fn of(trees: &'a [Tree]) -> Self {
        let key = |test: &'a Test| match *test {
            Test::AtMost { column, limit, missing_left } => (column, limit.to_bits(), missing_left, &[][..]),
            Test::Among { column, ref levels } => (column, u64::MAX, false, &levels[..]),
            Test::CutBelow { cut } => (u32::MAX, cut.into(), false, &[][..]),
        };
        let (mut places, mut found) = (HashMap::new(), Vec::new());
        let pick = |(test, gain): (&'a Test, f32)| {
            let at = *places.entry(key(test)).or_insert_with(|| {
                found.push((test, found.len(), 0.0, 0.0));
                found.len() - 1
            });
            (found[at].2, found[at].3) = (found[at].2 + f64::from(gain), found[at].3 + 1.0);
            at
        };
        let picks: Vec<usize> = trees.iter().flat_map(Tree::splits).map(pick).collect();
        found.sort_unstable_by_key(|&(test, ..)| key(test));
        let mut sorted = vec![0; found.len()];
        (0..).zip(&found).for_each(|(place, &(_, at, ..))| sorted[at] = place);
        Self {
            distinct: found.iter().map(|&(test, ..)| test).collect(),
            gains: found.iter().map(|&(.., sum, count)| (sum / count) as f32).collect(),
            picks: picks.into_iter().map(|at| sorted[at]).collect(),
        }
    }
}

impl Test {
    pub(super) fn column(&self) -> Option<u32> {
        match *self {
            Self::AtMost { column, .. } | Self::Among { column, .. } => Some(column),
            Self::CutBelow { .. } => None,
        }
    }
}

impl Node {
    pub(super) fn cover(&self) -> f32 {
        let (Self::Leaf { cover, .. } | Self::Split { cover, .. }) = *self;
        cover
    }
}

impl Tree {
    /// Works out the covers of the splits.
    pub(super) fn with_covers_from_leaves(mut nodes: Vec<Node>) -> Self {
        for at in (0..nodes.len()).rev() {
            let (parents, below) = nodes.split_at_mut(at + 1);
            if let Node::Split { test, left, cover, .. } = &mut parents[at] {
                let [left, right] = [0, 1].map(|side| below[*left as usize + side - at - 1].cover());
                *cover = if test.column().is_some() { left + right } else { left };
            }
        }
        nodes.shrink_to_fit();
        Self { nodes }
    }

    /// The test and the gain of each split.
    pub(super) fn splits(&self) -> impl Iterator<Item = (&Test, f32)> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Leaf { .. } => None,
            Node::Split { test, gain, .. } => Some((test, *gain)),
        })
    }
}

impl Forest {
    /// One forest whose margins are the mean of those of `forests`.
    pub(super) fn average(forests: Vec<Self>) -> Self {
        let (count, joint) = (forests.len(), forests[0].joint);
        let thresholds = thresholds::average(forests.iter().map(|forest| &forest.thresholds[..]));
        let mut trees: Vec<Tree> = forests.into_iter().flat_map(|forest| forest.trees).collect();
        for node in trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
            if let Node::Leaf { value, .. } = node {
                *value /= count as f32;
            }
        }
        Self { joint, thresholds, trees }
    }

    /// The number of separate values that a tree can give a row.
    pub(super) fn planes(&self) -> usize {
        if self.joint { self.thresholds.len() } else { 1 }
    }
}
