//! The reduction for a classifier that is trained outside the engine, such as one in Python.
//!
//! The caller takes an [`Outline`], trains its classifier, and comes back with margins.
//! To the engine those are features that need no learning, so calibration, intervals and metrics work as ever.

use std::sync::Arc;

use serde_json::Value;

use super::run::{check_kappa, finish};
use super::{Outcome, Source, Trainer};
pub use crate::evaluation::judge_ranks as judge;
use crate::model::{About, Algorithm, Frame, Model, Section, held_out_rows};
use crate::params::Params;
use crate::transform::Takes;
use crate::validation::periods;
use crate::{Classifier, Context, Dataset, Error, Extended, Features, Ranker, Result, Table};

/// The K−1 questions of every row, row after row. A row that is not to be used has no weight.
pub struct Questions {
    /// The right answers.
    pub answers: Vec<bool>,
    /// What each wrong answer costs.
    pub weights: Vec<f64>,
}

impl Questions {
    fn of(data: &Dataset<'_>, examples: &Extended<'_>, unit: f64) -> Self {
        let cuts = examples.cuts();
        let labelled = |&rank: &u16| (0..cuts).map(move |k| (k + 1..=cuts).contains(&usize::from(rank)));
        let answers: Vec<bool> = data.ranks.iter().flat_map(labelled).collect();
        let mut weights = vec![0.0; answers.len()];
        for row in 0..examples.rows() {
            let first = examples.features().table_row(row) * cuts;
            examples.questions(row).for_each(|question| weights[first + question.k] = question.weight / unit);
        }
        Self { answers, weights }
    }
}

/// The examples and the folds of one training run.
pub struct Outline {
    /// The user's row behind each example. A row that counts several cases gives several.
    pub rows: Vec<usize>,
    /// The examples' questions. The least mistake on a mean row weighs one.
    pub questions: Questions,
    /// For each fold, the examples to train on, and the examples or the validation rows to hold out.
    pub folds: Vec<[Vec<u32>; 2]>,
    /// What the folds follow from.
    pub rules: Rules,
}

/// What was found in a table, as rules that hold for more rows like its own.
#[derive(serde::Serialize)]
pub struct Rules {
    /// What a question's weight of one is to the user.
    pub unit: f64,
    /// The columns that only identify rows or subjects.
    pub left_out: Vec<usize>,
    /// The columns in which the rows of one observation are equal.
    pub key: Vec<usize>,
    /// Whether rows belong together that are only nearly equal, which no key can tell.
    pub has_near_copies: bool,
    /// The column in whose order the rows lie.
    pub time_column: Option<usize>,
    /// When each held-out period starts; the last fifth, unless a number of folds is set.
    pub starts: Vec<f64>,
    /// The weight of one case, if the weights are counts.
    pub case_weight: Option<f64>,
    /// All that, in words.
    pub reasons: String,
}

/// A table for rows of which only the labels are known.
pub fn blank(rows: usize, width: usize) -> Result<Table<'static>> {
    Table::sparse(vec![0; rows + 1], Vec::new(), Vec::new(), width)
}

impl Trainer {
    /// A trainer for tables whose K−1 columns are out-of-fold margins. `log_odds` says that they are log-odds of a yes.
    pub fn of_margins(log_odds: bool) -> Self {
        let given = Given { log_odds };
        Self::of(Source::Outside(Arc::new(given)), given.about())
    }

    /// The questions that this trainer would ask of `data`, with weights in the user's unit.
    pub fn questions(&self, data: &Dataset<'_>, cx: &Context) -> Result<Questions> {
        self.with_examples(data, cx, |examples| Ok(Questions::of(data, &examples, 1.0)))
    }

