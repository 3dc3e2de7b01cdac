//! Finds which columns are worth a histogram, in a leaf that has fewer rows than a column has bins.
//!
//! It sorts the rows by many columns at once, one in each SIMD lane, and scores every split of each. The gains are
//! exactly those of the histograms, so this changes the time and the memory and never the tree.

use std::array::from_fn;
use std::sync::OnceLock;

use multiversion::multiversion;
use rayon::prelude::*;

use super::bins::{BinnedColumn, Bins, Coding};
use super::histogram::Contents;
use super::settings::Trend;
use super::split::Judge;
use super::sums::Sums;
use super::tiles::{LANES, Tiles};
use crate::numeric::aligned::prefetch;

/// A row's place among those of its leaf must fit a byte.
pub(super) const MOST_ROWS: usize = 256;
/// The cells that are worth handing to another thread.
const WORTH_A_THREAD: usize = 30_000;

/// A bin in the high byte, and a row's place in the low one.
type Keys = [u16; LANES];

/// So that no row of keys straddles two cache lines.
#[repr(align(64))]
struct Table([Keys; MOST_ROWS]);

/// The columns of one tree.
#[derive(Default)]
pub(super) struct Sieve {
    /// For each tile, a bit for each column that can be scored here: one of numbers, without a trend.
    masks: Vec<u16>,
    others: Vec<u32>,
}

impl Sieve {
    pub(super) fn new(bins: &Bins, columns: &[u32]) -> Self {
        let mut sieve = Self { masks: vec![0; bins.columns.len().div_ceil(LANES)], others: Vec::new() };
        for at in columns.iter().map(|&column| column as usize) {
            match bins.columns[at] {
                BinnedColumn { coding: Coding::Edges(_), trend: Trend::Free, .. } => {
                    sieve.masks[at / LANES] |= 1 << (at % LANES)
                }
                _ => sieve.others.push(at as u32),
            }
        }
        sieve
    }

    /// The best of the columns that it can score, among all that it cannot, in their order.
    pub(super) fn shortlist(&self, leaf: Contents<'_>, tiles: &Tiles, judge: &Judge) -> Vec<u32> {
        let share = WORTH_A_THREAD.div_ceil(leaf.rows.len() * LANES);
        let first_best = |a: (i32, u32), b: (i32, u32)| if b.0 > a.0 { b } else { a };
        let of_part = |(part, masks): (usize, &[u16])| best_of(leaf, tiles, part * share, masks, judge);
        let (key, column) = match leaf.has_help && self.masks.len() > share {
            true => self.masks.par_chunks(share).enumerate().map(of_part).reduce(|| (0, 0), first_best),
            false => of_part((0, &self.masks)),
        };
        let mut listed = self.others.clone();
        if key > 0 {
            listed.insert(listed.partition_point(|&other| other < column), column);
        }
        listed
    }
}

/// The greatest gain in the tiles from `first` on, as [`Judge::gain_key`] gives it, and the first column that has it.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2"))]
fn best_of(leaf: Contents<'_>, tiles: &Tiles, first: usize, masks: &[u16], judge: &Judge) -> (i32, u32) {
    let (count, network, mut best) = (leaf.rows.len(), sorting_network(leaf.rows.len()), (0, 0));
    let (mut table, mut sums) = (Table([[0; LANES]; MOST_ROWS]), [Sums::ZERO; MOST_ROWS]);
    let keys = &mut table.0;
    let mut sorted = vec![[Sums::ZERO; LANES]; count];
    sums[..count].copy_from_slice(leaf.gradients);
    for (tile, &mask) in (first..).zip(masks).filter(|(_, mask)| **mask != 0) {
        let bins = tiles.get(tile);
        for (place, (keys, &row)) in keys.iter_mut().zip(leaf.rows).enumerate() {
            prefetch(bins.as_ptr().wrapping_add(row as usize + 2 * tiles.rows));
            let own = bins[row as usize];
            for lane in 0..LANES {
                keys[lane] = u16::from(own[lane]) << 8 | place as u16;
            }
        }
        for &[low, high] in network {
            let (mut a, mut b) = (keys[usize::from(low)], keys[usize::from(high)]);
            for lane in 0..LANES {
                (a[lane], b[lane]) = (a[lane].min(b[lane]), a[lane].max(b[lane]));
            }
            (keys[usize::from(low)], keys[usize::from(high)]) = (a, b);
        }
        look_up(&keys[..count], &sums, &mut sorted);

        let mut missing = [Sums::ZERO; LANES];
        for (lane, &bin) in tiles.missing[tile].iter().flatten().enumerate() {
            let last = (0..count).rev().take_while(|&at| keys[at][lane] >> 8 == bin);
            missing[lane] = last.map(|at| sorted[at][lane]).sum();
        }
        for &added in &[[Sums::ZERO; LANES], missing][..1 + usize::from(tiles.missing[tile].is_some())] {
            let found = match judge.is_free(Trend::Free) {
                true => sweep::<true>(&keys[..count], &sorted, added, *judge),
                false => sweep::<false>(&keys[..count], &sorted, added, *judge),
            };
            if found.iter().fold(0, |most, &key| most.max(key)) >= best.0 {
                for lane in (0..LANES).filter(|lane| mask >> lane & 1 == 1) {
                    let (key, column) = (found[lane], (tile * LANES + lane) as u32);
                    best = if key > best.0 || (key == best.0 && column < best.1) { (key, column) } else { best };
                }
            }
        }
    }
    best
}

