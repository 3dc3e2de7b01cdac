//! A few rows whose cells need no reading, which a server sends one at a time.

use ordrank::{Field, Kind, MissingCodes, Schema};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString};

/// With more, copying the schema would take longer than reading the columns.
const MOST_LEVELS: usize = 1000;

/// Values in a model's own columns and codes, row after row.
#[pyclass(frozen, module = "ordrank._engine")]
pub struct PlainRows {
    pub values: Vec<f64>,
    pub width: usize,
}

impl PlainRows {
    /// `None` unless each of the `cells` is a number, a truth value or a level, exactly as `schema` has it.
    pub fn of(cells: &Bound<'_, PyList>, schema: &Schema) -> Option<Self> {
        let fields = schema.fields();
        let value = |(cell, field): (Bound<'_, PyAny>, &Field)| match &field.kind {
            _ if field.notation.missing != MissingCodes::default() || field.notation.unit == "%" => None,
            Kind::Number if cell.is_exact_instance_of::<PyFloat>() || cell.is_exact_instance_of::<PyInt>() => {
                cell.extract().ok()
            }
            Kind::Boolean => Some(cell.cast::<PyBool>().ok()?.is_true().into()),
            Kind::Category { levels } if levels.len() <= MOST_LEVELS => {
                let text = cell.cast_exact::<PyString>().ok()?.to_str().ok()?;
                levels.iter().position(|level| level == text).map(|code| code as f64)
            }
            _ => None,
        };
        let values: Vec<f64> = cells.iter().zip(fields.iter().cycle()).map(value).collect::<Option<_>>()?;
        (!values.is_empty()).then_some(Self { values, width: fields.len() })
    }
}
