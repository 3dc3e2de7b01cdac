//! The costliest rows, where mistakes in the data tend to show.

use maud::{Markup, html};
use ordrank::{InputNotes, Result};

use crate::Report;
use crate::findings::{Findings, Judged};
use crate::influence::Influence;
use crate::words::{self, percent};

const ROWS: usize = 10;
const COLUMNS: usize = 3;

/// With an `influence`, the cells of the most important columns are shown.
pub fn section(findings: &Findings, influence: Option<&Influence<'_>>, report: &Report<'_>) -> Result<Markup> {
    let mut worst: Vec<&Judged> = findings.rows.iter().filter(|row| row.cost > 0.0).collect();
    let chance = |row: &Judged| row.chance.unwrap_or(0.0);
    worst.sort_unstable_by(|a, b| {
        b.cost.total_cmp(&a.cost).then(chance(a).total_cmp(&chance(b))).then(a.row.cmp(&b.row))
    });
    let mut listed = std::collections::HashSet::new();
    worst.retain(|row| listed.len() < ROWS && listed.insert(row.row));
    let (schema, labels) = (report.ranker.schema(), &findings.metrics.labels);
    let columns = || influence.iter().flat_map(|found| &found.ranked).take(COLUMNS).map(|&(column, _)| column);
    let table = report.data.table().aligned(schema, &mut InputNotes::default())?;
    Ok(html! {
        @if let Some(first) = worst.first() {
            section #rows {
                h2 { "The costliest rows" }
                p.aside {
                    "A wrong label or a mistyped value often shows here."
                    @if influence.is_some() { " The most important columns are beside each row." }
                }
                div.scroll {
                    table.list {
                        tr {
                            td {} th { "true" } th { "predicted" } th { "cost" }
                            @if first.chance.is_some() { th { "chance of the truth" } }
                            @for column in columns() { th.column { (schema.name(column)) } }
                        }
                        @for row in &worst {
                            tr {
                                th.place { ((report.place)(row.row)) }
                                td { (labels[row.truth]) } td { (labels[row.prediction]) } td { (words::plain(row.cost)) }
                                @if let Some(chance) = row.chance { td { (percent(chance)) } }
                                @for column in columns() { td { (words::cell(schema, table.features(), row.row, column)) } }
                            }
                        }
                    }
                }
            }
        }
    })
}
