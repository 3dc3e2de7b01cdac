//! What an item's raters say of it, apart from their ratings.
//!
//! The penalty that holds back an item with few ratings pulls it toward a linear function of who rated it, and not toward
//! zero. That function is fitted to all items again after each epoch.

use serde::{Deserialize, Serialize};

use super::grid::Seating;
use super::lanes::{self, LANES, Line};
use super::records::{BIAS, SEEN};
use super::rules::{BIAS_PRIOR, BIAS_RATE, FACTOR_PRIOR, PACE};
use super::spectrum::Spectrum;
use crate::format::packed;
use crate::numeric::matrix::{Matrix, multiply};
use crate::numeric::solve_positive_definite;
use crate::numeric::vectors::add_scaled;

/// The choice factors that describe an item. The number of its ratings is one more term.
pub(super) const DESCRIBING: usize = 16;
const TERMS: usize = DESCRIBING + 1;
/// The factors' terms have a mean squared length of one together, and the logarithm of the ratings is multiplied by this.
const POPULARITY: f32 = 0.3;
const RIDGE: f64 = 3.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ItemPrior {
    scales: [f32; DESCRIBING],
    centres: [f32; TERMS],
    /// For each term, what a unit of it adds to the bias and the factors.
    #[serde(with = "packed")]
    pub effects: Vec<f32>,
}

impl ItemPrior {
    /// The bias and factors to expect of an item with these choice factors and so many ratings.
    pub fn mean(&self, choice_factors: &[f32], ratings: f32) -> Vec<f32> {
        let mut mean = vec![0.0; self.effects.len() / TERMS];
        for (term, effects) in self.terms(choice_factors, ratings).into_iter().zip(self.effects.chunks(mean.len())) {
            add_scaled(&mut mean, term, effects);
        }
        mean
    }

    pub fn fits(&self, factors: usize) -> bool {
        let mut values = self.scales.iter().chain(&self.centres).chain(&self.effects);
        self.effects.len() == TERMS * (1 + factors) && values.all(|value| value.is_finite())
    }

    fn terms(&self, choice_factors: &[f32], ratings: f32) -> [f32; TERMS] {
        let term = |at: usize| match self.scales.get(at) {
            Some(scale) => choice_factors[at] * scale / ratings.max(1.0).sqrt(),
            None => POPULARITY * ratings.ln_1p(),
        };
        std::array::from_fn(|at| term(at) - self.centres[at])
    }
}

/// An [`ItemPrior`] in training, where items are records in the order of their seats.
pub(super) struct PriorFit {
    prior: ItemPrior,
    ratings: Vec<f32>,
    terms: Vec<f32>,
    /// From the terms' products with the records to their effects.
    solver: Vec<f32>,
    /// For each term, a record.
    effects: Vec<f32>,
    means: Vec<f32>,
}

impl PriorFit {
    pub fn new(spectrum: &Spectrum, items: &Seating) -> Self {
        let ratings: Vec<f32> = items.occupants.iter().map(|&(_, weight)| weight as f32).collect();
        let all = || lanes::values(&spectrum.items).chunks(spectrum.width).zip(ratings.iter().copied());
        let rated = || all().filter(|&(_, ratings)| ratings > 0.0);
        let scales = std::array::from_fn(|at| spectrum.eigenvalues[at].sqrt());
        let mut prior = ItemPrior { scales, centres: [0.0; TERMS], effects: Vec::new() };
        let (count, mut sums, mut squares) = (rated().count().max(1) as f64, [0.0; TERMS], 0.0);
        for terms in rated().map(|(factors, ratings)| prior.terms(factors, ratings).map(f64::from)) {
            add_scaled(&mut sums, 1.0, &terms);
            squares += terms[..DESCRIBING].iter().map(|term| term * term).sum::<f64>();
        }
        let shrink = if squares > 0.0 { (count / squares).sqrt() as f32 } else { 0.0 };
        prior.scales = prior.scales.map(|scale| scale * shrink);
        prior.centres =
            std::array::from_fn(|at| (sums[at] / count) as f32 * if at < DESCRIBING { shrink } else { 1.0 });

        let of_item = |(factors, ratings)| if ratings > 0.0 { prior.terms(factors, ratings) } else { [0.0; TERMS] };
        let terms: Vec<f32> = all().flat_map(of_item).collect();
        Self { solver: ridge_inverse(&terms), prior, ratings, terms, effects: Vec::new(), means: Vec::new() }
    }

    /// Gives the items back what an epoch's penalties, which pull toward zero, took of their means. Then fits those anew.
    pub fn end_epoch(&mut self, records: &mut [Line], learning_rate: f32) {
        let (items, records) = (self.ratings.len(), lanes::values_mut(records));
        let (width, terms) = (records.len() / items, Matrix::new(&self.terms, items, TERMS));
        if !self.effects.is_empty() {
            multiply(terms, Matrix::new(&self.effects, TERMS, width), &mut self.means);
            for ((record, mean), ratings) in records.chunks_mut(width).zip(self.means.chunks(width)).zip(&self.ratings)
            {
                let (step, steps) = (learning_rate / (1.0 + PACE * record[SEEN]).sqrt(), ratings.max(1.0));
                let taken = |penalty: f32| -(steps * (-(step * penalty / steps).min(1.0)).ln_1p()).exp_m1();
                record[BIAS] += taken(BIAS_RATE * BIAS_PRIOR) * mean[BIAS];
                add_scaled(&mut record[LANES..], taken(FACTOR_PRIOR), &mean[LANES..]);
            }
        }
        let mut products = Vec::new();
        multiply(terms.transposed(), Matrix::new(records, items, width), &mut products);
        multiply(Matrix::new(&self.solver, TERMS, TERMS), Matrix::new(&products, TERMS, width), &mut self.effects);
    }

    /// After at least one epoch.
    pub fn prior(&self, factors: usize) -> ItemPrior {
        let records = self.effects.chunks(self.effects.len() / TERMS);
        let effects = records.flat_map(|record| [record[BIAS]].into_iter().chain(record[LANES..][..factors].to_vec()));
        ItemPrior { effects: effects.collect(), ..self.prior.clone() }
    }
}

/// (TᵀT + ridge)⁻¹ for the matrix T of the items' terms.
fn ridge_inverse(terms: &[f32]) -> Vec<f32> {
    let exact: Vec<f64> = terms.iter().map(|&term| term.into()).collect();
    let (terms, mut products) = (Matrix::new(&exact, exact.len() / TERMS, TERMS), Vec::new());
    multiply(terms.transposed(), terms, &mut products);
    products.iter_mut().step_by(TERMS + 1).for_each(|square| *square += RIDGE);
    let column = |at: usize| {
        let mut column: [f64; TERMS] = std::array::from_fn(|row| f64::from(row == at));
        let is_solved = solve_positive_definite(&mut products.clone(), &mut column);
        column.map(|value| if is_solved { value as f32 } else { 0.0 })
    };
    (0..TERMS).flat_map(column).collect()
}
