//! The course of training: search by held-out cost, fit, calibrate.

use serde_json::{Map, Value};

use super::plan::Plan;
use super::{Trainer, memory};
use crate::cost::least;
use crate::explain::Background;
use crate::metrics::{Case, MeanCost, Tally};
use crate::model::{Model, Trial, held_out_cost, held_out_rows, needs_folds};
use crate::params::Params;
use crate::predictions::Decision;
use crate::record::{MarginCurve, Record, Tried};
use crate::validation::{Calibration, HeldOut, HeldOutRow};
use crate::{Context, Dataset, Error, Extended, Metrics, Predictions, Ranker, Result, Rule};

/// A ranker, and what its folds said of the rows that they did not see.
pub struct Outcome {
    /// The final model.
    pub ranker: Ranker,
    /// Empty after one plain fit. A row that counts several cases occurs several times.
    pub held_out: Vec<HeldOutRow>,
    /// K−1 for each of `held_out`.
    margins: Vec<f64>,
}

impl Outcome {
    /// The out-of-fold margins, as the ranker would read them.
    pub fn held_out_predictions(&self) -> Predictions<'_> {
        self.ranker.predictions(self.margins.clone())
    }
}

/// How a learner does on held-out rows.
pub struct Estimate {
    /// The metrics of the best setting.
    pub metrics: Metrics,
    /// That setting.
    pub params: Map<String, Value>,
    /// How rows were held out and why, in a line.
    pub hold_out: String,
}

