//! Finds the best split of a leaf from its histogram.

use multiversion::multiversion;

use super::bins::{BinnedColumn, Coding};
use super::settings::Trend;
use super::sums::Sums;
use crate::numeric::real::confine;
use crate::numeric::sort_key;

/// The low bits of a gain are dropped: rounding then cannot decide a tie, and there is room to note a position.
const POSITION_BITS: i32 = 0x3ff;
const LANES: usize = 16;

/// What goes left.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rule {
    /// The bins up to and including `bin`.
    UpTo { column: u32, bin: usize, missing_left: bool },
    /// The bins of some levels; never that of the missing values.
    Among { column: u32, bins: Box<[bool; 256]> },
    /// The first `count` of the leaf's cuts.
    FirstCuts { count: usize },
}

#[derive(Clone, Debug)]
pub(super) struct Split {
    pub rule: Rule,
    /// Twice the fall in the second-order loss, in the units of [`Sums`].
    pub gain: f32,
    pub left: Sums,
}

/// The penalties, in the units of [`Sums`].
#[derive(Clone, Copy)]
pub(super) struct Penalties {
    pub l2: f32,
    /// At least 1.
    pub least_hessian: i32,
    /// Added to a level's Hessian when levels are ranked, so that a rare one lands near the middle.
    pub level_smoothing: f32,
}

/// The range that monotone constraints leave to a leaf's value.
pub(super) type Bounds = [f32; 2];
pub(super) const UNBOUNDED: Bounds = [f32::MIN, f32::MAX];

impl Penalties {
    /// The Newton step of a leaf.
    #[inline(always)]
    pub(super) fn value(&self, sums: Sums, [low, high]: Bounds) -> f32 {
        confine(-(sums.gradient() as f32) / (sums.hessian().max(1) as f32 + self.l2), low, high)
    }

    #[inline(always)]
    fn merit(&self, sums: Sums, value: f32) -> f32 {
        value * (-2.0 * sums.gradient() as f32 - (sums.hessian() as f32 + self.l2) * value)
    }
}

/// The search for one leaf's split. It is offered one column after another, and the first of equals wins.
pub(super) struct Search {
    pub judge: Judge,
    /// The seed of the split points, if they are random.
    seed: Option<u64>,
    pub best: Option<Split>,
}

impl Search {
    pub(super) fn new(total: Sums, bounds: Bounds, penalties: Penalties, seed: Option<u64>) -> Self {
        let unsplit = penalties.merit(total, penalties.value(total, bounds));
        Self { judge: Judge { total, bounds, penalties, unsplit }, seed, best: None }
    }

    /// Tries a column by its running totals. False if neither this leaf nor any part of it can be split on it.
    #[inline]
    pub(super) fn try_column(&mut self, index: u32, column: &BinnedColumn, running: &[Sums]) -> bool {
        let (least, total) = (self.judge.penalties.least_hessian, self.judge.total);
        let zero = usize::from(column.zero_bin);
        let at_zero = running[zero] - if zero > 0 { running[zero - 1] } else { Sums::ZERO };
        if (total - at_zero).hessian() < least {
            return false;
        }
        match column.coding {
            Coding::Edges(_) => self.try_numbers(index, column.trend, &running[..running.len() - 1]),
            Coding::Levels(_) => self.try_levels(index, running),
        }
        true
    }

    /// Tries to part the leaf's cuts, by their running totals.
    pub(super) fn try_cuts(&mut self, running: &[Sums], trend: Trend) {
        if let Some((gain, at)) = self.improve(running, Sums::ZERO, trend, None) {
            self.best = Some(Split { rule: Rule::FirstCuts { count: at + 1 }, gain, left: running[at] });
        }
    }

    fn try_numbers(&mut self, column: u32, trend: Trend, running: &[Sums]) {
        let missing = self.judge.total - running[running.len() - 1];
        for &added in &[Sums::ZERO, missing][..1 + usize::from(missing != Sums::ZERO)] {
            let Some((gain, at)) = self.improve(running, added, trend, self.draw(column)) else { continue };
            let left = running[at] + added;
            // Any edge in a stretch of empty bins parts these rows alike; the middle one suits new rows best.
            let empty = running[at + 1..].iter().take_while(|&&sums| sums == running[at]).count();
            let bin = if self.seed.is_some() { at } else { at + empty / 2 };
            // A leaf that saw no missing value sends them with the greater part.
            let is_greater = left.hessian() > (self.judge.total - left).hessian();
            let missing_left = if missing == Sums::ZERO { is_greater } else { added == missing };
            self.best = Some(Split { rule: Rule::UpTo { column, bin, missing_left }, gain, left });
        }
    }

    /// Ranks the levels by their steps, and tries to part those at either end from the rest.
    fn try_levels(&mut self, column: u32, running: &[Sums]) {
        let Penalties { least_hessian, level_smoothing, .. } = self.judge.penalties;
        let own = |bin: usize| running[bin] - if bin > 0 { running[bin - 1] } else { Sums::ZERO };
        let step = |sums: Sums| -(sums.gradient() as f32) / (sums.hessian() as f32 + level_smoothing);
        // A step above its bin, as one integer, which sorts fastest.
        let (mut keys, mut count) = ([0; 256], 0);
        for bin in 0..running.len() {
            keys[count] = sort_key(step(own(bin)).into()) & !0xff | bin as i64;
            count += usize::from(own(bin).hessian() >= least_hessian);
        }
        let (ranked, lefts) = (&mut keys[..count], &mut [Sums::ZERO; 256][..count]);
        ranked.sort_unstable();
        for _end in 0..2 {
            let mut sum = Sums::ZERO;
            for (left, &key) in lefts.iter_mut().zip(&*ranked) {
                sum += own(usize::from(key as u8));
                *left = sum;
            }
            if let Some((gain, at)) = self.improve(lefts, Sums::ZERO, Trend::Free, self.draw(column)) {
                let mut bins = [false; 256];
                ranked[..=at].iter().for_each(|&key| bins[usize::from(key as u8)] = true);
                let swap = bins[running.len() - 1];
                bins[..running.len()].iter_mut().for_each(|goes_left| *goes_left ^= swap);
                let left = if swap { self.judge.total - lefts[at] } else { lefts[at] };
                self.best = Some(Split { rule: Rule::Among { column, bins: Box::new(bins) }, gain, left });
            }
            if count == 0 || sum == self.judge.total {
                break;
            }
            ranked.reverse();
        }
    }

