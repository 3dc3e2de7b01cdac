//! The course of training: reduce, search by held-out cost, fit, calibrate.

use serde_json::{Map, Value};

use super::{MarginCurve, Record, Trainer, Tried, memory};
use crate::cost::Vectors;
use crate::dataset::{notes, too_few_labels};
use crate::explain::Background;
use crate::learners::Model;
use crate::metrics::{Case, Tally, least};
use crate::params::Params;
use crate::ranker::Parts;
use crate::table::Gaps;
use crate::targets::Targets;
use crate::validation::{Calibration, Fold, HeldOut, Split, Trial, held_out_cost, held_out_rows};
use crate::{Context, Dataset, Error, Extended, Features, Message, Metrics, Predictions, Ranker, Result, Rule};

const MOST_FOLDS: usize = 1000;

/// A ranker, and what its folds said of the rows that they did not see.
pub struct Outcome {
    /// The final model.
    pub ranker: Ranker,
    /// Empty after one plain fit.
    pub held_out: HeldOutRows,
}

/// Held-out rows with their margins.
#[derive(Default)]
pub struct HeldOutRows {
    /// Their places in the table: the validation table if there is one.
    pub rows: Vec<u32>,
    /// K−1 for each row.
    pub margins: Vec<f64>,
}

impl Outcome {
    /// The held-out margins, as the ranker would read them.
    pub fn held_out_predictions(&self) -> Predictions<'_> {
        Predictions::new(&self.ranker.parts, self.ranker.thresholds(), self.held_out.margins.clone())
    }
}

/// The winner of a search.
struct Chosen<'a> {
    trial: Trial<'a>,
    search: Vec<Tried>,
}

