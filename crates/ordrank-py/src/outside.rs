//! The reduction and the metrics, for classifiers that Python trains.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use ordrank::internal::outside;
use ordrank::{Rule, Scale};
use pyo3::prelude::*;
use serde_json::json;

use crate::features::row_major;
use crate::ranker::Ranker;
use crate::settings::{Price, Settings, rank_on};
use crate::targets::Targets;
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

/// The rows to train on and the rows to hold out, for each fold.
#[pyfunction]
pub fn split(py: Python<'_>, targets: Targets, settings: Settings, job: Job) -> PyResult<Vec<[Array<'_, usize>; 2]>> {
    let folds = job.brief(py, |cx| {
        let data = targets.featureless(None)?;
        settings.trainer(data.scale())?.split(&data, cx)
    })?;
    Ok(folds.into_iter().map(|sides| sides.map(|rows| rows.into_pyarray(py))).collect())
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
        let own = ranker.map(|ranker| ranker.parts().cost.clone()).unwrap_or_default();
        let cost = cost.map_or(Ok(own), Price::cost)?;
        Ok(json!(outside::judge(&data, scale.ranks(), &predicted, probabilities, &cost, cx)?).to_string())
    })
}

/// The rank of each of `labels` on the scale `order`.
#[pyfunction]
pub fn ranks_of(py: Python<'_>, order: Vec<String>, labels: Vec<String>) -> PyResult<Vec<usize>> {
    Job::default().brief(py, |_| {
        let scale = Scale::new(order)?;
        labels.iter().map(|label| rank_on(&scale, label, "the model")).collect()
    })
}
