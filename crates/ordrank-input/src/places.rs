//! From the rows of a table back to the lines of its file.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Where the rows of a table lie in their file. Clones share what reading finds out later.
#[derive(Clone, Debug)]
pub struct Places {
    name: Arc<str>,
    noun: &'static str,
    /// The files of a folder, each with the number of rows before it.
    parts: Arc<[(u64, String)]>,
    runs: Arc<Mutex<Runs>>,
}

/// The row and the line at which each run of consecutive lines starts.
#[derive(Debug, Default)]
pub(crate) struct Runs(Vec<(usize, u64)>);

impl Runs {
    #[inline]
    pub(crate) fn add(&mut self, row: usize, line: u64) {
        if self.0.last().is_none_or(|&(first, start)| start + (row - first) as u64 != line) {
            self.0.push((row, line));
        }
    }
}

impl Places {
    pub(crate) fn new(name: &str, noun: &'static str, parts: &[(u64, String)]) -> Self {
        Self { name: name.into(), noun, parts: parts.into(), runs: Arc::default() }
    }

    /// The name of the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The place of a row of the table, or of the latest batch: `line 7` in text, and otherwise `row 7`.
    pub fn describe(&self, row: usize) -> String {
        let runs = &self.runs().0;
        let Some(&(first, line)) = runs[..runs.partition_point(|run| run.0 <= row)].last() else {
            return format!("row {}", row + 1);
        };
        let line = line + (row - first) as u64;
        match self.parts.iter().rfind(|part| part.0 < line) {
            Some((before, part)) => format!("row {} of {part}", line - before),
            None => format!("{} {line}", self.noun),
        }
    }

    pub(crate) fn set(&self, runs: Runs) {
        *self.runs() = runs;
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
