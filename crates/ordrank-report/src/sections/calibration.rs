//! Whether the probabilities come true, cut by cut.

use maud::{Markup, html};
use ordrank::text::counted;

use crate::charts::{Axis, dot, path, plot};
use crate::findings::{Bin, Findings};
use crate::words::percent;

const MOST_CHARTS: usize = 24;
/// A dot of fewer rows than this is not joined to the others.
const FEWEST_ROWS: usize = 10;

pub fn section(findings: &Findings) -> Markup {
    let every = findings.calibration.len().div_ceil(MOST_CHARTS).max(1);
    let cuts = findings.calibration.iter().zip(&findings.metrics.labels).skip(every / 2).step_by(every);
    html! {
        section #calibration {
            h2 { "Do the probabilities come true?" }
            @if findings.calibration.is_empty() {
                p { "There are no probabilities here: the model was fitted without held-out rows, or some labels are not on its scale." }
            } @else {
                p.aside {
                    "Across: the predicted chance that a row lies above a label. Up: how often it did. "
                    "Dots near the diagonal are well calibrated, and larger dots stand for more rows."
                    @if every > 1 { " One cut in " (every) " is shown." }
                }
                div.panels.small { @for (bins, label) in cuts { figure { (chart(bins)) figcaption { "above " b { (label) } } } } }
            }
        }
    }
}

fn chart(bins: &[Bin]) -> Markup {
    let (axis, filled) = (Axis::shares(), || bins.iter().filter(|bin| bin.weight > 0.0));
    let place = |bin: &Bin| [axis.across(bin.predicted / bin.weight), axis.down(bin.observed / bin.weight)];
    let most = filled().map(|bin| bin.weight).fold(0.0, f64::max);
    let marks = html! {
        line.firm.dashed x1="0" y1="100%" x2="100%" y2="0" {}
        (path("curve", filled().filter(|bin| bin.rows >= FEWEST_ROWS).map(place)))
        @for bin in filled() {
            @let [predicted, observed] = [bin.predicted, bin.observed].map(|sum| percent(sum / bin.weight));
            @let title = format!("{}: predicted {predicted}, observed {observed}", counted(bin.rows, "row"));
            (dot(place(bin)[0], place(bin)[1], 1.8 + 3.7 * (bin.weight / most).sqrt(), &title))
        }
    };
    plot("The observed share against the predicted chance", &axis, &axis, marks)
}
