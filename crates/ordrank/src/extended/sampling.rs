//! How the user's rows were drawn. Standard errors depend on it, where predictions do not.

use crate::Scale;

/// The slices follow the user's own rows, and are just as the user gave them.
#[derive(Default)]
pub(crate) struct Sampling<'a> {
    /// The user's row behind each table row, if they differ. The cases of one row stand together.
    pub origins: Option<&'a [u32]>,
    pub scale: Option<&'a Scale>,
    pub weights: Option<&'a [f64]>,
    pub counts: Option<&'a [f64]>,
    /// With the name of their column.
    pub groups: Option<(&'a str, &'a [u32])>,
    /// Those who have a random intercept, with the name of their column. [`NO_LEVEL`](crate::NO_LEVEL) is missing.
    pub subjects: Option<(String, Vec<u32>)>,
    /// The columns that are no terms of the model, whether or not the table still has them.
    pub left_out: Vec<String>,
    /// What was found in the rows, and is at odds with what the user said of them.
    pub doubts: Vec<String>,
}

impl Sampling<'_> {
    pub(crate) fn origin(&self, table_row: usize) -> u32 {
        self.origins.map_or(table_row as u32, |origins| origins[table_row])
    }
}