impl Trainer {
    /// Trains a ranker, and keeps the out-of-fold margins.
    pub fn run(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Outcome> {
        self.with_plan(data, validation, cx, |plan| {
            let examples = &plan.examples;
            memory::check(self.algorithm().footprint(&self.params), examples, plan.folds)?;
            if plan.folds.is_empty() {
                let params = self.params.in_unit(examples.targets().weight_unit());
                let model = self.algorithm().fit(examples, &params, cx)?;
                return Ok(finish(plan, self.assemble(data, plan, examples, model, &params, cx)?, Vec::new()));
            }
            let (Trial { params, margins, finish: final_fit }, search) = self.choose(plan, cx)?;
            let mut ranker = self.assemble(data, plan, examples, final_fit(cx)?, &params, cx)?;
            ranker.record.search = search;
            Ok(finish(plan, ranker, margins))
        })
    }

    /// The held-out metrics and the chosen parameters, without the final fit.
    pub fn estimate(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Estimate> {
        self.with_plan(data, validation, cx, |plan| {
            memory::check(self.algorithm().footprint(&self.params), &plan.examples, plan.folds)?;
            let hold_out = plan.summary.clone().ok_or_else(|| needs_folds("estimating the cost"))?;
            let (Trial { params, margins, .. }, _) = self.choose(plan, cx)?;
            let metrics = judge(plan, &margins, &calibrate(plan, &margins, false));
            Ok(Estimate { metrics, params: params.to_json(), hold_out })
        })
    }

    /// The winner of the search, and every setting that was tried.
    fn choose<'a>(&'a self, plan: &Plan<'a>, cx: &Context) -> Result<(Trial<'a>, Vec<Tried>)> {
        let (&Plan { examples, folds, .. }, mut candidates) = (plan, Vec::new());
        for params in self.settings()? {
            candidates
                .extend(self.algorithm().candidates(&examples, &params.in_unit(examples.targets().weight_unit()))?);
        }
        let mut trials = self.algorithm().cross_fit(examples, folds, &candidates, cx)?;
        trials.retain(|trial| trial.margins.iter().all(|margin| margin.is_finite()));
        if trials.is_empty() {
            return Err(Error::input(
                "the learner gave no finite answers; check the data for extreme values, and its parameters",
            ));
        }
        let costs: Vec<f64> = trials.iter().map(|trial| held_out_cost(folds, &trial.margins)).collect();
        let settings: Vec<Map<String, Value>> = trials.iter().map(|trial| trial.params.to_json()).collect();
        let tried = |(params, &held_out_cost): (&Map<String, Value>, &f64)| {
            let differing =
                params.clone().into_iter().filter(|(name, value)| settings.iter().any(|other| other[name] != *value));
            Tried { params: differing.collect(), held_out_cost }
        };
        let search = if trials.len() > 1 { settings.iter().zip(&costs).map(tried).collect() } else { Vec::new() };
        Ok((trials.swap_remove(least(&costs)), search))
    }

    /// A ranker without its calibration. `examples` are the rows as `model` reads them.
    pub(super) fn assemble(
        &self,
        given: &Dataset<'_>,
        plan: &Plan<'_>,
        examples: &Extended<'_>,
        model: Box<dyn Model>,
        params: &Params,
        cx: &Context,
    ) -> Result<Ranker> {
        if model.holds_rows() {
            cx.note("this model holds training rows as its support vectors; share its file only as you would the data");
        }
        let record = Record {
            learner: self.name().to_owned(),
            params: params.to_json(),
            rows: distinct((0..examples.rows()).map(|row| plan.origin(examples.features().table_row(row)))),
            rank_totals: given.rank_totals(),
            rank_weights: self.rank_weights.clone(),
            seed: cx.seed(),
            folds: plan.folds.len(),
            hold_out: plan.summary.clone(),
            group_column: plan.found.grouping.as_ref().and_then(|grouping| grouping.column.clone()),
            held_out: None,
            search: Vec::new(),
            margin_curve: MarginCurve::measure(&*model, examples, cx)?,
        };
        let features = examples.features().schema().clone();
        Ok(Ranker {
            schema: if model.is_outside() { &features } else { plan.data.table.schema() }.clone(),
            transform: plan.transform.clone(),
            features,
            classifier: model,
            algorithm: self.about().name.to_owned(),
            calibration: None,
            progressive: None,
            decision: Decision {
                target: given.target.clone(),
                scale: given.scale.clone(),
                cost: self.cost.clone(),
                cost_columns: given.cost_columns.clone(),
            },
            background: Background::of(examples, cx),
            record,
            annotations: Map::new(),
        })
    }
}

/// Calibrates and judges `ranker` by its held-out `margins`, of which one plain fit has none.
pub(super) fn finish(plan: &Plan<'_>, mut ranker: Ranker, margins: Vec<f64>) -> Outcome {
    if plan.folds.is_empty() {
        let is_own = ranker.classifier.gives_log_odds() && plan.examples.targets().is_symmetric();
        ranker.calibration = is_own.then(|| Calibration::of_log_odds(shares(&ranker.record.rank_totals)));
    } else {
        let calibration = calibrate(plan, &margins, ranker.thresholds().is_some());
        ranker.record.held_out = Some(judge(plan, &margins, &calibration));
        ranker.calibration = Some(calibration);
    }
    Outcome { ranker, held_out: held_out(plan).collect(), margins }
}

fn held_out<'a>(plan: &'a Plan<'_>) -> impl Iterator<Item = HeldOutRow> + 'a {
    held_out_rows(plan.folds).map(|(examples, at)| {
        let (row, observation) = plan.held_out(examples, at);
        HeldOutRow {
            row: row as u32,
            observation,
            frequency: examples.frequency(at) * examples.targets().frequency_unit(),
        }
    })
}

/// The number of different `rows`.
fn distinct(rows: impl Iterator<Item = usize>) -> usize {
    let mut seen = Vec::new();
    for row in rows {
        seen.resize(seen.len().max(row + 1), false);
        seen[row] = true;
    }
    seen.into_iter().filter(|&seen| seen).count()
}

fn shares(totals: &[f64]) -> Vec<f64> {
    let sum: f64 = totals.iter().sum();
    totals.iter().map(|total| total / sum).collect()
}

fn calibrate(plan: &Plan<'_>, margins: &[f64], one_score: bool) -> Calibration {
    let truth = |(examples, row): (&Extended<'_>, usize)| (examples.rank(row) as u16, examples.frequency(row));
    let (ranks, frequencies): (Vec<u16>, Vec<f64>) = held_out_rows(plan.folds).map(truth).unzip();
    let mut sample = MeanCost::default();
    held_out(plan).for_each(|row| sample.add(row.observation, row.frequency, 0.0));
    let held_out = HeldOut { margins, ranks: &ranks, frequencies: &frequencies, observations: sample.effective_size() };
    Calibration::fit(&held_out, shares(&plan.data.rank_totals()), one_score)
}

fn judge(plan: &Plan<'_>, margins: &[f64], calibration: &Calibration) -> Metrics {
    let scale = &plan.data.scale;
    let (mut tally, mut probabilities) = (Tally::new(scale.labels()), vec![0.0; scale.ranks()]);
    let rows = held_out_rows(plan.folds).zip(held_out(plan));
    for (((examples, row), known), margins) in rows.zip(margins.chunks(scale.ranks() - 1)) {
        calibration.probabilities(margins, &mut probabilities);
        tally.add(&Case {
            truth: examples.rank(row),
            prediction: Rule::Count.decode(margins),
            weight: examples.weight(row) * examples.targets().weight_unit(),
            observation: known.observation,
            costs: examples.costs(row),
            margins: Some(margins),
            probabilities: Some(&probabilities),
        });
    }
    // These rows chose the setting, so they give no bound.
    Metrics { cost_upper_95: None, rows: distinct(held_out(plan).map(|known| known.row as usize)), ..tally.finish() }
}
