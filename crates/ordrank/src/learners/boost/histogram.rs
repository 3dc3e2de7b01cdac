//! Sums of the gradients by bin. They are kept as running totals, so an entry is the left side of a split.

use std::ops::{AddAssign, SubAssign};

use multiversion::multiversion;

use super::binned::{Binned, SparseBins};
use super::bins::Bins;
use super::bundles::Bundles;
use super::sums::Sums;
use super::tiles::{LANES, Tiles};
use crate::numeric::aligned::prefetch;

/// Columns are filled this many at a time, which shares the reading of the rows and hides each store's delay.
const GROUP: usize = 4;
/// Room for any bin, and a little more, so that the same bin of two tallies never shares a cache set.
const TALLY: usize = 256 + 8;
/// The fewest additions that are worth handing to another thread.
const WORTH_A_THREAD: usize = 60_000;
/// The bins of a smaller table stay in a core's own cache.
const CACHED_CELLS: usize = 1 << 20;
/// A row's tile is asked for this many rows before its turn.
const AHEAD: usize = 16;

/// Whether so few `rows` lie so far apart that reading them by column would fetch mostly the bins of others.
pub(super) fn suits_tiles(codes: &[Vec<u8>], rows: usize) -> bool {
    let all = codes.first().map_or(0, Vec::len);
    codes.len() >= LANES && codes.len() * all > CACHED_CELLS && 8 * rows < all
}

/// Some rows with their gradients, ready to be added up.
#[derive(Clone, Copy)]
pub(super) struct Contents<'a> {
    pub bins: &'a Bins,
    pub rows: &'a [u32],
    pub gradients: &'a [Sums],
    /// If they [suit](suits_tiles) these rows.
    pub tiles: Option<&'a Tiles>,
    /// If the rows are [enough](super::bundles::LEAST_ROWS).
    pub bundles: Option<&'a Bundles>,
    /// Whether there are threads to spare, among which the columns can be shared out.
    pub has_help: bool,
}

