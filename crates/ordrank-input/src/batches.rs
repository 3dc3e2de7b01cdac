//! A file as a stream of small tables.

use std::mem::take;

use ordrank::{Context, Result, Schema, Table};

use crate::plan::Plan;
use crate::sink::{Sink, Sinks};
use crate::source::Source;

/// Some rows of a stream.
#[derive(Debug)]
pub struct Batch {
    /// The model's columns.
    pub table: Table<'static>,
    /// The cells of each kept column, as written.
    pub kept: Vec<Vec<String>>,
}

/// The rows of a file, a batch at a time, in memory that does not grow with the file.
pub struct Batches {
    source: Source,
    sinks: Sinks,
    /// How many of the sinks, from the first, are kept columns.
    kept: usize,
    has_progress: bool,
    is_done: bool,
    cx: Context,
}

impl Source {
    /// Streams the columns of a model, and the cells of the columns in `keep`.
    pub fn into_batches(self, schema: &Schema, keep: &[String], cx: &Context) -> Result<Batches> {
        let mut plan = Plan::new(&self.header);
        for name in keep {
            plan.add_kept(self.header.find(name)?);
        }
        plan.add_like(schema, cx)?;
        let sinks = Sinks { keeps_rows: true, ..plan.sinks };
        Ok(Batches { source: self, sinks, kept: keep.len(), has_progress: false, is_done: false, cx: cx.clone() })
    }
}

impl Batches {
    fn read(&mut self) -> Result<Option<Batch>> {
        self.cx.check()?;
        let (step, sinks) = (self.source.step(&self.sinks), &mut self.sinks);
        self.source.reader.read(sinks, step)?;
        let rows = take(&mut sinks.rows);
        self.has_progress |= rows == step;
        if self.has_progress {
            self.source.report_progress(rows == 0, &self.cx);
        }
        if rows == 0 {
            sinks.sparse.iter().for_each(|sparse| sparse.note_unknown_indices(&self.cx));
            return Ok(None);
        }
        self.source.places.set(take(&mut sinks.runs));
        sinks.weights.clear();
        let cells = |(_, sink): &mut (usize, Sink)| if let Sink::Text(cells) = sink { Some(take(cells)) } else { None };
        let kept = sinks.columns.iter_mut().filter_map(cells).collect();
        Ok(Some(Batch { table: sinks.take_table(self.kept, &self.cx)?, kept }))
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let batch = if self.is_done { None } else { self.read().transpose() };
        self.is_done = !matches!(batch, Some(Ok(_)));
        batch
    }
}
