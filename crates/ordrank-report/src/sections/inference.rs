//! The effects of a cumulative link model: odds ratios with their intervals, each rank's probability against the main
//! columns, and the tables.

use maud::{Markup, html};
use ordrank::text::counted;
use ordrank::{Coefficient, Context, Inference, InputNotes, Kind, Ranker, Section, Span, Table};
use serde_json::Value;

use crate::bands::Bands;
use crate::charts::{Axis, Strip, at, bar, dot, path, plot, rule, strips};
use crate::words::{self, figure, percent};

const MOST_TERMS: usize = 60;
const MOST_COLUMNS: usize = 6;
const MOST_LEVELS: usize = 12;
/// More curves than this cannot be told apart.
const MOST_CURVES: usize = 7;
const STEPS: usize = 40;

/// Nothing for any other model.
pub fn section(ranker: &Ranker) -> Markup {
    let Some(inference) = ranker.inference() else { return html! {} };
    html! {
        section #effects {
            h2 { "What moves the rank" }
            @for problem in inference.sections().iter().filter(|section| section.title == "Problems").flat_map(|section| &section.rows) {
                p.warning { (words::setting(&problem[0])) }
            }
            (forest(inference))
            @if inference.converged { (probabilities(ranker, inference)) }
            details { summary { "The table, the tests and how they were found" } (tables(inference)) }
        }
    }
}

pub fn tables(inference: &Inference) -> Markup {
    let cell = |value: &Value| match value {
        Value::Null => "–".to_owned(),
        Value::Number(number) if number.is_f64() => words::optional(number.as_f64()),
        other => words::setting(other),
    };
    html! {
        @for Section { title, columns, rows } in inference.sections() {
            h3 { (title) }
            @if rows[0].len() == 1 {
                @for row in &rows { p class=(if title == "Problems" { "warning" } else { "remark" }) { (cell(&row[0])) } }
            } @else if columns.is_empty() {
                dl { @for row in &rows { dt { (cell(&row[0])) } dd { (cell(&row[1])) } } }
            } @else {
                div.scroll { table.list.figures {
                    tr { @for name in &columns { th scope="col" { (name) } } }
                    @for row in &rows {
                        tr { th.column scope="row" { (cell(&row[0])) } @for value in &row[1..] { td { (cell(value)) } } }
                    }
                } }
            }
        }
    }
}

fn forest(inference: &Inference) -> Markup {
    let (has_odds, lines) = (
        inference.link == "logit",
        Vec::from_iter(inference.coefficients.iter().map(|line| in_round_units(line, inference))),
    );
    let shown = &lines[..lines.len().min(MOST_TERMS)];
    let ends = |line: &Coefficient| Some([line.estimate?, line.lower?, line.upper?]);
    if shown.iter().all(|line| ends(line).is_none()) {
        return html! {};
    }
    let range = || shown.iter().filter_map(ends).flatten().chain([0.0]);
    let mut axis = Axis::over(range()).padded();
    if has_odds {
        axis = with_ratios(axis, range().fold(0.0, f64::min), range().fold(0.0, f64::max));
    }
    let spelt = |value: f64| figure(if has_odds { value.exp() } else { value });
    let strip = |line: &Coefficient| {
        let zero = rule("firm dashed", axis.across(0.0));
        let Some([estimate, lower, upper]) = ends(line) else {
            return Strip { name: line.term.clone(), marks: zero, value: "no estimate".to_owned() };
        };
        let value = format!("{} ({} to {})", spelt(estimate), spelt(lower), spelt(upper));
        let marks = html! {
            (zero)
            line.curve x1=(at(axis.across(lower))) x2=(at(axis.across(upper))) y1="50%" y2="50%" {}
            (dot(axis.across(estimate), 0.5, 4.0, &value))
        };
        Strip { name: line.term.clone(), marks, value }
    };
    html! {
        h3 { @if has_odds { "Odds ratios" } @else { "Coefficients" } ", with 95% intervals" }
        p.aside {
            "For one unit of a number, unless it names more, or for a level against its reference. Right of the dashed line, higher ranks are more likely."
            @if shown.len() < lines.len() { " These are the first " (shown.len()) " of " (counted(lines.len(), "term")) "." }
        }
        (strips("wordy", shown.iter().map(strip), Some(&axis)))
    }
}

/// One unit of a column that spans thousands has an odds ratio of 1.000, so its effect is drawn per power of ten.
fn in_round_units(line: &Coefficient, inference: &Inference) -> Coefficient {
    let (mut line, span) = (line.clone(), inference.spans.iter().find(|span| span.column == line.term));
    let length = span.and_then(|span| Some(span.values.last()? - span.values.first()?));
    if let Some(unit) = length.map(|length| 10_f64.powf((length / 2.0).log10().floor())).filter(|&unit| unit >= 100.0) {
        [&mut line.estimate, &mut line.lower, &mut line.upper].into_iter().flatten().for_each(|figure| *figure *= unit);
        line.term = format!("{}, per {}", line.term, words::plain(unit));
    }
    line
}

