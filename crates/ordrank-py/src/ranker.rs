//! A trained model.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use ordrank::{Context, Evaluator, Predictions, Result};
use ordrank_report::Report;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use serde_json::json;

use crate::features::Features;
use crate::plain_rows::PlainRows;
use crate::policy::Policy;
use crate::settings::Settings;
use crate::targets::Targets;
use crate::trained::{Returned, Trained};
use crate::work::Job;

/// So few rows are predicted sooner than a thread is started to watch over them.
const FEW_ROWS: usize = 512;

/// Matrices come back flat, row after row.
type Flat<'py, T> = PyResult<Bound<'py, PyArray1<T>>>;

/// The columns, the baseline, the effects, and whether they are exact.
type Explained<'py> = (Vec<String>, f64, Bound<'py, PyArray1<f64>>, bool);

/// Another model's predictions: its distinct labels, and which of them each row has.
type Against<'py> = Option<(Vec<String>, PyReadonlyArray1<'py, u32>)>;

fn labels_of<'a>(against: &'a Against<'_>) -> Option<Vec<&'a str>> {
    let label = |labels: &'a [String], code: u32| labels.get(code as usize).map_or("", String::as_str);
    against.as_ref().map(|(labels, codes)| codes.as_array().iter().map(|&code| label(labels, code)).collect())
}

type WordsOfRows = Vec<Vec<(String, f64)>>;

/// The class and its arguments. skops, with which MLflow saves, takes no other function.
type Pickled<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>, bool));

/// A trained model. Ranks are positions on its scale.
#[pyclass(module = "ordrank._engine")]
pub struct Ranker(pub ordrank::Ranker);

/// Trains a model.
#[pyfunction]
#[pyo3(signature = (x, targets, settings, job, validation=None))]
pub fn train<'py>(
    py: Python<'py>,
    mut x: Features<'_>,
    targets: Targets,
    settings: Settings,
    job: Job,
    validation: Option<(Features<'_>, Targets)>,
) -> PyResult<Returned<'py>> {
    let (mut other_x, other_targets) = validation.unzip();
    let (rows, validation) = (x.rows()?, other_x.as_mut().map(Features::rows).transpose()?.zip(other_targets));
    let trained = job.long(py, |cx| {
        // The margins of an outside classifier are not the user's columns, and get no notes.
        let cx = &if settings.learner.is_some() { cx.clone() } else { cx.clone().on_note(|_| ()) };
        let table = rows.table(None, Some(&targets.labels), cx)?;
        let data = targets.dataset(table, None)?;
        let (trainer, schema) = (settings.trainer(data.scale())?, data.table().schema());
        let validation = match validation {
            Some((rows, targets)) => {
                Some(targets.validating(rows.within(schema).table(Some(schema), None, cx)?, &data)?)
            }
            None => None,
        };
        let count = validation.as_ref().unwrap_or(&data).table().rows();
        Ok(Trained::new(trainer.run(&data, validation.as_ref(), cx)?, count))
    });
    Ok(trained?.returned(py))
}

impl Ranker {
    /// Runs `work` on the table of `x`, where Ctrl-C can stop it unless it has at most `few` rows.
    fn with_table<T: Send>(
        &self,
        py: Python<'_>,
        mut x: Features<'_>,
        threads: usize,
        few: usize,
        work: impl FnOnce(ordrank::Table<'_>, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (rows, job) = (x.rows()?, Job { threads, ..Job::default() });
        let is_brief = rows.count() <= few;
        let work = |cx: &Context| work(rows.table(Some(self.0.schema()), None, cx)?, cx);
        if is_brief { job.brief(py, work) } else { job.long(py, work) }
    }

    fn answer<'py, T: numpy::Element>(
        &self,
        py: Python<'py>,
        x: Features<'_>,
        threads: usize,
        read: impl FnOnce(Predictions<'_>) -> Result<Vec<T>> + Send,
    ) -> Flat<'py, T> {
        self.decided(py, x, threads, None, read)
    }

