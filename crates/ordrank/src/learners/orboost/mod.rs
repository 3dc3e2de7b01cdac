//! ORBoost (Lin and Li 2006): boosts a score under the exponential loss, and solves for the thresholds in each round.

mod booster;
mod model;
mod planes;

use serde_json::Value;

use self::booster::Rounds;
use self::planes::Planes;
use super::stumps::StumpSearch;
use super::stumps::rounds::Booster;
use crate::learners::stumps::{StumpModel, rounds};
use crate::model::{About, Algorithm, Fold, Footprint, Frame, Model, Trial};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Extended, Result};

const MOST_CHOSEN_ROUNDS: usize = 2000;

static ABOUT: About = About {
    name: "orboost",
    class: "ORBoost",
    summary: "A boosted sum of stumps, perceptrons or sigmoids, cut by ordered thresholds.",
    input: "Numbers, categories and missing values; up to some 100,000 rows. Wide sparse input needs stumps.",
    parameters: &[
        Parameter::new(
            "base",
            Domain::Choice(&["stump", "perceptron", "sigmoid"]),
            "stump",
            "What each round adds: a cut of one column, a cut along a direction, or a smooth step along a direction.",
        ),
        Parameter::new(
            "rounds",
            Domain::Whole(1, 1_000_000),
            "500",
            "The number of rounds. Unless it is set, held-out cost chooses it, up to 2,000.",
        )
        .tuned(),
    ],
};

pub(super) struct OrBoost;

impl Algorithm for OrBoost {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        rounds::fit(start, examples, params, cx)
    }

    fn candidates(&self, examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        if params.text("base") != "stump" {
            planes::encoder(examples, params)?;
        }
        Ok(vec![params.clone()])
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        rounds::cross_fit(self, (start, MOST_CHOSEN_ROUNDS), examples, folds, candidates, cx)
    }

    fn footprint(&self, params: &Params) -> Footprint {
        if params.text("base") == "stump" { Footprint::OF_SPLITS } else { Footprint::OF_WEIGHTS }
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        if saved.get("planes").is_some() {
            Ok(Box::new(model::PlaneModel::load(saved, frame)?))
        } else {
            Ok(Box::new(StumpModel::load(saved, frame)?))
        }
    }
}

fn start<'a>(examples: &Extended<'a>, params: &Params, cx: &Context) -> Result<Box<dyn Booster + 'a>> {
    Ok(match params.text("base") {
        "stump" => Box::new(Rounds::new(examples, StumpSearch::new(examples, cx)?)),
        _ => Box::new(Rounds::new(examples, Planes::new(examples, params, cx)?)),
    })
}
