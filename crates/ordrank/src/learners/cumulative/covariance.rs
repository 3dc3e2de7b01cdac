//! The covariance of the estimates: the inverse information, or a sandwich around the spread of the scores.

use super::density::Densities;
use super::design::{Block, in_parts};
use super::lanes::{Lane, lane};
use super::likelihood::{Likelihood, add_outer};
use super::mixed::Mixed;
use super::newton::Fit;
use crate::numeric::envelope::Envelope;
use crate::numeric::matrix::{Matrix, add_product, multiply};
use crate::numeric::vectors::add_scaled;
use crate::{Context, Result};

/// What is independent.
pub(super) enum Errors {
    /// Each case, or each subject of a random intercept; and the likelihood is a true one.
    Model,
    /// Each case, under sampling weights. This is HC0, as R's `sandwich` has it.
    Sandwich,
    /// Each group, given by the blocks and slots of its rows. The factor G/(G − 1) is that of R's `vcovCL`.
    Clustered(Vec<Vec<[u32; 2]>>),
}

pub(super) struct Covariance {
    size: usize,
    values: Vec<f64>,
}

impl Errors {
    pub fn groups(&self) -> Option<usize> {
        if let Self::Clustered(groups) = self { Some(groups.len()) } else { None }
    }
}

impl Covariance {
    pub fn new(values: Vec<f64>) -> Self {
        Self { size: values.len().isqrt(), values }
    }

    pub fn of_fixed(likelihood: Likelihood<'_>, fit: &Fit, inverse: Vec<f64>, errors: &Errors) -> Result<Self> {
        let (Fit { layout, params, .. }, design, size) = (fit, likelihood.design, fit.layout.size());
        let slopes = |block: &Block<'_>| -> [Lane; 2] {
            let ([upper, lower], mut at) = (layout.bounds(params, block), Densities::default());
            at.evaluate(likelihood.link, &upper, &lower);
            [lane(|slot| at.by_upper[slot]), lane(|slot| at.by_lower[slot])]
        };
        let meat = match errors {
            Errors::Model => return Ok(Self::new(inverse)),
            Errors::Sandwich => {
                let add = |sum: &mut Envelope, block: &Block<'_>| {
                    let ([upper, lower], own) = (slopes(block), sampling_weights(block));
                    let products =
                        |slot: usize| [upper[slot] * upper[slot], upper[slot] * lower[slot], lower[slot] * lower[slot]];
                    add_outer(layout, block, |slot| products(slot).map(|product| own[slot] * product), sum);
                };
                let (mut sum, mut meat) = (layout.zeros(), vec![0.0; size * size]);
                in_parts(&design.blocks, design.cx, || layout.zeros(), add)?.iter().for_each(|part| sum.add(part));
                sum.entries().for_each(|(a, b, value)| (meat[a * size + b], meat[b * size + a]) = (value, value));
                meat
            }
            Errors::Clustered(groups) => {
                let slopes: Vec<[Lane; 2]> = design.blocks.iter().map(slopes).collect();
                clustered_meat(groups, size, design.cx, |rows, score| {
                    let mut touched = Vec::new();
                    for [at, slot] in rows.iter().map(|place| place.map(|index| index as usize)) {
                        let (block, [upper, lower]) = (&design.blocks[at], &slopes[at]);
                        layout.touched(block, slot, &mut touched);
                        for &(param, [high, low]) in &touched {
                            score[param] += block.weights[slot] * (high * upper[slot] + low * lower[slot]);
                        }
                    }
                })?
            }
        };
        Ok(Self::sandwich(&inverse, &meat))
    }

    /// For groups that each hold whole subjects, given by their places in [`Mixed::subjects`].
    pub fn of_nested(mixed: &Mixed<'_>, fit: &Fit, inverse: &[f64], groups: &[Vec<usize>]) -> Result<Self> {
        let scores = mixed.scores(fit)?;
        let add =
            |subjects: &Vec<usize>, sum: &mut [f64]| subjects.iter().for_each(|&at| add_scaled(sum, 1.0, &scores[at]));
        Ok(Self::sandwich(inverse, &clustered_meat(groups, fit.params.len(), mixed.likelihood.design.cx, add)?))
    }

    pub fn sandwich(bread: &[f64], meat: &[f64]) -> Self {
        let (size, mut half, mut values) = (bread.len().isqrt(), Vec::new(), Vec::new());
        multiply(Matrix::new(bread, size, size), Matrix::new(meat, size, size), &mut half);
        multiply(Matrix::new(&half, size, size), Matrix::new(bread, size, size), &mut values);
        Self { size, values }
    }

    /// The covariance of two sums, each of some parameters with their factors.
    pub fn between(&self, one: &[(usize, f64)], other: &[(usize, f64)]) -> f64 {
        let with = |&(row, factor): &(usize, f64)| {
            factor * other.iter().map(|&(column, factor)| factor * self.values[row * self.size + column]).sum::<f64>()
        };
        one.iter().map(with).sum()
    }

    pub fn stderr(&self, sum: &[(usize, f64)]) -> f64 {
        self.between(sum, sum).sqrt()
    }

    /// Wald's statistic for all `contrasts` being zero, unless their covariance is singular.
    pub fn wald(&self, params: &[f64], contrasts: &[Vec<(usize, f64)>]) -> Option<f64> {
        let value = |contrast: &Vec<(usize, f64)>| contrast.iter().map(|&(at, factor)| factor * params[at]).sum();
        let values: Vec<f64> = contrasts.iter().map(value).collect();
        let cholesky = Envelope::full(values.len(), |a, b| self.between(&contrasts[a], &contrasts[b])).cholesky(1e-11);
        let statistic = cholesky.solve(&values).iter().zip(&values).map(|(a, b)| a * b).sum();
        cholesky.weak.is_empty().then_some(statistic)
    }
}

/// The weight of one case of each row.
pub(super) fn sampling_weights(block: &Block<'_>) -> Lane {
    lane(|slot| block.cases.get(slot).map_or(0.0, |case| case.weight / case.count))
}

/// G/(G − 1) Σ s sᵀ, where `add_score` writes the score s of a group over zeros.
pub(super) fn clustered_meat<G: Sync>(
    groups: &[G],
    size: usize,
    cx: &Context,
    add_score: impl Fn(&G, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let batches: Vec<&[G]> = groups.chunks(128).collect();
    let add = |sum: &mut Vec<f64>, batch: &&[G]| {
        let mut scores = vec![0.0; batch.len() * size];
        batch.iter().zip(scores.chunks_mut(size)).for_each(|(group, score)| add_score(group, score));
        let scores = Matrix::new(&scores, batch.len(), size);
        add_product(scores.transposed(), scores, sum);
    };
    let (mut meat, factor) = (vec![0.0; size * size], groups.len() as f64 / (groups.len() as f64 - 1.0));
    in_parts(&batches, cx, || vec![0.0; size * size], add)?.iter().for_each(|part| add_scaled(&mut meat, factor, part));
    Ok(meat)
}
