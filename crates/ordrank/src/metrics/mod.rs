//! How good predictions are.

mod by_rank;
mod coverage;
mod mean_cost;
mod paired;

use by_rank::Covered;
pub use by_rank::{IntervalMetrics, RankMetrics};
pub use coverage::Coverage;
pub(crate) use mean_cost::MeanCost;
pub use mean_cost::Observation;
pub use paired::Difference;
pub(crate) use paired::{Loss, difference};
use serde::{Deserialize, Serialize};

use crate::Rule;
use crate::cost::{Agreement, least};
use crate::reduction::{binary_error, is_consistent};

/// How good a ranker is on labelled rows. Distances are in steps of the scale, means are weighted by the
/// rows' weights, and what cannot be computed is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The number of rows.
    pub rows: usize,
    /// The number of independent observations in them, which the standard error and the bound count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observations: Option<u64>,
    /// The labels, lowest first.
    pub labels: Vec<String>,
    /// The mean cost; under [`Cost::kappa`](crate::Cost::kappa), 1 − κ.
    pub cost: f64,
    /// The standard error of the mean cost.
    pub cost_standard_error: Option<f64>,
    /// With 95% confidence, the expected cost is at most this (the empirical Bernstein bound).
    pub cost_upper_95: Option<f64>,
    /// The mean cost of always predicting `baseline_label`.
    pub baseline_cost: f64,
    /// The best constant guess for these rows.
    pub baseline_label: String,
    /// The mean absolute error.
    pub mae: f64,
    /// The mean squared error.
    pub mse: f64,
    /// The mean absolute error of each rank that is present, averaged.
    pub amae: f64,
    /// The share of exact predictions.
    pub accuracy: f64,
    /// The share of predictions at most one step off.
    pub within_one: f64,
    /// Cohen's kappa with quadratic weights, over the whole scale.
    pub qwk: Option<f64>,
    /// Spearman's rank correlation.
    pub spearman: Option<f64>,
    /// The ranked probability score: the squared errors of P(y ≤ k), summed over the cuts.
    pub rps: Option<f64>,
    /// The mean of −ln P(truth).
    pub log_loss: Option<f64>,
    /// The weight of the rows with each truth (down) and each prediction (across).
    pub confusion: Vec<Vec<f64>>,
    /// The weighted cost that the rows of each of those cells paid. Empty in the record of a model from release 0.1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confusion_cost: Vec<Vec<f64>>,
    /// The summed weight of a row's wrong answers, averaged over the rows.
    pub binary_error: Option<f64>,
    /// The number of rows whose answers have a yes after a no.
    pub inconsistent_rows: Option<usize>,
    /// Whether the condition held under which `cost` is at most `binary_error`.
    pub bound_applies: bool,
    /// Recall, precision and coverage, lowest rank first. Empty in the record of a model from release 0.1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub per_rank: Vec<RankMetrics>,
    /// How the intervals did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervals: Option<IntervalMetrics>,
    /// How the cost stands to another model's, if it was judged [against](crate::Evaluator::against) one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Difference>,
}

impl Metrics {
    /// The labels that some rows have, and that are predicted for none.
    pub fn never_predicted(&self) -> Vec<&str> {
        let is_missed = |&(rank, (_, row)): &(usize, (_, &Vec<f64>))| {
            row.iter().any(|&weight| weight > 0.0) && self.confusion.iter().all(|row| row.get(rank) == Some(&0.0))
        };
        let ranks = self.labels.iter().zip(&self.confusion).enumerate();
        ranks.filter(is_missed).map(|(_, (label, _))| label.as_str()).collect()
    }
}

/// One row to judge. Ranks are positions among the labels of the [`Tally`].
pub struct Case<'a> {
    /// The true rank.
    pub truth: usize,
    /// The predicted rank.
    pub prediction: usize,
    /// The row's weight.
    pub weight: f64,
    /// What it is independent of.
    pub observation: Observation,
    /// The cost of each prediction.
    pub costs: &'a [f64],
    /// The margins that the prediction came from.
    pub margins: Option<&'a [f64]>,
    /// The probability of each rank.
    pub probabilities: Option<&'a [f64]>,
}

/// Adds up [`Metrics`], row by row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tally {
    labels: Vec<String>,
    /// Where each label lies, in steps.
    positions: Vec<f64>,
    confusion: Vec<Vec<f64>>,
    confusion_cost: Vec<Vec<f64>>,
    constant_costs: Vec<f64>,
    rows: usize,
    weight: f64,
    cost: MeanCost,
    highest_cost: f64,
    /// The binary error and the inconsistent rows.
    answers: Option<(f64, usize)>,
    /// The ranked probability score and the log loss.
    forecasts: Option<(f64, f64)>,
    bound_applies: bool,
    #[serde(skip)]
    covered: Option<Covered>,
    #[serde(skip)]
    is_for_kappa: bool,
    /// What each rank's weights were multiplied by, which the figures of each rank undo. Empty if by nothing.
    #[serde(skip)]
    rank_weights: Vec<f64>,
    /// Each row, where sums do not suffice.
    #[serde(skip)]
    losses: Option<Vec<Loss>>,
}

