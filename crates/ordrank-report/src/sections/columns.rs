//! The most important columns, and how the prediction moves with each.

use maud::{Markup, html};
use ordrank::text::{counted, parse_number};
use ordrank::{Kind, Scale, Schema, even_step};

use crate::charts::{Axis, Strip, bar, dot, path, plot, strips};
use crate::influence::{Influence, Trace};
use crate::words::{self, figure};

pub fn section(influence: &Influence<'_>, scale: &Scale) -> Markup {
    let Influence { schema, rows, expected, ranked, traces } = influence;
    let strip = |&(column, size): &(usize, f64)| Strip {
        name: schema.name(column).into_owned(),
        marks: bar("main", 0.0, size / ranked[0].1),
        value: figure(size),
    };
    // Evenly spaced labels can name the axis themselves.
    let even = parse_number(&scale.labels()[0]).zip(even_step(scale.labels()));
    let (first, step) = even.unwrap_or((1.0, 1.0));
    let on_axis = |trace: &Trace| Trace {
        column: trace.column,
        points: trace.points.iter().map(|&[value, position]| [value, first + step * position]).collect(),
    };
    let traces: Vec<Trace> = traces.iter().map(on_axis).collect();
    let positions = Axis::over(traces.iter().flat_map(|trace| &trace.points).map(|point| point[1]));
    let moved = format!(
        "{} {}",
        if *expected { "expected" } else { "predicted" },
        if even.is_some() { "label" } else { "rank" }
    );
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
                    @if even.is_none() {
                        " Ranks count from 1 (" (scale.labels()[0]) ") to " (scale.ranks()) " (" (scale.labels()[scale.ranks() - 1]) ")."
                    }
                }
                div.panels {
                    @for trace in &traces {
                        figure { (chart(trace, schema, &positions)) figcaption { b { (schema.name(trace.column)) } } }
                    }
                }
            }
        }
    }
}

fn chart(Trace { column, points }: &Trace, schema: &Schema, positions: &Axis) -> Markup {
    let (kind, values) = (schema.kind(*column), || points.iter().map(|point| point[0]));
    if matches!(kind, Kind::Category { .. } | Kind::Boolean) {
        let strip = |&[level, position]: &[f64; 2]| {
            let name = words::value(schema, *column, level);
            let marks = html! { line.grid x1="0" x2="100%" y1="50%" y2="50%" {} (dot(positions.across(position), 0.5, 4.0, &name)) };
            Strip { name, marks, value: format!("{position:.2}") }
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
    let line = path("curve", points.iter().map(|&[value, position]| [x.across(value), positions.down(position)]));
    plot(&format!("The prediction against {}", schema.name(*column)), &x, positions, line)
}
