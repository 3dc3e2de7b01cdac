//! The trained trees, as plain data.

use std::collections::BTreeMap;

use serde_json::Value;

use super::predictor::{Predictor, write_margins};
use crate::explain::Structure;
use crate::export::Tensor;
use crate::learners::{Frame, Model, Section};
use crate::{Classifier, Context, Features, Result};

/// What sends a question to the left child.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    /// A number up to and including `limit`.
    AtMost { column: u32, limit: f64, missing_left: bool },
    /// One of these levels, which rise. A missing category goes right.
    Among { column: u32, levels: Box<[u32]> },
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
        let mean = |k: usize| forests.iter().map(|forest| forest.thresholds[k]).sum::<f64>() / count as f64;
        let thresholds = (0..forests[0].thresholds.len()).map(mean).collect();
        let mut trees: Vec<Tree> = forests.into_iter().flat_map(|forest| forest.trees).collect();
        for node in trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
            if let Node::Leaf { value, .. } = node {
                *value /= count as f32;
            }
        }
        Self { joint, thresholds, trees }
    }

    /// The finished model.
    pub(super) fn boxed(self, cx: &Context) -> Box<dyn Model> {
        if self.trees.iter().all(|tree| tree.nodes.len() == 1) {
            let note = crate::Message::new(
                "no tree found a split, so every row gets the same rank; weights count as rows, so with few rows or small weights lower ",
            );
            cx.note(note.setting("min_leaf_weight").text(" and ").setting("l2"));
        }
        Box::new(BoostModel::new(self))
    }

    /// The number of separate values that a tree can give a row.
    fn planes(&self) -> usize {
        if self.joint { self.thresholds.len() } else { 1 }
    }
}

/// A forest that is ready to predict.
pub(super) struct BoostModel {
    pub forest: Forest,
    predictor: Predictor,
}

impl BoostModel {
    pub(super) fn new(forest: Forest) -> Self {
        Self { predictor: Predictor::new(&forest.trees, forest.planes()), forest }
    }
}

impl Classifier for BoostModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let mut scores = vec![0.0; x.rows() * self.forest.planes()];
        self.predictor.add_scores(x, &mut scores);
        write_margins(&scores, self.forest.planes(), &self.forest.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        (!self.forest.joint).then_some(&self.forest.thresholds)
    }
}

impl Model for BoostModel {
    fn save(&self) -> Result<Value> {
        super::saved::save(&self.forest)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(super::onnx::margins(&self.forest, x))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        const SHOWN: usize = 50;
        let trees = &self.forest.trees;
        let mut by_column = BTreeMap::<Option<u32>, (f64, usize)>::new();
        for (test, gain) in trees.iter().flat_map(Tree::splits) {
            let (gains, splits) = by_column.entry(test.column()).or_default();
            (*gains, *splits) = (*gains + f64::from(gain), *splits + 1);
        }
        let total = by_column.values().map(|(gain, _)| gain).sum::<f64>().max(f64::MIN_POSITIVE);
        let facts = [
            ("form", if self.forest.joint { "joint" } else { "one score with thresholds" }.into()),
            ("trees", trees.len().into()),
            ("leaves", trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).sum::<usize>().into()),
            ("columns used", by_column.keys().flatten().count().into()),
        ];
        let mut ranked: Vec<_> = by_column.into_iter().collect();
        ranked.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let line = |&(column, (gain, splits)): &(Option<u32>, (f64, usize))| {
            let name = column.map_or("(the cut)".into(), |column| frame.schema.name(column as usize));
            vec![name.into(), (gain / total).into(), splits.into()]
        };
        let title =
            if ranked.len() > SHOWN { format!("Gain by column, the top {SHOWN}") } else { "Gain by column".to_owned() };
        let gains = Section::table(&title, &["column", "share of gain", "splits"], ranked.iter().take(SHOWN).map(line));
        vec![Section::facts("Trees", facts), gains]
    }

    fn gives_log_odds(&self) -> bool {
        true
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(&self.forest)
    }
}
