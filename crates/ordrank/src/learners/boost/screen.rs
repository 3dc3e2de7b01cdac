//! Finds which columns are worth a histogram, in a leaf that has fewer rows than a column has bins.
//!
//! It sorts the rows by many columns at once, one in each SIMD lane, and scores every split of each. The gains are
//! exactly those of the histograms, so this changes the time and the memory and never the tree.

use std::sync::OnceLock;

use multiversion::multiversion;
use rayon::prelude::*;

use super::bins::{BinnedColumn, Coding};
use super::histogram::Contents;
use super::settings::Trend;
use super::split::Judge;
use super::sums::Sums;

/// A row's place among those of its leaf must fit a byte.
pub(super) const MOST_ROWS: usize = 256;
pub(super) const LANES: usize = 16;
/// The cells that are worth handing to another thread.
const WORTH_A_THREAD: usize = 30_000;

/// A bin in the high byte, and a row's place in the low one.
type Keys = [u16; LANES];

/// The best of those `columns` that it can score, among all that it cannot, in their order.
pub(super) fn shortlist(leaf: Contents<'_>, codes: &[Vec<u8>], columns: &[u32], judge: &Judge) -> Vec<u32> {
    let is_plain = |column: &BinnedColumn| matches!(column.coding, Coding::Edges(_)) && column.trend == Trend::Free;
    let (plain, mut listed): (Vec<u32>, Vec<u32>) =
        columns.iter().partition(|&&column| is_plain(&leaf.bins.columns[column as usize]));
    let share = (WORTH_A_THREAD / leaf.rows.len()).next_multiple_of(LANES);
    let first_best = |a: (i32, u32), b: (i32, u32)| if b.0 > a.0 { b } else { a };
    let (key, column) = match leaf.has_help && plain.len() > share {
        true => plain.par_chunks(share).map(|part| best_of(leaf, codes, part, judge)).reduce(|| (0, 0), first_best),
        false => best_of(leaf, codes, &plain, judge),
    };
    if key > 0 {
        listed.insert(listed.partition_point(|&other| other < column), column);
    }
    listed
}

/// The greatest gain, as [`Judge::gain_key`] gives it, and the first column that has it.
#[multiversion(targets("x86_64+avx2"))]
fn best_of(leaf: Contents<'_>, codes: &[Vec<u8>], columns: &[u32], judge: &Judge) -> (i32, u32) {
    let (count, mut best) = (leaf.rows.len(), (0, 0));
    let (mut keys, mut sums) = ([[0; LANES]; MOST_ROWS], [Sums::ZERO; MOST_ROWS]);
    sums[..count].copy_from_slice(leaf.gradients);
    for group in columns.chunks(LANES) {
        let column = |lane: usize| group[lane.min(group.len() - 1)] as usize;
        for (quarter, lanes) in [0, 4, 8, 12].map(|first| (first, [0, 1, 2, 3].map(|at| column(first + at)))) {
            let own = lanes.map(|column| &codes[column][..codes[0].len()]);
            for (keys, &row) in keys.iter_mut().zip(leaf.rows) {
                (0..4).for_each(|at| keys[quarter + at] = own[at][row as usize].into());
            }
        }
        for (place, keys) in (0..).zip(&mut keys[..count]) {
            *keys = keys.map(|bin| bin << 8 | place);
        }
        for &[low, high] in sorting_network(count) {
            let (a, b) = (keys[usize::from(low)], keys[usize::from(high)]);
            keys[usize::from(low)] = std::array::from_fn(|lane| a[lane].min(b[lane]));
            keys[usize::from(high)] = std::array::from_fn(|lane| a[lane].max(b[lane]));
        }

        let missing_bins: Keys = std::array::from_fn(|lane| leaf.bins.columns[column(lane)].slots.len() as u16 - 1);
        let missing = |lane: usize| {
            let last = keys[..count].iter().rev().map(|keys| keys[lane]);
            last.take_while(|key| key >> 8 == missing_bins[lane]).map(|key| sums[usize::from(key as u8)]).sum()
        };
        let missing: [Sums; LANES] = std::array::from_fn(missing);
        for &added in &[[Sums::ZERO; LANES], missing][..1 + usize::from(missing != [Sums::ZERO; LANES])] {
            let found = match judge.is_free(Trend::Free) {
                true => sweep::<true>(&keys[..count], &sums, added, judge),
                false => sweep::<false>(&keys[..count], &sums, added, judge),
            };
            for (&key, &column) in found.iter().zip(group) {
                best = if key > best.0 || (key == best.0 && column < best.1) { (key, column) } else { best };
            }
        }
    }
    best
}

/// The best split of each lane between two bins. The missing values come last, so no split falls among them.
#[inline(always)]
fn sweep<const FREE: bool>(
    sorted: &[Keys],
    sums: &[Sums; MOST_ROWS],
    mut lefts: [Sums; LANES],
    judge: &Judge,
) -> [i32; LANES] {
    let mut best = [0; LANES];
    for (own, next) in sorted.iter().zip(&sorted[1..]) {
        (0..LANES).for_each(|lane| lefts[lane] += sums[usize::from(own[lane] as u8)]);
        for lane in 0..LANES {
            let key = judge.gain_key::<FREE>(lefts[lane]);
            best[lane] = best[lane].max(if own[lane] ^ next[lane] > 0xff { key } else { 0 });
        }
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
