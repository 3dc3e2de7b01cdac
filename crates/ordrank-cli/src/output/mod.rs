//! All that the command writes: pages for people, JSON and CSV for programs, files, and progress.

pub mod file;
pub mod page;
pub mod progress;
pub mod records;
pub mod text;

use std::fmt::Write;

use ordrank::Metrics;
use serde_json::{Value, json};

use crate::failure::Result;
use crate::session::Session;
use file::Output;
use page::Page;

/// Prints a result in the form that the user asked for.
pub fn print(session: &Session, json: impl FnOnce() -> Value, page: impl FnOnce() -> Page) -> Result {
    let text = if session.json { json_text(&json()) } else { page().into_text() };
    session.clear_progress();
    Output::save(None, text.as_bytes())
}

/// JSON itself escapes only some of the characters that steer a terminal.
fn json_text(value: &Value) -> String {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && text::is_control(c) {
            let _ = write!(text, "\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

pub fn metrics_json(metrics: &Metrics) -> Value {
    let mut value = json!(metrics);
    value["confusion"] = metrics.confusion.iter().map(|row| counts_json(row)).collect();
    value
}

/// Summed weights, as integers where they are whole.
pub fn counts_json(counts: &[f64]) -> Value {
    counts.iter().map(|&count| if text::is_whole(count) { json!(count as i64) } else { json!(count) }).collect()
}
