//! Opens the files that a command reads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ordrank::{Context, Ranker};
use ordrank_input::{Dialect, Places, Source};

use crate::failure::{Failure, Result};
use crate::session::Session;

/// A table that is ready to be read, with the context whose notes name its lines.
pub struct Input {
    pub source: Source,
    pub places: Places,
    pub cx: Context,
}

impl Input {
    pub fn open(path: &Path, dialect: &Dialect, session: &Session) -> Result<Self> {
        let source =
            Source::open(path, dialect, &session.cx).map_err(|error| Failure::in_file(name(path), &error, None))?;
        let places = source.places();
        Ok(Self { source, cx: session.cx_for(&places), places })
    }
}

pub fn model(path: &Path) -> Result<Ranker> {
    if !is_dash(path) {
        return Ok(Ranker::load(path)?);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    Ranker::from_bytes(&bytes).map_err(|error| Failure::in_file(name(path), &error, None))
}

pub fn text(path: &Path) -> Result<Box<dyn BufRead>> {
    if is_dash(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(BufReader::new(File::open(path).map_err(|error| unreadable(path, &error))?)))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {error}", name(path)))
}

/// Whether a path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_dash(path) { "standard input".to_owned() } else { path.display().to_string() }
}
