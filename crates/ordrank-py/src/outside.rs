//! The reduction and the metrics, for classifiers that Python trains.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use ordrank::{Dataset, Error, Ranges, Rule, Scale, Table, outside};
use pyo3::prelude::*;
use serde_json::json;

use crate::features::{Cells, Features, Rows, row_major};
use crate::ranker::Ranker;
use crate::settings::{Price, Settings, rank_on};
use crate::targets::Targets;
use crate::trained::{Returned, Trained};
use crate::work::Job;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The answers and the weights of all questions, row after row.
#[pyfunction]
pub fn questions(py: Python<'_>, targets: Targets, settings: Settings) -> PyResult<(Array<'_, bool>, Array<'_, f64>)> {
    let asked = Job::default().brief(py, |cx| {
        let data = targets.featureless(None)?;
        settings.trainer(data.scale())?.questions(&data, cx)
    })?;
    Ok((asked.answers.into_pyarray(py), asked.weights.into_pyarray(py)))
}

/// The user's row behind each example, the answers, the weights, the folds, and the rules behind them as JSON.
type Outlined<'py> = (Array<'py, usize>, Array<'py, bool>, Array<'py, f64>, Vec<[Array<'py, u32>; 2]>, String);

/// What to train an outside classifier on. Only the labels of the `validation` rows matter.
#[pyfunction]
pub fn outline<'py>(
    py: Python<'py>,
    mut x: Features<'_>,
    targets: Targets,
    validation: Option<Targets>,
    settings: Settings,
    job: Job,
    quiet: bool,
) -> PyResult<Outlined<'py>> {
    let rows = x.rows()?;
    let outside::Outline { rows, questions, folds, rules } = job.long(py, |cx| {
        let (data, validation) = datasets(rows, targets, validation)?;
        let cx = if quiet { cx.clone().on_note(|_| ()) } else { cx.clone() };
        settings.trainer(data.scale())?.outline(&data, validation.as_ref(), &cx)
    })?;
    let folds = folds.into_iter().map(|sides| sides.map(|rows| rows.into_pyarray(py))).collect();
    let (answers, weights) = (questions.answers.into_pyarray(py), questions.weights.into_pyarray(py));
    Ok((rows.into_pyarray(py), answers, weights, folds, json!(rules).to_string()))
}

/// The ranker of an outside classifier, from its margins for the rows that `outline` held out, fold after fold.
/// With them come some places among those rows, and the final classifier's margins there.
#[pyfunction]
pub fn calibrate<'py>(
    py: Python<'py>,
    mut x: Features<'_>,
    targets: Targets,
    validation: Option<Targets>,
    settings: Settings,
    job: Job,
    margins: (PyReadonlyArray2<'_, f64>, Vec<usize>, PyReadonlyArray2<'_, f64>),
) -> PyResult<Returned<'py>> {
    let seen = (&margins.1[..], row_major(&margins.2)?);
    let (rows, margins) = (x.rows()?, (row_major(&margins.0)?.to_vec(), settings.log_odds));
    let trained = job.long(py, |cx| {
        // `outline` has sent the notes.
        let ((data, validation), cx) = (datasets(rows, targets, validation)?, cx.clone().on_note(|_| ()));
        let outcome = settings.trainer(data.scale())?.calibrated(&data, validation.as_ref(), margins, seen, &cx)?;
        Ok(Trained::new(outcome, validation.as_ref().unwrap_or(&data).table().rows()))
    });
    Ok(trained?.returned(py))
}

/// The range of each column of numbers, as JSON.
#[pyfunction]
pub fn ranges_of(py: Python<'_>, mut x: Features<'_>) -> PyResult<String> {
    let rows = x.rows()?;
    Job::default().brief(py, |_| Ok(json!(Ranges::of(rows.whole_table()?.features())).to_string()))
}

/// Warns of the rows that lie far outside those `ranges`.
#[pyfunction]
pub fn note_far_rows(py: Python<'_>, ranges: &str, mut x: Features<'_>) -> PyResult<()> {
    let rows = x.rows()?;
    Job::default().brief(py, |cx| {
        let ranges: Ranges = serde_json::from_str(ranges).map_err(|error| Error::input(error.to_string()))?;
        ranges.report(rows.whole_table()?.features(), cx)
    })
}

