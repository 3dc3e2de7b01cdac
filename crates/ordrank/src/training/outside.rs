//! The reduction for a classifier that is trained outside the engine, such as one in Python.
//!
//! The caller takes the [`Questions`] and the folds, trains its classifier, and comes back with a table of margins.
//! To the engine those are features that need no learning, so calibration, intervals and metrics work as ever.

use std::sync::Arc;

use serde_json::Value;

use super::{Source, Trainer};
pub use crate::judging::judge_ranks as judge;
use crate::learners::{About, Algorithm, Frame, Model, Section};
use crate::params::Params;
use crate::{Classifier, Context, Dataset, Error, Extended, Features, Ranker, Result, Table};

/// The K−1 questions of every row, row after row. A row that is not to be used has no weight.
pub struct Questions {
    /// The right answers.
    pub answers: Vec<bool>,
    /// What each wrong answer costs.
    pub weights: Vec<f64>,
}

/// A table for rows of which only the labels are known.
pub fn featureless(rows: usize) -> Result<Table<'static>> {
    Table::sparse(vec![0; rows + 1], Vec::new(), Vec::new(), 1)
}

impl Trainer {
    /// A trainer for tables whose K−1 columns are held-out margins. `log_odds` says that they are log-odds of a yes.
    #[doc(hidden)]
    pub fn of_margins(log_odds: bool) -> Self {
        let given = Given { log_odds };
        Self::of(Source::Custom(Arc::new(given)), given.about())
    }

    /// The questions that this trainer would ask of `data`.
    #[doc(hidden)]
    pub fn questions(&self, data: &Dataset<'_>, cx: &Context) -> Result<Questions> {
        let cuts = data.scale.ranks() - 1;
        let labelled = |&rank: &u16| (0..cuts).map(move |k| (k + 1..=cuts).contains(&usize::from(rank)));
        let answers: Vec<bool> = data.ranks.iter().flat_map(labelled).collect();
        let mut weights = vec![0.0; answers.len()];
        self.with_examples(data, cx, |examples| {
            for row in 0..examples.rows() {
                let first = examples.features().table_row(row) * cuts;
                examples.questions(row).for_each(|question| weights[first + question.k] = question.weight);
            }
            Ok(())
        })?;
        Ok(Questions { answers, weights })
    }

    /// The rows to train on and the rows to hold out, for each of the folds that this trainer would use.
    #[doc(hidden)]
    pub fn split(&self, data: &Dataset<'_>, cx: &Context) -> Result<Vec<[Vec<usize>; 2]>> {
        let rows = |examples: Extended<'_>| (0..examples.rows()).map(|n| examples.features().table_row(n)).collect();
        self.with_folds(data, None, cx, |_, folds| {
            Ok(folds.iter().map(|fold| [rows(fold.train), rows(fold.held_out)]).collect())
        })
    }
}

impl Ranker {
    /// Whether its features are the margins of an outside classifier.
    #[doc(hidden)]
    pub fn is_of_margins(&self) -> bool {
        self.parts.record.learner == Given { log_odds: false }.about().name
    }

    /// Reads the [`to_bytes`](Self::to_bytes) of a ranker from [`Trainer::of_margins`], which is no model file by itself.
    #[doc(hidden)]
    pub fn from_margin_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file: Value = serde_json::from_slice(bytes).map_err(Error::damaged)?;
        let parts = crate::format::from_value(file.get_mut("model").map(Value::take).unwrap_or_default())?;
        Ok(Self { parts, model: Box::new(Given { log_odds: false }) })
    }
}

/// The classifier whose margins are the columns of its input.
#[derive(Clone, Copy)]
struct Given {
    log_odds: bool,
}

impl Algorithm for Given {
    fn about(&self) -> &'static About {
        &About { name: "reduction", class: "Reduction", summary: "Any binary classifier.", input: "", parameters: &[] }
    }

    fn fit(&self, examples: &Extended<'_>, _: &Params, _: &Context) -> Result<Box<dyn Model>> {
        if examples.features().width() != examples.cuts() {
            return Err(Error::input(format!("each row needs {} margins, one for each cut", examples.cuts())));
        }
        Ok(Box::new(*self))
    }

    fn load(&self, _: Value, _: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(*self))
    }
}

impl Classifier for Given {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        for (row, margins) in out.chunks_exact_mut(x.width()).enumerate() {
            margins.iter_mut().enumerate().for_each(|(k, margin)| *margin = x.row(row).get(k));
        }
        Ok(())
    }
}

impl Model for Given {
    fn save(&self) -> Result<Value> {
        Ok(Value::Null)
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        Vec::new()
    }

    fn gives_log_odds(&self) -> bool {
        self.log_odds
    }
}
