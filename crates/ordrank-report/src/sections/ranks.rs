//! Recall, precision and coverage for each rank, where a rare one shows.

use maud::{Markup, html};
use ordrank::{Coverage, Metrics, RankMetrics};

use crate::bands::Bands;
use crate::words::{count, percent};

const MOST_NAMED: usize = 12;
/// A coverage that is more than this below the level is marked.
const FAR_SHORT: f64 = 0.1;

pub fn section(metrics: &Metrics) -> Markup {
    let bands = Bands::new(&metrics.labels);
    let (confusion, missed) = (bands.pool(&metrics.confusion), metrics.never_predicted());
    let mut covered = vec![0.0; bands.len()];
    for (rank, RankMetrics { support, coverage, .. }) in metrics.per_rank.iter().enumerate().take(metrics.labels.len())
    {
        covered[bands.of(rank)] += support * coverage.unwrap_or(0.0);
    }
    let share = |part: f64, whole: f64, least: f64| {
        html! { td.short[part < least * whole] { @if whole > 0.0 { (percent((part / whole).min(1.0))) } @else { "–" } } }
    };
    let named: Vec<String> = missed.iter().take(MOST_NAMED).map(|label| format!("“{label}”")).collect();
    html! {
        section #recall {
            h2 { "How each rank fares" }
            p.aside {
                "Recall is the share of a label’s rows that get it, and precision the share of its predictions that are right."
                @if let Some(intervals) = &metrics.intervals {
                    " Coverage is the share of its rows whose " (percent(intervals.level)) " interval holds it. The intervals aim at that "
                    @if intervals.kind == Coverage::Rank { "for every rank" } @else { "over all rows" }
                    ", and cover " (percent(intervals.coverage)) " with " (format!("{:.1}", intervals.width)) " ranks on average."
                }
            }
            @if !missed.is_empty() {
                p.warning {
                    "Never predicted: " (named.join(", "))
                    @if missed.len() > MOST_NAMED { " and " (missed.len() - MOST_NAMED) " more" }
                    ". A recall target catches an end of the scale, and coverage by rank brings every rank into the intervals."
                }
            }
            div.scroll {
                table.list {
                    tr {
                        th { "label" } th { "rows" } th { "predicted" } th { "recall" } th { "precision" }
                        @if metrics.intervals.is_some() { th { "coverage" } }
                    }
                    @for (band, name) in bands.names.iter().enumerate() {
                        @let (rows, right) = (confusion[band].iter().sum(), confusion[band][band]);
                        @let predicted = confusion.iter().map(|row| row[band]).sum();
                        tr {
                            th { (name) } td { (count(rows)) } td.short[rows > 0.0 && predicted == 0.0] { (count(predicted)) }
                            (share(right, rows, 0.0)) (share(right, predicted, 0.0))
                            @if let Some(intervals) = &metrics.intervals { (share(covered[band], rows, intervals.level - FAR_SHORT)) }
                        }
                    }
                }
            }
        }
    }
}
