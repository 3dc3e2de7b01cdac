//! Grows one tree, always splitting the leaf that gains most.
//!
//! A leaf is a set of rows and a range of cuts, so no row is ever copied for its K−1 questions.

use std::ops::Range;

use rand::RngExt;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use super::bins::{Bins, Coding};
use super::forest::{Node, Test, Tree};
use super::histogram::subtract;
use super::screen::{self, Sieve};
use super::settings::{Settings, Trend};
use super::shards::Shards;
use super::split::{Bounds, Penalties, Rule, Search, Split, UNBOUNDED};
use super::sums::Sums;
use super::tiles;
use crate::{Context, Result};

/// Beyond this many bytes of histograms, a leaf drops its own, and both of its children are added up from rows.
const HISTOGRAM_BYTES: usize = 128 << 20;
/// A longer histogram does not stay in the cache, and each pass over it takes several times as long.
const CACHED_SLOTS: usize = 1 << 16;
/// The longest Newton step. The loss is far from its quadratic model by then.
const LONGEST_STEP: f32 = 10.0;
/// The Hessian that a level needs to be ranked by half of its own step.
const LEVEL_SMOOTHING: f64 = 10.0;

struct Leaf {
    node: usize,
    /// As planes.
    cuts: Range<usize>,
    total: Sums,
    bounds: Bounds,
    /// The columns on which it may still be split.
    columns: Vec<u32>,
    histogram: Option<Vec<Sums>>,
    split: Option<Split>,
}

impl Leaf {
    fn new(node: usize, cuts: Range<usize>, total: Sums, bounds: Bounds) -> Self {
        Self { node, cuts, total, bounds, columns: Vec::new(), histogram: None, split: None }
    }
}

pub(super) struct Grower<'a> {
    bins: &'a Bins,
    pub shards: Shards<'a>,
    settings: &'a Settings,
    rng: ChaCha8Rng,
    spare_histograms: Vec<Vec<Sums>>,
    histograms_made: usize,
    /// The columns of the growing tree.
    sieve: Sieve,
}

impl<'a> Grower<'a> {
    pub(super) fn new(bins: &'a Bins, shards: Shards<'a>, settings: &'a Settings, rng: ChaCha8Rng) -> Self {
        Self { bins, shards, settings, rng, spare_histograms: Vec::new(), histograms_made: 0, sieve: Sieve::default() }
    }

    /// Fits a tree to the current gradients, and adds it to the margins of every row.
    pub(super) fn grow(&mut self, cx: &Context) -> Result<Tree> {
        let scale = self.shards.scale();
        let penalties = Penalties {
            l2: (self.settings.l2 * scale).min(1e18) as f32,
            // p(1 − p) is a quarter at even odds.
            least_hessian: ((self.settings.min_leaf_weight / 4.0 * scale) as i32).max(1),
            level_smoothing: (LEVEL_SMOOTHING * scale).min(1e30) as f32,
        };
        let mut leaves = vec![self.root(penalties)];
        let mut nodes = vec![Node::Leaf { value: 0.0, cover: 0.0 }];
        while let Some((parent, split)) = take_best(&mut leaves) {
            cx.check()?;
            let left = nodes.len();
            let (test, gain) =
                (self.test(&split.rule, &parent.cuts), (f64::from(split.gain) / scale / 2.0).min(1e30) as f32);
            nodes[parent.node] = Node::Split { test, left: left as u32, gain, cover: 0.0 };
            nodes.resize(left + 2, Node::Leaf { value: 0.0, cover: 0.0 });
            let mut children = self.children(&parent, &split, left, penalties);
            if leaves.len() + 2 < self.settings.leaves {
                self.examine(parent, &mut children, penalties);
            } else {
                self.spare_histograms.extend(parent.histogram);
                leaves.iter_mut().for_each(|leaf| leaf.split = None);
            }
            leaves.extend(children);
        }
        let step = |leaf: &Leaf| penalties.value(leaf.total, leaf.bounds).clamp(-LONGEST_STEP, LONGEST_STEP);
        let rate = self.settings.learning_rate as f32;
        let values: Vec<_> = leaves.iter().map(|leaf| (leaf.node, leaf.cuts.clone(), step(leaf) * rate)).collect();
        for (&(node, _, value), cover) in values.iter().zip(self.shards.add(&values)) {
            nodes[node] = Node::Leaf { value, cover: (cover as f32).clamp(f32::MIN_POSITIVE, 1e34) };
        }
        self.spare_histograms.extend(leaves.into_iter().filter_map(|leaf| leaf.histogram));
        Ok(Tree::with_covers_from_leaves(nodes))
    }

