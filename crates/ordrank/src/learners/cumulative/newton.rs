//! Newton's method on the concave log likelihood, which ends by saying whether there is a maximum.

use super::layout::Layout;
use super::likelihood::{Expansion, Likelihood};
use crate::Result;
use crate::numeric::envelope::Cholesky;
use crate::numeric::vectors::{add_scaled, dot};

pub(super) const MOST_STEPS: usize = 200;
/// The information is singular where a pivot is this small beside its diagonal.
pub(super) const SINGULAR: f64 = 1e-14;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Converged,
    /// The likelihood has all but reached its bound, and some coefficients still grow.
    Separated,
    Stalled,
}

pub(super) struct Fit {
    pub layout: Layout,
    /// Those of the layout, and then the deviation of a random intercept.
    pub params: Vec<f64>,
    pub at: Expansion,
    pub cholesky: Cholesky,
    pub ending: Ending,
}

pub(super) fn stepped(params: &[f64], length: f64, step: &[f64]) -> Vec<f64> {
    let mut next = params.to_vec();
    add_scaled(&mut next, length, step);
    next
}

/// The first of ever shorter steps that reaches the log likelihood `least`.
pub(super) fn line_search(
    params: &[f64],
    step: &[f64],
    (least, most_halvings): (f64, i32),
    expand: impl Fn(&[f64]) -> Result<Expansion>,
) -> Result<Option<(Vec<f64>, Expansion)>> {
    for halvings in 0..most_halvings {
        let next = stepped(params, 0.5_f64.powi(halvings), step);
        let there = expand(&next)?;
        if there.log_likelihood >= least - 1e-12 * (1.0 + least.abs()) {
            return Ok(Some((next, there)));
        }
    }
    Ok(None)
}

impl Likelihood<'_> {
    /// On a long table, the first and longest steps are taken on some of the rows.
    pub fn maximise_from_scratch(&self, layout: Layout) -> Result<Fit> {
        const THINNING: usize = 16;
        let is_long = self.design.blocks.len() >= THINNING * (8 * (layout.cuts() + 1)).max(layout.size());
        let rough = is_long.then(|| Self { thinning: THINNING, ..*self }.maximise(layout.clone(), None, 12));
        let start = rough.transpose()?.filter(|fit| fit.ending == Ending::Converged).map(|fit| fit.params);
        self.maximise(layout, start, MOST_STEPS)
    }

    /// From `start`, if it gives every row some probability.
    pub fn maximise(&self, layout: Layout, start: Option<Vec<f64>>, most_steps: usize) -> Result<Fit> {
        let mut params = start.unwrap_or_else(|| self.start(&layout));
        let mut at = self.expand(&layout, &params)?;
        if !at.log_likelihood.is_finite() {
            params = self.start(&layout);
            at = self.expand(&layout, &params)?;
        }
        let (unit, mut flat_steps, mut steps) = (self.design.mean_weight(), 0, 0);
        loop {
            let cholesky = at.information.cholesky(SINGULAR);
            let step = cholesky.solve(&at.gradient);
            // Twice what is left to gain. Toward a maximum it shrinks quadratically, and the step with it; under
            // separation it shrinks by a constant factor, while the step stays long.
            let decrement = dot(&step, &at.gradient) / unit;
            flat_steps = if decrement < 1e-12 { flat_steps + 1 } else { 0 };
            let ending = if decrement < 1e-6 && !cholesky.weak.is_empty() {
                Ending::Separated
            } else if decrement < 1e-10 && self.movement(&layout, &step) < 1e-6 {
                add_scaled(&mut params, 1.0, &step);
                at.log_likelihood += 0.5 * decrement * unit;
                at.gradient.fill(0.0);
                Ending::Converged
            } else if flat_steps > 3 {
                Ending::Separated
            } else if steps < most_steps
                && let Some(next) =
                    line_search(&params, &step, (at.log_likelihood, 40), |next| self.expand(&layout, next))?
            {
                ((params, at), steps) = (next, steps + 1);
                continue;
            } else if flat_steps > 0 {
                Ending::Separated
            } else {
                Ending::Stalled
            };
            return Ok(Fit { layout, params, at, cholesky, ending });
        }
    }

    /// About the sum of the squares by which a step moves the rows' bounds.
    fn movement(&self, layout: &Layout, step: &[f64]) -> f64 {
        layout.cells().zip(step).map(|((_, term), change)| change * change * self.design.gram.diagonal(term)).sum()
    }

    /// For each parameter of a fit, whether the rows leave it open. `inverse` is that of its information.
    pub fn undetermined(&self, fit: &Fit, inverse: &[f64]) -> Vec<bool> {
        let size = fit.layout.size();
        let is_open = |(at, (_, term)): (usize, (usize, usize))| self.is_open(term, inverse[at * size + at]);
        let open: Vec<bool> = match fit.ending {
            Ending::Converged => return vec![false; size],
            Ending::Separated => fit.layout.cells().enumerate().map(is_open).collect(),
            Ending::Stalled => Vec::new(),
        };
        if open.contains(&true) { open } else { vec![true; size] }
    }

    /// Whether a variance is vast beside what the spread of its term would give.
    fn is_open(&self, term: usize, variance: f64) -> bool {
        !(0.0..1e6).contains(&(variance * self.design.mean_weight() * self.design.gram.diagonal(term)))
    }
}
