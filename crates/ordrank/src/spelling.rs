//! When two texts or two numbers are the same one, and how a number or a date is written.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use unicode_normalization::UnicodeNormalization;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// A label or category without its case and outer spaces, and with one encoding of accents and of wide letters.
pub fn fold(text: &str) -> String {
    let text = text.trim();
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkc().collect::<String>().to_lowercase() }
}

/// Whether a character steers a terminal, or reorders the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The finite number that `text` spells, with a decimal point.
pub fn parse_number(text: &str) -> Option<f64> {
    fast_float2::parse(text.trim()).ok().filter(|number: &f64| number.is_finite())
}

/// The shortest text that reads back as `number`.
pub fn spell_number(number: f64) -> String {
    if number == 0.0 || (1e-5..1e16).contains(&number.abs()) {
        format!("{}", number + 0.0)
    } else {
        format!("{number:e}")
    }
}

/// Days since 1970-01-01 as `2024-01-31`, or as `2024-01-31 09:30:00` if they are not whole.
pub fn spell_date(days: f64) -> String {
    let format = if days.fract() == 0.0 { "%F" } else { "%F %T%.f" };
    let moment = EPOCH.checked_add(SignedDuration::from_millis((days * 86_400e3).round() as i64));
    moment.map_or_else(|_| days.to_string(), |moment| moment.strftime(format).to_string())
}

/// The inverse of [`spell_date`].
pub(crate) fn parse_iso_date(text: &str) -> Option<f64> {
    let moment = text.parse::<DateTime>().ok().filter(|_| text.contains('-'))?;
    Some(moment.duration_since(EPOCH).as_secs_f64() / 86_400.0)
}

/// Whether two numbers differ only by rounding, as 0.3 and 0.1 + 0.2 do, or a number and its `f32`.
pub(crate) fn same_number(a: f64, b: f64) -> bool {
    let both_whole = a.fract() == 0.0 && b.fract() == 0.0;
    let (gap, size) = ((a - b).abs(), a.abs().max(b.abs()));
    a == b || (!both_whole && (gap <= 1e-12 * size || a == f64::from(b as f32) || b == f64::from(a as f32)))
}
