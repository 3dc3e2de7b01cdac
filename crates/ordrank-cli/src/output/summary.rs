//! What `train`, `inspect` and `evaluate` all tell people of a model.

use ordrank::text::counted;
use ordrank::{Metrics, RankWeights, Ranker, even_step};

use crate::options::cost;
use crate::output::page::Page;
use crate::output::text;

pub fn model_page(ranker: &Ranker) -> Page {
    let (record, mut page) = (ranker.record(), Page::default());
    let weighted = if record.rank_weights == RankWeights::Even { "" } else { ", with weighted ranks" };
    let facts = [
        ("Learner", format!("{}  {}", record.learner, text::settings(&record.params))),
        ("Data", format!("{}, {}", counted(record.rows, "row"), counted(ranker.schema().width(), "column"))),
        ("Target", format!("{}: {}", ranker.target(), text::scale(ranker.scale().labels()))),
        ("Cost", format!("{}{weighted}", cost::of_model(ranker))),
    ];
    page.facts(facts.into_iter().chain(record.hold_out.clone().map(|how| ("Held out", how))));
    let Some(metrics) = &record.held_out else {
        page.gap();
        page.line("One plain fit: no rows were held out, so there is no estimate of the cost.");
        return page;
    };
    page.heading(&match record.folds {
        1 => format!("On {} held out", counted(metrics.rows, "row")),
        folds => format!("On held-out rows, in {folds} folds"),
    });
    page.facts([
        ("Held-out cost", cost_with_error(metrics)),
        ("Best constant guess", baseline(metrics)),
        ("Mean absolute error", mean_error(metrics)),
        ("Exactly right", text::percent(metrics.accuracy)),
        ("Within one step", text::percent(metrics.within_one)),
    ]);
    page
}

/// In steps, and in the labels' own unit where that differs.
pub fn mean_error(metrics: &Metrics) -> String {
    let step = even_step(&metrics.labels).map(f64::abs).filter(|step| *step != 1.0);
    let in_labels = step.map(|step| format!("  ({} in the labels' own unit)", text::figure(metrics.mae * step)));
    format!("{} steps{}", text::figure(metrics.mae), in_labels.unwrap_or_default())
}

pub fn cost_with_error(metrics: &Metrics) -> String {
    let error = metrics.cost_standard_error.map(|error| format!("  (standard error {})", text::figure(error)));
    text::figure(metrics.cost) + &error.unwrap_or_default()
}

/// The cost of the best constant guess, and how the model stands to it.
pub fn baseline(metrics: &Metrics) -> String {
    let saving = 1.0 - metrics.cost / metrics.baseline_cost;
    let verdict =
        if saving > 0.0 { format!("costs {} less", text::percent(saving)) } else { "does no better".to_owned() };
    format!("{}  (always {}; the model {verdict})", text::figure(metrics.baseline_cost), metrics.baseline_label)
}
