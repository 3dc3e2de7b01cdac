//! Numbers and settings as the report spells them.

use ordrank::text::{spell_date, spell_number};
use ordrank::{Cost, Features, Kind, Schema};
use serde_json::Value;

/// About three digits.
pub fn figure(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        0.01..10.0 => format!("{number:.3}"),
        10.0..1000.0 => format!("{number:.1}"),
        1000.0..1e7 => format!("{number:.0}"),
        0.001..0.01 => format!("{number:.4}"),
        _ => format!("{number:.2e}"),
    }
}

/// A difference, with its sign.
pub fn signed(number: f64) -> String {
    if number > 0.0 { format!("+{}", figure(number)) } else { figure(number).replacen('-', "−", 1) }
}

pub fn optional(number: Option<f64>) -> String {
    number.map_or_else(|| "–".to_owned(), figure)
}

/// A number as it is, unless that is long.
pub fn plain(number: f64) -> String {
    Some(spell_number(number))
        .filter(|text| text.len() <= if number.fract() == 0.0 { 13 } else { 9 })
        .unwrap_or_else(|| figure(number))
}

/// A summed weight.
pub fn count(weight: f64) -> String {
    if (1.0..1e9).contains(&weight) { spell_number((weight * 10.0).round() / 10.0) } else { plain(weight) }
}

pub fn percent(share: f64) -> String {
    let exact = share == 0.0 || share == 1.0;
    format!("{:.*}%", usize::from(!exact && !(0.01..0.99).contains(&share)), 100.0 * share)
}

pub fn cost(cost: &Cost, rows_have_their_own: bool) -> String {
    match cost.to_string() {
        _ if rows_have_their_own => "each row’s own costs".to_owned(),
        _ if cost.is_kappa() => "quadratic kappa".to_owned(),
        name if name == "matrix" => "a cost matrix".to_owned(),
        name if name.contains('=') => format!("the cost {name}"),
        name => format!("the {name} cost"),
    }
}

/// A value of a feature, in the user's terms.
pub fn value(schema: &Schema, column: usize, value: f64) -> String {
    match schema.kind(column) {
        _ if value.is_nan() => "missing".to_owned(),
        Kind::Number | Kind::Text => plain(value),
        Kind::Boolean => (value != 0.0).to_string(),
        Kind::Date => date(value),
        Kind::Category { levels } => levels.get(value as usize).cloned().unwrap_or_default(),
    }
}

/// One cell of a table; of a long text, the start.
pub fn cell(schema: &Schema, x: Features<'_>, row: usize, column: usize) -> String {
    const MOST_CHARACTERS: usize = 80;
    match x.text(row, column) {
        "" => value(schema, column, x.row(row).get(column)),
        text => {
            text.char_indices().nth(MOST_CHARACTERS).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
        }
    }
}

pub fn date(days: f64) -> String {
    spell_date(days.floor())
}

/// The value of a parameter.
pub fn setting(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(setting).collect::<Vec<_>>().join(","),
        other => other.as_f64().map_or_else(|| other.to_string(), plain),
    }
}
