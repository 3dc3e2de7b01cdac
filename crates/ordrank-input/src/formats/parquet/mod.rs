//! Parquet, as pandas, polars, Arrow and Spark write it. Only the columns that are wanted are decoded.

mod folder;
mod frame;
mod part;
mod period;
mod values;

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use folder::Entry;
use ordrank::{Context, Decimal, Error, Kind, Message, Result};
use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use part::{NESTED, Part};
use values::{Meaning, PARQUET, damaged};

use super::unwind::guarded;
use crate::dialect::Dialect;
use crate::header::{Header, Heading, Storage};
use crate::limits;
use crate::sink::{Opened, Reader, Sinks};
use crate::stream::Stream;

pub(crate) fn open(stream: Stream, dialect: &Dialect, cx: &Context) -> Result<Opened> {
    let part = guarded(PARQUET, || Part::open(stream))?;
    let header = Header::new(part.headings.clone(), Storage::Dense, dialect.conventions(Some(Decimal::Point)));
    let reader = Parquet::new(&header, part.rows, part.size, cx);
    Ok((header, Box::new(Parquet { part: Some((part, None)), ..reader })))
}

/// Looks at every part first, so that one that is damaged or has other columns stops the reading before it starts.
pub(crate) fn open_folder(path: &Path, dialect: &Dialect, cx: &Context) -> Result<Opened> {
    let (mut columns, mut parts, mut entries) = (Vec::new(), Vec::<(u64, String)>::new(), VecDeque::new());
    let (mut rows, mut size, mut unpacked) = (0, 0, 0);
    for entry in folder::entries(path)? {
        let mut part = open_entry(&entry, cx)?;
        (size, unpacked) = (size + part.size, unpacked + part.unpacked);
        limits::check_unpacked(size, unpacked)?;
        if part.rows == 0 {
            continue;
        }
        for (name, _) in &entry.partition {
            if part.headings.iter().all(|heading| heading.name != name.trim()) {
                part.headings.push(Heading::new(name, None));
            }
        }
        match parts.first() {
            None => columns = part.headings,
            Some((_, first)) => unite(&mut columns, part.headings).map_err(|odd| {
                Error::input(format!(
                    "only one of {first} and {} has the column {odd:?}; write all parts with the same columns",
                    entry.name
                ))
            })?,
        }
        parts.push((rows, entry.name.clone()));
        rows += part.rows;
        entries.push_back(entry);
    }
    if parts.is_empty() {
        return Err(Error::input("this folder has no Parquet part with rows; name a file, or a folder of parts"));
    }
    let header = Header { parts, ..Header::new(columns, Storage::Dense, dialect.conventions(Some(Decimal::Point))) };
    let reader = Parquet { entries, ..Parquet::new(&header, rows, size, cx) };
    Ok((header, Box::new(reader)))
}

fn open_entry(entry: &Entry, cx: &Context) -> Result<Part> {
    let open = |stream: Stream| match stream.head.starts_with(b"PAR1") {
        true => guarded(PARQUET, || Part::open(stream)),
        false => Err(Error::input(
            "this is no Parquet file, as all in a folder must be; move it away, or name the one file to read",
        )),
    };
    Stream::open(&entry.path, cx).and_then(open).map_err(|error| within(Some(entry), error))
}

fn within(entry: Option<&Entry>, error: Error) -> Error {
    entry.map_or_else(
        || error.clone(),
        |entry| Error::new(error.kind(), Message::new(format!("{}: ", entry.name)).then(error.message().clone())),
    )
}

/// Keeps of `columns` what another part says too. Returns the name of a column that only one has.
fn unite(columns: &mut [Heading], others: Vec<Heading>) -> Result<(), String> {
    let mut others: HashMap<String, Heading> =
        others.into_iter().map(|heading| (heading.name.clone(), heading)).collect();
    for heading in columns {
        let other = others.remove(&heading.name).ok_or_else(|| heading.name.clone())?;
        heading.order.take_if(|order| Some(&*order) != other.order.as_ref());
        // The kind is then inferred from the cells.
        heading.kind.take_if(|kind| {
            other
                .kind
                .as_ref()
                .is_none_or(|other| std::mem::discriminant::<Kind>(kind) != std::mem::discriminant(other))
        });
    }
    others.into_keys().min().map_or(Ok(()), Err)
}

