//! Where the cost comes from: each true rank's share, for predictions too low and too high.

use maud::{Markup, html};

use crate::charts::{Axis, Strip, bar, rule, strips};
use crate::findings::Findings;
use crate::words::{figure, percent};

#[derive(Clone, Copy, Default)]
struct Paid {
    weight: f64,
    too_low: f64,
    too_high: f64,
    /// Above zero only under a cost that charges for the truth.
    right: f64,
}

impl Paid {
    fn total(&self) -> f64 {
        self.too_low + self.right + self.too_high
    }
}

pub fn section(findings: &Findings) -> Markup {
    let mut bands = vec![Paid::default(); findings.bands.len()];
    for row in &findings.rows {
        let paid = &mut bands[findings.bands.of(row.truth)];
        paid.weight += row.weight;
        *match row.prediction.cmp(&row.truth) {
            std::cmp::Ordering::Less => &mut paid.too_low,
            std::cmp::Ordering::Equal => &mut paid.right,
            std::cmp::Ordering::Greater => &mut paid.too_high,
        } += row.weight * row.cost;
    }
    let total: f64 = bands.iter().map(Paid::total).sum();
    let axis = Axis::over(bands.iter().flat_map(|paid| [-paid.too_low, paid.right + paid.too_high]));
    let strip = |(name, paid): (&String, &Paid)| {
        let [low, zero, right, high] =
            [-paid.too_low, 0.0, paid.right, paid.right + paid.too_high].map(|x| axis.across(x));
        let marks = html! { (bar("main", low, zero)) (bar("quiet", zero, right)) (bar("cost", right, high)) (rule("firm", zero)) };
        let value = match paid.weight > 0.0 {
            true => format!("{} · {}", percent(paid.total() / total), figure(paid.total() / paid.weight)),
            false => "no rows".to_owned(),
        };
        Strip { name: name.clone(), marks, value }
    };
    html! {
        section #ranks {
            h2 { "Where the cost comes from" }
            @if total > 0.0 {
                p.aside { "For each true label: its share of the whole cost, and the mean cost of one of its rows." }
                p.legend { span { i.main {} "← predicted too low" } span { i.cost {} "predicted too high →" } }
                (strips("", findings.bands.names.iter().zip(&bands).map(strip), None))
            } @else {
                p { "No prediction cost anything." }
            }
        }
    }
}
