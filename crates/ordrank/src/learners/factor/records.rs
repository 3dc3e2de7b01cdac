//! How training keeps the numbers of a user, an item or an input.
//!
//! Each has a record: a head line, then the factors, and for a user then the offsets of their thresholds
//! from the shared ones.

use rand::Rng;
use rayon::prelude::*;

use super::grid::{Seating, Stream};
use super::lanes::{self, Line};
use crate::Context;
use crate::numeric::thresholds::nearest_rising;

/// The lanes of a head line: the bias or slope,
pub(super) const BIAS: usize = 0;
/// the weight of the rows met so far, by which the steps shrink,
pub(super) const SEEN: usize = 1;
/// one over the weight of all its rows, which spreads a prior over them,
pub(super) const RARITY: usize = 2;
/// and for an input, the rows of the current batch that have it.
pub(super) const CROWD: usize = 3;

/// The length of a random starting vector.
const STARTING_LENGTH: f32 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub factors: usize,
    pub cuts: usize,
}

impl Layout {
    /// The lines of an item's or an input's record, and so where a user's offsets start.
    #[inline(always)]
    pub fn item_lines(self) -> usize {
        // The factors fill whole pairs of lines, which are a cache line long.
        1 + lanes::lines(self.factors).next_multiple_of(2)
    }

    #[inline(always)]
    pub fn user_lines(self) -> usize {
        self.item_lines() + lanes::lines(self.cuts)
    }

    /// Small random factors for all who have rows. The others, and the unknown one, stay at zero.
    pub fn starting_records(self, seating: &Seating, lines: usize, stream: Stream, cx: &Context) -> Vec<Line> {
        let mut records: Vec<Line> = rayon::iter::repeat_n(Line::default(), seating.occupants.len() * lines).collect();
        let unit = STARTING_LENGTH * (3.0 / self.factors as f32).sqrt() / 128.0;
        let tools = || (cx.rng(stream.numbered(0)), vec![0; self.factors]);
        let seats = records.par_chunks_mut(lines).zip(&seating.occupants);
        seats.for_each_init(tools, |(rng, bytes), (record, &(code, weight))| {
            if weight > 0.0 {
                record[0].0[RARITY] = weight.recip().min(1e12) as f32;
                // Each code has its own stretch of the stream, so its start does not depend on its seat.
                rng.set_word_pos((code * self.factors.next_multiple_of(16)) as u128);
                rng.fill_bytes(bytes);
                lanes::fill(&mut record[1..], bytes.iter().map(|&byte| unit * (f32::from(byte) - 127.5)));
            } else {
                // Having seen everything, it takes steps of no length to speak of.
                record[0].0[SEEN] = 1e30;
            }
        });
        records
    }
}

/// Writes a record's bias, and then as many factors as `out` has room for.
pub(super) fn unpack(record: &[Line], out: &mut [f32]) {
    let (bias, factors) = out.split_at_mut(1);
    bias[0] = record[0].0[BIAS];
    factors.copy_from_slice(&lanes::values(&record[1..])[..factors.len()]);
}

/// Makes thresholds the nearest rising ones.
pub(super) fn put_in_order(thresholds: &mut [f32]) {
    if !thresholds.is_sorted() {
        let pooled = nearest_rising(thresholds.iter().map(|&theta| f64::from(theta)));
        thresholds.iter_mut().zip(pooled).for_each(|(theta, pooled)| *theta = pooled as f32);
    }
}
