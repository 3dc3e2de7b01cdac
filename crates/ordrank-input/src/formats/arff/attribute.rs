//! An `@attribute` line, and the values that it allows.

use std::collections::HashSet;

use jiff::civil::date;
use jiff::fmt::strtime;
use ordrank::internal::{Kind, fold};

use super::tokens::{Token, Tokens};
use crate::cells::SECONDS_A_DAY;
use crate::header::Heading;

pub(super) enum Attribute {
    Numeric,
    /// With the first value, which a sparse row leaves out, and all values folded and as declared.
    Nominal {
        first: String,
        folded: HashSet<String>,
        exact: HashSet<String>,
    },
    Text,
    /// With its format in the letters of `strftime`, if it has one.
    Date(Option<String>),
}

/// Reads what follows `@attribute`.
pub(super) fn declare(mut tokens: Tokens<'_>) -> Result<(Heading, Attribute), &'static str> {
    let name = tokens.next().filter(|name| name.text().is_some()).ok_or("an attribute needs a name")?;
    let mut heading = Heading::new(name.text().unwrap_or_default(), None);
    let keyword = match tokens.next() {
        Some(Token::Open) => {
            let levels = nominal_values(tokens)?;
            let attribute = Attribute::Nominal {
                first: levels.first().cloned().unwrap_or_default(),
                folded: levels.iter().map(|level| fold(level)).collect(),
                exact: levels.iter().cloned().collect(),
            };
            (heading.kind, heading.is_ordered) = (Some(Kind::Category { levels }), true);
            return Ok((heading, attribute));
        }
        Some(Token::Bare(keyword)) => keyword.to_ascii_lowercase(),
        _ => String::new(),
    };
    // KEEL's files put a range after the type, as in `real[0,1]`.
    let (kind, attribute) = match keyword.split('[').next().unwrap_or_default() {
        "numeric" | "real" | "integer" => (Some(Kind::Number), Attribute::Numeric),
        "string" => (None, Attribute::Text),
        "date" => (Some(Kind::Date), Attribute::Date(tokens.next().as_ref().and_then(Token::text).and_then(strftime))),
        "relational" => return Err("relational attributes cannot be read; flatten them to one row for each case"),
        _ => {
            return Err(
                "an attribute's type must be numeric, string, date or a {list}; a name with spaces needs quotes",
            );
        }
    };
    heading.kind = kind;
    Ok((heading, attribute))
}

fn nominal_values(tokens: Tokens<'_>) -> Result<Vec<String>, &'static str> {
    let mut levels = Vec::new();
    for token in tokens {
        match token {
            Token::Close => return Ok(levels),
            Token::Comma => {}
            _ if levels.len() >= 1 << 20 => return Err("an attribute may list at most 1048576 values"),
            value => levels.push(value.text().ok_or("a quote or a brace is not closed")?.to_owned()),
        }
    }
    Err("the list of values is not closed with }")
}

/// A pattern of Java's `SimpleDateFormat` as one of `strftime`; `None` if it has a letter without a counterpart.
fn strftime(pattern: &str) -> Option<String> {
    let mut format = String::new();
    for (part, text) in pattern.split('\'').enumerate() {
        let letters: Vec<char> = text.chars().collect();
        for run in letters.chunk_by(|a, b| a == b) {
            if part % 2 == 1 || !run[0].is_ascii_alphabetic() {
                format.push_str(&String::from_iter(run).replace('%', "%%"));
                continue;
            }
            format.push_str(match (run[0], run.len()) {
                ('y', 2) => "%y",
                ('y', _) => "%Y",
                ('M', 1..=2) => "%m",
                ('M', 3) => "%b",
                ('M', _) => "%B",
                ('d', _) => "%d",
                ('H', _) => "%H",
                ('h', _) => "%I",
                ('m', _) => "%M",
                ('s', _) => "%S",
                ('S', 3) => "%3f",
                ('a', _) => "%p",
                ('E', 1..=3) => "%a",
                ('E', _) => "%A",
                ('Z' | 'X', _) => "%z",
                _ => return None,
            });
        }
    }
    Some(format)
}

/// The days since 1970-01-01 of a date in `format`. What the format leaves out is the earliest that it can be.
pub(super) fn days(cell: &str, format: &str) -> Option<f64> {
    let parsed = strtime::parse(format, cell).ok()?;
    let day =
        jiff::civil::Date::new(parsed.year().unwrap_or(1970), parsed.month().unwrap_or(1), parsed.day().unwrap_or(1));
    let local = day.ok()?.to_datetime(parsed.to_time().unwrap_or_default()).duration_since(date(1970, 1, 1).into());
    Some((local.as_secs_f64() - f64::from(parsed.offset().map_or(0, |offset| offset.seconds()))) / SECONDS_A_DAY)
}
