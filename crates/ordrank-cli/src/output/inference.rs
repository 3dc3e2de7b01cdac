//! The table of a cumulative link model, as `train` and `inspect` print it.

use ordrank::{Inference, Section};
use serde_json::Value;

use super::page::Page;
use super::text;

/// The same text, for the Python package.
pub fn text(inference: &Inference) -> String {
    let mut page = Page::default();
    add(inference, &mut page);
    page.into_text()
}

pub fn add(inference: &Inference, page: &mut Page) {
    for Section { title, columns, rows } in inference.sections() {
        page.heading(&title);
        match &rows[..] {
            [first, ..] if first.len() == 1 => rows.iter().for_each(|row| page.item(&text::cell(&row[0]))),
            _ => {
                let cell = |(at, value): (usize, &Value)| match value.as_f64() {
                    Some(p) if p < 1e-4 && columns.get(at).is_some_and(|name| name == "p") => small(p),
                    Some(number) if !columns.is_empty() && value.is_f64() => figure(number),
                    _ => text::cell(value),
                };
                page.table(&columns, rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect());
            }
        }
    }
}

/// Four decimals for as long as they show a digit, so that a column lines up.
fn figure(number: f64) -> String {
    if (1e-4..1e5).contains(&number.abs()) { format!("{number:.4}") } else { text::figure(number) }
}

fn small(p: f64) -> String {
    if p < 1e-300 { "<1e-300".to_owned() } else { format!("{p:.1e}") }
}
