//! The readers, through the crate's public calls.

mod columns;
mod delimited;
mod formats;
mod limits;
mod mutation;
mod predicting;
mod support;
