//! One Newton step: the minimum of the quadratic model among the points whose thresholds are in order.
//!
//! The Hessian is [[A, −Bᵀ], [−B, D]], where A belongs to the weights and the diagonal D to the thresholds. For a given
//! change of the weights the best thresholds come from pooling neighbours, and for given pools the thresholds can be
//! eliminated. So the two alternate until the pools settle, which under a convex cost they do at once.

use std::ops::Range;

use super::design::Design;
use super::{Point, Problem};
use crate::numeric::matrix::{Element, Matrix, multiply};
use crate::numeric::real::Real;
use crate::numeric::thresholds::pool_adjacent;
use crate::numeric::vectors::{add_scaled, dot};
use crate::numeric::{conjugate_gradients, solve_positive_definite};
use crate::{Context, Result};

/// Up to so many inputs, dense or sparse, writing out the Hessian beats conjugate gradients.
const WIDEST_EXPLICIT: [usize; 2] = [300, 150];
/// Added to the diagonal, as a share of it, so that collinear columns do not fit the rounding of their inputs.
const DAMPING: f64 = 1e-7;
/// From so many rows on, the roundings of `f32` in the blocks of A cancel to well below the damping.
const LONG: usize = 50_000;

pub(super) struct Hessian<'a> {
    /// D.
    by_threshold: Vec<f64>,
    /// What the penalty and the damping add to the diagonal of A.
    ridge: Vec<f64>,
    form: Form<'a>,
}

enum Form<'a> {
    /// The rows of A, and then those of B.
    Explicit(Vec<f64>),
    /// Only the rows that have any Hessian, with that of each of their questions.
    Implicit { design: &'a Design, rows: Vec<(usize, f64)>, hessians: Vec<f32>, diagonal: Vec<f64> },
}

/// Cuts that share a threshold, and their summed Hessian.
type Pool = (Range<usize>, f64);

impl<'a> Hessian<'a> {
    pub fn new(
        problem: &'a Problem<'_>,
        hessians: &[f32],
        penalties: &[f64],
        damping: f64,
        cx: &Context,
    ) -> Result<Self> {
        let (design, cuts, width) = (&problem.design, problem.cuts(), problem.width());
        let mut by_threshold = vec![damping; cuts];
        for row in hessians.chunks_exact(cuts) {
            by_threshold.iter_mut().zip(row).for_each(|(sum, &hessian)| *sum += f64::from(hessian));
        }
        let ridge = |diagonal: &[f64]| -> Vec<f64> {
            diagonal.iter().zip(penalties).map(|(own, penalty)| penalty + DAMPING * own + 1e-14).collect()
        };
        if width <= WIDEST_EXPLICIT[usize::from(!design.is_dense())] {
            let add = if problem.rows() < LONG { add_outer_products::<f64> } else { add_outer_products::<f32> };
            let blocks =
                design.sum_parts((width + cuts) * width, |rows, sums| add(design, rows, hessians, cuts, sums, cx));
            cx.check()?;
            let diagonal: Vec<f64> = (0..width).map(|j| blocks[j * width + j]).collect();
            return Ok(Self { by_threshold, ridge: ridge(&diagonal), form: Form::Explicit(blocks) });
        }
        let (mut rows, mut kept, mut diagonal) = (Vec::new(), Vec::new(), vec![0.0; width]);
        for (row, hessians) in hessians.chunks_exact(cuts).enumerate() {
            let sum = summed(hessians);
            if sum > 0.0 {
                rows.push((row, sum));
                kept.extend_from_slice(hessians);
                design.each(row, |at, value| diagonal[at] += sum * value * value);
            }
        }
        Ok(Self {
            by_threshold,
            ridge: ridge(&diagonal),
            form: Form::Implicit { design, rows, hessians: kept, diagonal },
        })
    }

