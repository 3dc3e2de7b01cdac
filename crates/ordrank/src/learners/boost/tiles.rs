//! The bins of all rows once more, with several columns side by side, for leaves whose rows lie far apart.

use std::array::from_fn;

use super::bins::Bins;

pub(super) const LANES: usize = 16;

pub(super) struct Tiles {
    pub rows: usize,
    /// Tile after tile, and within a tile row after row.
    bins: Vec<[u8; LANES]>,
    /// For each tile in which a value is missing, the bins that say so.
    pub missing: Vec<Option<[u16; LANES]>>,
}

impl Tiles {
    pub(super) fn new(codes: &[Vec<u8>], bins: &Bins) -> Self {
        let mut tiles = Self { rows: codes.first().map_or(0, Vec::len), bins: Vec::new(), missing: Vec::new() };
        for (codes, columns) in codes.chunks(LANES).zip(bins.columns.chunks(LANES)) {
            tiles.bins.extend((0..tiles.rows).map(|row| from_fn(|lane| codes.get(lane).map_or(0, |own| own[row]))));
            let missing: [u16; LANES] =
                from_fn(|lane| columns.get(lane).map_or(256, |own| own.coding.missing_bin() as u16));
            tiles
                .missing
                .push(codes.iter().zip(missing).any(|(own, bin)| own.contains(&(bin as u8))).then_some(missing));
        }
        tiles
    }

    pub(super) fn get(&self, tile: usize) -> &[[u8; LANES]] {
        &self.bins[tile * self.rows..][..self.rows]
    }
}
