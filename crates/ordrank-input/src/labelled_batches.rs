//! A file of labelled rows as a stream of small datasets.

use std::mem::take;

use ordrank::{Column, Context, Dataset, Error, Result, Schema, Table};

use crate::plan::Roles;
use crate::sink::Sinks;
use crate::source::{Source, complete};

/// The labelled rows of a file, a batch at a time, in memory that does not grow with the file.
pub struct LabelledBatches {
    source: Source,
    sinks: Sinks,
    roles: Roles,
    /// The sinks before this one have roles of their own.
    first_feature: usize,
    batches: usize,
    has_progress: bool,
}

impl Source {
    /// Streams labelled rows in the columns of a model. A time is not among the `roles` that it reads.
    pub fn into_labelled_batches(mut self, schema: &Schema, roles: &Roles, cx: &Context) -> Result<LabelledBatches> {
        let roles = Roles { time: None, ..roles.clone() };
        let (sinks, first_feature) = self.sinks_like(schema, &roles, cx)?;
        Ok(LabelledBatches { source: self, sinks, roles, first_feature, batches: 0, has_progress: false })
    }
}

impl LabelledBatches {
    /// The next batch, or `None` at the end. `label` puts the target on the model's scale.
    pub fn next(
        &mut self,
        label: impl FnOnce(Table<'static>, Column) -> Result<Dataset<'static>>,
        cx: &Context,
    ) -> Result<Option<Dataset<'static>>> {
        cx.check()?;
        let (step, sinks) = (self.source.step(&self.sinks), &mut self.sinks);
        self.source.reader.read(sinks, step)?;
        self.has_progress |= sinks.rows == step;
        if self.has_progress {
            self.source.report_progress(sinks.rows == 0, cx);
        }
        if sinks.rows == 0 {
            sinks.sparse.iter().for_each(|sparse| sparse.note_unknown_indices(cx));
            return if self.batches == 0 { Err(Error::input("the table has no rows")) } else { Ok(None) };
        }
        self.batches += 1;
        self.source.places.set(take(&mut sinks.runs));
        let table = sinks.take_table(self.first_feature, cx)?;
        let features = sinks.columns.split_off(self.first_feature);
        let data = complete(sinks, &self.roles, |target| label(table, target), cx);
        sinks.columns.extend(features);
        (sinks.rows, sinks.weights) = (0, Vec::new());
        data.map(Some)
    }
}
