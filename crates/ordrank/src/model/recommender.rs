//! Models that rank items for users.

use crate::{Extended, Result};

pub(crate) trait Recommender {
    /// The columns of the users and of the items.
    fn identifier_columns(&self) -> [usize; 2];

    /// What a user, who is `None` if they are new, would make of each known item, once they have also given `ratings`.
    /// The one column of those holds the item.
    fn appraise(&self, user: Option<usize>, ratings: Option<&Extended<'_>>) -> Result<Appraisal>;

    /// How like `item` each known item is, from −1 to 1.
    fn similarities(&self, item: usize) -> Vec<f32>;
}

/// One user's view of all items.
pub(crate) struct Appraisal {
    pub scores: Vec<f32>,
    pub thresholds: Vec<f32>,
    /// They rise with the chance that the user would both choose and like an item, if the model knows of choices.
    pub merits: Option<Vec<f32>>,
}
