//! The plain verdict that opens the report, and the facts of the model that close it.

use maud::{Markup, html};
use ordrank::text::counted;
use ordrank::{Metrics, RankWeights, Ranker, even_step};

use crate::words::{self, figure, optional, percent, signed};

pub fn heading(ranker: &Ranker) -> Markup {
    html! { p.kicker { "ordrank · " (ranker.record().learner) } h1 { "Predicting “" (ranker.target()) "”" } }
}

pub fn section(metrics: &Metrics, basis: &str, flattered: bool, is_by_kappa: bool) -> Markup {
    let saving = metrics.baseline_cost - metrics.cost;
    let unsure = saving > 0.0 && metrics.cost_standard_error.is_none_or(|error| saving < 2.0 * error);
    let error = metrics.cost_standard_error.map(|error| format!(" ±\u{a0}{}", figure(error))).unwrap_or_default();
    let step = even_step(&metrics.labels).map(f64::abs).filter(|step| *step != 1.0);
    let steps = step.map_or_else(|| "steps".to_owned(), |step| format!("steps of {}", words::plain(step)));
    let tiles = [
        Some((figure(metrics.cost), format!("{}{error}", if is_by_kappa { "1 − kappa" } else { "mean cost" }))),
        (!is_by_kappa).then(|| (figure(metrics.baseline_cost), "constant guess".to_owned())),
        // Under the absolute cost it would repeat the first tile.
        (metrics.mae != metrics.cost || step.is_some())
            .then(|| (figure(metrics.mae), format!("{steps} off, on average"))),
        Some((percent(metrics.accuracy), "exactly right".to_owned())),
        Some((optional(metrics.qwk), "quadratic kappa".to_owned())),
        (metrics.labels.len() > 2).then(|| (percent(metrics.within_one), "within one step".to_owned())),
    ];
    html! {
        section #verdict {
            p.verdict {
                @if is_by_kappa {
                    "The model’s quadratic kappa is " b { (optional(metrics.qwk)) } ", where chance has 0 and full agreement 1."
                } @else {
                    "The model’s mistakes cost " b { (figure(metrics.cost)) } " a row: "
                    @if saving > 0.0 { b { (percent(saving / metrics.baseline_cost)) " less" } } @else { b { "no less" } }
                    " than always guessing “" (metrics.baseline_label) "”, which costs " (figure(metrics.baseline_cost)) "."
                }
            }
            @if let Some(paired) = &metrics.against {
                p {
                    "The other model costs " (figure(paired.other_cost)) " on the same rows. The difference is " b { (signed(paired.difference)) }
                    @if let Some(ends) = paired.interval_95 { ", with a 95% interval of " (ends.map(signed).join(" to ")) }
                    @match paired.is_better() {
                        Some(true) => { ": this model is better." }
                        Some(false) => { ": the other is better." }
                        None => { ": these rows do not tell the two apart." }
                    }
                }
            }
            p.aside { (basis) }
            @if flattered {
                p.warning { "The model was trained on these same rows, so every figure flatters it. Train with folds, or evaluate on other rows." }
            } @else if unsure {
                p.warning { "The gain is less than two standard errors of the cost, so it may be chance." }
            }
            div.tiles { @for (value, name) in tiles.into_iter().flatten() { div { b { (value) } span { (name) } } } }
        }
    }
}

pub fn model(ranker: &Ranker) -> Markup {
    html! { section #model { h2 { "The model" } (facts(ranker)) } }
}

pub fn facts(ranker: &Ranker) -> Markup {
    let record = ranker.record();
    let params =
        record.params.iter().filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|a| !a.is_empty()));
    let params = params.map(|(name, value)| format!("{name}={}", words::setting(value)));
    let held_out = match record.folds {
        0 => "none".to_owned(),
        1 => "one set of rows".to_owned(),
        folds => format!("{folds} folds"),
    };
    html! {
        dl {
            dt { "Learner" } dd { (record.learner) }
            @if !record.params.is_empty() { dt { "Parameters" } dd { (params.collect::<Vec<_>>().join(", ")) } }
            dt { "Scale" } dd { (ranker.scale().labels().join(" < ")) }
            dt { "Trained on" } dd {
                (counted(record.rows, "row"))
                @if !ranker.is_outside() { " of " (counted(ranker.schema().width(), "column")) }
            }
            dt { "Trained for" } dd {
                (words::cost(ranker.cost(), !ranker.cost_columns().is_empty()))
                @if record.rank_weights != RankWeights::Even { ", with weighted ranks" }
            }
            dt { "Held out" } dd { (record.hold_out.as_ref().unwrap_or(&held_out)) }
            dt { "Seed" } dd { (record.seed) }
        }
    }
}
