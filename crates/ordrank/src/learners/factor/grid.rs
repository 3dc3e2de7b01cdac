//! The ratings, cut into a grid by groups of users and groups of items.
//!
//! The blocks of one diagonal share no user and no item, so threads can take them at once. The grid
//! depends on the data alone, which is why the number of threads changes nothing.

use std::ops::Range;

use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::columns::{Columns, Identifiers};
use crate::{Context, Extended, Result};

/// A smaller block is not worth handing to a thread.
const LEAST_BLOCK: usize = 4000;
const MOST_GROUPS: usize = 32;
/// Neighbouring seats, few enough that their records stay in the processor's nearest cache.
const BENCH: usize = 32;
/// The rows between two looks at whether the work was cancelled.
const STRETCH: usize = 1 << 20;

/// One row, in the twelve bytes that training keeps of it.
#[derive(Clone, Copy, Default)]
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
    /// For each [`position`](Self::position), the code and the summed weight of its rows; no weight if unknown.
    pub occupants: Vec<(usize, f64)>,
    /// The seats in each group.
    pub seats: usize,
}

impl Seating {
    /// Deals the codes to the groups back and forth, busiest first, so that the groups have about as many rows.
    fn new(examples: &Extended<'_>, ids: Identifiers, groups: usize, cx: &Context) -> Result<Self> {
        let mut weights = vec![0.0; ids.known + 1];
        each_row(0..examples.rows(), cx, |row| {
            weights[ids.code(examples.features().row(row))] += examples.weight(row)
        })?;
        let mut busiest: Vec<(f64, usize)> = weights.iter().copied().zip(0..).collect();
        busiest.par_sort_by(|a, b| b.0.total_cmp(&a.0));
        let seats = weights.len().div_ceil(groups);
        let (mut places, mut occupants) = (vec![(0, 0); weights.len()], vec![(0, 0.0); groups * seats]);
        for (turn, (weight, code)) in busiest.into_iter().enumerate() {
            let (seat, along) = (turn / groups, turn % groups);
            let group = if seat % 2 == 0 { along } else { groups - 1 - along };
            places[code] = (group as u32, seat as u32);
            occupants[group * seats + seat] = (code, if code < ids.known { weight } else { 0.0 });
        }
        Ok(Self { places, occupants, seats })
    }

    /// The summed weight of each code's rows.
    pub fn weights(&self) -> Vec<f32> {
        (0..self.places.len()).map(|code| self.occupants[self.position(code)].1 as f32).collect()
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
    /// Block after block.
    ratings: Vec<Rating>,
    /// Where each block starts, and the last one ends.
    starts: Vec<usize>,
}

impl Grid {
    /// With `ranks_suffice`, each [`Rating::case`] is a rank.
    pub fn new(examples: &Extended<'_>, columns: &Columns, ranks_suffice: bool, cx: &Context) -> Result<Self> {
        let groups = (1 << (examples.rows() / LEAST_BLOCK).max(1).isqrt().ilog2()).min(MOST_GROUPS);
        let seat = |ids| Seating::new(examples, ids, groups, cx);
        let (users, items) = rayon::join(|| seat(columns.user), || seat(columns.item));
        let (users, items) = (users?, items?);
        let locate = |row: usize| {
            let values = examples.features().row(row);
            let (user_group, user) = users.places[columns.user.code(values)];
            let (item_group, item) = items.places[columns.item.code(values)];
            let case = if ranks_suffice { examples.rank(row) } else { row } as u32;
            (user_group as usize * groups + item_group as usize, Rating { user, item, case })
        };
        let (mut ratings, starts) = sort_into_blocks(examples.rows(), groups * groups, locate, cx)?;
        let mut rest = &mut ratings[..];
        let blocks: Vec<_> = starts.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0])).collect();
        blocks.into_par_iter().enumerate().try_for_each(|(at, block)| {
            // The larger table is the one that would not stay in the cache.
            let seat = |rating: &Rating| if users.seats >= items.seats { rating.user } else { rating.item };
            arrange(block, users.seats.max(items.seats), seat, &mut cx.rng(Stream::Block.numbered(at)));
            cx.check()
        })?;
        Ok(Self { groups, users, items, ratings, starts })
    }

    pub fn block(&self, user_group: usize, item_group: usize) -> &[Rating] {
        let at = user_group * self.groups + item_group;
        &self.ratings[self.starts[at]..self.starts[at + 1]]
    }
}

