//! Progressive validation: an online learner predicts each row before learning it, so every row is a held-out one.

use serde::{Deserialize, Serialize};

use super::{Calibration, HeldOut};
use crate::error::intact;
use crate::extended::Targets;
use crate::format::packed;
use crate::metrics::{Case, Observation, Tally};
use crate::{Cost, Extended, Metrics, Result, Rule, Scale};

/// The margins that are kept for the calibration, within [`KEPT_ROWS`].
const KEPT_QUESTIONS: usize = 16_000;
const KEPT_ROWS: [usize; 2] = [500, 4000];
/// The calibration is renewed each time that the stream has grown by about an eighth, and at least this often.
const LONGEST_WAIT: usize = 1 << 18;

#[derive(Serialize, Deserialize)]
pub(crate) struct Progressive {
    /// Of all rows so far.
    tally: Tally,
    /// The rows that it takes to improve on the calibration that the model came with.
    least_rows: usize,
    /// The latest rows, which say most about the model as it now is.
    #[serde(with = "packed")]
    margins: Vec<f32>,
    #[serde(with = "packed")]
    ranks: Vec<u16>,
    #[serde(with = "packed")]
    frequencies: Vec<f64>,
    /// The ranked probability score and the log loss of the rows behind the latest calibration.
    forecasts: Option<(f64, f64)>,
    /// Under kappa, how those rows did. The decision comes with the calibration, so the sums of all rows cannot tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by_kappa: Option<Metrics>,
}

impl Progressive {
    /// For a model whose calibration rests on `calibrated_rows`.
    pub(crate) fn new(scale: &Scale, calibrated_rows: usize) -> Self {
        Self {
            tally: Tally::new(scale.labels()),
            least_rows: (2 * calibrated_rows).min(kept_rows(scale)),
            margins: Vec::new(),
            ranks: Vec::new(),
            frequencies: Vec::new(),
            forecasts: None,
            by_kappa: None,
        }
    }

    /// Counts rows, with the margins that each had before it was learned. Gives a new calibration if one is due,
    /// which depends on the rows alone and not on how they were cut into batches.
    pub(crate) fn add(&mut self, examples: &Extended<'_>, margins: &[f64], scale: &Scale) -> Option<Calibration> {
        let (before, kept, cuts) = (self.tally.rows(), kept_rows(scale), examples.cuts());
        tally_rows(&mut self.tally, examples, margins, None);
        self.margins.extend(margins.iter().map(|margin| margin.clamp(-1e38, 1e38) as f32));
        self.ranks.extend((0..examples.rows()).map(|row| examples.rank(row) as u16));
        self.frequencies.extend((0..examples.rows()).map(|row| examples.frequency(row)));

        let rows = self.tally.rows();
        let due = rows - rows % (1 << rows.ilog2().saturating_sub(3)).min(LONGEST_WAIT);
        let calibration = (due > before && due >= self.least_rows).then(|| {
            // The first half of a stream met a model that had hardly begun.
            let end = self.ranks.len() - (rows - due);
            self.calibrate(end.saturating_sub(kept.min(due.div_ceil(2)))..end, scale, examples.targets())
        });
        let old = self.ranks.len().saturating_sub(kept);
        self.margins = self.margins.split_off(old * cuts);
        (self.ranks, self.frequencies) = (self.ranks.split_off(old), self.frequencies.split_off(old));
        calibration
    }

    /// Under kappa there are none before the first calibration.
    pub(crate) fn metrics(&self, is_for_kappa: bool) -> Option<Metrics> {
        let (rps, log_loss) = self.forecasts.unzip();
        if is_for_kappa { self.by_kappa.clone() } else { Some(Metrics { rps, log_loss, ..finish(self.tally.clone()) }) }
    }

    /// Checks what was loaded.
    pub(crate) fn validate(&self, scale: &Scale) -> Result<()> {
        let rows = self.ranks.len();
        let sized = self.margins.len() == rows * (scale.ranks() - 1) && self.frequencies.len() == rows;
        let sound = self.margins.iter().all(|margin| margin.is_finite())
            && self.ranks.iter().all(|&rank| usize::from(rank) < scale.ranks())
            && self.frequencies.iter().all(|weight| weight.is_finite() && *weight >= 0.0);
        let is_square =
            |cells: &[Vec<f64>]| cells.len() == scale.ranks() && cells.iter().all(|row| row.len() == cells.len());
        let sound = sound && self.by_kappa.iter().all(|own| own.labels == scale.labels() && is_square(&own.confusion));
        intact(sized && sound && self.tally.fits(scale.labels()), "its latest predictions do not fit its scale")
    }

