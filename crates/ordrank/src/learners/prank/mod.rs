//! PRank (Crammer and Singer 2002): the perceptron on the extended examples, with one update for each row.

mod model;
mod online;
mod perceptron;
mod rows;

use serde_json::Value;

use crate::model::{About, Algorithm, Frame, Model};
use crate::params::{Domain, Parameter, Params};
use crate::transform::Takes;
use crate::{Context, Extended, Result};

static ABOUT: About = About {
    name: "prank",
    class: "PRank",
    summary: "A linear score with ordered thresholds, learned online by the perceptron rule.",
    input: "Numbers, categories and missing values, dense or sparse, of any size.",
    parameters: &[
        Parameter::new("epochs", Domain::Whole(1, 1_000_000), "10", "The passes over the rows."),
        Parameter::new(
            "average",
            Domain::Flag,
            "true",
            "Predict with the mean of the models after every row. Without it, the last model predicts: the plain rule.",
        ),
        Parameter::new("shuffle", Domain::Flag, "true", "Take the rows in a new random order in each pass."),
        Parameter::new("standardize", Domain::Flag, "true", "Bring the numeric columns to a like scale first."),
    ],
};

pub(super) struct PRank;

impl Algorithm for PRank {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(online::fit(examples, params, None, cx)?))
    }

    fn is_online(&self) -> bool {
        true
    }

    fn one_pass(&self, params: &Params) -> Option<Result<Params>> {
        Some(params.with("epochs", 1).and_then(|params| params.with("shuffle", false)))
    }

    fn fit_progressively(
        &self,
        examples: &Extended<'_>,
        params: &Params,
        cx: &Context,
    ) -> Result<(Box<dyn Model>, Vec<f64>)> {
        let mut margins = Vec::new();
        Ok((Box::new(online::fit(examples, params, Some(&mut margins), cx)?), margins))
    }

    fn takes(&self) -> Takes {
        Takes::Terms
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(model::PRankModel::load(saved, frame)?))
    }
}
