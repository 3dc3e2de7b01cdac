//! Stochastic gradient descent over the ratings of one block.
//!
//! One rating's step is a long chain in which each operation waits for the last. So the ratings go in batches,
//! one to a lane: all are scored, and then all take their steps.

// A lane indexes many arrays at once.
#![allow(clippy::needless_range_loop)]

use super::grid::Rating;
use super::inputs::Inputs;
use super::lanes::{self, LANES, Line};
use super::questions::Questions;
use super::records::{BIAS, Layout, RARITY, SEEN, put_in_order};
use super::rules::{
    BIAS_PRIOR, BIAS_RATE, FACTOR_PRIOR, PACE, Rules, SHARED_PACE, SHARED_RATE, kept, share, step, swelling,
};
use super::shared::Draft;
use super::simd::{Portable, Simd};
use crate::numeric::aligned::prefetch;

/// The parameters that one block may change.
pub(super) struct Reach<'a, 's> {
    pub users: &'a mut [Line],
    pub items: &'a mut [Line],
    pub shared: &'a mut Draft<'s>,
}

/// Takes a step for each rating.
pub(super) fn descend(rules: &Rules<'_>, ratings: &[Rating], reach: Reach<'_, '_>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = super::simd::Avx2::detect() {
        #[target_feature(enable = "avx2")]
        fn with_avx2(simd: super::simd::Avx2, rules: &Rules<'_>, ratings: &[Rating], reach: Reach<'_, '_>) {
            descend_with(simd, rules, ratings, reach);
        }
        // SAFETY: AVX2 has just been detected.
        return unsafe { with_avx2(simd, rules, ratings, reach) };
    }
    descend_with(Portable, rules, ratings, reach);
}

