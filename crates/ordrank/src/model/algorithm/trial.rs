//! Out-of-fold margins: what one setting of a learner says of rows that it did not see.

use rayon::prelude::*;

use super::Algorithm;
use crate::cost::cost_of_scores;
use crate::model::{Model, margins_of, score};
use crate::params::Params;
use crate::{Context, Error, Extended, Message, Result, Rule};

/// From this many rows on, one hold-out is as telling as several folds.
pub(crate) const LARGE: usize = 100_000;

/// Rows to train on, and rows to judge by. Where a column is scored, each fold has its own table of the same rows.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    pub train: Extended<'a>,
    pub held_out: Extended<'a>,
    /// Whether the folds' models lack rows that matter, such as the latest, and so cannot serve as the final model.
    pub needs_refit: bool,
}

/// Makes the final model of a [`Trial`]: a fit on all rows, or the folds' models joined.
pub(crate) type Finish<'a> = Box<dyn FnOnce(&Context) -> Result<Box<dyn Model>> + Send + 'a>;

/// One setting of a learner, tried on every fold.
pub(crate) struct Trial<'a> {
    /// With whatever the folds have settled, such as the number of rounds.
    pub params: Params,
    /// K−1 for each held-out row, fold after fold.
    pub margins: Vec<f64>,
    pub finish: Finish<'a>,
}

impl<'a> Trial<'a> {
    /// A trial that finishes with one plain fit on all rows.
    pub(crate) fn refitting(
        algorithm: &'a (impl Algorithm + ?Sized),
        examples: Extended<'a>,
        params: Params,
        margins: Vec<f64>,
    ) -> Self {
        Self { params: params.clone(), margins, finish: Box::new(move |cx| algorithm.fit(&examples, &params, cx)) }
    }
}

/// Fits every candidate on every fold, each from scratch.
pub(crate) fn cross_fit_plainly<'a>(
    algorithm: &'a (impl Algorithm + ?Sized),
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    candidates: &[Params],
    cx: &Context,
) -> Result<Vec<Trial<'a>>> {
    let (stage, silent) = (cx.stage("fitting folds", candidates.len() * folds.len()), cx.silent());
    let held_out_margins = |params: &Params, fold: &Fold<'_>| {
        let model = algorithm.fit(&fold.train, params, &silent)?;
        let margins = margins_of(&*model, fold.held_out.features(), examples.cuts(), cx)?;
        stage.advance(1).map(|()| margins)
    };
    let trial = |params: &Params| {
        let margins: Vec<Vec<f64>> =
            folds.par_iter().map(|fold| held_out_margins(params, fold)).collect::<Result<_>>()?;
        Ok(Trial::refitting(algorithm, examples, params.clone(), margins.concat()))
    };
    candidates.par_iter().map(trial).collect()
}

/// Each held-out row, as its examples and its position in them, in the order of [`Trial::margins`].
pub(crate) fn held_out_rows<'f, 'a>(folds: &'f [Fold<'a>]) -> impl Iterator<Item = (&'f Extended<'a>, usize)> + Clone {
    folds.iter().flat_map(|fold| (0..fold.held_out.rows()).map(move |row| (&fold.held_out, row)))
}

/// The weighted mean cost of counting the yeses in `margins`; for kappa, 1 − κ of their scores.
pub(crate) fn held_out_cost(folds: &[Fold<'_>], margins: &[f64]) -> f64 {
    let cuts = folds[0].held_out.cuts();
    let rows = held_out_rows(folds).zip(margins.chunks(cuts));
    if folds[0].held_out.targets().is_for_kappa {
        let rows = rows.map(|((examples, row), own)| (score(own, None), examples.rank(row), examples.weight(row)));
        return cost_of_scores(rows.collect(), cuts + 1);
    }
    let (mut paid, mut total) = (0.0, 0.0);
    for ((examples, row), margins) in rows {
        paid += examples.weight(row) * examples.costs(row)[Rule::Count.decode(margins)];
        total += examples.weight(row);
    }
    paid / total
}

/// The error for work that `folds = 0` rules out.
pub(crate) fn needs_folds(work: &str) -> Error {
    let problem =
        Message::new(format!("{work} needs held-out rows, and there are none with ")).setting_to("folds", [0]);
    Error::input(problem.text("; train with folds"))
}
