//! The residuals and curvatures of one round, and their sums over rows and cuts.

use std::ops::Range;

use super::sums::Sums;

pub(super) struct Gradients {
    /// For each row: the sums over all its questions, or in the joint form those up to each cut in turn.
    pub sums: Vec<Sums>,
    /// The number of separate values that a tree can give a row: K−1 in the joint form, and otherwise one.
    pub planes: usize,
}

impl Gradients {
    /// Lists the sums of each of `rows` over the questions in `cuts`.
    pub(super) fn gather(&self, rows: &[u32], cuts: &Range<usize>, out: &mut Vec<Sums>) {
        let up_to = |row: u32, end: usize| self.sums[row as usize * self.planes + end - 1];
        out.clear();
        match cuts.start {
            0 => out.extend(rows.iter().map(|&row| up_to(row, cuts.end))),
            start => out.extend(rows.iter().map(|&row| up_to(row, cuts.end) - up_to(row, start))),
        }
    }

    /// The sums of all `rows` over the questions from the first of `cuts` up to each of them.
    pub(super) fn by_cut(&self, rows: &[u32], cuts: &Range<usize>) -> Vec<Sums> {
        let first = cuts.start.saturating_sub(1);
        let mut totals = vec![Sums::ZERO; cuts.end - first];
        // Four totals at a time stay in registers.
        let (fours, rest) = totals.as_chunks_mut::<4>();
        for (at, totals) in fours.iter_mut().enumerate() {
            *totals = self.add_up(rows, first + 4 * at);
        }
        let from = cuts.end - rest.len();
        match rest.len() {
            1 => rest.copy_from_slice(&self.add_up::<1>(rows, from)),
            2 => rest.copy_from_slice(&self.add_up::<2>(rows, from)),
            3 => rest.copy_from_slice(&self.add_up::<3>(rows, from)),
            _ => {}
        }
        if cuts.start > 0 {
            let before = totals.remove(0);
            totals.iter_mut().for_each(|total| *total -= before);
        }
        totals
    }

    fn add_up<const N: usize>(&self, rows: &[u32], first: usize) -> [Sums; N] {
        let mut totals = [Sums::ZERO; N];
        for &row in rows {
            let sums = &self.sums[row as usize * self.planes + first..][..N];
            totals.iter_mut().zip(sums).for_each(|(total, &sums)| *total += sums);
        }
        totals
    }
}
