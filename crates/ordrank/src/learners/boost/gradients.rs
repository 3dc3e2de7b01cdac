//! The training rows' margins, and the derivatives of the logistic loss at them.
//!
//! The loss is Σ w·ln(1 + exp(−z·margin)) over all questions. A residual is minus its first derivative by the
//! margin, and a curvature its second.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::sums::Sums;
use crate::Extended;

/// Rows are worked on in blocks of this many, one in each SIMD lane.
const LANES: usize = 16;
/// The blocks of one job. It is fixed, so that threads do not change the rounding.
const JOB: usize = 512;

type Lanes = [f32; LANES];

/// The residuals and curvatures of one round.
pub(super) struct Gradients {
    /// For each row: the sums over all its questions, or in the joint form those up to each cut in turn.
    sums: Vec<Sums>,
    planes: usize,
    /// What a weight of one comes to in [`Sums`].
    pub scale: f64,
}

impl Gradients {
    /// The number of separate values that a tree can give a row: K−1 in the joint form, and otherwise one.
    pub(super) fn planes(&self) -> usize {
        self.planes
    }

    /// Lists the sums of each of `rows` over the questions in `cuts`.
    pub(super) fn gather(&self, rows: &[u32], cuts: &Range<usize>, out: &mut Vec<Sums>) {
        let up_to = |row: u32, end: usize| self.sums[row as usize * self.planes + end - 1];
        out.clear();
        match cuts.start {
            0 => out.extend(rows.iter().map(|&row| up_to(row, cuts.end))),
            start => out.extend(rows.iter().map(|&row| up_to(row, cuts.end) - up_to(row, start))),
        }
    }

    /// The sums of all `rows` over the questions from the first of `cuts` up to each of them.
    pub(super) fn by_cut(&self, rows: &[u32], cuts: &Range<usize>) -> Vec<Sums> {
        let first = cuts.start.saturating_sub(1);
        let mut totals = vec![Sums::ZERO; cuts.end - first];
        // Four totals at a time stay in registers.
        let (fours, rest) = totals.as_chunks_mut::<4>();
        for (at, totals) in fours.iter_mut().enumerate() {
            *totals = self.add_up(rows, first + 4 * at);
        }
        let from = cuts.end - rest.len();
        match rest.len() {
            1 => rest.copy_from_slice(&self.add_up::<1>(rows, from)),
            2 => rest.copy_from_slice(&self.add_up::<2>(rows, from)),
            3 => rest.copy_from_slice(&self.add_up::<3>(rows, from)),
            _ => {}
        }
        if cuts.start > 0 {
            let before = totals.remove(0);
            totals.iter_mut().for_each(|total| *total -= before);
        }
        totals
    }

    fn add_up<const N: usize>(&self, rows: &[u32], first: usize) -> [Sums; N] {
        let mut totals = [Sums::ZERO; N];
        for &row in rows {
            let sums = &self.sums[row as usize * self.planes + first..][..N];
            totals.iter_mut().zip(sums).for_each(|(total, &sums)| *total += sums);
        }
        totals
    }
}

pub(super) struct Loss {
    cuts: usize,
    /// The rows' weights over their mean, which keeps them in the range of `f32`; zero after the last row.
    weights: Vec<Lanes>,
    mean_weight: f64,
    /// The steps of the cost, negative where the answer is no: `cuts` entries for each pattern of a block.
    steps: Vec<Lanes>,
    /// Where each block's pattern starts. Blocks of one rank share theirs.
    patterns: Vec<usize>,
    /// For each block and plane, what the trees add to this plane beyond what they add to the one before.
    scores: Vec<Lanes>,
    /// The sum of absolute residuals that the fixed-point scale allows for.
    headroom: f64,
    pub gradients: Gradients,
}

