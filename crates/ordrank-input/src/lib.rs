//! Reads tables from files as people have them: delimited text, spreadsheets, Parquet, LIBSVM and ARFF.
//!
//! [`Source::open`] finds the format and the header. A format's reader then pushes cells into one sink for each
//! column that is wanted, so that no file is held as text.

mod arff;
mod batches;
mod dash;
mod delimited;
mod dialect;
mod encoding;
mod formula;
mod grid;
mod header;
mod libsvm;
mod limits;
mod lines;
mod open;
#[cfg(feature = "parquet")]
mod parquet;
mod places;
mod plan;
mod sink;
mod source;
mod sparse;
#[cfg(feature = "spreadsheets")]
mod spreadsheet;
mod stream;
mod unmarked_totals;
#[cfg(any(feature = "parquet", feature = "spreadsheets"))]
mod unwind;

pub use batches::{Batch, Batches};
pub use dash::{is_dash, name_of};
pub use dialect::{Dialect, Format};
pub use formula::guard_formula;
pub use places::Places;
pub use plan::Roles;
pub use source::Source;
