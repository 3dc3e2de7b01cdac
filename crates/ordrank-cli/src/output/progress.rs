//! Shows how far long work has come: a bar on a terminal, or plain lines for a log.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::text::printable;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const BETWEEN_FRAMES: Duration = Duration::from_millis(80);
const BETWEEN_LINES: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Hidden,
    Bar,
    Lines,
}

pub struct Progress {
    style: Style,
    started: Instant,
    state: Mutex<State>,
}

struct State {
    /// The time since the start before which nothing more is shown.
    due: Duration,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(style: Style) -> Self {
        let due = if style == Style::Bar { PATIENCE } else { Duration::ZERO };
        Self { style, started: Instant::now(), state: Mutex::new(State { due, bar: None }) }
    }

    pub fn update(&self, stage: &str, done: u64, total: u64) {
        // A worker never waits for the screen.
        let Ok(mut state) = self.state.try_lock() else { return };
        let now = self.started.elapsed();
        if now < state.due {
            return;
        }
        let (stage, percent) = (printable(stage), (100.0 * done as f64 / total.max(1) as f64) as u64);
        match self.style {
            Style::Hidden => {}
            Style::Lines => {
                state.due = now + BETWEEN_LINES;
                write_line(&format!("progress: {stage} {percent}% ({} s)", now.as_secs()));
            }
            Style::Bar => {
                state.due = now + BETWEEN_FRAMES;
                let bar = state.bar.get_or_insert_with(|| new_bar(now));
                bar.update(|state| state.set_pos(percent));
                bar.set_message(stage.into_owned());
            }
        }
    }

    /// Writes a line to standard error, above the bar.
    pub fn say(&self, line: &str) {
        match &self.state().bar {
            Some(bar) => bar.suspend(|| write_line(line)),
            None => write_line(line),
        }
    }

    pub fn clear(&self) {
        if let Some(bar) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn new_bar(elapsed: Duration) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos:>3}% {wide_msg}");
    let bar = ProgressBar::new(100).with_style(style.expect("the template is valid").progress_chars("=> "));
    bar.with_elapsed(elapsed).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Unlike `eprintln!`, this survives a closed standard error.
fn write_line(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
