//! From margins to probabilities, by a logistic curve for each cut that is fitted on out-of-fold margins.

mod bars;
mod by_rank;
mod curves;
mod intervals;
mod kappa;
mod onnx;
mod own;

use serde::{Deserialize, Serialize};

pub(crate) use self::by_rank::{ByRank, Witness};
use self::curves::{Case, Sample};
use self::intervals::Intervals;
pub(crate) use self::intervals::OUT_OF_REACH;
pub(crate) use self::kappa::Kappa;
pub(crate) use self::own::Own;
use crate::context::side_by_side;
use crate::error::intact;
use crate::metrics::{MeanCost, Observation};
use crate::numeric::questions::sigmoids;
use crate::numeric::thresholds::nearest_rising;
use crate::numeric::vectors::{dot, mean};
use crate::{Result, Rule};

/// No rank is ever called impossible, so that the log loss stays finite.
const FLOOR: f64 = 1e-9;

/// A curve's inputs: a constant, the margin near zero, the margin further out, and the mean of the row's margins.
const TERMS: usize = 4;
type Curve = [f64; TERMS];
/// No input of a curve is further from zero.
const FARTHEST: f64 = 1e6;

/// Rows that a fit did not see.
pub(crate) struct HeldOut<'a> {
    /// K−1 for each row.
    pub margins: &'a [f64],
    /// The true rank of each row.
    pub ranks: &'a [u16],
    /// How often each row stands in the population: its own weight, without any balancing.
    pub frequencies: &'a [f64],
    /// What each row is independent of.
    pub observations: &'a [Observation],
    /// How much each rank counts toward kappa, unless all count alike.
    pub rank_weights: Option<&'a [f64]>,
}

/// The number of independent, equally weighted observations that some held-out `rows` amount to.
fn effective_size(held_out: &HeldOut<'_>, rows: impl Iterator<Item = usize>) -> f64 {
    let mut sample = MeanCost::default();
    rows.for_each(|row| sample.add(held_out.observations[row], held_out.frequencies[row], 0.0));
    Some(sample.effective_size()).filter(|size| size.is_finite()).unwrap_or(0.0)
}

/// Turns a row's margins into a probability for each rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// The typical size of a margin.
    unit: f64,
    curves: Vec<Curve>,
    /// The share of each rank in the training rows.
    shares: Vec<f64>,
    /// How much of `shares` is mixed in, which guards against curves that cross.
    caution: f64,
    pub(crate) intervals: Option<Intervals>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) by_rank: Option<ByRank>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kappa: Option<Kappa>,
    /// In place of the curves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) own: Option<Own>,
}

impl Calibration {
    /// Takes the margins for log-odds as they are.
    pub(crate) fn of_log_odds(shares: Vec<f64>) -> Self {
        let curves = vec![[0.0, 1.0, 1.0, 0.0]; shares.len() - 1];
        Self { unit: 1.0, curves, shares, caution: 0.0, intervals: None, by_rank: None, kappa: None, own: None }
    }

    /// Takes a model's own probabilities as they are.
    pub(crate) fn of_own(own: Own, shares: Vec<f64>) -> Self {
        Self { own: Some(own), ..Self::of_log_odds(shares) }
    }

    /// Fits the curves and the tables. `one_score` says that all margins of a row come from one score.
    pub(crate) fn fit(held_out: &HeldOut<'_>, shares: Vec<f64>, one_score: bool) -> Self {
        let sample = Sample::new(held_out, shares.len() - 1, one_score);
        let shared = sample.shared_curves();
        let curves = side_by_side(shared.len(), |k| sample.own_curve(k, &shared[k]));
        let mut calibration = Self { unit: sample.unit, curves, ..Self::of_log_odds(shares) };
        calibration.caution = calibration.best_caution(&sample);
        calibration.with_tables(held_out)
    }

