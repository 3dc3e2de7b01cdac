//! The items that a user would rate highest.

use crate::Context;
use crate::model::Recommender;
use crate::table::Schema;

/// The `top` items for `user`, best first, and their margins.
pub(crate) fn best_items<'a>(
    model: &dyn Recommender,
    schema: &'a Schema,
    user: &str,
    top: usize,
    exclude: &[&str],
    cx: &Context,
) -> (Vec<&'a str>, Vec<f64>) {
    let [users, items] = model.identifier_columns();
    let code = schema.code_of(users, user);
    if code.is_none() {
        let column = schema.name(users);
        cx.note(format!("column {column:?} had no {user:?} in training; these are the best items for a new user"));
    }
    let (scores, names) = (model.scores(code), schema.levels(items).unwrap_or_default());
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
    let margins = best.iter().flat_map(|&item| model.margins_of_score(code, scores[item])).collect();
    (best.iter().map(|&item| names[item].as_str()).collect(), margins)
}