impl Tally {
    /// An empty tally over labels that are one step apart.
    pub fn new(labels: &[String]) -> Self {
        Self::spaced(labels, (0..labels.len()).map(|rank| rank as f64).collect())
    }

    pub(crate) fn spaced(labels: &[String], positions: Vec<f64>) -> Self {
        Self {
            labels: labels.to_vec(),
            positions,
            confusion: vec![vec![0.0; labels.len()]; labels.len()],
            confusion_cost: vec![vec![0.0; labels.len()]; labels.len()],
            constant_costs: vec![0.0; labels.len()],
            rows: 0,
            weight: 0.0,
            cost: MeanCost::default(),
            highest_cost: 0.0,
            answers: None,
            forecasts: None,
            bound_applies: true,
            covered: None,
            is_for_kappa: false,
            rank_weights: Vec::new(),
            losses: None,
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Whether a loaded tally can count more rows with these labels.
    pub(crate) fn fits(&self, labels: &[String]) -> bool {
        let matrices = [&self.confusion, &self.confusion_cost];
        let mut lengths = matrices.into_iter().flatten().chain([&self.positions, &self.constant_costs]).map(Vec::len);
        let counted = self.rows < 1 << 60 && self.answers.is_none_or(|(_, rows)| rows <= self.rows);
        self.labels == labels
            && matrices.map(Vec::len) == [labels.len(); 2]
            && lengths.all(|n| n == labels.len())
            && counted
    }

    /// Makes the cost 1 − κ if it `is_for_kappa`. Its standard error needs the rows, as a paired difference does.
    pub(crate) fn judging(self, is_for_kappa: bool, keeps_rows: bool) -> Self {
        Self { is_for_kappa, losses: keeps_rows.then(Vec::new), ..self }
    }

    pub(crate) fn with_rank_weights(self, rank_weights: Vec<f64>) -> Self {
        Self { rank_weights, ..self }
    }

    /// Counts the interval of a row that is added. `aim` is its level, and among which rows that is to hold.
    pub(crate) fn add_interval(&mut self, case: &Case<'_>, range: [usize; 2], aim: (f64, Coverage)) {
        let covered = self.covered.get_or_insert_with(|| Covered::new(aim, self.labels.len()));
        covered.add(case.truth, case.weight, range);
    }

    /// Counts one row.
    pub fn add(&mut self, case: &Case<'_>) {
        let &Case { truth, prediction, weight, costs, .. } = case;
        self.rows += 1;
        self.weight += weight;
        self.confusion[truth][prediction] += weight;
        self.confusion_cost[truth][prediction] += weight * costs[prediction];
        self.cost.add(case.observation, weight, costs[prediction]);
        self.highest_cost = costs.iter().copied().fold(self.highest_cost, f64::max);
        self.constant_costs.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += weight * cost);
        if let Some(losses) = &mut self.losses {
            let pair = [self.positions[truth], self.positions[prediction]];
            losses.push(Loss { observation: case.observation, weight, pair, cost: costs[prediction] });
        }
        if let Some(margins) = case.margins {
            let (error, inconsistent) = self.answers.get_or_insert_default();
            let consistent = is_consistent(margins);
            *error += weight * binary_error(margins, truth, costs);
            *inconsistent += usize::from(!consistent);
            let counted = prediction == Rule::Count.decode(margins);
            self.bound_applies &= counted && costs[truth] == 0.0 && (consistent || crate::cost::is_convex(costs));
        }
        if let Some(probabilities) = case.probabilities {
            let (rps, log_loss) = self.forecasts.get_or_insert_default();
            let mut at_most = 0.0;
            for (k, probability) in probabilities[..probabilities.len() - 1].iter().enumerate() {
                at_most += probability;
                *rps += weight * (at_most - f64::from(truth <= k)).powi(2);
            }
            *log_loss -= weight * probabilities[truth].max(f64::EPSILON).ln();
        }
    }

    /// The metrics of the rows so far, which must have some weight.
    pub fn finish(self) -> Metrics {
        self.finish_with_losses().0
    }

    /// The metrics, and what each row adds to the cost if the rows were [kept](Self::judging).
    pub(crate) fn finish_with_losses(mut self) -> (Metrics, Vec<Loss>) {
        let mut losses = self.losses.take().unwrap_or_default();
        if !self.is_for_kappa {
            return (self.into_metrics(), losses);
        }
        let agreement = Agreement::of(losses.iter().map(|loss| (loss.pair, loss.weight)));
        let observations = Some(std::mem::take(&mut self.cost).observations() as u64);
        for loss in &mut losses {
            loss.cost = agreement.part(loss.pair);
            self.cost.add(loss.observation, loss.weight, loss.cost);
        }
        let mut metrics = self.into_metrics();
        let cost = metrics.qwk.map_or(0.0, |kappa| 1.0 - kappa);
        metrics
            .confusion_cost
            .iter_mut()
            .flatten()
            .filter(|paid| **paid > 0.0)
            .for_each(|paid| *paid *= cost / metrics.mse);
        // No constant guess beats chance, and both bounds are for a cost that adds up over rows.
        let metrics = Metrics {
            cost,
            observations,
            baseline_cost: f64::from(metrics.baseline_cost > 0.0),
            cost_upper_95: None,
            binary_error: None,
            bound_applies: false,
            ..metrics
        };
        (metrics, losses)
    }

    fn into_metrics(self) -> Metrics {
        let ranks = self.labels.len();
        let distance = |truth: usize, prediction: usize| (self.positions[truth] - self.positions[prediction]).abs();
        let cells = || (0..ranks).flat_map(|truth| (0..ranks).map(move |prediction| (truth, prediction)));
        let mean = |of: &dyn Fn(usize, usize) -> f64| {
            cells().map(|(t, p)| self.confusion[t][p] * of(t, p)).sum::<f64>() / self.weight
        };
        let truths: Vec<f64> = self.confusion.iter().map(|row| row.iter().sum::<f64>() / self.weight).collect();
        let predictions: Vec<f64> =
            (0..ranks).map(|p| self.confusion.iter().map(|row| row[p]).sum::<f64>() / self.weight).collect();

        let mse = mean(&|t, p| distance(t, p).powi(2));
        let by_chance: f64 = cells().map(|(t, p)| truths[t] * predictions[p] * distance(t, p).powi(2)).sum();
        let present = truths.iter().filter(|&&share| share > 0.0).count() as f64;
        let varies = |shares: &[f64]| shares.iter().filter(|&&share| share > 0.0).count() > 1;
        let (down, across) = (centred_midranks(&truths), centred_midranks(&predictions));
        let spreads = (mean(&|t, _| down[t].powi(2)) * mean(&|_, p| across[p].powi(2))).sqrt();
        let baseline = least(&self.constant_costs);
        let (cost_standard_error, cost_upper_95) = self.cost.uncertainty(self.highest_cost).unzip();
        let (per_rank, intervals) =
            by_rank::of_ranks(&self.labels, &self.confusion, self.covered.as_ref(), &self.rank_weights);
        Metrics {
            rows: self.rows,
            observations: Some(self.cost.observations() as u64),
            cost: self.cost.mean(),
            cost_standard_error,
            cost_upper_95,
            baseline_cost: self.constant_costs[baseline] / self.weight,
            baseline_label: self.labels[baseline].clone(),
            mae: mean(&distance),
            mse,
            amae: mean(&|t, p| if truths[t] > 0.0 { distance(t, p) / truths[t] } else { 0.0 }) / present,
            accuracy: mean(&|t, p| f64::from(t == p)),
            within_one: mean(&|t, p| f64::from(distance(t, p) <= 1.0)),
            // A constant guess agrees exactly by chance, whatever the sums' rounding says.
            qwk: (by_chance > 0.0).then(|| if varies(&predictions) { 1.0 - mse / by_chance } else { 0.0 }),
            spearman: (varies(&truths) && varies(&predictions) && spreads > 0.0)
                .then(|| mean(&|t, p| down[t] * across[p]) / spreads),
            rps: self.forecasts.map(|(rps, _)| rps / self.weight),
            log_loss: self.forecasts.map(|(_, log_loss)| log_loss / self.weight),
            binary_error: self.answers.map(|(error, _)| error / self.weight),
            inconsistent_rows: self.answers.map(|(_, rows)| rows),
            bound_applies: self.bound_applies && self.answers.is_some(),
            per_rank,
            intervals,
            against: None,
            labels: self.labels,
            confusion: self.confusion,
            confusion_cost: self.confusion_cost,
        }
    }
}

/// The mean position of each rank's rows when all rows are sorted, from −½ to ½.
fn centred_midranks(shares: &[f64]) -> Vec<f64> {
    let midrank = |below: &mut f64, share: &f64| {
        *below += share;
        Some(*below - share / 2.0 - 0.5)
    };
    shares.iter().scan(0.0, midrank).collect()
}