#[inline(always)]
fn descend_with(simd: impl Simd, rules: &Rules<'_>, ratings: &[Rating], mut reach: Reach<'_, '_>) {
    let (layout, convex) = (rules.layout, rules.examples.targets().is_convex());
    let described = rules.columns.inputs > 0;
    let (blank, mut inputs) = (Questions::blank(layout.cuts), <[Inputs; LANES]>::default());
    let mut own_questions = vec![blank.clone(); if rules.by_rank.is_none() { LANES } else { 0 }];
    for first in (0..ratings.len()).step_by(LANES) {
        let (ratings, later) = ratings[first..].split_at(LANES.min(ratings.len() - first));
        let mut batch = Batch { users: [0; LANES], items: [0; LANES], questions: [&blank; LANES] };
        for (questions, rating) in own_questions.iter_mut().zip(ratings) {
            questions.read(&rules.examples, rating.case as usize, rules.units);
        }
        for (lane, rating) in ratings.iter().enumerate() {
            batch.users[lane] = rating.user as usize * layout.user_lines();
            batch.items[lane] = rating.item as usize * layout.item_lines();
            batch.questions[lane] = match &rules.by_rank {
                Some(by_rank) if described => &by_rank[rules.examples.rank(rating.case as usize)],
                Some(by_rank) => &by_rank[rating.case as usize],
                None => &own_questions[lane],
            };
        }
        let inputs = &mut inputs[..if described { ratings.len() } else { 0 }];
        let taste = |lane: usize| batch.users[lane] + 1..batch.users[lane] + layout.item_lines();

        let mut scores = batch.scores(simd, layout, &reach);
        if !inputs.is_empty() {
            let mut parts = [Line::default(); LANES];
            for (lane, (inputs, rating)) in inputs.iter_mut().zip(ratings).enumerate() {
                parts[lane] = inputs.score(simd, rules, rating.case as usize, &reach.users[taste(lane)], reach.shared);
            }
            scores = simd.add(scores, simd.sums(&parts));
        }
        let steps = batch.steps(simd, rules, &mut reach);
        let pulls = batch.move_thresholds(simd, layout, scores, &steps, &mut reach);
        for (lane, inputs) in inputs.iter().enumerate() {
            inputs.learn(simd, rules, batch.questions[lane], pulls.0[lane], &reach.users[taste(lane)], reach.shared);
        }
        batch.move_factors(simd, layout, pulls, &steps, later, &mut reach);
        for (lane, inputs) in inputs.iter().enumerate() {
            inputs.attract(
                simd,
                batch.questions[lane],
                steps.user.length.0[lane],
                pulls.0[lane],
                &mut reach.users[taste(lane)],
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

impl Batch<'_> {
    #[inline(always)]
    fn scores(&self, simd: impl Simd, layout: Layout, reach: &Reach<'_, '_>) -> Line {
        let (lines, mut parts) = (layout.item_lines(), [Line::default(); LANES]);
        let only_bias = Line::of(|lane| f32::from(lane == BIAS));
        for lane in 0..LANES {
            let (user, item) = (&reach.users[self.users[lane]..][..lines], &reach.items[self.items[lane]..][..lines]);
            let biases = simd.mul(only_bias, simd.add(user[0], item[0]));
            parts[lane] = simd.add_products(biases, &user[1..], &item[1..]);
        }
        simd.sums(&parts)
    }

    /// Also counts the batch as seen by the shared thresholds.
    #[inline(always)]
    fn steps(&self, simd: impl Simd, rules: &Rules<'_>, reach: &mut Reach<'_, '_>) -> Steps {
        let weights = Line::of(|lane| self.questions[lane].weight);
        let first = simd.mul(simd.splat(rules.learning_rate), weights);
        let longest = Line::of(|lane| self.questions[lane].longest_step);
        let (user, rarity) = RecordSteps::new(simd, rules, first, longest, reach.users, &self.users);
        let (item, _) = RecordSteps::new(simd, rules, first, longest, reach.items, &self.items);
        let offsets_kept = kept(simd, user.length, simd.mul(simd.splat(rules.threshold_l2), rarity));
        let first = simd.mul(simd.splat(SHARED_RATE), first);
        let shared = step(simd, first, longest, SHARED_PACE, simd.splat(reach.shared.seen));
        reach.shared.seen += weights.0.iter().sum::<f32>();
        Steps { user, item, offsets_kept, shared, weights }
    }

    /// Gives the pull on each score, which is the sum of its questions' weighted errors.
    #[inline(always)]
    fn move_thresholds(
        &self,
        simd: impl Simd,
        layout: Layout,
        scores: Line,
        steps: &Steps,
        reach: &mut Reach<'_, '_>,
    ) -> Line {
        let mut pulls = [Line::default(); LANES];
        for (line, common) in reach.shared.thresholds.iter_mut().enumerate() {
            let (offsets, mut yes) = (&mut reach.users[layout.item_lines() + line..], [*common; LANES]);
            // Short loops let the processor overlap the lanes.
            for lane in 0..LANES {
                yes[lane] = simd.sub(simd.add(yes[lane], offsets[self.users[lane]]), simd.splat(scores.0[lane]));
            }
            for yes in &mut yes {
                *yes = simd.falling_sigmoid(*yes);
            }
            let mut moved = *common;
            for lane in 0..LANES {
                let [cost_steps, answers] = self.questions[lane].lines[line];
                let errors = simd.mul(cost_steps, simd.sub(yes[lane], answers));
                moved = simd.add_scaled(moved, steps.shared.0[lane], errors);
                let own = &mut offsets[self.users[lane]];
                *own = simd.mul(
                    simd.splat(steps.offsets_kept.0[lane]),
                    simd.add_scaled(*own, steps.user.length.0[lane], errors),
                );
                pulls[lane] = simd.sub(pulls[lane], errors);
            }
            *common = moved;
        }
        simd.sums(&pulls)
    }

    /// Moves the factors and the biases. `later` are the ratings after this batch.
    #[inline(always)]
    fn move_factors(
        &self,
        simd: impl Simd,
        layout: Layout,
        pulls: Line,
        steps: &Steps,
        later: &[Rating],
        reach: &mut Reach<'_, '_>,
    ) {
        let (lines, user_lines) = (layout.item_lines(), layout.user_lines());
        let (user_pushes, item_pushes) = (simd.mul(steps.user.length, pulls), simd.mul(steps.item.length, pulls));
        let (mut tastes_kept, mut taste_pushes) = (steps.user.factors_kept, user_pushes);
        let (mut traits_kept, mut traits_pushes) = (steps.item.factors_kept, item_pushes);
        let heaviness = Line::of(|lane| self.questions[lane].heaviness);
        if heaviness.0.iter().fold(false, |any, &weight| any | (weight > 1.0)) {
            let swelling = swelling(simd, heaviness, simd.mul(user_pushes, item_pushes));
            (tastes_kept, taste_pushes) = (simd.div(tastes_kept, swelling), simd.div(taste_pushes, swelling));
            (traits_kept, traits_pushes) = (simd.div(traits_kept, swelling), simd.div(traits_pushes, swelling));
        }
        for lane in 0..LANES {
            // The next batch's records are fetched bit by bit, since a burst of requests would stall.
            let soon = later.get(lane).copied().unwrap_or_default();
            let next_user = reach.users.as_ptr().wrapping_add(soon.user as usize * user_lines);
            let next_item = reach.items.as_ptr().wrapping_add(soon.item as usize * lines);
            let (user, taste) = reach.users[self.users[lane]..][..lines].split_at_mut(1);
            let (item, traits) = reach.items[self.items[lane]..][..lines].split_at_mut(1);
            for (line, (taste, traits)) in taste.iter_mut().zip(traits).enumerate() {
                prefetch(next_user.wrapping_add(line + 1));
                prefetch(next_item.wrapping_add(line + 1));
                let (p, q) = (*taste, *traits);
                *taste = simd.mix(tastes_kept.0[lane], p, taste_pushes.0[lane], q);
                *traits = simd.mix(traits_kept.0[lane], q, traits_pushes.0[lane], p);
            }
            prefetch(next_user);
            prefetch(next_item);
            prefetch(next_user.wrapping_add(user_lines - 1));
            for (Line(head), push, own) in
                [(&mut user[0], user_pushes.0[lane], &steps.user), (&mut item[0], item_pushes.0[lane], &steps.item)]
            {
                head[BIAS] = (head[BIAS] + BIAS_RATE * push) * own.bias_kept.0[lane];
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
        simd: impl Simd,
        rules: &Rules<'_>,
        first: Line,
        longest: Line,
        records: &[Line],
        starts: &[usize; LANES],
    ) -> (Self, Line) {
        let seen = Line::of(|lane| records[starts[lane]].0[SEEN]);
        let rarity = Line::of(|lane| records[starts[lane]].0[RARITY]);
        let length = step(simd, first, share(simd, longest, simd.crowds(starts.map(|start| start as u32))), PACE, seen);
        let factors_kept = kept(simd, length, simd.add_scaled(simd.splat(rules.l2), FACTOR_PRIOR, rarity));
        let bias_kept = kept(simd, length, simd.mul(simd.splat(BIAS_RATE * BIAS_PRIOR), rarity));
        (Self { length, factors_kept, bias_kept }, rarity)
    }
}
