//! Learning more rows, and recommending.

use ordrank::{Context, Shortlist, Updater};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::features::Features;
use crate::ranker::Ranker;
use crate::settings::Settings;
use crate::targets::Targets;
use crate::work::Job;

/// So few rows are learned sooner than a thread is started to watch over them.
const FEW_ROWS: usize = 512;

/// The items, their ranks, and if the model has them their probabilities and expected labels.
type Recommended = (Vec<String>, Vec<usize>, Option<(Vec<f64>, Vec<f64>)>);

/// Which items to list.
#[derive(FromPyObject)]
pub struct Wanted {
    top: usize,
    exclude: Vec<String>,
    candidates: Option<Vec<String>>,
    by_rating: bool,
    ratings: Vec<(String, String)>,
}

impl Wanted {
    fn with<T>(&self, work: impl FnOnce(&Shortlist<'_>) -> T) -> T {
        fn borrowed(texts: &[String]) -> Vec<&str> {
            texts.iter().map(String::as_str).collect()
        }
        let (exclude, candidates) = (borrowed(&self.exclude), self.candidates.as_deref().map(borrowed));
        let ratings: Vec<(&str, &str)> = self.ratings.iter().map(|(item, label)| (&**item, &**label)).collect();
        let list = Shortlist::top(self.top).exclude(&exclude).among(candidates.as_deref());
        work(&list.by_rating(self.by_rating).after(&ratings))
    }
}

/// Trains a model on the first batch of a stream.
#[pyfunction]
pub fn start(py: Python<'_>, mut x: Features<'_>, targets: Targets, settings: Settings, job: Job) -> PyResult<Ranker> {
    let rows = x.rows()?;
    job.long(py, |cx| {
        let table = rows.table(None, Some(&targets.labels), cx)?;
        let data = targets.dataset(table, None)?;
        settings.trainer(data.scale())?.start(&data, cx).map(Ranker)
    })
}

/// Teaches a model more rows. Tells whether its thresholds and its held-out metrics have changed.
#[pyfunction]
pub fn update(
    ranker: &Bound<'_, Ranker>,
    mut x: Features<'_>,
    targets: Targets,
    revise_items: bool,
    job: Job,
) -> PyResult<bool> {
    let in_use = |_| PyRuntimeError::new_err("another thread is using this model; guard it with a lock");
    let (py, rows, mut ranker) = (ranker.py(), x.rows()?, ranker.try_borrow_mut().map_err(in_use)?);
    let (is_brief, ranker) = (rows.count() <= FEW_ROWS, &mut ranker.0);
    let work = |cx: &Context| {
        let updater = Updater::new(ranker)?;
        let mut updater = if revise_items { updater.revise_items()? } else { updater };
        let table = rows.table(Some(updater.ranker().schema()), None, cx)?;
        updater.learn(&targets.dataset(table, Some(updater.ranker()))?, cx)?;
        Ok(updater.finish(cx).metrics.is_some())
    };
    if is_brief { job.brief(py, work) } else { job.long(py, work) }
}

/// The best items for a user, or for a visitor without a name.
#[pyfunction]
pub fn recommend(py: Python<'_>, ranker: &Ranker, user: Option<&str>, wanted: Wanted) -> PyResult<Recommended> {
    Job::default().brief(py, |cx| {
        let (items, predictions) = wanted.with(|list| ranker.0.recommend_with(user, list, cx))?;
        let chances = predictions.probabilities().ok().zip(predictions.expected().ok());
        Ok((items.into_iter().map(str::to_owned).collect(), predictions.ranks(), chances))
    })
}

/// The items that are most like one, and their similarities.
#[pyfunction]
pub fn similar_items(py: Python<'_>, ranker: &Ranker, item: &str, wanted: Wanted) -> PyResult<(Vec<String>, Vec<f64>)> {
    Job::default().brief(py, |cx| {
        let similar = wanted.with(|list| ranker.0.similar_items(item, list, cx))?;
        Ok(similar.into_iter().map(|(item, similarity)| (item.to_owned(), similarity)).unzip())
    })
}
