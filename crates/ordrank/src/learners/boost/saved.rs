//! A forest in the model file: one array for each field of its nodes.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::forest::{Forest, Node, Test, Tests, Tree};
use crate::error::intact;
use crate::format::{deflated, from_value, to_value};
use crate::model::Frame;
use crate::numeric::thresholds;
use crate::{Error, Result};

const LEAF: u8 = 0;
const AT_MOST: u8 = 1;
const AT_MOST_OR_MISSING: u8 = 2;
const AMONG: u8 = 3;
const CUT_BELOW: u8 = 4;

/// Each array has entries only for the nodes or the tests that have its field, tree after tree.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    joint: bool,
    thresholds: Vec<f64>,
    /// The number of nodes in each tree.
    #[serde(with = "deflated")]
    sizes: Vec<u16>,
    /// Of the nodes: the left child, or 0 for a leaf.
    #[serde(default, with = "deflated")]
    children: Vec<u32>,
    /// Of the leaves.
    #[serde(with = "deflated")]
    values: Vec<f32>,
    #[serde(with = "deflated")]
    covers: Vec<f32>,
    /// Of the splits: which of the tests.
    #[serde(default, with = "deflated")]
    picks: Vec<u32>,
    /// Of the tests.
    #[serde(with = "deflated")]
    kinds: Vec<u8>,
    #[serde(with = "deflated")]
    gains: Vec<f32>,
    /// The column of a test, or its cut.
    #[serde(with = "deflated")]
    subjects: Vec<u32>,
    #[serde(with = "deflated")]
    limits: Vec<f64>,
    /// For each test of a category, the number of its levels and then the levels.
    #[serde(with = "deflated")]
    levels: Vec<u32>,
    /// Format 1 has the left child of each split here, a test for each split, and its leaves among the `kinds`.
    #[serde(default, with = "deflated", skip_serializing)]
    lefts: Vec<u16>,
}

impl Saved {
    fn migrate(&mut self) {
        if self.children.is_empty() {
            let mut lefts = self.lefts.iter().map(|&left| u32::from(left));
            let child = |&kind: &u8| if kind == LEAF { 0 } else { lefts.next().unwrap_or(u32::MAX) };
            self.children = self.kinds.iter().map(child).collect();
            self.kinds.retain(|&kind| kind != LEAF);
            self.picks = (0..self.kinds.len() as u32).collect();
        }
    }
}

pub(super) fn save(forest: &Forest) -> Result<Value> {
    let Tests { distinct, gains, picks } = Tests::of(&forest.trees);
    let (joint, thresholds) = (forest.joint, forest.thresholds.clone());
    let sizes = forest.trees.iter().map(|tree| tree.nodes.len() as u16).collect();
    let mut saved = Saved { joint, thresholds, sizes, picks, gains, ..Saved::default() };
    for node in forest.trees.iter().flat_map(|tree| &tree.nodes) {
        saved.children.push(match *node {
            Node::Leaf { value, cover } => {
                saved.values.push(value);
                saved.covers.push(cover);
                0
            }
            Node::Split { left, .. } => left,
        });
    }
    for test in distinct {
        let (kind, subject) = match *test {
            Test::AtMost { column, limit, missing_left } => {
                saved.limits.push(limit);
                (if missing_left { AT_MOST_OR_MISSING } else { AT_MOST }, column)
            }
            Test::Among { column, ref levels } => {
                saved.levels.push(levels.len() as u32);
                saved.levels.extend(levels.iter());
                (AMONG, column)
            }
            Test::CutBelow { cut } => (CUT_BELOW, cut),
        };
        saved.kinds.push(kind);
        saved.subjects.push(subject);
    }
    to_value(&saved)
}

pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Forest> {
    let mut saved: Saved = from_value(saved)?;
    saved.migrate();
    thresholds::validate(&saved.thresholds, frame.cuts())?;
    let mut nodes = read_nodes(&saved).ok_or_else(|| Error::damaged("its trees are incomplete"))?.into_iter();
    intact(saved.sizes.iter().map(|&size| usize::from(size)).sum::<usize>() == nodes.len(), "its trees do not add up")?;
    let tree = |&size: &u16| {
        let nodes: Vec<Node> = nodes.by_ref().take(size.into()).collect();
        intact(is_tree(&nodes), "the nodes of a tree are not linked as one")?;
        intact(
            nodes.iter().all(|node| is_sound(node, saved.joint, frame)),
            "a tree does not fit its columns or scale",
        )?;
        Ok(Tree::with_covers_from_leaves(nodes))
    };
    let trees: Vec<Tree> = saved.sizes.iter().map(tree).collect::<Result<_>>()?;
    Ok(Forest { joint: saved.joint, thresholds: saved.thresholds, trees })
}

fn read_nodes(saved: &Saved) -> Option<Vec<Node>> {
    let tests = read_tests(saved)?;
    let (mut leaves, mut picks) = (saved.values.iter().zip(&saved.covers), saved.picks.iter());
    let node = |&left: &u32| {
        if left == 0 {
            return leaves.next().map(|(&value, &cover)| Node::Leaf { value, cover });
        }
        let pick = *picks.next()? as usize;
        Some(Node::Split { test: tests.get(pick)?.clone(), left, gain: *saved.gains.get(pick)?, cover: 0.0 })
    };
    saved.children.iter().map(node).collect()
}

fn read_tests(saved: &Saved) -> Option<Vec<Test>> {
    let (mut limits, mut levels) = (saved.limits.iter(), &saved.levels[..]);
    let test = |(&kind, &subject): (&u8, &u32)| match kind {
        AT_MOST | AT_MOST_OR_MISSING => {
            Some(Test::AtMost { column: subject, limit: *limits.next()?, missing_left: kind != AT_MOST })
        }
        AMONG => {
            let count = *levels.split_off_first()? as usize;
            Some(Test::Among { column: subject, levels: levels.split_off(..count)?.into() })
        }
        CUT_BELOW => Some(Test::CutBelow { cut: subject }),
        _ => None,
    };
    saved.kinds.iter().zip(&saved.subjects).map(test).collect()
}

/// Whether every node but the first has exactly one parent, which comes before it.
fn is_tree(nodes: &[Node]) -> bool {
    let mut parents = vec![0_u32; nodes.len()];
    for (at, node) in nodes.iter().enumerate() {
        let &Node::Split { left, .. } = node else { continue };
        match parents.get_mut(left as usize..left as usize + 2) {
            Some(children) if left as usize > at => children.iter_mut().for_each(|parents| *parents += 1),
            _ => return false,
        }
    }
    parents.split_first().is_some_and(|(_, others)| others.iter().all(|&parents| parents == 1))
}

fn is_sound(node: &Node, joint: bool, frame: Frame<'_>) -> bool {
    let (test, gain) = match node {
        Node::Leaf { value, cover } => return value.is_finite() && cover.is_finite() && *cover > 0.0,
        Node::Split { test, gain, .. } => (test, gain),
    };
    let levels_of =
        |column: u32| ((column as usize) < frame.schema.width()).then(|| frame.schema.levels(column as usize));
    gain.is_finite()
        && match *test {
            Test::AtMost { column, limit, .. } => limit.is_finite() && levels_of(column) == Some(None),
            Test::Among { column, ref levels } => {
                let known = levels_of(column).flatten().map_or(0, <[String]>::len);
                levels.is_sorted_by(|a, b| a < b) && levels.last().is_some_and(|&last| (last as usize) < known)
            }
            Test::CutBelow { cut } => joint && (1..frame.cuts()).contains(&(cut as usize)),
        }
}
