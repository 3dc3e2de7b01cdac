//! Stochastic gradient descent over the ratings of one block.
//!
//! A user, an item and an input each have a record: a head line, then the factors, and for a user then
//! the offsets of their thresholds from the shared ones.

use super::columns::Columns;
use super::grid::Rating;
use super::lanes::{self, LANES, Line, prefetch};
use super::shared::Draft;
use super::simd::{Portable, Simd};
use crate::Extended;
use crate::numeric::thresholds::pool_adjacent;

/// The lanes of a head line: the bias or slope,
pub(super) const BIAS: usize = 0;
/// the weight of the rows met so far, by which the steps shrink,
pub(super) const SEEN: usize = 4;
/// and one over the weight of all its rows, which spreads a prior over them.
pub(super) const RARITY: usize = 8;

/// How many ratings ahead the records are fetched.
const AHEAD: usize = 4;
/// No weight makes a step longer than this, in units of the curvature of the loss.
const LONGEST_STEP: f32 = 0.5;

/// A record's steps shrink like one over the root of the rows that it has met, once those are more than 1 / `PACE`.
const PACE: f32 = 0.02;
/// The same for the shared thresholds, which start near their best.
const SHARED_PACE: f32 = 0.1;
/// The steps of the shared thresholds, of biases and of slopes, beside those of the factors.
const SHARED_RATE: f32 = 0.5;
const BIAS_RATE: f32 = 0.15;
const SLOPE_RATE: f32 = 2.0;
/// Penalties that do not grow with a user's or an item's ratings, and so hold back those that have few.
const BIAS_PRIOR: f32 = 4.0;
const FACTOR_PRIOR: f32 = 7.0;

/// What stays the same through a fit.
pub(super) struct Rules<'a> {
    pub examples: Extended<'a>,
    pub columns: Columns,
    pub factor_lines: usize,
    pub learning_rate: f32,
    pub l2: f32,
    pub threshold_l2: f32,
    /// What row weights and cost steps are multiplied by, so that a typical row's loss has a curvature of one.
    pub units: [f64; 2],
    /// The questions of each rank, where they depend on nothing else.
    pub by_rank: Option<Vec<Questions>>,
}

/// The questions of one row.
#[derive(Clone)]
pub(super) struct Questions {
    weight: f32,
    /// The step beyond which this row would overshoot.
    longest_step: f32,
    /// The cost steps and the right answers.
    lines: Vec<[Line; 2]>,
}

impl Questions {
    pub fn blank(cuts: usize) -> Self {
        Self { weight: 0.0, longest_step: 0.0, lines: vec![Default::default(); lanes::lines(cuts)] }
    }

    pub fn read(&mut self, examples: &Extended<'_>, row: usize, [per_weight, per_step]: [f64; 2]) {
        let (rank, steps) = (examples.rank(row), examples.steps(row));
        for (k, step) in steps.iter().enumerate() {
            let [steps, answers] = &mut self.lines[k / LANES];
            (steps.0[k % LANES], answers.0[k % LANES]) = ((step * per_step) as f32, f32::from(rank > k));
        }
        self.weight = (examples.weight(row) * per_weight) as f32;
        self.longest_step = LONGEST_STEP / (0.125 * per_step * steps.iter().sum::<f64>()).max(1.0) as f32;
    }

    /// The length of this row's step for a record that has met rows of weight `seen`.
    #[inline(always)]
    fn step(&self, rate: f32, seen: f32, pace: f32) -> f32 {
        let step = rate * self.weight / (1.0 + seen * pace).sqrt();
        if step < self.longest_step { step } else { self.longest_step }
    }
}