    fn root(&mut self, penalties: Penalties) -> Leaf {
        self.shards.plant(self.settings.row_sample, &mut self.rng);
        let all = self.bins.columns.len();
        let count = ((all as f64 * self.settings.column_sample).ceil() as usize).min(all);
        let mut is_drawn = vec![false; all];
        index::sample(&mut self.rng, all, count).iter().for_each(|column| is_drawn[column] = true);
        let columns: Vec<u32> = (0..all as u32).filter(|&column| is_drawn[column as usize]).collect();
        if self.settings.screens {
            self.sieve = Sieve::new(self.bins, &columns);
        }
        let mut root = Leaf::new(0, 0..self.shards.planes, Sums::ZERO, UNBOUNDED);
        if self.suits_screening(&[&root], &columns) {
            self.screen(&mut root, &columns, penalties);
            return root;
        }
        root.histogram = Some(self.histogram(&root, &columns));
        root.total = self.shards.total();
        self.search(&mut root, &columns, penalties);
        root
    }

    /// The running totals by bin, and after them those of the leaf's cuts.
    fn histogram(&mut self, leaf: &Leaf, columns: &[u32]) -> Vec<Sums> {
        let mut histogram = self.spare_histograms.pop().unwrap_or_else(|| {
            self.histograms_made += 1;
            vec![Sums::ZERO; self.bins.slots + self.shards.planes]
        });
        self.shards.fill(leaf.node, &leaf.cuts, columns, &mut histogram);
        histogram
    }

    fn children(&mut self, parent: &Leaf, split: &Split, first_node: usize, penalties: Penalties) -> [Leaf; 2] {
        let mut cuts = [parent.cuts.clone(), parent.cuts.clone()];
        let trend = match split.rule {
            Rule::FirstCuts { count } => {
                (cuts[0].end, cuts[1].start) = (parent.cuts.start + count, parent.cuts.start + count);
                self.shards.duplicate(parent.node);
                self.settings.cut_trend
            }
            Rule::UpTo { column, bin, missing_left } => {
                let mut goes_left = [false; 256];
                goes_left[..=bin].fill(true);
                goes_left[self.bins.columns[column as usize].coding.missing_bin()] = missing_left;
                self.part(parent, column as usize, &goes_left)
            }
            Rule::Among { column, ref bins } => self.part(parent, column as usize, bins),
        };
        let totals = [split.left, parent.total - split.left];
        let middle = penalties.value(totals[0], parent.bounds).midpoint(penalties.value(totals[1], parent.bounds));
        let (below, above) = ([parent.bounds[0], middle], [middle, parent.bounds[1]]);
        let bounds = match trend {
            Trend::Free => [parent.bounds; 2],
            Trend::Rising => [below, above],
            Trend::Falling => [above, below],
        };
        [0, 1].map(|side| Leaf::new(first_node + side, cuts[side].clone(), totals[side], bounds[side]))
    }

    fn part(&mut self, parent: &Leaf, column: usize, goes_left: &[bool; 256]) -> Trend {
        self.shards.part(parent.node, column, goes_left);
        self.bins.columns[column].trend
    }

    /// Finds the children's splits. Only the smaller is added up from its rows; the other is what remains.
    fn examine(&mut self, parent: Leaf, children: &mut [Leaf; 2], penalties: Penalties) {
        if !children.iter().any(|child| can_split(child, penalties)) {
            return self.spare_histograms.extend(parent.histogram);
        }
        if self.suits_screening(&children.each_ref(), &parent.columns) {
            let open = children.iter_mut().filter(|child| can_split(child, penalties));
            open.for_each(|child| self.screen(child, &parent.columns, penalties));
            return self.spare_histograms.extend(parent.histogram);
        }
        // After a split on the cut the left child counts as the larger, as it keeps the parent's totals by cut.
        let [left, right] = children;
        let left_is_smaller = self.shards.sampled(left.node) < self.shards.sampled(right.node);
        let (small, large) = if left_is_smaller { (left, right) } else { (right, left) };
        let part = self.histogram(small, &parent.columns);
        large.histogram = Some(match parent.histogram {
            None => self.histogram(large, &parent.columns),
            Some(mut whole) => {
                let (by_bin, by_cut) = whole.split_at_mut(self.bins.slots);
                subtract(by_bin, &part, self.bins, &parent.columns);
                if small.cuts == large.cuts {
                    large.cuts.clone().for_each(|k| by_cut[k] -= part[self.bins.slots + k]);
                }
                whole
            }
        });
        small.histogram = Some(part);
        self.search(small, &parent.columns, penalties);
        self.search(large, &parent.columns, penalties);
    }

