//! What every command shares: the options that all take, and the way to the user for notes and progress.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};

use ordrank::Context;
use ordrank_input::Places;

use crate::failure::spell;
use crate::output::progress::{Progress, Style};
use crate::output::text::printable;

#[derive(clap::Args)]
#[command(next_help_heading = "General", next_display_order = 1000)]
pub struct Common {
    /// Print the result as JSON: for train, update, evaluate, inspect, compare and learners
    #[arg(long, global = true)]
    json: bool,
    /// Print no notes and no progress
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print progress as plain lines when standard error is not a terminal
    #[arg(long, global = true, conflicts_with = "quiet")]
    progress: bool,
    /// The seed of every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of threads, which never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
}

pub struct Session {
    pub json: bool,
    pub cx: Context,
    console: Arc<Console>,
}

/// Standard error.
struct Console {
    quiet: bool,
    progress: Progress,
    /// Folds and rival learners would repeat a note.
    said: Mutex<HashSet<String>>,
}

impl Console {
    fn note(&self, text: &str) {
        if !self.quiet && self.said.lock().unwrap_or_else(PoisonError::into_inner).insert(text.to_owned()) {
            self.progress.say(&format!("note: {}", printable(text)));
        }
    }
}

impl Session {
    pub fn new(common: &Common) -> Self {
        let style = match () {
            () if common.quiet => Style::Hidden,
            () if io::stderr().is_terminal() => Style::Bar,
            () if common.progress => Style::Lines,
            () => Style::Hidden,
        };
        let console = Arc::new(Console { quiet: common.quiet, progress: Progress::new(style), said: Mutex::default() });
        let mut cx = Context::default().with_seed(common.seed).with_threads(common.threads.unwrap_or(0));
        if style != Style::Hidden {
            let console = Arc::clone(&console);
            cx = cx.on_progress(move |stage, done, total| console.progress.update(stage, done, total));
        }
        let notes = Arc::clone(&console);
        Self { json: common.json, cx: cx.on_note(move |message| notes.note(&spell(message, None))), console }
    }

    /// The context for work on the rows of one file, so that notes can name its lines.
    pub fn cx_for(&self, places: &Places) -> Context {
        let (console, places) = (Arc::clone(&self.console), places.clone());
        self.cx.clone().on_note(move |message| console.note(&spell(message, Some(&places))))
    }

    pub fn note(&self, text: &str) {
        self.console.note(text);
    }

    pub fn error(&self, text: &str) {
        self.console.progress.say(&format!("error: {}", printable(text)));
    }

    /// Takes the bar off the screen, before a result is printed.
    pub fn clear_progress(&self) {
        self.console.progress.clear();
    }
}
