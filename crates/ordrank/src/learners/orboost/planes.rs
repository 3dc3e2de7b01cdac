//! Fits a perceptron or a sigmoid to signed weights d.
//!
//! The best perceptron is hard to find, so both climb the smooth edge Σₙ dₙ tanh(⟨v, xₙ⟩ − b) with the length of v
//! fixed, from a start near the direction Σₙ dₙ xₙ. A perceptron then takes the best cut along its direction.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::MOST_CHOSEN_ROUNDS;
use super::booster::Base;
use super::model::{self, Plane, PlaneModel, Shape};
use crate::model::Model;
use crate::numeric::between;
use crate::numeric::vectors::{add_scaled, dot};
use crate::params::Params;
use crate::{Context, Encoder, Error, Extended, Features, Message, Result};

/// The most numbers in the encoded table, and in the model.
const MOST_CELLS: usize = 1 << 26;
const MOST_WEIGHTS: usize = 1 << 24;

/// The length of v, on standardised columns.
const STEEPNESS: f64 = 1.0;
/// The length of the random part of a starting direction, beside 1 for the rest.
const NOISE: f64 = 0.7;
/// The gradient steps of one round.
const CLIMBS: usize = 6;

pub(super) struct Planes {
    encoder: Encoder,
    shape: Shape,
    /// The encoded table, column after column.
    columns: Vec<f64>,
    rng: ChaCha8Rng,
}

/// A plane with its smooth votes on the training rows.
struct Tried {
    plane: Plane,
    votes: Vec<f64>,
    edge: f64,
}

/// The encoder of the rows, unless the table or the model would be too large.
pub(super) fn encoder(examples: &Extended<'_>, params: &Params) -> Result<Encoder> {
    let encoder = Encoder::standardizing(examples);
    let (rows, width) = (examples.rows(), encoder.width());
    let rounds = if params.is_set("rounds") { params.whole("rounds") } else { MOST_CHOSEN_ROUNDS };
    if rows.saturating_mul(width) <= MOST_CELLS && rounds.saturating_mul(width) <= MOST_WEIGHTS {
        return Ok(encoder);
    }
    let problem =
        format!(" keeps {width} numbers for each of {rows} rows and of up to {rounds} rounds, which is too many; use ");
    let message = Message::new("orboost with ").setting_to("base", [params.text("base")]).text(problem);
    Err(Error::input(message.setting_to("base", ["stump"]).text(", or the learner logistic")))
}

