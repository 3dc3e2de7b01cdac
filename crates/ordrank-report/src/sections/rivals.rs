//! The learners of a comparison, with their error bars.

use maud::{Markup, html};
use ordrank::Metrics;

use crate::Rival;
use crate::charts::{Axis, Strip, at, dot, rule, strips};
use crate::words::{figure, optional, signed};

pub fn section(rivals: &[Rival], skipped: &[(String, String)], best: &Metrics) -> Markup {
    let ends =
        |metrics: &Metrics| [-1.0, 1.0].map(|side| metrics.cost + side * metrics.cost_standard_error.unwrap_or(0.0));
    let axis = Axis::over(rivals.iter().flat_map(|rival| ends(&rival.metrics)).chain([best.baseline_cost])).padded();
    let floor = rule("threshold dashed", axis.across(best.baseline_cost));
    let strip = |Rival { learner, metrics, .. }: &Rival| {
        let [low, high] = ends(metrics).map(|end| at(axis.across(end)));
        let marks = html! {
            line.grid x1="0" x2="100%" y1="50%" y2="50%" {}
            line.curve x1=(low) x2=(high) y1="50%" y2="50%" {}
            @for end in [&low, &high] { line.curve x1=(end) x2=(end) y1="30%" y2="70%" {} }
            (dot(axis.across(metrics.cost), 0.5, 4.5, learner))
            (floor)
        };
        Strip { name: learner.clone(), marks, value: figure(metrics.cost) }
    };
    let constant = Strip { name: "constant guess".to_owned(), marks: floor.clone(), value: figure(best.baseline_cost) };
    html! {
        section #learners {
            h2 { "The learners" }
            p.aside {
                "Mean cost on the same held-out rows, with one standard error on each side. Lower is better. "
                "Learners err on the same rows, so the paired difference in the table is what tells two apart. "
                "The rest of this report is about the first."
            }
            (strips("", rivals.iter().map(strip).chain([constant]), Some(&axis)))
            div.scroll {
                table.list {
                    tr {
                        th { "learner" } th { "cost" } th { "standard error" } th { "MAE" } th { "kappa" } th { "seconds" }
                        th { "against the best" } th { "95% interval" }
                    }
                    @for Rival { learner, metrics, seconds, against_best } in rivals {
                        tr {
                            th { (learner) }
                            @for value in [Some(metrics.cost), metrics.cost_standard_error, Some(metrics.mae), metrics.qwk] {
                                td { (optional(value)) }
                            }
                            td { (format!("{seconds:.2}")) }
                            td { @if let Some(paired) = against_best { (signed(paired.difference)) } }
                            td.place { @if let Some(ends) = against_best.as_ref().and_then(|paired| paired.interval_95) { (ends.map(signed).join(" to ")) } }
                        }
                    }
                }
            }
            @for (learner, reason) in skipped { p.aside { b { (learner) } " could not take the data: " (reason) } }
        }
    }
}
