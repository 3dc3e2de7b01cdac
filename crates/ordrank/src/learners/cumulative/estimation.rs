//! The course of one fit: aliased terms out, the fixed effects, and then the random intercept.

use super::design::Design;
use super::formula::Formula;
use super::layout::Layout;
use super::likelihood::Likelihood;
use super::mixed::Mixed;
use super::newton::{Ending, Fit};
use super::sample::Sample;
use super::terms::Terms;
use crate::Result;
use crate::numeric::link::Link;

/// A term is aliased if the earlier ones leave no more than this share of its sum of squares.
const ALIASED: f64 = 1e-10;

pub(super) struct Estimation<'a> {
    pub likelihood: Likelihood<'a>,
    /// Each aliased term, with the earlier ones that it is made of.
    pub aliased: Vec<(usize, Vec<usize>)>,
    /// Without a random intercept.
    pub fixed: Fit,
    /// With it, if there is one and the other fit has converged.
    pub mixed: Option<(Mixed<'a>, Fit)>,
}

impl<'a> Estimation<'a> {
    pub fn new(
        sample: &Sample<'_>,
        terms: &Terms,
        design: &'a Design<'a>,
        formula: &Formula,
        link: Link,
    ) -> Result<Self> {
        let (likelihood, aliased) = (Likelihood { design, link, thinning: 1 }, aliased(design));
        let is_named =
            |columns: Vec<usize>| formula.nonparallel.iter().any(|named| named.is_empty() || *named == columns);
        let named = terms.effects.iter().filter(|effect| is_named(terms.columns_of(effect)));
        let free: Vec<usize> = named.flat_map(|effect| terms.beneath(effect)).collect();
        let all = Layout {
            edges: sample.ranks[..sample.ranks.len() - 1].to_vec(),
            free: vec![0],
            shared: (1..terms.width()).collect(),
        };
        let layout =
            all.without(&Vec::from_iter(aliased.iter().map(|found| found.0))).freeing(|term| free.contains(&term));
        let fixed = likelihood.maximise_from_scratch(layout)?;
        let subjects = sample.sampling.subjects.as_ref().filter(|_| fixed.ending == Ending::Converged);
        let with_intercept = |(_, codes): &(String, Vec<u32>)| {
            let mixed = Mixed { likelihood, subjects: design.members(codes) };
            let fit = mixed.maximise(fixed.layout.clone(), [&fixed.params[..], &[0.7]].concat())?;
            Ok((mixed, fit))
        };
        let mixed = subjects.map(with_intercept).transpose()?;
        Ok(Self { likelihood, aliased, fixed, mixed })
    }

    pub fn fit(&self) -> &Fit {
        self.mixed.as_ref().map_or(&self.fixed, |(_, fit)| fit)
    }

    /// The number of rows at which the curves of two cuts have changed places.
    pub fn crossed_rows(&self) -> usize {
        let Fit { layout, params, .. } = self.fit();
        let blocks = self.likelihood.design.blocks.iter().filter(|_| layout.free.len() > 1);
        let count = blocks.map(|block| {
            let shared = layout.shared_part(params, &block.lanes);
            let bounds =
                Vec::from_iter((0..layout.cuts()).map(|cut| layout.at_cut(cut, params, &block.lanes, &shared)));
            (0..block.cases.len()).filter(|&slot| !bounds.is_sorted_by_key(|bound| bound[slot])).count()
        });
        count.sum()
    }

    /// Whether slopes have run through each other. A rank that some level lacks then has a probability below zero, at
    /// no cost to the likelihood, and the fit is of no use even for prediction.
    pub fn has_run_off(&self) -> bool {
        self.fixed.ending != Ending::Converged && self.crossed_rows() > 0
    }
}

fn aliased(design: &Design<'_>) -> Vec<(usize, Vec<usize>)> {
    let (cholesky, size) = (design.gram.cholesky(ALIASED), |term: usize| design.gram.diagonal(term).sqrt());
    let parts = |&term: &usize| {
        let factors = cholesky.combination(term).into_iter().enumerate().skip(1);
        let matters = |&(other, factor): &(usize, f64)| {
            factor.abs() * size(other) > 1e-4 * size(term) && cholesky.weak.binary_search(&other).is_err()
        };
        (term, factors.filter(matters).map(|(other, _)| other).collect())
    };
    cholesky.weak.iter().map(parts).collect()
}
