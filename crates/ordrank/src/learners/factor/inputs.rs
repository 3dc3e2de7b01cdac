//! The part of a step that concerns the other columns.

use super::lanes::{LANES, Line};
use super::questions::Questions;
use super::records::{BIAS, CROWD, SEEN};
use super::rules::{PACE, Rules, SLOPE_RATE, kept, share, step};
use super::shared::Draft;

/// The inputs of one row.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    /// Where each one's record starts in the draft, and its value.
    entries: Vec<(usize, f32)>,
    squared_length: f32,
    /// What they add to the item's factors.
    item_factors: Vec<Line>,
}

impl Inputs {
    /// Reads a row, and gives lanes whose sum is what its inputs add to the score of a user with these factors.
    #[inline(always)]
    pub fn score(&mut self, rules: &Rules<'_>, row: usize, user_factors: &[Line], shared: &mut Draft<'_>) -> Line {
        let (columns, row) = (&rules.columns, rules.examples.features().row(row));
        self.entries.clear();
        columns.encode(row, &columns.others, |input, x| self.entries.push((shared.meet(input), x)));
        self.item_factors.clear();
        self.item_factors.resize(user_factors.len(), Line::default());
        let (mut slopes, mut squared_length) = (0.0, 0.0);
        for &(start, x) in &self.entries {
            let record = &mut shared.records[start..][..=user_factors.len()];
            record[0].0[CROWD] += 1.0;
            (slopes, squared_length) = (slopes + x * record[0].0[BIAS], squared_length + x * x);
            for (sum, &line) in self.item_factors.iter_mut().zip(&record[1..]) {
                *sum = *sum + x * line;
            }
        }
        self.squared_length = squared_length;
        Line::of(|lane| if lane == 0 { slopes } else { 0.0 }).add_products(user_factors, &self.item_factors, false)
    }

    /// Moves the records of the inputs that were read, under a `pull` on the score.
    #[inline(always)]
    pub fn learn(
        &self,
        rules: &Rules<'_>,
        questions: &Questions,
        pull: f32,
        user_factors: &[Line],
        shared: &mut Draft<'_>,
    ) {
        let first = Line::splat(rules.learning_rate * questions.weight);
        let longest = Line::splat(longest_along(questions, user_factors));
        for entries in self.entries.chunks(LANES) {
            let head = |at| Line::of(|lane| entries.get(lane).map_or(1.0, |&(start, _)| shared.records[start].0[at]));
            let (seen, crowds) = (head(SEEN), head(CROWD));
            let penalties = Line::of(|lane| entries.get(lane).map_or(0.0, |&(_, x)| rules.l2 * x * x));
            let steps = step(first, longest, PACE, seen) / Line::splat(self.squared_length.max(1.0));
            let steps = steps.min(share(longest, crowds));
            let kept = kept(steps, penalties);
            for (lane, &(start, x)) in entries.iter().enumerate() {
                let (head, vector) = shared.records[start..][..=user_factors.len()].split_at_mut(1);
                let push = steps.0[lane] * pull * x;
                head[0].0[BIAS] += SLOPE_RATE * push;
                head[0].0[SEEN] += questions.weight;
                for (line, &user_factors) in vector.iter_mut().zip(user_factors) {
                    *line = kept.0[lane] * *line + push * user_factors;
                }
            }
        }
    }

    /// Moves a user's factors toward what the inputs add to the item's factors.
    #[inline(always)]
    pub fn attract(&self, questions: &Questions, step: f32, pull: f32, user_factors: &mut [Line]) {
        let push = pull * step.min(longest_along(questions, &self.item_factors));
        for (user_factors, &item_factors) in user_factors.iter_mut().zip(&self.item_factors) {
            *user_factors = *user_factors + push * item_factors;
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
fn longest_along(questions: &Questions, direction: &[Line]) -> f32 {
    let squared_length: f32 = Line::default().add_products(direction, direction, false).0.iter().sum();
    questions.longest_step / squared_length.max(1.0)
}
