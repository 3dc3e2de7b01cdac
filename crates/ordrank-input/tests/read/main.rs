//! The readers, through the crate's public calls.

mod columns;
mod delimited;
mod formats;
mod layouts;
mod limits;
mod missing;
mod mutation;
mod predicting;
mod support;
