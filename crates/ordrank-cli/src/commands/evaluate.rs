//! `ordrank evaluate`

use std::path::{Path, PathBuf};
use std::time::Instant;

use ordrank::text::counted;
use ordrank::{Evaluator, InputNotes, Metrics, Policy, Predictions, Ranker};
use ordrank_input::{Roles, Source, is_dash, name_of};
use ordrank_report::Report;

use crate::failure::{Failure, Locate, Result};
use crate::input::{self, Input, Rows};
use crate::options::Reading;
use crate::options::lists::{self, List};
use crate::options::policy::Deciding;
use crate::options::report::ReportOption;
use crate::options::{cost, frequencies};
use crate::output::file::is_stream;
use crate::output::page::Page;
use crate::output::paths::check_paths;
use crate::output::summary::{self, MOST_RANKS_SHOWN};
use crate::output::{self, text};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Evaluate {
    /// The model that `train` saved
    model: PathBuf,
    /// The labelled table; - is standard input
    data: PathBuf,
    /// Compare with this model on the same rows, under the same cost
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOption,
    /// The column of the true labels [default: as in training]
    #[arg(long, short, value_name = "COL")]
    target: Option<String>,
    /// Skip the rows that have no target; without this they are an error
    #[arg(long)]
    drop_unlabelled: bool,
    #[command(flatten)]
    deciding: Deciding,
    /// The columns of each row's own costs [default: those of training, if the table has them]
    #[arg(long, value_name = "COLS", conflicts_with = "cost", help_heading = "Costs")]
    cost_columns: Vec<List>,
    /// The column of row weights [default: every row counts once]
    #[arg(long, value_name = "COL", help_heading = "Costs")]
    weight: Option<String>,
    /// Make every rank count alike, however few rows it has
    #[arg(long, help_heading = "Costs")]
    balanced: bool,
    /// The column of how many cases each row stands for [default: that of training, if the table has it]
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    count: Option<String>,
    /// Count the rows that share a value of this column as one observation [default: the groups of training, if the table
    /// has their column]
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    group: Option<String>,
    /// Take the rows as independent: look for no copies, subjects or counts
    #[arg(long, help_heading = "Rows")]
    no_detect: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Evaluate {
    pub fn run(&self, session: &Session) -> Result {
        let inputs = [Some(&*self.model), Some(&self.data), self.against.as_deref(), self.deciding.file()];
        check_paths(inputs.into_iter().flatten(), &[self.report.path()])?;
        let (ranker, other) = (input::model(&self.model)?, self.against.as_deref().map(input::model).transpose()?);
        let policy = self.deciding.policy(&self.reading, session)?;
        // What the model cannot give is refused before the table is read.
        ranker.no_predictions().following(&policy, &session.cx)?;
        let Input { source, places, cx } = Input::open(&self.data, &self.reading, &ranker.schema().names(), session)?;
        let label = |table, target| ranker.dataset(table, target);
        let roles = self.roles(&ranker, other.as_ref(), &policy, &source);
        let roles = frequencies::as_in_training(roles, &ranker, &source, session);
        if let Some(theirs) = other
            .as_ref()
            .map(Ranker::target)
            .filter(|&theirs| self.target.is_none() && theirs != ranker.target() && source.has_column(theirs))
        {
            return Err(Failure::new(format!(
                "the other model predicts {theirs:?}, and this one {:?}; to judge both by one column, name it with --target",
                ranker.target()
            )));
        }
        let data = source.into_dataset_like(ranker.schema(), &roles, label, &cx).reading(&places)?;
        let rows = Rows { data, places, cx };
        let Rows { data, places, cx } = &rows;

        let started = Instant::now();
        let predictions = ranker.predict(data.table(), cx).reading(places)?.following(&policy, cx)?;
        let seconds = started.elapsed().as_secs_f64();
        let other = self.against.as_deref().zip(other.as_ref());
        let theirs = other.map(|other| self.labels_of(other, &policy, &rows, session)).transpose()?;
        let evaluator = Evaluator::new(data).balanced(self.balanced).against(theirs.as_deref());
        let metrics = evaluator.judge(&predictions, cx).rows_of(places)?;
        let report = Report::of_test(&ranker, data, &predictions).balanced(self.balanced).against(theirs.as_deref());
        self.report.write(report, &rows)?;

        let json = || {
            let mut json = output::json::metrics(&metrics);
            json["predict_seconds"] = seconds.into();
            json
        };
        let cost_name = cost::name(policy.given_cost().unwrap_or(ranker.cost()), &roles.cost_columns);
        output::print(session, json, || self.page(&metrics, &cost_name, &predictions))
    }

    /// What the `other` model predicts for the rows. If it reads other columns, the table is read again.
    fn labels_of<'r>(
        &self,
        (path, other): (&Path, &'r Ranker),
        policy: &Policy,
        rows: &Rows,
        session: &Session,
    ) -> Result<Vec<&'r str>> {
        let (policy, mut labels, mut notes) = (policy.clone().without_intervals(), Vec::new(), InputNotes::default());
        let mut add = |table: &_, places: &_| -> Result {
            let predictions = other.predict_batch(table, &mut notes, &rows.cx).reading(places)?;
            let followed = predictions.following(&policy, &rows.cx);
            labels.extend(followed.map_err(|error| Failure::in_file(name_of(path), &error, None))?.labels());
            Ok(())
        };
        if other.schema() == rows.schema() {
            add(rows.data.table(), &rows.places)?;
        } else if is_dash(&self.data) || is_stream(&self.data) {
            return Err(Failure::new(
                "the two models read other columns, so the table is read twice; give it as a file",
            ));
        } else {
            let Input { source, places, cx } =
                Input::open(&self.data, &self.reading, &other.schema().names(), session)?;
            for batch in source.into_batches(other.schema(), &[], &cx).reading(&places)? {
                add(&batch.reading(&places)?.table, &places)?;
            }
        }
        notes.report(&rows.cx);
        Ok(labels)
    }

    fn roles(&self, ranker: &Ranker, other: Option<&Ranker>, policy: &Policy, source: &Source) -> Roles {
        let mut cost_columns = lists::columns(&self.cost_columns, source);
        // With only some of them there, the reader names one that is missing.
        let has_own = ranker.cost_columns().iter().any(|column| source.has_column(column));
        if cost_columns.is_empty() && policy.given_cost().is_none() && has_own {
            cost_columns = ranker.cost_columns().to_vec();
        }
        let by_name = source.has_column(ranker.target()) || !ranker.schema().fields().is_empty();
        let mut grouped = [ranker].into_iter().chain(other).filter_map(|model| model.record().group_column.clone());
        let of_training = grouped.find(|name| !self.no_detect && source.has_column(name));
        Roles {
            count: self.count.clone(),
            group: self.group.clone().or(of_training),
            no_detect: self.no_detect,
            target: self.target.clone().or_else(|| by_name.then(|| ranker.target().to_owned())),
            order: Some(ranker.scale().clone()),
            weight: self.weight.clone(),
            cost_columns,
            drop_unlabelled: self.drop_unlabelled,
            ..Roles::default()
        }
    }

    fn page(&self, metrics: &Metrics, cost_name: &str, predictions: &Predictions<'_>) -> Page {
        let (mut page, policy) = (Page::default(), predictions.policy());
        let weighted = if self.weight.is_some() || self.balanced { ", weighted" } else { "" };
        let observations = metrics.observations.map(|count| count as usize).filter(|&count| count != metrics.rows);
        let observations = observations.map(|count| format!(" ({})", counted(count, "independent observation")));
        let rows = counted(metrics.rows, "row") + &observations.unwrap_or_default();
        let recall =
            policy.given_recall().map(|(label, recall)| format!(", deciding for a recall of {recall} on {label:?}"));
        page.heading(&format!("Cost ({cost_name}) on {rows}{weighted}{}", recall.unwrap_or_default()));
        let bound = |bound| format!("{}  (on the expected cost of new rows like these)", text::figure(bound));
        page.facts([
            ("Mean cost", summary::cost_with_error(metrics)),
            ("Best constant guess", summary::baseline(metrics)),
            ("95% upper bound", metrics.cost_upper_95.map_or_else(|| text::optional(None), bound)),
            (
                "Binary error",
                format!(
                    "{}  ({})",
                    text::optional(metrics.binary_error),
                    condition(metrics, predictions.counts_yeses())
                ),
            ),
        ]);
        if let Some((path, paired)) = self.against.as_deref().zip(metrics.against.as_ref()) {
            page.heading(&format!("Against {}, on the same rows", name_of(path)));
            let verdict = match paired.is_better() {
                Some(true) => format!("{} is better", name_of(&self.model)),
                Some(false) => format!("{} is better", name_of(path)),
                None => "these rows do not tell the two apart".to_owned(),
            };
            page.facts([
                ("Its mean cost", text::figure(paired.other_cost)),
                (
                    "Difference",
                    format!(
                        "{}  (standard error {})",
                        summary::signed(paired.difference),
                        text::optional(paired.standard_error)
                    ),
                ),
                ("95% interval", format!("{}  ({verdict})", summary::interval(paired))),
            ]);
        }
        page.heading("Other measures, with distances in steps of the scale");
        page.facts([
            ("Mean absolute error", summary::mean_error(metrics)),
            ("  averaged over ranks", text::figure(metrics.amae)),
            ("Mean squared error", text::figure(metrics.mse)),
            ("Exactly right", text::percent(metrics.accuracy)),
            ("Within one step", text::percent(metrics.within_one)),
            ("Quadratic kappa", text::optional(metrics.qwk)),
            ("Spearman correlation", text::optional(metrics.spearman)),
            ("Ranked probability score", text::optional(metrics.rps)),
            ("Log loss", text::optional(metrics.log_loss)),
        ]);
        summary::ranks(metrics, &mut page);
        page.heading("Confusion: the truth down, the prediction across");
        confusion(metrics, &mut page);
        page
    }
}

