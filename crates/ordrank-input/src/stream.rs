//! The bytes of a file or of standard input, unpacked if they are gzip.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;
use ordrank::{Error, ErrorKind, Result};

use crate::limits;

/// Enough for the signature of every format, and to tell UTF-16 without its mark.
const HEAD_BYTES: u64 = 512;

pub(crate) struct Stream {
    /// The first bytes, which `reader` gives too.
    pub(crate) head: Vec<u8>,
    reader: Box<dyn Read + Send>,
    /// The file itself, if it can be read in any order.
    #[cfg_attr(not(any(feature = "parquet", feature = "spreadsheets")), expect(dead_code))]
    pub(crate) file: Option<File>,
    is_gzip: bool,
    unpacked: u64,
    taken: Arc<AtomicU64>,
    size: u64,
}

struct Counting<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Stream {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if crate::is_dash(path) {
            return Self::new(io::stdin(), None, 0);
        }
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Err(Error::new(ErrorKind::Io, "this is a folder; name a file in it"));
        }
        let seekable = if metadata.is_file() { file.try_clone().ok() } else { None };
        Self::new(file, seekable, metadata.len())
    }

    fn new(reader: impl Read + Send + 'static, file: Option<File>, size: u64) -> Result<Self> {
        let taken = Arc::default();
        let (head, reader) = with_head(Counting(reader, Arc::clone(&taken)))?;
        let is_gzip = head.starts_with(&[0x1f, 0x8b]);
        let (head, reader) = if is_gzip { with_head(MultiGzDecoder::new(reader))? } else { (head, reader) };
        Ok(Self { head, reader, file: file.filter(|_| !is_gzip), is_gzip, unpacked: 0, taken, size })
    }

    /// Appends up to `count` bytes, and fewer only at the end. Returns how many.
    pub(crate) fn append(&mut self, bytes: &mut Vec<u8>, count: usize) -> Result<usize> {
        bytes.try_reserve(count).map_err(|error| unreadable(error.into()))?;
        let count = self.reader.by_ref().take(count as u64).read_to_end(bytes).map_err(unreadable)?;
        self.unpacked += count as u64;
        if self.is_gzip {
            limits::check_unpacked(self.taken.load(Ordering::Relaxed), self.unpacked)?;
        }
        Ok(count)
    }

    /// All the bytes, for a format that keeps its index at the end.
    #[cfg(any(feature = "parquet", feature = "spreadsheets"))]
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.append(&mut bytes, 1 << 20)? > 0 {}
        Ok(bytes)
    }

    /// The bytes taken from the file and its size, which is 0 for a pipe.
    pub(crate) fn progress(&self) -> (u64, u64) {
        (self.taken.load(Ordering::Relaxed), self.size)
    }
}

fn with_head(mut reader: impl Read + Send + 'static) -> Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Error::input(format!("the compressed data is cut short or damaged ({error}); copy the file again"))
        }
        _ => Error::new(ErrorKind::Io, format!("cannot be read: {error}")),
    }
}
