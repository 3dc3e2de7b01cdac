//! Parquet, as pandas, polars and Arrow write it. Only the columns that are wanted are decoded.

mod frame;
mod values;

use ordrank::internal::{Decimal, Kind, MAX_RANKS};
use ordrank::{Error, Result};
use parquet::basic::Compression;
use parquet::column::page::Page;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use values::{Meaning, PARQUET, damaged};

use crate::dialect::Dialect;
use crate::formats::unwind::guarded;
use crate::header::{Header, Heading, Storage, Usage};
use crate::limits;
use crate::sink::{Opened, Reader, Sinks};
use crate::stream::{Stream, unreadable};

const LONG_TEXT: usize = 256;
const NESTED: &str = "nested or binary";

pub(crate) fn open(mut stream: Stream, dialect: &Dialect) -> Result<Opened> {
    guarded(PARQUET, || {
        let (size, file): (u64, Box<dyn FileReader>) = match stream.file.take() {
            Some(file) => (
                file.metadata().map_err(unreadable)?.len(),
                Box::new(SerializedFileReader::new(file).map_err(damaged)?),
            ),
            None => {
                let bytes = bytes::Bytes::from(stream.into_bytes()?);
                (bytes.len() as u64, Box::new(SerializedFileReader::new(bytes).map_err(damaged)?))
            }
        };
        check_sizes(&*file, size)?;
        let (columns, leaves) = describe(&*file)?;
        let names = columns.iter().map(|heading| heading.name.clone()).collect();
        let reader = Parquet {
            file,
            names,
            leaves,
            next_group: 0,
            readers: Vec::new(),
            rows_left: 0,
            rows_read: 0,
            size,
            long_text: 0,
        };
        let header = Header::new(columns, Storage::Dense, dialect.conventions(Some(Decimal::Point)));
        Ok((header, Box::new(reader) as Box<dyn Reader>))
    })
}

fn check_sizes(file: &dyn FileReader, size: u64) -> Result<()> {
    let (mut unpacked, mut cells) = (0_u64, 0_u64);
    for group in file.metadata().row_groups() {
        let rows = u64::try_from(group.num_rows()).map_err(damaged)?;
        cells = cells.saturating_add(rows.saturating_mul(group.num_columns() as u64));
        for chunk in group.columns() {
            if !u64::try_from(chunk.compressed_size()).is_ok_and(|packed| packed <= size) {
                return Err(damaged("a column is larger than the file"));
            }
            unpacked = unpacked.saturating_add(u64::try_from(chunk.uncompressed_size()).map_err(damaged)?);
        }
    }
    // Run lengths let a few bytes stand for any number of rows, so each cell counts as a byte.
    limits::check_unpacked(size, unpacked.max(cells))
}

/// A column's first stored column, and what that holds.
type Stored = (usize, Meaning);

/// The heading of each of the frame's columns, and where it is stored.
fn describe(file: &dyn FileReader) -> Result<(Vec<Heading>, Vec<Stored>)> {
    let metadata = file.metadata().file_metadata();
    let (schema, mut all_traits) = (metadata.schema_descr(), frame::traits(metadata));
    if schema.num_columns() > limits::COLUMNS {
        return Err(limits::too_many_columns());
    }
    let is_first =
        |&leaf: &usize| leaf == 0 || schema.get_column_root_idx(leaf) != schema.get_column_root_idx(leaf - 1);
    let column = |leaf: usize| {
        let name = schema.get_column_root(leaf).name();
        let traits = all_traits.remove(name).unwrap_or_default();
        let meaning = match (Meaning::of(&schema.column(leaf)), traits.ticks_a_day) {
            (Meaning::Number, Some(ticks_a_day)) => Meaning::Scaled(ticks_a_day),
            (meaning, _) => meaning,
        };
        let mut heading = Heading::new(name, meaning.kind());
        if traits.is_categorical {
            let listed = if meaning == Meaning::Text { traits.levels.or_else(|| dictionary(file, leaf)) } else { None };
            heading.is_ordered = traits.is_ordered && listed.is_some();
            heading.kind = Some(Kind::Category { levels: listed.unwrap_or_default() });
        }
        if meaning == Meaning::Nested {
            heading.usage = Usage::Aside(NESTED);
        } else if traits.is_index {
            heading.usage = Usage::Aside("the data frame's index");
        }
        (heading, (leaf, meaning))
    };
    Ok((0..schema.num_columns()).filter(is_first).map(column).unzip())
}

