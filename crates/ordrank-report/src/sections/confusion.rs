//! The confusion matrix, shaded by the cost paid in each cell.

use maud::{Markup, html};
use ordrank::{Metrics, Ranker};

use crate::bands::Bands;
use crate::words::{count, percent};

/// The cost paid in each cell under the model's own cost, unless that differed from row to row.
pub fn paid_under(ranker: &Ranker, metrics: &Metrics) -> Option<Vec<Vec<f64>>> {
    let prices = ranker.cost().prices(ranker.scale()).ok().filter(|_| ranker.cost_columns().is_empty())?;
    let row = |(counts, prices): (&Vec<f64>, Vec<f64>)| counts.iter().zip(prices).map(|(n, price)| n * price).collect();
    Some(metrics.confusion.iter().zip(prices).map(row).collect())
}

pub fn section(metrics: &Metrics, paid: Option<&[Vec<f64>]>) -> Markup {
    let bands = Bands::new(&metrics.labels);
    let (counts, paid) = (bands.pool(&metrics.confusion), bands.pool(paid.unwrap_or_default()));
    let (most, total) = paid.iter().flatten().fold((0.0, 0.0), |(most, total), &cell| (cell.max(most), total + cell));
    // Long labels are lettered, and only their letters go across.
    let longest = bands.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let key = |band: usize| (longest > 4 && longest * bands.len() > 40).then(|| char::from(b'A' + band as u8));
    let cell = |down: usize, across: usize| {
        let (rows, cost) = (counts[down][across], paid[down][across]);
        // The shade stays light enough for the count to be read on it.
        let shade = (cost > 0.0).then(|| format!("--shade:{:.2}", 0.08 + 0.62 * cost / most));
        let title = (cost > 0.0).then(|| format!("{} of the cost", percent(cost / total)));
        html! { td.right[down == across] style=[shade] title=[title] { @if rows > 0.0 { (count(rows)) } } }
    };
    html! {
        section #confusion {
            h2 { "What is taken for what" }
            p.aside {
                "The rows of each true label, by prediction. The diagonal is outlined."
                @if total > 0.0 { " The stronger the shade, the more of the cost is paid there." }
            }
            div.scroll {
                table.confusion.dense[bands.len() > 8] {
                    tr { td {} th.side colspan=(bands.len()) { "predicted" } }
                    tr {
                        th.side { "true" }
                        @for (band, name) in bands.names.iter().enumerate() {
                            th scope="col" title=(name) { @if let Some(key) = key(band) { (key) } @else { (name) } }
                        }
                    }
                    @for (down, name) in bands.names.iter().enumerate() {
                        tr {
                            th scope="row" { (name) @if let Some(key) = key(down) { " " span.key { (key) } } }
                            @for across in 0..bands.len() { (cell(down, across)) }
                        }
                    }
                }
            }
        }
    }
}
