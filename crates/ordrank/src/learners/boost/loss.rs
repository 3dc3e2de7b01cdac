//! The margins of some training rows, and the derivatives of the logistic loss at them.
//!
//! The loss is Σ w·ln(1 + exp(−z·margin)) over all questions. Its gradient and its Hessian are the first and the
//! second derivative by the margin.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::bands::Bands;
use super::gradients::Gradients;
use super::sums::Sums;
use crate::Extended;
use crate::numeric::real::{bounded_exp, confine};

/// Rows are worked on in blocks of this many, one in each SIMD lane.
const LANES: usize = 16;
/// The rows whose derivatives are summed together. It is fixed, so that threads do not change the rounding.
pub(super) const STRIPE: usize = 128 * LANES;
/// A cover counts each weight in whole parts of this size, so that the order of its sum does not matter.
pub(super) const COVER_PART: f32 = 1.0 / (1 << 30) as f32;

type Lanes = [f32; LANES];

/// What weights and costs are divided by, which keeps them in the range of `f32`.
#[derive(Clone, Copy)]
pub(super) struct Units {
    /// The mean weight of a row.
    pub weight: f64,
    pub cost: f64,
}

impl Units {
    pub(super) fn of(examples: &Extended<'_>) -> Self {
        let weight = examples.total_weight() / examples.rows() as f64;
        Self { weight, cost: cost_unit(examples) }
    }
}

/// The derivatives of one stripe of rows, in [`Units`].
pub(super) struct Totals {
    /// The gradient and the Hessian.
    pub by_cut: Vec<[f64; 2]>,
    /// The sum of the absolute gradients.
    pub mass: f64,
    /// The weight of the questions that the margins answer wrongly.
    pub errors: f64,
}

/// A cut's threshold, in a form that lets neighbouring cuts share one exponential of a row's score.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// If the exponential is taken anew at this cut: what is subtracted from the score first.
    base: Option<f32>,
    /// What turns the exponential into the odds of a yes.
    factor: f32,
}

impl Cut {
    /// In the `joint` form each cut has a score of its own.
    pub(super) fn all(thresholds: &[f64], joint: bool) -> Vec<Self> {
        // The exponential is bounded, so it serves only the thresholds near its base.
        const REACH: f64 = 10.0;
        let mut base = f32::INFINITY;
        let cut = |&theta: &f64| {
            let is_new = joint || (theta - f64::from(base)).abs() > REACH;
            base = if is_new { theta as f32 } else { base };
            Self { base: is_new.then_some(base), factor: bounded_exp((f64::from(base) - theta) as f32) }
        };
        thresholds.iter().map(cut).collect()
    }
}

pub(super) struct Loss {
    /// Empty if every row has a weight of one.
    weights: Vec<Lanes>,
    /// The steps of the noes and of the yeses, zero after the last row: an entry for each band of each pattern of a block.
    steps: Vec<[Lanes; 2]>,
    /// Where each block's pattern starts. Blocks of one rank share theirs.
    patterns: Vec<usize>,
    /// For each block and plane, what the trees add to this plane beyond what they add to the one before.
    scores: Vec<Lanes>,
    pub gradients: Gradients,
}

