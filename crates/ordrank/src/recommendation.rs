//! The items that a user would rate highest.

use std::any::Any;

use crate::learners::Tastes;
use crate::{Context, Error, Predictions, Ranker, Result};

impl Ranker {
    /// The `top` items for `user`, best first, with a row of predictions for each. It needs a `factor` model.
    ///
    /// The model holds no one's history, so pass what the user has rated as `exclude`.
    /// A new user gets the items that people like in general, with a note.
    pub fn recommend(
        &self,
        user: &str,
        top: usize,
        exclude: &[&str],
        cx: &Context,
    ) -> Result<(Vec<&str>, Predictions<'_>)> {
        let (tastes, schema) = (self.tastes()?, &self.parts.schema);
        let [users, items] = tastes.identifier_columns();
        let code = schema.code_of(users, user);
        if code.is_none() {
            let column = schema.name(users);
            cx.note(format!("column {column:?} had no {user:?} in training; these are the best items for a new user"));
        }
        let (scores, names) = (tastes.scores(code), schema.levels(items).unwrap_or_default());
        let mut wanted = vec![true; scores.len()];
        exclude.iter().filter_map(|item| schema.code_of(items, item)).for_each(|item| wanted[item] = false);
        if let Some(known) = names.first().filter(|_| !exclude.is_empty() && !wanted.contains(&false)) {
            let column = schema.name(items);
            cx.note(format!(
                "none of a user's items to exclude was in training, where column {column:?} had such as {known:?}"
            ));
        }
        let mut best: Vec<usize> = (0..scores.len()).filter(|&item| wanted[item]).collect();
        let better = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        if top < best.len() {
            best.select_nth_unstable_by(top, better);
            best.truncate(top);
        }
        best.sort_unstable_by(better);
        let margins = best.iter().flat_map(|&item| tastes.margins_for(code, scores[item])).collect();
        Ok((best.iter().map(|&item| names[item].as_str()).collect(), Predictions::new(&self.parts, None, margins)))
    }

    /// The columns of the users and of the items, or an error if this ranker cannot recommend.
    #[doc(hidden)]
    pub fn user_and_item_columns(&self) -> Result<[usize; 2]> {
        Ok(self.tastes()?.identifier_columns())
    }

    fn tastes(&self) -> Result<&Tastes> {
        (&*self.model as &dyn Any).downcast_ref().ok_or_else(|| {
            let learner = self.learner();
            Error::input(format!(
                "recommending needs a model of the factor learner, and this one is of {learner}; \
                 train that learner on ratings, with the columns of the user and the item"
            ))
        })
    }
}
