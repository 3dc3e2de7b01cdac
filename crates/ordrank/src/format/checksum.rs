//! A checksum of what a JSON value means, so that reformatting a model file does not damage it.

use crc32fast::Hasher;
use serde_json::Value;

/// Eight hexadecimal digits.
pub fn of(value: &Value) -> String {
    let mut hasher = Hasher::new();
    feed(&mut hasher, value);
    format!("{:08x}", hasher.finalize())
}

fn feed(hasher: &mut Hasher, value: &Value) {
    match value {
        Value::Null => head(hasher, b'0', 0),
        Value::Bool(flag) => head(hasher, b'b', u64::from(*flag)),
        Value::Number(number) => head(hasher, b'n', (number.as_f64().unwrap_or(f64::NAN) + 0.0).to_bits()),
        Value::String(text) => feed_text(hasher, text),
        Value::Array(items) => {
            head(hasher, b'a', items.len() as u64);
            items.iter().for_each(|item| feed(hasher, item));
        }
        Value::Object(fields) => {
            head(hasher, b'o', fields.len() as u64);
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|(key, _)| *key);
            for (key, field) in fields {
                feed_text(hasher, key);
                feed(hasher, field);
            }
        }
    }
}

fn feed_text(hasher: &mut Hasher, text: &str) {
    head(hasher, b's', text.len() as u64);
    hasher.update(text.as_bytes());
}

fn head(hasher: &mut Hasher, tag: u8, payload: u64) {
    hasher.update(&[tag]);
    hasher.update(&payload.to_le_bytes());
}
