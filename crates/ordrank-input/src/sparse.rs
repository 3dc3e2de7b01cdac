//! Compressed sparse rows as they are read.

use ordrank::text::counted;
use ordrank::{Context, Error, Message, Result, Table};

pub(crate) struct SparseRows {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    mapping: Mapping,
}

/// From the indices of a file to the columns of a table.
pub(crate) enum Mapping {
    /// For each of the file's columns, its place among `names` if it has one.
    Named { places: Vec<Option<u32>>, names: Vec<String> },
    /// The indices themselves, less the first. A model fixes the width.
    Indexed { first: Option<u8>, width: Option<usize>, rows_beyond: usize },
}

impl SparseRows {
    pub(crate) fn new(mapping: Mapping) -> Self {
        Self { starts: vec![0], columns: Vec::new(), values: Vec::new(), mapping }
    }

    /// Whether an index of the file is a feature.
    pub(crate) fn wants(&self, index: u32) -> bool {
        !matches!(&self.mapping, Mapping::Named { places, .. } if places[index as usize].is_none())
    }

    /// Adds a row of the file's own distinct indices. `entries` is left in any state.
    pub(crate) fn push(&mut self, entries: &mut Vec<(u32, f64)>) {
        if let Mapping::Named { places, .. } = &self.mapping {
            entries.retain_mut(|(index, _)| places[*index as usize].inspect(|&place| *index = place).is_some());
            entries.sort_unstable_by_key(|entry| entry.0);
        }
        self.columns.extend(entries.iter().map(|entry| entry.0));
        self.values.extend(entries.iter().map(|entry| entry.1));
        self.starts.push(self.values.len());
    }

    pub(crate) fn stored(&self) -> usize {
        self.values.len()
    }

    /// Tells of the indices that a model has never seen, once the whole file is read.
    pub(crate) fn note_unknown_indices(&self, cx: &Context) {
        if let Mapping::Indexed { rows_beyond: rows @ 1.., .. } = self.mapping {
            cx.note(format!("feature indices beyond those of training are ignored in {}", counted(rows, "row")));
        }
    }

    /// The rows since the last call.
    pub(crate) fn take(&mut self) -> Result<Table<'static>> {
        let mut starts = std::mem::replace(&mut self.starts, vec![0]);
        let (mut columns, mut values) = (std::mem::take(&mut self.columns), std::mem::take(&mut self.values));
        let (first, width, rows_beyond) = match &mut self.mapping {
            Mapping::Named { names, .. } => {
                return Table::sparse(starts, columns, values, names.len())?.with_names(&*names);
            }
            Mapping::Indexed { first, width, rows_beyond } => (first, width, rows_beyond),
        };
        let zero = columns.iter().position(|&index| index == 0);
        let first = *first.get_or_insert(u8::from(zero.is_none()));
        if let Some(entry) = zero.filter(|_| first == 1) {
            let found = Message::new("the index 0 is at ").row(starts.partition_point(|&start| start <= entry) - 1);
            let way_out = ", but features were counted from 1; if this file counts from 0, use ";
            return Err(Error::input(found.text(way_out).setting_to("first_index", [0])));
        }
        columns.iter_mut().for_each(|index| *index -= u32::from(first));
        let own_width = columns.iter().max().map_or(0, |&last| last as usize + 1);
        let width = width.unwrap_or(own_width);
        if own_width > width {
            let (mut kept, mut start) = (0, 0);
            for end in &mut starts[1..] {
                let known = columns[start..*end].partition_point(|&column| (column as usize) < width);
                *rows_beyond += usize::from(start + known < *end);
                columns.copy_within(start..start + known, kept);
                values.copy_within(start..start + known, kept);
                kept += known;
                start = std::mem::replace(end, kept);
            }
            columns.truncate(kept);
            values.truncate(kept);
        }
        Ok(Table::sparse(starts, columns, values, width)?.with_first_index(first))
    }
}

/// Puts a sparse row in the order of its indices, none of which may occur twice.
pub(crate) fn sort_entries<T>(entries: &mut [(u32, T)], line: u64) -> Result<()> {
    if entries.is_sorted_by(|a, b| a.0 < b.0) {
        return Ok(());
    }
    entries.sort_unstable_by_key(|entry| entry.0);
    match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(Error::input(format!("line {line} has the index {} twice; remove one", pair[0].0))),
        None => Ok(()),
    }
}
