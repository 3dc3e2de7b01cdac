//! Typed columns, the engine's only door, and their matching to those of a model.

mod align;
mod column;
mod features;
mod growth;
mod input_notes;
mod levels;
mod matrix;
mod missing;
mod names;
mod notation;
mod ranges;
mod schema;
pub(crate) mod sorted_columns;
mod subset;

use std::borrow::Cow;
use std::collections::HashSet;

pub use align::Aligned;
use column::Detail;
pub use column::{Column, NO_LEVEL};
pub(crate) use features::{Cells, Step};
pub use features::{Features, Row};
pub use input_notes::InputNotes;
pub use missing::{MissingCodes, is_missing};
pub use names::ColumnNames;
pub use notation::{Clock, DateOrder, Decimal, Notation, Percent, TimeStyle};
pub use ranges::Ranges;
pub use schema::{Field, Kind, MAX_COLUMNS, Schema};

use crate::{Error, Message, Result};

/// The input of a ranker: rows of named columns, or a dense or sparse matrix of numbers.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    schema: Schema,
    rows: usize,
    values: Cow<'a, [f64]>,
    sparse: Option<Layout<'a>>,
    /// Each with its column.
    details: Vec<(usize, Detail)>,
}

/// Where the values of a sparse table lie, as compressed rows.
#[derive(Clone, Debug)]
struct Layout<'a> {
    starts: Cow<'a, [usize]>,
    columns: Cow<'a, [u32]>,
}

impl<'a> Table<'a> {
    /// A table of named columns. Categories that differ only in case or outer spaces become one.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let mut columns: Vec<Column> = columns.into_iter().collect();
        check_width(columns.len())?;
        let rows = columns[0].rows();
        if let Some(odd) = columns.iter().find(|column| column.rows() != rows) {
            let first = columns[0].name();
            return Err(Error::input(format!(
                "column {:?} has {} rows, but {first:?} has {rows}",
                odd.name(),
                odd.rows()
            )));
        }
        columns.iter_mut().for_each(Column::tidy_levels);
        let values = matrix::drain_into_rows(&mut columns, rows);
        let details = (0..).zip(&mut columns).filter_map(|(at, column)| Some((at, column.detail.take()?))).collect();
        let schema = named_schema(columns.into_iter().map(|column| column.field).collect())?;
        Self { schema, rows, values: values.into(), sparse: None, details }.checked()
    }

    /// A matrix of numbers stored row after row, with NaN for a missing one. A slice is borrowed, not copied.
    pub fn dense(values: impl Into<Cow<'a, [f64]>>, width: usize) -> Result<Self> {
        let values = values.into();
        check_width(width)?;
        if values.len() % width != 0 {
            return Err(Error::input(format!("{} values do not fill rows of {width} columns", values.len())));
        }
        Self { schema: Schema::unnamed(width), rows: values.len() / width, values, sparse: None, details: Vec::new() }
            .checked()
    }

    /// A matrix in compressed sparse rows: row `n` has `values[starts[n]..starts[n + 1]]`, in rising `columns`.
    pub fn sparse(
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
        width: usize,
    ) -> Result<Self> {
        let (starts, columns, values) = (starts.into(), columns.into(), values.into());
        check_width(width)?;
        if starts.first() != Some(&0)
            || starts.last() != Some(&values.len())
            || !starts.is_sorted()
            || columns.len() != values.len()
        {
            return Err(Error::input("the row starts of a sparse matrix must rise from 0 to the number of its values"));
        }
        let sound =
            |row: &[u32]| row.is_sorted_by(|a, b| a < b) && row.last().is_none_or(|&last| (last as usize) < width);
        if let Some(row) = starts.windows(2).position(|span| !sound(&columns[span[0]..span[1]])) {
            return Err(Error::input(
                Message::new("the columns of ").row(row).text(format!(" must rise, and stay below {width}")),
            ));
        }
        Self {
            schema: Schema::unnamed(width),
            rows: starts.len() - 1,
            values,
            sparse: Some(Layout { starts, columns }),
            details: Vec::new(),
        }
        .checked()
    }

    /// Names the columns of a matrix, so that they are matched by name at prediction.
    pub fn with_names(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let field = |(column, name)| Field { name, ..self.schema.field(column) };
        let fields: Vec<Field> = names.into_iter().map(Into::into).enumerate().map(field).collect();
        if fields.len() != self.schema.width() {
            return Err(Error::input(format!("there are {} names for {} columns", fields.len(), self.schema.width())));
        }
        Ok(Self { schema: named_schema(fields)?, ..self })
    }

    /// Records that the columns came from a LIBSVM file that counts from `index`, which a later file need not show.
    #[must_use]
    pub fn with_first_index(mut self, index: u8) -> Self {
        self.schema.first_index = Some(index);
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The names and kinds of the columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Declares that a matrix already holds the columns and the category codes of `schema`.
    #[must_use]
    pub fn coded_as(self, schema: &Schema) -> Self {
        assert_eq!(schema.width(), self.schema.width(), "a matrix takes only a schema of its own width");
        Self { schema: schema.clone(), ..self }
    }

    /// The rows as learners see them.
    pub fn features(&self) -> Features<'_> {
        self.features_as(&self.schema)
    }

    pub(crate) fn features_as<'s>(&'s self, schema: &'s Schema) -> Features<'s> {
        let cells = match &self.sparse {
            None => Cells::Dense(&self.values),
            Some(Layout { starts, columns }) => Cells::Sparse { starts, columns, values: &self.values },
        };
        Features::new(schema, cells, self.rows).with_details(&self.details)
    }

    fn checked(self) -> Result<Self> {
        if self.rows > u32::MAX as usize {
            return Err(Error::input(format!("a table may have at most {} rows; split it", u32::MAX)));
        }
        // No early exit within a chunk, so that the scan is vectorised.
        if !self.values.chunks(1024).any(|chunk| chunk.iter().fold(false, |found, value| found | value.is_infinite())) {
            return Ok(self);
        }
        let features = self.features();
        let infinite =
            |row| features.row(row).entries().find(|(_, value)| value.is_infinite()).map(|(column, _)| (row, column));
        let (row, column) = (0..self.rows).find_map(infinite).unwrap_or_default();
        let place = Message::new(format!("column {:?} has an infinite value at ", self.schema.name(column))).row(row);
        Err(Error::input(place.text("; replace it with a finite number, or mark it as missing")))
    }
}

fn check_width(width: usize) -> Result<()> {
    match width {
        0 => Err(Error::input("there are no feature columns to learn from")),
        1..=MAX_COLUMNS => Ok(()),
        _ => Err(Error::input(format!(
            "there are {width} columns, and the limit is {MAX_COLUMNS}; hash or select the features"
        ))),
    }
}

fn named_schema(fields: Vec<Field>) -> Result<Schema> {
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(&field.name)) {
        Some(twice) => Err(Error::input(format!("two columns are named {:?}; rename one of them", twice.name))),
        None => Ok(Schema::named(fields)),
    }
}
