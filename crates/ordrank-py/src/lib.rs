//! The binding under the Python package. It knows no learner by name, and leaves Python's many types to Python.

mod columns;
mod features;
mod online;
mod outside;
mod plain_rows;
mod policy;
mod ranker;
mod registry;
mod settings;
mod targets;
mod trained;
mod work;

/// The engine of ordrank. Its types are in `_engine.pyi`.
#[pyo3::pymodule]
mod _engine {
    #[pymodule_export]
    use super::columns::{field_of, matched};
    #[pymodule_export]
    use super::online::{recommend, similar_items, start, update};
    #[pymodule_export]
    use super::outside::{
        calibrate, decode, judge, note_far_rows, outline, questions, ranges_of, ranks_of, scale_of, times,
    };
    #[pymodule_export]
    use super::plain_rows::PlainRows;
    #[pymodule_export]
    use super::ranker::{Ranker, train};
    #[pymodule_export]
    use super::registry::learners;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and gives its exit status.
    #[pyo3::pyfunction]
    fn command(py: pyo3::Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| ordrank_cli::run(args))
    }

    /// Where each of a model's `wanted` columns is among `names`.
    #[pyo3::pyfunction]
    fn locate(names: Vec<String>, wanted: Vec<String>) -> pyo3::PyResult<Vec<usize>> {
        let found = ordrank::ColumnNames::new(names).locate(&wanted, "X");
        found.map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))
    }

    /// A name without its case and outer spaces.
    #[pyo3::pyfunction]
    fn fold(text: &str) -> String {
        ordrank::text::fold(text)
    }

    /// The finite number that a label spells.
    #[pyo3::pyfunction]
    fn parse_number(label: &str) -> Option<f64> {
        ordrank::text::parse_number(label)
    }

    /// For each label, whether it is among the user's `codes` for a missing value.
    #[pyo3::pyfunction]
    fn are_among(labels: Vec<String>, codes: Vec<String>) -> Vec<bool> {
        let codes = ordrank_input::cells::missing_codes(&codes);
        labels.iter().map(|label| codes.has(label)).collect()
    }

    /// Whether a text spells a missing value.
    #[pyo3::pyfunction]
    fn is_missing(text: &str) -> bool {
        ordrank::text::is_missing(text)
    }
}