impl Contents<'_> {
    /// Writes the slots of `columns`, which must rise. The other slots are left with no meaning.
    pub(super) fn fill(self, binned: &Binned, columns: &[u32], histogram: &mut [Sums]) {
        match binned {
            Binned::Dense(codes) => self.fill_dense(codes, columns, histogram, 0),
            Binned::Sparse(sparse) => self.fill_sparse(sparse, columns, histogram),
        }
    }

    /// `histogram` starts at the slot `offset`.
    pub(super) fn fill_dense(self, codes: &[Vec<u8>], columns: &[u32], histogram: &mut [Sums], offset: usize) {
        let is_large = columns.len() > GROUP && columns.len() * self.rows.len() >= 2 * WORTH_A_THREAD;
        if is_large && self.has_help {
            let (first, second) = columns.split_at((columns.len() / 2).next_multiple_of(GROUP));
            let middle = self.bins.columns[second[0] as usize].slots.start;
            let (low, high) = histogram.split_at_mut(middle - offset);
            rayon::join(|| self.fill_dense(codes, first, low, offset), || self.fill_dense(codes, second, high, middle));
            return;
        }
        match (self.tiles, self.bundles) {
            (Some(tiles), _) => self.fill_by_tile(tiles, codes, columns, histogram, offset),
            (None, Some(bundles)) => self.fill_by_bundle(bundles, codes, columns, histogram, offset),
            (None, None) => self.fill_by_column(codes, columns, histogram, offset),
        }
    }

    fn fill_by_tile(self, tiles: &Tiles, codes: &[Vec<u8>], columns: &[u32], histogram: &mut [Sums], offset: usize) {
        let mut tallies = [[Sums::ZERO; TALLY]; LANES];
        for own in columns.chunk_by(|a, b| *a as usize / LANES == *b as usize / LANES) {
            if 2 * own.len() < LANES {
                self.fill_by_column(codes, own, histogram, offset);
                continue;
            }
            self.tally_tile(tiles.get(own[0] as usize / LANES), &mut tallies);
            own.iter().for_each(|&column| self.write(column, &tallies[column as usize % LANES], histogram, offset));
            tallies.as_flattened_mut().fill(Sums::ZERO);
        }
    }

    fn fill_by_column(self, codes: &[Vec<u8>], columns: &[u32], histogram: &mut [Sums], offset: usize) {
        let mut tallies = [[Sums::ZERO; TALLY]; GROUP];
        for group in columns.chunks(GROUP) {
            self.tally_group(group.iter().map(|&column| &codes[column as usize][..]), &mut tallies);
            for (&column, tally) in group.iter().zip(&mut tallies) {
                self.write(column, tally, histogram, offset);
                tally[..self.bins.columns[column as usize].slots.len()].fill(Sums::ZERO);
            }
        }
    }

    fn fill_by_bundle(self, bundles: &Bundles, codes: &[Vec<u8>], columns: &[u32], out: &mut [Sums], offset: usize) {
        let mut columns = columns.to_vec();
        columns.sort_by_key(|&column| bundles.of(column));
        let runs = Vec::from_iter(columns.chunk_by(|&a, &b| bundles.of(a).is_some() && bundles.of(a) == bundles.of(b)));
        let shared = |run: &[u32]| bundles.of(run[0]).filter(|_| run.len() > 1);
        for group in runs.chunks(GROUP) {
            let mut tallies = [[Sums::ZERO; TALLY]; GROUP];
            let read = |run: &&[u32]| shared(run).map_or(&codes[run[0] as usize][..], |bundle| bundles.codes(bundle));
            self.tally_group(group.iter().map(read), &mut tallies);
            for (run, tally) in group.iter().zip(&tallies) {
                if let &[alone] = *run {
                    self.write(alone, tally, out, offset);
                    continue;
                }
                for &column in *run {
                    let mut by_bin = [Sums::ZERO; 256];
                    bundles.take_apart(column, tally, &mut by_bin);
                    self.write(column, &by_bin, out, offset);
                }
            }
        }
    }

    /// Writes a column's running totals.
    #[inline]
    fn write(self, column: u32, tally: &[Sums], histogram: &mut [Sums], offset: usize) {
        let (slots, mut running) = (&self.bins.columns[column as usize].slots, Sums::ZERO);
        for (slot, &sums) in histogram[slots.start - offset..slots.end - offset].iter_mut().zip(tally) {
            running += sums;
            *slot = running;
        }
    }

    #[inline(never)]
    fn tally_tile(self, tile: &[[u8; LANES]], tallies: &mut [[Sums; TALLY]; LANES]) {
        for (at, (&row, &sums)) in self.rows.iter().zip(self.gradients).enumerate() {
            self.rows.get(at + AHEAD).inspect(|&&ahead| prefetch(tile.as_ptr().wrapping_add(ahead as usize)));
            tallies.iter_mut().zip(&tile[row as usize]).for_each(|(tally, &bin)| tally[usize::from(bin)] += sums);
        }
    }

    fn tally_group<'c>(self, group: impl ExactSizeIterator<Item = &'c [u8]>, tallies: &mut [[Sums; TALLY]; GROUP]) {
        let (count, mut codes) = (group.len(), [&[][..]; GROUP]);
        codes.iter_mut().zip(group).for_each(|(codes, own)| *codes = own);
        match count {
            1 => self.tally::<1>(codes, tallies),
            2 => self.tally::<2>(codes, tallies),
            3 => self.tally::<3>(codes, tallies),
            _ => self.tally::<GROUP>(codes, tallies),
        }
    }

    #[inline(never)]
    fn tally<const N: usize>(self, codes: [&[u8]; GROUP], tallies: &mut [[Sums; TALLY]; GROUP]) {
        // Slices of one length need one bounds check between them.
        let rows = codes[0].len();
        let codes: [&[u8]; N] = std::array::from_fn(|at| &codes[at][..rows]);
        for (&row, &sums) in self.rows.iter().zip(self.gradients) {
            assert!((row as usize) < rows);
            let bins: [u8; N] = std::array::from_fn(|at| codes[at][row as usize]);
            (0..N).for_each(|at| tallies[at][usize::from(bins[at])] += sums);
        }
    }

    fn fill_sparse(self, sparse: &SparseBins, columns: &[u32], histogram: &mut [Sums]) {
        histogram.fill(Sums::ZERO);
        for (&row, &sums) in self.rows.iter().zip(self.gradients) {
            sparse.slots(row as usize).iter().for_each(|&slot| histogram[slot as usize] += sums);
        }
        let total: Sums = self.gradients.iter().copied().sum();
        for column in columns.iter().map(|&column| &self.bins.columns[column as usize]) {
            let (slots, mut running) = (&mut histogram[column.slots.clone()], Sums::ZERO);
            for slot in slots.iter_mut() {
                running += *slot;
                *slot = running;
            }
            slots[usize::from(column.zero_bin)..].iter_mut().for_each(|slot| *slot += total - running);
        }
    }
}

/// Adds `part` to `whole`, in the slots of `columns`.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add(whole: &mut [Sums], part: &[Sums], bins: &Bins, columns: &[u32]) {
    combine(whole, part, bins, columns, Sums::add_assign);
}

/// Takes `part` out of `whole`, in the slots of `columns`.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn subtract(whole: &mut [Sums], part: &[Sums], bins: &Bins, columns: &[u32]) {
    combine(whole, part, bins, columns, Sums::sub_assign);
}

#[inline(always)]
fn combine(whole: &mut [Sums], part: &[Sums], bins: &Bins, columns: &[u32], change: impl Fn(&mut Sums, Sums)) {
    // Many short columns are quicker done in one sweep.
    if bins.slots < 16 * columns.len() {
        return whole[..bins.slots].iter_mut().zip(part).for_each(|(whole, &part)| change(whole, part));
    }
    for &column in columns {
        let slots = &bins.columns[column as usize].slots;
        whole[slots.clone()].iter_mut().zip(&part[slots.clone()]).for_each(|(whole, &part)| change(whole, part));
    }
}
