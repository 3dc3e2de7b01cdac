//! Numbers and users' text as people should see them.

use std::borrow::Cow;

use ordrank::text::{is_control, spell_number};
use serde_json::{Map, Value};

/// One line, with its control characters spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    spelt_out(text, is_control)
}

pub fn spelt_out(text: &str, unsafe_to_print: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unsafe_to_print) {
        return text.into();
    }
    let mut safe = String::new();
    text.chars().for_each(|c| if unsafe_to_print(c) { safe.extend(c.escape_default()) } else { safe.push(c) });
    safe.into()
}

pub fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 1e15
}

/// A measured number: four decimals, or four digits where those would say too little or too much.
pub fn figure(number: f64) -> String {
    match number.abs() {
        0.0 => "0.0000".to_owned(),
        0.001..1000.0 => format!("{number:.4}"),
        1000.0..1e9 => format!("{number:.1}"),
        _ => format!("{number:.3e}"),
    }
}

pub fn optional(number: Option<f64>) -> String {
    number.map_or_else(|| "-".to_owned(), figure)
}

/// A summed weight.
pub fn count(number: f64) -> String {
    if is_whole(number) { spell_number(number) } else { figure(number) }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn seconds(seconds: f64) -> String {
    format!("{seconds:.*} s", if seconds < 10.0 { 2 } else { 1 })
}

/// A parameter's value as the user would set it.
pub fn setting(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) => {
            number.as_f64().map(spell_number).filter(|text| text.len() <= 10).unwrap_or_else(|| cell(value))
        }
        Value::Array(items) => items.iter().map(setting).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// `C=1 kernel=stump`, without the parameters that have no value.
pub fn settings(params: &Map<String, Value>) -> String {
    let given = params.iter().filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|a| !a.is_empty()));
    given.map(|(name, value)| format!("{name}={}", setting(value))).collect::<Vec<_>>().join(" ")
}

/// A value in the description of a model.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => optional(number.as_f64()),
        Value::Number(number) => number.to_string(),
        other => setting(other),
    }
}

/// The labels in their order, without the middle of a long scale.
pub fn scale(labels: &[String]) -> String {
    match labels {
        [.., last] if labels.len() > 20 => format!("{} < … < {last} ({} ranks)", labels[..5].join(" < "), labels.len()),
        _ => labels.join(" < "),
    }
}
