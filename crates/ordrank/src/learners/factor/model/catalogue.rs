//! What stands in for the other columns when items are recommended, and there is no row to read them from.

use serde::{Deserialize, Serialize};

use super::{FactorModel, appeal};
use crate::format::packed;
use crate::learners::factor::columns::Other;
use crate::learners::factor::grid::each_row;
use crate::{Context, Extended, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Catalogue {
    /// The columns that have one value for each item.
    pub item_columns: Vec<usize>,
    /// For each item, its bias and factors with the effect of those columns added.
    #[serde(with = "packed")]
    pub items: Vec<f32>,
    /// For each user, the mean effect of the remaining columns on their rows; last, the mean of all rows.
    #[serde(with = "packed")]
    pub habits: Vec<f32>,
}

impl Catalogue {
    /// `None` if there are no other columns.
    pub fn new(model: &FactorModel, examples: &Extended<'_>, cx: &Context) -> Result<Option<Self>> {
        let (columns, features) = (&model.columns, examples.features());
        if columns.others.is_empty() {
            return Ok(None);
        }
        let (mut first_rows, mut varies) = (vec![None; columns.item.known], vec![false; features.width()]);
        each_row(0..examples.rows(), cx, |row| {
            let values = features.row(row);
            let Some(first) = first_rows.get_mut(columns.item.code(values)) else { return };
            let first = features.row(*first.get_or_insert(row));
            for &Other { column, .. } in &columns.others {
                let (a, b) = (first.get(column), values.get(column));
                varies[column] |= a != b && !(a.is_nan() && b.is_nan());
            }
        })?;
        let (of_rows, of_items): (Vec<Other>, Vec<Other>) =
            columns.others.iter().partition(|other| varies[other.column]);

        let mut items = model.items.clone();
        for (item, first) in items.chunks_mut(1 + model.factors).zip(first_rows) {
            first.inspect(|&row| model.add_inputs(features.row(row), &of_items, item));
        }

        let unknown = columns.user.known;
        let (mut sums, mut effect) = (vec![[0.0; 2]; unknown + 1], vec![0.0; 1 + model.factors]);
        if !of_rows.is_empty() {
            each_row(0..examples.rows(), cx, |row| {
                let (values, weight) = (features.row(row), examples.weight(row));
                effect.fill(0.0);
                model.add_inputs(values, &of_rows, &mut effect);
                let user = columns.user.code(values);
                for user in (user < unknown).then_some(user).into_iter().chain([unknown]) {
                    sums[user][0] += weight * f64::from(appeal(model.user(user), &effect));
                    sums[user][1] += weight;
                }
            })?;
        }
        let habits = sums.iter().map(|&[sum, weight]| if weight > 0.0 { (sum / weight) as f32 } else { 0.0 }).collect();
        Ok(Some(Self { item_columns: of_items.iter().map(|other| other.column).collect(), items, habits }))
    }
}
