//! Stochastic gradient descent over the ratings of one block.
//!
//! One rating's step is a long chain in which each operation waits for the last. So the ratings go in batches,
//! one to a lane: all are scored, and then all take their steps.
//!
//! Each `black_box` keeps whole lines in memory, where the compiler would otherwise take them apart into single numbers
//! and shuffle them back together. Without them the step takes a third longer.

// A lane indexes many arrays at once.
#![allow(clippy::needless_range_loop)]

use std::hint::black_box;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::grid::Rating;
use super::inputs::Inputs;
use super::lanes::{self, LANES, Line, falling_sigmoid};
use super::questions::Questions;
use super::records::{BIAS, Layout, RARITY, SEEN, put_in_order};
use super::rules::{
    BIAS_PRIOR, BIAS_RATE, FACTOR_PRIOR, PACE, Rules, SHARED_PACE, SHARED_RATE, kept, share, step, step_correction,
};
use super::shared::Draft;
use crate::numeric::aligned::prefetch;
use crate::numeric::real::Real;

const ONLY_BIAS: Line = {
    let mut mask = Line([0.0; LANES]);
    mask.0[BIAS] = 1.0;
    mask
};

/// The parameters that one block may change.
pub(super) struct Reach<'a, 's> {
    pub users: &'a mut [Line],
    pub items: &'a mut [Line],
    pub shared: &'a mut Draft<'s>,
}

/// Takes a step for each rating.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn descend(rules: &Rules<'_>, ratings: &[Rating], mut reach: Reach<'_, '_>) {
    let (layout, convex) = (rules.layout, rules.examples.targets().is_convex());
    let described = rules.columns.inputs > 0;
    let (blank, mut inputs) = (Questions::blank(layout.cuts), <[Inputs; LANES]>::default());
    let mut own_questions = vec![blank.clone(); if rules.by_rank.is_none() { LANES } else { 0 }];
    let may_be_heavy = rules.by_rank.as_ref().is_none_or(|ranks| ranks.iter().any(|rank| rank.heaviness > 1.0));
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let (mut parts, mut yes, mut keys) = ([Line::default(); LANES], [Line::default(); LANES], [[0; LANES]; 2]);
    for first in (0..ratings.len()).step_by(LANES) {
        let (ratings, later) = ratings[first..].split_at(LANES.min(ratings.len() - first));
        let mut batch = Batch { users: [0; LANES], items: [0; LANES], questions: [&blank; LANES], may_be_heavy };
        for (questions, rating) in own_questions.iter_mut().zip(ratings) {
            questions.read(&rules.examples, rating.case as usize, rules.units);
        }
        if ratings.len() < LANES {
            keys = [[0; LANES]; 2];
        }
        for (lane, rating) in ratings.iter().enumerate() {
            batch.users[lane] = rating.user as usize * layout.user_lines();
            batch.items[lane] = rating.item as usize * layout.item_lines();
            (keys[0][lane], keys[1][lane]) = (rating.user, rating.item);
            batch.questions[lane] = match &rules.by_rank {
                Some(by_rank) if described => &by_rank[rules.examples.rank(rating.case as usize)],
                Some(by_rank) => &by_rank[rating.case as usize],
                None => &own_questions[lane],
            };
        }
        let inputs = &mut inputs[..if described { ratings.len() } else { 0 }];
        let user_factors = |lane: usize| batch.users[lane] + 1..batch.users[lane] + layout.item_lines();

        let mut scores = batch.scores(layout, fused, &reach, &mut parts);
        if !inputs.is_empty() {
            parts.fill(Line::default());
            for (lane, (inputs, rating)) in inputs.iter_mut().zip(ratings).enumerate() {
                parts[lane] = inputs.score(rules, rating.case as usize, &reach.users[user_factors(lane)], reach.shared);
            }
            scores = scores + Line::sums(&parts);
        }
        let steps = batch.steps(rules, &keys, &mut reach);
        let pulls = batch.move_thresholds(layout, scores, &steps, &mut reach, [&mut yes, &mut parts]);
        for (lane, inputs) in inputs.iter().enumerate() {
            inputs.learn(rules, batch.questions[lane], pulls.0[lane], &reach.users[user_factors(lane)], reach.shared);
        }
        batch.move_factors(layout, fused, pulls, &steps, later, &mut reach);
        for (lane, inputs) in inputs.iter().enumerate() {
            inputs.attract(
                batch.questions[lane],
                steps.user.length.0[lane],
                pulls.0[lane],
                &mut reach.users[user_factors(lane)],
            );
            inputs.leave(reach.shared);
        }
        if !convex {
            batch.order_thresholds(layout, &mut reach);
        }
    }
}

