//! What delimited text and spreadsheets share: rows of text cells, with a table somewhere among them.

mod body;
mod layout;
mod record;

use std::collections::HashSet;

use layout::{Layout, PREAMBLE_ROWS, Survey};
use ordrank::internal::text::{Conventions, Decimal, decimal_of_column};
use ordrank::{Context, Error, Message, Result};
pub(crate) use {layout::is_value, record::Record};

use crate::Dialect;
use crate::header::{Header, Heading, Storage, Usage};
use crate::open::Opened;

/// The rows of a grid, blank ones too.
pub(crate) trait Rows: Send + 'static {
    /// What a row is called in messages.
    const NOUN: &str;
    /// Whether a row may leave out its empty cells at the end.
    const IS_RAGGED: bool;

    /// Fills `record` with the next row, if there is one.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// As [`Reader::progress`](crate::sink::Reader::progress).
    fn progress(&self) -> (u64, u64);
}

/// Finds the table in `rows`. `conventions` gets the decimal mark that the first rows show, if any.
pub(crate) fn open<R: Rows>(
    mut rows: R,
    dialect: &Dialect,
    conventions: impl FnOnce(Option<Decimal>) -> Conventions,
    cx: &Context,
) -> Result<Opened> {
    let mut top = top_rows(&mut rows)?;
    let Some(first) = top.iter().position(|row| !row.is_blank()) else {
        return Err(Error::input("the file is empty: it has no header and no rows"));
    };
    let layout = match (dialect.no_header, dialect.skip_rows) {
        (true, _) => Layout { header: None, first_data: first },
        (false, Some(_)) => Layout { header: Some(first), first_data: Survey::new(&top).first_data(first) },
        (false, None) => Survey::new(&top).layout(),
    };
    describe::<R>(&top, &layout, dialect, cx);
    let preamble = top[..top.len().min(PREAMBLE_ROWS)].to_vec();
    let below_header = layout.header.map_or(layout.first_data, |header| header + 1)..layout.first_data;
    let descriptions = below_header.map(|row| (top[row].clone(), Survey::new(&top).is_units_or_rule(row))).collect();
    let body = top.split_off(layout.first_data);
    let names = layout.header.map(|header| top.swap_remove(header));
    let columns = headings(names.as_ref(), &body, R::IS_RAGGED);
    let shown = decimal_of_table((0..columns.len()).map(|column| body.iter().map(move |row| row.get(column))));
    let reader = body::Body::new(rows, descriptions, body, names.clone(), columns.len(), cx);
    let mut header = Header::new(columns, Storage::Dense, conventions(shown));
    (header.is_written, header.top) = (names.is_some(), preamble);
    Ok((header, Box::new(reader)))
}

/// The decimal mark that most of these columns show.
pub(crate) fn decimal_of_table<'a>(columns: impl Iterator<Item = impl Iterator<Item = &'a str>>) -> Option<Decimal> {
    let vote = |decimal| if decimal == Decimal::Comma { 1 } else { -1 };
    match columns.take(1000).filter_map(decimal_of_column).map(vote).sum::<i32>() {
        0 => None,
        1.. => Some(Decimal::Comma),
        _ => Some(Decimal::Point),
    }
}

/// Rows enough to see the shape of the table. Of a run of blank rows, a sheet or a file may have millions.
fn top_rows(rows: &mut impl Rows) -> Result<Vec<Record>> {
    let (mut top, mut cells, mut record) = (Vec::<Record>::new(), 0, Record::default());
    while top.len() < 300 && (cells < 30_000 || top.len() < 8) && rows.next(&mut record)? {
        if !(record.is_blank() && top.len() >= 100 && top[top.len() - 100..].iter().all(Record::is_blank)) {
            cells += record.len() + record.text.len() / 64;
            top.push(record.clone());
        }
    }
    Ok(top)
}

fn describe<R: Rows>(top: &[Record], layout: &Layout, dialect: &Dialect, cx: &Context) {
    let (noun, start) = (R::NOUN, layout.header.unwrap_or(layout.first_data));
    if top[..start].iter().any(|row| !row.is_blank()) {
        let found = format!(
            "the table starts at {noun} {}, and what is above is skipped; to change that, use ",
            top[start].line
        );
        cx.note(Message::new(found).setting("skip_rows"));
    }
    if layout.header.is_none() && !dialect.no_header {
        let found = "there seems to be no header, so the columns are column1, column2 and so on; if there is one, use ";
        cx.note(Message::new(found).setting_to("skip_rows", [top[start].line - 1]));
    }
}

fn headings(names: Option<&Record>, body: &[Record], is_ragged: bool) -> Vec<Heading> {
    let is_empty = |column: usize| body.iter().all(|row| row.get(column).trim().is_empty());
    let extent = body.iter().map(Record::extent).max().unwrap_or(0);
    let Some(header) = names else {
        let first = body.iter().find(|row| !row.is_blank()).map_or(0, Record::len);
        return (0..if is_ragged { extent } else { extent.min(first) }).map(Heading::unnamed).collect();
    };
    let mut names: Vec<&str> = header.cells().collect();
    // NumPy writes its header as a comment.
    if names[0] == "#" && body.iter().all(|row| row.len() < names.len()) && !is_ragged && !body.is_empty() {
        names.remove(0);
    } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        names[0] = name;
    }
    let rows = || body.iter().filter(|row| !row.is_blank());
    let has_row_names = rows().map(|row| row.get(0)).collect::<HashSet<_>>().len() == rows().count() && !is_empty(0);
    // R leaves no cell above its row names.
    if header.has_quotes
        && has_row_names
        && rows().all(|row| row.has_quotes && row.len() == names.len() + 1)
        && !is_empty(names.len())
    {
        names.insert(0, "");
    }
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    names.resize(named.max(if is_ragged { extent } else { extent.min(names.len()) }), "");
    let heading = |(column, name): (usize, &&str)| match *name {
        "" if is_empty(column) => Heading { usage: Usage::Padding, ..Heading::unnamed(column) },
        "" if column == 0 && has_row_names => {
            Heading { usage: Usage::Aside("an index without a name"), ..Heading::unnamed(0) }
        }
        "" => Heading::unnamed(column),
        "Unnamed: 0" => Heading { usage: Usage::Aside("a data frame's index"), ..Heading::new(name, None) },
        _ => Heading::new(name, None),
    };
    names.iter().enumerate().map(heading).collect()
}
