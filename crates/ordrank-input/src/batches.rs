//! A file as a stream of small tables.

use std::mem::take;

use ordrank::{Context, Result, Table};

use crate::Source;
use crate::sink::{Sink, Sinks};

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

impl Batches {
    pub(crate) fn new(source: Source, sinks: Sinks, kept: usize, cx: &Context) -> Self {
        Self { source, sinks, kept, has_progress: false, is_done: false, cx: cx.clone() }
    }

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
