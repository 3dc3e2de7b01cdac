//! Undoes the penalties' shrinking, as far as held-out rows bear it out.
//!
//! Penalties shrink the scores and not the gaps between thresholds, which pulls predictions toward the middle ranks.

use super::model::FactorModel;
use crate::model::{Fold, held_out_rows};
use crate::numeric::vectors::{add_scaled, dot, mean};
use crate::numeric::{minimise, sigmoid, softplus, solve_positive_definite};

/// More rows than this make three numbers no better.
const ENOUGH_ROWS: usize = 20_000;
/// No factor is lower, so that items and thresholds keep their order.
const LEAST: f64 = 0.25;
/// How firmly a stretch is held to none, in units of the log-likelihood.
const SHRINKAGE: f64 = 10.0;

/// A margin becomes `gaps` × (margin − mean) + `score` × mean + `shift`, where the mean is that of the row's margins.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    gaps: f64,
    score: f64,
    shift: f64,
}

impl Stretch {
    /// The stretch of least loss on the folds' out-of-fold margins.
    pub fn fit(folds: &[Fold<'_>], margins: &[f64]) -> Self {
        let rows = margins.chunks(folds[0].held_out.cuts());
        let step = rows.len().div_ceil(ENOUGH_ROWS).max(1);
        // Each question's weight, and its terms with the sign of its answer.
        let mut questions: Vec<(f64, [f64; 3])> = Vec::new();
        for ((examples, row), margins) in held_out_rows(folds).zip(rows).step_by(step) {
            let mean = mean(margins);
            for (question, margin) in examples.questions(row).zip(margins) {
                let sign = if question.above { 1.0 } else { -1.0 };
                questions.push((question.weight, [margin - mean, mean, 1.0].map(|term| sign * term)));
            }
        }
        let unit = (questions.iter().map(|question| question.0).sum::<f64>() / questions.len() as f64).max(1e-300);

        // The unknowns are the factors' excess over `LEAST`, and the shift.
        let none = [1.0 - LEAST, 1.0 - LEAST, 0.0];
        let found = minimise(none.to_vec(), 0..2, |x| {
            let away: Vec<f64> = x.iter().zip(none).map(|(value, none)| value - none).collect();
            let mut loss = SHRINKAGE * dot(&away, &away) / 2.0;
            let mut gradient: Vec<f64> = away.iter().map(|away| SHRINKAGE * away).collect();
            let mut hessian = [[SHRINKAGE, 0.0, 0.0], [0.0, SHRINKAGE, 0.0], [0.0, 0.0, SHRINKAGE]];
            for (weight, terms) in &questions {
                let (weight, lead) = (weight / unit, dot(x, terms) + LEAST * (terms[0] + terms[1]));
                let wrong = sigmoid(-lead);
                loss += weight * softplus(-lead);
                add_scaled(&mut gradient, -weight * wrong, terms);
                for (line, term) in hessian.iter_mut().zip(terms) {
                    add_scaled(line, weight * wrong * (1.0 - wrong) * term, terms);
                }
            }
            if !solve_positive_definite(hessian.as_flattened_mut(), &mut gradient) {
                gradient.fill(0.0);
            }
            (loss, gradient)
        });
        Self { gaps: LEAST + found[0], score: LEAST + found[1], shift: found[2] }
    }

    /// Changes the margins of one row.
    pub fn apply_to_margins(self, margins: &mut [f64]) {
        let mean = mean(margins);
        margins.iter_mut().for_each(|margin| *margin = self.gaps * (*margin - mean) + self.score * mean + self.shift);
    }

    /// Changes a model that has no catalogue yet, so that its margins change in that way.
    pub fn apply_to_model(self, model: &mut FactorModel) {
        let [gaps, score, shift] = [self.gaps, self.score, self.shift].map(|value| value as f32);
        model.items.iter_mut().chain(&mut model.inputs).for_each(|value| *value *= score);
        model.choices.iter_mut().flat_map(|choices| &mut choices.prior.effects).for_each(|value| *value *= score);
        for user in model.users.chunks_mut(1 + model.factors + model.cuts) {
            user[0] *= score;
            let thresholds = &mut user[1 + model.factors..];
            let mean = thresholds.iter().sum::<f32>() / thresholds.len() as f32;
            thresholds.iter_mut().for_each(|theta| *theta = gaps * (*theta - mean) + score * mean - shift);
        }
    }
}