impl Planes {
    pub(super) fn new(examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Self> {
        let (encoder, rows) = (encoder(examples, params)?, examples.rows());
        let (mut columns, mut encoded) = (vec![0.0; rows * encoder.width()], vec![0.0; encoder.width()]);
        for row in 0..rows {
            cx.check()?;
            encoder.encode(examples.features().row(row), &mut encoded);
            columns[row..].iter_mut().step_by(rows).zip(&encoded).for_each(|(cell, &value)| *cell = value);
        }
        let shape = if params.text("base") == "sigmoid" { Shape::Sigmoid } else { Shape::Perceptron };
        Ok(Self { encoder, shape, columns, rng: cx.rng(0) })
    }

    /// ⟨`normal`, x⟩ for each row.
    fn project(&self, normal: &[f64]) -> Vec<f64> {
        let mut along = vec![0.0; self.columns.len() / normal.len()];
        for (column, &weight) in self.columns.chunks_exact(along.len()).zip(normal) {
            add_scaled(&mut along, weight, column);
        }
        along
    }

    /// Σₙ `weights`ₙ xₙ.
    fn combine(&self, weights: &[f64]) -> Vec<f64> {
        self.columns.chunks_exact(weights.len()).map(|column| dot(column, weights)).collect()
    }

    /// Near the direction of steepest linear gain. Chance varies it, since that gain soon runs out.
    fn start(&mut self, d: &[f64]) -> Tried {
        let mut normal = resized(self.combine(d), 1.0);
        let noise = resized(normal.iter().map(|_| self.rng.random_range(-1.0..1.0)).collect(), NOISE);
        add_scaled(&mut normal, 1.0, &noise);
        let mut plane = Plane { normal: resized(normal, STEEPNESS), offset: 0.0 };
        let mut along = self.project(&plane.normal);
        let (offset, edge) = best_cut(&along, d);
        plane.offset = offset;
        if edge < 0.0 {
            plane.normal.iter_mut().chain(&mut along).chain([&mut plane.offset]).for_each(|value| *value = -*value);
        }
        Tried::new(plane, along, d)
    }

    /// Gradient steps, which lengthen while they gain and shorten when they do not.
    fn climb(&self, mut best: Tried, d: &[f64]) -> Tried {
        let (mut stride, mut slope) = (0.5 * STEEPNESS, None);
        for _ in 0..CLIMBS {
            let gradient: &Vec<f64> = slope.get_or_insert_with(|| self.gradient(&best, d));
            let mut normal = best.plane.normal.clone();
            let width = normal.len();
            add_scaled(&mut normal, stride, &gradient[..width]);
            let plane =
                Plane { normal: resized(normal, STEEPNESS), offset: best.plane.offset + stride * gradient[width] };
            let along = self.project(&plane.normal);
            let next = Tried::new(plane, along, d);
            if next.edge > best.edge {
                (best, slope, stride) = (next, None, 1.2 * stride);
            } else {
                stride *= 0.4;
            }
        }
        best
    }

    /// The unit direction of steepest gain that keeps the length of the normal; the offset comes last.
    fn gradient(&self, at: &Tried, d: &[f64]) -> Vec<f64> {
        let slopes: Vec<f64> = d.iter().zip(&at.votes).map(|(d, vote)| d * (1.0 - vote * vote)).collect();
        let mut gradient = self.combine(&slopes);
        let outward = dot(&gradient, &at.plane.normal) / (STEEPNESS * STEEPNESS);
        add_scaled(&mut gradient, -outward, &at.plane.normal);
        gradient.push(-slopes.iter().sum::<f64>());
        resized(gradient, 1.0)
    }
}

impl Tried {
    fn new(plane: Plane, mut along: Vec<f64>, d: &[f64]) -> Self {
        along.iter_mut().for_each(|value| *value = Shape::Sigmoid.vote(*value - plane.offset));
        Self { plane, edge: dot(&along, d), votes: along }
    }
}

impl Base for Planes {
    type Term = Plane;

    fn fit(&mut self, d: &[f64], _: f64, votes: &mut Vec<f64>) -> Option<Plane> {
        let start = self.start(d);
        let Tried { mut plane, votes: smooth, .. } = self.climb(start, d);
        *votes = smooth;
        if self.shape == Shape::Perceptron {
            let along = self.project(&plane.normal);
            plane.offset = best_cut(&along, d).0;
            votes.iter_mut().zip(along).for_each(|(vote, along)| *vote = self.shape.vote(along - plane.offset));
        }
        Some(plane)
    }

    fn add_scores(&self, terms: &[(f64, Plane)], x: Features<'_>, scores: &mut [f64]) {
        model::add_scores(&self.encoder, self.shape, terms, x, scores);
    }

    fn into_model(self, terms: &[(f64, Plane)], thresholds: Vec<f64>, norm: f64) -> Box<dyn Model> {
        Box::new(PlaneModel { encoder: self.encoder, shape: self.shape, planes: terms.to_vec(), thresholds, norm })
    }
}

/// The cut along a direction whose edge, as "yes above it", is greatest in size; and that edge.
fn best_cut(along: &[f64], d: &[f64]) -> (f64, f64) {
    let mut rows: Vec<(f64, f64)> = along.iter().copied().zip(d.iter().copied()).collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut edge: f64 = d.iter().sum();
    let mut best = (rows[0].0 - 1.0, edge);
    for pair in rows.windows(2) {
        edge -= 2.0 * pair[0].1;
        if edge.abs() > best.1.abs() && pair[1].0 - pair[0].0 > 1e-9 {
            best = (between(pair[0].0, pair[1].0), edge);
        }
    }
    best
}

/// `vector` at the given length, unless it has no direction.
fn resized(mut vector: Vec<f64>, length: f64) -> Vec<f64> {
    let factor = length / dot(&vector, &vector).sqrt();
    if factor.is_finite() {
        vector.iter_mut().for_each(|value| *value *= factor);
    }
    vector
}