/// Where the cells of a column come from in one row group.
enum Cells {
    Stored(Box<ColumnReader>, Meaning),
    Partition(String),
}

struct Parquet {
    names: Vec<String>,
    part: Option<(Part, Option<Entry>)>,
    entries: VecDeque<Entry>,
    next_group: usize,
    /// One for each sink.
    cells: Vec<Cells>,
    rows_left: usize,
    rows_read: u64,
    rows: u64,
    size: u64,
    /// The bytes by which texts were longer than a category is. A dictionary lets a few bits stand for any of them.
    long_text: u64,
    cx: Context,
}

impl Parquet {
    fn new(header: &Header, rows: u64, size: u64, cx: &Context) -> Self {
        let names = header.columns.iter().map(|heading| heading.name.clone()).collect();
        let (entries, cells, cx) = (VecDeque::new(), Vec::new(), cx.clone());
        Self {
            names,
            part: None,
            entries,
            next_group: 0,
            cells,
            rows_left: 0,
            rows_read: 0,
            rows,
            size,
            long_text: 0,
            cx,
        }
    }

    /// Moves to the next row group of the current part, and returns whether there is one.
    fn start_group(&mut self, sinks: &Sinks) -> Result<bool> {
        let Some((part, entry)) = self.part.as_ref().filter(|(part, _)| self.next_group < part.file.num_row_groups())
        else {
            return Ok(false);
        };
        let group = part.file.get_row_group(self.next_group).map_err(damaged)?;
        let cells = |&(column, _): &(usize, _)| {
            let name = &self.names[column];
            let is_named = |&own: &usize| part.headings.get(own).is_some_and(|heading| heading.name == *name);
            let Some(own) = [column].into_iter().chain(0..part.headings.len()).find(is_named) else {
                let pair = entry.iter().flat_map(|entry| &entry.partition).find(|(key, _)| key.trim() == name);
                return pair.map(|(_, value)| Cells::Partition(value.clone())).ok_or_else(|| damaged("it has changed"));
            };
            match part.stored[own] {
                (_, Meaning::Nested) => {
                    Err(Error::input(format!("column {name:?} is {NESTED}; make plain columns of it")))
                }
                (leaf, _) if group.metadata().column(leaf).compression() == Compression::LZO => {
                    Err(Error::input("this file is compressed with LZO; write it with Snappy or zstd"))
                }
                (leaf, meaning) => {
                    Ok(Cells::Stored(Box::new(group.get_column_reader(leaf).map_err(damaged)?), meaning))
                }
            }
        };
        self.cells = sinks.columns.iter().map(cells).collect::<Result<_>>()?;
        self.rows_left = group.metadata().num_rows() as usize;
        self.next_group += 1;
        Ok(true)
    }

    /// Reads from the current part until `sinks` has `end` rows.
    fn read_part(&mut self, sinks: &mut Sinks, end: usize) -> Result<()> {
        while sinks.rows < end && (self.rows_left > 0 || self.start_group(sinks)?) {
            let rows = self.rows_left.min(end - sinks.rows);
            for (cells, (_, sink)) in self.cells.iter_mut().zip(&mut sinks.columns) {
                match cells {
                    Cells::Partition(value) => (0..rows).for_each(|_| sink.text(value)),
                    Cells::Stored(reader, meaning) => values::pour(reader, *meaning, rows, sink, |bytes| {
                        self.long_text += bytes.saturating_sub(limits::LONG_TEXT) as u64;
                        limits::check_unpacked(self.size, self.long_text)
                    })?,
                }
            }
            sinks.runs.add(sinks.rows, self.rows_read + 1);
            sinks.rows += rows;
            self.rows_left -= rows;
            self.rows_read += rows as u64;
        }
        Ok(())
    }
}

impl Reader for Parquet {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        let end = sinks.rows + rows;
        loop {
            guarded(PARQUET, || self.read_part(sinks, end))
                .map_err(|error| within(self.part.as_ref().and_then(|part| part.1.as_ref()), error))?;
            let Some(entry) = self.entries.pop_front_if(|_| sinks.rows < end) else { return Ok(()) };
            (self.part, self.next_group) = (Some((open_entry(&entry, &self.cx)?, Some(entry))), 0);
        }
    }

    fn progress(&self) -> Option<(u64, u64)> {
        Some((self.rows_read, self.rows))
    }
}
