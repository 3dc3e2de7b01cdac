//! Boosts all folds side by side, and stops when their pooled held-out loss no longer falls.

use rayon::prelude::*;

use super::bins::Bins;
use super::booster::{self, Booster};
use super::forest::Forest;
use super::model::BoostModel;
use super::predictor::{Predictor, write_margins};
use super::settings::{Settings, with_leaves_for};
use crate::model::{BATCH, Fold, Trial, margins_of};
use crate::numeric::questions::logistic_loss;
use crate::params::Params;
use crate::{Context, Extended, Result};

/// The rounds between two looks at the held-out loss.
const STRIDE: usize = 10;
const MOST_ROUNDS: usize = 2000;
/// Boosting goes on while the loss has fallen by this share within [`PATIENCE`] rounds.
const PROGRESS: f64 = 5e-4;
const PATIENCE: usize = 40;
/// With fewer folds, each has seen too few of the rows for their average to stand in for a fit on all.
const FOLDS_TO_AVERAGE: usize = 4;

/// One fold's booster, with what its trees so far say of the held-out rows.
struct Run<'a> {
    booster: Booster<'a>,
    fold: Fold<'a>,
    /// The weight of each held-out row's noes, and of its yeses, in each band.
    answers: [Vec<f64>; 2],
    scores: Vec<f64>,
}

/// One fold after some number of rounds.
struct Snapshot {
    thresholds: Vec<f64>,
    loss: f64,
    /// The weight of the held-out questions that are answered wrongly.
    errors: f64,
}

impl<'a> Run<'a> {
    fn new(booster: Booster<'a>, fold: Fold<'a>) -> Self {
        let (held_out, bands) = (&fold.held_out, &booster.bands);
        let of_row = |row| {
            bands
                .answers(held_out, row)
                .map(move |steps| <(f64, f64)>::from(steps.map(|step| step * held_out.weight(row))))
        };
        let answers = (0..held_out.rows()).flat_map(of_row).collect::<(Vec<f64>, Vec<f64>)>().into();
        Self { scores: vec![0.0; held_out.rows() * bands.planes()], answers, booster, fold }
    }

    fn advance_to(&mut self, rounds: usize, cx: &Context) -> Result<Snapshot> {
        let (done, planes) = (self.booster.trees.len(), self.booster.bands.planes());
        (done..rounds).try_for_each(|_| self.booster.round(cx))?;
        let (predictor, thresholds) = (Predictor::new(&self.booster.trees[done..], planes), &self.booster.thresholds);
        let judge = |(batch, scores): (usize, &mut [f64])| {
            let rows = batch * BATCH..batch * BATCH + scores.len() / planes;
            let mut margins = vec![0.0; rows.len() * thresholds.len()];
            predictor.add_scores(self.fold.held_out.features().slice(rows.clone()), scores);
            write_margins(scores, planes, thresholds, &mut margins);
            let [noes, yeses] = self.answers.each_ref().map(|weights| &weights[rows.start * thresholds.len()..]);
            let wrong = |(&margin, (no, yes)): (&f64, (&f64, &f64))| if margin > 0.0 { *no } else { *yes };
            [logistic_loss(&margins, [noes, yeses]), margins.iter().zip(noes.iter().zip(yeses)).map(wrong).sum()]
        };
        let batches: Vec<[f64; 2]> = self.scores.par_chunks_mut(BATCH * planes).enumerate().map(judge).collect();
        let [loss, errors] = [0, 1].map(|which| batches.iter().map(|batch| batch[which]).sum());
        Ok(Snapshot { thresholds: thresholds.clone(), loss, errors })
    }

    /// The forest of so many `rounds`, and its margins on the held-out rows.
    fn finish(self, rounds: usize, thresholds: Vec<f64>, joint: bool, cx: &Context) -> Result<(Forest, Vec<f64>)> {
        let (Booster { bands, mut trees, .. }, held_out) = (self.booster, self.fold.held_out);
        trees.truncate(rounds);
        let model = BoostModel::new(bands.unfold(Forest { joint, thresholds, trees }, &self.fold.train));
        let margins = margins_of(&model, held_out.features(), held_out.cuts(), cx)?;
        Ok((model.forest, margins))
    }
}

