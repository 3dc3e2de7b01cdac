//! A trained model, as its parts. A row passes through them from first to last.

use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::error::intact;
use crate::evaluation::Evaluator;
use crate::explain::features::{self, Words};
use crate::explain::{Background, Explainer, Explanation};
use crate::export::Export;
use crate::inference::Inference;
use crate::model::{Algorithm, BATCH, Frame, Model, Recommender, Section, margins_beside};
use crate::predictions::Decision;
use crate::recommendation::{Adviser, Shortlist};
use crate::record::Record;
use crate::table::{InputNotes, Ranges, Schema};
use crate::transform::Transform;
use crate::validation::Calibration;
use crate::validation::progressive::Progressive;
use crate::{
    Column, Context, Cost, Dataset, Error, ErrorKind, Features, Message, Metrics, Policy, Predictions, Result, Scale,
    Table,
};
use crate::{format, learners};

/// A trained model. [`Trainer`](crate::Trainer) makes one, and [`load`](Self::load) reads one.
pub struct Ranker {
    /// The user's columns, to which a new table is matched.
    pub(crate) schema: Schema,
    /// What their numbers spanned in training.
    pub(crate) ranges: Ranges,
    /// From those to the learner's columns, `features`.
    pub(crate) transform: Transform,
    pub(crate) features: Schema,
    /// From those to a margin for each cut. `algorithm` names the learner that reads it from a file.
    pub(crate) classifier: Box<dyn Model>,
    pub(crate) algorithm: String,
    /// From margins to probabilities and intervals, if anything can.
    pub(crate) calibration: Option<Calibration>,
    /// What renews the calibration and the held-out cost, in a model that has learned row by row.
    pub(crate) progressive: Option<Progressive>,
    /// From either to a label.
    pub(crate) decision: Decision,

    /// What explanations measure effects against.
    pub(crate) background: Background,
    pub(crate) record: Record,
    pub(crate) annotations: Map<String, Value>,
}

impl Ranker {
    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The name of the target column.
    pub fn target(&self) -> &str {
        &self.decision.target
    }

    /// The scale of the predictions.
    pub fn scale(&self) -> &Scale {
        &self.decision.scale
    }

    /// What judges predictions, unless the rows bring their own costs.
    pub fn cost(&self) -> &Cost {
        &self.decision.cost
    }

    /// The columns that held each training row's own costs.
    pub fn cost_columns(&self) -> &[String] {
        &self.decision.cost_columns
    }

    /// The name of the learner or preset that trained it.
    pub fn learner(&self) -> &str {
        &self.record.learner
    }

    /// The name of the learner, also where a preset was asked for.
    pub fn algorithm(&self) -> &str {
        &self.algorithm
    }

    /// How training went.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// How it did in cross-validation; `None` after one plain fit.
    pub fn held_out(&self) -> Option<&Metrics> {
        self.record.held_out.as_ref()
    }

    /// The thresholds that cut the score into ranks, if the model has one score and does not decide for kappa. Those
    /// of `cumulative` are the θ of its table, whatever it decides by.
    pub fn thresholds(&self) -> Option<&[f64]> {
        self.classifier.thresholds().filter(|_| !self.decision.is_for_kappa() || self.inference().is_some())
    }

    /// Whether its columns are the margins of an [outside](crate::outside) classifier, and not the user's.
    pub fn is_outside(&self) -> bool {
        self.classifier.is_outside()
    }

    /// If the score is linear: each encoded column's name and slope, in the user's units.
    pub fn slopes(&self) -> Option<Vec<(String, f64)>> {
        self.classifier.slopes(self.frame())
    }

    /// The estimates with their standard errors and tests, if the learner is `cumulative`.
    pub fn inference(&self) -> Option<&Inference> {
        self.classifier.inference()
    }

    /// What the classifier has learned, as tables.
    pub fn describe(&self) -> Vec<Section> {
        let threshold = |(k, &theta): (usize, &f64)| vec![self.scale().cut_name(k).into(), theta.into()];
        let table = |thresholds: &[f64]| {
            Section::table("Thresholds", &["between", "threshold"], thresholds.iter().enumerate().map(threshold))
        };
        let plain = self.thresholds().filter(|_| self.inference().is_none());
        let own = plain.map(table).into_iter().chain(self.classifier.describe(self.frame()));
        own.chain(features::describe(&self.transform, &self.schema)).collect()
    }

