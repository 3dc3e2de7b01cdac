//! Where results go: standard output, or a file that is written whole or not at all.

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ordrank::internal::WholeFile;
use same_file::Handle;

use crate::failure::{Failure, Result};
use crate::input::{self, is_dash};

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

/// Refuses, before any work is done, outputs that cannot be written or that would replace an input or each other.
pub fn check_paths<'a>(inputs: impl IntoIterator<Item = &'a Path>, outputs: &[Option<&Path>]) -> Result {
    let inputs: Vec<&Path> = inputs.into_iter().collect();
    if inputs.iter().filter(|path| is_dash(path)).count() > 1 {
        return Err(Failure::new("only one input can be standard input; give the others as files"));
    }
    let mut taken = Vec::new();
    for &output in outputs.iter().flatten().filter(|path| !is_dash(path) && !is_stream(path)) {
        let (name, existing) = (output.display(), identity(output));
        if let Some(input) = inputs.iter().find(|input| existing.is_some() && identity(input) == existing) {
            let input = input::name(input);
            return Err(Failure::new(format!("the output {name} is also an input ({input}); choose another name")));
        }
        if output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Failure::new(format!("cannot write {name}: it is a folder; name a file in it")));
        }
        let place = resolved(output);
        if taken.contains(&place) {
            return Err(Failure::new(format!("two outputs would both be written to {name}; give each its own name")));
        }
        taken.push(place);
        drop(Output::create(Some(output))?);
    }
    Ok(())
}

/// The parser of an option whose file cannot be standard output, because the result is printed there.
pub fn named_file(text: &str) -> Result<PathBuf, &'static str> {
    if text == "-" { Err("this needs the name of a file; standard output shows the result") } else { Ok(text.into()) }
}

/// A device or a pipe.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// What an existing file is, under any of its names.
fn identity(path: &Path) -> Option<Handle> {
    if is_dash(path) { Handle::stdin().ok() } else { path.is_file().then(|| Handle::from_path(path).ok())? }
}

/// The path without links, even if the file does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
