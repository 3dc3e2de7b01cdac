//! An `@attribute` line, and the values that it allows.

use std::collections::HashMap;

use ordrank::Kind;
use ordrank::text::{fold, parse_number};

use super::date_pattern::DatePattern;
use super::tokens::{Token, Tokens};
use crate::header::Heading;

pub(super) enum Attribute {
    Numeric,
    /// With the first value, which a sparse row leaves out, and the declared value of each spelling, exact or folded.
    Nominal {
        first: String,
        declared: HashMap<String, String>,
    },
    Text,
    Date(Option<DatePattern>),
}

/// Reads what follows `@attribute`.
pub(super) fn declare(mut tokens: Tokens<'_>, years_from: Option<u16>) -> Result<(Heading, Attribute), &'static str> {
    let name = tokens.next().filter(|name| name.text().is_some()).ok_or("an attribute needs a name")?;
    let mut heading = Heading::new(name.text().unwrap_or_default(), None);
    let keyword = match tokens.next() {
        Some(Token::Open) => {
            let levels = nominal_values(tokens)?;
            let folded = levels.iter().map(|level| (fold(level), level.clone()));
            let declared = folded.chain(levels.iter().map(|level| (level.clone(), level.clone()))).collect();
            let attribute = Attribute::Nominal { first: levels.first().cloned().unwrap_or_default(), declared };
            // Weka's tools list numbers as they meet them, so that is no order.
            let mut order = levels.clone();
            if order.iter().all(|label| parse_number(label).is_some()) {
                order
                    .sort_by(|a, b| parse_number(a).partial_cmp(&parse_number(b)).unwrap_or(std::cmp::Ordering::Equal));
            }
            (heading.kind, heading.order) = (Some(Kind::Category { levels }), Some(order));
            return Ok((heading, attribute));
        }
        Some(Token::Bare(keyword)) => keyword.to_ascii_lowercase(),
        _ => String::new(),
    };
    // KEEL's files put a range after the type, as in `real[0,1]`.
    let (kind, attribute) = match keyword.split('[').next().unwrap_or_default() {
        "numeric" | "real" | "integer" => (Some(Kind::Number), Attribute::Numeric),
        "string" => (None, Attribute::Text),
        "date" => {
            let pattern = |text| {
                DatePattern::new(text, years_from)
                    .ok_or("the date's format has a letter that cannot be read; write dates as yyyy-MM-dd")
            };
            (Some(Kind::Date), Attribute::Date(tokens.next().as_ref().and_then(Token::text).map(pattern).transpose()?))
        }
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
