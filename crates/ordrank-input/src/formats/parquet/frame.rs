//! What pandas, polars and Arrow record about a frame beyond Parquet's own types.

use std::collections::HashMap;

use base64::Engine;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TypeRef};
use serde_json::Value;

use super::period::Frequency;
use super::values::Meaning;

#[derive(Default)]
pub(super) struct Traits {
    pub(super) is_index: bool,
    pub(super) is_categorical: bool,
    pub(super) is_ordered: bool,
    /// The levels of a polars `Enum`, whose dictionary pages need not have them all.
    pub(super) levels: Option<Vec<String>>,
    /// What whole numbers stand for in a duration or a period.
    pub(super) meaning: Option<Meaning>,
    pub(super) zone: Option<TimeZone>,
}

/// The traits of each column, by name. Notes that cannot be read are no reason to refuse the data.
pub(super) fn traits(metadata: &FileMetaData) -> HashMap<String, Traits> {
    let entry = |key: &str| metadata.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref();
    let of_arrow = entry("ARROW:schema").and_then(of_arrow);
    let (has_schema, mut traits) = (of_arrow.is_some(), of_arrow.unwrap_or_default());
    let pandas: Value = entry("pandas").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let list = |key: &str| pandas[key].as_array().into_iter().flatten();
    for name in list("index_columns").filter_map(Value::as_str) {
        traits.entry(name.to_owned()).or_default().is_index = true;
    }
    // Arrow passes pandas' note on unchanged when a column is cast or replaced.
    for column in list("columns").filter(|column| !has_schema && column["pandas_type"] == "categorical") {
        let known = traits.entry(column["field_name"].as_str().unwrap_or_default().to_owned()).or_default();
        (known.is_categorical, known.is_ordered) = (true, column["metadata"]["ordered"] == true);
    }
    traits
}

fn of_arrow(encoded: &str) -> Option<HashMap<String, Traits>> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
    // A message starts with its length, and in all but the oldest files with a marker before that.
    let message = bytes.get(if bytes.starts_with(&[0xff; 4]) { 8 } else { 4 }..)?;
    let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(message).ok()?.header().ok()?? else { return None };
    schema.fields().ok()??.iter().take(crate::limits::COLUMNS).map(|field| of_field(field.ok()?)).collect()
}

fn of_field(field: FieldRef<'_>) -> Option<(String, Traits)> {
    let dictionary = field.dictionary().ok()?;
    let notes = field.custom_metadata().ok()?;
    let note = |start: &str| {
        let is_wanted = |key: Option<&str>| key.is_some_and(|key| key.starts_with(start));
        notes.into_iter().flatten().flatten().find(|note| note.key().is_ok_and(is_wanted))?.value().ok()?
    };
    let levels = note("_PL_ENUM_VALUES").and_then(enum_levels);
    let frequency =
        || Frequency::of(serde_json::from_str::<Value>(note("ARROW:extension:metadata")?).ok()?["freq"].as_str()?);
    let meaning = match field.type_().ok()? {
        Some(TypeRef::Duration(duration)) => {
            Some(Meaning::Duration(86_400.0 * 1e3_f64.powi(duration.unit().ok()? as i32)))
        }
        _ if note("ARROW:extension:name") == Some("pandas.period") => frequency().map(Meaning::Period),
        _ => None,
    };
    let zone = match field.type_().ok()? {
        Some(TypeRef::Timestamp(time)) => {
            time.timezone().ok()?.and_then(|name| DateTimeParser::new().parse_time_zone(name).ok())
        }
        _ => None,
    };
    let is_ordered = levels.is_some() || dictionary.is_some_and(|dictionary| dictionary.is_ordered().unwrap_or(false));
    let traits = Traits { is_index: false, is_categorical: dictionary.is_some(), is_ordered, levels, meaning, zone };
    Some((field.name().ok()??.to_owned(), traits))
}

/// `3;low4;high`: each level follows its length in bytes.
fn enum_levels(mut text: &str) -> Option<Vec<String>> {
    let mut levels = Vec::new();
    while !text.is_empty() {
        let (length, rest) = text.split_once(';')?;
        let (level, rest) = rest.split_at_checked(length.parse().ok()?)?;
        levels.push(level.to_owned());
        text = rest;
    }
    Some(levels)
}
