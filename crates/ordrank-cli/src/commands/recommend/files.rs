//! The tables that `recommend` reads beside the model: who has rated what, and the candidates.

use std::collections::HashMap;
use std::path::Path;

use ordrank::text::listing;
use ordrank::{Column, Error, Message, Ranker, Schema, Table};
use ordrank_input::Places;

use crate::failure::{Locate, Result};
use crate::input::Input;
use crate::options::Reading;
use crate::session::Session;

/// A user, if the ratings name one, with items and their labels.
pub type Rater = (Option<String>, Vec<(String, String)>);

pub struct Files<'a> {
    pub ranker: &'a Ranker,
    pub columns: [usize; 2],
    pub reading: &'a Reading,
    pub session: &'a Session,
}

impl Files<'_> {
    /// The text that all spellings of a user share.
    pub fn key(&self, user: &str) -> String {
        self.ranker.schema().level_key(self.columns[0], user)
    }

    /// The items that each of `users` has in a table of anyone's ratings, by [`key`](Self::key).
    pub fn rated(&self, path: &Path, users: &[&str]) -> Result<HashMap<String, Vec<String>>> {
        let mut rated: HashMap<String, Vec<String>> = users.iter().map(|user| (self.key(user), Vec::new())).collect();
        let input = self.open(path)?;
        let name = input.places.name().to_owned();
        self.each_batch(input, &self.names(), |table, _| {
            let keys: Vec<String> = levels(table, 0).iter().map(|user| self.key(user)).collect();
            for row in 0..table.rows() {
                if let (Some(user), Some(item)) = (code(table, row, 0), text(table, row, 1))
                    && let Some(seen) = rated.get_mut(&keys[user])
                {
                    seen.push(item.to_owned());
                }
            }
            Ok(())
        })?;
        if rated.values().all(Vec::is_empty) {
            let whom = if let [user] = users { format!("{user:?}") } else { "these users".to_owned() };
            self.session.note(&format!("{name} has no rating by {whom}, so nothing is left out"));
        }
        Ok(rated)
    }

    /// The items of a table that has their column.
    pub fn items(&self, path: &Path) -> Result<Vec<String>> {
        let mut items = Vec::new();
        self.each_batch(self.open(path)?, &self.names()[1..], |table, _| {
            items.extend_from_slice(levels(table, 0));
            Ok(())
        })?;
        Ok(items)
    }

    /// The ratings in a table of items and labels, user by user if it has their column too.
    pub fn raters(&self, path: &Path) -> Result<Vec<Rater>> {
        let (input, [user, item], scale) = (self.open(path)?, self.names(), self.ranker.scale());
        let (places, has_users) = (input.places.clone(), input.source.has_column(&user));
        let names = [item, self.ranker.target().to_owned(), user];
        let (mut raters, mut known) = (Vec::<Rater>::new(), HashMap::new());
        self.each_batch(input, &names[..2 + usize::from(has_users)], |table, places| {
            for row in 0..table.rows() {
                let refuse = |problem: String, way_out: &str| {
                    Err(Error::input(Message::new(problem).row(row).text(way_out))).reading(places)
                };
                let cells = [0, 1, 2].map(|column| (column < table.schema().width()).then(|| text(table, row, column)));
                if let Some(column) = cells.iter().position(|cell| *cell == Some(None)) {
                    return refuse(
                        format!("{:?} is missing at ", names[column]),
                        "; fill it in, or leave that row out",
                    );
                }
                let [item, label, user] = cells.map(Option::flatten);
                let (item, label) = (item.unwrap_or_default(), label.unwrap_or_default());
                if scale.rank_of(label).is_none() {
                    let problem = format!(" is not on the model's scale {}; correct it", listing(scale.labels()));
                    return refuse(format!("the rating {label:?} at "), &problem);
                }
                let at = *known.entry(user.map(|user| self.key(user))).or_insert_with(|| {
                    raters.push((user.map(str::to_owned), Vec::new()));
                    raters.len() - 1
                });
                raters[at].1.push((item.to_owned(), label.to_owned()));
            }
            Ok(())
        })?;
        if raters.is_empty() { Err(Error::input("the table has no rows")).reading(&places) } else { Ok(raters) }
    }

    fn names(&self) -> [String; 2] {
        self.columns.map(|column| self.ranker.schema().name(column).into_owned())
    }

    fn open(&self, path: &Path) -> Result<Input> {
        Input::open(path, self.reading, &[&self.names()[1]], self.session)
    }

    /// Streams some columns as categories.
    fn each_batch(
        &self,
        input: Input,
        names: &[String],
        mut visit: impl FnMut(&Table<'_>, &Places) -> Result,
    ) -> Result {
        let (Input { source, places, cx }, scale) = (input, self.ranker.scale());
        // A label that the scale has is never read as missing.
        let field = |name: &String| match name == self.ranker.target() {
            true => Table::new([Column::identifiers(name, scale.labels())]),
            false => Table::new([Column::identifiers(name, [""])]),
        };
        let fields = names.iter().map(|name| Ok(field(name)?.schema().field(0))).collect::<Result<_>>()?;
        for batch in source.into_batches(&Schema::named(fields), &[], &cx).reading(&places)? {
            visit(&batch.reading(&places)?.table, &places)?;
        }
        Ok(())
    }
}

fn levels<'a>(table: &'a Table<'_>, column: usize) -> &'a [String] {
    table.schema().levels(column).unwrap_or_default()
}

fn code(table: &Table<'_>, row: usize, column: usize) -> Option<usize> {
    Some(table.features().row(row).get(column)).filter(|code| !code.is_nan()).map(|code| code as usize)
}

fn text<'a>(table: &'a Table<'_>, row: usize, column: usize) -> Option<&'a str> {
    code(table, row, column).map(|code| levels(table, column)[code].as_str())
}
