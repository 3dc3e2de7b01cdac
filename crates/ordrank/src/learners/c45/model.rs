//! The tree that predicts.

mod describe;
mod onnx;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::intact;
use crate::format::{from_value, to_value};
use crate::model::{Frame, Model, Section, Structure};
use crate::onnx::Tensor;
use crate::{Classifier, Features, Result, Row};

/// No path is longer, so that recursion is safe.
pub(super) const MOST_DEPTH: usize = 1000;
/// No lean is further from zero, so that margins are finite.
pub(super) const SUREST: f64 = 1.0 - 1e-12;

/// What a node asks.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Test {
    /// The first branch takes the cuts below this one.
    Cut(usize),
    /// The first branch takes the values up to and including `limit`.
    Number { column: usize, limit: f64 },
    /// A branch for each of these rising levels. Any other level counts as missing.
    Category { column: usize, levels: Vec<u32> },
}

impl Test {
    pub(super) fn branches(&self) -> usize {
        if let Self::Category { levels, .. } = self { levels.len() } else { 2 }
    }

    /// The branch of a row; `None` if it goes down every branch.
    #[inline]
    pub(super) fn branch(&self, row: Row<'_>) -> Option<usize> {
        let known = |column: usize| Some(row.get(column)).filter(|value| !value.is_nan());
        match self {
            Self::Cut(_) => None,
            Self::Number { column, limit } => known(*column).map(|value| usize::from(value > *limit)),
            Self::Category { column, levels } => levels.binary_search(&(known(*column)? as u32)).ok(),
        }
    }
}

/// The cuts below `k`, and the others.
pub(super) fn divide(cuts: &Range<usize>, k: usize) -> [Range<usize>; 2] {
    let k = k.clamp(cuts.start, cuts.end);
    [cuts.start..k, k..cuts.end]
}

#[derive(Serialize, Deserialize)]
pub(super) struct Node {
    /// The weight of the training questions here with each answer.
    pub yes: f64,
    pub no: f64,
    /// The test, and the position of its first branch, which the others follow. A leaf has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<(Test, usize)>,
}

impl Node {
    /// P(yes) − P(no) by Laplace's rule, so that a small leaf is less sure than a large one.
    pub(super) fn lean(&self) -> f64 {
        (self.yes - self.no) / (self.yes + self.no + 2.0)
    }
}

pub(super) fn log_odds(lean: f64) -> f64 {
    2.0 * lean.clamp(-SUREST, SUREST).atanh()
}

/// The nodes level by level, from the root. A margin is the log-odds of a yes at the leaves that a question reaches.
#[derive(Serialize, Deserialize)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The share of the training weight in each branch of a test.
    pub(super) fn training_shares(&self, test: &Test, first: usize) -> impl Iterator<Item = f64> {
        let weights = self.nodes[first..first + test.branches()].iter().map(|node| node.yes + node.no);
        let total = weights.clone().sum::<f64>().max(f64::MIN_POSITIVE);
        weights.map(move |weight| weight / total)
    }

    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let tree: Self = from_value(saved)?;
        let fits = |test: &Test| match test {
            Test::Cut(k) => (1..frame.cuts()).contains(k),
            Test::Number { column, .. } => *column < frame.schema.width(),
            Test::Category { column, levels } => {
                let known = frame.schema.levels(*column).map_or(0, <[String]>::len);
                levels.is_sorted_by(|a, b| a < b) && levels.last().is_some_and(|&last| (last as usize) < known)
            }
        };
        // Branches that follow one another in the order of their parents make a tree, and nothing else.
        let mut depths = vec![0];
        for (at, node) in tree.nodes.iter().enumerate() {
            let weighed = [node.yes, node.no].iter().all(|weight| (0.0..=1e300).contains(weight));
            intact(weighed && depths.get(at).is_some_and(|&depth| depth <= MOST_DEPTH), "its tree has a stray node")?;
            if let Some((test, first)) = &node.split {
                intact(*first == depths.len() && fits(test), "its tree has a test that does not fit")?;
                depths.resize(first + test.branches(), depths[at] + 1);
            }
        }
        intact(depths.len() == tree.nodes.len(), "its tree is cut short")?;
        Ok(tree)
    }
}

impl Classifier for Tree {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let (cuts, mut waiting) = (out.len() / x.rows().max(1), Vec::new());
        for (row, leans) in out.chunks_exact_mut(cuts.max(1)).enumerate() {
            leans.fill(0.0);
            waiting.push((0, 0..cuts, 1.0));
            while let Some((at, cuts, share)) = waiting.pop() {
                let node: &Node = &self.nodes[at];
                let Some((test, first)) = &node.split else {
                    leans[cuts].iter_mut().for_each(|lean| *lean += share * node.lean());
                    continue;
                };
                if let Test::Cut(k) = test {
                    let sides = (*first..).zip(divide(&cuts, *k)).filter(|(_, cuts)| !cuts.is_empty());
                    waiting.extend(sides.map(|(at, cuts)| (at, cuts, share)));
                } else if let Some(branch) = test.branch(x.row(row)) {
                    waiting.push((first + branch, cuts, share));
                } else {
                    let branches = (*first..).zip(self.training_shares(test, *first));
                    waiting.extend(branches.map(|(at, training_share)| (at, cuts.clone(), share * training_share)));
                }
            }
            leans.iter_mut().for_each(|lean| *lean = log_odds(*lean));
        }
        Ok(())
    }
}

impl Model for Tree {
    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, frame: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(onnx::margins(self, x, frame.cuts()))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        describe::sections(self, frame)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(self)
    }
}