    /// Adds what intervals, recalls and kappa need. They rest on the probabilities, whatever makes those.
    pub(crate) fn with_tables(self, held_out: &HeldOut<'_>) -> Self {
        let ranks = self.ranks();
        let kappa = Kappa::new(held_out.rank_weights.map_or_else(|| vec![1.0; ranks], <[f64]>::to_vec), &self.shares);
        let (mut probabilities, [mut highest, mut of_truth, mut expected]) =
            (vec![0.0; ranks], [const { Vec::new() }; 3]);
        for (margins, &truth) in held_out.margins.chunks(ranks - 1).zip(held_out.ranks) {
            self.probabilities(margins, &mut probabilities);
            highest.push(Intervals::highest_bar(&probabilities, truth.into(), Rule::Count.decode(margins)));
            of_truth.push(probabilities[usize::from(truth)]);
            expected.push(kappa.expected_rank(&probabilities));
        }
        Self {
            intervals: Some(Intervals::fit(held_out, &highest)),
            by_rank: Some(ByRank::fit(held_out, &of_truth, ranks)),
            kappa: Some(kappa.fit(held_out, &expected)),
            ..self
        }
    }

    /// Whether any training row had this rank.
    pub(crate) fn has_seen(&self, rank: usize) -> bool {
        self.shares[rank] > 0.0
    }

    /// The number of ranks.
    pub(crate) fn ranks(&self) -> usize {
        self.shares.len()
    }

    /// Writes K probabilities for one row's K−1 margins.
    pub(crate) fn probabilities(&self, margins: &[f64], out: &mut [f64]) {
        if let Some(own) = &self.own {
            return own.probabilities(margins, out);
        }
        let mean = mean(margins) / self.unit;
        for ((at_most, curve), margin) in out.iter_mut().zip(&self.curves).zip(margins) {
            *at_most = -dot(curve, &terms(margin / self.unit, mean));
        }
        let cuts = margins.len();
        sigmoids(&mut out[..cuts]);
        if !out[..cuts].is_sorted() {
            let pooled = nearest_rising(out[..cuts].iter().copied());
            out[..cuts].copy_from_slice(&pooled);
        }
        out[cuts] = 1.0;
        let (mut below, mut total) = (0.0, 0.0);
        for (probability, &share) in out.iter_mut().zip(&self.shares) {
            let step = *probability - std::mem::replace(&mut below, *probability);
            *probability =
                if share > 0.0 { (1.0 - self.caution) * step + (self.caution + 1e3 * FLOOR) * share } else { 0.0 }
                    .max(FLOOR);
            total += *probability;
        }
        out.iter_mut().for_each(|probability| *probability /= total);
    }

    /// Checks a loaded calibration against a scale of `ranks` ranks.
    pub(crate) fn validate(&self, ranks: usize) -> Result<()> {
        let sized = self.shares.len() == ranks && self.curves.len() + 1 == ranks;
        let fractions = self.shares.iter().chain([&self.caution]).all(|share| (0.0..=1.0).contains(share));
        let bounded = self.unit >= 1e-300 && self.curves.iter().flatten().all(|weight| weight.abs() < 1e100);
        let tables = self.intervals.as_ref().is_none_or(Intervals::is_sound)
            && self.by_rank.as_ref().is_none_or(|table| table.is_sound(ranks))
            && self.own.as_ref().is_none_or(|own| own.is_sound(ranks))
            && self.kappa.as_ref().is_none_or(|table| table.is_sound(ranks));
        intact(sized && fractions && bounded && tables, "its calibration is unsound")
    }

    fn best_caution(&self, sample: &Sample<'_>) -> f64 {
        let mut out = vec![0.0; self.ranks()];
        let of_truth = |case: &Case<'_>| {
            self.probabilities(case.margins, &mut out);
            (out[case.rank], self.shares[case.rank], case.weight)
        };
        let truths: Vec<(f64, f64, f64)> = sample.cases.iter().map(of_truth).collect();
        let loss = |caution: f64| -> f64 {
            truths.iter().map(|(own, share, weight)| -weight * ((1.0 - caution) * own + caution * share).ln()).sum()
        };
        let least = (0.5 / sample.cases.len() as f64).min(0.01);
        let tried = [least, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3].into_iter().filter(|&caution| caution >= least);
        tried.map(|caution| (loss(caution), caution)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(least, |best| best.1)
    }
}

fn terms(margin: f64, mean: f64) -> Curve {
    let (near, [margin, mean]) =
        (margin.clamp(-1.0, 1.0), [margin, mean].map(|value| value.clamp(-FARTHEST, FARTHEST)));
    [1.0, near, margin - near, mean]
}