/// Apart from the sweep, so that it stays plain loads and stores.
#[inline(never)]
fn look_up(keys: &[Keys], sums: &[Sums; MOST_ROWS], sorted: &mut [[Sums; LANES]]) {
    for (keys, sorted) in keys.iter().zip(sorted) {
        for lane in 0..LANES {
            sorted[lane] = sums[usize::from(keys[lane] as u8)];
        }
    }
}

/// The best split of each lane between two bins. The missing values come last, so no split falls among them.
#[inline(always)]
fn sweep<const FREE: bool>(
    keys: &[Keys],
    sorted: &[[Sums; LANES]],
    added: [Sums; LANES],
    judge: Judge,
) -> [i32; LANES] {
    const HALF: usize = LANES / 2;
    let mut best = [0; LANES];
    // Half of the lanes fit the registers.
    for first in [0, HALF] {
        let (mut lefts, mut own_best): ([Sums; HALF], _) = (from_fn(|lane| added[first + lane]), [0; HALF]);
        for ((own, next), sums) in keys.iter().zip(&keys[1..]).zip(sorted) {
            for lane in 0..HALF {
                lefts[lane] += sums[first + lane];
                let is_edge = -i32::from(own[first + lane] ^ next[first + lane] > 0xff);
                own_best[lane] = own_best[lane].max(judge.gain_key::<FREE>(lefts[lane]) & is_edge);
            }
        }
        best[first..][..HALF].copy_from_slice(&own_best);
    }
    best
}

/// The pairs to compare and swap, in Batcher's merge exchange.
fn sorting_network(count: usize) -> &'static [[u8; 2]] {
    static NETWORKS: [OnceLock<Vec<[u8; 2]>>; MOST_ROWS + 1] = [const { OnceLock::new() }; MOST_ROWS + 1];
    let halvings = |top: usize| std::iter::successors(Some(top), |half| Some(half / 2)).take_while(|&half| half > 0);
    NETWORKS[count].get_or_init(|| {
        let (top, mut pairs) = (count.next_power_of_two() / 2, Vec::new());
        for bit in halvings(top) {
            let merges = halvings(top).take_while(|&span| span > bit).map(|span| (span - bit, bit));
            for (distance, wanted) in [(bit, 0)].into_iter().chain(merges) {
                let lows = (0..count.saturating_sub(distance)).filter(|low| low & bit == wanted);
                pairs.extend(lows.map(|low| [low as u8, (low + distance) as u8]));
            }
        }
        pairs
    })
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;

    #[test]
    fn every_network_sorts() {
        let mut rng = crate::Context::default().rng(0);
        for count in (1..=super::MOST_ROWS).flat_map(|count| [count; 5]) {
            let mut values: Vec<usize> = (0..count).collect();
            values.shuffle(&mut rng);
            for [low, high] in super::sorting_network(count).iter().map(|pair| pair.map(usize::from)) {
                (values[low], values[high]) = (values[low].min(values[high]), values[low].max(values[high]));
            }
            assert!(values.is_sorted(), "{count}");
        }
    }
}
