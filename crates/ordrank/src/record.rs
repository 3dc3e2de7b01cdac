//! What a model remembers of its training.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::{BATCH, Model, margins_of};
use crate::numeric::spread;
use crate::{Context, Extended, Metrics, Result};

/// What the weight of each row is multiplied by, according to its rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RankWeights {
    /// One.
    Even,
    /// What makes all ranks weigh the same.
    Balanced,
    /// A number for each rank.
    Given(Vec<f64>),
}

impl RankWeights {
    /// The weight of each rank, where the ranks' rows weigh `totals`. Balancing keeps the total weight.
    pub(crate) fn of_totals(&self, totals: &[f64]) -> Vec<f64> {
        let share = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count().max(1) as f64;
        match self {
            Self::Even => vec![1.0; totals.len()],
            Self::Balanced => totals.iter().map(|&total| if total > 0.0 { share / total } else { 1.0 }).collect(),
            Self::Given(weights) => weights.clone(),
        }
    }
}

/// How a model was trained, and how well that went. It holds no times, so that one seed gives one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The learner or preset, as the user named it.
    pub learner: String,
    /// The parameters of the final model.
    pub params: Map<String, Value>,
    /// The rows that it was trained on.
    pub rows: usize,
    /// The summed weight of the rows of each rank.
    pub rank_totals: Vec<f64>,
    /// How much each rank counted.
    pub rank_weights: RankWeights,
    /// The seed.
    pub seed: u64,
    /// The number of folds; 1 for one hold-out or a validation set, and 0 for one plain fit.
    pub folds: usize,
    /// How rows were held out and why, in a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold_out: Option<String>,
    /// The column that named the groups of rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_column: Option<String>,
    /// How the chosen setting did on held-out rows.
    pub held_out: Option<Metrics>,
    /// Every setting that was tried, if there were several.
    pub search: Vec<Tried>,
    /// The first term of the margin bound.
    pub margin_curve: MarginCurve,
}

impl Record {
    pub(crate) fn fits(&self, ranks: usize) -> bool {
        let is_square =
            |confusion: &[Vec<f64>]| confusion.len() == ranks && confusion.iter().all(|row| row.len() == ranks);
        let held_out_fits =
            self.held_out.iter().all(|metrics| metrics.labels.len() == ranks && is_square(&metrics.confusion));
        self.rank_totals.len() == ranks
            && self.rank_weights.of_totals(&self.rank_totals).len() == ranks
            && held_out_fits
    }

    /// Takes the `metrics` of rows that were each predicted before they were learned.
    pub(crate) fn judge_progressively(&mut self, metrics: Metrics) {
        let how = "each row was predicted before it was learned";
        (self.held_out, self.hold_out, self.folds) = (Some(metrics), Some(how.to_owned()), 1);
    }
}

/// One setting of a search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    /// The parameters in which the settings differ.
    pub params: Map<String, Value>,
    /// Its mean cost on held-out rows.
    pub held_out_cost: f64,
}

/// For each Φ, the weight of the training questions whose margin is at most Φ, averaged over the rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MarginCurve {
    /// The training rows that it was measured on: all, or an even sample.
    pub rows: usize,
    /// What the margins were divided by, if the model has a norm.
    pub norm: Option<f64>,
    /// Pairs of Φ and the weight, from Φ = 0 up to the median of the positive margins.
    pub points: Vec<[f64; 2]>,
}

impl MarginCurve {
    /// On so few of the rows that it needs no threads.
    pub(crate) fn of_batch(model: &dyn Model, examples: &Extended<'_>) -> Self {
        let latest = examples.rows().saturating_sub(BATCH)..examples.rows();
        let latest: Vec<u32> = latest.map(|row| examples.features().table_row(row) as u32).collect();
        Self::measure(model, &examples.choose(&latest), &Context::default()).unwrap_or_default()
    }

    pub(crate) fn measure(model: &dyn Model, examples: &Extended<'_>, cx: &Context) -> Result<Self> {
        const ROWS: usize = 1000;
        const POINTS: usize = 20;
        let sample = spread(examples.rows().min(ROWS), examples.rows());
        let sample: Vec<u32> = sample.map(|row| examples.features().table_row(row) as u32).collect();
        let (examples, norm) = (examples.choose(&sample), model.norm().filter(|norm| norm.is_normal()));
        let margins = margins_of(model, examples.features(), examples.cuts(), cx)?;
        let questions = (0..examples.rows()).flat_map(|row| examples.questions(row)).zip(margins);
        let signed = questions.filter(|(question, _)| question.weight > 0.0).map(|(question, margin)| {
            (if question.above { margin } else { -margin } / norm.unwrap_or(1.0), question.weight)
        });
        let mut signed: Vec<(f64, f64)> = signed.collect();
        signed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let up_to = |phi: f64| signed.partition_point(|(margin, _)| *margin <= phi);
        let reach = signed.get((up_to(0.0) + signed.len()) / 2).map_or(0.0, |(margin, _)| *margin);
        let total = examples.total_weight();
        let point = |phi: f64| [phi, signed[..up_to(phi)].iter().fold(0.0, |sum, (_, weight)| sum + weight) / total];
        let points = (0..=POINTS).map(|at| point(reach * at as f64 / POINTS as f64));
        Ok(Self { rows: examples.rows(), norm, points: points.filter(|[phi, _]| phi.is_finite()).collect() })
    }
}