    /// A step that leads downhill and leaves `thresholds` in order, unless there is none.
    pub fn step(&self, gradient: &Point, thresholds: &[f64], cx: &Context) -> Result<Point> {
        let follow = |weights: Vec<f64>| self.with_best_thresholds(weights, gradient, thresholds);
        let descends =
            |step: &Point| dot(&gradient.weights, &step.weights) + dot(&gradient.thresholds, &step.thresholds) < 0.0;
        let (mut step, mut pools) = follow(vec![0.0; self.ridge.len()]);
        let mut first = None;
        for _ in 0..6 {
            // Within these pools, the thresholds move by `own` even if the weights stay.
            let mut own = vec![0.0; thresholds.len()];
            for (cuts, hessian) in &pools {
                let pull = |k: usize| self.by_threshold[k] * thresholds[k] - gradient.thresholds[k];
                let common = cuts.clone().map(pull).sum::<f64>() / hessian;
                cuts.clone().for_each(|k| own[k] = common - thresholds[k]);
            }
            let mut goal = self.coupling_transposed(&own);
            goal.iter_mut().zip(&gradient.weights).for_each(|(goal, slope)| *goal -= slope);
            let weights = self.solve(&pools, goal, cx)?;
            first.get_or_insert_with(|| weights.clone());
            let used = pools;
            (step, pools) = follow(weights);
            if pools == used {
                return Ok(step);
            }
        }
        // The pools go round in a circle. The first change of the weights leads downhill if it is short enough.
        let mut weights = first.unwrap_or_default();
        for _ in 0..20 {
            if descends(&step) {
                break;
            }
            step = follow(weights.clone()).0;
            weights.iter_mut().for_each(|weight| *weight *= 0.3);
        }
        Ok(step)
    }

    fn with_best_thresholds(&self, weights: Vec<f64>, gradient: &Point, thresholds: &[f64]) -> (Point, Vec<Pool>) {
        let (coupled, hessians) = (self.coupling(&weights), &self.by_threshold);
        let sums = (0..thresholds.len())
            .map(|k| [hessians[k] * thresholds[k] + coupled[k] - gradient.thresholds[k], hessians[k]]);
        let best = pool_adjacent(sums, |[pull, hessian]| pull / hessian);
        let mut start = 0;
        let pool = |tied: &[f64]| {
            let cuts = start..start + tied.len();
            start = cuts.end;
            (cuts.clone(), hessians[cuts].iter().sum())
        };
        let pools = best.chunk_by(|a, b| a == b).map(pool).collect();
        (Point { weights, thresholds: best.iter().zip(thresholds).map(|(best, now)| best - now).collect() }, pools)
    }

    /// B v.
    fn coupling(&self, weights: &[f64]) -> Vec<f64> {
        let (width, cuts) = (weights.len(), self.by_threshold.len());
        match &self.form {
            Form::Explicit(blocks) => {
                blocks[width * width..].chunks_exact(width).map(|row| dot(row, weights)).collect()
            }
            Form::Implicit { design, rows, hessians, .. } => {
                let (mut sums, mut scores) = (vec![0.0; cuts], vec![0.0; rows.len()]);
                design.dots(|at| rows[at].0, weights, &mut scores);
                for (score, hessians) in scores.into_iter().zip(hessians.chunks_exact(cuts)) {
                    sums.iter_mut().zip(hessians).for_each(|(sum, &hessian)| *sum += f64::from(hessian) * score);
                }
                sums
            }
        }
    }

    /// Bᵀ t.
    fn coupling_transposed(&self, moves: &[f64]) -> Vec<f64> {
        let width = self.ridge.len();
        let mut sums = vec![0.0; width];
        match &self.form {
            Form::Explicit(blocks) => {
                blocks[width * width..]
                    .chunks_exact(width)
                    .zip(moves)
                    .for_each(|(row, &by)| add_scaled(&mut sums, by, row));
            }
            Form::Implicit { design, rows, hessians, .. } => {
                let factors = hessians.chunks_exact(moves.len()).map(|hessians| weighted(hessians, moves));
                design.add_rows(|at| rows[at].0, &Vec::from_iter(factors), &mut sums);
            }
        }
        sums
    }

