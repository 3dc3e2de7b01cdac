//! Refuses training that cannot fit in memory before it starts, since a failed allocation aborts the process.

use std::sync::LazyLock;

use crate::model::{Fold, Footprint};
use crate::{Error, Extended, Message, Result};

/// The bytes of a held-out question: its margin under each setting of a search, and their copies.
const PER_HELD_OUT_QUESTION: usize = 100;

pub(super) fn check(footprint: Footprint, examples: &Extended<'_>, folds: &[Fold<'_>]) -> Result<()> {
    let (inputs, rows, cuts) = (examples.features().inputs(), examples.rows(), examples.cuts());
    let held_out: usize = folds.iter().map(|fold| fold.held_out.rows()).sum();
    let for_inputs = inputs.saturating_mul(footprint.per_input);
    let for_questions = (rows * footprint.per_question + held_out * PER_HELD_OUT_QUESTION).saturating_mul(cuts);
    let bytes = for_inputs.saturating_add(for_questions);
    if has_memory_for(bytes) {
        return Ok(());
    }
    let need = format!("about {} MiB of memory, which the system does not grant", bytes >> 20);
    Err(Error::input(if for_inputs > for_questions {
        let problem = format!("with {inputs} inputs this learner needs {need}; select fewer features, or use ");
        Message::new(problem).setting_to("learner", ["boost"])
    } else {
        let problem =
            format!("{rows} rows of {} ranks need {need}; bin the target into fewer ranks, or use ", cuts + 1);
        Message::new(problem).setting_to("learner", ["boost"]).text(" with ").setting_to("folds", [0])
    }))
}

/// Refuses a `column` whose terms, or whose copies of the table for each fold, would need so many `bytes`.
pub(super) fn check_scored(column: &str, bytes: usize) -> Result<()> {
    let problem = format!(
        "learning from column {column:?} needs about {} MiB of memory, which the system does not grant; \
         train on fewer rows or folds, or leave it out with ",
        bytes >> 20
    );
    has_memory_for(bytes)
        .then_some(())
        .ok_or_else(|| Error::input(Message::new(problem).setting_to("ignore", [column])))
}

/// Whether the system would grant `bytes` more.
pub fn has_memory_for(bytes: usize) -> bool {
    // Small work is not worth the questions.
    const ALWAYS: usize = 16 << 20;
    static LIMIT: LazyLock<Option<usize>> = LazyLock::new(system_limit);
    let is_granted = || {
        // The reservation is never touched, so it costs no memory.
        let mut probe = Vec::<u8>::new();
        let granted = probe.try_reserve_exact(bytes).is_ok();
        std::hint::black_box(probe);
        granted
    };
    bytes < ALWAYS || (LIMIT.is_none_or(|limit| bytes <= limit) && is_granted())
}

/// Linux may grant any reservation, and then kills a process that uses more than its container or the machine has.
fn system_limit() -> Option<usize> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let of_container =
        system.cgroup_limits().map(|limits| limits.total_memory).filter(|&limit| limit < system.total_memory());
    let limit = of_container.unwrap_or(system.total_memory() + system.total_swap());
    usize::try_from(limit).ok().filter(|&limit| limit > 0 && cfg!(target_os = "linux"))
}
