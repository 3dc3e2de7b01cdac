//! `ordrank recommend`

mod files;

use std::collections::HashMap;
use std::path::PathBuf;

use ordrank::{Ranker, Shortlist};

use self::files::{Files, Rater};
use crate::failure::{Failure, Result};
use crate::input;
use crate::options::Reading;
use crate::options::lists::{self, List};
use crate::output::paths::check_paths;
use crate::output::records::{Destination, Records, probability_columns};
use crate::session::Session;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).multiple(true))]
pub struct Recommend {
    /// A model of the factor learner
    model: PathBuf,
    /// The user, as in the training table
    #[arg(long, value_name = "ID", allow_hyphen_values = true, group = "subject")]
    user: Option<String>,
    /// Several users; each line then starts with its user
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, group = "subject", conflicts_with = "user")]
    users: Vec<List>,
    /// Every user of the model, as with --users
    #[arg(long, group = "subject", conflicts_with_all = ["user", "users"])]
    all_users: bool,
    /// A visitor's ratings, which the model has not learned: a table of items and labels; - is standard input
    #[arg(long, value_name = "FILE", group = "subject")]
    ratings: Option<PathBuf>,
    /// List the items that are most like this one, in place of a user's
    #[arg(long, value_name = "ITEM", allow_hyphen_values = true, group = "subject")]
    #[arg(conflicts_with_all = ["user", "users", "all_users", "ratings", "exclude", "by"])]
    like: Option<String>,
    /// The number of items for each user
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// What to rank by
    #[arg(long, value_name = "WHAT", default_value = "both")]
    by: Ranking,
    /// Leave out the items that a user has in this table of ratings; - is standard input
    #[arg(long, value_name = "RATINGS")]
    exclude: Option<PathBuf>,
    /// Consider only these items
    #[arg(long, value_name = "ITEMS", allow_hyphen_values = true)]
    candidates: Vec<List>,
    /// Consider only the items of this table, which has their column; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "candidates")]
    candidates_file: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Ranking {
    /// The chance that the user would both choose an item and like it
    Both,
    /// The expected rating
    Rating,
}

impl Recommend {
    pub fn run(&self, session: &Session) -> Result {
        let tables = [&self.exclude, &self.ratings, &self.candidates_file].into_iter().filter_map(Option::as_deref);
        check_paths([&*self.model].into_iter().chain(tables), &[self.destination.path()])?;
        let ranker = input::model(&self.model)?;
        let files =
            Files { ranker: &ranker, columns: ranker.user_and_item_columns()?, reading: &self.reading, session };
        let mut records = self.destination.open(session)?;
        let candidates = match &self.candidates_file {
            Some(path) => Some(files.items(path)?),
            None => (!self.candidates.is_empty()).then(|| lists::flatten(&self.candidates)),
        };
        let candidates = candidates.as_deref().map(borrowed);
        let list = Shortlist::top(self.top).among(candidates.as_deref()).by_rating(self.by == Ranking::Rating);
        match &self.like {
            Some(item) => write_similar(&files, item, &list, &mut records)?,
            None => self.write_best(&files, &list, &mut records)?,
        }
        records.finish(session)
    }

    fn write_best(&self, files: &Files<'_>, list: &Shortlist<'_>, records: &mut Records) -> Result {
        let (&Files { ranker, session, .. }, audience) = (files, self.audience(files)?);
        let users: Vec<&str> = audience.iter().filter_map(|(user, _)| user.as_deref()).collect();
        let rated = match &self.exclude {
            Some(_) if users.is_empty() => {
                return Err(Failure::new("--exclude needs to know the visitor's name; give it with --user"));
            }
            Some(path) => files.rated(path, &users)?,
            None => HashMap::new(),
        };
        if self.exclude.is_none() && self.ratings.is_none() {
            session.note("items that were rated in training are listed too; --exclude RATINGS leaves them out");
        }
        let has_chances = ranker.no_predictions().probabilities().is_ok();
        if !has_chances {
            session.note("this model has no probabilities; train with folds for them");
        }

        let names_users = self.all_users || !self.users.is_empty() || audience.len() > 1;
        let mut own = vec!["prediction".to_owned()];
        own.extend(probability_columns(ranker.scale()).filter(|_| has_chances));
        write_header(ranker, files.columns, names_users, &own, records)?;
        for (done, (user, ratings)) in audience.iter().enumerate() {
            let seen = user.as_ref().and_then(|user| rated.get(&files.key(user)));
            let seen = seen.map_or_else(Vec::new, |items| borrowed(items));
            let ratings: Vec<(&str, &str)> = ratings.iter().map(|(item, label)| (&**item, &**label)).collect();
            let (items, predictions) =
                ranker.recommend_with(user.as_deref(), &list.exclude(&seen).after(&ratings), &session.cx)?;
            let chances = predictions.probabilities().ok().zip(predictions.expected().ok());
            for (row, (item, label)) in items.iter().zip(predictions.labels()).enumerate() {
                if names_users {
                    records.text(user.as_deref().unwrap_or_default());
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
            session.cx.progress("recommending", done as u64, audience.len() as u64);
        }
        Ok(())
    }

    /// Who gets a list, each with the ratings that the model has not learned.
    fn audience(&self, files: &Files<'_>) -> Result<Vec<Rater>> {
        let users = match &self.user {
            Some(user) => vec![user.clone()],
            None if self.all_users => files.ranker.schema().levels(files.columns[0]).unwrap_or_default().to_vec(),
            None => lists::flatten(&self.users),
        };
        let raters = self.ratings.as_ref().map_or_else(|| Ok(Vec::new()), |path| files.raters(path))?;
        match (&raters[..], &users[..]) {
            (_, []) => return Ok(raters),
            ([(None, ratings)], [user]) => return Ok(vec![(Some(user.clone()), ratings.clone())]),
            ([(None, _)], _) => {
                let column = files.ranker.schema().name(files.columns[0]);
                return Err(Failure::new(format!("for several users, --ratings needs the column {column:?}")));
            }
            _ => {}
        }
        let by_key: HashMap<_, _> =
            raters.into_iter().filter_map(|(user, own)| Some((files.key(&user?), own))).collect();
        let own = |user: &str| by_key.get(&files.key(user)).cloned().unwrap_or_default();
        let audience: Vec<Rater> = users.iter().map(|user| (Some(user.clone()), own(user))).collect();
        if self.ratings.is_some() && audience.iter().all(|(_, ratings)| ratings.is_empty()) {
            return Err(Failure::new("--ratings has no rating by those who get a list; name its users, or none"));
        }
        Ok(audience)
    }
}

fn write_similar(files: &Files<'_>, item: &str, list: &Shortlist<'_>, records: &mut Records) -> Result {
    let similar = files.ranker.similar_items(item, list, &files.session.cx)?;
    write_header(files.ranker, files.columns, false, &["similarity".to_owned()], records)?;
    similar.into_iter().try_for_each(|(item, similarity)| {
        records.text(item);
        records.number(similarity);
        records.end_line()
    })
}

fn write_header(
    ranker: &Ranker,
    columns: [usize; 2],
    has_users: bool,
    own: &[String],
    records: &mut Records,
) -> Result {
    // Users and items keep their columns' names, so that the list can be joined to other tables.
    let names = columns.map(|column| ranker.schema().name(column).into_owned());
    let names = if names.iter().any(|name| own.contains(name)) { ["user", "item"].map(str::to_owned) } else { names };
    names.iter().skip(usize::from(!has_users)).chain(own).for_each(|name| records.text(name));
    records.end_line()
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
