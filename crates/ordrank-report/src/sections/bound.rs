//! The cost beside what bounds it, and the margin curve.

use maud::{Markup, html};
use ordrank::text::counted;
use ordrank::{MarginCurve, Metrics};

use crate::charts::{Axis, Strip, bar, path, plot, strips};
use crate::words::figure;

pub fn section(metrics: &Metrics, curve: Option<&MarginCurve>, by_probabilities: bool, flattered: bool) -> Markup {
    let bars = [
        ("mean cost", "main", Some(metrics.cost)),
        ("binary error", "quiet", metrics.binary_error),
        ("95% upper bound", "quiet", metrics.cost_upper_95),
        ("constant guess", "quiet", Some(metrics.baseline_cost)),
    ];
    let axis = Axis::over(bars.iter().filter_map(|bar| bar.2).chain([0.0]));
    let strip = |(name, class, value): (&str, &str, Option<f64>)| {
        Some(Strip { name: name.to_owned(), marks: bar(class, 0.0, axis.across(value?)), value: figure(value?) })
    };
    let inconsistent = metrics.inconsistent_rows.unwrap_or(0);
    html! {
        section #bound {
            h2 { "The cost bound and the margins" }
            p.aside {
                "The model asks of each label whether a row lies above it. The binary error is the weight of its wrong answers. "
                @match (metrics.bound_applies, inconsistent) {
                    _ if metrics.binary_error.is_none() => { "Kappa is no sum over those answers, so it has no such bound." }
                    (true, 0) => { "Every row’s answers are consistent, so the cost cannot exceed it." }
                    (true, rows) => { "A yes follows a no in " (counted(rows, "row")) ", but the costs are convex, so the cost cannot exceed it." }
                    _ if by_probabilities => { "It is no bound here, since the predictions come from probabilities." }
                    _ => { "It is no bound here: that needs a free right answer, and consistent answers or convex costs." }
                }
                @if metrics.cost_upper_95.is_some() {
                    " With 95% confidence, the expected cost of new rows like these is below the upper bound."
                } @else if !flattered && metrics.binary_error.is_some() {
                    " An upper bound on the expected cost needs test rows on the model’s scale that took no part in training."
                }
            }
            (strips("", bars.into_iter().filter_map(strip), None))
            @if let Some(curve) = curve.filter(|curve| curve.points.len() > 1) { (margins(curve)) }
        }
    }
}

fn margins(curve: &MarginCurve) -> Markup {
    let x = Axis::over(curve.points.iter().map(|point| point[0]));
    let y = Axis::over(curve.points.iter().map(|point| point[1]).chain([0.0]));
    let line = path("curve", curve.points.iter().map(|&[phi, weight]| [x.across(phi), y.down(weight)]));
    html! {
        h3 { "The margin curve" }
        figure.wide {
            (plot("The margin curve", &x, &y, line))
            figcaption {
                "Across: a margin Φ" @if curve.norm.is_some() { ", in units of the model’s norm" } ". "
                "Up: the weight of a row’s questions whose margin is at most Φ, averaged over "
                (counted(curve.rows, "training row")) ". The longer the curve stays low, the better the margin bound."
            }
        }
    }
}
