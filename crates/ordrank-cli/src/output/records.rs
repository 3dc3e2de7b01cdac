//! Writes CSV whose text stays text, in a spreadsheet and on a terminal.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ordrank::Scale;
use ordrank::text::{counted, is_control};
use ordrank_input::guard_formula;

use super::file::Output;
use super::text::{is_whole, spelt_out};
use crate::failure::{Failure, Result};
use crate::session::Session;

/// The options of a command that writes CSV.
#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write text as it is, even where a spreadsheet would run it as a formula, and every digit on a terminal
    #[arg(long)]
    raw: bool,
}

impl Destination {
    /// A file that is written beside the command's own result.
    pub fn file(path: &Path) -> Self {
        Self { output: Some(path.to_owned()), raw: false }
    }

    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    pub fn open(&self, session: &Session) -> Result<Records> {
        if session.json {
            return Err(Failure::new("this command writes rows of text, not JSON; leave out --json"));
        }
        self.records(session)
    }

    pub fn records(&self, session: &Session) -> Result<Records> {
        let extension =
            self.path().and_then(Path::extension).map(|extension| extension.to_string_lossy().to_lowercase());
        if let Some(other @ ("xlsx" | "xls" | "ods" | "parquet" | "gz")) = extension.as_deref() {
            return Err(Failure::new(format!("this command writes plain text, not .{other}; name the output .csv")));
        }
        let output = Output::create(self.path())?;
        if output.is_terminal() {
            session.clear_progress();
        }
        // A pipe often ends on a screen too, but its reader may need the line ends within a cell.
        let is_unsafe: fn(char) -> bool = match () {
            () if output.is_terminal() => is_control,
            () if output.is_standard() && !self.raw => |c| is_control(c) && !matches!(c, '\n' | '\r' | '\t'),
            () => |_| false,
        };
        let for_people = output.is_terminal() && !self.raw;
        Ok(Records { output, for_people, is_unsafe, raw: self.raw, line: Vec::new(), guarded: 0, spelt_out: 0 })
    }
}

pub struct Records {
    output: Output,
    is_unsafe: fn(char) -> bool,
    raw: bool,
    /// Whether a terminal shows the numbers, where all their digits would hide the columns.
    for_people: bool,
    /// The cells so far, each with a comma after it.
    line: Vec<u8>,
    guarded: usize,
    spelt_out: usize,
}

impl Records {
    pub fn text(&mut self, cell: &str) {
        let guarded = if self.raw { cell.into() } else { guard_formula(cell) };
        self.guarded += usize::from(guarded.len() != cell.len());
        let safe = spelt_out(&guarded, self.is_unsafe);
        self.spelt_out += usize::from(matches!(safe, Cow::Owned(_)));
        // A spreadsheet that splits at semicolons or tabs must not find a formula behind one.
        if safe.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t')) {
            self.line.extend(format!("\"{}\"", safe.replace('"', "\"\"")).bytes());
        } else {
            self.line.extend_from_slice(safe.as_bytes());
        }
        self.line.push(b',');
    }

    pub fn number(&mut self, number: f64) {
        push_number(&mut self.line, if self.for_people { rounded(number) } else { number });
        self.line.push(b',');
    }

    pub fn end_line(&mut self) -> Result {
        self.line.pop();
        self.line.push(b'\n');
        let written = self.output.write(&self.line);
        self.line.clear();
        written
    }

    /// Writes whole lines that hold only numbers.
    pub fn verbatim(&mut self, lines: &[u8]) -> Result {
        self.output.write(lines)
    }

    pub fn finish(self, session: &Session) -> Result {
        session.clear_progress();
        self.output.finish()?;
        if self.guarded > 0 {
            let cells = counted(self.guarded, "cell");
            session.note(&format!(
                "put an apostrophe before {cells} that a spreadsheet would run as a formula; --raw leaves it out"
            ));
        }
        if self.spelt_out > 0 {
            let cells = counted(self.spelt_out, "cell");
            session.note(&format!("spelt out the control characters in {cells}; a file written with -o keeps them"));
        }
        Ok(())
    }
}

/// The names of the columns of probabilities, and of the mean label under them.
pub fn probability_columns(scale: &Scale) -> impl Iterator<Item = String> {
    scale.labels().iter().map(|label| format!("p_{label}")).chain(["expected".to_owned()])
}

/// To four digits, or to three decimals if that is more.
fn rounded(number: f64) -> f64 {
    if number.abs() < 1.0 { format!("{number:.3e}") } else { format!("{number:.3}") }.parse().unwrap_or(number)
}

/// Appends the shortest text that reads back as `number`.
pub fn push_number(line: &mut Vec<u8>, number: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(number + 0.0);
    line.extend_from_slice(text.strip_suffix(".0").filter(|_| is_whole(number)).unwrap_or(text).as_bytes());
}
