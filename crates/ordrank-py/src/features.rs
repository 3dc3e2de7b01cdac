//! The columns and matrices that Python hands over, as a table.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use ordrank::text::{spell_date, spell_number};
use ordrank::{Column, Context, Field, Kind, NO_LEVEL, Notation, Result, Schema, Table, TimeStyle};
use ordrank_input::cells::{ColumnBuilder, Conventions, Role, missing_codes};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::plain_rows::PlainRows;

/// One column: `numbers`, or `levels` with a code for each row.
#[derive(FromPyObject)]
pub struct Cells {
    pub name: String,
    /// `number`, `boolean`, `date`, `category`, `identifiers`, `free text`, or `text` whose kind is to be found as in a file.
    kind: String,
    #[pyo3(from_py_with = copied)]
    numbers: Vec<f64>,
    levels: Vec<String>,
    #[pyo3(from_py_with = copied)]
    codes: Vec<u32>,
    /// Whether dates are in a known zone; `None` where they are plain days.
    zoned: Option<bool>,
    /// For dates in a zone, the seconds by which each is ahead of UTC.
    #[pyo3(from_py_with = copied)]
    utc_offsets: Vec<i32>,
    /// The levels of a feature, lowest first, if they have an order.
    order: Option<Vec<String>>,
    /// The user's codes for a missing value.
    missing: Vec<String>,
}

fn copied<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<'_, T>>()?.as_array().to_vec())
}

impl Cells {
    pub fn rows(&self) -> usize {
        self.numbers.len().max(self.codes.len())
    }

    /// The column as it is given.
    pub fn column(self) -> Result<Column> {
        let Self { name, numbers, .. } = self;
        Ok(match self.kind.as_str() {
            "number" => Column::numbers(name, numbers),
            "date" => Column::dates(name, numbers),
            "boolean" => Column::booleans(name, numbers.iter().map(|n| (!n.is_nan()).then_some(*n != 0.0))),
            _ => Column::coded(name, self.levels, self.codes)?,
        })
    }

    /// The column, as numbers or dates if its text spells them.
    pub fn parsed(self) -> Result<Column> {
        let builder = || self.filled(ColumnBuilder::new(&self.name, Role::Named, &Conventions::of_frames()));
        let inferred = (self.kind == "text").then(|| builder().finish(&Vec::new, &Context::default()));
        inferred.and_then(|column| column.ok().flatten()).map_or_else(|| self.column(), Ok)
    }

    fn filled(&self, mut builder: ColumnBuilder) -> ColumnBuilder {
        for &code in &self.codes {
            builder.push(if code == NO_LEVEL { "" } else { &self.levels[code as usize] });
        }
        let style = self.zoned.map(|is_zoned| if is_zoned { TimeStyle::Zoned } else { TimeStyle::Local });
        for &value in &self.numbers {
            match self.kind.as_str() {
                "date" => builder.push_value(&Kind::Date, value, style, || spell_time(value, style)),
                _ => builder.push_value(&Kind::Number, value, None, || spell_number(value)),
            }
        }
        builder
    }

    /// A feature, unless it is left out. Its text is read as a file's would be, and as `known` if a model has it.
    pub fn feature(self, known: Option<&Field>, labels: Option<&Cells>, cx: &Context) -> Result<Option<Column>> {
        let (name, conventions, missing) = (&self.name, &Conventions::of_frames(), missing_codes(&self.missing));
        let builder = match (self.kind.as_str(), known) {
            ("text" | "category" | "identifiers" | "free text", Some(field)) => ColumnBuilder::like(field, conventions),
            ("date", Some(field)) if field.kind == Kind::Date => ColumnBuilder::like(field, conventions),
            ("number", Some(field)) if field.notation.unit == "%" || field.kind == Kind::Text => {
                ColumnBuilder::like(field, conventions)
            }
            ("text", None) if self.order.is_some() => ColumnBuilder::new(name, Role::Categorical, conventions),
            ("text", None) => ColumnBuilder::new(name, Role::Inferred, conventions),
            ("category", None) => ColumnBuilder::new(name, Role::Declared, conventions),
            ("identifiers", None) => ColumnBuilder::new(name, Role::Identifiers, conventions),
            ("free text", None) => ColumnBuilder::new(name, Role::Text, conventions),
            ("date", None) => ColumnBuilder::of_kind(name, &Kind::Date, conventions),
            ("number", None) if !self.missing.is_empty() => ColumnBuilder::of_kind(name, &Kind::Number, conventions),
            _ => return Ok(Some(self.column()?.written(Notation { missing, ..Notation::default() }))),
        };
        let codes =
            |labels: &Cells| labels.filled(ColumnBuilder::new("", Role::Categorical, conventions)).label_codes();
        let column = match (known, &self.order) {
            (Some(_), _) => Some(self.filled(builder).take(&Context::default())?),
            (None, order) => {
                let builder = order.iter().cloned().fold(builder.with_missing(&missing), ColumnBuilder::ordered);
                self.filled(builder).finish(&|| labels.map_or_else(Vec::new, codes), cx)?
            }
        };
        let is_local = !self.utc_offsets.is_empty() && known.is_none_or(|field| field.kind == Kind::Date);
        column.map(|column| if is_local { column.with_utc_offsets(self.utc_offsets) } else { Ok(column) }).transpose()
    }
}

