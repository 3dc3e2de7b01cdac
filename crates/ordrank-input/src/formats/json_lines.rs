//! JSON Lines: an object on each line. The keys of an object within it get dotted names, such as `address.city`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use ordrank::{Context, Decimal, Error, Result};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::dialect::Dialect;
use crate::header::{Header, Heading, Storage, Usage};
use crate::limits;
use crate::lines::{Line, Lines};
use crate::sink::{Opened, Reader, Sinks};
use crate::stream::Stream;

const DEEPEST: usize = 32;

/// Whether the first line opens an object and goes on to a key.
pub(crate) fn looks_like(head: &[u8]) -> bool {
    let head = encoding_rs::UTF_8.decode(head).0;
    head.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with(['"', '}']))
}

/// Reads the whole file once for its columns, since a key may first occur on any line.
pub(crate) fn open(stream: Stream, dialect: &Dialect, cx: &Context) -> Result<Opened> {
    let file = stream.into_rereadable()?;
    let decode = || Lines::decode(Stream::of(file.bytes()?, file.size, cx)?, dialect.encoding.as_deref());
    let (mut lines, mut columns, mut places, mut is_filled) = (decode()?, Vec::new(), HashMap::new(), Vec::new());
    while let Some(line) = lines.next()? {
        each_value(&line, &mut |name, value| {
            if !places.contains_key(name) {
                if columns.len() == limits::COLUMNS {
                    return Err(limits::too_many_columns());
                }
                places.insert(name.to_owned(), columns.len());
                columns.push(Heading::new(name, None));
                is_filled.push(false);
            }
            is_filled[places[name]] |= value != "null";
            if value.starts_with('[') {
                columns[places[name]].usage = Usage::Aside("a list");
            }
            Ok(())
        })?;
    }
    // An object that is null in some rows is no column of its own.
    for name in places.keys() {
        for parent in name
            .match_indices('.')
            .filter_map(|(end, _)| places.get(&name[..end]))
            .filter(|&&parent| !is_filled[parent])
        {
            columns[*parent].usage = Usage::Padding;
        }
    }
    let reader =
        JsonLines { lines: decode()?, cells: vec![(0, String::new()); columns.len()], places, last_line: lines.number };
    Ok((Header::new(columns, Storage::Dense, dialect.conventions(Some(Decimal::Point))), Box::new(reader)))
}

struct JsonLines {
    lines: Lines,
    places: HashMap<String, usize>,
    /// For each column, the latest line that had it, and its text there.
    cells: Vec<(u64, String)>,
    last_line: u64,
}

impl Reader for JsonLines {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        let end = sinks.rows + rows;
        while sinks.rows < end {
            let Some(line) = self.lines.next()? else { break };
            let is_row = each_value(&line, &mut |name, value| {
                let Some((seen, cell)) = self.places.get(name).map(|&column| &mut self.cells[column]) else {
                    return Ok(());
                };
                if std::mem::replace(seen, line.number) == line.number {
                    return Err(Error::input(format!(
                        "line {} has two values for {name:?}; rename one of them",
                        line.number
                    )));
                }
                // A number stays as it is written, with all its digits.
                let text = match value {
                    "null" => Cow::Borrowed(""),
                    _ if value.starts_with('"') => {
                        Cow::Owned(serde_json::from_str(value).map_err(|error| malformed(&line, &error))?)
                    }
                    _ => Cow::Borrowed(value),
                };
                if text.len() > limits::CELL_BYTES {
                    return Err(limits::too_large_a_cell(line.number));
                }
                cell.replace_range(.., &text);
                Ok(())
            })?;
            if is_row {
                let cell = |column: usize| if self.cells[column].0 == line.number { &self.cells[column].1 } else { "" };
                sinks.columns.iter_mut().for_each(|(column, sink)| sink.text(cell(*column)));
                sinks.end_row(line.number);
            }
        }
        Ok(())
    }

    fn progress(&self) -> Option<(u64, u64)> {
        Some((self.lines.number, self.last_line))
    }
}

type Visit<'a> = &'a mut dyn FnMut(&str, &str) -> Result<()>;

/// Visits the dotted name and the JSON text of each value that is no object. Returns false for a blank line.
fn each_value(line: &Line<'_>, visit: Visit<'_>) -> Result<bool> {
    fn descend(line: &Line<'_>, object: &str, prefix: &str, depth: usize, visit: Visit<'_>) -> Result<()> {
        if depth > DEEPEST {
            return Err(Error::input(format!(
                "line {} nests more objects than the limit of {DEEPEST}; flatten them",
                line.number
            )));
        }
        let mut parser = serde_json::Deserializer::from_str(object);
        let members = parser.deserialize_map(Members).and_then(|members| parser.end().map(|()| members));
        for (key, value) in members.map_err(|error| malformed(line, &error))? {
            let name = if depth == 0 { key } else { format!("{prefix}.{key}") };
            if name.len() > limits::NAME_BYTES {
                return Err(Error::input(format!(
                    "line {} has a name over the limit of {} bytes; shorten it",
                    line.number,
                    limits::NAME_BYTES
                )));
            }
            if value.get().starts_with('{') {
                descend(line, value.get(), &name, depth + 1, visit)?
            } else {
                visit(&name, value.get())?
            }
        }
        Ok(())
    }
    let object = line.text.trim_start_matches('\u{feff}').trim();
    if object.is_empty() { Ok(false) } else { descend(line, object, "", 0, visit).map(|()| true) }
}

/// The members of an object in their order, and with a key that occurs twice, which a map would drop.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn malformed(line: &Line<'_>, error: &serde_json::Error) -> Error {
    let cause: String =
        error.to_string().replace("line 1 column", "character").chars().filter(|c| !c.is_control()).take(100).collect();
    Error::input(format!(
        "line {} is not one JSON object ({cause}); write an object on each line, with null for NaN",
        line.number
    ))
}
