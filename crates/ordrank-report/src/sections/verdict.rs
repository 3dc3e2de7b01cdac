//! The plain verdict that opens the report, and the facts of the model that close it.

use maud::{Markup, html};
use ordrank::Metrics;
use ordrank::internal::{Parts, counted};

use crate::words::{self, figure, optional, percent};

pub fn heading(parts: &Parts) -> Markup {
    html! { p.kicker { "ordrank · " (parts.record.learner) } h1 { "Predicting " (parts.target) } }
}

pub fn section(metrics: &Metrics, basis: &str, flattered: bool) -> Markup {
    let saving = metrics.baseline_cost - metrics.cost;
    let unsure = saving > 0.0 && metrics.cost_standard_error.is_none_or(|error| saving < 2.0 * error);
    let error = metrics.cost_standard_error.map(|error| format!(" ±\u{a0}{}", figure(error))).unwrap_or_default();
    let tiles = [
        (figure(metrics.cost), format!("mean cost{error}")),
        (figure(metrics.baseline_cost), "constant guess".to_owned()),
        (figure(metrics.mae), "steps off, on average".to_owned()),
        (percent(metrics.accuracy), "exactly right".to_owned()),
        (optional(metrics.qwk), "quadratic kappa".to_owned()),
    ];
    let near = (metrics.labels.len() > 2).then(|| (percent(metrics.within_one), "within one step".to_owned()));
    html! {
        section #verdict {
            p.verdict {
                "The model’s mistakes cost " b { (figure(metrics.cost)) } " a row: "
                @if saving > 0.0 { b { (percent(saving / metrics.baseline_cost)) " less" } } @else { b { "no less" } }
                " than always guessing “" (metrics.baseline_label) "”, which costs " (figure(metrics.baseline_cost)) "."
            }
            p.aside { (basis) }
            @if flattered {
                p.warning { "The model was trained on these same rows, so every figure flatters it. Train with folds, or evaluate on other rows." }
            } @else if unsure {
                p.warning { "The gain is less than two standard errors of the cost, so it may be chance." }
            }
            div.tiles { @for (value, name) in tiles.into_iter().chain(near) { div { b { (value) } span { (name) } } } }
        }
    }
}

pub fn model(parts: &Parts) -> Markup {
    html! { section #model { h2 { "The model" } (facts(parts)) } }
}

pub fn facts(parts: &Parts) -> Markup {
    let record = &parts.record;
    let params =
        record.params.iter().filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|a| !a.is_empty()));
    let params = params.map(|(name, value)| match (value.as_f64(), value.as_str()) {
        (Some(number), _) => format!("{name}={}", words::plain(number)),
        (_, Some(text)) => format!("{name}={text}"),
        _ => format!("{name}={value}"),
    });
    let held_out = match record.folds {
        0 => "none".to_owned(),
        1 => "one set of rows".to_owned(),
        folds => format!("{folds} folds"),
    };
    html! {
        dl {
            dt { "Learner" } dd { (record.learner) }
            dt { "Parameters" } dd { (params.collect::<Vec<_>>().join(", ")) }
            dt { "Scale" } dd { (parts.scale.labels().join(" < ")) }
            dt { "Trained on" } dd { (counted(record.rows, "row")) " of " (counted(parts.schema.width(), "column")) }
            dt { "Trained for" } dd { (words::cost(&parts.cost, !parts.cost_columns.is_empty())) }
            dt { "Held out" } dd { (held_out) }
            dt { "Seed" } dd { (record.seed) }
        }
    }
}
