//! Grows the tree. The columns are sorted once, and each node hands its branches their share of that order.

use rayon::prelude::*;

use super::cases::{Cases, Counts, Questions, Routes};
use super::model::{MOST_DEPTH, Node, Test, Tree};
use super::split::Splitter;
use crate::context::Stage;
use crate::table::sorted_columns::{Entry, SortedColumns};
use crate::{Context, Result};

/// Fewer entries than this are not worth a second thread.
const ENTRIES_A_JOB: usize = 1 << 14;

/// Each node on a path keeps a list of its rows, and on sparse input the lists barely shrink. This limits their sum.
const MOST_LISTED: usize = 1 << 25;

/// The steps in which progress is reported.
const PROGRESS: f64 = 1e9;

/// The tree while it is grown and pruned.
#[derive(Default)]
pub(super) struct Subtree {
    pub counts: Counts,
    /// What its leaves get wrong: in training while it grows, and by estimate once it is pruned.
    pub errors: f64,
    pub split: Option<(Test, Vec<Subtree>)>,
}

impl Subtree {
    pub(super) fn flatten(self) -> Tree {
        let (mut nodes, mut waiting) = (Vec::new(), std::collections::VecDeque::from([self]));
        while let Some(Self { counts, split, .. }) = waiting.pop_front() {
            let first = nodes.len() + waiting.len() + 1;
            let split = split.map(|(test, branches)| {
                waiting.extend(branches);
                (test, first)
            });
            nodes.push(Node { yes: counts.yes, no: counts.no, split });
        }
        Tree { nodes }
    }
}

pub(super) fn grow(questions: &Questions<'_>, min_cases: f64, cx: &Context) -> Result<Subtree> {
    let SortedColumns { entries, spans } = SortedColumns::new(questions.examples.features(), cx)?;
    let (cases, stage) = (questions.all(), cx.stage("growing the tree", PROGRESS as usize));
    let weight = questions.total(&cases).total();
    let most_depth = (MOST_LISTED / cases.parts.len().max(1)).clamp(64, MOST_DEPTH);
    Grower { splitter: Splitter::new(questions, spans, min_cases), stage, weight, most_depth }.grow(
        cases,
        || entries,
        0,
    )
}

struct Grower<'a> {
    splitter: Splitter<'a>,
    stage: Stage<'a>,
    /// Of all the cases.
    weight: f64,
    most_depth: usize,
}

impl Grower<'_> {
    /// `entries` is called only if the node may split. Its rows are positions among the parts of `cases`.
    fn grow(&self, cases: Cases, entries: impl FnOnce() -> Vec<Entry>, depth: usize) -> Result<Subtree> {
        let counts = self.splitter.questions.total(&cases);
        let leaf = Subtree { counts, errors: counts.errors(), split: None };
        let entries = (depth < self.most_depth && self.splitter.may_split(counts)).then(entries);
        let Some((test, entries)) = entries.and_then(|e| Some((self.splitter.best(&cases, &e, counts)?, e))) else {
            return self.stage.advance((PROGRESS * counts.total() / self.weight) as usize).map(|()| leaf);
        };
        let routes = self.splitter.questions.route(&cases, &test);
        drop(cases);
        let branches = self.branches(routes, entries, depth + 1)?;
        // A split that answers no more training questions right is undone.
        let errors = branches.iter().map(|branch| branch.errors).sum();
        Ok(if errors < leaf.errors - 1e-3 { Subtree { counts, errors, split: Some((test, branches)) } } else { leaf })
    }

    fn branches(&self, mut routes: Routes, entries: Vec<Entry>, depth: usize) -> Result<Vec<Subtree>> {
        self.stage.advance(0)?;
        let large = entries.len() > ENTRIES_A_JOB;
        let (own, shared) = deal(entries, &mut routes);
        let branch = |(branch, mut entries): (usize, Vec<Entry>)| {
            let mut places = Vec::with_capacity(routes.shared.len());
            let cases = routes.branch(branch, self.splitter.questions, |place| places.push(place));
            let join = || {
                let merge = !entries.is_empty() && !shared.is_empty();
                entries.reserve(shared.len());
                entries.extend(
                    shared.iter().filter_map(|&entry| Some(Entry { row: places[entry.row as usize]?, ..entry })),
                );
                if merge {
                    // Two sorted runs, which this sort merges in one pass.
                    entries.sort_by_key(|entry| entry.slot);
                }
                entries
            };
            self.grow(cases, join, depth)
        };
        // Threads wait on top of their own stacks, so they share only the upper levels.
        if large && depth < 32 {
            own.into_par_iter().enumerate().map(branch).collect()
        } else {
            own.into_iter().enumerate().map(branch).collect()
        }
    }
}

/// The entries of each branch's own parts and of the shared ones, still in order.
fn deal(entries: Vec<Entry>, routes: &mut Routes) -> (Vec<Vec<Entry>>, Vec<Entry>) {
    let places = std::mem::take(&mut routes.places);
    if routes.shared.len() == places.len() {
        return (vec![Vec::new(); routes.own.len()], entries);
    }
    let width = entries.len().div_ceil(places.len());
    let lists = routes.own.iter().chain([&routes.shared]).map(|parts| Vec::with_capacity(parts.len() * width));
    let mut lists: Vec<Vec<Entry>> = lists.collect();
    for entry in entries {
        let (list, row) = places[entry.row as usize];
        lists[list as usize].push(Entry { row, ..entry });
    }
    let shared = lists.pop().unwrap_or_default();
    (lists, shared)
}
