//! The hinge loss with its corner rounded, for the method of multipliers.
//!
//! The hinge is the maximum of a(1 − m) over 0 ≤ a ≤ 1. Charging (width/2)(a − a₀)² for leaving the last multiplier a₀
//! makes it smooth. Minimising that, and taking the best a as the next a₀, converges to the minimum of the true hinge.

use rayon::prelude::*;

use crate::learners::linear::{Loss, Point, Problem, RowQuestions};

pub(super) struct RoundedHinge<'a> {
    /// For each question, its dual variable as a share of its box.
    pub multipliers: &'a mut [f64],
    /// The range of margins over which the corner is rounded.
    pub width: f64,
}

impl RoundedHinge<'_> {
    /// Takes the best multipliers at `point`, and gives the most by which a margin then misses its optimality condition.
    pub fn update(&mut self, problem: &Problem<'_>, point: &Point) -> f64 {
        let (scores, width) = (problem.scores(point), self.width);
        let rows = self.multipliers.par_chunks_mut(problem.cuts()).zip(scores).enumerate().with_min_len(4096);
        let violations = rows.map(|(row, (multipliers, score))| {
            let (questions, mut worst) = (problem.questions(row), 0.0_f64);
            for (k, (multiplier, threshold)) in multipliers.iter_mut().zip(&point.thresholds).enumerate() {
                let shortfall = 1.0 - sign(k, &questions) * (score - threshold);
                *multiplier = (*multiplier + shortfall / width).clamp(0.0, 1.0);
                let may_move = if shortfall > 0.0 { *multiplier < 1.0 } else { *multiplier > 0.0 };
                if may_move && questions.steps[k] > 0.0 {
                    worst = worst.max(shortfall.abs());
                }
            }
            worst
        });
        violations.reduce(|| 0.0, f64::max)
    }
}

impl Loss for RoundedHinge<'_> {
    const SMOOTH_WITHIN: f64 = 0.0;
    type Cuts = Vec<f64>;

    fn prepare(&self, thresholds: &[f64]) -> Vec<f64> {
        thresholds.to_vec()
    }

    #[inline]
    fn differentiate(
        &self,
        row: usize,
        questions: &RowQuestions<'_>,
        score: f64,
        thresholds: &Vec<f64>,
        slopes: &mut [f64],
        hessians: &mut [f32],
    ) {
        let (cuts, sharpness) = (slopes.len(), self.width.recip());
        let (multipliers, steps) = (&self.multipliers[row * cuts..][..cuts], &questions.steps[..cuts]);
        let (thresholds, hessians) = (&thresholds[..cuts], &mut hessians[..cuts]);
        for k in 0..cuts {
            let (sign, weight) = (sign(k, questions), questions.weight * steps[k]);
            let free = multipliers[k] + (1.0 - sign * (score - thresholds[k])) * sharpness;
            let best = free.clamp(0.0, 1.0);
            slopes[k] = -sign * weight * best;
            hessians[k] = if best == free { (weight * sharpness) as f32 } else { 0.0 };
        }
    }

    fn threshold_damping(&self) -> f64 {
        0.1
    }
}

#[inline]
fn sign(k: usize, questions: &RowQuestions<'_>) -> f64 {
    if k < questions.yeses { 1.0 } else { -1.0 }
}
