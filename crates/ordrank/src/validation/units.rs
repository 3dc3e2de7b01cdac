//! The independent observation of each row that is judged.

use std::borrow::Cow;

use super::{Observations, periods};
use crate::Dataset;
use crate::metrics::Observation;

/// By the rows of a table.
#[derive(Default)]
pub(crate) struct Units<'a> {
    pub groups: Option<Cow<'a, [u32]>>,
    pub counts: Option<Cow<'a, [f64]>>,
}

impl<'a> Units<'a> {
    /// Those that the user gave.
    pub(crate) fn given(data: &'a Dataset<'_>) -> Self {
        Self {
            groups: data.groups.as_ref().map(|(_, groups)| groups.into()),
            counts: data.counts.as_ref().map(Cow::from),
        }
    }

    /// Those of the `usable` rows of `data`, or of all.
    pub(crate) fn found_in(data: &'a Dataset<'_>, usable: Option<&[u32]>) -> Self {
        let found = Observations::of(data, usable, true);
        let (counts, groups) = (found.counts(data), found.grouping.map(|grouping| grouping.groups));
        let rows = || usable.map_or_else(|| (0..data.rows() as u32).collect(), <[u32]>::to_vec);
        let runs = found.timeline.map(|timeline| periods::runs(rows(), &timeline.times, groups.as_deref()).into());
        Self { groups: runs.or(groups), counts }
    }

    pub(crate) fn of(&self, row: usize) -> Observation {
        match &self.groups {
            Some(groups) => Observation::Group(groups[row]),
            None => Observation::Cases(self.counts.as_ref().map_or(1.0, |counts| counts[row])),
        }
    }
}

/// A row that a fold did not see, or some of the cases that it counts.
#[derive(Clone, Copy, Debug)]
pub struct HeldOutRow {
    /// Its place in the table: the validation table if there is one.
    pub row: u32,
    /// What it is independent of.
    pub observation: Observation,
    /// Its weight, without that of its rank.
    pub frequency: f64,
}
