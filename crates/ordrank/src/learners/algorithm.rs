//! What a built-in learner provides beyond [`Learner`](crate::Learner): parameters, a search, saving, a description.

use serde::Serialize;
use serde_json::Value;

use crate::explain::Structure;
use crate::export::Tensor;
use crate::params::{Parameter, Params};
use crate::table::Schema;
use crate::training::memory::Footprint;
use crate::validation::{Fold, Trial, cross_fit_plainly};
use crate::{Classifier, Context, Error, Extended, Result, Scale};

/// The facts about a learner that help texts and Python classes are made from.
#[derive(Debug)]
pub struct About {
    /// Its name in the command and in model files.
    pub name: &'static str,
    /// The name of its Python class.
    pub class: &'static str,
    /// What it is, in one sentence.
    pub summary: &'static str,
    /// What input it takes, and up to what size it serves.
    pub input: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
}

/// A built-in learner. Its methods run on a rayon pool, and get only rows whose weight is above zero.
///
/// A rank may have no rows, and a cut may have only one answer or no weight at all.
pub(crate) trait Algorithm: Send + Sync {
    fn about(&self) -> &'static About;

    /// One plain fit, with no held-out rows.
    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>>;

    /// The settings to try by held-out cost, for the tuned parameters that `params` leaves unset.
    /// On a tie the first wins, so the simplest should come first.
    fn candidates(&self, _examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        Ok(vec![params.clone()])
    }

    /// Fits the candidates on each fold. A learner overrides this to share work between fits, to stop
    /// early, or to give up on hopeless candidates; it returns at least one trial.
    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        cross_fit_plainly(self, examples, folds, candidates, cx)
    }

    /// Whether wild values are clipped before it sees them. A learner that only compares values has no need of that.
    fn needs_bounds(&self) -> bool {
        true
    }

    /// The memory that training needs, so that work which cannot fit is refused before it starts.
    fn footprint(&self, _params: &Params) -> Footprint {
        Footprint::OF_WEIGHTS
    }

    /// Reads what [`Model::save`] wrote, and checks everything that could make the model panic or hang.
    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>>;
}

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
pub(crate) trait Model: Classifier + std::any::Any {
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

    /// Its shape, as far as explanations can use it.
    fn structure(&self) -> Structure<'_> {
        Structure::Opaque
    }

    /// The size of the model, by which the margin bound divides its margins.
    fn norm(&self) -> Option<f64> {
        None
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

/// A titled table in the description of a model. Without column names, its rows are plain lines or name and value pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// What it shows.
    pub title: String,
    /// The column names.
    pub columns: Vec<String>,
    /// Texts and numbers.
    pub rows: Vec<Vec<Value>>,
}

impl Section {
    /// The columns that are worth listing, when they are ranked.
    pub(crate) const COLUMNS_SHOWN: usize = 50;

    pub(crate) fn table(title: &str, columns: &[&str], rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self {
            title: title.to_owned(),
            columns: columns.iter().map(|&name| name.to_owned()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// The `most` strongest rows, strongest first. The title says if there are more.
    pub(crate) fn ranked(
        title: &str,
        columns: &[&str],
        most: usize,
        rows: impl IntoIterator<Item = (f64, Vec<Value>)>,
    ) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let more = if rows.len() > most { format!(" (the {most} strongest of {})", rows.len()) } else { String::new() };
        Self::table(&format!("{title}{more}"), columns, rows.into_iter().take(most).map(|(_, row)| row))
    }

    pub(crate) fn facts<'a>(title: &str, facts: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::table(title, &[], facts.into_iter().map(|(name, value)| vec![name.into(), value]))
    }

    pub(crate) fn lines(title: &str, lines: impl IntoIterator<Item = String>) -> Self {
        Self::table(title, &[], lines.into_iter().map(|line| vec![line.into()]))
    }
}
