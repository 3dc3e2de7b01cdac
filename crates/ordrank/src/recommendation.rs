//! The items that a user would choose and like, and those that resemble a given one.

use crate::extended::{Targets, Weights};
use crate::message::{counted, listing};
use crate::model::{Appraisal, Recommender};
use crate::predictions::Decision;
use crate::record::Record;
use crate::table::Schema;
use crate::{Context, Error, Extended, Result, Table};

/// Which items to list, for [`Ranker::recommend_with`](crate::Ranker::recommend_with) and
/// [`Ranker::similar_items`](crate::Ranker::similar_items).
#[derive(Clone, Copy, Debug)]
pub struct Shortlist<'a> {
    top: usize,
    exclude: &'a [&'a str],
    candidates: Option<&'a [&'a str]>,
    by_rating: bool,
    ratings: &'a [(&'a str, &'a str)],
}

impl<'a> Shortlist<'a> {
    /// The best `top` of all items.
    pub fn top(top: usize) -> Self {
        Self { top, exclude: &[], candidates: None, by_rating: false, ratings: &[] }
    }

    /// Leaves these items out.
    #[must_use]
    pub fn exclude(self, exclude: &'a [&'a str]) -> Self {
        Self { exclude, ..self }
    }

    /// Considers only these items, if there are `Some`.
    #[must_use]
    pub fn among(self, candidates: Option<&'a [&'a str]>) -> Self {
        Self { candidates, ..self }
    }

    /// Ranks by the expected rating alone, and not also by how likely the user is to choose an item.
    #[must_use]
    pub fn by_rating(self, by_rating: bool) -> Self {
        Self { by_rating, ..self }
    }

    /// Takes in ratings that the model has not learned, each an item and a label, and leaves their items out.
    #[must_use]
    pub fn after(self, ratings: &'a [(&'a str, &'a str)]) -> Self {
        Self { ratings, ..self }
    }
}

/// The parts of a ranker that recommend.
pub(crate) struct Adviser<'a> {
    pub model: &'a dyn Recommender,
    pub schema: &'a Schema,
    pub decision: &'a Decision,
    pub record: &'a Record,
}

impl<'a> Adviser<'a> {
    /// The items for `user`, best first, and their margins.
    pub fn best_items(
        &self,
        user: Option<&str>,
        list: &Shortlist<'_>,
        cx: &Context,
    ) -> Result<(Vec<&'a str>, Vec<f64>)> {
        let [users, _] = self.model.identifier_columns();
        let code = user.and_then(|user| self.schema.code_of(users, user));
        if let Some(user) = user.filter(|_| code.is_none() && list.ratings.is_empty()) {
            let column = self.schema.name(users);
            cx.note(format!("column {column:?} had no {user:?} in training; these are the best items for a new user"));
        }
        let Appraisal { scores, thresholds, merits } = self.appraise(code, list, cx)?;
        let best =
            best(self.eligible(list, cx), merits.as_ref().filter(|_| !list.by_rating).unwrap_or(&scores), list.top);
        let margins = |&item: &usize| {
            let score = f64::from(scores[item]);
            thresholds.iter().map(move |&theta| score - f64::from(theta))
        };
        Ok((best.iter().map(|&item| self.items()[item].as_str()).collect(), best.iter().flat_map(margins).collect()))
    }

    /// The items that are most like `item`, each with its similarity.
    pub fn similar_items(&self, item: &str, list: &Shortlist<'_>, cx: &Context) -> Result<Vec<(&'a str, f64)>> {
        let code = self.code(item).ok_or_else(|| {
            Error::input(format!("the model has no item {item:?}; {}, and an update adds more", self.example()))
        })?;
        let (similarities, mut eligible) = (self.model.similarities(code), self.eligible(list, cx));
        eligible.retain(|&other| other != code);
        let named = |item: usize| (self.items()[item].as_str(), f64::from(similarities[item]));
        Ok(best(eligible, &similarities, list.top).into_iter().map(named).collect())
    }