pub(super) fn cross_fit<'a>(
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    params: &Params,
    cx: &Context,
) -> Result<Trial<'a>> {
    let params = with_leaves_for(&examples, params)?;
    let mut settings = Settings::new(&params, &examples)?;
    let bins = Bins::new(&examples, &settings, cx)?;
    let fixed = params.is_set("rounds").then(|| params.whole("rounds"));
    let Boosted { rounds, forests, margins } = loop {
        match boost_folds(folds, &bins, &settings, fixed, cx)? {
            Some(boosted) => break boosted,
            None => settings = settings.with_narrower_bands(),
        }
    };
    let saw_all_rows = folds[0].train.rows() == examples.rows();
    let kept = (saw_all_rows || (fixed.is_none() && !folds[0].needs_refit && folds.len() >= FOLDS_TO_AVERAGE))
        .then(|| Forest::average(forests));
    let finish = move |cx: &Context| {
        let forest = kept.map_or_else(|| booster::fit(&examples, &bins, &settings, rounds, cx), Ok)?;
        Ok(BoostModel::trained(forest, cx))
    };
    Ok(Trial { params: params.with("rounds", rounds)?, margins, finish: Box::new(finish) })
}

/// The chosen number of rounds, each fold's forest then, and their held-out margins.
struct Boosted {
    rounds: usize,
    forests: Vec<Forest>,
    margins: Vec<f64>,
}

/// Boosts for the `fixed` or the best number of rounds. `None` if the bands turn out too wide.
fn boost_folds(
    folds: &[Fold<'_>],
    bins: &Bins,
    settings: &Settings,
    fixed: Option<usize>,
    cx: &Context,
) -> Result<Option<Boosted>> {
    let threads = rayon::current_num_threads() / folds.len();
    let start = |stream: usize| {
        Ok(Run::new(Booster::new(&folds[stream].train, bins, settings, stream as u64, threads, cx)?, folds[stream]))
    };
    let mut runs: Vec<Run<'_>> = (0..folds.len()).into_par_iter().map(start).collect::<Result<_>>()?;
    let band_weight = |run: &Run<'_>| run.answers.iter().flatten().sum::<f64>() / run.booster.bands.count() as f64;
    let band_weight: f64 = runs.iter().map(band_weight).sum();
    let most = fixed.unwrap_or(MOST_ROUNDS);
    let stage = cx.stage("boosting folds", most);
    let (mut best, mut lowest) = ((0, Vec::new()), f64::INFINITY);
    let (mut progressed_at, mut to_beat) = (0, f64::INFINITY);
    for rounds in (STRIDE..most).step_by(STRIDE).chain([most]) {
        let snapshots: Vec<Snapshot> =
            runs.par_iter_mut().with_max_len(1).map(|run| run.advance_to(rounds, cx)).collect::<Result<_>>()?;
        stage.advance(STRIDE)?;
        let error = snapshots.iter().map(|snapshot| snapshot.errors).sum::<f64>() / band_weight;
        if runs.iter().any(|run| run.booster.bands.are_too_wide(error)) {
            return Ok(None);
        }
        let loss: f64 = snapshots.iter().map(|snapshot| snapshot.loss).sum();
        if loss < lowest || best.0 == 0 || fixed.is_some() {
            (best, lowest) = ((rounds, snapshots), loss);
        }
        if loss < to_beat {
            (progressed_at, to_beat) = (rounds, loss * (1.0 - PROGRESS));
        } else if rounds >= progressed_at + PATIENCE && fixed.is_none() {
            break;
        }
    }
    let (rounds, snapshots) = best;
    let finish = |(run, snapshot): (Run<'_>, Snapshot)| run.finish(rounds, snapshot.thresholds, settings.joint, cx);
    let (forests, margins): (Vec<Forest>, Vec<Vec<f64>>) =
        runs.into_par_iter().zip(snapshots).map(finish).collect::<Result<_>>()?;
    Ok(Some(Boosted { rounds, forests, margins: margins.concat() }))
}