/// A rating in each lane. Lanes that are left over have questions of no weight, and so move nothing.
struct Batch<'a> {
    /// Where the records start.
    users: [usize; LANES],
    items: [usize; LANES],
    questions: [&'a Questions; LANES],
    may_be_heavy: bool,
}

/// For each rating of a batch, the lengths of its steps, and what the penalties leave of the parameters.
struct Steps {
    user: RecordSteps,
    item: RecordSteps,
    offsets_kept: Line,
    shared: Line,
    weights: Line,
}

struct RecordSteps {
    length: Line,
    factors_kept: Line,
    bias_kept: Line,
}

/// For each rating of a batch: factors become `kept` × themselves + `push` × the other side's, and the bias likewise.
#[derive(Clone, Copy)]
struct Update {
    kept: Line,
    push: Line,
    bias_kept: Line,
    bias_step: Line,
}

impl Update {
    #[inline(always)]
    fn new(steps: &RecordSteps, pulls: Line) -> Self {
        let (push, bias_kept) = (steps.length * pulls, steps.bias_kept);
        Self { kept: steps.factors_kept, push, bias_kept, bias_step: BIAS_RATE * push * bias_kept }
    }
}

impl Batch<'_> {
    #[inline(always)]
    fn scores(&self, layout: Layout, fused: bool, reach: &Reach<'_, '_>, parts: &mut [Line; LANES]) -> Line {
        let lines = layout.item_lines();
        let only_bias = *black_box(&ONLY_BIAS);
        for lane in 0..LANES {
            let (user, item) = (&reach.users[self.users[lane]..][..lines], &reach.items[self.items[lane]..][..lines]);
            let biases = only_bias * (user[0] + item[0]);
            parts[lane] = biases.add_products(&user[1..], &item[1..], fused);
        }
        Line::sums(parts)
    }

    /// Also counts the batch as seen by the shared thresholds.
    #[inline(always)]
    fn steps(&self, rules: &Rules<'_>, keys: &[[u32; LANES]; 2], reach: &mut Reach<'_, '_>) -> Steps {
        let weights = Line::of(|lane| self.questions[lane].weight);
        let first = rules.learning_rate * weights;
        let longest = Line::of(|lane| self.questions[lane].longest_step);
        let (user, rarity) = RecordSteps::new(rules, first, longest, reach.users, &self.users, &keys[0]);
        let (item, _) = RecordSteps::new(rules, first, longest, reach.items, &self.items, &keys[1]);
        let offsets_kept = kept(user.length, rules.threshold_l2 * rarity);
        let first = SHARED_RATE * first;
        let shared = step(first, longest, SHARED_PACE, Line::splat(reach.shared.seen));
        reach.shared.seen += weights.0.iter().sum::<f32>();
        Steps { user, item, offsets_kept, shared, weights }
    }

    /// Gives the pull on each score, its negative gradient, which is the sum of its questions' weighted errors.
    #[inline(always)]
    fn move_thresholds(
        &self,
        layout: Layout,
        scores: Line,
        steps: &Steps,
        reach: &mut Reach<'_, '_>,
        [yes, pulls]: [&mut [Line; LANES]; 2],
    ) -> Line {
        let (scores, steps) = (black_box(&scores), black_box(steps));
        pulls.fill(Line::default());
        for (line, common) in reach.shared.thresholds.iter_mut().enumerate() {
            let offsets = &mut reach.users[layout.item_lines() + line..];
            // Short loops let the processor overlap the lanes.
            for lane in 0..LANES {
                yes[lane] = *common + offsets[self.users[lane]] - Line::splat(scores.0[lane]);
            }
            for yes in lanes::values_mut(black_box(&mut yes[..])) {
                *yes = falling_sigmoid(*yes);
            }
            let mut moved = *common;
            for lane in 0..LANES {
                let [cost_steps, answers] = self.questions[lane].lines[line];
                let errors = cost_steps * (yes[lane] - answers);
                moved = moved + steps.shared.0[lane] * errors;
                let own = &mut offsets[self.users[lane]];
                *own = steps.offsets_kept.0[lane] * (*own + steps.user.length.0[lane] * errors);
                pulls[lane] = pulls[lane] - errors;
            }
            *common = moved;
        }
        Line::sums(pulls)
    }

    /// Moves the factors and the biases. `later` are the ratings after this batch.
    #[inline(always)]
    fn move_factors(
        &self,
        layout: Layout,
        fused: bool,
        pulls: Line,
        steps: &Steps,
        later: &[Rating],
        reach: &mut Reach<'_, '_>,
    ) {
        let (lines, user_lines) = (layout.item_lines(), layout.user_lines());
        let [user, item] = [Update::new(&steps.user, pulls), Update::new(&steps.item, pulls)];
        let mut updates = [user, item];
        if self.may_be_heavy {
            let heaviness = Line::of(|lane| self.questions[lane].heaviness);
            let correction = step_correction(heaviness, user.push * item.push);
            for update in &mut updates {
                (update.kept, update.push) = (update.kept / correction, update.push / correction);
            }
        }
        let updates = black_box(&updates);
        for lane in 0..LANES {
            // The next batch's records are fetched bit by bit, since a burst of requests would stall.
            let soon = later.get(lane).copied().unwrap_or_default();
            let next_user = reach.users.as_ptr().wrapping_add(soon.user as usize * user_lines);
            let next_item = reach.items.as_ptr().wrapping_add(soon.item as usize * lines);
            let (user, user_factors) = reach.users[self.users[lane]..][..lines].split_at_mut(1);
            let (item, item_factors) = reach.items[self.items[lane]..][..lines].split_at_mut(1);
            let [of_user, of_item] = updates;
            let (user_kept, user_push) = (Line::splat(of_user.kept.0[lane]), Line::splat(of_user.push.0[lane]));
            let (item_kept, item_push) = (Line::splat(of_item.kept.0[lane]), Line::splat(of_item.push.0[lane]));
            let pairs = user_factors.as_chunks_mut::<2>().0.iter_mut().zip(item_factors.as_chunks_mut::<2>().0);
            for (pair, (user_factors, item_factors)) in pairs.enumerate() {
                prefetch(next_user.wrapping_add(2 * pair + 2));
                prefetch(next_item.wrapping_add(2 * pair + 2));
                for line in 0..2 {
                    let (p, q) = (user_factors[line], item_factors[line]);
                    user_factors[line] = user_kept.times_plus(p, user_push * q, fused);
                    item_factors[line] = item_kept.times_plus(q, item_push * p, fused);
                }
            }
            prefetch(next_user);
            prefetch(next_item);
            prefetch(next_user.wrapping_add(user_lines - 1));
            for (Line(head), update) in [(&mut user[0], of_user), (&mut item[0], of_item)] {
                head[BIAS] = head[BIAS].times_plus(update.bias_kept.0[lane], update.bias_step.0[lane], fused);
                head[SEEN] += steps.weights.0[lane];
            }
        }
    }

    /// Pools the shared thresholds, and then each user's, where they have crossed.
    fn order_thresholds(&self, layout: Layout, reach: &mut Reach<'_, '_>) {
        let common = &mut lanes::values_mut(&mut reach.shared.thresholds)[..layout.cuts];
        put_in_order(common);
        for lane in 0..LANES {
            let own = lanes::values_mut(&mut reach.users[self.users[lane] + layout.item_lines()..]);
            if !common.iter().zip(&*own).map(|(common, offset)| common + offset).is_sorted() {
                own.iter_mut().zip(&*common).for_each(|(own, common)| *own += common);
                put_in_order(&mut own[..common.len()]);
                own.iter_mut().zip(&*common).for_each(|(own, common)| *own -= common);
            }
        }
    }
}

impl RecordSteps {
    /// With the records' rarities.
    #[inline(always)]
    fn new(
        rules: &Rules<'_>,
        first: Line,
        longest: Line,
        records: &[Line],
        starts: &[usize; LANES],
        keys: &[u32; LANES],
    ) -> (Self, Line) {
        let seen = Line::of(|lane| records[starts[lane]].0[SEEN]);
        let rarity = Line::of(|lane| records[starts[lane]].0[RARITY]);
        let length = step(first, share(longest, Line::repeats(keys)), PACE, seen);
        let factors_kept = kept(length, rules.l2 + FACTOR_PRIOR * rarity);
        let bias_kept = kept(length, BIAS_RATE * BIAS_PRIOR * rarity);
        (Self { length, factors_kept, bias_kept }, rarity)
    }
}
