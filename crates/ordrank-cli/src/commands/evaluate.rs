//! `ordrank evaluate`

use std::path::PathBuf;
use std::time::Instant;

use ordrank::text::counted;
use ordrank::{Evaluator, Metrics, Ranker};
use ordrank_input::{Roles, Source};
use ordrank_report::Report;

use crate::failure::{Locate, Result};
use crate::input::{self, Input, Rows};
use crate::options::Reading;
use crate::options::cost::{self, CostOption};
use crate::options::lists::{self, List};
use crate::options::report::ReportOption;
use crate::output::page::Page;
use crate::output::paths::check_paths;
use crate::output::{self, summary, text};
use crate::session::Session;

/// A confusion matrix with more ranks than this is too wide to read.
const MOST_RANKS_SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct Evaluate {
    /// The model that `train` saved
    model: PathBuf,
    /// The labelled table; - is standard input
    data: PathBuf,
    #[command(flatten)]
    report: ReportOption,
    /// The column of the true labels [default: as in training]
    #[arg(long, short, value_name = "COL")]
    target: Option<String>,
    /// Skip the rows that have no target; without this they are an error
    #[arg(long)]
    drop_unlabelled: bool,
    /// Decide by the least expected cost under this cost, and judge by it [default: count the yeses, and judge by the
    /// model's cost]
    #[arg(long, help_heading = "Costs")]
    cost: Option<CostOption>,
    /// The columns of each row's own costs [default: those of training, if the table has them]
    #[arg(long, value_name = "COLS", conflicts_with = "cost", help_heading = "Costs")]
    cost_columns: Vec<List>,
    /// The column of row weights [default: every row counts once]
    #[arg(long, value_name = "COL", help_heading = "Costs")]
    weight: Option<String>,
    /// Make every rank count alike, however few rows it has
    #[arg(long, help_heading = "Costs")]
    balanced: bool,
    /// The column of how many cases each row stands for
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
        let matrix = self.cost.as_ref().and_then(CostOption::file);
        check_paths([&*self.model, &self.data].into_iter().chain(matrix), &[self.report.path()])?;
        let ranker = input::model(&self.model)?;
        let cost = self.cost.as_ref().map(|cost| cost.read(&self.reading, session)).transpose()?;
        let Input { source, places, cx } = Input::open(&self.data, &self.reading, &ranker.schema().names(), session)?;
        let label = |table, target| ranker.dataset(table, target);
        let roles = self.roles(&ranker, &source);
        let data = source.into_dataset_like(ranker.schema(), &roles, label, &cx).reading(&places)?;

        let started = Instant::now();
        let predictions = ranker.predict(data.table(), &cx).reading(&places)?;
        let seconds = started.elapsed().as_secs_f64();
        let metrics = Evaluator::new(&data)
            .cost(cost.as_ref())
            .balanced(self.balanced)
            .judge(&predictions, &cx)
            .rows_of(&places)?;
        let rows = Rows { data, places, cx };
        let report = Report::of_test(&ranker, &rows.data, &predictions).cost(cost.as_ref()).balanced(self.balanced);
        self.report.write(report, &rows)?;

        let json = || {
            let mut json = output::json::metrics(&metrics);
            json["predict_seconds"] = seconds.into();
            json
        };
        let cost_name = cost::name(cost.as_ref().unwrap_or(ranker.cost()), &roles.cost_columns);
        output::print(session, json, || self.page(&metrics, &cost_name))
    }

    fn roles(&self, ranker: &Ranker, source: &Source) -> Roles {
        let mut cost_columns = lists::columns(&self.cost_columns, source);
        // With only some of them there, the reader names one that is missing.
        if cost_columns.is_empty() && self.cost.is_none() && ranker.cost_columns().iter().any(|c| source.has_column(c))
        {
            cost_columns = ranker.cost_columns().to_vec();
        }
        let by_name = source.has_column(ranker.target()) || !ranker.schema().fields().is_empty();
        let of_training =
            ranker.record().group_column.clone().filter(|name| !self.no_detect && source.has_column(name));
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

    fn page(&self, metrics: &Metrics, cost_name: &str) -> Page {
        let mut page = Page::default();
        let weighted = if self.weight.is_some() || self.balanced { ", weighted" } else { "" };
        let observations = metrics.observations.map(|count| count as usize).filter(|&count| count != metrics.rows);
        let observations = observations.map(|count| format!(" ({})", counted(count, "independent observation")));
        let rows = counted(metrics.rows, "row") + &observations.unwrap_or_default();
        page.heading(&format!("Cost ({cost_name}) on {rows}{weighted}"));
        let bound = |bound| format!("{}  (on the expected cost of new rows like these)", text::figure(bound));
        page.facts([
            ("Mean cost", summary::cost_with_error(metrics)),
            ("Best constant guess", summary::baseline(metrics)),
            ("95% upper bound", metrics.cost_upper_95.map_or_else(|| text::optional(None), bound)),
            ("Binary error", format!("{}  ({})", text::optional(metrics.binary_error), self.condition(metrics))),
        ]);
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
        page.heading("Confusion: the truth down, the prediction across");
        confusion(metrics, &mut page);
        page
    }

    /// Whether the binary error bounds the cost, and why.
    fn condition(&self, metrics: &Metrics) -> String {
        let inconsistent = metrics.inconsistent_rows.unwrap_or(0);
        let rows = counted(inconsistent, "row");
        match (metrics.bound_applies, inconsistent) {
            (true, 0) => "the condition holds, so this bounds the cost: all answers are consistent".to_owned(),
            (true, _) => format!("the condition holds, so this bounds the cost: convex costs; {rows} inconsistent"),
            (false, _) if self.cost.is_some() => {
                "no bound: --cost decides by probabilities, not by counting".to_owned()
            }
            (false, 0) => "no bound: the condition fails, since a right prediction has a cost".to_owned(),
            (false, _) => format!("no bound: the condition fails, with {rows} inconsistent and a cost not convex"),
        }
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
