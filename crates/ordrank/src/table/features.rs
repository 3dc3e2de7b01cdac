//! The view of a table that learners see.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::{Detail, Schema};

/// Rows of numbers, dense or sparse, with one number for each of the user's columns.
///
/// A missing value is NaN, and a category is the position of its level. [`Encoder`](crate::Encoder)
/// turns these into plain, scaled numbers for a learner that needs them.
#[derive(Clone, Copy)]
pub struct Features<'a> {
    schema: &'a Schema,
    cells: Cells<'a>,
    rows: Rows<'a>,
    pub(super) details: &'a [(usize, Detail)],
}

#[derive(Clone, Copy)]
pub(crate) enum Cells<'a> {
    Dense(&'a [f64]),
    Sparse { starts: &'a [usize], columns: &'a [u32], values: &'a [f64] },
}

#[derive(Clone, Copy)]
enum Rows<'a> {
    Run { first: usize, count: usize },
    Chosen(&'a [u32]),
}

impl<'a> Features<'a> {
    pub(crate) fn new(schema: &'a Schema, cells: Cells<'a>, count: usize) -> Self {
        Self { schema, cells, rows: Rows::Run { first: 0, count }, details: &[] }
    }

    pub(super) fn with_details(self, details: &'a [(usize, Detail)]) -> Self {
        Self { details, ..self }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        match self.rows {
            Rows::Run { count, .. } => count,
            Rows::Chosen(rows) => rows.len(),
        }
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.schema.width()
    }

    /// Whether zeros are left out of the rows.
    pub fn is_sparse(&self) -> bool {
        matches!(self.cells, Cells::Sparse { .. })
    }

    /// The name of a column.
    pub fn name(&self, column: usize) -> Cow<'a, str> {
        self.schema.name(column)
    }

    /// The levels of a categorical column, and `None` for numbers.
    pub fn levels(&self, column: usize) -> Option<&'a [String]> {
        self.schema.levels(column)
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> Row<'a> {
        let row = self.table_row(row);
        match self.cells {
            Cells::Dense(values) => Row { columns: None, values: &values[row * self.width()..][..self.width()] },
            Cells::Sparse { starts, columns, values } => {
                let stored = starts[row]..starts[row + 1];
                Row { columns: Some(&columns[stored.clone()]), values: &values[stored] }
            }
        }
    }

    /// What a row has in a column of free text; empty if it is missing.
    pub fn text(&self, row: usize, column: usize) -> &'a str {
        let code = self.row(row).get(column);
        self.texts(column).get(code as usize).filter(|_| !code.is_nan()).map_or("", String::as_str)
    }

    /// The distinct texts of a column.
    pub(crate) fn texts(&self, column: usize) -> &'a [String] {
        if let Some(Detail::Texts(texts)) = self.detail(column) { texts } else { &[] }
    }

    /// The seconds by which the clock of a time is ahead of UTC.
    pub(crate) fn utc_offset(&self, row: usize, column: usize) -> i32 {
        if let Some(Detail::UtcOffsets(offsets)) = self.detail(column) { offsets[self.table_row(row)] } else { 0 }
    }

    pub(super) fn detail(&self, column: usize) -> Option<&'a Detail> {
        self.details.iter().find(|(own, _)| *own == column).map(|(_, detail)| detail)
    }

    /// The lowest and the highest value of each of the first `width` columns, among the dense rows.
    pub(crate) fn extremes(&self, width: usize) -> Vec<[f64; 2]> {
        let (mut lows, mut highs) = (vec![f64::MAX; width], vec![f64::MIN; width]);
        for values in (0..self.rows()).take_while(|_| width > 0).filter_map(|row| self.row(row).as_dense()) {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
                (*low, *high) = (if value < *low { value } else { *low }, if value > *high { value } else { *high });
            }
        }
        lows.into_iter().zip(highs).map(<[f64; 2]>::from).collect()
    }

    /// Whether both are views of one table.
    pub(crate) fn shares_table_with(&self, other: Self) -> bool {
        let values = |(Cells::Dense(values) | Cells::Sparse { values, .. }): Cells<'a>| values;
        std::ptr::eq(values(self.cells), values(other.cells))
    }

    pub(crate) fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// Where a row of this view lies in the whole table.
    #[inline]
    pub(crate) fn table_row(&self, row: usize) -> usize {
        match self.rows {
            Rows::Run { first, .. } => first + row,
            Rows::Chosen(rows) => rows[row] as usize,
        }
    }

    /// A run of this view's rows.
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let rows = match self.rows {
            Rows::Run { first, .. } => Rows::Run { first: first + range.start, count: range.len() },
            Rows::Chosen(rows) => Rows::Chosen(&rows[range]),
        };
        Self { rows, ..*self }
    }

    /// Other rows of the same table, by their [`table_row`](Self::table_row).
    pub(crate) fn choose(&self, table_rows: &'a [u32]) -> Self {
        Self { rows: Rows::Chosen(table_rows), ..*self }
    }

    /// The rows that `other` has of its own table.
    pub(crate) fn with_rows_of(self, other: Self) -> Self {
        Self { rows: other.rows, ..self }
    }

    /// The number of columns, with one for each level of a category.
    pub(crate) fn inputs(&self) -> usize {
        let levels = (0..self.schema.fields().len()).filter_map(|column| self.levels(column));
        self.width() + levels.map(|levels| levels.len().saturating_sub(1)).sum::<usize>()
    }

    /// The number of values that these rows store.
    pub(crate) fn stored(&self) -> usize {
        if self.is_sparse() {
            (0..self.rows()).map(|row| self.row(row).values.len()).sum()
        } else {
            self.rows() * self.width()
        }
    }
}

/// One row of [`Features`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// For a sparse row, the rising columns of `values`.
    columns: Option<&'a [u32]>,
    values: &'a [f64],
}

/// A change of one value of a row.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub column: usize,
    pub from: f64,
    pub to: f64,
}

impl<'a> Row<'a> {
    /// A step for each column that either row stores, rising, which together turn this row into `other`.
    pub(crate) fn steps_to(&self, other: Row<'_>) -> Vec<Step> {
        let columns: Vec<usize> = match (self.columns, other.columns) {
            (Some(own), Some(theirs)) => {
                own.iter().chain(theirs).map(|&at| at as usize).collect::<BTreeSet<_>>().into_iter().collect()
            }
            (None, _) => (0..self.values.len()).collect(),
            (_, None) => (0..other.values.len()).collect(),
        };
        columns.into_iter().map(|column| Step { column, from: self.get(column), to: other.get(column) }).collect()
    }

    /// The value in one column.
    #[inline]
    pub fn get(&self, column: usize) -> f64 {
        match self.columns {
            None => self.values[column],
            Some(columns) => columns.binary_search(&(column as u32)).map_or(0.0, |at| self.values[at]),
        }
    }

    /// Every value, if the row is dense.
    #[inline]
    pub fn as_dense(&self) -> Option<&'a [f64]> {
        self.columns.is_none().then_some(self.values)
    }

    /// The stored values with their columns, in rising order. The columns left out hold zero.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let columns = self.columns;
        self.values
            .iter()
            .enumerate()
            .map(move |(at, &value)| (columns.map_or(at, |columns| columns[at] as usize), value))
    }
}
