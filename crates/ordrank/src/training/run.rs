//! The course of training: search by held-out cost, fit, calibrate.

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::plan::Plan;
use super::{Estimate, Outcome, Trainer, memory};
use crate::cost::least;
use crate::explain::Background;
use crate::metrics::{Case, Loss, Observation, Tally};
use crate::model::{Model, Trial, held_out_cost, held_out_rows, needs_folds};
use crate::numeric::link::Link;
use crate::params::Params;
use crate::policy::Decider;
use crate::predictions::Decision;
use crate::record::{MarginCurve, Record, Tried};
use crate::validation::{Calibration, HeldOut, HeldOutRow, Own};
use crate::{Context, Dataset, Error, Extended, Metrics, Ranges, Ranker, Result};

impl Trainer {
    /// Trains a ranker, and keeps the out-of-fold margins.
    pub fn run(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Outcome> {
        self.with_plan(data, validation, cx, |plan| {
            let examples = &plan.examples;
            check_kappa(plan)?;
            memory::check(self.algorithm().footprint(&self.params), examples, plan.folds)?;
            if plan.folds.is_empty() {
                let params = self.params.in_unit(examples.targets().weight_unit());
                let model = self.algorithm().fit(examples, &params, cx)?;
                return Ok(finish(plan, self.assemble(data, plan, examples, model, &params, cx)?, Vec::new()));
            }
            let (Trial { params, margins, finish: final_fit }, search) = self.choose(plan, cx)?;
            let mut ranker = self.assemble(data, plan, examples, final_fit(cx)?, &params, cx)?;
            ranker.record.search = search;
            let mut outcome = finish(plan, ranker, margins);
            if validation.is_none() && !outcome.ranker.is_outside() {
                outcome.check_final_model(data, cx)?;
            }
            Ok(outcome)
        })
    }

    /// The held-out metrics and the chosen parameters, without the final fit.
    pub fn estimate(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Estimate> {
        self.with_plan(data, validation, cx, |plan| {
            memory::check(self.algorithm().footprint(&self.params), &plan.examples, plan.folds)?;
            let hold_out = plan.summary.clone().ok_or_else(|| needs_folds("estimating the cost"))?;
            let (Trial { params, margins, .. }, _) = self.choose(plan, cx)?;
            let link = self.algorithm().link(&params);
            let (metrics, losses) = judge(plan, &margins, &calibrate(plan, &margins, false, link), true);
            let mut by_row: Vec<(u32, Loss)> = held_out(plan).map(|known| known.row).zip(losses).collect();
            by_row.sort_by_key(|&(row, _)| row);
            Ok(Estimate { metrics, params: params.to_json(), hold_out, losses: by_row.into_iter().unzip() })
        })
    }

    /// The winner of the search, and every setting that was tried.
    pub(super) fn choose<'a>(&'a self, plan: &Plan<'a>, cx: &Context) -> Result<(Trial<'a>, Vec<Tried>)> {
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
        let is_search = trials.len() > 1;
        let cost = |(margins, link): (&[f64], Option<Link>)| match (examples.targets().is_for_kappa || link.is_some())
            && is_search
        {
            true => judge(plan, margins, &calibrate(plan, margins, false, link), false).0.cost,
            false => held_out_cost(folds, margins),
        };
        let margins: Vec<_> =
            trials.iter().map(|trial| (&trial.margins[..], self.algorithm().link(&trial.params))).collect();
        let costs: Vec<f64> = margins.into_par_iter().map(cost).collect();
        let settings: Vec<Map<String, Value>> = trials.iter().map(|trial| trial.params.to_json()).collect();
        let tried = |(params, &held_out_cost): (&Map<String, Value>, &f64)| {
            let differing =
                params.clone().into_iter().filter(|(name, value)| settings.iter().any(|other| other[name] != *value));
            Tried { params: differing.collect(), held_out_cost }
        };
        let search = if is_search { settings.iter().zip(&costs).map(tried).collect() } else { Vec::new() };
        Ok((trials.swap_remove(least(&costs)), search))
    }

    /// A ranker without its calibration. `examples` are the rows as `model` reads them.
    pub(super) fn assemble(
        &self,
        given: &Dataset<'_>,
        plan: &Plan<'_>,
        examples: &Extended<'_>,
        mut model: Box<dyn Model>,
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
        let (mut transform, terms) = (plan.transform.clone(), examples.features().schema().terms());
        if !terms.is_empty() {
            transform.take_over_terms(|texts| model.hand_over_terms(terms.start, texts));
        }
        let features = if model.is_outside() {
            examples.features().schema().clone()
        } else {
            transform.schema(plan.data.table.schema())
        };
        let summed = (!terms.is_empty()).then(|| transform.apply(plan.data.table.features())).flatten();
        let examples = summed.as_ref().map_or(*examples, |table| examples.with_values(table.features_as(&features)));
        let background = Background::of(&examples, cx);
        Ok(Ranker {
            ranges: if model.is_outside() { Ranges::default() } else { ranges(plan) },
            schema: if model.is_outside() { &features } else { plan.data.table.schema() }.clone(),
            transform,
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
            background,
            record,
            annotations: Map::new(),
        })
    }
}

/// The decision for kappa is fitted on held-out rows.
pub(super) fn check_kappa(plan: &Plan<'_>) -> Result<()> {
    if plan.folds.is_empty() && plan.examples.targets().is_for_kappa {
        return Err(needs_folds("deciding for kappa"));
    }
    Ok(())
}

/// Calibrates and judges `ranker` by its held-out `margins`, of which one plain fit has none.
pub(super) fn finish(plan: &Plan<'_>, mut ranker: Ranker, margins: Vec<f64>) -> Outcome {
    let (link, one_score) = (ranker.classifier.link(), ranker.classifier.thresholds().is_some());
    if let (Some(link), true) = (link, plan.folds.is_empty()) {
        let own = Own::new(link, &plan.examples, one_score);
        ranker.calibration = Some(Calibration::of_own(own, shares(&ranker.record.rank_totals)));
    } else if plan.folds.is_empty() {
        let is_own = ranker.classifier.gives_log_odds() && plan.examples.targets().is_symmetric();
        ranker.calibration = is_own.then(|| Calibration::of_log_odds(shares(&ranker.record.rank_totals)));
    } else {
        let calibration = calibrate(plan, &margins, one_score, link);
        ranker.record.held_out = Some(judge(plan, &margins, &calibration, false).0);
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

fn ranges(plan: &Plan<'_>) -> Ranges {
    let x = plan.data.table.features().with_rows_of(plan.examples.features());
    Ranges::within(x, |column| plan.transform.bounds_of(column))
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

fn calibrate(plan: &Plan<'_>, margins: &[f64], one_score: bool, link: Option<Link>) -> Calibration {
    let truth = |(examples, row): (&Extended<'_>, usize)| (examples.rank(row) as u16, examples.frequency(row));
    let (ranks, frequencies): (Vec<u16>, Vec<f64>) = held_out_rows(plan.folds).map(truth).unzip();
    let observations: Vec<Observation> = held_out(plan).map(|known| known.observation).collect();
    let targets = plan.folds[0].held_out.targets();
    let rank_weights = targets.is_for_kappa.then(|| targets.rank_weights());
    let held_out =
        HeldOut { margins, ranks: &ranks, frequencies: &frequencies, observations: &observations, rank_weights };
    let shares = shares(&plan.data.rank_totals());
    match link {
        Some(link) => Calibration::of_own(Own::new(link, &plan.examples, one_score), shares).with_tables(&held_out),
        None => Calibration::fit(&held_out, shares, one_score),
    }
}

/// The held-out metrics, and if they are to be `paired` what each row cost.
fn judge(plan: &Plan<'_>, margins: &[f64], calibration: &Calibration, paired: bool) -> (Metrics, Vec<Loss>) {
    let (scale, is_for_kappa) = (&plan.data.scale, plan.examples.targets().is_for_kappa);
    let (decider, mut probabilities) = (Decider::own(Some(calibration), is_for_kappa), vec![0.0; scale.ranks()]);
    let targets = plan.folds[0].held_out.targets();
    let rank_weights = targets.rank_weights().iter().map(|weight| weight * targets.units()[1]).collect();
    let tally = Tally::new(scale.labels()).with_rank_weights(rank_weights);
    let (aim, mut tally) = (decider.policy.interval(), tally.judging(is_for_kappa, is_for_kappa || paired));
    let bars = decider.bars(aim.0, aim.1).ok();
    let rows = held_out_rows(plan.folds).zip(held_out(plan));
    for (((examples, row), known), margins) in rows.zip(margins.chunks(scale.ranks() - 1)) {
        calibration.probabilities(margins, &mut probabilities);
        let case = Case {
            truth: examples.rank(row),
            prediction: decider.decide(margins, &probabilities),
            weight: examples.weight(row) * examples.targets().weight_unit(),
            observation: known.observation,
            costs: examples.costs(row),
            margins: Some(margins),
            probabilities: Some(&probabilities),
        };
        tally.add(&case);
        bars.iter()
            .for_each(|bars| tally.add_interval(&case, bars.range(margins, &probabilities, case.prediction), aim));
    }
    let ((metrics, losses), rows) =
        (tally.finish_with_losses(), distinct(held_out(plan).map(|known| known.row as usize)));
    // These rows chose the setting, so they give no bound.
    (Metrics { cost_upper_95: None, rows, ..metrics }, losses)
}
