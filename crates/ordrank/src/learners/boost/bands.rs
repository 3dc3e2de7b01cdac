//! The runs of cuts that share a threshold while trees are grown. They are to a long scale what bins are to a column.
//!
//! A row whose rank lies inside a band has both yeses and noes there, so its place within the band still counts.

use std::ops::Range;

use rayon::prelude::*;

use super::bins::edges;
use super::forest::{Forest, Node, Test};
use super::predictor::{Predictor, write_margins};
use crate::Extended;
use crate::model::BATCH;
use crate::numeric::questions::expected_yeses;
use crate::numeric::thresholds::pool_adjacent;

/// Bands serve while the model misses the rows by at least so many of them. A closer model would have its
/// predictions drawn to their edges, and starts again with narrower ones.
const LEAST_ERROR: f64 = 0.55;
/// A cut's rarer answer counts as at least this share of a question, so that its threshold is finite.
const LEAST_ANSWER: f64 = 0.1;

pub(super) struct Bands {
    /// The first cut of each, and the number of cuts.
    starts: Vec<usize>,
    joint: bool,
}

impl Bands {
    /// About the `most`, which are narrow where the rows are many; or one for each cut, if those are hardly more.
    pub(super) fn new(examples: &Extended<'_>, most: usize, joint: bool) -> Self {
        let mut by_rank = vec![examples.total_weight() / examples.cuts() as f64; examples.cuts() + 1];
        (0..examples.rows()).for_each(|row| by_rank[examples.rank(row)] += examples.weight(row));
        let cuts: Vec<_> = (0..).zip(by_rank.windows(2)).map(|(k, own)| (f64::from(k), own[0] + own[1])).collect();
        let are_merged = 3 * cuts.len() > 4 * most;
        let between =
            edges(&cuts, if are_merged { most } else { cuts.len() }).into_iter().map(|edge| edge.ceil() as usize);
        Self { starts: [0].into_iter().chain(between).chain([cuts.len()]).collect(), joint }
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of separate values that a tree can give a row.
    pub(super) fn planes(&self) -> usize {
        if self.joint { self.count() } else { 1 }
    }

    /// `error` is the mean in bands: of the held-out rows, or without any of the training rows.
    pub(super) fn are_too_wide(&self, error: f64) -> bool {
        error < LEAST_ERROR && self.cuts().any(|cuts| cuts.len() > 1)
    }

    pub(super) fn cuts(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The summed steps of a row's noes and of its yeses, in each band.
    pub(super) fn answers(&self, examples: &Extended<'_>, row: usize) -> impl Iterator<Item = [f64; 2]> {
        let (steps, rank) = (examples.steps(row), examples.rank(row));
        self.cuts().map(move |cuts| {
            let (yeses, noes) = steps[cuts.clone()].split_at(rank.clamp(cuts.start, cuts.end) - cuts.start);
            [noes.iter().sum(), yeses.iter().sum()]
        })
    }

    /// Turns a forest over the bands into one over the cuts, each with its best threshold on the `examples`.
    pub(super) fn unfold(&self, mut forest: Forest, examples: &Extended<'_>) -> Forest {
        let (bands, planes) = (self.count(), self.planes());
        if bands == examples.cuts() {
            return forest;
        }
        let (predictor, mut scores) = (Predictor::new(&forest.trees, planes), vec![0.0; examples.rows() * planes]);
        scores.par_chunks_mut(BATCH * planes).enumerate().for_each(|(batch, scores)| {
            let mut excesses = vec![0.0; scores.len()];
            let rows = batch * BATCH..batch * BATCH + scores.len() / planes;
            predictor.add_scores(examples.features().slice(rows), &mut excesses);
            write_margins(&excesses, planes, &vec![0.0; planes], scores);
        });
        let of_band = |(band, cuts): (usize, Range<usize>)| {
            let (own, mut theta) = (scores.iter().skip(band % planes).step_by(planes), forest.thresholds[band]);
            let margins: Vec<f32> = own.map(|score| (score - theta) as f32).collect();
            let (base, mut weights) = (theta, vec![0.0; margins.len()]);
            let of_cut = |k: usize| {
                let mut yeses = 0.0;
                for (row, weight) in weights.iter_mut().enumerate() {
                    *weight = examples.weight(row) * examples.steps(row)[k];
                    yeses += if examples.rank(row) > k { *weight } else { 0.0 };
                }
                let (shift, hessian) = best_shift(&margins, &weights, yeses, theta - base);
                theta = base + shift;
                [theta * hessian, hessian]
            };
            cuts.map(of_cut).collect::<Vec<_>>()
        };
        let sums: Vec<_> = Vec::from_iter(self.cuts()).into_par_iter().enumerate().map(of_band).collect();
        forest.thresholds = pool_adjacent(sums.into_iter().flatten(), |[sum, weight]| sum / weight);
        for node in forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
            if let Node::Split { test: Test::CutBelow { cut }, .. } = node {
                *cut = self.starts[*cut as usize] as u32;
            }
        }
        forest
    }
}

/// What to take off the `margins` so that they expect as much weight of `yeses` as there is, and the Hessian there.
fn best_shift(margins: &[f32], weights: &[f64], yeses: f64, mut shift: f64) -> (f64, f64) {
    let total: f64 = weights.iter().sum();
    let least = LEAST_ANSWER * total / weights.len() as f64;
    let (yeses, mut hessian) = (yeses.max(least).min(total - least), 0.0);
    let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
    for _ in (0..100).take_while(|_| total > 0.0) {
        let expected;
        [expected, hessian] = expected_yeses(margins, weights, shift as f32);
        *if expected > yeses { &mut low } else { &mut high } = shift;
        let step = ((expected - yeses) / hessian.max(f64::MIN_POSITIVE)).clamp(-4.0, 4.0);
        shift = if step.abs() < 0.03 || (low < shift + step && shift + step < high) {
            shift + step
        } else {
            low.midpoint(high)
        };
        if step.abs() < 0.03 || high - low < 1e-3 {
            break;
        }
    }
    (shift, hessian.max(1e-100))
}
