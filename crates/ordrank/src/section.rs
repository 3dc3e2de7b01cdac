//! A model in tables, for people.

use serde::Serialize;
use serde_json::Value;

/// A titled table in the description of a model. Without column names, its rows are plain lines or name and value pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// What it shows.
    pub title: String,
    /// The column names.
    pub columns: Vec<String>,
    /// Texts and numbers.
    pub rows: Vec<Vec<Value>>,
}

impl Section {
    /// The columns that are worth listing, when they are ranked.
    pub(crate) const COLUMNS_SHOWN: usize = 50;

    pub(crate) fn table(title: &str, columns: &[&str], rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self {
            title: title.to_owned(),
            columns: columns.iter().map(|&name| name.to_owned()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// The `most` strongest rows, strongest first. The title says if there are more.
    pub(crate) fn ranked(
        title: &str,
        columns: &[&str],
        most: usize,
        rows: impl IntoIterator<Item = (f64, Vec<Value>)>,
    ) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let more = if rows.len() > most { format!(" (the {most} strongest of {})", rows.len()) } else { String::new() };
        Self::table(&format!("{title}{more}"), columns, rows.into_iter().take(most).map(|(_, row)| row))
    }

    pub(crate) fn facts<'a>(title: &str, facts: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::table(title, &[], facts.into_iter().map(|(name, value)| vec![name.into(), value]))
    }

    pub(crate) fn lines(title: &str, lines: impl IntoIterator<Item = String>) -> Self {
        Self::table(title, &[], lines.into_iter().map(|line| vec![line.into()]))
    }
}