    /// What programs keep in the model file, each under a key of its own.
    pub fn annotations(&self) -> &Map<String, Value> {
        &self.annotations
    }

    /// Keeps `value` in the model file under `key`.
    pub fn annotate(&mut self, key: &str, value: Value) {
        self.annotations.insert(key.to_owned(), value);
    }

    /// Asks the classifier every question for every row. Columns are matched by name, and others are ignored.
    pub fn predict(&self, table: &Table<'_>, cx: &Context) -> Result<Predictions<'_>> {
        let mut input_notes = InputNotes::default();
        let predictions = self.predict_batch(table, &mut input_notes, cx)?;
        input_notes.report(cx);
        Ok(predictions)
    }

    /// As [`predict`](Self::predict), for one batch of a stream: it adds to `input_notes` and sends no notes.
    pub fn predict_batch(
        &self,
        table: &Table<'_>,
        input_notes: &mut InputNotes,
        cx: &Context,
    ) -> Result<Predictions<'_>> {
        let cuts = self.frame().cuts();
        let margins = if table.rows() <= BATCH {
            self.margins(table, input_notes, cx)?
        } else {
            cx.run(|| self.margins(table, input_notes, cx))?
        };
        // No early exit, so that the usual scan is vectorised.
        if margins.iter().fold(false, |found, margin| found | !margin.is_finite()) {
            let at = margins.iter().position(|margin| !margin.is_finite()).unwrap_or_default();
            let place = Message::new("the model gives no finite answer for ").row(at / cuts);
            return Err(Error::new(ErrorKind::Model, place.text("; check that row for extreme values")));
        }
        Ok(self.predictions(margins))
    }

