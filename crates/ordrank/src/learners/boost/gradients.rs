//! The gradients and Hessians of one round, and their sums over rows and cuts.

use std::ops::Range;

use super::sums::Sums;
use crate::numeric::aligned::prefetch;

/// So few rows are still in the cache when they are read again, for the sums by cut.
const BATCH: usize = 512;
/// A row is asked for this many rows before its turn, since a leaf's rows lie too far apart for the processor to guess.
const AHEAD: usize = 32;

pub(super) struct Gradients {
    /// For each row: the sums over all its questions, or in the joint form those up to each cut in turn.
    pub sums: Vec<Sums>,
    /// One, or in the joint form the number of [bands](super::bands), which stand for the cuts here.
    pub planes: usize,
}

impl Gradients {
    /// Lists the sums of each of `rows` over the questions in `cuts`. With several cuts, it also writes `by_cut`:
    /// the sums of all the rows from the first cut up to each.
    pub(super) fn gather(&self, rows: &[u32], cuts: &Range<usize>, out: &mut Vec<Sums>, by_cut: &mut [Sums]) {
        out.clear();
        if self.planes == 1 {
            return out.extend(rows.iter().map(|&row| self.sums[row as usize]));
        }
        out.reserve_exact(rows.len());
        by_cut.fill(Sums::ZERO);
        let (first, last) = (cuts.start.saturating_sub(1), cuts.end - 1);
        for (batch, own) in rows.chunks(BATCH).enumerate() {
            out.extend(own.iter().enumerate().map(|(at, &row)| {
                if let Some(&ahead) = rows.get(batch * BATCH + at + AHEAD) {
                    let sums = self.sums.as_ptr().wrapping_add(ahead as usize * self.planes);
                    prefetch(sums.wrapping_add(first));
                    prefetch(sums.wrapping_add(last));
                }
                let sums = &self.sums[row as usize * self.planes..];
                if cuts.start == 0 { sums[last] } else { sums[last] - sums[first] }
            }));
            if cuts.len() > 1 {
                by_cut.iter_mut().zip(self.by_cut(own, cuts)).for_each(|(total, part)| *total += part);
            }
        }
    }

    fn by_cut(&self, rows: &[u32], cuts: &Range<usize>) -> Vec<Sums> {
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