    fn appraise(&self, user: Option<usize>, list: &Shortlist<'_>, cx: &Context) -> Result<Appraisal> {
        if list.ratings.is_empty() {
            return self.model.appraise(user, None);
        }
        let (scale, record) = (&self.decision.scale, self.record);
        if !self.decision.cost_columns.is_empty() {
            let problem = "the model was trained on each row's own costs, which bare ratings lack; update it with them";
            return Err(Error::input(problem));
        }
        let rank = |&(item, label): &(&str, &str)| {
            let problem =
                || format!("the rating {label:?} of {item:?} is not on the scale {}", listing(scale.labels()));
            scale.rank_of(label).map(|rank| rank as u16).ok_or_else(|| Error::input(problem() + "; correct it"))
        };
        let ranks: Vec<u16> = list.ratings.iter().map(rank).collect::<Result<_>>()?;
        let items: Vec<&str> = list.ratings.iter().map(|rating| rating.0).collect();
        self.note_unknown(&items, "rated item", "such a rating tells only how high the user rates", cx);
        let codes = items.iter().map(|item| self.code(item).map_or(f64::NAN, |code| code as f64));
        let (table, costs) =
            (Table::dense(codes.collect::<Vec<_>>(), 1)?, self.decision.cost.of_questions().vectors(scale)?);
        let weights =
            Weights { by_row: None, by_rank: record.rank_weights.of_totals(&record.rank_totals), units: [1.0; 2] };
        let targets = Targets::new(&ranks, &weights, &costs, &costs);
        self.model.appraise(user, Some(&Extended::new(table.features(), &targets)))
    }

    /// The codes of the items that may be listed.
    fn eligible(&self, list: &Shortlist<'_>, cx: &Context) -> Vec<usize> {
        let mut wanted = vec![list.candidates.is_none(); self.items().len()];
        let candidates = list.candidates.unwrap_or_default();
        candidates.iter().filter_map(|item| self.code(item)).for_each(|item| wanted[item] = true);
        self.note_unknown(candidates, "candidate", "those are left out, until an update adds them", cx);
        let excluded: Vec<usize> = list.exclude.iter().filter_map(|item| self.code(item)).collect();
        if excluded.is_empty() && !list.exclude.is_empty() {
            cx.note(format!("none of a user's items to exclude was in training; {}", self.example()));
        }
        let rated = list.ratings.iter().filter_map(|(item, _)| self.code(item));
        excluded.into_iter().chain(rated).for_each(|item| wanted[item] = false);
        (0..wanted.len()).filter(|&item| wanted[item]).collect()
    }

    fn note_unknown(&self, items: &[&str], noun: &str, consequence: &str, cx: &Context) {
        let unknown: Vec<&&str> = items.iter().filter(|item| self.code(item).is_none()).collect();
        if let Some(first) = unknown.first() {
            cx.note(format!(
                "the model does not know {}, such as {first:?}; {consequence}",
                counted(unknown.len(), noun)
            ));
        }
    }

    fn example(&self) -> String {
        let column = self.schema.name(self.model.identifier_columns()[1]);
        format!("column {column:?} had such as {:?}", self.items().first().map_or("", String::as_str))
    }

    fn items(&self) -> &'a [String] {
        self.schema.levels(self.model.identifier_columns()[1]).unwrap_or_default()
    }

    fn code(&self, item: &str) -> Option<usize> {
        self.schema.code_of(self.model.identifier_columns()[1], item)
    }
}

/// The `top` of some `items` by their `values`, the highest first.
fn best(mut items: Vec<usize>, values: &[f32], top: usize) -> Vec<usize> {
    let better = |a: &usize, b: &usize| values[*b].total_cmp(&values[*a]).then(a.cmp(b));
    if top < items.len() {
        items.select_nth_unstable_by(top, better);
        items.truncate(top);
    }
    items.sort_unstable_by(better);
    items
}
