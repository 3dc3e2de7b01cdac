//! The parts of a table that Spark, Dask or Arrow wrote as a folder.

use std::path::{Path, PathBuf};

use ordrank::{Error, Result};

use crate::stream::unreadable;

/// One file of the table.
pub(super) struct Entry {
    pub(super) path: PathBuf,
    /// Its path within the folder.
    pub(super) name: String,
    /// The columns that its folders, named as `year=2024`, give to all its rows.
    pub(super) partition: Vec<(String, String)>,
}

/// The parts in the order of their names, in which `part.2` comes before `part.10`.
pub(super) fn entries(folder: &Path) -> Result<Vec<Entry>> {
    if ["_delta_log", ".hoodie", "metadata/version-hint.text"].iter().any(|log| folder.join(log).exists()) {
        return Err(Error::input(
            "this is a Delta, Hudi or Iceberg table, whose files hold deleted rows too; export it as Parquet",
        ));
    }
    let (mut entries, mut waiting) =
        (Vec::new(), vec![Entry { path: folder.into(), name: String::new(), partition: Vec::new() }]);
    while let Some(Entry { path, name: within, partition }) = waiting.pop() {
        for found in path.read_dir().map_err(unreadable)? {
            let found = found.map_err(unreadable)?;
            let (path, own) = (found.path(), found.file_name().to_string_lossy().into_owned());
            let pair = own.split_once('=').filter(|_| path.is_dir()).map(|(key, value)| (decoded(key), decoded(value)));
            // Such as `_SUCCESS`, `_metadata` and checksums.
            if own.starts_with(['_', '.']) && pair.is_none() {
                continue;
            }
            let partition = partition.iter().cloned().chain(pair).collect();
            if path.is_dir() {
                waiting.push(Entry { path, name: format!("{within}{own}/"), partition });
            } else {
                entries.push(Entry { path, name: format!("{within}{own}"), partition });
            }
        }
    }
    entries.sort_by_cached_key(|entry| {
        let runs = entry.name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Vec::from_iter(runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())))
    });
    Ok(entries)
}

fn decoded(text: &str) -> String {
    let text = if text == "__HIVE_DEFAULT_PARTITION__" { "" } else { text };
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
