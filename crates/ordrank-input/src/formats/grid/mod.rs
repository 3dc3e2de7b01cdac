//! What delimited text and spreadsheets share: rows of text cells, with a table somewhere among them.

mod body;
mod headings;
mod layout;
mod questions;
mod rows;
mod totals;

pub(crate) use layout::is_value;
use layout::{PREAMBLE_ROWS, TopRows};
use ordrank::{Context, Decimal, Error, Message, Result};
pub(crate) use rows::Rows;

use crate::cells::{Conventions, decimal_of_column};
use crate::dialect::Dialect;
use crate::header::{Header, Storage};
use crate::record::Record;
use crate::sink::Opened;

/// Finds the table in `rows`. `conventions` gets the decimal mark that the first rows show, if any.
pub(crate) fn open<R: Rows>(
    mut rows: R,
    dialect: &Dialect,
    expected: &[&str],
    conventions: impl FnOnce(Option<Decimal>) -> Conventions,
    cx: &Context,
) -> Result<Opened> {
    let mut top = top_rows(&mut rows)?;
    let Some(first) = top.iter().position(|row| !row.is_blank()) else {
        return Err(Error::input("the file is empty: it has no header and no rows"));
    };
    let layout = TopRows::new(&top);
    let two_rows = match (dialect.no_header, dialect.skip_rows, dialect.header_rows) {
        (false, skipped, None) => layout.questions(expected).filter(|&upper| skipped.is_none() || upper == first),
        _ => None,
    };
    let header = match (dialect.no_header, dialect.skip_rows) {
        (true, _) => None,
        (false, Some(_)) => Some(first),
        (false, None) if dialect.header_rows > Some(1) => {
            layout.questions(expected).or(layout.header(expected)).or(Some(layout.start()))
        }
        (false, None) => two_rows.or_else(|| layout.header(expected)).or(dialect.header_rows.map(|_| layout.start())),
    };
    let last_of_header = header.map(|header| header + usize::from(two_rows.is_some()));
    let first_data = match (last_of_header, dialect.header_rows) {
        (Some(header), Some(rows)) => top.len().min(header + usize::from(rows)),
        (Some(header), None) => layout.first_data(header),
        (None, _) if dialect.no_header => first,
        (None, _) => layout.start(),
    };
    let has_parts = |&upper: &usize| {
        two_rows.is_some() || (upper + 1 < first_data && layout.lacks_names(upper) && dialect.header_rows.is_some())
    };
    let joined = header.filter(has_parts).map(|upper| questions::joined(&top[upper], &top[upper + 1]));
    if let Some(names) = &joined {
        cx.note(format!("the names of the columns are joined from {} {} and the next", R::NOUN, names.line));
    }
    describe(&top, header, first_data, R::NOUN, dialect, cx);
    let preamble = top[..top.len().min(PREAMBLE_ROWS)].to_vec();
    let below_header = last_of_header.filter(|_| dialect.header_rows.is_none()).map_or(first_data, |header| header + 1);
    let descriptions = (below_header..first_data).map(|row| (top[row].clone(), layout.is_never_data(row))).collect();
    let body = top.split_off(first_data);
    let names = joined.or_else(|| header.map(|header| top.swap_remove(header)));
    let columns = headings::of(names.as_ref(), &body, R::IS_RAGGED);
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
    let mut blank_run = 0_usize;
    while top.len() < 300 && (cells < 30_000 || top.len() < 8) && rows.next(&mut record)? {
        blank_run = if record.is_blank() { blank_run + 1 } else { 0 };
        if blank_run <= 100 {
            cells += record.len() + record.text.len() / 64;
            top.push(record.clone());
        }
    }
    Ok(top)
}

fn describe(top: &[Record], header: Option<usize>, first_data: usize, noun: &str, dialect: &Dialect, cx: &Context) {
    let start = header.unwrap_or(first_data);
    if top[..start].iter().any(|row| !row.is_blank()) {
        let found = format!(
            "the table starts at {noun} {}, and what is above is skipped; to change that, use ",
            top[start].line
        );
        cx.note(Message::new(found).setting("skip_rows"));
    }
    if header.is_none() && !dialect.no_header {
        let found = "there seems to be no header, so the columns are column1, column2 and so on; if there is one, use ";
        cx.note(Message::new(found).setting_to("skip_rows", [top[start].line - 1]));
    }
}
