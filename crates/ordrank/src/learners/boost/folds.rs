//! Boosts all folds side by side, and stops when their pooled held-out loss no longer falls.

use rayon::prelude::*;

use super::bins::Bins;
use super::booster::{self, Booster};
use super::forest::Forest;
use super::model::BoostModel;
use super::predictor::{Predictor, write_margins};
use super::settings::{Settings, with_leaves_for};
use crate::model::{BATCH, Fold, Trial};
use crate::numeric::questions::row_loss;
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
    held_out: Extended<'a>,
    planes: usize,
    scores: Vec<f64>,
}

/// One fold after some number of rounds.
struct Snapshot {
    thresholds: Vec<f64>,
    margins: Vec<f64>,
    loss: f64,
}

impl Run<'_> {
    fn advance_to(&mut self, rounds: usize, cx: &Context) -> Result<Snapshot> {
        let (done, held_out, planes) = (self.booster.trees.len(), self.held_out, self.planes);
        (done..rounds).try_for_each(|_| self.booster.round(cx))?;
        let (predictor, thresholds) = (Predictor::new(&self.booster.trees[done..], planes), &self.booster.thresholds);
        let mut margins = vec![0.0; held_out.rows() * thresholds.len()];
        let judge = |(batch, (scores, margins)): (usize, (&mut [f64], &mut [f64]))| {
            let rows = batch * BATCH..batch * BATCH + scores.len() / planes;
            predictor.add_scores(held_out.features().slice(rows.clone()), scores);
            write_margins(scores, planes, thresholds, margins);
            let loss = |(row, margins)| held_out.weight(row) * row_loss(margins, held_out.steps(row), held_out.rank(row));
            rows.zip(margins.chunks_exact(thresholds.len())).map(loss).sum()
        };
        let batches = self.scores.par_chunks_mut(BATCH * planes).zip(margins.par_chunks_mut(BATCH * thresholds.len()));
        let losses: Vec<f64> = batches.enumerate().map(judge).collect();
        Ok(Snapshot { thresholds: thresholds.clone(), margins, loss: losses.iter().sum() })
    }
}

pub(super) fn cross_fit<'a>(
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    params: &Params,
    cx: &Context,
) -> Result<Trial<'a>> {
    let params = with_leaves_for(&examples, params)?;
    let settings = Settings::new(&params, &examples)?;
    let bins = Bins::new(&examples, &settings, cx)?;
    let planes = if settings.joint { examples.cuts() } else { 1 };
    let threads = rayon::current_num_threads() / folds.len();
    let start = |(stream, fold): (usize, &Fold<'a>)| {
        let booster = Booster::new(&fold.train, &bins, &settings, stream as u64, threads, cx)?;
        Ok(Run { booster, held_out: fold.held_out, planes, scores: vec![0.0; fold.held_out.rows() * planes] })
    };
    let mut runs: Vec<Run<'_>> = folds.par_iter().enumerate().map(start).collect::<Result<_>>()?;
    let fixed = params.is_set("rounds");
    let (rounds, snapshots) = if fixed {
        advance_all(&mut runs, params.whole("rounds"), cx)?
    } else {
        advance_while_improving(&mut runs, cx)?
    };

    let margins = snapshots.iter().flat_map(|snapshot| &snapshot.margins).copied().collect();
    let forest = |(run, snapshot): (Run<'_>, Snapshot)| {
        let trees = run.booster.trees.into_iter().take(rounds).collect();
        Forest { joint: settings.joint, thresholds: snapshot.thresholds, trees }
    };
    let forests: Vec<Forest> = runs.into_iter().zip(snapshots).map(forest).collect();
    let saw_all_rows = folds[0].train.rows() == examples.rows();
    let kept = (saw_all_rows || (!fixed && !folds[0].needs_refit && folds.len() >= FOLDS_TO_AVERAGE))
        .then(|| Forest::average(forests));
    let finish = move |cx: &Context| {
        let forest = kept.map_or_else(|| booster::fit(&examples, &bins, &settings, rounds, cx), Ok)?;
        Ok(BoostModel::trained(forest, cx))
    };
    Ok(Trial { params: params.with("rounds", rounds)?, margins, finish: Box::new(finish) })
}

fn advance(runs: &mut [Run<'_>], rounds: usize, cx: &Context) -> Result<Vec<Snapshot>> {
    runs.par_iter_mut().with_max_len(1).map(|run| run.advance_to(rounds, cx)).collect()
}

fn advance_all(runs: &mut [Run<'_>], rounds: usize, cx: &Context) -> Result<(usize, Vec<Snapshot>)> {
    let stage = cx.stage("boosting folds", rounds);
    for done in (STRIDE..rounds).step_by(STRIDE) {
        advance(runs, done, cx)?;
        stage.advance(STRIDE)?;
    }
    Ok((rounds, advance(runs, rounds, cx)?))
}

/// The best number of rounds, and the folds as they were then.
fn advance_while_improving(runs: &mut [Run<'_>], cx: &Context) -> Result<(usize, Vec<Snapshot>)> {
    let stage = cx.stage("boosting folds", MOST_ROUNDS);
    let (mut best, mut lowest) = ((0, Vec::new()), f64::INFINITY);
    let (mut progressed_at, mut to_beat) = (0, f64::INFINITY);
    for rounds in (STRIDE..=MOST_ROUNDS).step_by(STRIDE) {
        let snapshots = advance(runs, rounds, cx)?;
        stage.advance(STRIDE)?;
        let loss: f64 = snapshots.iter().map(|snapshot| snapshot.loss).sum();
        if loss < lowest || rounds == STRIDE {
            (best, lowest) = ((rounds, snapshots), loss);
        }
        if loss < to_beat {
            (progressed_at, to_beat) = (rounds, loss * (1.0 - PROGRESS));
        } else if rounds >= progressed_at + PATIENCE {
            break;
        }
    }
    Ok(best)
}
