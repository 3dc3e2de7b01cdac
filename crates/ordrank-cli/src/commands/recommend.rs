//! `ordrank recommend`

use std::path::{Path, PathBuf};

use ordrank::internal::Schema;
use ordrank::{Column, Table};
use ordrank_input::Dialect;

use super::predict::probability_columns;
use crate::failure::{Locate, Result};
use crate::input::{self, Input};
use crate::output::paths::check_paths;
use crate::output::records::Destination;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Recommend {
    /// A model of the factor learner
    model: PathBuf,
    /// The user, as in the training table
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    user: String,
    /// The number of items to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Leave out the items that the user has in this table of ratings; - is standard input
    #[arg(long, value_name = "RATINGS")]
    exclude: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    dialect: Dialect,
}

impl Recommend {
    pub fn run(&self, session: &Session) -> Result {
        check_paths([&*self.model].into_iter().chain(self.exclude.as_deref()), &[self.destination.path()])?;
        let ranker = input::model(&self.model)?;
        let (schema, columns) = (&ranker.parts().schema, ranker.user_and_item_columns()?);
        let mut records = self.destination.open(session)?;
        let rated = self.exclude.as_ref().map(|path| self.rated(path, schema, columns, session)).transpose()?;
        let rated: Vec<&str> = rated.iter().flatten().map(String::as_str).collect();
        let (items, predictions) = ranker.recommend(&self.user, self.top, &rated, &session.cx)?;
        let chances = predictions.probabilities().and_then(|each| Ok((each, predictions.expected()?)));
        let chances =
            chances.inspect_err(|_| session.note("this model has no probabilities; train with folds for them")).ok();

        let labels = ranker.scale().labels();
        let mut header = vec!["prediction".to_owned()];
        if chances.is_some() {
            header.extend(probability_columns(ranker.scale()));
        }
        // The items keep their column's name, so that the list can be joined to other tables.
        let name = schema.name(columns[1]);
        records.text(if header.iter().any(|taken| *taken == name) { "item" } else { &name });
        header.iter().for_each(|name| records.text(name));
        records.end_line()?;
        for (row, (item, label)) in items.iter().zip(predictions.labels()).enumerate() {
            records.text(item);
            records.text(label);
            if let Some((probabilities, expected)) = &chances {
                probabilities[row * labels.len()..][..labels.len()].iter().for_each(|&p| records.number(p));
                records.number(expected[row]);
            }
            records.end_line()?;
        }
        records.finish(session)
    }

    /// The user's items in a table of anyone's ratings, which is read as a stream.
    fn rated(&self, path: &Path, schema: &Schema, columns: [usize; 2], session: &Session) -> Result<Vec<String>> {
        let wanted = Table::new(columns.map(|column| Column::categories(schema.name(column), [""])))?;
        let Input { source, places, cx } = Input::open(path, &self.dialect, session)?;
        let mut rated = Vec::new();
        for batch in source.into_batches(wanted.schema(), &[], &cx).reading(&places)? {
            let table = batch.reading(&places)?.table;
            let features = table.features();
            let [users, items] = [0, 1].map(|column| features.levels(column).unwrap_or_default());
            let chosen: Vec<bool> = users.iter().map(|id| schema.is_same_level(columns[0], id, &self.user)).collect();
            for row in (0..features.rows()).map(|row| features.row(row)) {
                let [user, item] = [0, 1].map(|column| Some(row.get(column)).filter(|code| !code.is_nan()));
                if user.is_some_and(|user| chosen.get(user as usize) == Some(&true)) {
                    rated.extend(item.and_then(|item| items.get(item as usize)).cloned());
                }
            }
        }
        if rated.is_empty() {
            session.note(&format!("{} has no rating by {:?}, so nothing is left out", places.name(), self.user));
        }
        Ok(rated)
    }
}
