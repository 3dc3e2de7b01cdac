//! Runs the engine with good manners: no GIL, notes as warnings, Ctrl-C, and errors in Python's words.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use ordrank::text::{listing, parse_number};
use ordrank::{Context, Error, ErrorKind, Message, learners};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// How often a waiting caller looks for Ctrl-C and shows progress.
const HEARTBEAT: Duration = Duration::from_millis(50);

/// One call of the engine.
#[derive(Default, FromPyObject)]
pub struct Job {
    pub seed: u64,
    /// 0 is one for each core.
    pub threads: usize,
    /// Called with a stage, its steps done and its steps in all.
    pub progress: Option<Py<PyAny>>,
}

/// What the engine's threads have to say. Only the calling thread may speak to Python.
#[derive(Default)]
struct News {
    notes: Vec<String>,
    /// The latest state of each stage, in order.
    progress: Vec<(String, u64, u64)>,
}

#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<News>>);

impl Inbox {
    fn with<T>(&self, use_news: impl FnOnce(&mut News) -> T) -> T {
        use_news(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Job {
    /// Runs `work` on this thread. It is for work that ends too soon to need interrupting.
    pub fn brief<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> ordrank::Result<T> + Send,
    ) -> PyResult<T> {
        let (cx, inbox) = self.context();
        let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| work(&cx))));
        self.deliver(py, &inbox)?;
        conclude(outcome)
    }

    /// Runs `work` on another thread, while this one watches for signals.
    pub fn long<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> ordrank::Result<T> + Send,
    ) -> PyResult<T> {
        let (cx, inbox) = self.context();
        let outcome = py.detach(|| {
            std::thread::scope(|scope| {
                let (running, finished) = mpsc::channel::<()>();
                let worker = std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, || {
                    let _running = running;
                    work(&cx)
                })?;
                while finished.recv_timeout(HEARTBEAT) == Err(mpsc::RecvTimeoutError::Timeout) {
                    // An interpreter that is shutting down cannot be attached to, and wants no result.
                    let heard = Python::try_attach(|py| py.check_signals().and_then(|()| self.deliver(py, &inbox)));
                    if let Err(error) = heard.unwrap_or_else(|| Err(PyKeyboardInterrupt::new_err(()))) {
                        cx.cancel();
                        drop(worker.join());
                        return Err(error);
                    }
                }
                Ok(worker.join())
            })
        })?;
        self.deliver(py, &inbox)?;
        conclude(outcome)
    }

    fn context(&self) -> (Context, Inbox) {
        let inbox = Inbox::default();
        let (notes, steps) = (inbox.clone(), inbox.clone());
        let cx = Context::default().with_seed(self.seed).with_threads(self.threads);
        let cx = cx.on_note(move |note| notes.with(|news| news.notes.push(render(note))));
        if self.progress.is_none() {
            return (cx, inbox);
        }
        let record = move |stage: &str, done, total| {
            steps.with(|news| match news.progress.last_mut() {
                Some(last) if last.0 == stage => (last.1, last.2) = (done, total),
                _ => news.progress.push((stage.to_owned(), done, total)),
            });
        };
        (cx.on_progress(record), inbox)
    }

    fn deliver(&self, py: Python<'_>, inbox: &Inbox) -> PyResult<()> {
        let news = inbox.with(std::mem::take);
        if let Some(show) = &self.progress {
            news.progress.into_iter().try_for_each(|step| show.call1(py, step).map(drop))?;
        }
        news.notes.into_iter().try_for_each(|note| py.import("ordrank._notes")?.call_method1("warn", (note,)).map(drop))
    }
}

fn conclude<T>(outcome: std::thread::Result<ordrank::Result<T>>) -> PyResult<T> {
    let result = outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        PyRuntimeError::new_err(format!("ordrank has a bug; please report it: {}", text.unwrap_or("a panic")))
    })?;
    result.map_err(|error| raise(&error))
}

/// The Python exception for an error of the engine.
fn raise(error: &Error) -> PyErr {
    let text = render(error.message());
    match error.kind() {
        ErrorKind::Io => PyOSError::new_err(text),
        ErrorKind::Cancelled => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(text),
    }
}

fn render(message: &Message) -> String {
    message.render(|row| format!("row {row} (counted from 0)"), keyword)
}

/// The estimator of the learner that `values` name.
fn class_of(values: &[String]) -> Option<&'static str> {
    learners().find(|about| values == [about.name]).map(|about| about.class)
}

/// A setting as a Python program would write it.
fn keyword(setting: &str, values: &[String]) -> String {
    let name = match setting {
        "threads" => "n_jobs",
        "costs" => "sample_cost",
        "weight" => "sample_weight",
        "count" => "sample_count",
        "rank_weights" => "class_weight",
        "learner" => return class_of(values).unwrap_or("another estimator").to_owned(),
        "ignore" => return format!("X less {}", listing(values)),
        "drop_unlabelled" => return "drop_unlabelled=True".to_owned(),
        "categorical" => return "a categorical dtype".to_owned(),
        other => other,
    };
    let literal = |value: &String| match value.as_str() {
        "true" => "True".to_owned(),
        "false" => "False".to_owned(),
        number if parse_number(number).is_some() => number.to_owned(),
        word => format!("{word:?}"),
    };
    match values {
        [] => format!("`{name}`"),
        [only] if !["order", "missing", "text"].contains(&name) => format!("{name}={}", literal(only)),
        _ => format!("{name}=[{}]", values.iter().map(literal).collect::<Vec<_>>().join(", ")),
    }
}