/// Whether the binary error bounds the cost, and why.
fn condition(metrics: &Metrics, by_counting: bool) -> String {
    let inconsistent = metrics.inconsistent_rows.unwrap_or(0);
    let rows = counted(inconsistent, "row");
    match (metrics.bound_applies, inconsistent) {
        (true, 0) => "the condition holds, so this bounds the cost: all answers are consistent".to_owned(),
        (true, _) => format!("the condition holds, so this bounds the cost: convex costs; {rows} inconsistent"),
        (false, _) if metrics.binary_error.is_none() => "no bound: kappa is no sum over the questions".to_owned(),
        (false, _) if !by_counting => "no bound: the predictions come from probabilities, not from counting".to_owned(),
        (false, 0) => "no bound: the condition fails, since a right prediction has a cost".to_owned(),
        (false, _) => format!("no bound: the condition fails, with {rows} inconsistent and a cost not convex"),
    }
}

fn confusion(metrics: &Metrics, page: &mut Page) {
    if metrics.labels.len() > MOST_RANKS_SHOWN {
        return page.line("There are too many ranks to show here; --json has the matrix.");
    }
    // Long labels are numbered, and only their numbers go across.
    let long = metrics.labels.iter().map(|label| label.chars().count() + 2).sum::<usize>() > 80
        && metrics.labels.iter().any(|label| label.chars().count() > 4);
    let across = |(rank, label): (usize, &String)| if long { format!("[{}]", rank + 1) } else { label.clone() };
    let header: Vec<String> =
        [String::new()].into_iter().chain(metrics.labels.iter().enumerate().map(across)).collect();
    let row = |(rank, counts): (usize, &Vec<f64>)| {
        let label = &metrics.labels[rank];
        let name = if long { format!("{} {label}", header[rank + 1]) } else { label.clone() };
        let cell = |&count: &f64| if count == 0.0 { ".".to_owned() } else { text::count(count) };
        [name].into_iter().chain(counts.iter().map(cell)).collect()
    };
    page.table(&header, metrics.confusion.iter().enumerate().map(row).collect());
}
