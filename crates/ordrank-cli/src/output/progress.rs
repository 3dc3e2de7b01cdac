//! Shows how far long work has come: a bar on a terminal, or plain lines for a log.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::text::printable;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Hidden,
    Bar,
    Lines,
}

pub struct Progress {
    started: Instant,
    state: Mutex<State>,
}

struct State {
    style: Style,
    /// The time since the start before which no further line is written.
    due: Duration,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(style: Style) -> Self {
        Self { started: Instant::now(), state: Mutex::new(State { style, due: Duration::ZERO, bar: None }) }
    }

    pub fn update(&self, stage: &str, done: u64, total: u64) {
        // A worker never waits for the screen.
        let Ok(mut state) = self.state.try_lock() else { return };
        let now = self.started.elapsed();
        let (stage, percent) = (printable(stage), (100.0 * done as f64 / total.max(1) as f64) as u64);
        match state.style {
            Style::Lines if now >= state.due => {
                state.due = now + BETWEEN_LINES;
                write_line(&format!("progress: {stage} {percent}% ({} s)", now.as_secs()));
            }
            Style::Bar => {
                let bar = state.bar.get_or_insert_with(|| new_bar(now));
                bar.set_message(stage.into_owned());
                bar.set_position(percent);
            }
            _ => {}
        }
    }

    /// Writes a line to standard error, above the bar.
    pub fn say(&self, line: &str) {
        match &self.state().bar {
            Some(bar) => bar.suspend(|| write_line(line)),
            None => write_line(line),
        }
    }

    /// Takes the bar off the screen for good.
    pub fn clear(&self) {
        let mut state = self.state();
        if state.style == Style::Bar {
            state.style = Style::Hidden;
        }
        state.bar.take().inspect(ProgressBar::finish_and_clear);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// It appears after [`PATIENCE`], and its clock runs on through a long step.
fn new_bar(elapsed: Duration) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos:>3}% {wide_msg}");
    let bar = ProgressBar::with_draw_target(Some(100), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_elapsed(elapsed);
    let shown = bar.clone();
    // Without a thread to spare, the work goes on without a bar.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(PATIENCE);
        shown.set_draw_target(ProgressDrawTarget::stderr());
        while !shown.is_finished() {
            shown.tick();
            std::thread::sleep(BETWEEN_FRAMES);
        }
    });
    bar
}

/// Unlike `eprintln!`, this survives a closed standard error.
fn write_line(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
