//! The runs of cuts to which a tree gives one value. They are to the cuts what bins are to a column.

use std::ops::Range;

use super::bins::edges;
use crate::Extended;

/// Effects change slowly along a long scale, and each plane costs as much as a column in time and eight in memory.
const MOST_PLANES: usize = 16;

pub(super) struct Planes {
    /// The first cut of each, and the number of cuts.
    starts: Vec<usize>,
}

impl Planes {
    /// One for all cuts; or in the joint form one for each, unless they are so many that runs of equal weight must do.
    pub(super) fn new(examples: &Extended<'_>, joint: bool) -> Self {
        let mut by_rank = vec![0.0; examples.cuts() + 1];
        (0..examples.rows()).for_each(|row| by_rank[examples.rank(row)] += examples.weight(row));
        // Ranks without rows get a little, so that every cut has some weight.
        let least = examples.total_weight() * 1e-9;
        let cuts: Vec<_> = (0..).zip(by_rank.windows(2)).map(|(k, own)| (f64::from(k), own[0] + own[1] + least)).collect();
        let between = edges(&cuts, if joint { MOST_PLANES } else { 1 }).into_iter().map(|edge| edge.ceil() as usize);
        Self { starts: [0].into_iter().chain(between).chain([cuts.len()]).collect() }
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn cuts(&self, plane: usize) -> Range<usize> {
        self.starts[plane]..self.starts[plane + 1]
    }
}
