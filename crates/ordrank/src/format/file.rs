//! Saving and loading a ranker: JSON with a tag, a version and a checksum around the model.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::{WholeFile, checksum, from_value, to_value};
use crate::error::intact;
use crate::learners::{self, Frame};
use crate::ranker::Parts;
use crate::{Error, ErrorKind, Message, Ranker, Result};

const TAG: &str = "ordrank-model";
/// The format that this code writes. It reads every format up to this one.
const VERSION: u64 = 2;

impl Ranker {
    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut model = to_value(&self.parts)?;
        model["classifier"] = self.model.save()?;
        let mut file = json!({ "format": TAG, "version": VERSION, "checksum": checksum::of(&model) });
        file["model"] = model;
        let mut bytes = file.to_string().into_bytes();
        bytes.push(b'\n');
        Ok(bytes)
    }

    /// Reads the contents of a model file from this or any earlier release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut model = unwrap(bytes)?;
        let classifier = model.get_mut("classifier").map(Value::take).unwrap_or_default();
        let parts: Parts = from_value(model)?;
        validate(&parts)?;
        let algorithm =
            learners::find(&parts.algorithm).ok_or_else(|| newer(format!("the learner {:?}", parts.algorithm)))?;
        let model = algorithm.load(classifier, Frame { schema: &parts.schema, scale: &parts.scale })?;
        Ok(Self { parts, model })
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        let write = |mut file: WholeFile| file.write_all(&bytes).and_then(|()| file.commit());
        WholeFile::create(path)
            .and_then(write)
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display())))
    }

    /// Reads a model file from this or any earlier release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path)
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display())))?;
        Self::from_bytes(&bytes).map_err(|error| {
            Error::new(error.kind(), Message::new(format!("{}: ", path.display())).then(error.message().clone()))
        })
    }
}

/// The model inside a file whose tag, version and checksum are right.
fn unwrap(bytes: &[u8]) -> Result<Value> {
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
    match file["version"].as_u64() {
        Some(1..=VERSION) => {}
        Some(later) if later > VERSION => return Err(newer(format!("format version {later}"))),
        _ => return Err(Error::damaged("it has no valid version")),
    }
    intact(file["checksum"] == checksum::of(&file["model"]), "its checksum does not match")?;
    Ok(file["model"].take())
}

fn validate(parts: &Parts) -> Result<()> {
    let ranks = parts.scale.ranks();
    parts.schema.validate()?;
    parts.background.validate(&parts.schema)?;
    parts.cost.vectors(&parts.scale).map_err(Error::damaged)?;
    parts.calibration.iter().try_for_each(|calibration| calibration.validate(ranks))?;
    let square = |confusion: &[Vec<f64>]| confusion.len() == ranks && confusion.iter().all(|row| row.len() == ranks);
    let held_out_fits = parts
        .record
        .held_out
        .as_ref()
        .is_none_or(|metrics| metrics.labels.len() == ranks && square(&metrics.confusion));
    intact(parts.record.rank_totals.len() == ranks && held_out_fits, "its training record does not fit its scale")
}

fn newer(what: String) -> Error {
    Error::new(ErrorKind::Model, format!("the model needs {what}, from a newer release of ordrank; upgrade to read it"))
}
