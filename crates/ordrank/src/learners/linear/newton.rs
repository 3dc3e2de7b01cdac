//! Newton's method with a line search. Every point that it visits has its thresholds in order.

use multiversion::multiversion;
use rayon::prelude::*;

use super::design::add_up;
use super::step::Hessian;
use super::{Point, Problem, RowQuestions};
use crate::numeric::questions::sum;
use crate::numeric::thresholds::keep_ties;
use crate::numeric::vectors::{add_scaled, dot};
use crate::{Context, Result};

const MOST_STEPS: usize = 200;

/// A convex loss of a question's margin, known by its first two derivatives.
pub(crate) trait Loss: Sync {
    /// A change of margin over which the Hessian stays much the same; 0 if it jumps.
    const SMOOTH_WITHIN: f64;

    /// What [`differentiate`](Self::differentiate) needs to know of the thresholds.
    type Cuts: Sync;

    fn prepare(&self, thresholds: &[f64]) -> Self::Cuts;

    /// Writes the derivatives of each question's weighted loss by the row's score.
    fn differentiate(
        &self,
        row: usize,
        questions: &RowQuestions<'_>,
        score: f64,
        cuts: &Self::Cuts,
        slopes: &mut [f64],
        hessians: &mut [f32],
    );

    /// The Hessian to add for each threshold, where the loss may have none.
    fn threshold_damping(&self) -> f64 {
        1e-12
    }
}

/// How a minimisation ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Converged,
    /// The loss no longer falls, but some margins still grow: its minimum lies at infinity.
    Unbounded,
    OutOfSteps,
}

/// The derivatives of the loss at one point.
struct Derivatives {
    by_score: Vec<f64>,
    by_threshold: Vec<f64>,
    /// For each question, row after row.
    hessians: Vec<f32>,
}

/// The points between `from` and `from + step`.
struct Segment<'a> {
    from: &'a Point,
    step: &'a Point,
    scores: &'a [f64],
    score_steps: &'a [f64],
}

/// Moves `point` to the minimum. It stops after a step that changes the margins by less than `tolerance`,
/// as a root mean square weighted by Hessian.
pub(crate) fn minimise<L: Loss>(
    problem: &Problem<'_>,
    loss: &L,
    penalties: &[f64],
    tolerance: f64,
    point: &mut Point,
    cx: &Context,
) -> Result<Ending> {
    let total = problem.total_weight();
    let mut scores = problem.scores(point);
    let mut derivatives = Derivatives {
        by_score: vec![0.0; problem.rows()],
        by_threshold: Vec::new(),
        hessians: vec![0.0; problem.rows() * problem.cuts()],
    };
    derivatives.update(problem, loss, |row| scores[row], &point.thresholds);
    let (mut kept, mut last_size) = (None, f64::INFINITY);
    for _ in 0..MOST_STEPS {
        cx.check()?;
        let mut weights = problem.design.transposed_times(&derivatives.by_score);
        weights.iter_mut().zip(penalties).zip(&point.weights).for_each(|((sum, penalty), v)| *sum += penalty * v);
        let gradient = Point { weights, thresholds: derivatives.by_threshold.clone() };
        let hessian = match kept.take() {
            Some(hessian) => hessian,
            None => Hessian::new(problem, &derivatives.hessians, penalties, loss.threshold_damping(), cx)?,
        };
        let step = hessian.step(&gradient, &point.thresholds, cx)?;
        let descent = -dot(&gradient.weights, &step.weights) - dot(&gradient.thresholds, &step.thresholds);
        if descent <= 0.0 || descent.is_nan() {
            return Ok(Ending::Converged);
        }

        let score_steps = problem.scores(&step);
        let (size, reach) = ((descent / total).sqrt(), largest(&score_steps) + largest(&step.thresholds));
        if size <= tolerance && reach < 0.3 * L::SMOOTH_WITHIN {
            point.advance(&step, 1.0);
            return Ok(Ending::Converged);
        }
        let segment = Segment { from: point, step: &step, scores: &scores, score_steps: &score_steps };
        let loss_slope = |score: &(dyn Fn(usize) -> f64 + Sync), thresholds: &[f64]| {
            derivatives.update(problem, loss, score, thresholds);
            dot(&derivatives.by_score, &score_steps) + dot(&derivatives.by_threshold, &step.thresholds)
        };
        let length = segment.search(descent, reach, penalties, L::SMOOTH_WITHIN, loss_slope, cx)?;
        point.advance(&step, length);
        add_scaled(&mut scores, length, &score_steps);
        if length == 0.0 || (size <= tolerance && L::SMOOTH_WITHIN == 0.0) {
            return Ok(Ending::Converged);
        }
        if size <= tolerance.min(1e-5) {
            return Ok(Ending::Unbounded);
        }
        // The Hessian is the dearest part of a step, and close to the minimum it hardly changes.
        if reach < L::SMOOTH_WITHIN && size < 0.2 * last_size {
            kept = Some(hessian);
        }
        last_size = size;
    }
    Ok(Ending::OutOfSteps)
}