impl Loss {
    /// It takes least memory if the rows come in the order of their ranks.
    pub(super) fn new(examples: &Extended<'_>, joint: bool) -> Self {
        let (rows, cuts) = (examples.rows(), examples.cuts());
        let (blocks, planes) = (rows.div_ceil(LANES), if joint { cuts } else { 1 });
        let mean_weight = (0..rows).map(|row| examples.weight(row)).sum::<f64>() / rows as f64;
        let unit = cost_unit(examples);
        let (mut weights, mut steps, mut patterns) = (vec![[0.0; LANES]; blocks], Vec::new(), Vec::new());
        let mut pattern = vec![[0.0; LANES]; cuts];
        for (block, weights) in weights.iter_mut().enumerate() {
            for (lane, row) in (block * LANES..rows).take(LANES).enumerate() {
                weights[lane] = (examples.weight(row) / mean_weight) as f32;
                for (k, step) in examples.steps(row).iter().enumerate() {
                    pattern[k][lane] = (if examples.rank(row) > k { *step } else { -step } / unit) as f32;
                }
            }
            if !steps.ends_with(&pattern) {
                steps.extend_from_slice(&pattern);
            }
            patterns.push(steps.len() - cuts);
        }
        let gradients = Gradients { sums: vec![Sums::ZERO; blocks * LANES * planes], planes, scale: 1.0 };
        let scores = vec![[0.0; LANES]; blocks * planes];
        Self { cuts, weights, mean_weight, steps, patterns, scores, headroom: rows as f64, gradients }
    }

    /// The weight of the yeses and of the noes at each cut.
    pub(super) fn answers(&self) -> Vec<[f64; 2]> {
        let mut answers = vec![[0.0; 2]; self.cuts];
        for (weights, &pattern) in self.weights.iter().zip(&self.patterns) {
            for (answers, steps) in answers.iter_mut().zip(&self.steps[pattern..]) {
                for (weight, step) in weights.iter().zip(steps) {
                    answers[usize::from(*step < 0.0)] += f64::from(weight * step.abs()) * self.mean_weight;
                }
            }
        }
        answers
    }

    /// Adds `value` to the margins of `rows` in `planes`, and returns the rows' weight.
    pub(super) fn add(&mut self, rows: &[u32], planes: &Range<usize>, value: f32) -> f64 {
        let (all, scores, weights) =
            (self.gradients.planes, self.scores.as_flattened_mut(), self.weights.as_flattened());
        let mut weight = 0.0;
        for &row in rows {
            let at = row as usize / LANES * all * LANES + row as usize % LANES;
            scores[at + planes.start * LANES] += value;
            if planes.end < all {
                scores[at + planes.end * LANES] -= value;
            }
            weight += f64::from(weights[row as usize]);
        }
        weight * self.mean_weight
    }

    /// Brings the gradients up to date, and returns the summed residual and curvature at each cut.
    pub(super) fn differentiate(&mut self, thresholds: &[f64]) -> Vec<[f64; 2]> {
        let thresholds: Vec<f32> = thresholds.iter().map(|&theta| theta as f32).collect();
        let (mut by_cut, mass) = self.pass(&thresholds);
        // The scale is set from an earlier round, so it may have come to overflow or to waste digits.
        if mass > self.headroom || mass < self.headroom / 8.0 {
            self.headroom = (2.0 * mass).max(1e-20);
            by_cut = self.pass(&thresholds).0;
        }
        by_cut.iter().map(|sums| sums.map(|sum| sum * self.mean_weight)).collect()
    }

    fn pass(&mut self, thresholds: &[f32]) -> (Vec<[f64; 2]>, f64) {
        let (planes, scale) = (self.gradients.planes, Sums::CAPACITY / self.headroom);
        self.gradients.scale = scale / self.mean_weight;
        let run = |(job, out): (usize, &mut [Sums])| {
            let blocks = Blocks {
                scores: &self.scores[job * JOB * planes..],
                weights: &self.weights[job * JOB..],
                patterns: &self.patterns[job * JOB..],
                steps: &self.steps,
                planes,
            };
            differentiate_blocks(&blocks, thresholds, scale as f32, out)
        };
        let jobs: Vec<_> = self.gradients.sums.par_chunks_mut(JOB * LANES * planes).enumerate().map(run).collect();
        let total = |lanes: &Lanes| lanes.iter().map(|&lane| f64::from(lane)).sum::<f64>();
        let at_cut = |k: usize| [0, 1].map(|which| jobs.iter().map(|(by_cut, _)| total(&by_cut[k][which])).sum());
        ((0..self.cuts).map(at_cut).collect(), jobs.iter().map(|(_, mass)| total(mass)).sum())
    }
}

