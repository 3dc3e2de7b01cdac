//! One column, read and matched as for a built-in learner, for classifiers that Python trains.

use numpy::{IntoPyArray, PyArray1};
use ordrank::{Error, Field, InputNotes, Kind, Schema, Table};
use pyo3::prelude::*;
use serde_json::json;

use crate::features::Cells;
use crate::work::Job;

/// What a model would remember of a column, as JSON; null if it would be left out.
#[pyfunction]
pub fn field_of(py: Python<'_>, cells: Cells, labels: Option<Cells>) -> PyResult<String> {
    Job::default().brief(py, |cx| {
        let table = cells.feature(None, labels.as_ref(), cx)?.map(|column| Table::new([column])).transpose()?;
        let mut field = table.map(|table| table.schema().field(0));
        if let Some(Field { name, .. }) = field.take_if(|field| field.kind == Kind::Text) {
            cx.note(format!("column {name:?} is free text, and is left out; to learn from it, give Reduction a Pipeline with a vectoriser"));
        }
        Ok(json!(field).to_string())
    })
}

/// The number of each cell, or the position of its level, in a column that training knew as `field`.
#[pyfunction]
pub fn matched<'py>(py: Python<'py>, cells: Cells, field: &str, notes: bool) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let values = Job::default().brief(py, |cx| {
        let field: Field = serde_json::from_str(field).map_err(|error| Error::input(error.to_string()))?;
        let table = Table::new(cells.feature(Some(&field), None, cx)?)?;
        let (schema, mut input_notes) = (Schema::named(vec![field]), InputNotes::default());
        let aligned = table.aligned(&schema, &mut input_notes)?;
        if notes {
            input_notes.report_new_levels(cx);
        }
        Ok((0..table.rows()).map(|row| aligned.features().row(row).get(0)).collect::<Vec<_>>())
    })?;
    Ok(values.into_pyarray(py))
}