impl Loss {
    /// It takes least memory if the rows come in the order of their ranks.
    pub(super) fn new(examples: &Extended<'_>, bands: &Bands, units: Units) -> Self {
        let (rows, cuts, planes) = (examples.rows(), bands.count(), bands.planes());
        let blocks = rows.div_ceil(LANES);
        let weight = |row: usize| (examples.weight(row) / units.weight) as f32;
        let mut weights = vec![[0.0; LANES]; if (0..rows).all(|row| weight(row) == 1.0) { 0 } else { blocks }];
        weights.as_flattened_mut().iter_mut().zip(0..rows).for_each(|(lane, row)| *lane = weight(row));
        let (mut steps, mut patterns, mut pattern) = (Vec::new(), Vec::new(), vec![[[0.0; LANES]; 2]; cuts]);
        for block in 0..blocks {
            let own = block * LANES..rows.min((block + 1) * LANES);
            if block == 0 || own.len() < LANES || !own.clone().all(|row| examples.ask_alike(row, row - LANES)) {
                pattern.fill([[0.0; LANES]; 2]);
                for (lane, row) in own.enumerate() {
                    for ([noes, yeses], answers) in pattern.iter_mut().zip(bands.answers(examples, row)) {
                        [noes[lane], yeses[lane]] = answers.map(|steps| (steps / units.cost) as f32);
                    }
                }
            }
            if !steps.ends_with(&pattern) {
                steps.extend_from_slice(&pattern);
            }
            patterns.push(steps.len() - cuts);
        }
        let gradients = Gradients { sums: vec![Sums::ZERO; blocks * LANES * planes], planes };
        let scores = vec![[0.0; LANES]; blocks * planes];
        Self { weights, steps, patterns, scores, gradients }
    }

    /// Adds `value` to the margins of `rows` in `planes`, and returns the rows' weight, in [`COVER_PART`]s.
    pub(super) fn add(&mut self, rows: &[u32], planes: &Range<usize>, value: f32) -> i64 {
        let (all, scores, weights) =
            (self.gradients.planes, self.scores.as_flattened_mut(), self.weights.as_flattened());
        for &row in rows {
            let at = row as usize / LANES * all * LANES + row as usize % LANES;
            scores[at + planes.start * LANES] += value;
            if planes.end < all {
                scores[at + planes.end * LANES] -= value;
            }
        }
        if weights.is_empty() {
            return rows.len() as i64 * (1.0 / COVER_PART) as i64;
        }
        rows.iter().map(|&row| (weights[row as usize] / COVER_PART) as i64).sum()
    }

    /// Brings the gradients up to date, with `scale` for a gradient of one, and returns the totals of each stripe.
    pub(super) fn differentiate(&mut self, cuts: &[Cut], scale: f32) -> Vec<Totals> {
        let planes = self.gradients.planes;
        let stripe = |(stripe, out): (usize, &mut [Sums])| {
            let first = stripe * STRIPE / LANES;
            let blocks = Blocks {
                scores: &self.scores[first * planes..],
                weights: self.weights.get(first..).unwrap_or_default(),
                patterns: &self.patterns[first..],
                steps: &self.steps,
                planes,
            };
            let (by_cut, [mass, errors]) = differentiate_blocks(&blocks, cuts, scale, out);
            let total = |lanes: Lanes| lanes.into_iter().map(f64::from).sum();
            let by_cut = by_cut.into_iter().map(|sums| sums.map(total)).collect();
            Totals { by_cut, mass: total(mass), errors: total(errors) }
        };
        self.gradients.sums.par_chunks_mut(STRIPE * planes).with_min_len(4).enumerate().map(stripe).collect()
    }
}

/// The step of the cost that counts as a weight of one, so that the currency of the costs does not matter.
/// It is the smallest step, unless that is far below the typical step beside a row's own rank.
fn cost_unit(examples: &Extended<'_>) -> f64 {
    let (mut smallest, mut beside, mut weight) = (f64::MAX, 0.0, 0.0);
    for rows in examples.merged() {
        smallest = rows.steps.iter().copied().filter(|&step| step > 0.0).fold(smallest, f64::min);
        for step in rows.nearest_steps().into_iter().flatten() {
            beside += rows.weight * step;
            weight += rows.weight;
        }
    }
    smallest.max(beside / weight / 3.0)
}

struct Blocks<'a> {
    scores: &'a [Lanes],
    weights: &'a [Lanes],
    patterns: &'a [usize],
    steps: &'a [[Lanes; 2]],
    planes: usize,
}

