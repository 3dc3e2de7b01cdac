//! A ranker: the reduction, a cost and a trained binary classifier, with the columns and the scale that they work in.

use crate::explain::Background;
use crate::learner::{BATCH, margins_of};
use crate::learners::{Frame, Model, Section};
use crate::table::{Gaps, Schema};
use crate::training::Record;
use crate::validation::Calibration;
use crate::{Context, Cost, Error, ErrorKind, Message, Metrics, Predictions, Result, Scale, Table};

/// A trained model. [`Trainer`](crate::Trainer) makes one, and [`load`](Self::load) reads one.
pub struct Ranker {
    pub(crate) parts: Parts,
    pub(crate) model: Box<dyn Model>,
}

/// All of a ranker but its classifier.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Parts {
    /// The registered learner that reads the classifier.
    pub algorithm: String,
    /// The name of the target column.
    pub target: String,
    /// The labels.
    pub scale: Scale,
    /// The feature columns.
    pub schema: Schema,
    /// What judges predictions, unless the rows bring their own costs.
    pub cost: Cost,
    /// The columns that held each training row's own costs.
    pub cost_columns: Vec<String>,
    /// What turns margins into probabilities, if anything can.
    pub calibration: Option<Calibration>,
    /// What explanations measure effects against.
    pub background: Background,
    /// How training went.
    pub record: Record,
    /// What a front-end keeps with the model, such as the type of the labels, under a key of its own.
    #[serde(default)]
    pub annotations: serde_json::Map<String, serde_json::Value>,
}

impl Ranker {
    /// The scale of the predictions.
    pub fn scale(&self) -> &Scale {
        &self.parts.scale
    }

    /// The name of the learner that trained it.
    pub fn learner(&self) -> &str {
        &self.parts.record.learner
    }

    /// How it did on rows that its folds did not see; `None` after one plain fit.
    pub fn held_out(&self) -> Option<&Metrics> {
        self.parts.record.held_out.as_ref()
    }

    /// The thresholds on the score, if the model has one score.
    pub fn thresholds(&self) -> Option<&[f64]> {
        self.model.thresholds()
    }

    /// Asks the classifier every question for every row. Columns are matched by name, and others are ignored.
    pub fn predict(&self, table: &Table<'_>, cx: &Context) -> Result<Predictions<'_>> {
        let mut gaps = Gaps::default();
        let predictions = self.predict_batch(table, &mut gaps, cx)?;
        gaps.report(cx);
        Ok(predictions)
    }

    /// As [`predict`](Self::predict), for one batch of a stream: it adds to `gaps` and sends no notes.
    #[doc(hidden)]
    pub fn predict_batch(&self, table: &Table<'_>, gaps: &mut Gaps, cx: &Context) -> Result<Predictions<'_>> {
        let aligned = table.aligned(&self.parts.schema, gaps)?;
        let answer = || margins_of(&*self.model, aligned.features(), self.frame().cuts(), cx);
        let margins = if table.rows() <= BATCH { answer() } else { cx.run(answer) }?;
        if let Some(at) = margins.iter().position(|margin| !margin.is_finite()) {
            let place = Message::new("the model gives no finite answer for ").row(at / self.frame().cuts());
            return Err(Error::new(ErrorKind::Model, place.text("; check that row for extreme values")));
        }
        Ok(Predictions::new(&self.parts, self.thresholds(), margins))
    }

    /// The predictions of no rows, which tell what this ranker can give before any row is read.
    #[doc(hidden)]
    pub fn no_predictions(&self) -> Predictions<'_> {
        Predictions::new(&self.parts, self.thresholds(), Vec::new())
    }

    /// Everything but the classifier, for front-ends.
    #[doc(hidden)]
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// Keeps `value` in the model file under `key`.
    #[doc(hidden)]
    pub fn annotate(&mut self, key: &str, value: serde_json::Value) {
        self.parts.annotations.insert(key.to_owned(), value);
    }

    /// If the score is linear: each encoded column's name and slope, in the user's units.
    #[doc(hidden)]
    pub fn slopes(&self) -> Option<Vec<(String, f64)>> {
        self.model.slopes(self.frame())
    }

    /// What the classifier has learned, as tables.
    #[doc(hidden)]
    pub fn describe(&self) -> Vec<Section> {
        let threshold = |(k, &theta): (usize, &f64)| vec![self.scale().cut_name(k).into(), theta.into()];
        let table = |thresholds: &[f64]| {
            Section::table("Thresholds", &["between", "threshold"], thresholds.iter().enumerate().map(threshold))
        };
        self.thresholds().map(table).into_iter().chain(self.model.describe(self.frame())).collect()
    }

    pub(crate) fn frame(&self) -> Frame<'_> {
        Frame { schema: &self.parts.schema, scale: &self.parts.scale }
    }
}

impl std::fmt::Debug for Ranker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ranker").field("learner", &self.learner()).field("scale", self.scale()).finish_non_exhaustive()
    }
}