/// The step of the cost that counts as a weight of one, so that the currency of the costs does not matter.
/// It is the smallest step, unless that is far below the typical step beside a row's own rank.
fn cost_unit(examples: &Extended<'_>) -> f64 {
    let (mut smallest, mut beside, mut weight) = (f64::MAX, 0.0, 0.0);
    for row in 0..examples.rows() {
        let (rank, steps) = (examples.rank(row), examples.steps(row));
        let positive = |step: &&f64| **step > 0.0;
        smallest = steps.iter().filter(positive).fold(smallest, |smallest, &step| smallest.min(step));
        for step in steps[..rank].iter().rfind(positive).into_iter().chain(steps[rank..].iter().find(positive)) {
            beside += examples.weight(row) * step;
            weight += examples.weight(row);
        }
    }
    smallest.max(beside / weight / 3.0)
}

struct Blocks<'a> {
    scores: &'a [Lanes],
    weights: &'a [Lanes],
    patterns: &'a [usize],
    steps: &'a [Lanes],
    planes: usize,
}

/// Fills `out`, and returns the residuals and curvatures at each cut and the absolute residuals, summed by lane.
#[multiversion(targets("x86_64+avx2"))]
fn differentiate_blocks(
    blocks: &Blocks<'_>,
    thresholds: &[f32],
    scale: f32,
    out: &mut [Sums],
) -> (Vec<[Lanes; 2]>, Lanes) {
    let (planes, cuts) = (blocks.planes, thresholds.len());
    let (mut by_cut, mut mass) = (vec![[[0.0; LANES]; 2]; cuts], [0.0; LANES]);
    for (block, out) in out.chunks_exact_mut(LANES * planes).enumerate() {
        let (weights, steps) = (blocks.weights[block], &blocks.steps[blocks.patterns[block]..][..cuts]);
        let [mut scores, mut residuals, mut curvatures] = [[0.0_f32; LANES]; 3];
        for k in 0..cuts {
            if k < planes {
                let added = blocks.scores[block * planes + k];
                (0..LANES).for_each(|lane| scores[lane] += added[lane]);
            }
            let (steps, threshold, mut at_cut) = (steps[k], thresholds[k], by_cut[k]);
            for lane in 0..LANES {
                let answer = 1.0_f32.copysign(steps[lane]);
                let odds = exp(answer * (scores[lane] - threshold));
                let wrong = 1.0 / (1.0 + odds);
                let miss = weights[lane] * steps[lane].abs() * wrong;
                let (residual, curvature) = (answer * miss, miss * (odds * wrong));
                residuals[lane] += residual;
                curvatures[lane] += curvature;
                at_cut[0][lane] += residual;
                at_cut[1][lane] += curvature;
                mass[lane] += miss;
            }
            by_cut[k] = at_cut;
            if let Some(plane) = (k + planes).checked_sub(cuts) {
                let mut sums = [Sums::ZERO; LANES];
                for lane in 0..LANES {
                    sums[lane] = Sums::new(round(residuals[lane] * scale), round(curvatures[lane] * scale));
                }
                (0..LANES).for_each(|lane| out[lane * planes + plane] = sums[lane]);
            }
        }
    }
    (by_cut, mass)
}

/// Unlike `clamp` this turns NaN into a number, and it compiles to two instructions.
#[inline(always)]
pub(super) fn confine(x: f32, low: f32, high: f32) -> f32 {
    let x = if x > low { x } else { low };
    if x < high { x } else { high }
}

#[inline(always)]
fn round(x: f32) -> i32 {
    let x = confine(x + 0.5_f32.copysign(x), -2e9, 2e9);
    // SAFETY: `x` is finite and within the range of `i32`. The saturating cast is not vectorised.
    unsafe { x.to_int_unchecked() }
}

/// eˣ to six digits for |x| ≤ 30, and constant beyond. It has no branch or call, so that loops over it are vectorised.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding 1.5·2²³ rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = confine(x, -30.0, 30.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let square = r * r;
    let series = (1.0 + r)
        + square * ((0.5 + r * (1.0 / 6.0)) + square * (1.0 / 24.0 + r * (1.0 / 120.0) + square * (1.0 / 720.0)));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}
