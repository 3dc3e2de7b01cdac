//! What long work needs from its caller: a seed, threads, and ways to report and to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::{Error, ErrorKind, Message, Result};

type NoteHandler = Arc<dyn Fn(&Message) + Send + Sync>;
type ProgressHandler = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// The seed, the number of threads, and the hooks for notes, progress and cancellation.
///
/// The default has seed 0, uses every core and reports nothing.
#[derive(Clone, Default)]
pub struct Context {
    seed: u64,
    threads: usize,
    notes: Option<NoteHandler>,
    progress: Option<ProgressHandler>,
    cancelled: Arc<AtomicBool>,
    /// The checks so far, and how many may pass.
    #[cfg(test)]
    checks: Option<Arc<(AtomicU64, u64)>>,
}

impl Context {
    /// Sets the seed. The same seed gives the same model on any number of threads.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of threads; 0 is one for each core.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Calls `handler` with each thing that the user should know, from any thread.
    #[must_use]
    pub fn on_note(self, handler: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        Self { notes: Some(Arc::new(handler)), ..self }
    }

    /// Calls `handler` with the name of the current stage, its steps done and its steps in all, from any thread.
    #[must_use]
    pub fn on_progress(self, handler: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(handler)), ..self }
    }

    /// Asks all work under this context, or under a clone of it, to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the work has been cancelled. A learner should call it many times a second.
    pub fn check(&self) -> Result<()> {
        #[cfg(test)]
        if self.checks.as_ref().is_some_and(|checks| checks.0.fetch_add(1, Ordering::Relaxed) >= checks.1) {
            self.cancel();
        }
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Error::new(ErrorKind::Cancelled, "interrupted"))
        } else {
            Ok(())
        }
    }

    /// The seed of all random choices.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of threads to use.
    pub fn threads(&self) -> usize {
        // More threads than this only cost memory, and the system may refuse them.
        const MOST: usize = 512;
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads.min(MOST),
        }
    }

    /// Tells the user something that does not stop the work.
    pub fn note(&self, message: impl Into<Message>) {
        if let Some(handler) = &self.notes {
            handler(&message.into());
        }
    }

    /// Reports that `done` of the `total` steps of `stage` are finished.
    pub fn progress(&self, stage: &str, done: u64, total: u64) {
        if let Some(handler) = &self.progress {
            handler(stage, done.min(total), total);
        }
    }

    /// A progress counter that threads can share.
    pub(crate) fn stage<'a>(&'a self, name: &'a str, total: usize) -> Stage<'a> {
        self.progress(name, 0, total as u64);
        Stage { cx: self, name, done: AtomicU64::new(0), total: total as u64 }
    }

    /// The same context without notes or progress, for the fits inside a search.
    pub(crate) fn silent(&self) -> Self {
        Self { notes: None, progress: None, ..self.clone() }
    }

    /// The same context with progress but without notes, for a fit that is part of another.
    pub(crate) fn without_notes(&self) -> Self {
        Self { notes: None, ..self.clone() }
    }

    /// One of many independent random streams. Give each parallel job its own, so that threads change nothing.
    pub(crate) fn rng(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }

    /// Runs `work` on a pool of its own: rayon's global pool would hang a forked process.
    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if rayon::current_thread_index().is_some() && rayon::current_num_threads() == self.threads() {
            return work();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads()).stack_size(16 << 20).build();
        let refused =
            |error| Error::input(Message::new(format!("cannot start threads ({error}); lower ")).setting("threads"));
        pool.map_err(refused)?.install(work)
    }
}

/// The results of `work` for `0..count`, shared among the threads of the caller's pool. A caller outside one works alone.
pub(crate) fn side_by_side<T: Send>(count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    match rayon::current_thread_index() {
        Some(_) => (0..count).into_par_iter().map(work).collect(),
        None => (0..count).map(work).collect(),
    }
}

#[cfg(test)]
impl Context {
    pub(crate) fn cancelled_after(self, checks: u64) -> Self {
        Self { checks: Some(Arc::new((AtomicU64::new(0), checks))), ..self }
    }

    pub(crate) fn checks(&self) -> u64 {
        self.checks.as_ref().map_or(0, |checks| checks.0.load(Ordering::Relaxed))
    }
}

/// The progress of one stage.
pub(crate) struct Stage<'a> {
    cx: &'a Context,
    name: &'a str,
    done: AtomicU64,
    total: u64,
}

impl Stage<'_> {
    /// Counts finished steps, and fails if the work has been cancelled.
    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        let done = self.done.fetch_add(steps as u64, Ordering::Relaxed) + steps as u64;
        self.cx.progress(self.name, done, self.total);
        self.cx.check()
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.cx.progress(self.name, self.total, self.total);
    }
}
