//! The maxima of many models near a fitted one, for likelihood ratios.
//!
//! Each starts at the top of the fitted model's quadratic expansion, and goes on by BFGS from that information. All share
//! each pass over the rows, and none needs a Hessian of its own unless it is slow to arrive.

use super::layout::Layout;
use super::likelihood::{Expansion, Likelihood};
use super::mixed::Mixed;
use super::newton::{Ending, Fit, MOST_STEPS, SINGULAR, stepped};
use crate::Result;
use crate::numeric::envelope::{Cholesky, Envelope};
use crate::numeric::vectors::{add_scaled, dot};

const MOST_PASSES: usize = 8;
/// A wider model that needs more has no maximum.
const MOST_STEPS_IF_WIDER: usize = 15;

struct Climb<'a> {
    layout: &'a Layout,
    cholesky: Cholesky,
    /// Where it looks next.
    next: Vec<f64>,
    /// The best parameters so far, and what is known there.
    best: Option<(Vec<f64>, Expansion)>,
    /// Each step, with the fall of the gradient along it.
    history: Vec<[Vec<f64>; 2]>,
    /// What the last step promised.
    gain: Option<f64>,
    is_lost: bool,
    maximum: Option<f64>,
}

impl Likelihood<'_> {
    /// The highest log likelihood of each of `layouts`, if it has one. `wide` holds them all and that of `fit` too, and
    /// `at` is its expansion at that fit.
    pub fn maxima(&self, fit: &Fit, wide: &Layout, at: &Expansion, layouts: &[Layout]) -> Result<Vec<Option<f64>>> {
        let params = wide.adopt(&fit.layout, &fit.params);
        let begin = |layout| {
            let (next, cholesky) = restricted(&params, at, &places(wide, layout), Layout::zeros(layout));
            let is_lost = !cholesky.weak.is_empty();
            Climb { layout, cholesky, next, best: None, history: Vec::new(), gain: None, is_lost, maximum: None }
        };
        let mut climbs: Vec<Climb<'_>> = layouts.iter().map(begin).collect();
        for _ in 0..MOST_PASSES {
            let mut going = Vec::from_iter(climbs.iter_mut().filter(|climb| !climb.is_lost && climb.maximum.is_none()));
            if going.is_empty() {
                break;
            }
            let points = Vec::from_iter(going.iter().map(|climb| (climb.layout, &climb.next[..])));
            let found = self.at_points(&points, false)?;
            going.iter_mut().zip(found).for_each(|(climb, there)| climb.advance(there, fit.at.log_likelihood));
        }
        let finish = |Climb { layout, best, maximum, .. }: Climb<'_>| {
            if maximum.is_some() {
                return Ok(maximum);
            }
            let is_wider = layout.size() > fit.layout.size();
            let start = best.map(|best| best.0).or_else(|| is_wider.then(|| layout.adopt(&fit.layout, &fit.params)));
            let own = self.maximise(layout.clone(), start, if is_wider { MOST_STEPS_IF_WIDER } else { MOST_STEPS })?;
            Ok((own.ending == Ending::Converged).then_some(own.at.log_likelihood))
        };
        climbs.into_iter().map(finish).collect()
    }
}

impl Mixed<'_> {
    /// The highest log likelihood of a `layout` within that of `fit`.
    pub fn maximum(&self, fit: &Fit, layout: &Layout) -> Result<Option<f64>> {
        let places = [places(&fit.layout, layout), vec![Some(layout.size())]].concat();
        let (mut start, _) = restricted(&fit.params, &fit.at, &places, Envelope::zeros(vec![0; layout.size() + 1]));
        // The gradient is zero at σ = 0, whether or not the maximum is there.
        start[layout.size()] = start[layout.size()].abs().max(0.3);
        let own = self.maximise(layout.clone(), start)?;
        Ok((own.ending == Ending::Converged).then_some(own.at.log_likelihood))
    }
}

/// For each parameter of `wide`, the one of `narrow` that it equals. The others are zero.
fn places(wide: &Layout, narrow: &Layout) -> Vec<Option<usize>> {
    wide.cells().map(|(cut, term)| narrow.index(cut, term)).collect()
}

/// The top of the quadratic expansion `at` some `params`, within a narrower model, and the information there.
fn restricted(params: &[f64], at: &Expansion, places: &[Option<usize>], mut sum: Envelope) -> (Vec<f64>, Cholesky) {
    for (row, column, value) in at.information.entries() {
        if let (Some(a), Some(b)) = (places[row], places[column]) {
            *sum.entry(a, b) += if a == b && row != column { 2.0 * value } else { value };
        }
    }
    let mut goal = vec![0.0; sum.size()];
    for ((place, pull), slope) in places.iter().zip(at.information.times(params)).zip(&at.gradient) {
        place.iter().for_each(|&place| goal[place] += pull + slope);
    }
    let cholesky = sum.cholesky(SINGULAR);
    (cholesky.solve(&goal), cholesky)
}

impl Climb<'_> {
    /// Takes in what is found at `next`. The ratio to the `fitted` log likelihood gets six digits or more.
    fn advance(&mut self, there: Expansion, fitted: f64) {
        let least = self.best.as_ref().map_or(f64::MIN, |best| best.1.log_likelihood);
        self.is_lost = !(least..=0.0).contains(&there.log_likelihood);
        if self.is_lost {
            return;
        }
        if let Some((params, here)) = &self.best {
            self.history.push([stepped(&self.next, -1.0, params), stepped(&here.gradient, -1.0, &there.gradient)]);
        }
        let (mut step, mut shares) = (there.gradient.clone(), Vec::new());
        for [moved, fall] in self.history.iter().rev() {
            shares.push(dot(moved, &step) / dot(moved, fall));
            add_scaled(&mut step, -shares[shares.len() - 1], fall);
        }
        step = self.cholesky.solve(&step);
        for ([moved, fall], share) in self.history.iter().zip(shares.into_iter().rev()) {
            let length = share - dot(fall, &step) / dot(moved, fall);
            add_scaled(&mut step, length, moved);
        }
        let gain = 0.5 * dot(&step, &there.gradient);
        // The gain is off by as much as the Hessian is, which shows in how fast the gains shrink.
        let whole = (there.log_likelihood - fitted).abs();
        let error = gain * (3.0 * (gain / self.gain.replace(gain).unwrap_or(whole)).sqrt()).min(1.0);
        if (0.0..=3e-6 * whole + 1e-9).contains(&error) {
            self.maximum = Some(there.log_likelihood + gain);
        }
        let next = stepped(&self.next, 1.0, &step);
        self.best = Some((std::mem::replace(&mut self.next, next), there));
    }
}
