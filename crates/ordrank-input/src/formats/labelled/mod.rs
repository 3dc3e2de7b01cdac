//! Stata and SPSS files, whose numbers may have value labels and declared codes for a missing value.

mod cases;
mod spss;
mod stata;

use std::collections::HashMap;

use cases::{Cases, Cell, Variable};
use ordrank::text::spell_number;
use ordrank::{Context, Decimal, Kind, MAX_RANKS, MissingCodes, Result};

use super::unwind::guarded;
use crate::cells::missing_codes;
use crate::dialect::{Dialect, Format};
use crate::header::{Header, Storage};
use crate::limits;
use crate::sink::{Opened, Reader, Sink, Sinks};
use crate::stream::Stream;

/// Reads the labelled columns once beforehand, since their values decide whether they are categories.
pub(crate) fn open(stream: Stream, format: Format, dialect: &Dialect, cx: &Context) -> Result<Opened> {
    let (name, open): (_, fn(_, &_) -> _) =
        if format == Format::Stata { (stata::NAME, stata::open) } else { (spss::NAME, spss::open) };
    guarded(name, || {
        let file = stream.into_rereadable()?;
        let (mut variables, mut cases) = open(file.clone(), dialect)?;
        let labelled = Vec::from_iter((0..variables.len()).filter(|&column| !variables[column].labels.is_empty()));
        let (mut present, mut rows) = (vec![Vec::<f64>::new(); labelled.len()], 0);
        let mut note = |place: usize, cell: Cell<'_>| {
            let (variable, present) = (&variables[labelled[place]], &mut present[place]);
            if let Some(code) = cell.number().filter(|&code| present.len() <= MAX_RANKS && !variable.is_missing(code))
                && let Err(place) = present.binary_search_by(|known| known.total_cmp(&code))
            {
                present.insert(place, code);
            }
            Ok(())
        };
        while let more @ 1.. = cases.read(&labelled, 4096, &mut note)? as u64 {
            rows += more;
            limits::check_unpacked(file.size, rows * variables.len() as u64)?;
            cx.check()?;
        }
        let (declared, mut missing) = (missing_codes(&dialect.missing), MissingCodes::default());
        for (&column, present) in labelled.iter().zip(&present) {
            // A model remembers the label, which is what a column of categories will show it.
            let labels = &variables[column].labels;
            missing = missing
                .with(labels.iter().filter(|(code, _)| declared.has(&spell_number(*code))).map(|(_, label)| label));
            declare(&mut variables[column], present);
        }
        let headings = variables.iter().map(|variable| variable.heading.clone()).collect();
        let header =
            Header { missing, ..Header::new(headings, Storage::Dense, dialect.conventions(Some(Decimal::Point))) };
        let reader = Labelled { name, cases: open(file, dialect)?.1, variables, rows_read: 0, rows };
        Ok((header, Box::new(reader) as Box<dyn Reader>))
    })
}

/// Makes categories of a variable whose values all have labels, and orders its labels by their codes.
fn declare(variable: &mut Variable, present: &[f64]) {
    variable.labels.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut uses = HashMap::<String, usize>::new();
    variable.labels.iter().for_each(|(_, label)| *uses.entry(label.clone()).or_default() += 1);
    for (code, label) in variable.labels.iter_mut().filter(|(_, label)| uses[label] > 1) {
        *label = format!("{label} ({})", spell_number(*code));
    }
    let (Some(mut lowest), Some(mut highest)) = (present.first().copied(), present.last().copied()) else { return };
    // Sets of labels are shared, so one that no row has is a rank only if it continues those that rows do have.
    let is_rank = |code: f64| variable.label(code).is_some() && !variable.is_missing(code);
    while is_rank(lowest - 1.0) && lowest - 1.0 < lowest {
        lowest -= 1.0;
    }
    while is_rank(highest + 1.0) && highest + 1.0 > highest {
        highest += 1.0;
    }
    let unused =
        variable.labels.iter().map(|label| label.0).filter(|&code| (lowest..=highest).contains(&code) && is_rank(code));
    let mut codes = Vec::from_iter(present.iter().copied().chain(unused));
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let labelled = codes.iter().filter(|&&code| variable.label(code).is_some()).count();
    if labelled > 0 && codes.len() <= MAX_RANKS {
        let order = Vec::from_iter(
            codes.iter().map(|&code| variable.label(code).map_or_else(|| spell_number(code), str::to_owned)),
        );
        if labelled == codes.len() {
            variable.heading.kind = Some(Kind::Category { levels: order.clone() });
        }
        (variable.heading.order, variable.heading.codes) = (Some(order), codes);
    }
}

struct Labelled {
    name: &'static str,
    variables: Vec<Variable>,
    cases: Box<dyn Cases>,
    rows_read: u64,
    rows: u64,
}

/// Gives a labelled value as its number where numbers are wanted, and otherwise as its label.
fn push(sink: &mut Sink, variable: &Variable, cell: Cell<'_>) -> Result<()> {
    match (cell.number(), cell) {
        (Some(code), cell) => {
            let label = variable.label(code);
            if variable.is_missing(code)
                || label.zip(sink.builder()).is_some_and(|(label, builder)| builder.is_declared_missing(label))
            {
                sink.text("");
            } else {
                sink.value(code, || match (label, cell) {
                    (Some(label), _) => label.to_owned(),
                    (_, Cell::Single(number)) => number.to_string(),
                    _ => spell_number(code),
                });
            }
        }
        (_, Cell::Text(text)) if text.len() > limits::CELL_BYTES => return Err(limits::too_large_a_text()),
        (_, Cell::Text(text)) if !variable.missing_texts.iter().any(|missing| missing == text) => {
            sink.text(variable.text_labels.get(text).map_or(text, String::as_str));
        }
        (_, Cell::Date(since_epoch, style)) => sink.date(since_epoch, style),
        _ => sink.text(""),
    }
    Ok(())
}

impl Reader for Labelled {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        let columns = Vec::from_iter(sinks.columns.iter().map(|(column, _)| *column));
        let mut each =
            |place: usize, cell: Cell<'_>| push(&mut sinks.columns[place].1, &self.variables[columns[place]], cell);
        let rows = guarded(self.name, || self.cases.read(&columns, rows, &mut each))?;
        if rows > 0 {
            sinks.runs.add(sinks.rows, self.rows_read + 1);
        }
        (sinks.rows, self.rows_read) = (sinks.rows + rows, self.rows_read + rows as u64);
        Ok(())
    }

    fn progress(&self) -> Option<(u64, u64)> {
        Some((self.rows_read, self.rows))
    }
}
