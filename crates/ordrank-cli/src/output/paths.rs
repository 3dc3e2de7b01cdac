//! What is checked of the paths on a command line before any work is done.

use std::path::{Path, PathBuf};

use ordrank_input::{is_dash, name_of};
use same_file::Handle;

use super::file::{Output, is_stream};
use crate::failure::{Failure, Result};

/// Refuses outputs that cannot be written or that would replace an input or each other.
pub fn check_paths<'a>(inputs: impl IntoIterator<Item = &'a Path>, outputs: &[Option<&Path>]) -> Result {
    let inputs: Vec<&Path> = inputs.into_iter().collect();
    if inputs.iter().filter(|path| is_dash(path)).count() > 1 {
        return Err(Failure::new("only one input can be standard input; give the others as files"));
    }
    let redirected = Handle::stdout().ok().filter(|out| out.as_file().metadata().is_ok_and(|about| about.is_file()));
    if let Some(input) = inputs.iter().find(|input| redirected.is_some() && identity(input) == redirected) {
        let input = name_of(input);
        return Err(Failure::new(format!("standard output is also an input ({input}); redirect it to another file")));
    }
    let mut taken = Vec::new();
    for &output in outputs.iter().flatten().filter(|path| !is_dash(path) && !is_stream(path)) {
        let (name, existing) = (output.display(), identity(output));
        if let Some(input) = inputs.iter().find(|input| existing.is_some() && identity(input) == existing) {
            let input = name_of(input);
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

/// What an existing file is, under any of its names.
fn identity(path: &Path) -> Option<Handle> {
    if is_dash(path) { Handle::stdin().ok() } else { path.is_file().then(|| Handle::from_path(path).ok())? }
}

/// The path without links, even if the file does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
