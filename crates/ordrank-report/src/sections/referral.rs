//! What is left of the cost when the riskiest rows are passed on to a person.

use maud::{Markup, html};

use crate::charts::{Axis, path, plot};
use crate::findings::Findings;
use crate::words::{figure, percent};

/// Beyond this share, the rows that are left are too few for a steady mean.
const MOST_REFERRED: f64 = 0.9;
const POINTS: f64 = 100.0;
const LISTED: [f64; 4] = [0.05, 0.1, 0.25, 0.5];

/// The rows whose risk is at least some limit are referred.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cut {
    limit: f64,
    /// Their share of the rows.
    referred: f64,
    /// The mean cost of the others.
    rest: f64,
    /// Their share of the cost.
    caught: f64,
}

/// From nothing referred onward. A row is its risk, its weight and its cost, and rows of one risk go together.
fn cuts(mut rows: Vec<[f64; 3]>) -> Vec<Cut> {
    rows.sort_by(|a, b| b[0].total_cmp(&a[0]));
    let sums =
        |rows: &[[f64; 3]]| rows.iter().fold([0.0; 2], |[all, paid], row| [all + row[1], paid + row[1] * row[2]]);
    let ([all, paid], [mut weight, mut cost]) = (sums(&rows), [0.0; 2]);
    let mut cuts = vec![Cut { limit: f64::INFINITY, referred: 0.0, rest: paid / all, caught: 0.0 }];
    for tied in rows.chunk_by(|a, b| a[0] == b[0]) {
        let own = sums(tied);
        (weight, cost) = (weight + own[0], cost + own[1]);
        if weight > MOST_REFERRED * all {
            break;
        }
        let rest = (paid - cost).max(0.0) / (all - weight);
        cuts.push(Cut { limit: tied[0][0], referred: weight / all, rest, caught: (cost / paid).min(1.0) });
    }
    cuts
}

pub fn section(findings: &Findings) -> Markup {
    let rows: Option<Vec<_>> = findings.rows.iter().map(|row| Some([row.risk?, row.weight, row.cost])).collect();
    let cuts = rows.map(cuts).filter(|cuts| cuts.len() > 1 && cuts[0].rest > 0.0);
    html! {
        section #referral {
            h2 { "Cases to refer" }
            @if let Some(cuts) = cuts { (curve(&cuts)) } @else {
                p {
                    "There is no curve here. It needs mistakes, and risks that differ from row to row, "
                    "which come from probabilities and one cost for all rows."
                }
            }
        }
    }
}

fn curve(cuts: &[Cut]) -> Markup {
    let x = Axis::over([0.0, MOST_REFERRED]).with_ticks([0.0, 0.25, 0.5, 0.75], percent);
    let mut drawn = cuts.to_vec();
    drawn.dedup_by_key(|cut| (cut.referred * POINTS).ceil() as usize);
    let y = Axis::over(drawn.iter().map(|cut| cut.rest * 1.05).chain([0.0]));
    let level = crate::charts::at(y.down(cuts[0].rest));
    let marks = html! {
        line.firm.dashed x1="0" x2="100%" y1=(level) y2=(level) {}
        (path("curve", drawn.iter().map(|cut| [x.across(cut.referred), y.down(cut.rest)])))
    };
    let nearest =
        |share: f64| cuts[1..].iter().min_by(|a, b| (a.referred - share).abs().total_cmp(&(b.referred - share).abs()));
    let mut listed: Vec<&Cut> = LISTED.into_iter().filter_map(nearest).collect();
    listed.dedup();
    html! {
        p.aside {
            "A row’s risk is the cost that the model expects of its own prediction. Across: the share of rows that is passed on "
            "to a person, the riskiest first. Up: the mean cost of the rest. The dashed line is for rows picked at random."
        }
        div.pair {
            figure.wide { (plot("The mean cost of the rest against the share of rows referred", &x, &y, marks)) }
            div.scroll {
                table.list {
                    tr { th { "referred" } th { "with a risk from" } th { "they hold, of the cost" } th { "cost of the rest" } }
                    @for cut in listed {
                        tr { th { (percent(cut.referred)) } td { (figure(cut.limit)) } td { (percent(cut.caught)) } td { (figure(cut.rest)) } }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_riskiest_go_first_and_ties_go_together() {
        let found = cuts(vec![[0.1, 4.0, 0.0], [0.5, 1.0, 0.0], [0.9, 1.0, 3.0], [0.5, 2.0, 0.5]]);
        let figures: Vec<_> = found.iter().map(|cut| [cut.referred, cut.rest, cut.caught]).collect();
        assert_eq!(figures, [[0.0, 0.5, 0.0], [0.125, 1.0 / 7.0, 0.75], [0.5, 0.0, 1.0]]);
    }
}
