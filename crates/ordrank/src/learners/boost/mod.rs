//! Histogram gradient boosting of the logistic loss on the extended examples.
//!
//! `bins` cuts the columns and `bands` the scale, and `shards` deals the `binned` rows to the threads. Each round of `booster` then goes from
//! the `loss` to `gradients`, to which `grower` fits a tree with `histogram` and `split`. What it leaves is a `forest`,
//! which `predictor` evaluates from the `answers` to its tests, and `saved` writes.

mod answers;
mod bands;
mod binned;
mod bins;
mod booster;
mod bundles;
mod explain;
mod folds;
mod forest;
mod gradients;
mod grower;
mod histogram;
mod loss;
mod model;
mod onnx;
mod predictor;
mod rows;
mod saved;
mod screen;
mod settings;
mod shards;
mod split;
mod sums;
#[cfg(test)]
mod tests;
mod tiles;

use bins::Bins;
use model::BoostModel;
use serde_json::Value;
use settings::Settings;

use crate::model::{About, Algorithm, Fold, Footprint, Frame, Model, Trial};
use crate::params::Params;
use crate::{Context, Extended, Result};

pub(super) struct Boost;

static ABOUT: About = About {
    name: "boost",
    class: "OrdinalBoost",
    summary: "Gradient-boosted trees, with one score and ordered thresholds or with effects that differ by cut.",
    input: "Numbers, categories and missing values, dense or sparse; up to millions of rows.",
    parameters: settings::PARAMETERS,
};

impl Algorithm for Boost {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        let settings = Settings::new(params, examples)?;
        let bins = Bins::new(examples, &settings, cx)?;
        Ok(BoostModel::trained(booster::fit(examples, &bins, &settings, params.whole("rounds"), cx)?, cx))
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        candidates.iter().map(|params| folds::cross_fit(examples, folds, params, cx)).collect()
    }

    fn footprint(&self, params: &Params) -> Footprint {
        Footprint { per_question: if params.flag("joint") { 16 } else { 0 }, ..Footprint::OF_SPLITS }
    }

    fn needs_bounds(&self) -> bool {
        false
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(BoostModel::new(saved::load(saved, frame)?)))
    }
}
