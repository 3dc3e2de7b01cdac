//! Inline SVG that fits any width. Places are percentages and sizes are pixels, so text never shrinks on a phone.

mod axis;

pub use axis::Axis;
use maud::{Markup, html};

/// A share of the width or height.
pub fn at(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// A chart with two axes. `marks` are placed by [`Axis::across`] and [`Axis::down`].
pub fn plot(description: &str, x: &Axis, y: &Axis, marks: Markup) -> Markup {
    html! {
        div.plot {
            svg role="img" aria-label=(description) {
                @for (value, text) in &y.ticks {
                    @let down = at(y.down(*value));
                    line.grid x1="0" x2="100%" y1=(down) y2=(down) {}
                    text.end x="-6" y=(down) dy="4" { (text) }
                }
                @for (value, text) in &x.ticks {
                    @let across = at(x.across(*value));
                    line.grid x1=(across) x2=(across) y1="0" y2="100%" {}
                    text x=(across) y="100%" dy="16" { (text) }
                }
                (marks)
            }
        }
    }
}

/// A line, or by its `class` an area, through points given as shares across and down.
pub fn path(class: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Markup {
    let points: Vec<String> = points.into_iter().map(|[x, y]| format!("{:.1},{:.1}", 100.0 * x, 100.0 * y)).collect();
    html! { svg viewBox="0 0 100 100" preserveAspectRatio="none" { polyline class=(class) points=(points.join(" ")) {} } }
}

pub fn dot(across: f64, down: f64, radius: f64, title: &str) -> Markup {
    html! { circle.main cx=(at(across)) cy=(at(down)) r=(format!("{radius:.1}")) { title { (title) } } }
}

/// A bar in a strip, between two shares of its width.
pub fn bar(class: &str, from: f64, to: f64) -> Markup {
    html! { rect class=(class) x=(at(from.min(to))) width=(at((to - from).abs())) y="50%" height="16" transform="translate(0 -8)" {} }
}

/// A line from the top of a strip to its bottom.
pub fn rule(class: &str, across: f64) -> Markup {
    html! { line class=(class) x1=(at(across)) x2=(at(across)) y1="0" y2="100%" {} }
}

/// One row of a chart of [`strips`].
pub struct Strip {
    pub name: String,
    pub marks: Markup,
    pub value: String,
}

/// Named rows over one axis. The names are HTML, so that long ones wrap.
pub fn strips(class: &str, rows: impl IntoIterator<Item = Strip>, axis: Option<&Axis>) -> Markup {
    let rows: Vec<Strip> = rows.into_iter().collect();
    let wordy = rows.iter().any(|row| row.name.chars().count() > 24);
    html! {
        div class={ "strips " (class) @if wordy { " wordy" } } {
            @for Strip { name, marks, value } in rows {
                div.name { (name) }
                div.strip { svg role="img" aria-label={ (name) ": " (value) } { (marks) } }
                div.value { (value) }
            }
            @if let Some(axis) = axis {
                div.name {}
                div.strip.axis {
                    svg aria-hidden="true" {
                        @for (value, text) in &axis.ticks {
                            @let across = at(axis.across(*value));
                            line.firm x1=(across) x2=(across) y1="0" y2="4" {}
                            text x=(across) y="17" { (text) }
                        }
                    }
                }
                div {}
            }
        }
    }
}
