//! The bytes of a file or of standard input, unpacked if they are gzip.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use ordrank::{Context, Error, ErrorKind, Result};

use crate::limits;

/// Enough for the signature of every format.
const HEAD_BYTES: u64 = 256;

/// Whether a path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub fn name_of(path: &Path) -> String {
    if is_dash(path) { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) struct Stream {
    /// The first bytes, which `reader` gives too.
    pub(crate) head: Vec<u8>,
    reader: Box<dyn Read + Send>,
    /// The file itself, if it can be read in any order.
    path: Option<PathBuf>,
    is_gzip: bool,
    /// The bytes taken from the file, and its size, which is 0 for a pipe.
    pub(crate) taken: Arc<AtomicU64>,
    pub(crate) size: u64,
    unpacked: u64,
    cx: Context,
}

struct Counting(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

impl Stream {
    pub(crate) fn open(path: &Path, cx: &Context) -> Result<Self> {
        if is_dash(path) {
            return Self::of(io::stdin(), 0, cx);
        }
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        let stream = Self::of(file, metadata.len(), cx)?;
        Ok(Self { path: (metadata.is_file() && !stream.is_gzip).then(|| path.to_owned()), ..stream })
    }

    pub(crate) fn of(reader: impl Read + Send + 'static, size: u64, cx: &Context) -> Result<Self> {
        let taken = Arc::default();
        let (head, reader) = with_head(Counting(Box::new(reader), Arc::clone(&taken)))?;
        let is_gzip = head.starts_with(&[0x1f, 0x8b]);
        let (head, reader) = if is_gzip { with_head(MultiGzDecoder::new(reader))? } else { (head, reader) };
        Ok(Self { head, reader, path: None, is_gzip, taken, size, unpacked: 0, cx: cx.clone() })
    }

    /// The file itself, or else all its bytes, for a format that is read twice or out of order.
    pub(crate) fn into_rereadable(mut self) -> Result<Rereadable> {
        Ok(match self.path.take() {
            Some(path) => Rereadable { size: self.size, place: Place::File(path) },
            None => {
                let bytes = Bytes::from(self.into_bytes()?);
                Rereadable { size: bytes.len() as u64, place: Place::Memory(bytes) }
            }
        })
    }

    /// All the bytes, for a format that keeps its index at the end.
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}

#[derive(Clone)]
pub(crate) struct Rereadable {
    pub(crate) size: u64,
    pub(crate) place: Place,
}

#[derive(Clone)]
pub(crate) enum Place {
    File(PathBuf),
    Memory(Bytes),
}

pub(crate) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Rereadable {
    /// A reader at the first byte.
    pub(crate) fn bytes(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.place {
            Place::File(path) => Box::new(BufReader::new(File::open(path).map_err(unreadable)?)),
            Place::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.unpacked += count as u64;
        let checked = self.cx.check().and_then(|()| limits::check_unpacked(self.taken.load(Relaxed), self.unpacked));
        checked.map(|()| count).map_err(io::Error::other)
    }
}

fn with_head(mut reader: impl Read + Send + 'static) -> Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Error::input(format!("the compressed data is cut short or damaged ({error}); copy the file again"))
        }
        _ => Error::new(ErrorKind::Io, format!("cannot be read: {error}")),
    })
}
