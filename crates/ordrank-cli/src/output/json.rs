//! JSON for programs. docs/command.md lists its keys.

use std::fmt::Write;

use ordrank::text::is_control;
use ordrank::{Metrics, Ranker};
use serde_json::{Value, json};

use super::text::is_whole;

/// JSON itself escapes only some of the characters that steer a terminal.
pub fn text(value: &Value) -> String {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && is_control(c) {
            let _ = write!(text, "\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

pub fn metrics(metrics: &Metrics) -> Value {
    let mut value = json!(metrics);
    value["confusion"] = metrics.confusion.iter().map(|row| counts(row)).collect();
    value["confusion_cost"] = json!(Some(&metrics.confusion_cost).filter(|cells| !cells.is_empty()));
    value["per_rank"] = json!(metrics.per_rank);
    value["never_predicted"] = json!(metrics.never_predicted());
    value["intervals"] = json!(metrics.intervals);
    value
}

/// Summed weights, as integers where they are whole.
pub fn counts(counts: &[f64]) -> Value {
    counts.iter().map(|&count| if is_whole(count) { json!(count as i64) } else { json!(count) }).collect()
}

/// What `train` and `inspect` both say of a model.
pub fn model(ranker: &Ranker) -> Value {
    let (record, held_out) = (ranker.record(), ranker.record().held_out.as_ref());
    json!({
        "learner": record.learner,
        "params": record.params,
        "target": ranker.target(),
        "labels": ranker.scale().labels(),
        "rows": record.rows,
        "folds": record.folds,
        "hold_out": record.hold_out,
        "held_out_cost": held_out.map(|metrics| metrics.cost),
        "baseline_cost": held_out.map(|metrics| metrics.baseline_cost),
        "held_out": held_out.map(metrics),
        "search": record.search,
        "inference": ranker.inference(),
    })
}
