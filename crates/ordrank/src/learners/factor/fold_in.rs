//! Fits one user, or one item, to some ratings while all else stays fixed.
//!
//! The unknowns are a bias, the factors and, for a user, the thresholds. The loss and the penalties are those of training,
//! and are convex in them. Earlier ratings enter by a Laplace approximation: they hold the unknowns where they are, with
//! the Hessian of so many typical ratings.

use serde::{Deserialize, Serialize};

use super::records::put_in_order;
use super::rules::{BIAS_PRIOR, FACTOR_PRIOR};
use crate::format::packed;
use crate::model::are_weight_units;
use crate::numeric::vectors::{add_scaled, dot};
use crate::numeric::{conjugate_gradients, minimise, sigmoid, softplus};
use crate::{Context, Extended};

/// Without any penalty, thresholds that a few ratings separate would run off, as they cannot in a limited number of epochs.
const LEAST_THRESHOLD_L2: f64 = 0.1;
/// The penalty on thresholds that cross, for each rating.
const STIFFNESS: f64 = 100.0;

/// What a model keeps of its training in order to learn more.
#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    pub weight_units: [f64; 2],
    /// What training multiplied the cost steps by.
    pub per_step: f64,
    pub l2: f32,
    pub threshold_l2: f32,
    pub users: Side,
    pub items: Side,
}

/// The users or the items.
#[derive(Serialize, Deserialize)]
pub(super) struct Side {
    /// The summed weight of each one's ratings; last comes a zero for the unknown one.
    #[serde(with = "packed")]
    pub ratings: Vec<f32>,
    /// The mean Hessian of a rating's loss in the unknowns.
    #[serde(with = "packed")]
    pub hessian: Vec<f32>,
}

/// Some ratings of one user or one item, with what is fixed in their margins.
pub(super) struct Ratings<'a> {
    examples: &'a Extended<'a>,
    /// The length of a bias with its factors.
    width: usize,
    rows: Vec<usize>,
    /// For each, a one and the other side's factors.
    vectors: Vec<f64>,
    /// For each, the K−1 margins that it would have if all unknowns were zero.
    offsets: Vec<f64>,
}

/// The loss of some ratings, with its gradient and the Hessian of each question.
struct Expansion {
    loss: f64,
    gradient: Vec<f64>,
    hessians: Vec<f64>,
}

impl<'a> Ratings<'a> {
    pub fn new(examples: &'a Extended<'a>, factors: usize) -> Self {
        Self { examples, width: 1 + factors, rows: Vec::new(), vectors: Vec::new(), offsets: Vec::new() }
    }

    /// For a user: their rating of an `item`, which is a bias and factors.
    pub fn add_of_item(&mut self, row: usize, item: &[f32], shift: f32) {
        self.add(row, item, std::iter::repeat_n(item[0] + shift, self.examples.cuts()));
    }

    /// For an item: its rating by a `user`, which is a bias, factors and thresholds.
    pub fn add_by_user(&mut self, row: usize, user: &[f32], shift: f32) {
        self.add(row, user, user[self.width..].iter().map(|theta| user[0] + shift - theta));
    }

    fn add(&mut self, row: usize, other: &[f32], offsets: impl Iterator<Item = f32>) {
        self.rows.push(row);
        self.vectors.extend([1.0].iter().chain(&other[1..self.width]).map(|&value| f64::from(value)));
        self.offsets.extend(offsets.map(f64::from));
    }

    pub fn weight(&self) -> f64 {
        self.rows.iter().map(|&row| self.examples.weight(row)).sum()
    }

    /// Adds the Hessian of their loss at `unknowns` to a square matrix.
    pub fn add_hessian(&self, unknowns: &[f32], per_step: f64, matrix: &mut [f64]) {
        let (size, width) = (unknowns.len(), self.width);
        let hessians = self.expand(&widened(unknowns), per_step).hessians;
        for (vector, hessians) in self.each(&hessians) {
            let (sum, (of_factors, of_cuts)) = (hessians.iter().sum::<f64>(), matrix.split_at_mut(width * size));
            for (line, &value) in of_factors.chunks_mut(size).zip(vector) {
                add_scaled(&mut line[..width], sum * value, vector);
                add_scaled(&mut line[width..], -value, hessians);
            }
            for (k, (line, &hessian)) in of_cuts.chunks_mut(size).zip(hessians).enumerate() {
                add_scaled(&mut line[..width], -hessian, vector);
                line[width + k] += hessian;
            }
        }
    }