    /// Solves (A − Σ BₚᵀBₚ / Dₚ) v = goal, where the sum runs over the pools.
    fn solve(&self, pools: &[Pool], goal: Vec<f64>, cx: &Context) -> Result<Vec<f64>> {
        let (design, rows, hessians, diagonal) = match &self.form {
            Form::Explicit(blocks) => return Ok(self.solve_explicit(blocks, pools, goal)),
            Form::Implicit { design, rows, hessians, diagonal } => (design, rows, hessians, diagonal),
        };
        let questions = || hessians.chunks_exact(self.by_threshold.len());
        let product = |vector: &[f64]| {
            let mut scores = vec![0.0; rows.len()];
            let mut moves = vec![0.0; self.by_threshold.len()];
            design.dots(|at| rows[at].0, vector, &mut scores);
            for (score, hessians) in scores.iter().zip(questions()) {
                moves.iter_mut().zip(hessians).for_each(|(sum, &hessian)| *sum += f64::from(hessian) * *score);
            }
            for (cuts, hessian) in pools {
                let common = moves[cuts.clone()].iter().sum::<f64>() / hessian;
                moves[cuts.clone()].fill(common);
            }
            let mut product: Vec<f64> = vector.iter().zip(&self.ridge).map(|(value, ridge)| value * ridge).collect();
            for ((&(_, sum), score), hessians) in rows.iter().zip(&mut scores).zip(questions()) {
                *score = sum * *score - weighted(hessians, &moves);
            }
            design.add_rows(|at| rows[at].0, &scores, &mut product);
            product
        };
        let inverse: Vec<f64> =
            diagonal.iter().zip(&self.ridge).map(|(own, ridge)| 1.0 / (0.1 * own + ridge)).collect();
        conjugate_gradients(product, &inverse, goal, cx)
    }

    fn solve_explicit(&self, blocks: &[f64], pools: &[Pool], goal: Vec<f64>) -> Vec<f64> {
        let width = goal.len();
        let (mut matrix, mut pooled) = (blocks[..width * width].to_vec(), vec![0.0; width]);
        for (cuts, hessian) in pools {
            pooled.fill(0.0);
            cuts.clone().for_each(|k| add_scaled(&mut pooled, 1.0, &blocks[(width + k) * width..][..width]));
            for (j, row) in matrix.chunks_exact_mut(width).enumerate() {
                add_scaled(&mut row[..=j], -pooled[j] / hessian, &pooled);
            }
        }
        // Rounding can spoil a matrix that is nearly singular, and then more damping mends it.
        for boost in [1.0, 1e3, 1e6, 1e9] {
            let (mut damped, mut solution) = (matrix.clone(), goal.clone());
            self.ridge.iter().enumerate().for_each(|(j, ridge)| damped[j * width + j] += boost * ridge);
            if solve_positive_definite(&mut damped, &mut solution) {
                return solution;
            }
        }
        vec![0.0; width]
    }
}

/// Adds each row's part of A and B to `sums`, a block of rows at a time. It stops short if the work is cancelled.
fn add_outer_products<T: Real + Element>(
    design: &Design,
    rows: Range<usize>,
    hessians: &[f32],
    cuts: usize,
    sums: &mut [f64],
    cx: &Context,
) {
    const BLOCK: usize = 128;
    let (width, tall) = (design.width(), design.width() + cuts);
    let (mut left, mut right) = (vec![T::default(); BLOCK * tall], vec![T::default(); BLOCK * width]);
    let mut product = Vec::new();
    let own = |row: usize| &hessians[row * cuts..][..cuts];
    let mut curved = rows.map(|row| (row, own(row), summed(own(row)))).filter(|&(.., sum)| sum > 0.0).peekable();
    while curved.peek().is_some() && cx.check().is_ok() {
        let mut count = 0;
        for ((left, right), (row, own, sum)) in
            left.chunks_exact_mut(tall).zip(right.chunks_exact_mut(width)).zip(&mut curved)
        {
            design.copy_row(row, right);
            left.iter_mut().zip(&*right).for_each(|(scaled, &value)| *scaled = T::of(sum) * value);
            left[width..].iter_mut().zip(own).for_each(|(wide, &hessian)| *wide = hessian.into());
            count += 1;
        }
        let (left, right) =
            (Matrix::new(&left[..count * tall], count, tall), Matrix::new(&right[..count * width], count, width));
        multiply(left.transposed(), right, &mut product);
        sums.iter_mut().zip(&product).for_each(|(sum, &own)| *sum += own.into());
    }
}

#[inline]
fn summed(hessians: &[f32]) -> f64 {
    let ((whole, rest), mut sums) = (hessians.as_chunks::<4>(), [0.0; 4]);
    whole.iter().for_each(|own| sums = std::array::from_fn(|lane| sums[lane] + f64::from(own[lane])));
    rest.iter().fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, &hessian| sum + f64::from(hessian))
}

fn weighted(hessians: &[f32], moves: &[f64]) -> f64 {
    hessians.iter().zip(moves).map(|(&hessian, by)| f64::from(hessian) * by).sum()
}
