//! Which parameter multiplies which term at which cut. The model, its tests and Brant's binary fits are all layouts
//! over one design.

use super::density::FAR;
use super::design::Block;
use super::lanes::{Lane, ZEROS, combine};
use crate::numeric::envelope::Envelope;

/// The parameters are the coefficients of `free` for one cut after another, and then those of `shared`. So the
/// information matrix is block tridiagonal, with a border.
#[derive(Clone)]
pub(super) struct Layout {
    /// For each cut, the highest rank below it.
    pub edges: Vec<usize>,
    /// The rising terms that have a coefficient at each cut, the constant first.
    pub free: Vec<usize>,
    /// The rising terms that have one for all cuts.
    pub shared: Vec<usize>,
}

impl Layout {
    pub fn cuts(&self) -> usize {
        self.edges.len()
    }

    pub fn first_shared(&self) -> usize {
        self.cuts() * self.free.len()
    }

    pub fn size(&self) -> usize {
        self.first_shared() + self.shared.len()
    }

    /// The cut above a rank, or the number of cuts.
    pub fn band(&self, rank: usize) -> usize {
        self.edges.partition_point(|&edge| edge < rank)
    }

    /// The cuts above and below a rank, where there are any.
    pub fn sides(&self, rank: usize) -> [Option<usize>; 2] {
        let band = self.band(rank);
        [(band < self.cuts()).then_some(band), band.checked_sub(1)]
    }

    pub fn index(&self, cut: usize, term: usize) -> Option<usize> {
        let free = self.free.binary_search(&term).map(|at| cut * self.free.len() + at);
        free.or_else(|_| self.shared.binary_search(&term).map(|at| self.first_shared() + at)).ok()
    }

    /// The cut and the term of each parameter. A shared one stands at the first cut.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let free = (0..self.cuts()).flat_map(|cut| self.free.iter().map(move |&term| (cut, term)));
        free.chain(self.shared.iter().map(|&term| (0, term)))
    }

    /// Every term, rising.
    pub fn terms(&self) -> Vec<usize> {
        let mut terms = [&self.free[..], &self.shared].concat();
        terms.sort_unstable();
        terms
    }

    pub fn without(&self, terms: &[usize]) -> Self {
        let kept = |own: &[usize]| own.iter().copied().filter(|term| !terms.contains(term)).collect();
        Self { edges: self.edges.clone(), free: kept(&self.free), shared: kept(&self.shared) }
    }

    /// The same terms, of which those that `is_free` picks have a coefficient at each cut.
    pub fn freeing(&self, is_free: impl Fn(usize) -> bool) -> Self {
        let (free, shared) = self.terms().into_iter().partition(|&term| term == 0 || is_free(term));
        Self { edges: self.edges.clone(), free, shared }
    }

    /// The model that `other` has with its `params`, as far as this layout can hold it. It has all of these cuts.
    pub fn adopt(&self, other: &Self, params: &[f64]) -> Vec<f64> {
        self.cells()
            .map(|(cut, term)| other.index(other.band(self.edges[cut]), term).map_or(0.0, |at| params[at]))
            .collect()
    }

    pub fn zeros(&self) -> Envelope {
        let of_cut = |cut: usize| std::iter::repeat_n(cut.saturating_sub(1) * self.free.len(), self.free.len());
        Envelope::zeros((0..self.cuts()).flat_map(of_cut).chain(self.shared.iter().map(|_| 0)).collect())
    }

    /// −xβ over the shared terms.
    pub fn shared_part(&self, params: &[f64], lanes: &[Lane]) -> Lane {
        let mut part = ZEROS;
        combine(&ZEROS, lanes, &self.shared, &params[self.first_shared()..], &mut part);
        part
    }

    /// θ − xβ at a cut.
    pub fn at_cut(&self, cut: usize, params: &[f64], lanes: &[Lane], shared_part: &Lane) -> Lane {
        let mut bound = ZEROS;
        combine(shared_part, lanes, &self.free, &params[cut * self.free.len()..], &mut bound);
        bound
    }

    /// θ − xβ above and below each row.
    pub fn bounds(&self, params: &[f64], block: &Block<'_>) -> [Lane; 2] {
        let mut lanes = [ZEROS; 3];
        self.write_bounds(params, block, &mut lanes);
        [lanes[0], lanes[1]]
    }

    /// The same in the first two of three lanes, without a copy.
    pub fn write_bounds(&self, params: &[f64], block: &Block<'_>, out: &mut [Lane]) {
        let (bounds, shared) = out.split_at_mut(2);
        combine(&ZEROS, &block.lanes, &self.shared, &params[self.first_shared()..], &mut shared[0]);
        for ((bound, cut), end) in bounds.iter_mut().zip(self.sides(block.rank)).zip([FAR, -FAR]) {
            match cut {
                Some(cut) => combine(&shared[0], &block.lanes, &self.free, &params[cut * self.free.len()..], bound),
                None => bound.fill(end),
            }
        }
    }

    /// The parameters that one row touches, rising, each with what it adds to the row's upper and lower bound.
    pub fn touched(&self, block: &Block<'_>, slot: usize, out: &mut Vec<(usize, [f64; 2])>) {
        let ([upper, lower], value) = (self.sides(block.rank), |term: &usize| block.lanes[*term][slot]);
        out.clear();
        if let Some(cut) = lower {
            out.extend((cut * self.free.len()..).zip(self.free.iter().map(|term| [0.0, value(term)])));
        }
        if let Some(cut) = upper {
            out.extend((cut * self.free.len()..).zip(self.free.iter().map(|term| [value(term), 0.0])));
        }
        out.extend((self.first_shared()..).zip(self.shared.iter().map(|term| [value(term); 2])));
    }
}
