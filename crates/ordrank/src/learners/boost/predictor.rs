//! Evaluates trees on a batch of rows.
//!
//! The batch goes down each tree together and is parted at every split, so nothing branches on a row's values. A split
//! on the cut passes the rows to both sides, and a leaf adds its value to a whole range of cuts at once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::forest::{Node, Test, Tree};
use super::rows::part_in_order;
use crate::Features;

/// The most values that are gathered at once.
const GATHERED: usize = 1 << 20;

/// A node whose column is a position among the gathered ones, and whose children are counted through all trees.
#[derive(Clone, Copy)]
enum Step {
    Add { value: f32, planes: [u16; 2] },
    AtMost { slot: u32, left: u32, limit: f64, missing_left: bool },
    Among { slot: u32, left: u32, set: u32 },
    Both { left: u32 },
}

pub(super) struct Predictor {
    planes: usize,
    /// The columns that the trees use, in rising order.
    columns: Vec<u32>,
    /// For each of them, the levels that any split names. A category is gathered as its position in these.
    levels: Vec<Vec<u32>>,
    /// Bit sets of such positions.
    sets: Vec<[u64; 4]>,
    steps: Vec<Step>,
    roots: Vec<u32>,
}

impl Predictor {
    /// The splits on one column may name at most [`MOST_LEVELS`](super::bins::MOST_LEVELS) levels between them.
    pub(super) fn new(trees: &[Tree], planes: usize) -> Self {
        let (columns, levels) =
            levels_by_column(trees).into_iter().map(|(column, levels)| (column, Vec::from_iter(levels))).unzip();
        let mut predictor = Self { planes, columns, levels, sets: Vec::new(), steps: Vec::new(), roots: Vec::new() };
        trees.iter().for_each(|tree| predictor.append(tree));
        predictor
    }