    /// The predictions of no rows, which tell what this ranker can give before any row is read.
    pub fn no_predictions(&self) -> Predictions<'_> {
        self.predictions(Vec::new())
    }

    /// Labels `table` on this ranker's scale, for [`evaluate`](Self::evaluate). A number may lie between its
    /// labels or beyond its ends.
    pub fn dataset<'a>(&self, table: Table<'a>, target: Column) -> Result<Dataset<'a>> {
        Dataset::for_model(table, target, self.scale(), &self.schema)
    }

    /// Judges the predictions by the rows' own costs if they have any, and otherwise by the ranker's cost.
    pub fn evaluate(&self, data: &Dataset<'_>, cx: &Context) -> Result<Metrics> {
        Evaluator::new(data).judge(&self.predict(data.table(), cx)?, cx)
    }

    /// Decides by the least expected `cost`, and judges by it.
    pub fn evaluate_under(&self, data: &Dataset<'_>, cost: &Cost, cx: &Context) -> Result<Metrics> {
        Evaluator::new(data).cost(Some(cost)).judge(&self.predict(data.table(), cx)?, cx)
    }

    /// Each column's effect on each row's [score](Predictions::scores): its SHAP value.
    pub fn explain(&self, table: &Table<'_>, cx: &Context) -> Result<Explanation> {
        self.with_features(table, |x| self.explainer().explain(x, cx))
    }

    /// The `most` strongest words of each row, for each column of free text.
    pub fn words(&self, table: &Table<'_>, most: usize) -> Result<Vec<Words>> {
        Ok(features::words(&self.transform, table.aligned(&self.schema, &mut InputNotes::default())?.features(), most))
    }

    /// The columns with the mean size of their effects on typical rows, the most important first.
    pub fn importance(&self, cx: &Context) -> Result<Vec<(String, f64)>> {
        self.explainer().importance(cx)
    }

    /// Whether [`explain`](Self::explain) is exact for this model.
    pub fn explains_exactly(&self) -> bool {
        self.explainer().is_exact()
    }

    /// The `top` items that `user` would most likely choose and like, with a row of predictions for each. It needs a
    /// `factor` model.
    ///
    /// The model holds no one's history, so pass what the user has rated as `exclude`.
    /// A new user gets the items that people choose and like in general, with a note.
    pub fn recommend(
        &self,
        user: &str,
        top: usize,
        exclude: &[&str],
        cx: &Context,
    ) -> Result<(Vec<&str>, Predictions<'_>)> {
        self.recommend_with(Some(user), &Shortlist::top(top).exclude(exclude), cx)
    }

    /// As [`recommend`](Self::recommend), with every option. A visitor needs no name, only [ratings](Shortlist::after).
    pub fn recommend_with(
        &self,
        user: Option<&str>,
        list: &Shortlist<'_>,
        cx: &Context,
    ) -> Result<(Vec<&str>, Predictions<'_>)> {
        let (items, margins) = self.adviser()?.best_items(user, list, cx)?;
        Ok((items, self.predictions(margins)))
    }

    /// The items that are most like `item`, each with its similarity from −1 to 1. It needs a `factor` model.
    pub fn similar_items(&self, item: &str, list: &Shortlist<'_>, cx: &Context) -> Result<Vec<(&str, f64)>> {
        self.adviser()?.similar_items(item, list, cx)
    }

    /// The columns of the users and of the items, or an error if this ranker cannot recommend.
    pub fn user_and_item_columns(&self) -> Result<[usize; 2]> {
        Ok(self.recommender()?.identifier_columns())
    }

    /// The contents of an ONNX file that predicts as this ranker does.
    ///
    /// It has one input for each named column: doubles with NaN for a missing value, or strings for categories.
    /// Unnamed columns are one matrix, `X`. The outputs are `label`, `probabilities` if the ranker has any, `rank`,
    /// `score`, `margins`, and `lower` and `upper` if it has intervals. The learner `factor` and learners of your own
    /// cannot be exported.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        self.to_onnx_following(&Policy::default(), &Context::default())
    }

    /// As [`to_onnx`](Self::to_onnx), with the decision and the intervals of `policy` in the graph.
    pub fn to_onnx_following(&self, policy: &Policy, cx: &Context) -> Result<Vec<u8>> {
        let Self { schema, transform, classifier, .. } = self;
        let export = Export {
            schema,
            transform,
            classifier: &**classifier,
            frame: self.frame(),
            decider: self.no_predictions().decider_for(policy, cx)?,
        };
        export.to_bytes(self.learner(), self.target())
    }

    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut model = json!({
            "algorithm": self.algorithm,
            "target": self.target(),
            "scale": self.scale(),
            "schema": self.schema,
            "transform": self.transform,
            "cost": self.cost(),
            "cost_columns": self.cost_columns(),
            "calibration": self.calibration,
            "background": self.background,
            "record": self.record,
            "annotations": self.annotations,
        });
        format::confusions::shrink(&mut model["record"])?;
        if let Some(progressive) = &self.progressive {
            model["progressive"] = format::to_value(progressive)?;
        }
        if !self.ranges.is_empty() {
            model["ranges"] = json!(self.ranges);
        }
        model["classifier"] = self.classifier.save()?;
        Ok(format::wrap(model))
    }

    /// Reads the contents of a model file from this or any earlier release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, learners::find)
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        format::write(path.as_ref(), &self.to_bytes()?)
    }

    /// Reads a model file from this or any earlier release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        format::read(path.as_ref(), Self::from_bytes)
    }

    pub(crate) fn read(bytes: &[u8], find: fn(&str) -> Option<&'static dyn Algorithm>) -> Result<Self> {
        let (mut model, version) = format::unwrap(bytes)?;
        let mut take = |key: &str| model.get_mut(key).map(Value::take).unwrap_or_default();
        let (algorithm, schema): (String, Schema) =
            (format::from_value(take("algorithm"))?, format::from_value(take("schema"))?);
        let schema = if version == 1 { schema.migrated() } else { schema };
        let decision = Decision {
            target: format::from_value(take("target"))?,
            scale: format::from_value(take("scale"))?,
            cost: format::from_value(take("cost"))?,
            cost_columns: format::from_value(take("cost_columns"))?,
        };
        let transform = format::from_value::<Option<Transform>>(take("transform"))?.unwrap_or_default();
        let ranges = format::from_value::<Option<Ranges>>(take("ranges"))?.unwrap_or_default();
        let calibration: Option<Calibration> = format::from_value(take("calibration"))?;
        let progressive: Option<Progressive> = format::from_value(take("progressive"))?;
        let background: Background = format::from_value(take("background"))?;
        let record: Record = format::from_value(format::confusions::restored(take("record"))?)?;
        let annotations = format::from_value::<Option<_>>(take("annotations"))?.unwrap_or_default();

        let scale = &decision.scale;
        schema.validate()?;
        ranges.validate(&schema)?;
        transform.validate(&schema)?;
        let features = transform.schema(&schema);
        background.validate(&features)?;
        decision.cost.vectors(scale).map_err(Error::damaged)?;
        calibration.iter().try_for_each(|calibration| calibration.validate(scale.ranks()))?;
        progressive.iter().try_for_each(|progressive| progressive.validate(scale))?;
        let has_kappa = calibration.as_ref().is_some_and(|calibration| calibration.kappa.is_some());
        intact(has_kappa || !decision.is_for_kappa(), "its decision for kappa is missing")?;
        intact(record.fits(scale.ranks()), "its training record does not fit its scale")?;
        let reader = find(&algorithm).ok_or_else(|| format::newer(format!("the learner {algorithm:?}")))?;
        let classifier = reader.load(take("classifier"), Frame { schema: &features, scale })?;
        Ok(Self {
            schema,
            ranges,
            transform,
            features,
            classifier,
            algorithm,
            calibration,
            progressive,
            decision,
            background,
            record,
            annotations,
        })
    }

    pub(crate) fn predictions(&self, margins: Vec<f64>) -> Predictions<'_> {
        Predictions::new(&self.decision, self.calibration.as_ref(), self.classifier.thresholds(), margins)
    }

    /// The margins of the rows of `table`, on the current thread pool.
    pub(crate) fn margins(&self, table: &Table<'_>, input_notes: &mut InputNotes, cx: &Context) -> Result<Vec<f64>> {
        input_notes.fills_means = self.inference().is_some();
        let aligned = table.matched(&self.schema, input_notes)?;
        let (given, ordinary) = (aligned.features(), self.ranges.ordinary(aligned.features()));
        let glance = |rows: Range<usize>| (ordinary.holds(given.slice(rows.clone())), given.slice(rows));
        let (margins, batches) =
            self.transformed(given, |x| margins_beside(&*self.classifier, x, self.frame().cuts(), cx, glance))?;
        for (is_ordinary, batch) in batches {
            if is_ordinary {
                input_notes.far.seen += batch.rows();
                continue;
            }
            self.ranges.count(batch, &ordinary, &mut input_notes.far);
            if !aligned.is_noted() {
                input_notes.add_missing(batch, |_, _| false);
            }
        }
        Ok(margins)
    }

    /// Calls `work` with the rows of `table` as the classifier sees them.
    pub(crate) fn with_features<T>(
        &self,
        table: &Table<'_>,
        work: impl FnOnce(Features<'_>) -> Result<T>,
    ) -> Result<T> {
        self.transformed(table.matched(&self.schema, &mut InputNotes::default())?.features(), work)
    }

    fn transformed<T>(&self, x: Features<'_>, work: impl FnOnce(Features<'_>) -> T) -> T {
        work(self.transform.apply(x).as_ref().map_or(x, |table| table.features_as(&self.features)))
    }

    pub(crate) fn explainer(&self) -> Explainer<'_> {
        let Self { schema, transform, classifier, background, .. } = self;
        Explainer { schema, transform, classifier: &**classifier, frame: self.frame(), background }
    }

    fn frame(&self) -> Frame<'_> {
        Frame { schema: &self.features, scale: self.scale() }
    }

    fn adviser(&self) -> Result<Adviser<'_>> {
        Ok(Adviser { model: self.recommender()?, schema: &self.schema, decision: &self.decision, record: &self.record })
    }

    fn recommender(&self) -> Result<&dyn Recommender> {
        self.classifier.recommender().ok_or_else(|| {
            let learner = self.learner();
            Error::input(format!(
                "recommending needs a model of the factor learner, and this one is of {learner}; \
                 train that learner on ratings, with the columns of the user and the item"
            ))
        })
    }
}

impl std::fmt::Debug for Ranker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ranker").field("learner", &self.learner()).field("scale", self.scale()).finish_non_exhaustive()
    }
}
