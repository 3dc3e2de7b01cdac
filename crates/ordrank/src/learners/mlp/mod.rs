//! A small neural network that gives one score, trained with ordered thresholds on the logistic loss.

mod arithmetic;
mod descent;
mod inputs;
mod model;
mod predict;
mod rows;
mod settings;
mod statistics;
#[cfg(test)]
mod tests;
mod training;
mod weights;

use model::MlpModel;
use rows::EncodedRows;
use serde_json::Value;
use settings::Settings;

use crate::model::{About, Algorithm, Fold, Frame, Model, Trial};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Extended, Result};

static ABOUT: About = About {
    name: "mlp",
    class: "OrdinalMLP",
    summary: "A small neural network with one score and ordered thresholds, for effects that are smooth.",
    input: "Numbers, categories and missing values, dense or sparse; up to millions of rows.",
    parameters: &[
        Parameter::new("width", Domain::Whole(1, 1024), "64", "The units in each hidden layer."),
        Parameter::new("layers", Domain::Whole(1, 8), "2", "The number of hidden layers."),
        Parameter::new(
            "epochs",
            Domain::Whole(1, 100_000),
            "40",
            "The passes over the rows. With cross-validation it is the limit of early stopping.",
        )
        .tuned(),
        Parameter::new("batch_size", Domain::Whole(1, 1_000_000_000), "64", "The rows in each mini-batch.").tuned(),
        Parameter::new("learning_rate", Domain::Positive(1.0), "0.01", "The size of a step of AdamW.").tuned(),
        Parameter::new(
            "weight_decay",
            Domain::Real(0.0, 100.0),
            "0.1",
            "The weight decay of AdamW, a regularisation; more gives a smoother score.",
        )
        .tuned(),
        Parameter::new(
            "networks",
            Domain::Whole(1, 100),
            "1",
            "The networks to train from different random starts, on each fold. The model is the average of them all.",
        )
        .tuned(),
    ],
};

pub(super) struct Mlp;

impl Algorithm for Mlp {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        let settings = Settings::new(params);
        let steps = settings.epochs * settings.steps_in_epoch(examples.rows());
        Ok(Box::new(training::fit(&EncodedRows::new(*examples, cx)?, &settings, steps, cx)?))
    }

    fn candidates(&self, examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        Ok(vec![settings::sized_to(examples, params)?])
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        let data = EncodedRows::new(examples, cx)?;
        candidates.iter().map(|params| training::cross_fit(&data, folds, params, cx)).collect()
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(MlpModel::load(saved, frame)?))
    }
}
