//! The model file.

mod checksum;
pub(crate) mod confusions;
pub(crate) mod deflated;
mod file;
pub(crate) mod fixed_point;
pub(crate) mod packed;
mod whole_file;

pub use checksum::of as model_checksum;
pub(crate) use file::{newer, read, unwrap, wrap, write};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use whole_file::WholeFile;

use crate::{Error, ErrorKind, Result};

/// A part of a model as JSON.
pub(crate) fn to_value(part: &impl Serialize) -> Result<Value> {
    serde_json::to_value(part)
        .map_err(|error| Error::new(ErrorKind::Model, format!("the model cannot be saved: {error}")))
}

/// A part of a model from JSON. The caller still has to check that its sizes agree.
pub(crate) fn from_value<T: DeserializeOwned>(saved: Value) -> Result<T> {
    serde_json::from_value(saved).map_err(Error::damaged)
}
