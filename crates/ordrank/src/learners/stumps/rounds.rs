//! Runs a booster of a score and thresholds, and chooses its `rounds` from out-of-fold margins in one pass.

use rayon::prelude::*;

use crate::model::{Algorithm, Fold, Model, Trial, cross_fit_plainly, held_out_cost};
use crate::numeric::thresholds::write_margins;
use crate::params::Params;
use crate::{Context, Extended, Features, Result};

/// A fit that goes on one round at a time.
pub(crate) trait Booster: Send {
    /// Runs one round; false, with nothing changed, if there is no more to gain.
    fn round(&mut self) -> bool;

    /// Adds to `scores` what the terms of the score after the first `known` give, and returns the number of terms.
    fn add_scores(&self, known: usize, x: Features<'_>, scores: &mut [f64]) -> usize;

    fn thresholds(&self) -> &[f64];

    fn into_model(self: Box<Self>) -> Box<dyn Model>;
}

/// Sets up a [`Booster`] on some rows.
pub(crate) type Start = for<'a> fn(&Extended<'a>, &Params, &Context) -> Result<Box<dyn Booster + 'a>>;

/// One plain fit.
pub(crate) fn fit(start: Start, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
    let (mut booster, rounds) = (start(examples, params, cx)?, params.whole("rounds"));
    let stage = cx.stage("boosting", rounds);
    for _ in (0..rounds).take_while(|_| booster.round()) {
        stage.advance(1)?;
    }
    Ok(booster.into_model())
}

/// A trial for each candidate. Where `rounds` is unset, it becomes the best number up to `most`.
pub(crate) fn cross_fit<'a>(
    algorithm: &'a impl Algorithm,
    (start, most): (Start, usize),
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    candidates: &[Params],
    cx: &Context,
) -> Result<Vec<Trial<'a>>> {
    if candidates.iter().all(|params| params.is_set("rounds")) {
        return cross_fit_plainly(algorithm, examples, folds, candidates, cx);
    }
    let trial = |params: &Params| {
        let (rounds, margins) = best_rounds(start, most, folds, params, cx)?;
        Ok(Trial::refitting(algorithm, examples, params.with("rounds", rounds)?, margins))
    };
    candidates.iter().map(trial).collect()
}

/// One fold's booster, with the scores of its held-out rows.
struct Runner<'a> {
    booster: Box<dyn Booster + 'a>,
    held_out: Features<'a>,
    terms: usize,
    scores: Vec<f64>,
}

/// Advances the folds together, until their cost has long stopped falling.
fn best_rounds(
    start: Start,
    most: usize,
    folds: &[Fold<'_>],
    params: &Params,
    cx: &Context,
) -> Result<(usize, Vec<f64>)> {
    let (stage, silent, cuts) =
        (cx.stage("choosing the rounds", most * folds.len()), cx.silent(), folds[0].train.cuts());
    let runners = folds.par_iter().map(|fold| {
        let (held_out, scores) = (fold.held_out.features(), vec![0.0; fold.held_out.rows()]);
        Ok(Runner { booster: start(&fold.train, params, &silent)?, held_out, terms: 0, scores })
    });
    let mut runners: Vec<Runner<'_>> = runners.collect::<Result<_>>()?;
    let (mut done, mut best, mut least_cost) = (0, (0, Vec::new()), f64::INFINITY);
    // A booster gains about as much from each doubling of its rounds, so both the steps and the patience grow.
    while done < most.min(3 * best.0 + 50 * cuts.clamp(2, 10)) {
        let step = (done / 4).max(4).min(most - done);
        let advance = |runner: &mut Runner<'_>| {
            for _ in (0..step).take_while(|_| runner.booster.round()) {
                stage.advance(1)?;
            }
            runner.terms = runner.booster.add_scores(runner.terms, runner.held_out, &mut runner.scores);
            let mut margins = vec![0.0; runner.scores.len() * cuts];
            write_margins(runner.scores.iter().copied(), runner.booster.thresholds(), &mut margins);
            cx.check().map(|()| margins)
        };
        let margins = runners.par_iter_mut().map(advance).collect::<Result<Vec<_>>>()?.concat();
        done += step;
        let cost = held_out_cost(folds, &margins);
        if cost < least_cost || best.0 == 0 {
            (best, least_cost) = ((done, margins), cost);
        }
    }
    Ok(best)
}