/// A counting sort, which needs no memory beyond its result. It is stable, so the number of threads changes nothing.
fn sort_into_blocks(
    rows: usize,
    blocks: usize,
    locate: impl Fn(usize) -> (usize, Rating) + Sync,
    cx: &Context,
) -> Result<(Vec<Rating>, Vec<usize>)> {
    let length = rows.div_ceil(rayon::current_num_threads());
    let shares: Vec<_> = (0..rows).step_by(length).map(|first| first..rows.min(first + length)).collect();
    let count = |share: &Range<usize>| {
        let mut sizes = vec![0; blocks];
        each_row(share.clone(), cx, |row| sizes[locate(row).0] += 1).map(|()| sizes)
    };
    let sizes: Vec<Vec<usize>> = shares.par_iter().map(count).collect::<Result<_>>()?;
    let mut ratings: Vec<Rating> = rayon::iter::repeat_n(Rating::default(), rows).collect();
    let (mut rest, mut starts) = (&mut ratings[..], vec![0]);
    let mut places: Vec<Vec<_>> = shares.iter().map(|_| Vec::new()).collect();
    for block in 0..blocks {
        for (places, sizes) in places.iter_mut().zip(&sizes) {
            places.push(rest.split_off_mut(..sizes[block]).unwrap_or_default().iter_mut());
        }
        starts.push(rows - rest.len());
    }
    shares.into_par_iter().zip(places).try_for_each(|(share, mut places)| {
        each_row(share, cx, |row| {
            let (block, rating) = locate(row);
            if let Some(place) = places[block].next() {
                *place = rating;
            }
        })
    })?;
    Ok((ratings, starts))
}

/// Puts a block in a random order that finishes with one bench of seats before it turns to another.
fn arrange(block: &mut [Rating], seats: usize, seat: impl Fn(&Rating) -> u32, rng: &mut impl Rng) {
    let bench = |rating: &Rating| seat(rating) as usize / BENCH;
    let mut turns: Vec<usize> = (0..seats.div_ceil(BENCH)).collect();
    turns.shuffle(rng);
    block.shuffle(rng);
    // First the size of each bench, and then the place of its next rating.
    let mut next = vec![0; turns.len()];
    block.iter().for_each(|rating| next[bench(rating)] += 1);
    turns.into_iter().fold(0, |start, bench| start + std::mem::replace(&mut next[bench], start));
    for rating in Vec::from(&*block) {
        block[next[bench(&rating)]] = rating;
        next[bench(&rating)] += 1;
    }
}

/// The families of random streams.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Block,
    Users,
    Items,
    Epoch,
    Spectrum,
}

impl Stream {
    pub fn numbered(self, number: usize) -> u64 {
        (self as u64) << 32 | number as u64
    }
}

#[inline]
pub(super) fn each_row(rows: Range<usize>, cx: &Context, mut visit: impl FnMut(usize)) -> Result<()> {
    for first in rows.clone().step_by(STRETCH) {
        cx.check()?;
        (first..rows.end.min(first + STRETCH)).for_each(&mut visit);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rating(row: usize) -> Rating {
        Rating { user: (row * 7919 % 1000) as u32, item: 0, case: row as u32 }
    }

    fn cases(ratings: &[Rating]) -> Vec<usize> {
        ratings.iter().map(|rating| rating.case as usize).collect()
    }

    #[test]
    fn blocks_keep_their_rows_in_order_on_any_number_of_threads() {
        let block = |row: usize| row * row % 7;
        for (rows, threads) in [(1, 3), (1001, 1), (1001, 3)] {
            let cx = Context::default().with_threads(threads);
            let (ratings, starts) = cx.run(|| sort_into_blocks(rows, 7, |row| (block(row), rating(row)), &cx)).unwrap();
            for at in 0..7 {
                let wanted: Vec<usize> = (0..rows).filter(|&row| block(row) == at).collect();
                assert_eq!(cases(&ratings[starts[at]..starts[at + 1]]), wanted);
            }
        }
    }

    #[test]
    fn arranging_loses_no_rating_and_goes_bench_by_bench() {
        let mut block: Vec<Rating> = (0..5000).map(rating).collect();
        arrange(&mut block, 1000, |rating| rating.user, &mut Context::default().rng(0));
        let runs = block.chunk_by(|a, b| a.user as usize / BENCH == b.user as usize / BENCH);
        assert_eq!(runs.count(), 1000_usize.div_ceil(BENCH));
        assert!(!cases(&block[..20]).is_sorted());
        block.sort_by_key(|rating| rating.case);
        assert!(cases(&block).into_iter().eq(0..5000));
    }
}
