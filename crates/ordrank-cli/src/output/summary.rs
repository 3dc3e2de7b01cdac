//! What `train`, `inspect` and `evaluate` all tell people of a model.

use ordrank::text::{counted, listing};
use ordrank::{Coverage, Difference, Metrics, RankMetrics, RankWeights, Ranker, even_step};

use crate::options::cost;
use crate::output::page::Page;
use crate::output::text;

/// A table with more ranks than this is too large to read.
pub const MOST_RANKS_SHOWN: usize = 30;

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
        ("Quadratic kappa", text::optional(metrics.qwk)),
    ]);
    ranks(metrics, &mut page);
    page
}

/// Recall, precision and coverage for each rank, and what the means over all rows hide.
pub fn ranks(metrics: &Metrics, page: &mut Page) {
    if metrics.per_rank.is_empty() {
        return;
    }
    page.heading("Each rank");
    let mut header = vec!["label", "rows", "predicted", "recall", "precision"];
    header.extend(metrics.intervals.as_ref().map(|_| "coverage"));
    let row = |rank: &RankMetrics| {
        let shares =
            [rank.recall, rank.precision, rank.coverage].map(|share| share.map_or("-".to_owned(), text::percent));
        let cells = [rank.label.clone(), text::count(rank.support), text::count(rank.predicted)];
        cells.into_iter().chain(shares).take(header.len()).collect()
    };
    if metrics.per_rank.len() > MOST_RANKS_SHOWN {
        page.line("There are too many ranks to show here; --json has them.");
    } else {
        page.table(&header, metrics.per_rank.iter().map(row).collect());
    }
    if let Some(intervals) = &metrics.intervals {
        let (kind, way_out) = match intervals.kind {
            Coverage::Rank => (" for every rank", ""),
            _ => ("", " To cover every rank, use --coverage rank."),
        };
        let is_short = |rank: &RankMetrics| rank.coverage.is_some_and(|share| share < intervals.level - 0.1);
        let (level, covered, width) = (intervals.level, text::percent(intervals.coverage), intervals.width);
        let way_out = if metrics.per_rank.iter().any(is_short) { way_out } else { "" };
        page.prose(
            0,
            &format!(
                "Intervals at {level}{kind} cover {covered} of the rows with {width:.2} ranks on average.{way_out}"
            ),
        );
    }
    let missed = metrics.never_predicted();
    if !missed.is_empty() {
        let present = || metrics.per_rank.iter().filter(|rank| rank.support > 0.0).map(|rank| rank.label.as_str());
        let end = present().next_back().into_iter().chain(present().next()).find(|end| missed.contains(end));
        let way_out = end.map(|_| " To catch an end of the scale, use --recall LABEL=0.8.").unwrap_or_default();
        page.prose(0, &format!("Never predicted: {}.{way_out}", listing(missed)));
    }
}

/// A paired difference, with its sign.
pub fn signed(number: f64) -> String {
    format!("{}{}", if number > 0.0 { "+" } else { "" }, text::figure(number))
}

pub fn interval(difference: &Difference) -> String {
    difference.interval_95.map_or_else(|| text::optional(None), |ends| ends.map(signed).join(" to "))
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
