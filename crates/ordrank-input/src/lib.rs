//! Reads tables from files as people have them: delimited text, spreadsheets, Parquet, JSON Lines, Stata, SPSS,
//! LIBSVM and ARFF.
//!
//! [`Source::open`] finds the format and the header. A format's reader then pushes cells into one sink for each
//! column that is wanted, so that no file is held as text. [`cells`] makes typed columns of them, and of the text in a
//! data frame.

mod batches;
pub mod cells;
mod dialect;
mod formats;
mod formula;
mod header;
mod labelled_batches;
mod limits;
mod lines;
mod places;
mod plan;
mod record;
mod sink;
mod source;
mod sparse;
mod stream;
mod unmarked_totals;

pub use batches::{Batch, Batches};
pub use dialect::{Dialect, Format};
pub use formula::guard_formula;
pub use labelled_batches::LabelledBatches;
pub use places::Places;
pub use plan::Roles;
pub use source::Source;
pub use stream::{is_dash, name_of};