    fn calibrate(&mut self, rows: std::ops::Range<usize>, scale: &Scale, targets: &Targets<'_>) -> Calibration {
        let cuts = scale.ranks() - 1;
        let margins: Vec<f64> = self.margins[rows.start * cuts..rows.end * cuts].iter().map(|&m| m.into()).collect();
        let (ranks, frequencies) = (&self.ranks[rows.clone()], &self.frequencies[rows]);
        // A rank that has not come yet still may, so all share one more row.
        let mean_weight = frequencies.iter().sum::<f64>() / ranks.len() as f64;
        let mut shares = vec![1.0 / scale.ranks() as f64; scale.ranks()];
        for (&rank, &frequency) in ranks.iter().zip(frequencies) {
            shares[usize::from(rank)] += frequency / mean_weight;
        }
        shares.iter_mut().for_each(|share| *share /= (ranks.len() + 1) as f64);
        let observations = &vec![Observation::Cases(1.0); ranks.len()];
        let rank_weights = targets.is_for_kappa.then(|| targets.rank_weights());
        let held_out = HeldOut { margins: &margins, ranks, frequencies, observations, rank_weights };
        let calibration = Calibration::fit(&held_out, shares, true);

        let mut tally = Tally::new(scale.labels()).judging(targets.is_for_kappa, targets.is_for_kappa);
        let (mut probabilities, squares) = (vec![0.0; scale.ranks()], Cost::kappa().prices(scale).unwrap_or_default());
        for ((margins, &rank), &weight) in margins.chunks(cuts).zip(ranks).zip(frequencies) {
            calibration.probabilities(margins, &mut probabilities);
            tally.add(&Case {
                truth: rank.into(),
                prediction: calibration.kappa.as_ref().map_or(0, |kappa| kappa.decide(&probabilities)),
                weight: weight * rank_weights.map_or(1.0, |weights| weights[usize::from(rank)] * targets.weight_unit()),
                observation: Observation::Cases(1.0),
                costs: &squares[usize::from(rank)],
                margins: None,
                probabilities: Some(&probabilities),
            });
        }
        let metrics = tally.finish();
        self.forecasts = metrics.rps.zip(metrics.log_loss);
        self.by_kappa = targets.is_for_kappa.then_some(metrics);
        calibration
    }
}

/// Adds rows with the margins that were predicted for them. Under kappa, a `calibration` decides them.
pub(crate) fn tally_rows(
    tally: &mut Tally,
    examples: &Extended<'_>,
    margins: &[f64],
    calibration: Option<&Calibration>,
) {
    let deciding =
        calibration.filter(|_| examples.targets().is_for_kappa).and_then(|own| Some((own, own.kappa.as_ref()?)));
    let mut probabilities = vec![0.0; examples.cuts() + 1];
    for (row, margins) in margins.chunks(examples.cuts()).enumerate() {
        let for_kappa = deciding.map(|(calibration, kappa)| {
            calibration.probabilities(margins, &mut probabilities);
            kappa.decide(&probabilities)
        });
        tally.add(&Case {
            truth: examples.rank(row),
            prediction: for_kappa.unwrap_or_else(|| Rule::Count.decode(margins)),
            weight: examples.weight(row) * examples.targets().weight_unit(),
            observation: Observation::Cases(1.0),
            costs: examples.costs(row),
            margins: Some(margins),
            probabilities: None,
        });
    }
}

/// Each row met another model, so together they bound the cost of none.
pub(crate) fn finish(tally: Tally) -> Metrics {
    Metrics { cost_upper_95: None, ..tally.finish() }
}

fn kept_rows(scale: &Scale) -> usize {
    (KEPT_QUESTIONS / (scale.ranks() - 1)).clamp(KEPT_ROWS[0], KEPT_ROWS[1])
}
