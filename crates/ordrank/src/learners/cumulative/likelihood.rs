//! The log likelihood of independent rows, with its gradient and the observed information.

use multiversion::multiversion;

use super::density::Densities;
use super::design::{Block, Design, in_parts};
use super::lanes::{Lane, Lanes, ROWS, add_dots, add_products, lane};
use super::layout::Layout;
use crate::Result;
use crate::numeric::envelope::Envelope;
use crate::numeric::link::Link;
use crate::numeric::vectors::add_scaled;

#[derive(Clone)]
pub(super) struct Expansion {
    /// Not finite if some row has no probability.
    pub log_likelihood: f64,
    pub gradient: Vec<f64>,
    /// Minus the Hessian; empty unless it was asked for.
    pub information: Envelope,
}

impl Expansion {
    pub fn zeros(size: usize, information: Envelope) -> Self {
        Self { log_likelihood: 0.0, gradient: vec![0.0; size], information }
    }

    pub fn add(&mut self, other: &Self) {
        self.log_likelihood += other.log_likelihood;
        add_scaled(&mut self.gradient, 1.0, &other.gradient);
        self.information.add(&other.information);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Likelihood<'a> {
    pub design: &'a Design<'a>,
    pub link: Link,
    /// One block in so many is used.
    pub thinning: usize,
}

impl Likelihood<'_> {
    pub fn expand(&self, layout: &Layout, params: &[f64]) -> Result<Expansion> {
        Ok(self.at_points(&[(layout, params)], true)?.swap_remove(0))
    }

    /// Several models in one pass, so that each block comes from memory once.
    pub fn at_points(&self, points: &[(&Layout, &[f64])], with_information: bool) -> Result<Vec<Expansion>> {
        let zero = |(layout, _): &(&Layout, &[f64])| {
            Expansion::zeros(layout.size(), if with_information { layout.zeros() } else { Envelope::zeros(Vec::new()) })
        };
        let zeros = || (points.iter().map(zero).collect::<Vec<_>>(), Densities::default(), Lanes::zeros(3));
        let blocks: Vec<&Block<'_>> = self.design.blocks.iter().step_by(self.thinning).collect();
        let parts = in_parts(&blocks, self.design.cx, zeros, |(sums, at, scratch), block| {
            for (&(layout, params), sum) in points.iter().zip(sums) {
                layout.write_bounds(params, block, scratch);
                match layout.free.len() {
                    1 => at.evaluate_parallel(self.link, &scratch[0], &scratch[1]),
                    _ => at.evaluate(self.link, &scratch[0], &scratch[1]),
                }
                add_gradient(layout, block, at, scratch, sum);
                if with_information {
                    add_outer(layout, block, |slot| at.information(slot), &mut sum.information);
                }
            }
        })?;
        let mut sums = zeros().0;
        parts.iter().for_each(|(part, ..)| sums.iter_mut().zip(part).for_each(|(sum, part)| sum.add(part)));
        Ok(sums)
    }

    /// The parameters that fit the share of each rank, with no effect of any column. The thresholds need only rise.
    pub fn start(&self, layout: &Layout) -> Vec<f64> {
        let (totals, mut params) = (&self.design.totals, vec![0.0; layout.size()]);
        for (cut, &edge) in layout.edges.iter().enumerate() {
            let [below, above] = [&totals[..=edge], &totals[edge + 1..]].map(|side| side.iter().sum::<f64>());
            params[cut * layout.free.len()] = match self.link {
                Link::Logit => (below / above).ln(),
                Link::Probit => 0.6 * (below / above).ln(),
                Link::Cloglog => (below / above).ln_1p().ln(),
                Link::Loglog => -(above / below).ln_1p().ln(),
            };
        }
        params
    }
}

/// Adds the log likelihood too.
fn add_gradient(layout: &Layout, block: &Block<'_>, at: &Densities, scratch: &mut [Lane], sum: &mut Expansion) {
    let [upper, lower, both] = scratch else { return };
    weigh(&block.weights, at, upper, lower, both);
    add_dots(both, &block.lanes, &layout.shared, &mut sum.gradient[layout.first_shared()..]);
    for (cut, slopes) in layout.sides(block.rank).into_iter().zip([upper, lower]) {
        if let Some(cut) = cut {
            add_dots(slopes, &block.lanes, &layout.free, &mut sum.gradient[cut * layout.free.len()..]);
        }
    }
    add_dots(&block.weights, at.log.as_chunks().0, &[0], std::slice::from_mut(&mut sum.log_likelihood));
}

#[multiversion(targets("x86_64+avx2"))]
fn weigh(weights: &Lane, at: &Densities, upper: &mut Lane, lower: &mut Lane, both: &mut Lane) {
    let (by_upper, by_lower) = (&at.by_upper[..ROWS], &at.by_lower[..ROWS]);
    for slot in 0..ROWS {
        (upper[slot], lower[slot]) = (weights[slot] * by_upper[slot], weights[slot] * by_lower[slot]);
        both[slot] = upper[slot] + lower[slot];
    }
}

/// Adds the weighted sum of Jᵀ M J over a block's rows. J has the slopes of a row's two bounds along the parameters,
/// and `of_slot` gives the symmetric M as in [`Densities::information`].
pub(super) fn add_outer(layout: &Layout, block: &Block<'_>, of_slot: impl Fn(usize) -> [f64; 3], sum: &mut Envelope) {
    let (Layout { free, shared, .. }, lanes, first) = (layout, &block.lanes[..], layout.first_shared());
    let mut entries = [block.weights; 3];
    for slot in 0..ROWS {
        entries.iter_mut().zip(of_slot(slot)).for_each(|(entries, entry)| entries[slot] *= entry);
    }
    let [upper, both, lower] = &entries;
    let plus = |a: &Lane, b: &Lane| lane(|slot| a[slot] + b[slot]);
    let with_shared = [plus(upper, both), plus(lower, both)];
    let whole = plus(&with_shared[0], &with_shared[1]);
    for (at, &term) in shared.iter().enumerate() {
        add_products(&whole, lanes, term, &shared[..=at], sum.run_mut(first + at, first));
    }
    let (sides, mut border) = (layout.sides(block.rank), vec![0.0; shared.len()]);
    for (side, cut) in sides.into_iter().enumerate() {
        let Some(start) = cut.map(|cut| cut * free.len()) else { continue };
        for (at, &term) in free.iter().enumerate() {
            add_products([upper, lower][side], lanes, term, &free[..=at], sum.run_mut(start + at, start));
            if let (0, Some(below)) = (side, sides[1]) {
                add_products(both, lanes, term, free, sum.run_mut(start + at, below * free.len()));
            }
            border.fill(0.0);
            add_products(&with_shared[side], lanes, term, shared, &mut border);
            border.iter().enumerate().for_each(|(other, value)| *sum.entry(first + other, start + at) += value);
        }
    }
}
