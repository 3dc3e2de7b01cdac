//! The ratings, cut into a grid by groups of users and groups of items.
//!
//! The blocks of one diagonal share no user and no item, so threads can take them at once. The grid
//! depends on the data alone, which is why the number of threads changes nothing.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::columns::{Columns, Identifiers};
use crate::{Context, Extended, Result};

/// A smaller block is not worth handing to a thread.
const LEAST_BLOCK: usize = 4000;
const MOST_GROUPS: usize = 32;
/// The rows between two looks at whether the work was cancelled.
const STRETCH: usize = 1 << 20;

/// One row, in the twelve bytes that training keeps of it.
#[derive(Clone, Copy)]
pub(super) struct Rating {
    /// The user's seat in its group.
    pub user: u32,
    /// The item's seat in its group.
    pub item: u32,
    /// The rank where that says all about the row, and otherwise the row's position.
    pub case: u32,
}

/// Where each user, or each item, is kept. The last code stands for all unknown ones.
pub(super) struct Seating {
    /// For each code, its group and its seat there.
    pub places: Vec<(u32, u32)>,
    /// The summed weight of each code's rows.
    pub weights: Vec<f64>,
    /// The seats in each group.
    pub seats: usize,
}

impl Seating {
    /// Deals the codes to the groups back and forth, busiest first, so that the groups have about as many rows.
    fn new(examples: &Extended<'_>, ids: Identifiers, groups: usize, cx: &Context) -> Result<Self> {
        let mut weights = vec![0.0; ids.known + 1];
        each_row(examples, cx, |row| weights[ids.code(examples.features().row(row))] += examples.weight(row))?;
        let mut codes: Vec<usize> = (0..weights.len()).collect();
        codes.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let mut places = vec![(0, 0); codes.len()];
        for (turn, code) in codes.into_iter().enumerate() {
            let (seat, along) = (turn / groups, turn % groups);
            places[code] = (if seat % 2 == 0 { along } else { groups - 1 - along } as u32, seat as u32);
        }
        Ok(Self { seats: places.len().div_ceil(groups), places, weights })
    }

    /// The position of a code when the groups lie one after another.
    pub fn position(&self, code: usize) -> usize {
        let (group, seat) = self.places[code];
        group as usize * self.seats + seat as usize
    }
}

pub(super) struct Grid {
    pub groups: usize,
    pub users: Seating,
    pub items: Seating,
    /// Whether [`Rating::case`] is a rank.
    pub by_rank: bool,
    /// Each in a random order.
    blocks: Vec<Vec<Rating>>,
}

impl Grid {
    pub fn new(examples: &Extended<'_>, columns: &Columns, cx: &Context) -> Result<Self> {
        let groups = (1 << (examples.rows() / LEAST_BLOCK).max(1).isqrt().ilog2()).min(MOST_GROUPS);
        let seat = |ids| Seating::new(examples, ids, groups, cx);
        let (users, items) = rayon::join(|| seat(columns.user), || seat(columns.item));
        let (users, items) = (users?, items?);
        let by_rank = columns.others.is_empty() && examples.targets().depends_on_rank_alone();
        let locate = |row: usize| {
            let values = examples.features().row(row);
            let (user_group, user) = users.places[columns.user.code(values)];
            let (item_group, item) = items.places[columns.item.code(values)];
            (user_group as usize * groups + item_group as usize, user, item)
        };
        // Counting first spares the slack of growing vectors, which at this size is a gigabyte.
        let mut sizes = vec![0; groups * groups];
        each_row(examples, cx, |row| sizes[locate(row).0] += 1)?;
        let mut blocks: Vec<Vec<Rating>> = sizes.into_iter().map(Vec::with_capacity).collect();
        each_row(examples, cx, |row| {
            let (block, user, item) = locate(row);
            blocks[block].push(Rating { user, item, case: if by_rank { examples.rank(row) } else { row } as u32 });
        })?;
        blocks.par_iter_mut().enumerate().try_for_each(|(at, block)| {
            block.shuffle(&mut cx.rng(Stream::Block.numbered(at)));
            cx.check()
        })?;
        Ok(Self { groups, users, items, by_rank, blocks })
    }

    pub fn block(&self, user_group: usize, item_group: usize) -> &[Rating] {
        &self.blocks[user_group * self.groups + item_group]
    }
}

/// The families of random streams.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Block,
    Start,
    Epoch,
}

impl Stream {
    pub fn numbered(self, number: usize) -> u64 {
        (self as u64) << 32 | number as u64
    }
}

#[inline]
pub(super) fn each_row(examples: &Extended<'_>, cx: &Context, mut visit: impl FnMut(usize)) -> Result<()> {
    for first in (0..examples.rows()).step_by(STRETCH) {
        cx.check()?;
        (first..examples.rows().min(first + STRETCH)).for_each(&mut visit);
    }
    Ok(())
}
