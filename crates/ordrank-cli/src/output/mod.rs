//! All that the command writes: pages for people, JSON and CSV for programs, files, and progress.

pub mod file;
pub mod inference;
pub mod json;
pub mod out_of_fold;
pub mod page;
pub mod paths;
pub mod progress;
pub mod records;
pub mod summary;
pub mod text;

use file::Output;
use page::Page;
use serde_json::Value;

use crate::failure::Result;
use crate::session::Session;

/// Prints a result in the form that the user asked for.
pub fn print(session: &Session, json: impl FnOnce() -> Value, page: impl FnOnce() -> Page) -> Result {
    let text = if session.json { json::text(&json()) } else { page().into_text() };
    session.clear_progress();
    Output::save(None, text.as_bytes())
}
