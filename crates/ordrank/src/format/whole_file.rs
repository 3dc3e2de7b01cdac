//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Writes beside the destination, and takes its place on [`commit`](Self::commit). Dropping it leaves nothing behind.
pub struct WholeFile {
    writer: BufWriter<File>,
    /// The draft and its destination; `None` for a device or a pipe, which is written directly.
    swap: Option<(TempPath, PathBuf)>,
}

impl WholeFile {
    /// Starts a file that will replace `path`, or the file that `path` links to.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self { writer: BufWriter::new(File::options().write(true).open(path)?), swap: None });
        }
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().unwrap_or(Path::new("."));
        // Creating the draft by hand gives it the permissions of any new file, not a temporary file's private ones.
        let draft = tempfile::Builder::new()
            .prefix(".ordrank-")
            .suffix(".part")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, draft) = draft.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), swap: Some((draft, destination)) })
    }

    /// Where the unfinished file lies, for a signal handler to remove.
    pub fn draft(&self) -> Option<&Path> {
        self.swap.as_ref().map(|(draft, _)| &**draft)
    }

    /// Puts the finished file in its place.
    pub fn commit(mut self) -> io::Result<()> {
        self.writer.flush()?;
        let Some((draft, destination)) = self.swap else { return Ok(()) };
        self.writer.get_ref().sync_all()?;
        drop(self.writer);
        draft.persist(destination).map_err(|failure| failure.error)
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