/// Fills `out`, and returns the parts of [`Totals`], summed by lane.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2"))]
fn differentiate_blocks(
    blocks: &Blocks<'_>,
    cuts: &[Cut],
    scale: f32,
    out: &mut [Sums],
) -> (Vec<[Lanes; 2]>, [Lanes; 2]) {
    let (planes, mut by_cut) = (blocks.planes, vec![[[0.0; LANES]; 2]; cuts.len()]);
    let [mut mass, mut errors] = [[0.0; LANES]; 2];
    let (mut exponentials, mut running) = (vec![[0.0; LANES]; cuts.len()], vec![[[0.0; LANES]; 2]; planes]);
    let mut rounded = vec![[Sums::ZERO; LANES]; planes];
    // Several short loops for each block, since the processor overlaps the turns of a long one poorly.
    for (block, out) in out.chunks_exact_mut(LANES * planes).enumerate() {
        let weights = blocks.weights.get(block).copied().unwrap_or([1.0; LANES]);
        let (added, steps) = (&blocks.scores[block * planes..][..planes], &blocks.steps[blocks.patterns[block]..]);
        let (mut scores, mut latest) = (added[0], [0.0; LANES]);
        for (k, (cut, own)) in cuts.iter().zip(&mut exponentials).enumerate() {
            if let Some(base) = cut.base {
                for lane in 0..LANES {
                    latest[lane] = bounded_exp(scores[lane] - base);
                }
            }
            *own = latest;
            if let Some(added) = added.get(k + 1) {
                (0..LANES).for_each(|lane| scores[lane] += added[lane]);
            }
        }
        let [mut gradients, mut hessians] = [[0.0_f32; LANES]; 2];
        for (k, (cut, &[noes, yeses])) in cuts.iter().zip(steps).enumerate() {
            let (totals, exponentials) = (&mut by_cut[k], exponentials[k]);
            let mut at_cut = *totals;
            for lane in 0..LANES {
                let odds = exponentials[lane] * cut.factor;
                let no = 1.0 / (1.0 + odds);
                let yes = odds * no;
                let (noes, yeses) = (weights[lane] * noes[lane], weights[lane] * yeses[lane]);
                let (down, up) = (noes * yes, yeses * no);
                let (gradient, hessian) = (down - up, down * no + up * yes);
                gradients[lane] += gradient;
                hessians[lane] += hessian;
                at_cut[0][lane] += gradient;
                at_cut[1][lane] += hessian;
                mass[lane] += down + up;
                errors[lane] += if odds > 1.0 { noes } else { yeses };
            }
            *totals = at_cut;
            if planes > 1 {
                running[k] = [gradients, hessians];
            }
        }
        if planes == 1 {
            out.copy_from_slice(&fixed(&gradients, &hessians, scale));
            continue;
        }
        for (sums, [gradients, hessians]) in rounded.iter_mut().zip(&running) {
            *sums = fixed(gradients, hessians, scale);
        }
        transpose(&rounded, out);
    }
    (by_cut, [mass, errors])
}

/// Inlined into AVX-512 code this becomes gathers, which take three times as long.
#[inline(never)]
fn transpose(by_plane: &[[Sums; LANES]], by_row: &mut [Sums]) {
    for (lane, row) in by_row.chunks_exact_mut(by_plane.len()).enumerate().take(LANES) {
        row.iter_mut().zip(by_plane).for_each(|(out, sums)| *out = sums[lane]);
    }
}

#[inline(always)]
fn fixed(gradients: &Lanes, hessians: &Lanes, scale: f32) -> [Sums; LANES] {
    let mut sums = [Sums::ZERO; LANES];
    for lane in 0..LANES {
        sums[lane] = Sums::new(round(gradients[lane] * scale), round(hessians[lane] * scale));
    }
    sums
}

#[inline(always)]
fn round(x: f32) -> i32 {
    let x = confine(x + 0.5_f32.copysign(x), -2e9, 2e9);
    // SAFETY: `x` is finite and within the range of `i32`. The saturating cast is not vectorised, and takes ten times
    // as long.
    unsafe { x.to_int_unchecked() }
}
