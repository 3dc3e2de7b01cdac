//! Models that go on learning after their fit.

use crate::table::Schema;
use crate::{Context, Extended, Result};

pub(crate) trait Online {
    /// What training divided the rows' weights by, and then the ranks'.
    fn weight_units(&self) -> [f64; 2];

    /// The columns whose new levels it can learn, each with the most levels that it may reach.
    fn open_columns(&self, schema: &Schema) -> Vec<(usize, usize)>;

    /// Makes room for some new levels, so that learning the first does not move its tables.
    fn reserve(&mut self) {}

    /// Learns more rows, whose open columns may have gained levels. An error leaves it as it was.
    ///
    /// A model that takes the rows one by one gives the margins that it had for each just before learning it.
    fn learn(&mut self, examples: &Extended<'_>, revise_items: bool, cx: &Context) -> Result<Option<Vec<f64>>>;
}

/// Checks the [`Online::weight_units`] of a loaded model.
pub(crate) fn are_weight_units(units: [f64; 2]) -> bool {
    units.iter().all(|unit| (1e-200..=1e200).contains(unit))
}
