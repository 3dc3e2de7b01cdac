//! Finds the rows that are equal, by a hash of their cells.

use rayon::prelude::*;

use super::Labelled;

/// About so many rows are enough to tell how rows repeat.
const ENOUGH_ROWS: usize = 100_000;

/// The hash of one cell. A row's is the sum of its cells', and zeros add nothing, so dense and sparse rows agree.
#[inline]
pub(super) fn hash_cell(column: usize, value: f64) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let bits = if value.is_nan() { u64::MAX } else { value.to_bits() };
    let salt = (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    if value == 0.0 { 0 } else { fold(fold(bits ^ salt, 0xbf58_476d_1ce4_e5b9), 0x94d0_49bb_1331_11eb) }
}

/// The hash of a row without its `skipped` columns.
pub(super) fn hash_row(rows: Labelled<'_>, row: usize, skipped: &[usize]) -> u64 {
    let cells = rows.x.row(row);
    let all = cells.entries().fold(0, |sum: u64, (column, value)| sum.wrapping_add(hash_cell(column, value)));
    skipped.iter().fold(all, |sum, &column| sum.wrapping_sub(hash_cell(column, cells.get(column))))
}

/// Rows with their hashes, sorted so that equal rows lie together in the order of the table.
pub(super) struct Patterns(Vec<(u64, u32)>);

impl Patterns {
    /// Every row that has a `hash`.
    pub(super) fn of(rows: usize, hash: impl Fn(usize) -> Option<u64> + Sync) -> Self {
        let hashed = (0..rows).into_par_iter().with_min_len(4096).filter_map(|row| Some((hash(row)?, row as u32)));
        let mut hashed: Vec<(u64, u32)> = hashed.collect();
        hashed.par_sort_unstable();
        Self(hashed)
    }

    /// On a long table only some of the patterns, each with all its rows.
    pub(super) fn sample(rows: usize, hash: impl Fn(usize) -> u64 + Sync) -> Self {
        let highest = u64::MAX / rows.div_ceil(ENOUGH_ROWS) as u64;
        Self::of(rows, |row| Some(hash(row)).filter(|&hash| hash <= highest))
    }

    pub(super) fn rows(&self) -> usize {
        self.0.len()
    }

    /// The rows of each pattern.
    pub(super) fn iter(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = usize> + Clone> + Clone {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|equal| equal.iter().map(|&(_, row)| row as usize))
    }

    /// Each row that repeats a pattern, with the row before it that has that pattern.
    pub(super) fn repeats(&self) -> impl Iterator<Item = [usize; 2]> + Clone {
        self.0.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| [pair[0].1 as usize, pair[1].1 as usize])
    }

    /// A group for each row of the table, which the rows of a pattern share.
    pub(super) fn groups(&self, rows: Labelled<'_>) -> Vec<u32> {
        let mut groups: Vec<u32> = (0..rows.ranks.len() as u32).collect();
        for [earlier, row] in self.repeats() {
            groups[rows.x.table_row(row)] = groups[rows.x.table_row(earlier)];
        }
        groups
    }

    /// For each pattern, how many of its rows have each of its labels.
    pub(super) fn label_counts(&self, rows: Labelled<'_>) -> impl Iterator<Item = Vec<usize>> {
        self.iter().map(move |equal| {
            let mut ranks: Vec<u16> = equal.map(|row| rows.rank(row)).collect();
            ranks.sort_unstable();
            ranks.chunk_by(|a, b| a == b).map(<[u16]>::len).collect()
        })
    }
}

/// The greatest number of which both are multiples, where a remainder up to `noise` is none.
pub(super) fn common_divisor(a: f64, b: f64, noise: f64) -> f64 {
    if b <= noise { a } else { common_divisor(b, (a - b * (a / b).round()).abs(), noise) }
}