    /// A random number for this leaf and column (SplitMix64's finaliser), if split points are random.
    fn draw(&self, column: u32) -> Option<u32> {
        let mut bits = self.seed?.wrapping_add(u64::from(column).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        Some(((bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32)
    }

    /// The gain and the position of the best left side among `lefts` plus `added`, if it is the best so far.
    #[inline]
    fn improve(&self, lefts: &[Sums], added: Sums, trend: Trend, draw: Option<u32>) -> Option<(f32, usize)> {
        let judge = &self.judge;
        let key = match draw {
            None if lefts.len() >= LANES => scan(judge, lefts, added, trend),
            None => lefts.iter().enumerate().map(|(at, &left)| judge.key_under(left + added, at, trend)).max()?,
            Some(draw) => {
                let least = judge.penalties.least_hessian;
                let first = lefts.partition_point(|&left| (left + added).hessian() < least);
                let end = lefts.partition_point(|&left| (judge.total - left - added).hessian() >= least);
                let at = first + ((u64::from(draw) * end.saturating_sub(first) as u64) >> 32) as usize;
                judge.key_under(*lefts.get(at)? + added, at, trend)
            }
        };
        let gain = f32::from_bits((key & !POSITION_BITS) as u32);
        (gain > self.best.as_ref().map_or(0.0, |best| best.gain)).then_some((gain, (!key & POSITION_BITS) as usize))
    }
}

/// What it takes to score any split of one leaf.
#[derive(Clone, Copy)]
pub(super) struct Judge {
    total: Sums,
    bounds: Bounds,
    penalties: Penalties,
    unsplit: f32,
}

impl Judge {
    pub(super) fn is_free(&self, trend: Trend) -> bool {
        trend == Trend::Free && self.bounds == UNBOUNDED
    }

    #[inline(always)]
    fn key_under(&self, left: Sums, at: usize, trend: Trend) -> i32 {
        if self.is_free(trend) {
            self.key::<true>(left, at as i32, 0.0)
        } else {
            self.key::<false>(left, at as i32, sign(trend))
        }
    }

    /// A split's gain as an integer that rises with it, for a column without a trend.
    #[inline(always)]
    pub(super) fn gain_key<const FREE: bool>(&self, left: Sums) -> i32 {
        self.key::<FREE>(left, POSITION_BITS, 0.0)
    }

    /// A split's gain and position as one integer, greater for a better split and zero for a forbidden one.
    #[inline(always)]
    fn key<const FREE: bool>(&self, left: Sums, at: i32, sign: f32) -> i32 {
        let (penalties, total) = (&self.penalties, self.total);
        let (left_hessian, right_hessian) = (left.hessian(), total.hessian().wrapping_sub(left.hessian()));
        let mut allowed = left_hessian.min(right_hessian) >= penalties.least_hessian;
        let merit = if FREE {
            let (a, b) = (left.gradient() as f32, total.gradient().wrapping_sub(left.gradient()) as f32);
            // One division serves both sides.
            let (under_a, under_b) = (left_hessian as f32 + penalties.l2, right_hessian as f32 + penalties.l2);
            (a * a * under_b + b * b * under_a) / (under_a * under_b)
        } else {
            let (a, b) = (penalties.value(left, self.bounds), penalties.value(total - left, self.bounds));
            allowed &= (sign * (b - a) >= 0.0) & (a != b);
            penalties.merit(left, a) + penalties.merit(total - left, b)
        };
        let key = (merit - self.unsplit).to_bits() as i32 & !POSITION_BITS | !at & POSITION_BITS;
        if allowed { key } else { 0 }
    }

    /// The greatest key of at least [`LANES`] left sides.
    #[inline(always)]
    fn best_key<const FREE: bool>(self, lefts: &[Sums], added: Sums, sign: f32) -> i32 {
        let mut best = [0; LANES];
        for chunk in 0..lefts.len().div_ceil(LANES) {
            // The last chunk overlaps the one before, which cannot change a maximum.
            let first = (chunk * LANES).min(lefts.len() - LANES);
            let lefts = &lefts[first..first + LANES];
            for lane in 0..LANES {
                let at = (first as i32).wrapping_add(lane as i32);
                best[lane] = best[lane].max(self.key::<FREE>(lefts[lane] + added, at, sign));
            }
        }
        best.into_iter().fold(0, i32::max)
    }
}

fn sign(trend: Trend) -> f32 {
    match trend {
        Trend::Free => 0.0,
        Trend::Rising => 1.0,
        Trend::Falling => -1.0,
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2"))]
fn scan(judge: &Judge, lefts: &[Sums], added: Sums, trend: Trend) -> i32 {
    if judge.is_free(trend) {
        judge.best_key::<true>(lefts, added, 0.0)
    } else {
        judge.best_key::<false>(lefts, added, sign(trend))
    }
}