/// The levels of a text column in their stored order, if they could be a scale and every row group has the same.
fn dictionary(file: &dyn FileReader, leaf: usize) -> Option<Vec<String>> {
    let of_group = |group: usize| {
        let page = file.get_row_group(group).ok()?.get_column_page_reader(leaf).ok()?.get_next_page().ok()??;
        let Page::DictionaryPage { buf, num_values, .. } = page else { return None };
        let mut rest = &buf[..];
        let level = |_| {
            let (length, tail) = rest.split_first_chunk()?;
            let (level, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            rest = tail;
            String::from_utf8(level.to_vec()).ok()
        };
        (num_values as usize <= MAX_RANKS).then(|| (0..num_values).map(level).collect::<Option<Vec<_>>>())?
    };
    let first = of_group(0)?;
    (1..file.num_row_groups()).all(|group| of_group(group).as_ref() == Some(&first)).then_some(first)
}

struct Parquet {
    file: Box<dyn FileReader>,
    names: Vec<String>,
    leaves: Vec<(usize, Meaning)>,
    next_group: usize,
    /// One for each sink, in the current row group.
    readers: Vec<ColumnReader>,
    rows_left: usize,
    rows_read: u64,
    size: u64,
    /// The bytes by which texts were longer than a category is. A dictionary lets a few bits stand for any of them.
    long_text: u64,
}

impl Parquet {
    fn start_group(&mut self, sinks: &Sinks) -> Result<()> {
        let group = self.file.get_row_group(self.next_group).map_err(damaged)?;
        let reader = |&(column, _): &(usize, _)| match self.leaves[column] {
            (_, Meaning::Nested) => {
                Err(Error::input(format!("column {:?} is {NESTED}; make plain columns of it", self.names[column])))
            }
            (leaf, _) => match group.metadata().column(leaf).compression() {
                Compression::LZO => Err(Error::input("this file is compressed with LZO; write it with Snappy or zstd")),
                _ => group.get_column_reader(leaf).map_err(damaged),
            },
        };
        self.readers = sinks.columns.iter().map(reader).collect::<Result<_>>()?;
        self.rows_left = group.metadata().num_rows() as usize;
        self.next_group += 1;
        Ok(())
    }
}

impl Reader for Parquet {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        guarded(PARQUET, || {
            let end = sinks.rows + rows;
            while sinks.rows < end && (self.rows_left > 0 || self.next_group < self.file.num_row_groups()) {
                if self.rows_left == 0 {
                    self.start_group(sinks)?;
                }
                let rows = self.rows_left.min(end - sinks.rows);
                for (reader, (column, sink)) in self.readers.iter_mut().zip(&mut sinks.columns) {
                    values::pour(reader, self.leaves[*column].1, rows, sink, |bytes| {
                        self.long_text += bytes.saturating_sub(LONG_TEXT) as u64;
                        limits::check_unpacked(self.size, self.long_text)
                    })?;
                }
                sinks.runs.add(sinks.rows, self.rows_read + 1);
                sinks.rows += rows;
                self.rows_left -= rows;
                self.rows_read += rows as u64;
            }
            Ok(())
        })
    }

    fn progress(&self) -> Option<(u64, u64)> {
        Some((self.rows_read, self.file.metadata().file_metadata().num_rows().max(0).cast_unsigned()))
    }
}
