//! Eight ridge regressions on one sparse matrix, solved side by side in the lanes of a vector register.

use std::array::from_fn;

use multiversion::multiversion;

use crate::{Context, Result};

pub(super) const LANES: usize = 8;
pub(super) type Lanes = [f32; LANES];

/// Conjugate gradients stop once the residual has shrunk by this factor. A score gains nothing from more.
const TOLERANCE: f64 = 0.01;
const MOST_STEPS: usize = 60;

/// A sparse row of terms for each distinct value of a column.
pub(super) struct TermRows {
    pub rows: Vec<Vec<(u32, f32)>>,
    pub width: usize,
}

/// What the training rows that have one value add up to, in each lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub weight: Lanes,
    /// Of the weights times the targets.
    pub target: Lanes,
}

impl TermRows {
    /// The slopes that minimise the weighted squared error plus each one's square times its penalty.
    pub(super) fn solve(&self, totals: &[Totals], penalties: &[Lanes], cx: &Context) -> Result<Vec<Lanes>> {
        let mut residual = self.summed(totals, |totals, value| totals.target.map(|target| target * value));
        let mut diagonal = self.summed(totals, |totals, value| totals.weight.map(|weight| weight * value * value));
        diagonal.iter_mut().zip(penalties).for_each(|(sum, penalty)| *sum = from_fn(|lane| sum[lane] + penalty[lane]));
        let preconditioned = |residual: &[Lanes]| -> Vec<Lanes> {
            residual.iter().zip(&diagonal).map(|(left, diagonal)| from_fn(|lane| left[lane] / diagonal[lane])).collect()
        };
        let (mut slopes, mut direction) = (vec![[0.0; LANES]; self.width], preconditioned(&residual));
        let mut size = dot(&residual, &direction);
        let enough = size.map(|size| size * TOLERANCE * TOLERANCE);
        for _ in 0..MOST_STEPS {
            cx.check()?;
            let is_open: [bool; LANES] = from_fn(|lane| size[lane] > enough[lane]);
            if !is_open.contains(&true) {
                break;
            }
            let ratio = |above: [f64; LANES], below: [f64; LANES]| -> Lanes {
                from_fn(
                    |lane| if is_open[lane] && below[lane] > 0.0 { (above[lane] / below[lane]) as f32 } else { 0.0 },
                )
            };
            let curved = hessian_times(&self.rows, totals, penalties, &direction);
            let step = ratio(size, dot(&direction, &curved));
            add_multiple(&mut slopes, step, &direction);
            add_multiple(&mut residual, step.map(|step| -step), &curved);
            let mut next = preconditioned(&residual);
            let next_size = dot(&residual, &next);
            add_multiple(&mut next, ratio(next_size, size), &direction);
            (direction, size) = (next, next_size);
        }
        Ok(slopes)
    }

    /// The score of each row.
    pub(super) fn times(&self, slopes: &[Lanes]) -> Vec<Lanes> {
        self.rows.iter().map(|row| score(row, slopes)).collect()
    }

    /// For each term, the sum of `part` over the rows that have it.
    pub(super) fn summed(&self, totals: &[Totals], part: impl Fn(&Totals, f32) -> Lanes) -> Vec<Lanes> {
        let mut sums = vec![[0.0; LANES]; self.width];
        for (row, totals) in self.rows.iter().zip(totals).filter(|(_, totals)| totals.weight != [0.0; LANES]) {
            for &(term, value) in row {
                let (sum, part) = (&mut sums[term as usize], part(totals, value));
                *sum = from_fn(|lane| sum[lane] + part[lane]);
            }
        }
        sums
    }
}

#[inline(always)]
fn score(row: &[(u32, f32)], slopes: &[Lanes]) -> Lanes {
    let mut sum = [0.0; LANES];
    for &(term, value) in row {
        sum.iter_mut().zip(&slopes[term as usize]).for_each(|(sum, slope)| *sum += value * slope);
    }
    sum
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn hessian_times(rows: &[Vec<(u32, f32)>], totals: &[Totals], penalties: &[Lanes], direction: &[Lanes]) -> Vec<Lanes> {
    let mut product: Vec<Lanes> =
        penalties.iter().zip(direction).map(|(penalty, own)| from_fn(|lane| penalty[lane] * own[lane])).collect();
    for (row, totals) in rows.iter().zip(totals) {
        if totals.weight != [0.0; LANES] {
            let mut pull = score(row, direction);
            pull.iter_mut().zip(totals.weight).for_each(|(pull, weight)| *pull *= weight);
            for &(term, value) in row {
                product[term as usize].iter_mut().zip(pull).for_each(|(sum, pull)| *sum += value * pull);
            }
        }
    }
    product
}

fn dot(a: &[Lanes], b: &[Lanes]) -> [f64; LANES] {
    a.iter()
        .zip(b)
        .fold([0.0; LANES], |sum, (a, b)| from_fn(|lane| sum[lane] + f64::from(a[lane]) * f64::from(b[lane])))
}

fn add_multiple(sums: &mut [Lanes], factor: Lanes, other: &[Lanes]) {
    sums.iter_mut().zip(other).for_each(|(sum, other)| *sum = from_fn(|lane| sum[lane] + factor[lane] * other[lane]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_solves_its_own_normal_equations() {
        let terms = TermRows { rows: vec![vec![(0, 1.0)], vec![(0, 1.0), (1, 2.0)]], width: 2 };
        let totals = [1.0, -3.0].map(|target| Totals { weight: [1.0; LANES], target: [target; LANES] });
        let penalty: Lanes = from_fn(|lane| 1.0 + lane as f32);
        let slopes = terms.solve(&totals, &[penalty; 2], &Context::default()).unwrap();
        for (lane, penalty) in penalty.into_iter().enumerate() {
            // Cramer's rule for [[2 + penalty, 2], [2, 4 + penalty]] v = [−2, −6].
            let determinant = (2.0 + penalty) * (4.0 + penalty) - 4.0;
            let wanted = [(4.0 - 2.0 * penalty) / determinant, (-8.0 - 6.0 * penalty) / determinant];
            assert!((0..2).all(|term| (slopes[term][lane] - wanted[term]).abs() < 0.01), "{slopes:?}");
        }
    }
}
