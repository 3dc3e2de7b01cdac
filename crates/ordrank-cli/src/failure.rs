//! Why a command stops, and the engine's messages in the command's own terms: flags, files and lines.

use std::cell::Cell;
use std::fmt::Display;
use std::io;

use ordrank::{Domain, Error, Message, learners};
use ordrank_input::Places;

use crate::options::lists;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The reader of the output has had enough, which is no error.
    ClosedPipe,
    Stopped(String),
}

impl Failure {
    pub fn new(reason: impl Into<String>) -> Self {
        Self::Stopped(reason.into())
    }

    pub fn writing(name: impl Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("cannot write {name}: {error}")),
        }
    }

    /// An error in the contents of the file `name`.
    pub fn in_file(name: impl Display, error: &Error, places: Option<&Places>) -> Self {
        let (name, text) = (name.to_string(), render(error.message(), places).0);
        let named = error.kind() == ordrank::ErrorKind::Io && text.contains(&name);
        Self::new(if named { text } else { format!("{name}: {text}") })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(spell(error.message(), None))
    }
}

/// Ties an error of the engine to the file that its rows came from.
pub trait Locate<T> {
    /// The error is about the file.
    fn reading(self, places: &Places) -> Result<T>;
    /// The error is about the file only if it names a row.
    fn rows_of(self, places: &Places) -> Result<T>;
}

impl<T> Locate<T> for ordrank::Result<T> {
    fn reading(self, places: &Places) -> Result<T> {
        self.map_err(|error| Failure::in_file(places.name(), &error, Some(places)))
    }

    fn rows_of(self, places: &Places) -> Result<T> {
        self.map_err(|error| Failure::new(spell(error.message(), Some(places))))
    }
}

/// The text of a message, after the name of the file if it points into one.
pub fn spell(message: &Message, places: Option<&Places>) -> String {
    match (render(message, places), places) {
        ((text, true), Some(places)) => format!("{}: {text}", places.name()),
        ((text, _), _) => text,
    }
}

/// The text, and whether it names a row.
fn render(message: &Message, places: Option<&Places>) -> (String, bool) {
    let has_row = Cell::new(false);
    let row = |row: usize| {
        has_row.set(true);
        places.map_or_else(|| format!("row {}", row + 1), |places| places.describe(row))
    };
    (message.render(row, flag), has_row.get())
}

/// A setting as the user would type it.
fn flag(name: &str, values: &[String]) -> String {
    let parameter = learners().flat_map(|about| about.parameters).find(|parameter| parameter.name == name);
    let (is_parameter, is_column) =
        (parameter.is_some(), parameter.is_some_and(|p| matches!(p.domain, Domain::Identifiers | Domain::Groups)));
    let flag = match name {
        _ if is_column && values.is_empty() => return format!("--set {name}=COL"),
        _ if is_parameter && values.is_empty() => return format!("--set {name}"),
        _ if is_parameter => return format!("--set {}", shell_word(&format!("{name}={}", lists::join(values)))),
        "order" => match lists::as_range(values) {
            Some(range) => return format!("--order {range}"),
            None => "--order".to_owned(),
        },
        "costs" => "--cost-columns".to_owned(),
        "detect" => return "--no-detect".to_owned(),
        "groups" => "--group".to_owned(),
        _ => format!("--{}", name.replace('_', "-")),
    };
    if values.is_empty() { flag } else { format!("{flag} {}", shell_word(&lists::join(values))) }
}

/// Quoted, if a shell would change it.
fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.,:=+/%@".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
