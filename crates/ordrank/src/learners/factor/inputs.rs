//! The part of a step that concerns the other columns.

use super::lanes::{LANES, Line};
use super::questions::Questions;
use super::records::{BIAS, CROWD, SEEN};
use super::rules::{PACE, Rules, SLOPE_RATE, kept, share, step};
use super::shared::Draft;
use super::simd::Simd;

/// The inputs of one row.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    /// Where each one's record starts in the draft, and its value.
    entries: Vec<(usize, f32)>,
    squared_length: f32,
    /// What they add to the item's factors.
    traits: Vec<Line>,
}

impl Inputs {
    /// Reads a row, and gives lanes whose sum is what its inputs add to the score of a user with this `taste`.
    #[inline(always)]
    pub fn score(
        &mut self,
        simd: impl Simd,
        rules: &Rules<'_>,
        row: usize,
        taste: &[Line],
        shared: &mut Draft<'_>,
    ) -> Line {
        let (columns, row) = (&rules.columns, rules.examples.features().row(row));
        self.entries.clear();
        columns.encode(row, &columns.others, |input, x| self.entries.push((shared.meet(input), x)));
        self.traits.clear();
        self.traits.resize(taste.len(), Line::default());
        let (mut slopes, mut squared_length) = (0.0, 0.0);
        for &(start, x) in &self.entries {
            let record = &mut shared.records[start..][..=taste.len()];
            record[0].0[CROWD] += 1.0;
            (slopes, squared_length) = (slopes + x * record[0].0[BIAS], squared_length + x * x);
            for (sum, &line) in self.traits.iter_mut().zip(&record[1..]) {
                *sum = simd.add_scaled(*sum, x, line);
            }
        }
        self.squared_length = squared_length;
        simd.add_products(Line::of(|lane| if lane == 0 { slopes } else { 0.0 }), taste, &self.traits)
    }

    /// Moves the records of the inputs that were read, under a `pull` on the score.
    #[inline(always)]
    pub fn learn(
        &self,
        simd: impl Simd,
        rules: &Rules<'_>,
        questions: &Questions,
        pull: f32,
        taste: &[Line],
        shared: &mut Draft<'_>,
    ) {
        let first = simd.splat(rules.learning_rate * questions.weight);
        let longest = simd.splat(longest_along(simd, questions, taste));
        for entries in self.entries.chunks(LANES) {
            let head = |at| Line::of(|lane| entries.get(lane).map_or(1.0, |&(start, _)| shared.records[start].0[at]));
            let (seen, crowds) = (head(SEEN), head(CROWD));
            let penalties = Line::of(|lane| entries.get(lane).map_or(0.0, |&(_, x)| rules.l2 * x * x));
            let steps = simd.div(step(simd, first, longest, PACE, seen), simd.splat(self.squared_length.max(1.0)));
            let steps = simd.min(steps, share(simd, longest, crowds));
            let kept = kept(simd, steps, penalties);
            for (lane, &(start, x)) in entries.iter().enumerate() {
                let (head, vector) = shared.records[start..][..=taste.len()].split_at_mut(1);
                let push = steps.0[lane] * pull * x;
                head[0].0[BIAS] += SLOPE_RATE * push;
                head[0].0[SEEN] += questions.weight;
                for (line, &taste) in vector.iter_mut().zip(taste) {
                    *line = simd.mix(kept.0[lane], *line, push, taste);
                }
            }
        }
    }

    /// Moves a user's `taste` toward what the inputs add to the item's factors.
    #[inline(always)]
    pub fn attract(&self, simd: impl Simd, questions: &Questions, step: f32, pull: f32, taste: &mut [Line]) {
        let push = pull * step.min(longest_along(simd, questions, &self.traits));
        for (taste, &traits) in taste.iter_mut().zip(&self.traits) {
            *taste = simd.add_scaled(*taste, push, traits);
        }
    }

    /// Ends this row's part in its batch.
    #[inline(always)]
    pub fn leave(&self, shared: &mut Draft<'_>) {
        self.entries.iter().for_each(|&(start, _)| shared.records[start].0[CROWD] = 0.0);
    }
}

/// A step along a long `direction` moves the score the more, so the step that would overshoot is shorter there.
#[inline(always)]
fn longest_along(simd: impl Simd, questions: &Questions, direction: &[Line]) -> f32 {
    let squared_length: f32 = simd.add_products(Line::default(), direction, direction).0.iter().sum();
    questions.longest_step / squared_length.max(1.0)
}
