//! The bytes of a file or of standard input, unpacked if they are gzip.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::read::MultiGzDecoder;
use ordrank::{Context, Error, ErrorKind, Result};

use crate::limits;

/// Enough for the signature of every format.
const HEAD_BYTES: u64 = 64;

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
    pub(crate) file: Option<File>,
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
        let (reader, file, size): (Box<dyn Read + Send>, _, _) = if is_dash(path) {
            (Box::new(io::stdin()), None, 0)
        } else {
            let file = File::open(path).map_err(unreadable)?;
            let metadata = file.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                return Err(Error::new(ErrorKind::Io, "this is a folder; name a file in it"));
            }
            let seekable = file.try_clone().ok().filter(|_| metadata.is_file());
            (Box::new(file), seekable, metadata.len())
        };
        let taken = Arc::default();
        let (head, reader) = with_head(Counting(reader, Arc::clone(&taken)))?;
        let is_gzip = head.starts_with(&[0x1f, 0x8b]);
        let (head, reader) = if is_gzip { with_head(MultiGzDecoder::new(reader))? } else { (head, reader) };
        Ok(Self { head, reader, file: file.filter(|_| !is_gzip), taken, size, unpacked: 0, cx: cx.clone() })
    }

    /// All the bytes, for a format that keeps its index at the end.
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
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
