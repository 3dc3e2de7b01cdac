//! Which rows each node of the growing tree holds.

use std::ops::Range;

use super::binned::Binned;

/// A node's stretches of the list: the rows that the tree is fitted to, and those that only follow it.
type Stretches = [Range<usize>; 2];

/// Every stretch stays in rising order, so that columns are read from front to back.
pub(super) struct RowLists {
    /// A random number for each row, which decides whether the next tree is fitted to it.
    pub draws: Vec<u16>,
    list: Vec<u32>,
    /// By the nodes' numbers. The two children of a split take the next two.
    nodes: Vec<Stretches>,
    spare: Vec<u32>,
    /// Marks the rows that a sparse column sends the other way than its zeros; all false between splits.
    marks: Vec<bool>,
}

impl RowLists {
    pub(super) fn new(rows: usize) -> Self {
        Self {
            draws: vec![0; rows],
            list: Vec::new(),
            nodes: Vec::new(),
            spare: vec![0; rows],
            marks: vec![false; rows],
        }
    }

    /// Starts a tree, for which each row is drawn with the chance `share`.
    pub(super) fn plant(&mut self, share: f64) {
        let (rows, highest) = (self.draws.len(), (share * 65536.0) as u16);
        self.list.clear();
        self.list.extend(0..rows as u32);
        let is_drawn = |row: usize| self.draws[row] <= highest;
        let drawn = if share < 1.0 { part_in_order(&mut self.list, &mut self.spare, is_drawn) } else { rows };
        self.nodes.clear();
        self.nodes.push([0..drawn, drawn..rows]);
    }

    pub(super) fn sampled(&self, node: usize) -> &[u32] {
        self.all(node)[0]
    }

    pub(super) fn all(&self, node: usize) -> [&[u32]; 2] {
        self.nodes[node].clone().map(|stretch| &self.list[stretch])
    }

    /// Gives both children all of a node's rows, in lists that can be parted in different ways.
    pub(super) fn duplicate(&mut self, node: usize) {
        let copy = self.nodes[node].clone().map(|stretch| {
            let start = self.list.len();
            self.list.extend_from_within(stretch);
            start..self.list.len()
        });
        self.nodes.extend([self.nodes[node].clone(), copy]);
    }

    /// Parts a node's rows between its children, by their bins in one column.
    pub(super) fn part(&mut self, node: usize, binned: &Binned, column: usize, zero_bin: u8, goes_left: &[bool; 256]) {
        let Self { list, nodes, spare, marks, .. } = self;
        let rows = nodes[node].clone();
        let lefts = match binned {
            Binned::Dense(columns) => {
                let bins = &columns[column][..];
                let is_left = |row: usize| goes_left[usize::from(bins[row])];
                rows.clone().map(|stretch| part_in_order(&mut list[stretch], spare, is_left))
            }
            Binned::Sparse(sparse) => {
                let (entries, zeros_left) = (sparse.column(column), goes_left[usize::from(zero_bin)]);
                entries.iter().for_each(|&(row, bin)| marks[row as usize] = goes_left[usize::from(bin)] != zeros_left);
                let is_left = |row: usize| marks[row] != zeros_left;
                let lefts = rows.clone().map(|stretch| part_in_order(&mut list[stretch], spare, is_left));
                entries.iter().for_each(|&(row, _)| marks[row as usize] = false);
                lefts
            }
        };
        let middle = |at: usize| rows[at].start + lefts[at];
        nodes.extend([[0, 1].map(|at| rows[at].start..middle(at)), [0, 1].map(|at| middle(at)..rows[at].end)]);
    }
}

/// Moves the rows that go left to the front, keeping the order on each side, and counts them.
/// Each row is written to both sides, because a branch here would be mispredicted half of the time.
#[inline(always)]
pub(super) fn part_in_order(rows: &mut [u32], spare: &mut [u32], goes_left: impl Fn(usize) -> bool) -> usize {
    let (spare, mut lefts) = (&mut spare[..rows.len()], 0);
    for at in 0..rows.len() {
        let row = rows[at];
        rows[lefts] = row;
        spare[at - lefts] = row;
        lefts += usize::from(goes_left(row as usize));
    }
    let rights = rows.len() - lefts;
    rows[lefts..].copy_from_slice(&spare[..rights]);
    lefts
}