fn datasets(
    rows: Rows<'_>,
    targets: Targets,
    validation: Option<Targets>,
) -> ordrank::Result<(Dataset<'_>, Option<Dataset<'static>>)> {
    let data = targets.dataset(rows.whole_table()?, None)?;
    let validating = |targets: Targets| {
        let blank = outside::blank(targets.rows(), data.table().schema().width())?;
        targets.validating(blank.coded_as(data.table().schema()), &data)
    };
    let validation = validation.map(validating).transpose()?;
    Ok((data, validation))
}

/// A column of times as numbers: days, if they are dates.
#[pyfunction]
pub fn times(py: Python<'_>, cells: Cells) -> PyResult<Array<'_, f64>> {
    let read = |_: &_| {
        let table = Table::new([cells.parsed()?])?;
        let x = table.features();
        match x.levels(0).filter(|levels| !levels.is_empty()) {
            Some(_) => Err(Error::input(format!("column {:?} must hold dates or numbers, not text", x.name(0)))),
            None => Ok((0..x.rows()).map(|row| x.row(row).get(0)).collect::<Vec<_>>()),
        }
    };
    Ok(Job::default().brief(py, read)?.into_pyarray(py))
}

/// The rank of each row of margins.
#[pyfunction]
pub fn decode<'py>(py: Python<'py>, margins: PyReadonlyArray2<'_, f64>, first_no: bool) -> PyResult<Array<'py, usize>> {
    let rule = if first_no { Rule::FirstNo } else { Rule::Count };
    let rows = row_major(&margins)?.chunks(margins.shape()[1].max(1));
    Ok(rows.map(|row| rule.decode(row)).collect::<Vec<_>>().into_pyarray(py))
}

/// The metrics of predictions, as JSON. They are distinct labels and a code for each row.
/// The scale and the cost are those of `ranker`, if there is one and no other cost is given.
#[pyfunction]
pub fn judge(
    py: Python<'_>,
    targets: Targets,
    predicted: (Vec<String>, PyReadonlyArray1<'_, u32>),
    probabilities: Option<PyReadonlyArray2<'_, f64>>,
    cost: Option<Price>,
    ranker: Option<PyRef<'_, Ranker>>,
) -> PyResult<String> {
    let (labels, codes, ranker) = (&predicted.0, predicted.1.as_slice()?, ranker.as_ref().map(|ranker| &ranker.0));
    let probabilities = probabilities.as_ref().map(row_major).transpose()?;
    Job::default().brief(py, |cx| {
        let data = targets.featureless(ranker)?;
        let scale: &Scale = ranker.map_or(data.scale(), ordrank::Ranker::scale);
        let ranks =
            labels.iter().map(|label| rank_on(scale, label, "`y_pred`")).collect::<ordrank::Result<Vec<_>>>()?;
        let predicted: Vec<usize> = codes.iter().map(|&code| ranks[code as usize]).collect();
        let own = ranker.map(|ranker| ranker.cost().clone()).unwrap_or_default();
        let cost = cost.map_or(Ok(own), Price::cost)?;
        Ok(json!(outside::judge(&data, scale, &predicted, probabilities, &cost, cx)?).to_string())
    })
}

/// The labels of a target, lowest first, and whether that order means anything.
#[pyfunction]
pub fn scale_of(py: Python<'_>, targets: Targets) -> PyResult<(Vec<String>, bool)> {
    let data = Job::default().brief(py, |_| targets.featureless(None))?;
    Ok((data.scale().labels().to_vec(), data.scale().is_ordered()))
}

/// The rank of each of `labels` on the scale `order`.
#[pyfunction]
pub fn ranks_of(py: Python<'_>, order: Vec<String>, labels: Vec<String>) -> PyResult<Vec<usize>> {
    Job::default().brief(py, |_| {
        let scale = Scale::new(order)?;
        labels.iter().map(|label| rank_on(&scale, label, "the model")).collect()
    })
}
