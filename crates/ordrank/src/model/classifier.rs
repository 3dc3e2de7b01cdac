//! The two traits through which any binary classifier becomes a ranker.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Context, Extended, Features, Result};

/// A binary learning algorithm. It is called once for each fold, and once for the final fit.
pub trait Learner: Send + Sync {
    /// Trains one classifier on all the questions of all the rows.
    fn fit(&self, examples: &Extended<'_>, cx: &Context) -> Result<Box<dyn Classifier>>;
}

/// A trained binary classifier g(x, k).
pub trait Classifier: Send + Sync {
    /// Writes K−1 finite margins for each row of `x`, row after row. A margin above zero is a yes.
    ///
    /// A row's margins must not depend on the other rows: large inputs come in batches, on several threads.
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()>;

    /// The thresholds θ, if every margin is s(x) − θₖ for one score s.
    fn thresholds(&self) -> Option<&[f64]> {
        None
    }
}

/// The rows that one call of [`Classifier::margins`] gets.
pub(crate) const BATCH: usize = 512;

/// The margins of all rows, on the current thread pool.
pub(crate) fn margins_of(
    classifier: &(impl Classifier + ?Sized),
    x: Features<'_>,
    cuts: usize,
    cx: &Context,
) -> Result<Vec<f64>> {
    Ok(margins_beside(classifier, x, cuts, cx, |_| ())?.0)
}

/// The same, and what `glance` says of each batch of rows while that is in the cache.
pub(crate) fn margins_beside<T: Send>(
    classifier: &(impl Classifier + ?Sized),
    x: Features<'_>,
    cuts: usize,
    cx: &Context,
    glance: impl Fn(Range<usize>) -> T + Sync,
) -> Result<(Vec<f64>, Vec<T>)> {
    let mut margins = vec![0.0; x.rows() * cuts];
    let answer = |(batch, out): (usize, &mut [f64])| {
        cx.check()?;
        let rows = batch * BATCH..batch * BATCH + out.len() / cuts;
        classifier.margins(x.slice(rows.clone()), out).map(|()| glance(rows))
    };
    // A single batch must not wake a pool.
    let seen = match x.rows() {
        ..=BATCH => vec![answer((0, &mut margins))?],
        _ => margins.par_chunks_mut(BATCH * cuts).enumerate().map(answer).collect::<Result<_>>()?,
    };
    Ok((margins, seen))
}

/// The score behind a row's margins; where the model has no single score, their mean.
pub(crate) fn score(margins: &[f64], thresholds: Option<&[f64]>) -> f64 {
    match thresholds {
        Some(thresholds) => margins[thresholds.len() / 2] + thresholds[thresholds.len() / 2],
        None => margins.iter().sum::<f64>() / margins.len() as f64,
    }
}
