//! `ordrank update`

use std::path::PathBuf;
use std::time::Instant;

use ordrank::text::counted;
use ordrank::{Ranker, Update as Learned, Updater};
use ordrank_input::{Roles, Source};
use serde_json::{Map, Value, json};

use crate::failure::{Locate, Result};
use crate::input::{self, Input};
use crate::options::lists::{self, List};
use crate::options::{Reading, frequencies};
use crate::output::file::Output;
use crate::output::page::Page;
use crate::output::paths::{check_paths, named_file};
use crate::output::{self, summary, text};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Update {
    /// A model of the factor or the prank learner
    model: PathBuf,
    /// The labelled rows that it has not learned yet; - is standard input
    data: PathBuf,
    /// Save the updated model in this file
    #[arg(long, short, value_name = "NEW", value_parser = named_file)]
    output: PathBuf,
    /// The column of the labels [default: as in training]
    #[arg(long, short, value_name = "COL")]
    target: Option<String>,
    /// Skip the rows that have no target; without this they are an error
    #[arg(long)]
    drop_unlabelled: bool,
    /// For factor: let the ratings change known items too, and so everyone's predictions for those
    #[arg(long)]
    revise_items: bool,
    /// The columns of each row's own costs [default: those of training]
    #[arg(long, value_name = "COLS", help_heading = "Costs")]
    cost_columns: Vec<List>,
    /// The column of row weights, in the unit of training [default: every row counts as the mean training row]
    #[arg(long, value_name = "COL", help_heading = "Costs")]
    weight: Option<String>,
    /// The column of how many cases each row stands for [default: that of training, if the table has it]
    #[arg(long, value_name = "COL", help_heading = "Costs")]
    count: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Update {
    pub fn run(&self, session: &Session) -> Result {
        check_paths([&*self.model, &self.data], &[Some(&self.output)])?;
        let mut ranker = input::model(&self.model)?;
        let started = Instant::now();
        let updater = Updater::new(&mut ranker)?;
        let learned = self.learn(if self.revise_items { updater.revise_items()? } else { updater }, session)?;
        let seconds = started.elapsed().as_secs_f64();
        Output::save(Some(&self.output), &ranker.to_bytes()?)?;

        let json = || {
            let new_levels = learned.new_levels.iter().map(|(column, count)| (column.clone(), Value::from(*count)));
            let mut json = output::json::model(&ranker);
            json["update"] = json!({
                "rows": learned.rows,
                "new_levels": new_levels.collect::<Map<_, _>>(),
                "cost": learned.metrics.as_ref().map(|metrics| metrics.cost),
                "metrics": learned.metrics.as_ref().map(output::json::metrics),
                "seconds": seconds,
            });
            json
        };
        output::print(session, json, || self.page(&ranker, &learned, seconds))
    }

    fn learn(&self, mut updater: Updater<'_>, session: &Session) -> Result<Learned> {
        let ranker = updater.ranker();
        let Input { source, places, cx } = Input::open(&self.data, &self.reading, &ranker.schema().names(), session)?;
        let roles = frequencies::as_in_training(self.roles(ranker, &source), ranker, &source, session);
        // A user's or an item's ratings may lie anywhere in the file, and are best learned together.
        if ranker.user_and_item_columns().is_ok() {
            let label = |table, target| ranker.dataset(table, target);
            let data = source.into_dataset_like(ranker.schema(), &roles, label, &cx).reading(&places)?;
            updater.learn(&data, &cx).reading(&places)?;
        } else {
            let mut batches = source.into_labelled_batches(ranker.schema(), &roles, &cx).reading(&places)?;
            while let Some(data) =
                batches.next(|table, target| updater.ranker().dataset(table, target), &cx).reading(&places)?
            {
                updater.learn(&data, &cx).reading(&places)?;
            }
        }
        Ok(updater.finish(&cx))
    }

    fn roles(&self, ranker: &Ranker, source: &Source) -> Roles {
        let given = lists::columns(&self.cost_columns, source);
        let by_name = source.has_column(ranker.target()) || !ranker.schema().fields().is_empty();
        Roles {
            target: self.target.clone().or_else(|| by_name.then(|| ranker.target().to_owned())),
            order: Some(ranker.scale().clone()),
            weight: self.weight.clone(),
            count: self.count.clone(),
            cost_columns: if given.is_empty() { ranker.cost_columns().to_vec() } else { given },
            drop_unlabelled: self.drop_unlabelled,
            ..Roles::default()
        }
    }

    fn page(&self, ranker: &Ranker, learned: &Learned, seconds: f64) -> Page {
        let mut page = summary::model_page(ranker);
        page.heading("This update");
        let new = learned.new_levels.iter().map(|(column, count)| format!("{count} in {column}"));
        let new = Some(new.collect::<Vec<_>>().join(", ")).filter(|new| !new.is_empty());
        let cost = learned.metrics.as_ref().map(summary::cost_with_error);
        let facts = [("Learned", Some(counted(learned.rows, "row"))), ("New", new), ("Cost before learning", cost)];
        page.facts(facts.into_iter().filter_map(|(name, value)| Some((name, value?))));
        page.gap();
        page.line(&format!("Updated in {}, and saved as {}.", text::seconds(seconds), self.output.display()));
        page
    }
}
