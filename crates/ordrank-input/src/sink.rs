//! Where a format's reader puts its cells.

use ordrank::internal::text::{ColumnBuilder, is_gap, spell_date};
use ordrank::internal::{Kind, fold, spell_number};
use ordrank::{Error, Message, Result, Table};

use crate::places::Runs;

/// One format's way through a file.
pub(crate) trait Reader: Send {
    /// Adds up to `rows` rows to `sinks`, and none only at the end of the file.
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()>;

    /// The work done and the work in all, which is 0 if it is not known.
    fn progress(&self) -> (u64, u64);
}

#[derive(Default)]
pub(crate) struct Sinks {
    /// Each with the file's column that feeds it. A column may feed several.
    pub(crate) columns: Vec<(usize, Sink)>,
    /// The features, if they stay sparse.
    pub(crate) sparse: Option<SparseRows>,
    /// The rows to which the file itself gives a weight.
    pub(crate) weights: Vec<(usize, f64)>,
    /// The file's column of labels, which feeds the first sink.
    pub(crate) target: Option<usize>,
    /// Columns of the file, each with the labels or categories that are known beforehand.
    pub(crate) levels: Vec<(usize, Vec<String>)>,
    /// Whether each row gets a line of output, so that to skip one would shift the rest.
    pub(crate) keeps_rows: bool,
    pub(crate) rows: usize,
    pub(crate) runs: Runs,
}

impl Sinks {
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) {
        self.runs.add(self.rows, line);
        self.rows += 1;
    }

    /// Whether a row has a label or a category that is known, as no total or description has.
    pub(crate) fn recognises<'a>(&self, cell: impl Fn(usize) -> &'a str) -> bool {
        let filled = |column: usize| Some(cell(column).trim()).filter(|cell| !is_gap(cell));
        let is_level = |(column, levels): &(usize, Vec<String>)| {
            filled(*column).map(fold).is_some_and(|cell| levels.iter().any(|level| fold(level) == cell))
        };
        let is_seen = |label| matches!(&self.columns[0].1, Sink::Column(labels) if labels.has_seen(label));
        self.target.and_then(filled).is_some_and(is_seen) || self.levels.iter().any(is_level)
    }

    /// The numbers that the rows so far will take as a table.
    pub(crate) fn cells(&self) -> usize {
        self.rows * self.columns.len() + self.sparse.as_ref().map_or(0, |sparse| sparse.values.len())
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly all sinks are columns, and a box would slow every cell")]
pub(crate) enum Sink {
    Column(ColumnBuilder),
    /// The cells as they are written.
    Text(Vec<String>),
}

impl Sink {
    #[inline]
    pub(crate) fn text(&mut self, cell: &str) {
        match self {
            Self::Column(builder) => builder.push(cell),
            Self::Text(cells) => cells.push(cell.to_owned()),
        }
    }

    /// Adds a number or a date, which `spell` writes out only if text is wanted.
    #[inline]
    pub(crate) fn value(&mut self, kind: &Kind, value: f64, spell: impl FnOnce() -> String) {
        let taken = if let Self::Column(builder) = self { builder.push_value(kind, value) } else { false };
        if !taken {
            self.text(&if value.is_nan() { String::new() } else { spell() });
        }
    }

    pub(crate) fn date(&mut self, days: f64) {
        self.value(&Kind::Date, days, || spell_date(days));
    }

    pub(crate) fn number(&mut self, value: f64) {
        self.value(&Kind::Number, value, || spell_number(value));
    }
}

/// Compressed sparse rows as they are read.
pub(crate) struct SparseRows {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    pub(crate) mapping: Mapping,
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