/// A model's column without its identifiers, which may be millions and say nothing of how a cell is read.
fn for_reading(schema: &Schema, column: usize) -> Field {
    match schema.fields().get(column).filter(|field| field.notation.case_matters) {
        Some(field) => {
            Field { notation: field.notation.clone(), ..Field::new("", Kind::Category { levels: Vec::new() }) }
        }
        None => schema.field(column),
    }
}

fn spell_time(days: f64, style: Option<TimeStyle>) -> String {
    let time = if days.fract() == 0.0 && style.is_some() { " 00:00:00" } else { "" };
    format!("{}{time}{}", spell_date(days), if style == Some(TimeStyle::Zoned) { "Z" } else { "" })
}

/// Features as Python holds them.
#[derive(FromPyObject)]
pub enum Features<'py> {
    Plain(Bound<'py, PlainRows>),
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f64>, usize),
    Columns(Vec<Cells>),
}

/// Features that can be used without the GIL. Matrices stay in Python's memory.
pub enum Rows<'a> {
    Plain(&'a PlainRows),
    Dense(&'a [f64], usize),
    Sparse(&'a [usize], &'a [u32], &'a [f64], usize),
    Columns(Vec<Cells>),
}

impl Features<'_> {
    pub fn rows(&mut self) -> PyResult<Rows<'_>> {
        Ok(match self {
            Self::Plain(rows) => Rows::Plain(rows.get()),
            Self::Dense(matrix) => Rows::Dense(row_major(matrix)?, matrix.shape()[1]),
            Self::Sparse(starts, columns, values, width) => {
                Rows::Sparse(starts.as_slice()?, columns.as_slice()?, values.as_slice()?, *width)
            }
            Self::Columns(columns) => Rows::Columns(std::mem::take(columns)),
        })
    }
}

/// `as_slice` alone would take Fortran order too, and scramble the rows.
pub fn row_major<'a>(matrix: &'a PyReadonlyArray2<'_, f64>) -> PyResult<&'a [f64]> {
    if !matrix.is_c_contiguous() {
        return Err(PyValueError::new_err("the matrix must be stored row after row"));
    }
    Ok(matrix.as_slice()?)
}

impl<'a> Rows<'a> {
    pub fn count(&self) -> usize {
        match self {
            Self::Plain(rows) => rows.values.len() / rows.width,
            Self::Dense(values, width) => values.len() / width.max(&1),
            Self::Sparse(starts, ..) => starts.len().saturating_sub(1),
            Self::Columns(columns) => columns.first().map_or(0, Cells::rows),
        }
    }

    /// Every column, however little a built-in learner could make of it.
    pub fn whole_table(self) -> Result<Table<'a>> {
        match self {
            Self::Columns(columns) => Table::new(columns.into_iter().map(Cells::parsed).collect::<Result<Vec<_>>>()?),
            matrix => matrix.table(None, None, &Context::default()),
        }
    }

    /// Without the columns that reading left out of `schema`.
    pub fn within(mut self, schema: &Schema) -> Self {
        if let (Self::Columns(columns), false) = (&mut self, schema.fields().is_empty()) {
            columns.retain(|cells| schema.fields().iter().any(|field| field.name == cells.name));
        }
        self
    }

    /// With the `schema` of a model, columns must come in its order. In training, `labels` are those of the rows.
    pub fn table(self, schema: Option<&Schema>, labels: Option<&Cells>, cx: &Context) -> Result<Table<'a>> {
        match self {
            Self::Plain(rows) => {
                let table = Table::dense(&rows.values[..], rows.width)?;
                Ok(match schema {
                    Some(schema) => table.coded_as(schema),
                    None => table,
                })
            }
            Self::Dense(values, width) => Table::dense(values, width),
            Self::Sparse(starts, columns, values, width) => Table::sparse(starts, columns, values, width),
            Self::Columns(columns) => {
                let feature = |(j, cells): (usize, Cells)| {
                    let name = cells.name.clone();
                    cells.feature(schema.map(|schema| Field { name, ..for_reading(schema, j) }).as_ref(), labels, cx)
                };
                let columns = columns.into_iter().enumerate().map(feature).collect::<Result<Vec<_>>>()?;
                Table::new(columns.into_iter().flatten())
            }
        }
    }
}