/// What a step under a penalty leaves of a parameter.
#[inline(always)]
fn kept(step: f32, penalty: f32) -> f32 {
    let kept = 1.0 - step * penalty;
    if kept > 0.0 { kept } else { 0.0 }
}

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
fn descend_with(simd: impl Simd, rules: &Rules<'_>, ratings: &[Rating], Reach { users, items, shared }: Reach<'_, '_>) {
    let (examples, factor_lines, cuts) = (&rules.examples, rules.factor_lines, rules.examples.cuts());
    let (item_stride, user_stride) = (1 + factor_lines, 1 + factor_lines + lanes::lines(cuts));
    let (mut own_questions, mut inputs) = (Questions::blank(cuts), Vec::new());
    let mut described = vec![Line::default(); factor_lines];
    let (has_inputs, convex) = (rules.columns.inputs > 0, examples.targets().is_convex());

    for (at, rating) in ratings.iter().enumerate() {
        if let Some(soon) = ratings.get(at + AHEAD) {
            prefetch(&users[soon.user as usize * user_stride..][..user_stride]);
        }
        let (user, rest) = users[rating.user as usize * user_stride..][..user_stride].split_at_mut(1);
        let (taste, offsets) = rest.split_at_mut(factor_lines);
        let (item, traits) = items[rating.item as usize * item_stride..][..item_stride].split_at_mut(1);
        let (user, item) = (&mut user[0].0, &mut item[0].0);
        let questions = match &rules.by_rank {
            Some(by_rank) => &by_rank[rating.case as usize],
            None => {
                own_questions.read(examples, rating.case as usize, rules.units);
                &own_questions
            }
        };

        let mut score = user[BIAS] + item[BIAS] + simd.dot(taste, traits);
        let mut length = 0.0;
        if has_inputs {
            inputs.clear();
            let row = examples.features().row(rating.case as usize);
            rules.columns.encode(row, &rules.columns.others, |input, x| inputs.push((shared.meet(input), x)));
            described.fill(Line::default());
            for &(start, x) in &inputs {
                let record = &shared.records[start..][..item_stride];
                (score, length) = (score + x * record[0].0[BIAS], length + x * x);
                for (sum, &line) in described.iter_mut().zip(&record[1..]) {
                    *sum = simd.add_scaled(*sum, x, line);
                }
            }
            score += simd.dot(taste, &described);
        }

        let user_step = questions.step(rules.learning_rate, user[SEEN], PACE);
        let item_step = questions.step(rules.learning_rate, item[SEEN], PACE);
        let shared_step = questions.step(SHARED_RATE * rules.learning_rate, shared.seen, SHARED_PACE);

        // The pull on the score is the sum of the questions' weighted errors.
        let offsets_kept = kept(user_step, rules.threshold_l2 * user[RARITY]);
        let mut pulls = simd.splat(0.0);
        for ((&[steps, answers], common), own) in questions.lines.iter().zip(&mut shared.thresholds).zip(&mut *offsets)
        {
            let yes = simd.falling_sigmoid(simd.sub(simd.add(*common, *own), simd.splat(score)));
            let errors = simd.mul(steps, simd.sub(answers, yes));
            *common = simd.add_scaled(*common, -shared_step, errors);
            *own = simd.mix(offsets_kept, *own, -user_step * offsets_kept, errors);
            pulls = simd.add(pulls, errors);
        }
        let pull = simd.sum(pulls);
        if !convex {
            keep_in_order(&mut shared.thresholds, offsets, cuts);
        }

        for &(start, x) in &inputs {
            let (head, vector) = shared.records[start..][..item_stride].split_at_mut(1);
            let head = &mut head[0].0;
            let step = questions.step(rules.learning_rate, head[SEEN], PACE) / f32::max(length, 1.0);
            head[BIAS] += SLOPE_RATE * step * pull * x;
            head[SEEN] += questions.weight;
            let vector_kept = kept(step, rules.l2 * x * x);
            for (line, &taste) in vector.iter_mut().zip(&*taste) {
                *line = simd.mix(vector_kept, *line, step * pull * x, taste);
            }
        }
        let taste_kept = kept(user_step, rules.l2 + FACTOR_PRIOR * user[RARITY]);
        let traits_kept = kept(item_step, rules.l2 + FACTOR_PRIOR * item[RARITY]);
        for (taste, traits) in taste.iter_mut().zip(traits) {
            let (p, q) = (*taste, *traits);
            *taste = simd.mix(taste_kept, p, user_step * pull, q);
            *traits = simd.mix(traits_kept, q, item_step * pull, p);
        }
        if has_inputs {
            for (taste, &described) in taste.iter_mut().zip(&described) {
                *taste = simd.add_scaled(*taste, user_step * pull, described);
            }
        }
        let move_bias = |head: &mut [f32; LANES], step: f32| {
            head[BIAS] = (head[BIAS] + step * pull) * kept(step, BIAS_PRIOR * head[RARITY]);
            head[SEEN] += questions.weight;
        };
        move_bias(user, BIAS_RATE * user_step);
        move_bias(item, BIAS_RATE * item_step);
        shared.seen += questions.weight;
    }
}

/// Pools the shared thresholds, and then one user's, where they have crossed.
fn keep_in_order(thresholds: &mut [Line], offsets: &mut [Line], cuts: usize) {
    let at = |lines: &[Line], k: usize| lines[k / LANES].0[k % LANES];
    if !(0..cuts).map(|k| at(thresholds, k)).is_sorted() {
        let pooled = in_order(lanes::values(thresholds).take(cuts));
        lanes::fill(thresholds, pooled);
    }
    let own = (0..cuts).map(|k| at(thresholds, k) + at(offsets, k));
    if !own.clone().is_sorted() {
        let pooled = in_order(own);
        lanes::fill(offsets, pooled.into_iter().zip(lanes::values(thresholds)).map(|(own, common)| own - common));
    }
}

/// The nearest rising thresholds.
pub(super) fn in_order(thresholds: impl Iterator<Item = f32>) -> Vec<f32> {
    let pooled = pool_adjacent(thresholds.map(|theta| [f64::from(theta), 1.0]), |[sum, count]| sum / count);
    pooled.into_iter().map(|theta| theta as f32).collect()
}
