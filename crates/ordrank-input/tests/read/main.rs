//! The readers, through the crate's public calls.

mod columns;
mod delimited;
mod exactness;
mod formats;
mod json_lines;
mod labelled;
mod layouts;
mod limits;
mod missing;
mod mutation;
mod predicting;
mod support;