impl Derivatives {
    fn update(
        &mut self,
        problem: &Problem<'_>,
        loss: &impl Loss,
        score: impl Fn(usize) -> f64 + Sync,
        thresholds: &[f64],
    ) {
        let (cuts, size, prepared) = (problem.cuts(), problem.design.part_rows(), loss.prepare(thresholds));
        let parts = self.by_score.par_chunks_mut(size).zip(self.hessians.par_chunks_mut(size * cuts)).enumerate();
        let sums = parts.map(|(part, (by_score, hessians))| {
            (part * size..).zip(&mut *by_score).for_each(|(row, own)| *own = score(row));
            differentiate_rows(problem, (loss, &prepared), part * size, by_score, hessians)
        });
        self.by_threshold = add_up(sums.collect());
    }
}

/// Turns the scores of the rows from `first` on into the derivatives by them, and returns those by the thresholds.
#[multiversion(targets("x86_64+avx2"))]
fn differentiate_rows<L: Loss>(
    problem: &Problem<'_>,
    (loss, prepared): (&L, &L::Cuts),
    first: usize,
    scores: &mut [f64],
    hessians: &mut [f32],
) -> Vec<f64> {
    let [mut sums, mut slopes] = [0; 2].map(|_| vec![0.0; problem.cuts()]);
    for ((row, score), hessians) in (first..).zip(scores).zip(hessians.chunks_exact_mut(problem.cuts())) {
        loss.differentiate(row, &problem.questions(row), *score, prepared, &mut slopes, hessians);
        *score = sum(&slopes);
        for (sum, slope) in sums.iter_mut().zip(&slopes) {
            *sum -= slope;
        }
    }
    sums
}

impl Segment<'_> {
    /// How much of the step to take, found from slopes alone since the loss is convex. Unless that is none,
    /// the last call of `loss_slope` was for that point. `reach` bounds the change of any margin over the whole step.
    fn search(
        &self,
        descent: f64,
        reach: f64,
        penalties: &[f64],
        smooth_within: f64,
        mut loss_slope: impl FnMut(&(dyn Fn(usize) -> f64 + Sync), &[f64]) -> f64,
        cx: &Context,
    ) -> Result<f64> {
        let pull: Vec<f64> = penalties.iter().zip(&self.step.weights).map(|(penalty, step)| penalty * step).collect();
        let (penalty_slope, penalty_hessian) = (dot(&pull, &self.from.weights), dot(&pull, &self.step.weights));
        let mut slope_at = |length: f64| {
            let thresholds = self.from.thresholds.iter().zip(&self.step.thresholds);
            let thresholds: Vec<f64> = thresholds.map(|(from, step)| from + length * step).collect();
            let score = |row: usize| self.scores[row] + length * self.score_steps[row];
            loss_slope(&score, &thresholds) + penalty_slope + length * penalty_hessian
        };
        // A little past the minimum the loss is still lower than at the start, if the Hessian holds that far.
        let overshoot = |length: f64| if length * reach < 4.0 * smooth_within { 0.2 } else { 1e-6 } * descent;

        let whole = slope_at(1.0);
        if whole <= overshoot(1.0) {
            return Ok(1.0);
        }
        let (mut low, mut high, mut last_was_high) = ((0.0, -descent), (1.0, whole), false);
        for _ in 0..60 {
            cx.check()?;
            // False position, aimed a little short of the minimum, where the loss is sure to have fallen.
            let share = (-0.05 * descent - low.1) / (high.1 - low.1);
            let share = if last_was_high { (0.5 * share).max(0.02) } else { share.clamp(0.1, 0.9) };
            let length = low.0 + (high.0 - low.0) * if share.is_nan() { 0.1 } else { share };
            let slope = slope_at(length);
            if (-0.3 * descent..=overshoot(length)).contains(&slope) {
                return Ok(length);
            }
            last_was_high = slope > 0.0 || slope.is_nan();
            *if last_was_high { &mut high } else { &mut low } = (length, slope);
        }
        slope_at(low.0);
        Ok(low.0)
    }
}

impl Point {
    fn advance(&mut self, step: &Point, length: f64) {
        add_scaled(&mut self.weights, length, &step.weights);
        add_scaled(&mut self.thresholds, length, &step.thresholds);
        keep_ties(&mut self.thresholds);
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| if value.abs() > largest { value.abs() } else { largest })
}