/// Ticks at round ratios, on an axis of log odds from `low` to `high`.
fn with_ratios(axis: Axis, low: f64, high: f64) -> Axis {
    let factors = [1.001, 1.002, 1.005, 1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2.0, 4.0, 10.0, 100.0, 1e4, 1e10, 1e50];
    let step = factors.map(f64::ln).into_iter().find(|step| (high - low) / step < 5.0).unwrap_or(f64::MAX);
    let ticks = (-5..=5).map(|steps| f64::from(steps) * step).filter(|&tick| axis.holds(tick)).collect::<Vec<_>>();
    let digits = if step < 0.09 { 3 } else { 2 };
    axis.with_ticks(ticks, |tick| match format!("{:.digits$e}", tick.exp()).parse() {
        Ok(ratio) if tick.abs() < 10.0 => words::plain(ratio),
        _ => format!("{:.0e}", tick.exp()),
    })
}

fn probabilities(ranker: &Ranker, inference: &Inference) -> Markup {
    // The p-values of strong columns are all zero.
    let strength = |span: &&Span| {
        let test = inference.tests.iter().find(|test| test.column.as_ref() == Some(&span.column));
        test.and_then(|test| Some((test.statistic? - test.df as f64) / (test.df as f64).sqrt())).unwrap_or(f64::MIN)
    };
    let mut spans: Vec<&Span> = inference.spans.iter().filter(|span| span.values.len() > 1).collect();
    spans.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let bands = Bands::at_most(ranker.scale().labels(), MOST_CURVES);
    let panels = spans.into_iter().take(MOST_COLUMNS).filter_map(|span| Some((span, panel(ranker, span, &bands)?)));
    let panels: Vec<(&Span, Markup)> = panels.collect();
    html! {
        @if !panels.is_empty() {
            h3 { "The probability of each rank" }
            p.aside { "The model’s own probabilities, with every other column at its mean." }
            div.legend {
                @for (band, name) in bands.names.iter().enumerate() { span { i class=(shade(band, &bands)) {} (name) } }
            }
            div.panels.ranks {
                @for (span, chart) in panels { figure { (chart) figcaption { b { (span.column) } } } }
            }
        }
    }
}

/// Stacked in the order of the scale, so that a rank can be found without its colour.
fn panel(ranker: &Ranker, span: &Span, bands: &Bands) -> Option<Markup> {
    let schema = ranker.schema();
    let (column, width) = (schema.find(&span.column).ok()?, schema.width());
    let (kind, (&low, &high)) = (schema.kind(column), span.values.first().zip(span.values.last())?);
    let values: Vec<f64> = match kind {
        Kind::Category { levels } => span
            .values
            .iter()
            .copied()
            .filter(|code| (0.0..levels.len() as f64).contains(code))
            .take(MOST_LEVELS)
            .collect(),
        Kind::Boolean => vec![0.0, 1.0],
        _ => (0..=STEPS).map(|step| low + (high - low) * step as f64 / STEPS as f64).collect(),
    };
    // A missing value counts as the mean.
    let cells = values.iter().flat_map(|&value| (0..width).map(move |at| if at == column { value } else { f64::NAN }));
    let table = Table::dense(cells.collect::<Vec<_>>(), width).ok()?.coded_as(schema);
    let predictions = ranker.predict_batch(&table, &mut InputNotes::default(), &Context::default()).ok()?;
    let stacked = |chances: &[f64]| {
        let mut tops = vec![0.0; bands.len() + 1];
        chances
            .iter()
            .enumerate()
            .for_each(|(rank, p)| tops[bands.of(rank) + 1..].iter_mut().for_each(|top| *top += p));
        tops
    };
    let tops: Vec<Vec<f64>> = predictions.probabilities().ok()?.chunks(ranker.scale().ranks()).map(stacked).collect();
    if matches!(kind, Kind::Category { .. } | Kind::Boolean) {
        let strip = |(&level, tops): (&f64, &Vec<f64>)| {
            let marks = html! {
                @for (band, name) in bands.names.iter().enumerate() {
                    g { title { (name) ": " (percent(tops[band + 1] - tops[band])) } (bar(&shade(band, bands), tops[band], tops[band + 1])) }
                }
            };
            Strip { name: words::value(schema, column, level), marks, value: String::new() }
        };
        return Some(strips("levels", values.iter().zip(&tops).map(strip), Some(&Axis::shares())));
    }
    let (mut x, y) = (Axis::over([low, high]), Axis::shares());
    if *kind == Kind::Date {
        x = x.with_ticks([0.2, 0.8].map(|share| low + share * (high - low)), words::date);
    }
    let edge = |band: usize| {
        values.iter().zip(&tops).map(|(&value, tops)| [x.across(value), y.down(tops[band])]).collect::<Vec<_>>()
    };
    let areas = html! {
        @for band in 0..bands.len() { (path(&shade(band, bands), edge(band).into_iter().chain(edge(band + 1).into_iter().rev()))) }
    };
    Some(plot(&format!("The probability of each rank against {}", span.column), &x, &y, areas))
}

/// The class of a band's colour, on a ramp of seven.
fn shade(band: usize, bands: &Bands) -> String {
    let last = (bands.len() - 1).max(1);
    format!("shade s{}", (band * (MOST_CURVES - 1) + last / 2) / last)
}