    fn decided<'py, T: numpy::Element>(
        &self,
        py: Python<'py>,
        x: Features<'_>,
        threads: usize,
        policy: Option<Policy>,
        read: impl FnOnce(Predictions<'_>) -> Result<Vec<T>> + Send,
    ) -> Flat<'py, T> {
        let work =
            |table: ordrank::Table<'_>, cx: &Context| read(Policy::apply(policy, self.0.predict(&table, cx)?, cx)?);
        Ok(self.with_table(py, x, threads, FEW_ROWS, work)?.into_pyarray(py))
    }
}

#[pymethods]
impl Ranker {
    /// Reads the contents of a model file, or of a pickled ranker of margins.
    #[new]
    fn new(py: Python<'_>, contents: &[u8], of_margins: bool) -> PyResult<Self> {
        let read = if of_margins { ordrank::outside::from_bytes } else { ordrank::Ranker::from_bytes };
        let mut ranker = Job::default().brief(py, |_| read(contents).map(Self))?;
        ranker.prepare();
        Ok(ranker)
    }

    /// The `cells` of a few rows, in the model's columns, if they need no reading.
    fn plain_rows(&self, cells: &Bound<'_, PyList>) -> Option<PlainRows> {
        PlainRows::of(cells, self.0.schema())
    }

