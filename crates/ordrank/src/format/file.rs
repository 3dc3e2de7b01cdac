//! The model file: JSON with a tag, a version and a checksum around the model.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::{WholeFile, checksum};
use crate::error::intact;
use crate::{Error, ErrorKind, Message, Result};

const TAG: &str = "ordrank-model";
/// The format that this code writes. It reads every format up to this one.
const VERSION: u64 = 2;

pub(crate) fn wrap(model: Value) -> Vec<u8> {
    let mut file = json!({ "format": TAG, "version": VERSION, "checksum": checksum::of(&model) });
    file["model"] = model;
    format!("{file}\n").into_bytes()
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = |mut file: WholeFile| file.write_all(bytes).and_then(|()| file.commit());
    WholeFile::create(path)
        .and_then(write)
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display())))
}

pub(crate) fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path)
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display())))?;
    parse(&bytes).map_err(|error| {
        Error::new(error.kind(), Message::new(format!("{}: ", path.display())).then(error.message().clone()))
    })
}

/// The model inside a file whose tag, version and checksum are right, and that version.
pub(crate) fn unwrap(bytes: &[u8]) -> Result<(Value, u64)> {
    let foreign = || Error::new(ErrorKind::Model, "this is not an ordrank model; training writes one");
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut file: Value = serde_json::from_slice(bytes).map_err(|error| {
        let tagged = bytes[..bytes.len().min(200)].windows(TAG.len()).any(|window| window == TAG.as_bytes());
        match (tagged, error.is_eof()) {
            (_, true) => Error::damaged("it is cut short"),
            (true, false) => Error::damaged(error),
            (false, false) => foreign(),
        }
    })?;
    if file["format"] != TAG {
        return Err(foreign());
    }
    let version = match file["version"].as_u64() {
        Some(version @ 1..=VERSION) => version,
        Some(later) if later > VERSION => return Err(newer(format!("format version {later}"))),
        _ => return Err(Error::damaged("it has no valid version")),
    };
    intact(file["checksum"] == checksum::of(&file["model"]), "its checksum does not match")?;
    Ok((file["model"].take(), version))
}

pub(crate) fn newer(what: String) -> Error {
    Error::new(ErrorKind::Model, format!("the model needs {what}, from a newer release of ordrank; upgrade to read it"))
}
