//! A ranker for each user: biases, latent factors and thresholds of the user's own, on the logistic loss.
//!
//! g(u, i, x, k) = b_u + b_i + ⟨w, x⟩ + ⟨p_u, q_i + V x⟩ − θ_uk, where x holds the other columns.

mod choices;
mod columns;
mod descent;
mod fold_in;
mod grid;
mod inputs;
mod item_prior;
mod lanes;
mod model;
mod questions;
mod recommending;
mod records;
mod rules;
mod shared;
mod spectrum;
mod step;
mod stretch;
mod training;
mod update;

use model::FactorModel;
use serde_json::Value;
use stretch::Stretch;

use crate::model::{About, Algorithm, Fold, Footprint, Frame, Model, Trial};
use crate::params::{Domain, Parameter, Params};
use crate::transform::Takes;
use crate::{Context, Extended, Result};

static ABOUT: About = About {
    name: "factor",
    class: "OrdinalFactor",
    summary: "A ranker for each user, learned from ratings: biases, latent factors and the user's own thresholds.",
    input: "A column of users and one of items, with any other numbers and categories; up to hundreds of millions of rows.",
    parameters: &[
        Parameter::new("user", Domain::Identifiers, "", "The column that says who gave the rating."),
        Parameter::new("item", Domain::Identifiers, "", "The column that says what was rated."),
        Parameter::new(
            "factors",
            Domain::Whole(0, 1024),
            "64",
            "The length of each user's and each item's vector; 0 leaves only biases and thresholds.",
        ),
        Parameter::new(
            "choice_factors",
            Domain::Whole(0, 1024),
            "64",
            "The length of the vectors that say who rates what, rounded up to 16, 24, 32 and so on; 0 learns from the \
             ratings' values alone.",
        ),
        Parameter::new("epochs", Domain::Whole(1, 10_000), "20", "The passes over the rows.").tuned(),
        Parameter::new(
            "l2",
            Domain::Real(0.0, 100.0),
            "0.08",
            "The L2 regularisation of the factors, for each rating.",
        )
        .tuned(),
        Parameter::new(
            "threshold_l2",
            Domain::Real(0.0, f64::INFINITY),
            "2",
            "The L2 regularisation of a user's thresholds toward the shared ones; inf gives everyone the same.",
        )
        .in_weights(1),
        Parameter::new(
            "learning_rate",
            Domain::Positive(0.5),
            "0.1",
            "The size of the first steps for each user and item; later ones are smaller.",
        ),
    ],
};

/// Beyond this many rows a search costs minutes, and the penalty matters less.
const MOST_ROWS_SEARCHED: usize = 2_000_000;

pub(super) struct Factor;

impl Algorithm for Factor {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(training::fit(*examples, params, None, cx)?))
    }

    fn candidates(&self, examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        let penalties: &[f64] = match examples.rows() {
            _ if params.is_set("l2") || params.whole("factors") == 0 => return Ok(vec![params.clone()]),
            0..=MOST_ROWS_SEARCHED => &[0.16, 0.08, 0.04],
            _ => &[0.08],
        };
        penalties.iter().map(|l2| params.with("l2", l2)).collect()
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        let trial = |params: &Params| {
            let (epochs, mut margins) = training::cross_fit(folds, params, cx)?;
            let stretch = Stretch::fit(folds, &margins);
            margins.chunks_mut(examples.cuts()).for_each(|margins| stretch.apply_to_margins(margins));
            let chosen = params.with("epochs", epochs)?;
            let params = chosen.clone();
            let finish = move |cx: &Context| -> Result<Box<dyn Model>> {
                Ok(Box::new(training::fit(examples, &chosen, Some(stretch), cx)?))
            };
            Ok(Trial { params, margins, finish: Box::new(finish) })
        };
        candidates.iter().map(trial).collect()
    }

    fn is_online(&self) -> bool {
        true
    }

    fn footprint(&self, params: &Params) -> Footprint {
        // The factors of a user or an item, in training and in the model.
        Footprint { per_input: 12 * params.whole("factors") + 8 * params.whole("choice_factors"), per_question: 0 }
    }

    fn takes(&self) -> Takes {
        Takes::Columns
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(FactorModel::load(saved, frame)?))
    }
}
