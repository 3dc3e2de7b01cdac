//! The design matrix, in blocks of rows of one rank. All rows of a block touch the same two thresholds, so the work
//! does not grow with the number of ranks.

use rayon::prelude::*;

use super::lanes::{Lane, Lanes, ROWS, add_dots, add_products, lane};
use super::sample::{Case, Sample};
use super::terms::Terms;
use crate::numeric::envelope::Envelope;
use crate::numeric::vectors::add_scaled;
use crate::{Context, Error, Result};

/// Sums are made in so many parts on any number of threads, and added in order.
const PARTS: usize = 16;

pub(super) struct Block<'a> {
    pub cases: &'a [Case],
    pub rank: usize,
    /// Zero in the slots beyond the cases.
    pub weights: Lane,
    /// One for each term.
    pub lanes: Lanes,
}

pub(super) struct Design<'a> {
    pub blocks: Vec<Block<'a>>,
    /// XᵀX, in which each row counts once.
    pub gram: Envelope,
    /// The weighted mean of each term.
    pub means: Vec<f64>,
    /// The summed weight of each rank.
    pub totals: Vec<f64>,
    pub rows: usize,
    pub cx: &'a Context,
}

impl<'a> Design<'a> {
    pub fn new(sample: &'a Sample<'_>, terms: &Terms, ranks: usize, cx: &'a Context) -> Result<Self> {
        let width = terms.width();
        let all: Vec<usize> = (0..width).collect();
        let runs: Vec<&[Case]> =
            sample.cases.chunk_by(|a, b| a.rank == b.rank).flat_map(|run| run.chunks(ROWS)).collect();
        let zeros = || (Vec::new(), Envelope::zeros(vec![0; width]), vec![0.0; width]);
        let parts = in_parts(&runs, cx, zeros, |(blocks, gram, sums), &cases| {
            let rows: Vec<usize> = cases.iter().map(|case| case.row as usize).collect();
            let lanes = terms.standardised(terms.raw(sample.x, &rows));
            let weights = lane(|slot| cases.get(slot).map_or(0.0, |case| case.weight));
            let ones = lane(|slot| f64::from(slot < cases.len()));
            (0..width).for_each(|term| add_products(&ones, &lanes, term, &all[..=term], gram.run_mut(term, 0)));
            add_dots(&weights, &lanes, &all, sums);
            blocks.push(Block { cases, rank: usize::from(cases[0].rank), weights, lanes });
        })?;
        let (mut blocks, mut gram, mut sums) = zeros();
        for (own_blocks, own_gram, own_sums) in parts {
            blocks.extend(own_blocks);
            gram.add(&own_gram);
            add_scaled(&mut sums, 1.0, &own_sums);
        }
        if let Some(term) = (0..width).find(|&term| !(0.0..1e200).contains(&gram.diagonal(term))) {
            let name = &terms.names(sample.x.schema())[term];
            return Err(Error::input(format!("{name:?} has values too large to work with; correct or rescale them")));
        }
        let mut totals = vec![0.0; ranks];
        sample.cases.iter().for_each(|case| totals[usize::from(case.rank)] += case.weight);
        let means = sums.iter().map(|sum| sum / sums[0]).collect();
        Ok(Self { blocks, gram, means, totals, rows: sample.cases.len(), cx })
    }

    pub fn mean_weight(&self) -> f64 {
        self.totals.iter().sum::<f64>() / self.rows as f64
    }

    /// The block and the slot of each row of each group. `codes` follow the user's rows.
    pub fn members(&self, codes: &[u32]) -> Vec<Vec<[u32; 2]>> {
        let mut members = Vec::new();
        for (at, block) in self.blocks.iter().enumerate() {
            for (slot, case) in block.cases.iter().enumerate() {
                let code = codes[case.origin as usize] as usize;
                members.resize(members.len().max(code + 1), Vec::new());
                members[code].push([at as u32, slot as u32]);
            }
        }
        members.retain(|rows| !rows.is_empty());
        members
    }
}

/// Adds each of `items` to the sum of its part.
pub(super) fn in_parts<'i, I: Sync, S: Send>(
    items: &'i [I],
    cx: &Context,
    zero: impl Fn() -> S + Sync,
    add: impl Fn(&mut S, &'i I) + Sync,
) -> Result<Vec<S>> {
    const LEAST: usize = 16;
    let sum = |part: &'i [I]| {
        let mut sum = zero();
        part.iter().try_for_each(|item| cx.check().map(|()| add(&mut sum, item)))?;
        Ok(sum)
    };
    items.par_chunks(items.len().div_ceil(PARTS).max(LEAST)).map(sum).collect()
}
