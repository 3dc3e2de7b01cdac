//! Where results go: standard output, or a file that is written whole or not at all.

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ordrank::WholeFile;
use ordrank_input::is_dash;

use crate::failure::{Failure, Result};

/// Every unfinished file. Whoever holds the lock keeps Ctrl-C waiting.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes Ctrl-C remove the unfinished files and end the process at once, whatever it is waiting for.
pub fn clean_up_on_interrupt() {
    // It fails only if an earlier run in this process has set it.
    let _ = ctrlc::set_handler(|| {
        let drafts = drafts();
        drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
        let clear = if io::stderr().is_terminal() { "\n" } else { "" };
        let _ = writeln!(io::stderr(), "{clear}interrupted");
        std::process::exit(130);
    });
}

pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    Standard(BufWriter<io::Stdout>),
    File(WholeFile),
}

impl Output {
    /// No path, or `-`, is standard output.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| !is_dash(path)) else {
            let sink = Sink::Standard(BufWriter::with_capacity(1 << 16, io::stdout()));
            return Ok(Self { name: "standard output".to_owned(), sink });
        };
        let name = path.display().to_string();
        // Opening a pipe waits for its reader, and leaves no draft.
        let drafts = (!is_stream(path)).then(drafts);
        let file = WholeFile::create(path).map_err(|error| Failure::writing(&name, &error))?;
        if let Some(mut drafts) = drafts {
            drafts.extend(file.draft().map(Path::to_owned));
        }
        Ok(Self { name, sink: Sink::File(file) })
    }

    pub fn save(path: Option<&Path>, bytes: &[u8]) -> Result {
        let mut output = Self::create(path)?;
        output.write(bytes)?;
        output.finish()
    }

    pub fn is_standard(&self) -> bool {
        matches!(self.sink, Sink::Standard(_))
    }

    pub fn is_terminal(&self) -> bool {
        self.is_standard() && io::stdout().is_terminal()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        match &mut self.sink {
            Sink::Standard(writer) => writer.write_all(bytes),
            Sink::File(file) => file.write_all(bytes),
        }
        .map_err(|error| Failure::writing(&self.name, &error))
    }

    pub fn finish(self) -> Result {
        match self.sink {
            Sink::Standard(mut writer) => writer.flush(),
            Sink::File(file) => file.commit(),
        }
        .map_err(|error| Failure::writing(&self.name, &error))
    }
}

/// A device or a pipe.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}
