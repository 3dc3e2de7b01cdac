//! Text with a delimiter between its cells.

mod split;

use ordrank::{Context, Decimal, Message, Result};
use split::Splitter;

use super::grid::{self, Rows, is_value};
use crate::cells::{Conventions, is_number, is_placeholder, with_decimal_point};
use crate::dialect::Dialect;
use crate::lines::Lines;
use crate::record::Record;
use crate::sink::Opened;

/// In order of preference: a comma that splits as evenly as a semicolon does is a decimal comma.
const DELIMITERS: [(&str, &str); 6] =
    [("\t", "tabs"), (";", "semicolons"), ("::", "double colons"), ("|", "bars"), (",", "commas"), (" ", "spaces")];
/// The delimiter of a single column. No line holds it, and quotes still work.
const NO_DELIMITER: &str = "\x1f";

pub(crate) fn open(
    mut lines: Lines,
    sample: &str,
    dialect: &Dialect,
    expected: &[&str],
    cx: &Context,
) -> Result<Opened> {
    let stated = stated_delimiter(sample);
    if stated.is_some() {
        lines.next()?;
    }
    let delimiter = match dialect.delimiter.clone().or(stated) {
        Some(delimiter) => delimiter,
        None => detect(sample, !dialect.no_quotes).to_owned(),
    };
    let named = DELIMITERS.iter().find(|known| known.0 == delimiter && delimiter != ",");
    if let Some((_, name)) = named.filter(|_| dialect.delimiter.is_none()) {
        cx.note(format!("the cells are separated by {name}"));
    }
    let conventions = |shown: Option<Decimal>| {
        if shown == Some(Decimal::Comma) && dialect.decimal.is_none() {
            cx.note(
                Message::new("numbers are read with a decimal comma; if that is wrong, use ")
                    .setting_to("decimal", ["point"]),
            );
        }
        let likely = shown.or((delimiter == ",").then_some(Decimal::Point));
        Conventions {
            is_decimal_assumed: shown.is_none(),
            doubts_points: delimiter == ";",
            ..dialect.conventions(likely)
        }
    };
    grid::open(Splitter::new(lines, &delimiter, !dialect.no_quotes), dialect, expected, conventions, cx)
}

/// The delimiter in a first line such as `sep=;`, which Excel reads and pads when it saves the file again.
fn stated_delimiter(sample: &str) -> Option<String> {
    let line = sample.split(['\n', '\r']).next()?.trim_matches('"');
    let stated = line.get(..4).filter(|start| start.eq_ignore_ascii_case("sep=")).map(|_| &line[4..])?;
    let delimiter =
        if stated == "\\t" { '\t' } else { stated.chars().next().filter(|c| !c.is_alphanumeric() && *c != '"')? };
    Some(delimiter.to_string())
}

/// The delimiter that splits the most lines of `sample` into the same number of cells.
fn detect(sample: &str, has_quotes: bool) -> &'static str {
    let mut best = (0, NO_DELIMITER);
    for (delimiter, _) in DELIMITERS.into_iter().filter(|(delimiter, _)| sample.contains(delimiter)) {
        // Spaces split dates and names evenly too, so they count only where nothing else does.
        if delimiter == " " && best.0 > 0 {
            break;
        }
        let (mut splitter, mut rows) = (Splitter::new(Lines::of(sample), delimiter, has_quotes), Vec::new());
        let mut record = Record::default();
        let is_whole = loop {
            match splitter.next(&mut record) {
                Ok(true) if record.text.trim().is_empty() => {}
                Ok(true) => rows.push(record.clone()),
                end => break end.is_ok(),
            }
        };
        // The row that broke, perhaps only because the sample ends in it, still shows the delimiter.
        rows.extend((!is_whole && record.len() > 1).then_some(record));
        let score = evenly_split(&rows, delimiter);
        if score > best.0 {
            best = (score, delimiter);
        }
    }
    best.1
}

/// How many of `rows` have the commonest number of cells; 0 if they are better read as a single column.
fn evenly_split(rows: &[Record], delimiter: &str) -> usize {
    let mut widths: Vec<usize> = rows.iter().map(Record::len).filter(|&width| width > 1).collect();
    widths.sort_unstable();
    let Some(commonest) = widths.chunk_by(|a, b| a == b).max_by_key(|same| same.len()) else { return 0 };
    let (width, count) = (commonest[0], commonest.len());
    let is_table = match delimiter {
        " " => {
            let mut uncommented = rows.iter().filter(|row| !row.get(0).starts_with('#'));
            let has_values = rows.iter().any(|row| row.has_quotes || row.cells().any(is_value));
            let starts_evenly = uncommented.next().is_some_and(|row| row.len() > 1);
            count * 4 >= (uncommented.count() + 1) * 3 && starts_evenly && has_values
        }
        "," if is_one_column_of_numbers(rows) => false,
        _ => {
            widths.len() * 2 >= rows.len()
                || rows[0].len() > 1
                || (count > 1 && rows[rows.len() - 1].len() == width && count * 4 >= rows.len())
        }
    };
    if is_table { count } else { 0 }
}

/// Whether the rows are one name above numbers such as `1,5`.
fn is_one_column_of_numbers(rows: &[Record]) -> bool {
    let is_one_number = |row: &Record| {
        let cell = row.cells().collect::<Vec<_>>().join(",");
        with_decimal_point(&cell).is_some() || is_number(&cell) || is_placeholder(&cell)
    };
    rows[0].len() == 1 && rows[1..].iter().all(is_one_number)
}