impl Trainer {
    /// Trains a ranker, and keeps the held-out margins.
    #[doc(hidden)]
    pub fn run(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Outcome> {
        self.with_folds(data, validation, cx, |examples, folds| {
            memory::check(self.algorithm().footprint(&self.params), &examples, folds)?;
            if folds.is_empty() {
                let model = self.algorithm().fit(&examples, &self.params, cx)?;
                let own = model.gives_log_odds() && examples.targets().is_symmetric();
                let mut ranker = self.assemble(data, &examples, model, &self.params, cx)?;
                ranker.parts.calibration = own.then(|| Calibration::of_log_odds(shares(data)));
                return Ok(Outcome { ranker, held_out: HeldOutRows::default() });
            }
            let Chosen { trial: Trial { params, margins, finish }, search } = self.choose(examples, folds, cx)?;
            let mut ranker = self.assemble(data, &examples, finish(cx)?, &params, cx)?;
            let calibration = calibrate(data, folds, &margins, ranker.thresholds().is_some());
            let held_out = Some(judge(data, folds, &margins, &calibration));
            ranker.parts.record = Record { folds: folds.len(), held_out, search, ..ranker.parts.record };
            ranker.parts.calibration = Some(calibration);
            let rows = held_out_rows(folds).map(|(examples, row)| examples.features().table_row(row) as u32).collect();
            Ok(Outcome { ranker, held_out: HeldOutRows { rows, margins } })
        })
    }

    /// The held-out metrics and the chosen parameters, without the final fit.
    #[doc(hidden)]
    pub fn estimate(
        &self,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        cx: &Context,
    ) -> Result<(Metrics, Map<String, Value>)> {
        self.with_folds(data, validation, cx, |examples, folds| {
            memory::check(self.algorithm().footprint(&self.params), &examples, folds)?;
            if folds.is_empty() {
                return Err(crate::validation::needs_folds("estimating the cost"));
            }
            let trial = self.choose(examples, folds, cx)?.trial;
            Ok((
                judge(data, folds, &trial.margins, &calibrate(data, folds, &trial.margins, false)),
                trial.params.to_json(),
            ))
        })
    }

    /// Calls `work` with the extended examples of `data`, as this trainer's learner would get them.
    #[doc(hidden)]
    pub fn with_examples<T>(
        &self,
        data: &Dataset<'_>,
        cx: &Context,
        work: impl FnOnce(Extended<'_>) -> Result<T>,
    ) -> Result<T> {
        self.reduce(data, data.table.features(), cx, work)
    }

    fn reduce<T>(
        &self,
        data: &Dataset<'_>,
        features: Features<'_>,
        cx: &Context,
        work: impl FnOnce(Extended<'_>) -> Result<T>,
    ) -> Result<T> {
        let by_rank = self.cost.vectors(&data.scale)?;
        let costs: &Vectors = data.costs.as_ref().unwrap_or(&by_rank);
        let of_preset = self.preset.map(|preset| (preset.cost)().vectors(&data.scale)).transpose()?;
        let training = of_preset.as_ref().unwrap_or(costs);
        training.check_trainable(&data.ranks, &data.scale)?;
        let rank_weights = self.weights_of_ranks(data)?;
        let usable = data.usable_rows(&rank_weights, cx)?;
        let targets = Targets::new(&data.ranks, data.weights.as_deref(), rank_weights, costs, training);
        let all = Extended::new(features, &targets);
        work(usable.as_ref().map_or(all, |rows| all.choose(rows)))
    }

    /// Calls `work` on a thread pool, with the training examples and their folds; none for one plain fit.
    pub(super) fn with_folds<T: Send>(
        &self,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        cx: &Context,
        work: impl for<'a> FnOnce(Extended<'a>, &[Fold<'a>]) -> Result<T> + Send,
    ) -> Result<T> {
        self.check_folds(data, validation)?;
        cx.run(|| {
            self.with_examples(data, cx, |train| {
                check_learnable(data, &train)?;
                notes::report(data, &train, cx);
                if let Some(validation) = validation {
                    let mut gaps = Gaps::default();
                    let aligned = validation.table.aligned(train.features().schema(), &mut gaps)?;
                    gaps.report(cx);
                    return self.reduce(validation, aligned.features(), cx, |held_out| {
                        work(train, &[Fold { train, held_out }])
                    });
                }
                if self.folds == Some(0) {
                    return work(train, &[]);
                }
                let split = Split::new(&train, data.groups.as_deref(), self.folds, cx)?;
                work(train, &split.folds(&train))
            })
        })
    }

    fn check_folds(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>) -> Result<()> {
        let problem = match (self.folds, validation) {
            (Some(folds), _) if folds == 1 || folds > MOST_FOLDS => Message::new("")
                .setting("folds")
                .text(format!(" must be 0, for one plain fit, or from 2 to {MOST_FOLDS}, not {folds}")),
            (Some(_), Some(_)) => {
                Message::new("a validation set takes the place of folds; leave out ").setting("folds")
            }
            (Some(0), None) if !self.searches.is_empty() => return Err(crate::validation::needs_folds("a search")),
            (_, Some(validation)) if validation.scale != data.scale => {
                Message::new("the validation rows have another scale than the training rows; give both the same ")
                    .setting("order")
            }
            (_, Some(validation)) if validation.costs.is_some() != data.costs.is_some() => {
                Message::new("either the training and the validation rows both have costs of their own, or neither has")
            }
            _ => return Ok(()),
        };
        Err(Error::input(problem))
    }

    fn choose<'a>(&'a self, examples: Extended<'a>, folds: &[Fold<'a>], cx: &Context) -> Result<Chosen<'a>> {
        let mut candidates = Vec::new();
        for params in self.settings()? {
            candidates.extend(self.algorithm().candidates(&examples, &params)?);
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
        Ok(Chosen { trial: trials.swap_remove(least(&costs)), search })
    }

    fn assemble(
        &self,
        data: &Dataset<'_>,
        examples: &Extended<'_>,
        model: Box<dyn Model>,
        params: &Params,
        cx: &Context,
    ) -> Result<Ranker> {
        let record = Record {
            learner: self.name().to_owned(),
            params: params.to_json(),
            rows: examples.rows(),
            rank_totals: data.rank_totals(),
            rank_weights: self.rank_weights.clone(),
            seed: cx.seed(),
            folds: 0,
            held_out: None,
            search: Vec::new(),
            margin_curve: MarginCurve::measure(&*model, examples, cx)?,
        };
        let parts = Parts {
            algorithm: self.about().name.to_owned(),
            target: data.target.clone(),
            scale: data.scale.clone(),
            schema: examples.features().schema().clone(),
            cost: self.cost.clone(),
            cost_columns: data.cost_columns.clone(),
            calibration: None,
            background: Background::of(examples, cx),
            record,
            annotations: Map::new(),
        };
        Ok(Ranker { parts, model })
    }
}

fn check_learnable(data: &Dataset<'_>, examples: &Extended<'_>) -> Result<()> {
    let first = examples.rank(0);
    if (1..examples.rows()).all(|row| examples.rank(row) == first) {
        return Err(too_few_labels(&data.target, &data.scale.labels()[first..=first]));
    }
    match examples.mean_question_weight() {
        0.0 => Err(Error::input("every prediction costs the same, so there is nothing to learn; check the costs")),
        1e-30..=1e30 => Ok(()),
        extreme => Err(Error::input(format!(
            "the costs times the weights are about {extreme:.0e}; rescale them to be nearer to 1"
        ))),
    }
}

fn shares(data: &Dataset<'_>) -> Vec<f64> {
    let totals = data.rank_totals();
    let sum: f64 = totals.iter().sum();
    totals.iter().map(|total| total / sum).collect()
}

fn calibrate(data: &Dataset<'_>, folds: &[Fold<'_>], margins: &[f64], one_score: bool) -> Calibration {
    let truth = |(examples, row): (&Extended<'_>, usize)| (examples.rank(row) as u16, examples.frequency(row));
    let (ranks, frequencies): (Vec<u16>, Vec<f64>) = held_out_rows(folds).map(truth).unzip();
    Calibration::fit(&HeldOut { margins, ranks: &ranks, frequencies: &frequencies }, shares(data), one_score)
}

fn judge(data: &Dataset<'_>, folds: &[Fold<'_>], margins: &[f64], calibration: &Calibration) -> Metrics {
    let (mut tally, mut probabilities) = (Tally::new(data.scale.labels()), vec![0.0; data.scale.ranks()]);
    for ((examples, row), margins) in held_out_rows(folds).zip(margins.chunks(data.scale.ranks() - 1)) {
        calibration.probabilities(margins, &mut probabilities);
        tally.add(&Case {
            truth: examples.rank(row),
            prediction: Rule::Count.decode(margins),
            weight: examples.weight(row),
            costs: examples.costs(row),
            margins: Some(margins),
            probabilities: Some(&probabilities),
        });
    }
    // These rows chose the setting, so they give no bound.
    Metrics { cost_upper_95: None, ..tally.finish() }
}