    /// Each rating's vector, with its share of `values`, of which each question has one.
    fn each<'v>(&'v self, values: &'v [f64]) -> impl Iterator<Item = (&'v [f64], &'v [f64])> {
        self.vectors.chunks(self.width).zip(values.chunks(self.examples.cuts()))
    }

    /// `start` plus the margins that `unknowns` add.
    fn margins(&self, unknowns: &[f64], mut start: Vec<f64>) -> Vec<f64> {
        let (own, thresholds) = unknowns.split_at(self.width);
        for (vector, margins) in self.vectors.chunks(self.width).zip(start.chunks_mut(self.examples.cuts())) {
            let score = dot(own, vector);
            margins.iter_mut().enumerate().for_each(|(k, margin)| *margin += score - thresholds.get(k).unwrap_or(&0.0));
        }
        start
    }

    /// The transpose of [`margins`](Self::margins), added to `sums`.
    fn add_back(&self, values: &[f64], sums: &mut [f64]) {
        let (own, thresholds) = sums.split_at_mut(self.width);
        for (vector, values) in self.each(values) {
            add_scaled(own, values.iter().sum(), vector);
            thresholds.iter_mut().zip(values).for_each(|(sum, value)| *sum -= value);
        }
    }

    fn expand(&self, unknowns: &[f64], per_step: f64) -> Expansion {
        let (mut loss, mut slopes, mut hessians) = (0.0, self.margins(unknowns, self.offsets.clone()), Vec::new());
        for (question, slope) in self.rows.iter().flat_map(|&row| self.examples.questions(row)).zip(&mut slopes) {
            let (weight, margin, yes) = (per_step * question.weight, *slope, sigmoid(*slope));
            loss += weight * softplus(if question.above { -margin } else { margin });
            *slope = weight * (yes - f64::from(question.above));
            hessians.push(weight * yes * (1.0 - yes));
        }
        let mut gradient = vec![0.0; unknowns.len()];
        self.add_back(&slopes, &mut gradient);
        Expansion { loss, gradient, hessians }
    }
}

impl Evidence {
    /// The unknowns after `ratings`, of one on this `side` who stood at `before` after ratings of weight `earlier`.
    /// The ratings' weights are in units of `unit`.
    pub fn fold_in(&self, side: &Side, before: &[f32], earlier: f32, ratings: &Ratings<'_>, unit: f64) -> Vec<f32> {
        let (before, earlier, weight) = (widened(before), f64::from(earlier), ratings.weight() / unit);
        let (size, width, l2) = (before.len(), ratings.width, f64::from(self.l2));
        let firmness = |at: usize| match at {
            0 => f64::from(BIAS_PRIOR),
            _ if at < width => f64::from(FACTOR_PRIOR) + l2 * earlier,
            _ => f64::from(self.threshold_l2).max(LEAST_THRESHOLD_L2),
        };
        let history: Vec<f64> =
            side.hessian.iter().filter(|_| earlier > 0.0).map(|&h| earlier * f64::from(h)).collect();
        let held = |moves: &[f64]| -> Vec<f64> {
            let of_history = |at: usize| history.get(at * size..(at + 1) * size).map_or(0.0, |line| dot(line, moves));
            (0..size).map(|at| firmness(at) * moves[at] + of_history(at)).collect()
        };
        let (decay, stiffness, cx) = (l2 * weight, STIFFNESS * (1.0 + earlier + weight), Context::default());
        // The Hessian of the penalties that the new ratings bring, where the thresholds at `crossed` lie below the last.
        let add_penalties = |values: &[f64], crossed: &[usize], sums: &mut [f64]| {
            add_scaled(&mut sums[1..width], decay, &values[1..width]);
            for &at in crossed {
                let push = stiffness * (values[at] - values[at - 1]);
                (sums[at], sums[at - 1]) = (sums[at] + push, sums[at - 1] - push);
            }
        };
        let moves = minimise(vec![0.0; size], 0..0, |moves| {
            let unknowns: Vec<f64> = before.iter().zip(moves).map(|(start, change)| start + change).collect();
            let crossed: Vec<usize> = (width + 1..size).filter(|&at| unknowns[at] < unknowns[at - 1]).collect();
            let Expansion { loss, mut gradient, hessians } = ratings.expand(&unknowns, self.per_step / unit);
            let (pull, mut push) = (held(moves), vec![0.0; size]);
            add_penalties(&unknowns, &crossed, &mut push);
            [&pull, &push].into_iter().for_each(|part| add_scaled(&mut gradient, 1.0, part));

            let product = |direction: &[f64]| {
                let (mut image, mut changes) = (held(direction), ratings.margins(direction, vec![0.0; hessians.len()]));
                changes.iter_mut().zip(&hessians).for_each(|(change, hessian)| *change *= hessian);
                ratings.add_back(&changes, &mut image);
                add_penalties(direction, &crossed, &mut image);
                image
            };
            let typical = |at: usize| (earlier + weight) * f64::from(side.hessian[at * (size + 1)]).abs();
            let rest = |at: usize| if (1..width).contains(&at) { decay } else { 0.0 };
            let inverse: Vec<f64> = (0..size).map(|at| (firmness(at) + typical(at) + rest(at)).recip()).collect();
            let step = conjugate_gradients(product, &inverse, gradient, &cx).unwrap_or_else(|_| vec![0.0; size]);
            (loss + (dot(moves, &pull) + dot(&unknowns, &push)) / 2.0, step)
        });
        let mut after: Vec<f32> = before.iter().zip(moves).map(|(start, change)| (start + change) as f32).collect();
        put_in_order(&mut after[width..]);
        after
    }

    /// Whether what was loaded has room for so many users and items, the unknown ones included.
    pub fn fits(&self, [users, items]: [usize; 2], factors: usize, cuts: usize) -> bool {
        let fits = |side: &Side, count: usize, size: usize| {
            let sound = side.ratings.iter().all(|weight| (0.0..f32::MAX).contains(weight))
                && side.hessian.iter().all(|value| value.is_finite());
            sound && side.ratings.len() == count && side.hessian.len() == size * size
        };
        let settings = [self.per_step, self.l2.into(), self.threshold_l2.into()];
        fits(&self.users, users, 1 + factors + cuts)
            && fits(&self.items, items, 1 + factors)
            && are_weight_units(self.weight_units)
            && settings.iter().all(|value| (0.0..1e200).contains(value))
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}
