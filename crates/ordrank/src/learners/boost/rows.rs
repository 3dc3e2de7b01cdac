//! Which rows each leaf of the growing tree holds.

use std::ops::Range;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::binned::Binned;

/// A leaf's stretches of the [`RowLists`]: the rows that the tree is fitted to, and those that only follow it.
#[derive(Clone)]
pub(super) struct Rows([Range<usize>; 2]);

impl Rows {
    pub(super) fn sampled(&self) -> usize {
        self.0[0].len()
    }
}

/// Every stretch stays in rising order, so that columns are read from front to back.
pub(super) struct RowLists {
    rows: usize,
    list: Vec<u32>,
    spare: Vec<u32>,
    draws: Vec<u16>,
    /// Marks the rows that a sparse column sends the other way than its zeros; all false between splits.
    marks: Vec<bool>,
}

impl RowLists {
    pub(super) fn new(rows: usize) -> Self {
        Self { rows, list: Vec::new(), spare: vec![0; rows], draws: vec![0; rows], marks: vec![false; rows] }
    }

    /// Starts a tree, for which each row is drawn with the chance `share`.
    pub(super) fn sample(&mut self, share: f64, rng: &mut ChaCha8Rng) -> Rows {
        self.list.clear();
        self.list.extend(0..self.rows as u32);
        let mut drawn = self.rows;
        if share < 1.0 {
            let highest = (share * 65536.0) as u16;
            rng.fill(&mut self.draws[..]);
            drawn = part_in_order(&mut self.list, &mut self.spare, |row| self.draws[row] <= highest);
        }
        Rows([0..drawn, drawn..self.rows])
    }

    pub(super) fn sampled(&self, rows: &Rows) -> &[u32] {
        &self.list[rows.0[0].clone()]
    }

    pub(super) fn all(&self, rows: &Rows) -> [&[u32]; 2] {
        rows.0.clone().map(|stretch| &self.list[stretch])
    }

    /// A second list of the same rows, which can be parted in another way.
    pub(super) fn duplicate(&mut self, rows: &Rows) -> Rows {
        Rows(rows.0.clone().map(|stretch| {
            let start = self.list.len();
            self.list.extend_from_within(stretch);
            start..self.list.len()
        }))
    }

    /// Parts `rows` by their bins in one column.
    pub(super) fn part(
        &mut self,
        rows: &Rows,
        binned: &Binned,
        column: usize,
        zero_bin: u8,
        goes_left: &[bool; 256],
    ) -> [Rows; 2] {
        let Self { list, spare, marks, .. } = self;
        let lefts = match binned {
            Binned::Dense(columns) => {
                let bins = &columns[column][..];
                rows.0
                    .clone()
                    .map(|stretch| part_in_order(&mut list[stretch], spare, |row| goes_left[usize::from(bins[row])]))
            }
            Binned::Sparse(sparse) => {
                let (entries, zeros_left) = (sparse.column(column), goes_left[usize::from(zero_bin)]);
                entries.iter().for_each(|&(row, bin)| marks[row as usize] = goes_left[usize::from(bin)] != zeros_left);
                let lefts = rows
                    .0
                    .clone()
                    .map(|stretch| part_in_order(&mut list[stretch], spare, |row| marks[row] != zeros_left));
                entries.iter().for_each(|&(row, _)| marks[row as usize] = false);
                lefts
            }
        };
        let middle = |at: usize| rows.0[at].start + lefts[at];
        [Rows([0, 1].map(|at| rows.0[at].start..middle(at))), Rows([0, 1].map(|at| middle(at)..rows.0[at].end))]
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