    fn search(&mut self, leaf: &mut Leaf, columns: &[u32], penalties: Penalties) {
        if let Some(histogram) = leaf.histogram.as_ref().filter(|_| can_split(leaf, penalties)) {
            let seed = self.settings.random_splits.then(|| self.rng.random());
            let mut search = Search::new(leaf.total, leaf.bounds, penalties, seed);
            leaf.columns = columns.to_vec();
            leaf.columns.retain(|&index| {
                let column = &self.bins.columns[index as usize];
                search.try_column(index, column, &histogram[column.slots.clone()])
            });
            if leaf.cuts.len() > 1 {
                search.try_cuts(&histogram[self.bins.slots..][leaf.cuts.clone()], self.settings.cut_trend);
            }
            leaf.split = search.best;
        }
        let kept = self.histograms_made - self.spare_histograms.len();
        if leaf.split.is_none() || kept * self.bins.slots * size_of::<Sums>() > HISTOGRAM_BYTES {
            self.spare_histograms.extend(leaf.histogram.take());
        }
    }

    /// Whether these leaves have so few rows that sorting them is quicker than passing over every bin.
    fn suits_screening(&self, leaves: &[&Leaf], columns: &[u32]) -> bool {
        let rows = || leaves.iter().map(|leaf| self.shards.sampled(leaf.node));
        let slots = self.bins.slots * columns.len() / self.bins.columns.len().max(1);
        let cells = rows().sum::<usize>() * self.bins.columns.len().next_multiple_of(tiles::LANES);
        self.settings.screens
            && self.shards.is_one_dense_shard()
            && rows().all(|rows| (1..=screen::MOST_ROWS).contains(&rows))
            && cells <= slots * if slots > CACHED_SLOTS { 8 } else { 2 }
    }

    /// Finds a leaf's split and its total from its rows, and leaves it no histogram.
    fn screen(&mut self, leaf: &mut Leaf, columns: &[u32], penalties: Penalties) {
        let mut by_cut = vec![Sums::ZERO; leaf.cuts.len()];
        let (contents, codes, tiles) = self.shards.alone(leaf.node, &leaf.cuts, &mut by_cut);
        (leaf.total, leaf.columns) = (contents.gradients.iter().copied().sum(), columns.to_vec());
        let (mut search, mut running) = (Search::new(leaf.total, leaf.bounds, penalties, None), [Sums::ZERO; 256]);
        for index in self.sieve.shortlist(contents, tiles, &search.judge) {
            let column = &self.bins.columns[index as usize];
            contents.fill_dense(codes, &[index], &mut running, column.slots.start);
            search.try_column(index, column, &running[..column.slots.len()]);
        }
        if leaf.cuts.len() > 1 {
            search.try_cuts(&by_cut, self.settings.cut_trend);
        }
        leaf.split = search.best;
    }

    /// A rule on bins as a test on the table's own values.
    fn test(&self, rule: &Rule, cuts: &Range<usize>) -> Test {
        let index = match *rule {
            Rule::FirstCuts { count } => return Test::CutBelow { cut: (cuts.start + count) as u32 },
            Rule::UpTo { column, .. } | Rule::Among { column, .. } => column as usize,
        };
        let column = self.bins.columns[index].column as u32;
        match (rule, &self.bins.columns[index].coding) {
            (&Rule::UpTo { bin, missing_left, .. }, Coding::Edges(edges)) => {
                Test::AtMost { column, limit: edges.get(bin).copied().unwrap_or(f64::MAX), missing_left }
            }
            (Rule::Among { bins, .. }, Coding::Levels(levels)) => {
                let chosen = levels.iter().zip(bins.iter()).filter(|(_, goes_left)| **goes_left);
                Test::Among { column, levels: chosen.map(|(&level, _)| level).collect() }
            }
            _ => unreachable!("a rule is made for its column's coding"),
        }
    }
}

fn can_split(leaf: &Leaf, penalties: Penalties) -> bool {
    leaf.total.hessian() / 2 >= penalties.least_hessian
}

fn take_best(leaves: &mut Vec<Leaf>) -> Option<(Leaf, Split)> {
    let gains = leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.split.as_ref()?.gain)));
    let (at, _) = gains.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let mut leaf = leaves.swap_remove(at);
    leaf.split.take().map(|split| (leaf, split))
}