    fn append(&mut self, tree: &Tree) {
        let root = self.steps.len() as u32;
        self.roots.push(root);
        let mut ranges = vec![[0, self.planes as u16]; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate() {
            let (test, child) = match *node {
                Node::Split { ref test, left, .. } => (test, left as usize),
                Node::Leaf { value, .. } => {
                    self.steps.push(Step::Add { value, planes: ranges[at] });
                    continue;
                }
            };
            let ([first, end], left) = (ranges[at], root + child as u32);
            ranges[child..child + 2].fill([first, end]);
            let slot = |column: u32| self.columns.partition_point(|&used| used < column) as u32;
            self.steps.push(match *test {
                Test::AtMost { column, limit, missing_left } => {
                    Step::AtMost { slot: slot(column), left, limit, missing_left }
                }
                Test::Among { column, ref levels } => {
                    let (slot, mut set) = (slot(column), [0; 4]);
                    for at in
                        levels.iter().map(|level| self.levels[slot as usize].partition_point(|named| named < level))
                    {
                        set[at / 64] |= 1 << (at % 64);
                    }
                    self.sets.push(set);
                    Step::Among { slot, left, set: self.sets.len() as u32 - 1 }
                }
                Test::CutBelow { cut } => {
                    let cut = (cut as u16).clamp(first, end);
                    (ranges[child], ranges[child + 1]) = ([first, cut], [cut, end]);
                    Step::Both { left }
                }
            });
        }
    }

    /// Adds the trees to `scores`, which holds for each row and plane its excess over the plane before.
    pub(super) fn add_scores(&self, x: Features<'_>, scores: &mut [f64]) {
        let batch = (GATHERED / self.columns.len().max(1)).max(16);
        for (at, scores) in scores.chunks_mut(batch * self.planes).enumerate() {
            self.descend(&self.gather(x.slice(at * batch..at * batch + scores.len() / self.planes)), scores);
        }
    }

    /// The values of the used columns, column after column.
    fn gather(&self, x: Features<'_>) -> Vec<f64> {
        let rows = x.rows();
        let mut values = vec![0.0; rows * self.columns.len()];
        for row in 0..rows {
            if let Some(dense) = x.row(row).as_dense() {
                self.columns
                    .iter()
                    .enumerate()
                    .for_each(|(slot, &column)| values[slot * rows + row] = dense[column as usize]);
                continue;
            }
            for (column, value) in x.row(row).entries() {
                if let Ok(slot) = self.columns.binary_search(&(column as u32)) {
                    values[slot * rows + row] = value;
                }
            }
        }
        for (values, levels) in values.chunks_mut(rows).zip(&self.levels).filter(|(_, levels)| !levels.is_empty()) {
            for value in values {
                let position = levels.binary_search(&(*value as u32)).ok().filter(|_| !value.is_nan());
                *value = f64::from_bits(position.unwrap_or(levels.len()) as u64);
            }
        }
        values
    }

    fn descend(&self, values: &[f64], scores: &mut [f64]) {
        let count = scores.len() / self.planes;
        let column = |slot: u32| &values[slot as usize * count..][..count];
        let (mut list, mut spare): (Vec<u32>, _) = ((0..count as u32).collect(), vec![0; count]);
        // Parting only reorders a stretch of the list, so the other side of a cut finds the same rows in it.
        let mut pending: Vec<(u32, Range<usize>)> = Vec::new();
        for &root in &self.roots {
            pending.push((root, 0..count));
            while let Some((step, stretch)) = pending.pop() {
                let rows = &mut list[stretch.clone()];
                let (left, lefts) = match self.steps[step as usize] {
                    Step::Add { value, planes } => {
                        self.add(rows, planes.map(usize::from), f64::from(value), scores);
                        continue;
                    }
                    Step::Both { left } => {
                        pending.extend([(left + 1, stretch.clone()), (left, stretch)]);
                        continue;
                    }
                    Step::AtMost { slot, left, limit, missing_left: false } => {
                        let values = column(slot);
                        (left, part_in_order(rows, &mut spare, |row| values[row] <= limit))
                    }
                    Step::AtMost { slot, left, limit, missing_left: true } => {
                        let values = column(slot);
                        (left, part_in_order(rows, &mut spare, |row| (values[row] <= limit) | values[row].is_nan()))
                    }
                    Step::Among { slot, left, set } => {
                        let (values, set) = (column(slot), self.sets[set as usize]);
                        let is_in = |position: u8| set[usize::from(position / 64)] >> (position % 64) & 1 == 1;
                        (left, part_in_order(rows, &mut spare, |row| is_in(values[row].to_bits() as u8)))
                    }
                };
                let middle = stretch.start + lefts;
                if middle < stretch.end {
                    pending.push((left + 1, middle..stretch.end));
                }
                if lefts > 0 {
                    pending.push((left, stretch.start..middle));
                }
            }
        }
    }

    #[inline]
    fn add(&self, rows: &[u32], [first, end]: [usize; 2], value: f64, scores: &mut [f64]) {
        if first < end {
            rows.iter().for_each(|&row| scores[row as usize * self.planes + first] += value);
            if end < self.planes {
                rows.iter().for_each(|&row| scores[row as usize * self.planes + end] -= value);
            }
        }
    }
}

/// Every column that the trees split on, with the levels that its splits name.
pub(super) fn levels_by_column(trees: &[Tree]) -> BTreeMap<u32, BTreeSet<u32>> {
    let mut columns = BTreeMap::<u32, BTreeSet<u32>>::new();
    for (test, _) in trees.iter().flat_map(Tree::splits) {
        let Some(column) = test.column() else { continue };
        let named = columns.entry(column).or_default();
        if let Test::Among { levels, .. } = test {
            named.extend(levels);
        }
    }
    columns
}

/// Turns the scores of [`Predictor::add_scores`] into K−1 margins for each row.
pub(super) fn write_margins(scores: &[f64], planes: usize, thresholds: &[f64], out: &mut [f64]) {
    if planes == 1 {
        return crate::numeric::thresholds::write_margins(scores.iter().copied(), thresholds, out);
    }
    for (scores, margins) in scores.chunks_exact(planes).zip(out.chunks_exact_mut(planes)) {
        let mut score = 0.0;
        for ((margin, excess), threshold) in margins.iter_mut().zip(scores).zip(thresholds) {
            score += excess;
            *margin = score - threshold;
        }
    }
}
