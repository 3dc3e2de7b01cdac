//! SPSS's sav and zsav.

use std::io::{Read, Seek, SeekFrom};

use ambers::{MissingSpec, Scanner, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, DurationMicrosecondType, Float64Type, TimestampMicrosecondType};
use arrow_array::{Array, RecordBatch};
use jiff::SignedDuration;
use ordrank::{Error, Kind, Result, TimeStyle};

use super::cases::{Cases, Cell, Opened, Variable, Visit};
use crate::dialect::Dialect;
use crate::formats::unwind;
use crate::header::{Heading, Usage};
use crate::limits;
use crate::stream::{Rereadable, Seekable};

pub(super) const NAME: &str = "SPSS file";
/// Few enough for the library to stay on this thread, and for a batch of a wide file to stay small.
const BATCH_ROWS: usize = 256;
/// SPSS counts seconds from 1582-10-14.
const SECONDS_TO_1970: f64 = 12_219_379_200.0;

fn damaged(cause: impl std::fmt::Display) -> Error {
    unwind::damaged(NAME, cause)
}

pub(super) fn open(file: Rereadable, _: &Dialect) -> Result<Opened> {
    check_blocks(&file)?;
    let scanner = Scanner::open(file.bytes()?, BATCH_ROWS).map_err(damaged)?;
    let (about, schema) = (scanner.metadata(), scanner.schema());
    if schema.fields().len() > limits::COLUMNS {
        return Err(limits::too_many_columns());
    }
    let mut variables = Vec::new();
    for field in schema.fields() {
        let (name, kind) = (field.name(), field.data_type());
        let kind = if kind.is_temporal() { Some(Kind::Date) } else { kind.is_numeric().then_some(Kind::Number) };
        let mut variable = Variable { heading: Heading::new(name, kind), ..Variable::default() };
        for (value, label) in about.value_labels(name).into_iter().flatten() {
            match value {
                Value::Numeric(code) => variable.labels.push((code + 0.0, label.clone())),
                Value::String(code) => _ = variable.text_labels.insert(code.clone(), label.clone()),
            }
        }
        for missing in about.variable_missing_values.get(name).into_iter().flatten() {
            match missing {
                MissingSpec::Value(code) => variable.missing.push(*code..=*code),
                MissingSpec::Range { lo, hi } => variable.missing.push(*lo..=*hi),
                MissingSpec::StringValue(code) => variable.missing_texts.push(code.clone()),
            }
        }
        if about.weight_variable.as_ref() == Some(name) {
            variable.heading.usage = Usage::Aside("the file's weight variable");
        }
        variables.push(variable);
    }
    let missing = variables
        .iter()
        .map(|variable| Variable { missing: variable.missing.clone(), ..Variable::default() })
        .collect();
    Ok((variables, Box::new(Spss { scanner, batch: None, missing })))
}

/// A zsav file ends in a list of its blocks, for which the library makes as much room as it says.
fn check_blocks(file: &Rereadable) -> Result<()> {
    let (mut bytes, mut entry, mut unpacked) = (file.bytes()?, [0; 24], 0);
    bytes.read_exact(&mut entry).map_err(damaged)?;
    let entries = if entry.starts_with(b"$FL3") { file.size / 24 } else { 0 };
    for from_end in 1..entries {
        bytes
            .seek(SeekFrom::Start(file.size - 24 * from_end))
            .and_then(|_| bytes.read_exact(&mut entry))
            .map_err(damaged)?;
        // The head of the list has a zero where an entry has its block's place.
        if entry[8..16] == [0; 8] {
            break;
        }
        let size = u32::from_le_bytes([entry[16], entry[17], entry[18], entry[19]]);
        unpacked += u64::from(size);
        limits::check_unpacked(file.size, unpacked)
            .map_err(|error| if size > 1 << 22 { damaged("its list of blocks is wrong") } else { error })?;
    }
    Ok(())
}

struct Spss {
    scanner: Scanner<Box<dyn Seekable>>,
    /// The rows that have been unpacked and not yet visited.
    batch: Option<RecordBatch>,
    /// The missing codes of each variable, which for dates are in the file's own seconds.
    missing: Vec<Variable>,
}

impl Cases for Spss {
    fn read(&mut self, columns: &[usize], rows: usize, visit: Visit<'_>) -> Result<usize> {
        let mut read = 0;
        while read < rows {
            let Some(batch) = self
                .batch
                .take()
                .map_or_else(|| self.scanner.next_batch(), |batch| Ok(Some(batch)))
                .map_err(damaged)?
            else {
                // The library reads past what does not add up, such as rows that are lost, and only lists it.
                let is_harmless = |warning: &&String| warning.contains("values per row");
                return self
                    .scanner
                    .metadata()
                    .warnings
                    .iter()
                    .find(|warning| !is_harmless(warning))
                    .map_or(Ok(read), |warning| Err(damaged(warning)));
            };
            let taken = batch.num_rows().min(rows - read);
            for (place, &column) in columns.iter().enumerate() {
                (0..taken).try_for_each(|row| visit(place, cell(batch.column(column), row, &self.missing[column])))?;
            }
            self.batch = (taken < batch.num_rows()).then(|| batch.slice(taken, batch.num_rows() - taken));
            read += taken;
        }
        Ok(read)
    }
}

fn cell<'a>(column: &'a dyn Array, row: usize, variable: &Variable) -> Cell<'a> {
    let date = |since: SignedDuration, start: f64, style| {
        if variable.is_missing(since.as_secs_f64() + start) { Cell::Missing } else { Cell::Date(since, style) }
    };
    if column.is_null(row) {
        Cell::Missing
    } else if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
        Cell::Double(numbers.value(row))
    } else if let Some(days) = column.as_primitive_opt::<Date32Type>() {
        date(SignedDuration::from_hours(i64::from(days.value(row)) * 24), SECONDS_TO_1970, None)
    } else if let Some(moments) = column.as_primitive_opt::<TimestampMicrosecondType>() {
        date(SignedDuration::from_micros(moments.value(row)), SECONDS_TO_1970, Some(TimeStyle::Local))
    } else if let Some(times) = column.as_primitive_opt::<DurationMicrosecondType>() {
        date(SignedDuration::from_micros(times.value(row)), 0.0, Some(TimeStyle::Lone))
    } else {
        column.as_string_view_opt().map_or(Cell::Missing, |texts| Cell::Text(texts.value(row)))
    }
}
