//! Brant's test: fit each cut's question alone, and compare the slopes. It needs no likelihood of the whole, so it
//! holds under weights and groups too.

use super::covariance::{Covariance, Errors, clustered_meat, sampling_weights};
use super::density::distribution;
use super::design::{Block, in_parts};
use super::lanes::{Lane, add_products, lane};
use super::layout::Layout;
use super::likelihood::Likelihood;
use super::newton::{Fit, MOST_STEPS};
use crate::Result;
use crate::numeric::vectors::add_scaled;

pub(super) struct Brant {
    terms: Vec<usize>,
    /// One for each term, cut after cut.
    params: Vec<f64>,
    is_open: Vec<bool>,
    covariance: Covariance,
}

/// One cut's fit on the rows of a block.
struct Answers {
    below: Lane,
    above: Lane,
    /// What turns an answer's distance from its probability into a score.
    gain: Lane,
    score: Lane,
}

impl Brant {
    /// At the cuts above the `edges`, which are among those of `fit`.
    pub fn fit(likelihood: Likelihood<'_>, fit: &Fit, edges: &[usize], errors: &Errors) -> Result<Self> {
        let terms = fit.layout.terms();
        let (width, size) = (terms.len(), terms.len() * edges.len());
        let (mut fits, mut is_open, mut bread) = (Vec::new(), Vec::new(), vec![0.0; size * size]);
        for (cut, &edge) in edges.iter().enumerate() {
            let layout = Layout { edges: vec![edge], free: vec![0], shared: terms[1..].to_vec() };
            let start = layout.adopt(&fit.layout, &fit.params);
            let own = likelihood.maximise(layout, Some(start), MOST_STEPS)?;
            let inverse = own.cholesky.inverse();
            is_open.extend(likelihood.undetermined(&own, &inverse));
            for (row, values) in (cut * width..).zip(inverse.chunks(width)) {
                bread[row * size + cut * width..][..width].copy_from_slice(values);
            }
            fits.push(own);
        }
        let covariance = Covariance::sandwich(&bread, &meat(likelihood, &fits, &terms, errors)?);
        Ok(Self { terms, params: fits.into_iter().flat_map(|own| own.params).collect(), is_open, covariance })
    }

    /// The statistic and its degrees of freedom. A slope with no finite estimate at some cut is compared at the others.
    pub fn test(&self, terms: &[usize]) -> (Option<f64>, usize) {
        let mut contrasts = Vec::new();
        for at in terms.iter().filter_map(|term| self.terms.binary_search(term).ok()) {
            let known =
                Vec::from_iter((at..self.params.len()).step_by(self.terms.len()).filter(|&at| !self.is_open[at]));
            contrasts.extend(known.windows(2).map(|pair| vec![(pair[0], 1.0), (pair[1], -1.0)]));
        }
        (self.covariance.wald(&self.params, &contrasts).filter(|_| !contrasts.is_empty()), contrasts.len())
    }
}

/// The covariance of the scores of all the `fits`.
fn meat(likelihood: Likelihood<'_>, fits: &[Fit], terms: &[usize], errors: &Errors) -> Result<Vec<f64>> {
    let (design, width, size) = (likelihood.design, terms.len(), terms.len() * fits.len());
    let answers = |block: &Block<'_>| -> Vec<Answers> {
        let of_cut = |Fit { layout, params, .. }: &Fit| {
            let bound = layout.at_cut(0, params, &block.lanes, &layout.shared_part(params, &block.lanes));
            let [below, above, density, _] = distribution(likelihood.link, &bound);
            let gain = lane(|slot| density[slot] / (below[slot] * above[slot]));
            let score =
                lane(|slot| gain[slot] * if block.rank <= layout.edges[0] { above[slot] } else { -below[slot] });
            Answers { below, above, gain, score }
        };
        fits.iter().map(of_cut).collect()
    };
    if let Errors::Clustered(groups) = errors {
        let scores = |block: &Block<'_>| answers(block).into_iter().map(|answers| answers.score).collect();
        let scores: Vec<Vec<Lane>> = design.blocks.iter().map(scores).collect();
        return clustered_meat(groups, size, design.cx, |rows, sum| {
            for [at, slot] in rows.iter().map(|place| place.map(|index| index as usize)) {
                let block = &design.blocks[at];
                for (sums, score) in sum.chunks_mut(width).zip(&scores[at]) {
                    let score = block.weights[slot] * score[slot];
                    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += score * block.lanes[term][slot]);
                }
            }
        });
    }
    // Only the lower triangle of each pair of cuts, which is symmetric in itself.
    let add = |sum: &mut Vec<f64>, block: &Block<'_>| {
        let (answers, own) = (answers(block), sampling_weights(block));
        for (k, l) in (0..fits.len()).flat_map(|k| (0..=k).map(move |l| (k, l))) {
            let (a, b) = (&answers[k], &answers[l]);
            let covariances = match errors {
                Errors::Model => {
                    lane(|at| a.gain[at] * b.gain[at] * a.below[at].min(b.below[at]) * a.above[at].min(b.above[at]))
                }
                _ => lane(|at| own[at] * a.score[at] * b.score[at]),
            };
            let weights = lane(|slot| block.weights[slot] * covariances[slot]);
            for (at, &term) in terms.iter().enumerate() {
                add_products(
                    &weights,
                    &block.lanes,
                    term,
                    &terms[..=at],
                    &mut sum[(k * width + at) * size + l * width..],
                );
            }
        }
    };
    let mut sum = vec![0.0; size * size];
    in_parts(&design.blocks, design.cx, || vec![0.0; size * size], add)?
        .iter()
        .for_each(|part| add_scaled(&mut sum, 1.0, part));
    let entry = |at: usize| {
        let ([k, l], [i, j]) = ([at / size / width, at % size / width], [at / size % width, at % width]);
        sum[(k.max(l) * width + i.max(j)) * size + k.min(l) * width + i.min(j)]
    };
    Ok((0..size * size).map(entry).collect())
}
