//! The traits that learners implement. They know no learner; the registry is in `learners`.

mod algorithm;
mod classifier;
mod online;
mod recommender;
pub(crate) mod trees;

pub use algorithm::About;
pub(crate) use algorithm::trial::{Fold, LARGE, Trial, cross_fit_plainly, held_out_cost, held_out_rows, needs_folds};
pub(crate) use algorithm::{Algorithm, Footprint, NamedColumns};
pub(crate) use classifier::{BATCH, margins_beside, margins_of, score};
pub use classifier::{Classifier, Learner};
pub(crate) use online::{Online, are_weight_units};
pub(crate) use recommender::{Appraisal, Recommender};
use serde_json::Value;

use self::trees::Trees;
use crate::inference::Inference;
use crate::numeric::link::Link;
use crate::onnx::Tensor;
pub use crate::section::Section;
use crate::table::{Schema, Step};
use crate::{Error, Result, Row, Scale};

/// The columns and the scale that a model works in.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub schema: &'a Schema,
    pub scale: &'a Scale,
}

impl Frame<'_> {
    pub(crate) fn cuts(&self) -> usize {
        self.scale.ranks() - 1
    }
}

/// A classifier that a built-in learner has trained. It must answer dense and sparse rows alike.
pub(crate) trait Model: Classifier {
    fn save(&self) -> Result<Value>;

    /// Its margins as part of an ONNX graph. `x` has the model's columns, as [`Features`](crate::Features) has them.
    /// Only a learner of identifier columns may go without.
    fn onnx<'g>(&self, _x: Tensor<'g>, _frame: Frame<'_>) -> Result<Tensor<'g>> {
        Err(Error::input("this model's learner has no ONNX form; train with another, such as boost"))
    }

    /// What `inspect` shows, in the user's columns, units and labels. It shows the thresholds by itself.
    fn describe(&self, frame: Frame<'_>) -> Vec<Section>;

    /// If the score is linear: each encoded column's name and slope, in the user's units.
    fn slopes(&self, _frame: Frame<'_>) -> Option<Vec<(String, f64)>> {
        None
    }

    /// If it [takes terms](crate::transform::Takes::Terms): gives up those after the first `width` columns, and returns
    /// their slopes. The columns `scored`, which were zero, count from then on as the sums of those terms.
    fn hand_over_terms(&mut self, _width: usize, _scored: &[usize]) -> Vec<f64> {
        Vec::new()
    }

    /// Its shape, as far as explanations can use it.
    fn structure(&self) -> Structure<'_> {
        Structure::Opaque
    }

    /// What each of `steps` adds to the mean margin of the row `start`, as they are taken in turn. `None` if it has no
    /// quicker way than to answer every row along the walk anew.
    fn walk(&self, _start: Row<'_>, _steps: &[Step]) -> Option<Vec<f64>> {
        None
    }

    /// The size of the model, by which the margin bound divides its margins.
    fn norm(&self) -> Option<f64> {
        None
    }

    /// As [`Algorithm::link`].
    fn link(&self) -> Option<Link> {
        None
    }

    /// Its estimates with their errors and tests, if it has any.
    fn inference(&self) -> Option<&Inference> {
        None
    }

    /// Itself, if it ranks items for users.
    fn recommender(&self) -> Option<&dyn Recommender> {
        None
    }

    /// Itself, if it can learn more rows.
    fn online(&mut self) -> Option<&mut dyn Online> {
        None
    }

    /// Whether its input is the margins of a classifier that was trained outside the engine.
    fn is_outside(&self) -> bool {
        false
    }

    /// Whether training rows can be read back from what it saves.
    fn holds_rows(&self) -> bool {
        false
    }

    /// Whether it was trained on the logistic loss, so that its margins can be log-odds.
    fn gives_log_odds(&self) -> bool {
        false
    }
}

/// The shape of a model, which decides how its score is shared out among the columns.
pub(crate) enum Structure<'a> {
    /// The score is a sum of one function of each column.
    Additive,
    Trees(&'a dyn Trees),
    /// The margins are a weighted sum of those of other models, and a constant.
    Blend(Vec<(f64, &'a dyn Model)>, f64),
    /// Nothing is known of it, so its effects are sampled.
    Opaque,
}
