//! Opens the files that a command reads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ordrank::{Context, Dataset, Ranker, Schema};
use ordrank_input::{Places, Roles, Source, is_dash, name_of};

use crate::failure::{Failure, Locate, Result};
use crate::options::Reading;
use crate::session::Session;

/// A table that is ready to be read, with the context whose notes name its lines.
pub struct Input {
    pub source: Source,
    pub places: Places,
    pub cx: Context,
}

impl Input {
    /// `expected` are names that its header should have.
    pub fn open(path: &Path, reading: &Reading, expected: &[&str], session: &Session) -> Result<Self> {
        let source = Source::open(path, &reading.dialect(), expected, &session.cx)
            .map_err(|error| Failure::in_file(name_of(path), &error, None))?;
        let places = source.places();
        Ok(Self { source, cx: session.cx_for(&places), places })
    }
}

/// Labelled rows, with the file that they came from.
pub struct Rows {
    pub data: Dataset<'static>,
    pub places: Places,
    pub cx: Context,
}

impl Rows {
    /// Reads a file to learn from.
    pub fn read(Input { source, places, cx }: Input, roles: &Roles) -> Result<Self> {
        Ok(Self { data: source.into_dataset(roles, &cx).reading(&places)?, places, cx })
    }

    /// Reads another file in the columns and on the scale of this one.
    pub fn read_alike(&self, input: Input, roles: &Roles) -> Result<Self> {
        let Input { source, places, cx } = input;
        let scale = self.data.scale().clone();
        let roles = Roles { order: Some(scale.clone()), ..roles.clone() };
        let label = |table, target| Dataset::new(table, target, Some(scale));
        Ok(Self { data: source.into_dataset_like(self.schema(), &roles, label, &cx).reading(&places)?, places, cx })
    }

    pub fn schema(&self) -> &Schema {
        self.data.table().schema()
    }
}

pub fn model(path: &Path) -> Result<Ranker> {
    if !is_dash(path) {
        return Ok(Ranker::load(path)?);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    Ranker::from_bytes(&bytes).map_err(|error| Failure::in_file(name_of(path), &error, None))
}

pub fn text(path: &Path) -> Result<Box<dyn BufRead>> {
    if is_dash(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(BufReader::new(File::open(path).map_err(|error| unreadable(path, &error))?)))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {error}", name_of(path)))
}
