//! How long the steps of a fit are, and how firmly its parameters are held back.

use super::columns::Columns;
use super::lanes::Line;
use super::questions::{Questions, Units};
use super::records::Layout;
use crate::Extended;

/// A record's steps shrink like one over the root of the rows that it has met, once those are more than 1 / `PACE`.
pub(super) const PACE: f32 = 0.02;
/// The same for the shared thresholds, which start near their best.
pub(super) const SHARED_PACE: f32 = 0.1;
/// The steps of the shared thresholds, of biases and of slopes, beside those of the factors.
pub(super) const SHARED_RATE: f32 = 0.5;
pub(super) const BIAS_RATE: f32 = 0.15;
pub(super) const SLOPE_RATE: f32 = 2.0;
/// Penalties that do not grow with a user's or an item's ratings, and so hold back those that have few.
pub(super) const BIAS_PRIOR: f32 = 4.0;
pub(super) const FACTOR_PRIOR: f32 = 7.0;

/// What stays the same through a fit.
pub(super) struct Rules<'a> {
    pub examples: Extended<'a>,
    pub columns: Columns,
    pub layout: Layout,
    pub learning_rate: f32,
    pub l2: f32,
    pub threshold_l2: f32,
    pub units: Units,
    /// The questions of each rank, where they depend on nothing else.
    pub by_rank: Option<Vec<Questions>>,
}

/// In each lane: the length of a step that would be `first`, once rows of weight `seen` have been met.
#[inline(always)]
pub(super) fn step(first: Line, longest: Line, pace: f32, seen: Line) -> Line {
    (first / (1.0 + pace * seen).sqrt()).min(longest)
}

/// In each lane: what a step under a penalty leaves of a parameter.
#[inline(always)]
pub(super) fn kept(step: Line, penalty: Line) -> Line {
    (1.0 - step * penalty).max(Line::splat(0.0))
}

/// In each lane: the longest step for one of a crowd, the ratings of a batch that share a record. They cannot correct
/// each other's overshooting, so together they may go only about half as far as one alone.
#[inline(always)]
pub(super) fn share(longest: Line, crowds: Line) -> Line {
    longest / (-1.0 + 2.0 * crowds)
}

/// In each lane: how much longer one step for a heavy row leaves the factors than as many steps for light ones would.
/// `pushes` is the product of the user's and the item's. Left in, this compounds until the fit diverges.
#[inline(always)]
pub(super) fn step_correction(weights: Line, pushes: Line) -> Line {
    let one = Line::splat(1.0);
    let excess = one - one / weights.max(one);
    (one + excess * pushes).sqrt()
}
