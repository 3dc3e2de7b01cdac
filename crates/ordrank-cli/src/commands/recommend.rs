//! `ordrank recommend`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ordrank::{Column, Ranker, Schema, Table};

use super::predict::probability_columns;
use crate::failure::{Locate, Result};
use crate::input::{self, Input};
use crate::options::Reading;
use crate::options::lists::{self, List};
use crate::output::paths::check_paths;
use crate::output::records::{Destination, Records};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Recommend {
    /// A model of the factor learner
    model: PathBuf,
    #[command(flatten)]
    audience: Audience,
    /// The number of items for each user
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Leave out the items that a user has in this table of ratings; - is standard input
    #[arg(long, value_name = "RATINGS")]
    exclude: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Audience {
    /// The user, as in the training table
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    user: Option<String>,
    /// Several users; each line then starts with its user
    #[arg(long, value_name = "IDS", allow_hyphen_values = true)]
    users: Vec<List>,
    /// Every user of the training table, as with --users
    #[arg(long)]
    all_users: bool,
}

/// The items that users have rated, by [`Schema::level_key`].
type Rated = HashMap<String, Vec<String>>;

impl Recommend {
    pub fn run(&self, session: &Session) -> Result {
        check_paths([&*self.model].into_iter().chain(self.exclude.as_deref()), &[self.destination.path()])?;
        let ranker = input::model(&self.model)?;
        let (schema, columns) = (ranker.schema(), ranker.user_and_item_columns()?);
        let users = match &self.audience.user {
            Some(user) => vec![user.clone()],
            None if self.audience.all_users => schema.levels(columns[0]).unwrap_or_default().to_vec(),
            None => lists::flatten(&self.audience.users),
        };
        let mut records = self.destination.open(session)?;
        let mut rated: Rated = users.iter().map(|user| (schema.level_key(columns[0], user), Vec::new())).collect();
        match &self.exclude {
            Some(path) => self.read_rated(path, schema, columns, &mut rated, session)?,
            None => session.note("items that were rated in training are listed too; --exclude RATINGS leaves them out"),
        }
        let has_chances = ranker.no_predictions().probabilities().is_ok();
        if !has_chances {
            session.note("this model has no probabilities; train with folds for them");
        }

        self.write_header(&ranker, columns, has_chances, &mut records)?;
        for (done, user) in users.iter().enumerate() {
            let seen: Vec<&str> = rated[&schema.level_key(columns[0], user)].iter().map(String::as_str).collect();
            let (items, predictions) = ranker.recommend(user, self.top, &seen, &session.cx)?;
            let chances = predictions.probabilities().ok().zip(predictions.expected().ok());
            for (row, (item, label)) in items.iter().zip(predictions.labels()).enumerate() {
                if self.audience.user.is_none() {
                    records.text(user);
                }
                records.text(item);
                records.text(label);
                if let Some((probabilities, expected)) = &chances {
                    let ranks = ranker.scale().ranks();
                    probabilities[row * ranks..][..ranks].iter().for_each(|&p| records.number(p));
                    records.number(expected[row]);
                }
                records.end_line()?;
            }
            session.cx.progress("recommending", done as u64, users.len() as u64);
        }
        records.finish(session)
    }

    fn write_header(&self, ranker: &Ranker, columns: [usize; 2], has_chances: bool, records: &mut Records) -> Result {
        let mut own = vec!["prediction".to_owned()];
        own.extend(probability_columns(ranker.scale()).filter(|_| has_chances));
        // Users and items keep their columns' names, so that the list can be joined to other tables.
        let names = columns.map(|column| ranker.schema().name(column).into_owned());
        let names =
            if names.iter().any(|name| own.contains(name)) { ["user", "item"].map(str::to_owned) } else { names };
        names.iter().skip(usize::from(self.audience.user.is_some())).chain(&own).for_each(|name| records.text(name));
        records.end_line()
    }

    /// Adds the items of the users in `rated` from a table of anyone's ratings, which is read as a stream.
    fn read_rated(
        &self,
        path: &Path,
        schema: &Schema,
        columns: [usize; 2],
        rated: &mut Rated,
        session: &Session,
    ) -> Result {
        let wanted = Table::new(columns.map(|column| Column::categories(schema.name(column), [""])))?;
        let Input { source, places, cx } = Input::open(path, &self.reading, &schema.names(), session)?;
        for batch in source.into_batches(wanted.schema(), &[], &cx).reading(&places)? {
            let table = batch.reading(&places)?.table;
            let features = table.features();
            let [users, items] = [0, 1].map(|column| features.levels(column).unwrap_or_default());
            let keys: Vec<String> = users.iter().map(|user| schema.level_key(columns[0], user)).collect();
            for row in (0..features.rows()).map(|row| features.row(row)) {
                let [user, item] = [0, 1].map(|column| row.get(column));
                if !user.is_nan()
                    && !item.is_nan()
                    && let Some(seen) = rated.get_mut(&keys[user as usize])
                {
                    seen.push(items[item as usize].clone());
                }
            }
        }
        if rated.values().all(Vec::is_empty) {
            let whom = self.audience.user.as_ref().map_or_else(|| "these users".to_owned(), |user| format!("{user:?}"));
            session.note(&format!("{} has no rating by {whom}, so nothing is left out", places.name()));
        }
        Ok(())
    }
}
