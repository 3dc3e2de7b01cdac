//! Turns a panic in a format's library, which a damaged file can cause, into an error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use ordrank::{Error, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which reads a file of the format `format`.
pub(crate) fn guarded<T>(format: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(false);
    result.unwrap_or_else(|_| Err(damaged(format, "its parts do not agree")))
}

pub(crate) fn damaged(format: &str, cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    Error::input(format!("this is not a readable {format} ({cause}); save or copy it again"))
}
