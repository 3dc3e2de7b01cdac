//! The kernel matrix of the training rows, with a cache that all folds and all values of C share.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::function::Kernel;
use super::panel::{self, Panel, Panels, TILE};
use super::points::Points;
use crate::{Context, Error, Message, Result};

/// From this many columns on, picking scattered values out of a cached row beats computing them.
const WIDE: usize = 90;
/// About this many multiplications pass between two checks for cancellation.
const WORK_BETWEEN_CHECKS: usize = 1 << 30;

/// How many solutions a kernel matrix serves.
#[derive(Clone, Copy)]
pub(super) enum Fits {
    One,
    Many,
}

impl Fits {
    /// Up to this many columns, computing a kernel value again is faster than keeping it in fresh memory.
    fn narrow(self) -> usize {
        match self {
            Self::One => 28,
            Self::Many => 18,
        }
    }
}

pub(super) struct Gram<'a> {
    pub kernel: Kernel,
    pub points: &'a Points,
    pub diagonal: Vec<f32>,
    pub all: Panels<f32>,
    /// Empty if rows are not worth keeping. Rows stay until the end: the solver sweeps them in turn,
    /// so evicting the oldest would drop just the one that is needed next.
    cache: Vec<OnceLock<Vec<f32>>>,
    /// How many more rows fit the budget.
    room: AtomicUsize,
}

impl<'a> Gram<'a> {
    pub(super) fn new(kernel: Kernel, points: &'a Points, fits: Fits, budget_bytes: usize) -> Result<Self> {
        let rows = points.len();
        let diagonal: Vec<f32> = (0..rows as u32).map(|row| panel::self_kernel(kernel, points.get(row))).collect();
        if diagonal.iter().any(|value| !(-1e30..1e30).contains(value)) {
            let problem =
                Message::new("the kernel's values overflow; lower ").setting("gamma").text(" or ").setting("degree");
            return Err(Error::input(problem.text(", or use ").setting_to("standardize", [true])));
        }
        let last_step = if matches!(kernel, Kernel::Gaussian { .. } | Kernel::Laplacian { .. }) { 12 } else { 0 };
        let cached_rows = if points.is_sparse() || points.width + last_step > fits.narrow() { rows } else { 0 };
        Ok(Self {
            kernel,
            points,
            diagonal,
            all: Panels::new(kernel, points, (0..rows as u32).collect()),
            cache: (0..cached_rows).map(|_| OnceLock::new()).collect(),
            room: AtomicUsize::new(budget_bytes / (size_of::<f32>() * rows.next_multiple_of(TILE))),
        })
    }

    /// Fewer targets than all, unless cached rows make that pointless.
    pub(super) fn some_targets(&self, rows: Vec<u32>) -> Option<Panels<f32>> {
        self.cache.is_empty().then(|| Panels::new(self.kernel, self.points, rows))
    }

    /// Adds Σ weight · K(row, target) to the score of each target. `None` stands for all targets.
    pub(super) fn add_to_scores(
        &self,
        weights: &[(u32, f64)],
        targets: Option<&Panels<f32>>,
        scores: &mut [f64],
        cx: &Context,
    ) -> Result<()> {
        let targets = targets.unwrap_or(&self.all);
        let width = if self.points.is_sparse() { 16 } else { self.points.width + 8 };
        for weights in weights.chunks((WORK_BETWEEN_CHECKS / (width * scores.len())).max(16)) {
            cx.check()?;
            self.admit(weights.iter().map(|&(row, _)| row));
            let sources: Vec<_> =
                weights.iter().map(|&(row, weight)| (self.points.get(row), weight, self.cached(row))).collect();
            let sums = targets.weighted_sums(&sources, rayon::current_num_threads() > 1);
            targets.rows.iter().zip(sums).for_each(|(&row, sum)| scores[row as usize] += sum);
        }
        Ok(())
    }

    /// Writes the kernel of `row` with each of `others`, which `panel` holds once it has been needed.
    pub(super) fn fill(&self, row: u32, others: &[u32], panel: &mut Option<Panel<f32>>, out: &mut [f32]) {
        // Picking scattered values from memory beats computing them only for wide rows.
        match self.cached(row).filter(|_| self.points.is_sparse() || self.points.width >= WIDE) {
            Some(cached) => out.iter_mut().zip(others).for_each(|(out, &other)| *out = cached[other as usize]),
            None => panel::fill(
                panel.get_or_insert_with(|| Panel::new(self.kernel, self.points, others)),
                self.points.get(row),
                out,
            ),
        }
    }

    fn cached(&self, row: u32) -> Option<&[f32]> {
        self.cache.get(row as usize)?.get().map(Vec::as_slice)
    }

    /// Computes and keeps those of `rows` that the cache lacks, as far as the budget goes.
    fn admit(&self, rows: impl Iterator<Item = u32>) {
        let lacking = rows.filter(|&row| self.cache.get(row as usize).is_some_and(|slot| slot.get().is_none()));
        let take_room =
            |_: &u32| self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1)).is_ok();
        let admitted: Vec<u32> = lacking.take_while(take_room).collect();
        admitted.par_chunks(16).for_each(|rows| {
            let points: Vec<_> = rows.iter().map(|&row| self.points.get(row)).collect();
            for (&row, values) in rows.iter().zip(self.all.kernel_rows(&points)) {
                // Another fold may have been quicker.
                if self.cache[row as usize].set(values).is_err() {
                    self.room.fetch_add(1, Ordering::Relaxed);
                }
            }
        });
    }
}
