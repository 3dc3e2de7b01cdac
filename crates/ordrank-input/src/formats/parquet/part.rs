//! One Parquet file: its columns, and what it claims to unpack to.

use std::fs::File;

use ordrank::{Kind, MAX_RANKS, Result};
use parquet::column::page::Page;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::frame;
use super::values::{Meaning, damaged};
use crate::header::{Heading, Usage};
use crate::limits;
use crate::stream::{Place, Rereadable, Stream, unreadable};

pub(super) const NESTED: &str = "nested or binary";

pub(super) struct Part {
    pub(super) file: Box<dyn FileReader>,
    pub(super) size: u64,
    pub(super) unpacked: u64,
    pub(super) rows: u64,
    pub(super) headings: Vec<Heading>,
    pub(super) stored: Vec<Stored>,
}

impl Part {
    pub(super) fn open(stream: Stream) -> Result<Self> {
        let Rereadable { size, place } = stream.into_rereadable()?;
        let file: Box<dyn FileReader> = match place {
            Place::File(path) => {
                Box::new(SerializedFileReader::new(File::open(path).map_err(unreadable)?).map_err(damaged)?)
            }
            Place::Memory(bytes) => Box::new(SerializedFileReader::new(bytes).map_err(damaged)?),
        };
        let unpacked = unpacked_size(&*file, size)?;
        limits::check_unpacked(size, unpacked)?;
        let rows = file.metadata().row_groups().iter().map(|group| group.num_rows().cast_unsigned()).sum();
        let (headings, stored) = describe(&*file)?;
        Ok(Self { file, size, unpacked, rows, headings, stored })
    }
}

fn unpacked_size(file: &dyn FileReader, size: u64) -> Result<u64> {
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
    Ok(unpacked.max(cells))
}

/// A column's first stored column, and what that holds.
pub(super) type Stored = (usize, Meaning);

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
        let meaning = match (Meaning::of(&schema.column(leaf)), traits.meaning) {
            (Meaning::Number, Some(meaning)) => meaning,
            (meaning, _) => meaning,
        };
        let mut heading = Heading { zone: traits.zone, ..Heading::new(name, meaning.kind()) };
        if traits.is_categorical {
            let listed = if meaning == Meaning::Text { traits.levels.or_else(|| dictionary(file, leaf)) } else { None };
            heading.order = listed.clone().filter(|_| traits.is_ordered);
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
