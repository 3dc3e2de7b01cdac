//! Trains networks for a fixed time, or on all folds in step until their held-out error stops falling.

use rayon::prelude::*;

use super::descent::{Descent, Snapshot};
use super::inputs::{Encoded, Inputs};
use super::model::{MlpModel, Pass};
use super::rows::{EncodedRows, batches};
use super::settings::Settings;
use crate::model::{BATCH, Fold, Model, Trial};
use crate::numeric::questions::row_squared_error;
use crate::numeric::thresholds::{self, write_margins};
use crate::params::Params;
use crate::{Context, Error, Extended, Message, Result};

/// Trains each network on all rows, for so many `steps`.
pub(super) fn fit(data: &EncodedRows<'_>, settings: &Settings, steps: usize, cx: &Context) -> Result<MlpModel> {
    let (stage, in_epoch) =
        (cx.stage("training", settings.networks * steps), settings.steps_in_epoch(data.examples.rows()));
    let train = |network: usize| {
        let mut descent = Descent::new(data, &data.examples, settings, cx.rng(network as u64));
        for stride in (0..steps).step_by(in_epoch).map(|done| in_epoch.min(steps - done)) {
            descent.advance(stride, cx)?;
            stage.advance(stride)?;
        }
        Ok(descent.snapshot())
    };
    join(data.statistics.inputs.clone(), (0..settings.networks).into_par_iter().map(train).collect::<Result<_>>()?)
}

/// All folds stop at the same step, so that no fold's margins are flattered by a choice made on them alone.
pub(super) fn cross_fit<'a>(
    data: &EncodedRows<'a>,
    folds: &[Fold<'a>],
    params: &Params,
    cx: &Context,
) -> Result<Trial<'a>> {
    let (settings, inputs) = (Settings::new(params), &data.statistics.inputs);
    let judges: Vec<Judge<'_>> =
        folds.par_iter().map(|fold| Judge::new(fold.held_out, inputs, cx)).collect::<Result<_>>()?;
    let own: Vec<_> = folds.par_iter().map(|fold| data.of_fold(fold.train.features(), cx)).collect::<Result<_>>()?;
    let start = |at: usize| {
        let fold = at / settings.networks;
        Descent::new(own[fold].as_ref().unwrap_or(data), &folds[fold].train, &settings, cx.rng(at as u64))
    };
    let mut descents: Vec<Descent<'_>> = (0..folds.len() * settings.networks).into_par_iter().map(start).collect();

    let in_epoch = settings.steps_in_epoch(folds[0].train.rows());
    let (limit, mut done) = (settings.epochs * in_epoch, 0);
    let stage = cx.stage("training", limit);
    let mut best = Best { error: f64::INFINITY, steps: 0, snapshots: Vec::new(), margins: Vec::new() };
    let patience = in_epoch.max(200);
    while done < limit && done < (1.6 * best.steps as f64) as usize + patience {
        // The average of the weights changes ever more slowly, so it is judged ever more rarely.
        let steps = (done / 10).max(in_epoch / 4).max(8).min(limit - done);
        let advance = |descent: &mut Descent<'_>| descent.advance(steps, cx).map(|()| descent.snapshot());
        let snapshots: Vec<Snapshot> = descents.par_iter_mut().map(advance).collect::<Result<_>>()?;
        let verdicts =
            judges.par_iter().zip(snapshots.par_chunks(settings.networks)).map(|(judge, own)| judge.verdict(own, cx));
        let (errors, margins): (Vec<f64>, Vec<Vec<f64>>) = verdicts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let error = errors.iter().sum::<f64>();
        done += steps;
        if error < best.error {
            best = Best { error, steps: done, snapshots, margins };
        }
        stage.advance(steps)?;
    }
    let model = join(inputs.clone(), best.snapshots)?;
    let params = params.with("epochs", best.steps.div_ceil(in_epoch))?;
    // A refit has as many networks as the folds' average would, within reason.
    let refit = folds[0].needs_refit.then(|| Settings { networks: settings.networks * folds.len().min(3), ..settings });
    let examples = data.examples;
    let finish = move |cx: &Context| -> Result<Box<dyn Model>> {
        Ok(Box::new(
            refit.map_or(Ok(model), |settings| fit(&EncodedRows::new(examples, cx)?, &settings, best.steps, cx))?,
        ))
    };
    Ok(Trial { params, margins: best.margins.concat(), finish: Box::new(finish) })
}

struct Best {
    error: f64,
    steps: usize,
    snapshots: Vec<Snapshot>,
    margins: Vec<Vec<f64>>,
}

/// The held-out rows of one fold.
struct Judge<'a> {
    examples: Extended<'a>,
    batches: Vec<Encoded>,
}

impl<'a> Judge<'a> {
    fn new(examples: Extended<'a>, inputs: &Inputs, cx: &Context) -> Result<Self> {
        let encode = |batch| {
            let mut encoded = Encoded::default();
            inputs.encode(batch, &mut encoded);
            cx.check().map(|()| encoded)
        };
        Ok(Self { examples, batches: batches(examples.features()).map(encode).collect::<Result<_>>()? })
    }

    /// The weighted squared error of the answers' probabilities, which is steadier than the cost, and the margins.
    fn verdict(&self, snapshots: &[Snapshot], cx: &Context) -> Result<(f64, Vec<f64>)> {
        let (cuts, thresholds) = (self.examples.cuts(), mean_thresholds(snapshots));
        let (mut scores, mut pass) = (vec![0.0; self.examples.rows()], Pass::default());
        for (batch, scores) in self.batches.iter().zip(scores.chunks_mut(BATCH)) {
            for (network, _) in snapshots {
                network.run(batch, &mut pass);
                scores
                    .iter_mut()
                    .zip(&pass.scores)
                    .for_each(|(mean, &own)| *mean += f64::from(own) / snapshots.len() as f64);
            }
            cx.check()?;
        }
        let mut margins = vec![0.0; scores.len() * cuts];
        write_margins(scores, &thresholds, &mut margins);
        let Self { examples, .. } = self;
        let error = |(row, own)| examples.weight(row) * row_squared_error(own, examples.steps(row), examples.rank(row));
        Ok((margins.chunks_exact(cuts).enumerate().map(error).sum(), margins))
    }
}

fn mean_thresholds(snapshots: &[Snapshot]) -> Vec<f64> {
    thresholds::average(snapshots.iter().map(|(_, thresholds)| &thresholds[..]))
}

fn join(inputs: Inputs, snapshots: Vec<Snapshot>) -> Result<MlpModel> {
    let is_finite = |(network, thresholds): &Snapshot| {
        network.tensors().flatten().all(|value| value.is_finite()) && thresholds.iter().all(|value| value.is_finite())
    };
    if snapshots.is_empty() || !snapshots.iter().all(is_finite) {
        return Err(Error::input(Message::new("the network's weights overflowed; lower ").setting("learning_rate")));
    }
    let thresholds = mean_thresholds(&snapshots);
    Ok(MlpModel { inputs, networks: snapshots.into_iter().map(|(network, _)| network.rounded()).collect(), thresholds })
}
