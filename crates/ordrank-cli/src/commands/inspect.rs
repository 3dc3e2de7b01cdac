//! `ordrank inspect`

use std::path::PathBuf;

use ordrank::text::{counted, listing};
use ordrank::{Field, Kind, MarginCurve, Ranker, Schema, Tried};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::input;
use crate::output::page::Page;
use crate::output::{self, summary, text};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Inspect {
    /// The model that `train` saved; - is standard input
    model: PathBuf,
}

impl Inspect {
    pub fn run(&self, session: &Session) -> Result {
        let ranker = input::model(&self.model)?;
        let importance = ranker.importance(&session.cx)?;
        output::print(session, || json(&ranker, &importance), || page(&ranker, &importance))
    }
}

fn json(ranker: &Ranker, importance: &[(String, f64)]) -> Value {
    let mut json = output::json::model(ranker);
    json["seed"] = json!(ranker.record().seed);
    json["cost"] = json!(ranker.cost());
    json["cost_columns"] = json!(ranker.cost_columns());
    json["rank_totals"] = output::json::counts(&ranker.record().rank_totals);
    json["width"] = json!(ranker.schema().width());
    json["columns"] = ranker.schema().fields().iter().map(column_json).collect();
    json["thresholds"] = json!(ranker.thresholds());
    json["importance"] =
        importance.iter().map(|(column, size)| json!({ "column": column, "importance": size })).collect();
    json["margin_curve"] = json!(ranker.record().margin_curve);
    json["sections"] = json!(ranker.describe());
    json
}

fn column_json(field: &Field) -> Value {
    let mut json = json!(field.kind);
    json["name"] = json!(field.name);
    json
}

fn page(ranker: &Ranker, importance: &[(String, f64)]) -> Page {
    let mut page = summary::model_page(ranker);
    ranker.inference().inspect(|inference| output::inference::add(inference, &mut page));
    let total: f64 = ranker.record().rank_totals.iter().sum();
    let rank = |(label, &rows): (&String, &f64)| vec![label.clone(), text::count(rows), text::percent(rows / total)];
    page.heading("Training rows");
    page.table(
        &["label", "rows", "share"],
        ranker.scale().labels().iter().zip(&ranker.record().rank_totals).map(rank).collect(),
    );
    columns(ranker.schema(), &mut page);
    important_columns(importance, ranker.explains_exactly(), &mut page);
    search(&ranker.record().search, &ranker.record().params, &mut page);
    for section in ranker.describe().into_iter().filter(|_| ranker.inference().is_none()) {
        page.heading(&section.title);
        page.table(&section.columns, section.rows.iter().map(|row| row.iter().map(text::cell).collect()).collect());
    }
    margins(&ranker.record().margin_curve, &mut page);
    page
}

fn columns(schema: &Schema, page: &mut Page) {
    if schema.fields().is_empty() {
        return;
    }
    let named = |kind: &Kind| {
        let names: Vec<&String> = schema.fields().iter().filter(|f| f.kind == *kind).map(|f| &f.name).collect();
        (!names.is_empty()).then(|| listing(names))
    };
    page.heading("Columns");
    for (title, kind) in
        [("Numbers", Kind::Number), ("Booleans", Kind::Boolean), ("Dates", Kind::Date), ("Text", Kind::Text)]
    {
        if let Some(names) = named(&kind) {
            page.prose(0, &format!("{title}: {names}"));
        }
    }
    for field in schema.fields() {
        if let Kind::Category { levels } = &field.kind {
            page.prose(0, &format!("Categories of {:?}: {}", field.name, listing(levels)));
        }
    }
}

fn important_columns(importance: &[(String, f64)], exact: bool, page: &mut Page) {
    const SHOWN: usize = 30;
    let row = |(column, size): &(String, f64)| vec![column.clone(), text::figure(*size)];
    page.heading(if exact { "Importance" } else { "Importance (sampled)" });
    page.table(&["column", "mean size of its effect on the score"], importance.iter().take(SHOWN).map(row).collect());
    if importance.len() > SHOWN {
        page.line(&format!("--json lists all {} columns.", importance.len()));
    }
}

fn search(tried: &[Tried], chosen: &serde_json::Map<String, Value>, page: &mut Page) {
    let Some(first) = tried.first() else { return };
    let names: Vec<&str> = first.params.keys().map(String::as_str).collect();
    let row = |Tried { params, held_out_cost }: &Tried| {
        let is_chosen = params.iter().all(|(name, value)| chosen.get(name) == Some(value));
        let mark = if is_chosen { "chosen" } else { "" };
        params.values().map(text::setting).chain([text::figure(*held_out_cost), mark.to_owned()]).collect()
    };
    page.heading("Search");
    page.table(&[&names[..], &["held-out cost"]].concat(), tried.iter().map(row).collect());
}

fn margins(curve: &MarginCurve, page: &mut Page) {
    const LONGEST_BAR: f64 = 30.0;
    let Some(&[_, highest]) = curve.points.last() else { return };
    let mut points: Vec<[f64; 2]> = curve.points.iter().copied().step_by(2).collect();
    points.dedup();
    let row = |[phi, weight]: [f64; 2]| {
        let bar = "#".repeat((LONGEST_BAR * weight / highest).clamp(0.0, LONGEST_BAR).round() as usize);
        vec![text::figure(phi), text::figure(weight), bar]
    };
    let scaled = curve.norm.map(|norm| format!(", divided by the model's norm of {}", text::figure(norm)));
    page.heading(&format!("Training margins of {}{}", counted(curve.rows, "row"), scaled.unwrap_or_default()));
    page.line("A row's mean weight of questions whose margin is at most Φ: the first term of the margin bound.");
    page.table(&["Φ", "weight"], points.into_iter().map(row).collect());
}
