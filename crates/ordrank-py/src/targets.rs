//! Labels, weights, costs and groups, as a dataset.

use ordrank::{Dataset, Result, Scale, Table, outside};
use pyo3::prelude::*;

use crate::features::Cells;

/// What is known of each row beside its features.
#[derive(FromPyObject)]
pub struct Targets {
    pub labels: Cells,
    order: Option<Vec<String>>,
    weights: Option<Cells>,
    costs: Option<Vec<Cells>>,
    /// Whether the names of `costs` are the user's, and so may be labels.
    costs_named: bool,
    groups: Option<Cells>,
    counts: Option<Cells>,
    times: Option<Cells>,
    drop_unlabelled: bool,
    detect: bool,
    keep_columns: bool,
}

impl Targets {
    /// As [`dataset`](Self::dataset), for rows of which no feature is known.
    pub fn featureless(self, ranker: Option<&ordrank::Ranker>) -> Result<Dataset<'static>> {
        let table = outside::blank(self.rows(), 1)?;
        self.dataset(table, ranker)
    }

    /// Labels the validation rows in `table` on the scale of the `training` rows.
    pub fn validating<'a>(self, table: Table<'a>, training: &Dataset<'_>) -> Result<Dataset<'a>> {
        Self { order: Some(training.scale().labels().to_vec()), ..self }.dataset(table, None)
    }

    pub fn rows(&self) -> usize {
        self.labels.rows()
    }

    /// Labels `table` on the scale of `ranker`, or else on the targets' own.
    pub fn dataset<'a>(self, table: Table<'a>, ranker: Option<&ordrank::Ranker>) -> Result<Dataset<'a>> {
        let mut data = match ranker {
            Some(ranker) => ranker.dataset(table, self.labels.column()?)?,
            None => Dataset::new(table, self.labels.column()?, self.order.map(Scale::new).transpose()?)?,
        };
        if self.drop_unlabelled {
            data = data.drop_unlabelled();
        }
        if let Some(weights) = self.weights {
            data = data.with_weights(weights.column()?)?;
        }
        if let Some(counts) = self.counts {
            data = data.with_counts(counts.column()?)?;
        }
        if let Some(times) = self.times {
            data = data.with_times(times.parsed()?)?;
        }
        if !self.detect {
            data = data.without_detection();
        }
        if self.keep_columns {
            data = data.keep_columns();
        }
        if let Some(groups) = self.groups {
            data = data.with_groups(groups.column()?)?;
        }
        if let Some(mut costs) = self.costs {
            let rank = |cells: &Cells| data.scale().rank_of(&cells.name);
            if self.costs_named && costs.iter().all(|cells| rank(cells).is_some()) {
                costs.sort_by_cached_key(rank);
            }
            data = data.with_costs(costs.into_iter().map(Cells::column).collect::<Result<Vec<_>>>()?)?;
        }
        Ok(data)
    }
}