    /// What to train an outside classifier on.
    pub fn outline(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>, cx: &Context) -> Result<Outline> {
        self.with_plan(data, validation, cx, |plan| {
            check_kappa(plan)?;
            let (examples, found) = (&plan.examples, plan.found);
            let step = examples.least_step();
            let starts = |times: &[f64]| {
                let times: Vec<f64> = (0..plan.data.rows()).map(|row| times[plan.origin(row)]).collect();
                periods::starts(&examples.table_rows(), &times, self.folds.count().unwrap_or(1))
            };
            Ok(Outline {
                rows: (0..plan.data.rows()).map(|row| plan.origin(row)).collect(),
                questions: Questions::of(plan.data, examples, step),
                folds: plan.folds.iter().map(|fold| [fold.train.table_rows(), fold.held_out.table_rows()]).collect(),
                rules: Rules {
                    unit: step * examples.targets().weight_unit(),
                    left_out: found.identifiers.clone(),
                    key: found.grouping.as_ref().map(|grouping| grouping.key.clone()).unwrap_or_default(),
                    has_near_copies: found
                        .grouping
                        .as_ref()
                        .is_some_and(|found| found.key.is_empty() && found.column.is_none()),
                    time_column: found.timeline.as_ref().and_then(|timeline| timeline.column),
                    starts: found.timeline.as_ref().map(|timeline| starts(&timeline.times)).unwrap_or_default(),
                    case_weight: found.case_weight,
                    reasons: found.reasons(data),
                },
            })
        })
    }

    /// The ranker of an outside classifier, from its `margins` for the held-out rows of the [`outline`](Self::outline).
    ///
    /// `seen` are some places among those rows, and the final classifier's margins for them. They lower a bar of a
    /// recall that it would miss on its own training rows.
    pub fn calibrated(
        &self,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        (margins, log_odds): (Vec<f64>, bool),
        seen: (&[usize], &[f64]),
        cx: &Context,
    ) -> Result<Outcome> {
        self.with_plan(data, validation, cx, |plan| {
            check_kappa(plan)?;
            let cuts = plan.examples.cuts();
            let rows = held_out_rows(plan.folds).count();
            if margins.len() != rows * cuts
                || seen.1.len() != seen.0.len() * cuts
                || seen.0.iter().any(|&at| at >= rows)
            {
                return Err(Error::input(format!("each held-out row needs {cuts} margins, one for each cut")));
            }
            let (blank, rows) = (blank(plan.data.rows(), cuts)?, plan.examples.table_rows());
            let examples = Extended::new(blank.features(), plan.examples.targets()).choose(&rows);
            let ranker = self.assemble(data, plan, &examples, Box::new(Given { log_odds }), &self.params, cx)?;
            let mut outcome = finish(plan, ranker, margins);
            outcome.lower_bars(validation.unwrap_or(data), seen.0, seen.1);
            Ok(outcome)
        })
    }
}

/// Reads the [`Ranker::to_bytes`] of a ranker of margins, which is no model file without its classifier.
pub fn from_bytes(bytes: &[u8]) -> Result<Ranker> {
    Ranker::read(bytes, |_| Some(&Given { log_odds: false }))
}

/// The classifier whose margins are the columns of its input.
#[derive(Clone, Copy)]
struct Given {
    log_odds: bool,
}

impl Algorithm for Given {
    fn about(&self) -> &'static About {
        &About { name: "reduction", class: "Reduction", summary: "Any binary classifier.", input: "", parameters: &[] }
    }

    fn fit(&self, examples: &Extended<'_>, _: &Params, _: &Context) -> Result<Box<dyn Model>> {
        if examples.features().width() != examples.cuts() {
            return Err(Error::input(format!("each row needs {} margins, one for each cut", examples.cuts())));
        }
        Ok(Box::new(*self))
    }

    fn takes(&self) -> Takes {
        Takes::Columns
    }

    fn load(&self, _: Value, _: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(*self))
    }
}

impl Classifier for Given {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        for (row, margins) in out.chunks_exact_mut(x.width()).enumerate() {
            margins.iter_mut().enumerate().for_each(|(k, margin)| *margin = x.row(row).get(k));
        }
        Ok(())
    }
}

impl Model for Given {
    fn save(&self) -> Result<Value> {
        Ok(Value::Null)
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        Vec::new()
    }

    fn is_outside(&self) -> bool {
        true
    }

    fn gives_log_odds(&self) -> bool {
        self.log_odds
    }
}