    fn ranks<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize, policy: Option<Policy>) -> Flat<'py, usize> {
        self.decided(py, x, threads, policy, |predictions| Ok(predictions.ranks()))
    }

    fn risks<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize, policy: Option<Policy>) -> Flat<'py, f64> {
        self.decided(py, x, threads, policy, |predictions| predictions.risks())
    }

    fn decision_values<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize) -> Flat<'py, f64> {
        self.answer(py, x, threads, |predictions| predictions.decision_values())
    }

    fn margins<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize) -> Flat<'py, f64> {
        self.answer(py, x, threads, |predictions| Ok(predictions.margins().to_vec()))
    }

    fn scores<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize) -> Flat<'py, f64> {
        self.answer(py, x, threads, |predictions| Ok(predictions.scores()))
    }

    fn probabilities<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize) -> Flat<'py, f64> {
        self.answer(py, x, threads, |predictions| predictions.probabilities())
    }

    fn intervals<'py>(
        &self,
        py: Python<'py>,
        x: Features<'_>,
        threads: usize,
        policy: Option<Policy>,
    ) -> Flat<'py, usize> {
        self.decided(py, x, threads, policy, |predictions| {
            Ok(predictions.ranges()?.iter().flat_map(|range| [*range.start(), *range.end()]).collect())
        })
    }

    /// The metrics, as JSON.
    fn evaluate(
        &self,
        py: Python<'_>,
        x: Features<'_>,
        threads: usize,
        targets: Targets,
        policy: Option<Policy>,
        against: Against<'_>,
    ) -> PyResult<String> {
        let theirs = labels_of(&against);
        self.with_table(py, x, threads, FEW_ROWS, |table, cx| {
            let data = targets.dataset(table, Some(&self.0))?;
            let predictions = Policy::apply(policy, self.0.predict(data.table(), cx)?, cx)?;
            Ok(json!(Evaluator::new(&data).against(theirs.as_deref()).judge(&predictions, cx)?).to_string())
        })
    }

    fn explain<'py>(&self, py: Python<'py>, x: Features<'_>, threads: usize) -> PyResult<Explained<'py>> {
        let found = self.with_table(py, x, threads, 0, |table, cx| self.0.explain(&table, cx))?;
        Ok((found.columns().to_vec(), found.baseline(), PyArray1::from_slice(py, found.effects()), found.is_exact()))
    }

    /// Each column of free text, with the words of each row and their parts of its score.
    fn words(&self, py: Python<'_>, x: Features<'_>, threads: usize) -> PyResult<Vec<(String, WordsOfRows)>> {
        let found = self.with_table(py, x, threads, FEW_ROWS, |table, _| self.0.words(&table, usize::MAX))?;
        Ok(found.into_iter().map(|words| (words.column, words.rows)).collect())
    }

    fn importance(&self, py: Python<'_>, threads: usize) -> PyResult<Vec<(String, f64)>> {
        Job { threads, ..Job::default() }.long(py, |cx| self.0.importance(cx))
    }

    /// The HTML report on labelled rows.
    #[expect(clippy::too_many_arguments, reason = "they are those of `evaluate`, and one more")]
    fn report(
        &self,
        py: Python<'_>,
        x: Features<'_>,
        threads: usize,
        targets: Targets,
        policy: Option<Policy>,
        against: Against<'_>,
        show_cells: bool,
    ) -> PyResult<String> {
        let theirs = labels_of(&against);
        self.with_table(py, x, threads, 0, |table, cx| {
            let data = targets.dataset(table, Some(&self.0))?;
            let predictions = Policy::apply(policy, self.0.predict(data.table(), cx)?, cx)?;
            Report::of_test(&self.0, &data, &predictions)
                .against(theirs.as_deref())
                .show_cells(show_cells)
                .source("X", |row| format!("position {row}"))
                .html(cx)
        })
    }

    /// The short form of the report, for a notebook.
    fn summary(&self, py: Python<'_>) -> PyResult<String> {
        Job::default().brief(py, |_| Ok(ordrank_report::short_fragment(&self.0)))
    }

    /// The short form as a document.
    fn short_report(&self, py: Python<'_>) -> PyResult<String> {
        Job::default().brief(py, |_| Ok(ordrank_report::short_document(&self.0)))
    }

    /// Readies a model that can learn more rows, so that the first of them take no longer than the others.
    fn prepare(&mut self) {
        ordrank::Updater::new(&mut self.0).iter_mut().for_each(ordrank::Updater::prepare);
    }

    /// The items that it can recommend.
    fn items(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        Job::default().brief(py, |_| {
            let [_, items] = self.0.user_and_item_columns()?;
            Ok(self.0.schema().levels(items).unwrap_or_default().to_vec())
        })
    }

    /// For each of `users`, the text that all its spellings share.
    fn user_keys(&self, py: Python<'_>, users: Vec<String>) -> PyResult<Vec<String>> {
        Job::default().brief(py, |_| {
            let [column, _] = self.0.user_and_item_columns()?;
            Ok(users.iter().map(|user| self.0.schema().level_key(column, user)).collect())
        })
    }

    /// What the estimators read of a model, as JSON.
    fn parts(&self) -> String {
        let ranker = &self.0;
        let known = json!({
            "algorithm": ranker.algorithm(),
            "target": ranker.target(),
            "scale": ranker.scale().labels(),
            "is_ordered": ranker.scale().is_ordered(),
            "schema": ranker.schema(),
            "cost": ranker.cost(),
            "record": ranker.record(),
            "annotations": ranker.annotations(),
            "thresholds": self.0.thresholds(),
        });
        known.to_string()
    }

    /// The tables that describe the classifier, as JSON.
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        Job::default().brief(py, |_| Ok(json!(self.0.describe()).to_string()))
    }

    /// The estimates with their errors and tests, as JSON.
    fn inference(&self) -> String {
        json!(self.0.inference()).to_string()
    }

    /// The same as text, and as HTML for a notebook.
    fn inference_pages(&self) -> (String, String) {
        let pages = |found| (ordrank_cli::inference_text(found), ordrank_report::inference_fragment(found));
        self.0.inference().map(pages).unwrap_or_default()
    }

    fn slopes(&self, py: Python<'_>) -> PyResult<Option<(Vec<String>, Vec<f64>)>> {
        Job::default().brief(py, |_| Ok(self.0.slopes().map(|slopes| slopes.into_iter().unzip())))
    }

    /// Keeps `json` in the model file under `key`.
    fn annotate(&mut self, key: &str, json: &str) -> PyResult<()> {
        let value = serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
        self.0.annotate(key, value);
        Ok(())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        Job::default().brief(py, |_| self.0.save(path))
    }

    fn to_onnx<'py>(&self, py: Python<'py>, policy: Option<Policy>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &Job::default().brief(py, |cx| self.0.to_onnx_following(&Policy::read(policy)?, cx))?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        let bytes = Job::default().brief(py, |_| self.0.to_bytes())?;
        Ok((py.get_type::<Self>().into_any(), (PyBytes::new(py, &bytes), self.0.is_outside())))
    }
}
