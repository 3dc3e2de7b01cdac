//! The most important columns, and how the prediction moves with each.

use maud::{Markup, html};
use ordrank::Scale;
use ordrank::internal::{Kind, Schema, counted};

use crate::charts::{Axis, Strip, bar, dot, path, plot, strips};
use crate::influence::{Influence, Trace};
use crate::words::{self, figure};

pub fn section(influence: &Influence<'_>, scale: &Scale) -> Markup {
    let Influence { schema, rows, expected, ranked, traces } = influence;
    let moved = if *expected { "expected rank" } else { "predicted rank" };
    let strip = |&(column, size): &(usize, f64)| Strip {
        name: schema.name(column).into_owned(),
        marks: bar("main", 0.0, size / ranked[0].1),
        value: figure(size),
    };
    // Labels that count up by one can name the axis themselves.
    let numbers: Option<Vec<i64>> = scale.labels().iter().map(|label| label.parse().ok()).collect();
    let counting = numbers.filter(|n| n.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1])));
    let first = counting.as_ref().map_or(1.0, |numbers| numbers[0] as f64);
    let positions = Axis::over(traces.iter().flat_map(|trace| &trace.points).map(|point| first + point[1]));
    html! {
        section #columns {
            h2 { "The columns that matter" }
            @if ranked.is_empty() {
                p { "No column moves the score." }
            } @else {
                p.aside {
                    "The mean size of each column’s effect on the score of a typical training row. "
                    "This describes the model, not cause and effect."
                }
                (strips("", ranked.iter().map(strip), None))
                h3 { "How the prediction moves" }
                p.aside {
                    "The mean " (moved) " of " (counted(*rows, "row")) " when all are given one value."
                    @if counting.is_none() {
                        " Ranks count from 1 (" (scale.labels()[0]) ") to " (scale.ranks()) " (" (scale.labels()[scale.ranks() - 1]) ")."
                    }
                }
                div.panels {
                    @for trace in traces {
                        figure { (chart(trace, schema, &positions, first)) figcaption { b { (schema.name(trace.column)) } } }
                    }
                }
            }
        }
    }
}

fn chart(Trace { column, points }: &Trace, schema: &Schema, positions: &Axis, first: f64) -> Markup {
    let (kind, values) = (schema.kind(*column), || points.iter().map(|point| point[0]));
    if matches!(kind, Kind::Category { .. } | Kind::Boolean) {
        let strip = |&[level, position]: &[f64; 2]| {
            let name = words::value(schema, *column, level);
            let marks = html! { line.grid x1="0" x2="100%" y1="50%" y2="50%" {} (dot(positions.across(first + position), 0.5, 4.0, &name)) };
            Strip { name, marks, value: format!("{:.2}", first + position) }
        };
        let mut points = points.clone();
        points.sort_by(|a, b| b[1].total_cmp(&a[1]));
        return strips("levels", points.iter().map(strip), None);
    }
    let mut x = Axis::over(values());
    if *kind == Kind::Date {
        let (low, high) = (values().next().unwrap_or(0.0), values().next_back().unwrap_or(0.0));
        x = x.with_ticks([0.2, 0.8].map(|share| low + share * (high - low)), words::date);
    }
    let line =
        path("curve", points.iter().map(|&[value, position]| [x.across(value), positions.down(first + position)]));
    plot(&format!("The prediction against {}", schema.name(*column)), &x, positions, line)
}
