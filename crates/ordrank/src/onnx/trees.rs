//! Sums of binary trees, as one `TreeEnsemble` operator.
//!
//! Every split becomes "at most". The operator's own test for sets is avoided, because onnxruntime unrolls it into a
//! chain of splits with a copy of the subtree for each member; a set is looked up beforehand, as one more column.

use std::collections::BTreeMap;

use super::Tensor;
use super::graph::ML;
use super::proto::{Attribute, Constant, Type};

/// A leaf or a split of [`TreeEnsemble`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Branch {
    is_leaf: bool,
    at: usize,
}

/// What a split reads, in the order of the operator's columns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source<'a> {
    Number(usize),
    /// 0 for these levels of a column, and otherwise 1.
    Outside(usize, &'a [u32]),
    Cut,
}

struct Split<'a> {
    source: Source<'a>,
    limit: f64,
    missing_left: bool,
    sides: [Branch; 2],
}

/// Trees are built from their leaves up.
#[derive(Default)]
pub(crate) struct TreeEnsemble<'a> {
    leaves: Vec<f64>,
    splits: Vec<Split<'a>>,
    roots: Vec<usize>,
}

impl<'a> TreeEnsemble<'a> {
    pub(crate) fn leaf(&mut self, value: f64) -> Branch {
        self.leaves.push(value);
        Branch { is_leaf: true, at: self.leaves.len() - 1 }
    }

    /// Numbers up to and including `limit` go left.
    pub(crate) fn at_most(&mut self, column: usize, limit: f64, missing_left: bool, sides: [Branch; 2]) -> Branch {
        self.split(Split { source: Source::Number(column), limit, missing_left, sides })
    }

    /// These rising levels go left, and a missing one goes right.
    pub(crate) fn among(&mut self, column: usize, levels: &'a [u32], sides: [Branch; 2]) -> Branch {
        self.split(Split { source: Source::Outside(column, levels), limit: 0.5, missing_left: false, sides })
    }

    /// The cuts below `cut` go left.
    pub(crate) fn cut_below(&mut self, cut: usize, sides: [Branch; 2]) -> Branch {
        self.split(Split { source: Source::Cut, limit: cut as f64 - 0.5, missing_left: false, sides })
    }

    fn split(&mut self, split: Split<'a>) -> Branch {
        self.splits.push(split);
        Branch { is_leaf: false, at: self.splits.len() - 1 }
    }

    /// Adds the tree with this root to the sum.
    pub(crate) fn add(&mut self, mut root: Branch) {
        // The operator has no tree without a split.
        if root.is_leaf {
            let twin = self.leaf(self.leaves[root.at]);
            root = self.at_most(0, 0.0, false, [root, twin]);
        }
        self.roots.push(root.at);
    }

    /// The sum for each row: one column, or one for each of the `cuts` if any split asks for the cut.
    pub(crate) fn scores(self, x: Tensor<'_>, cuts: usize) -> Tensor<'_> {
        if self.roots.is_empty() {
            return x.filled(0.0, 1);
        }
        let mut places: BTreeMap<Source<'_>, i64> = self.splits.iter().map(|split| (split.source, 0)).collect();
        places.values_mut().zip(0..).for_each(|(place, at)| *place = at);
        let sources: Vec<Source<'_>> = places.keys().copied().collect();
        let graph = x.graph;
        let sum = |read| graph.node(&format!("{ML}.TreeEnsemble"), &[read], self.attributes(&places));
        if !places.contains_key(&Source::Cut) {
            return x.in_blocks(sources.len(), |x| sum(read(x, &sources)));
        }
        // Each row is asked once for each cut.
        let steps = (0..cuts).flat_map(|k| sources.iter().map(move |&source| (source, k as f64)));
        let steps = steps.map(|(source, k)| if source == Source::Cut { k } else { 0.0 });
        let steps = graph.matrix([cuts, sources.len()], steps);
        x.in_blocks(cuts * sources.len(), |x| {
            let questions = (read(x, &sources).with_axis(1) + steps).into_matrix();
            sum(questions).binary("Reshape", graph.integers([-1, cuts as i64]))
        })
    }

    fn attributes(&self, places: &BTreeMap<Source<'_>, i64>) -> Vec<Attribute> {
        let each = |name, of: &dyn Fn(&Split<'_>) -> i64| Attribute::integers(name, self.splits.iter().map(of));
        vec![
            Attribute::integer("n_targets", 1),
            Attribute::integers("tree_roots", self.roots.iter().map(|&root| root as i64)),
            Attribute::integers("leaf_targetids", self.leaves.iter().map(|_| 0)),
            Attribute::tensor("leaf_weights", Constant::doubles(self.leaves.iter().copied())),
            // Mode 0 is "at most".
            Attribute::tensor("nodes_modes", Constant::vector(Type::Byte, self.splits.iter().map(|_| [0]))),
            Attribute::tensor("nodes_splits", Constant::doubles(self.splits.iter().map(|split| split.limit))),
            each("nodes_featureids", &|split| places[&split.source]),
            each("nodes_missing_value_tracks_true", &|split| split.missing_left.into()),
            each("nodes_trueleafs", &|split| split.sides[0].is_leaf.into()),
            each("nodes_truenodeids", &|split| split.sides[0].at as i64),
            each("nodes_falseleafs", &|split| split.sides[1].is_leaf.into()),
            each("nodes_falsenodeids", &|split| split.sides[1].at as i64),
        ]
    }
}

/// One column for each of the sorted `sources`, with zeros for the cut.
fn read<'g>(x: Tensor<'g>, sources: &[Source<'_>]) -> Tensor<'g> {
    let (mut numbers, mut sets) = (Vec::new(), BTreeMap::<usize, Vec<&[u32]>>::new());
    for &source in sources {
        match source {
            Source::Number(column) => numbers.push(column),
            Source::Outside(column, levels) => sets.entry(column).or_default().push(levels),
            Source::Cut => {}
        }
    }
    let mut parts = Vec::from_iter((!numbers.is_empty()).then(|| x.columns(numbers)));
    parts.extend(sets.iter().map(|(&column, sets)| outside(x.columns([column]), sets)));
    parts.extend((sources.last() == Some(&Source::Cut)).then(|| x.filled(0.0, 1)));
    x.graph.join(&parts)
}

/// For one column of levels and each set, 0 where the set has the level and otherwise 1.
fn outside<'g>(levels: Tensor<'g>, sets: &[&[u32]]) -> Tensor<'g> {
    let (graph, mut named) = (levels.graph, sets.concat());
    named.sort_unstable();
    named.dedup();
    // The table's first row is for the levels that no set names.
    let is_named = levels.equals(graph.vector(named.iter().map(|&level| level.into()))).as_number();
    let row = is_named.dot(graph.vector((1..=named.len()).map(|row| row as f64))).cast(Type::Integer);
    let cells = named.iter().flat_map(|level| sets.iter().map(move |set| [set.binary_search(level).is_err().into()]));
    let table = Constant::vector(Type::Byte, sets.iter().map(|_| [1]).chain(cells));
    graph.constant(table.shaped(&[named.len() + 1, sets.len()])).binary("Gather", row).as_number()
}
