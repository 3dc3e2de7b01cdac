//! Names the columns of a grid, and sets aside those that are not part of the table.

use std::collections::HashSet;

use ordrank::text::parse_number;

use super::layout::is_value;
use crate::header::{Heading, Usage};
use crate::record::Record;

/// The headings under the row of `names`, given the first rows of the `body`.
pub(super) fn of(names: Option<&Record>, body: &[Record], is_ragged: bool) -> Vec<Heading> {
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
    let is_fraction = |cell: &str| parse_number(&cell.replace(',', ".")).is_some_and(|number| number.fract() != 0.0);
    let is_measured = rows().filter(|row| is_fraction(row.get(0))).count() * 2 > rows().count();
    let are_distinct = rows().map(|row| row.get(0)).collect::<HashSet<_>>().len() == rows().count();
    let has_row_names = are_distinct && !is_empty(0) && !is_measured;
    let numbers = || rows().map(|row| row.get(0).trim().parse::<u64>().ok());
    let is_counted =
        numbers().all(|number| number.is_some()) && numbers().next().flatten().is_some_and(|first| first <= 1);
    // R, and a printed data frame, leave no cell above the row names. A stray delimiter must not pass for that.
    let are_quoted = header.has_quotes && rows().all(|row| row.has_quotes);
    let are_plain = rows().count() >= 10
        && ((is_counted && numbers().is_sorted()) || !rows().any(|row| is_value(row.get(0).trim())));
    let lacks_a_name = rows().all(|row| row.len() == names.len() + 1) && !is_empty(names.len());
    if has_row_names && lacks_a_name && (are_quoted || (are_plain && !is_ragged && !header.text.contains(','))) {
        names.insert(0, "");
    }
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    names.resize(named.max(if is_ragged { extent } else { extent.min(names.len()) }), "");
    let gap = (named..names.len()).find(|&column| is_empty(column));
    let heading = |(column, name): (usize, &&str)| match *name {
        "" if is_empty(column) => Heading { usage: Usage::Padding, ..Heading::unnamed(column) },
        "" if column == 0 && (has_row_names || (is_counted && numbers().take(3).eq([0, 1, 2].map(Some)))) => {
            Heading { usage: Usage::Aside("an index without a name"), ..Heading::unnamed(0) }
        }
        "" if gap.is_some_and(|gap| column > gap) => {
            Heading { usage: Usage::Aside("a note beside the table"), ..Heading::unnamed(column) }
        }
        "" => Heading::unnamed(column),
        "Unnamed: 0" => Heading { usage: Usage::Aside("a data frame's index"), ..Heading::new(name, None) },
        _ => Heading::new(name, None),
    };
    names.iter().enumerate().map(heading).collect()
}
