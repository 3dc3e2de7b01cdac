//! AdaBoost with stumps on the extended examples (x, k).
//!
//! A stump looks either at a column or at k, so the ensemble is a score less a threshold for each cut.

mod booster;

use serde_json::Value;

use crate::learners::stumps::{StumpModel, rounds};
use crate::model::{About, Algorithm, Fold, Footprint, Frame, Model, Trial};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Extended, Result};

const MOST_CHOSEN_ROUNDS: usize = 5000;

static ABOUT: About = About {
    name: "adaboost",
    class: "OrdinalAdaBoost",
    summary: "AdaBoost with decision stumps, where the cut k is one more column.",
    input: "Numbers, categories and missing values, dense or sparse; up to some 100,000 rows.",
    parameters: &[Parameter::new(
        "rounds",
        Domain::Whole(1, 1_000_000),
        "1000",
        "The number of stumps. Unless it is set, held-out cost chooses it, up to 5,000.",
    )
    .tuned()],
};

pub(super) struct AdaBoost;

impl Algorithm for AdaBoost {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        rounds::fit(booster::start, examples, params, cx)
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        rounds::cross_fit(self, (booster::start, MOST_CHOSEN_ROUNDS), examples, folds, candidates, cx)
    }

    fn footprint(&self, _: &Params) -> Footprint {
        Footprint::OF_SPLITS
    }

    fn needs_bounds(&self) -> bool {
        false
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(StumpModel::load(saved, frame)?))
    }
}
