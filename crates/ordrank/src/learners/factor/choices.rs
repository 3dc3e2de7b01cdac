//! How likely a user is to choose an item at all: a ridge regression of low rank on who rated what.
//!
//! A user's choice factors are the plain sum of their items', so further ratings add to them exactly.

use serde::{Deserialize, Serialize};

use super::grid::{Grid, Seating};
use super::item_prior::{DESCRIBING, ItemPrior};
use super::lanes;
use super::spectrum::{Spectrum, say};
use crate::Extended;
use crate::format::packed;
use crate::numeric::spread;
use crate::numeric::vectors::{add_scaled, dot};

/// The regression's penalty, in ratings.
const RIDGE: f32 = 30.0;
/// The share of choices that follow popularity alone, so that no item is impossible.
const BY_CHANCE: f32 = 0.02;
/// The rows that settle which ratings are high.
const SAMPLE: usize = 100_000;

/// Users and items are in the order of their codes, and the unknown one after them is zero.
#[derive(Serialize, Deserialize)]
pub(super) struct Choices {
    #[serde(with = "packed")]
    pub users: Vec<f32>,
    #[serde(with = "packed")]
    pub items: Vec<f32>,
    #[serde(with = "packed")]
    eigenvalues: Vec<f32>,
    unit: f32,
    pub trust: f32,
    /// The summed weight of the training rows.
    total: f32,
    /// The cut above which a rating is high: the nearest to halving the training rows.
    pub liked: usize,
    pub prior: ItemPrior,
}

impl Choices {
    pub fn new(spectrum: Spectrum, prior: ItemPrior, grid: &Grid, examples: &Extended<'_>) -> Self {
        let Spectrum { width, users, items, eigenvalues, unit, trust } = spectrum;
        let by_code = |seated: &[f32], seating: &Seating| {
            let mut table = Vec::with_capacity(seating.places.len() * width);
            (0..seating.places.len()).for_each(|code| table.extend(&seated[seating.position(code) * width..][..width]));
            table
        };
        let (users, items) = (by_code(lanes::values(&users), &grid.users), by_code(lanes::values(&items), &grid.items));
        let total = grid.items.occupants.iter().map(|&(_, weight)| weight).sum::<f64>().max(1.0) as f32;
        Self { users, items, eigenvalues, unit, trust, total, liked: middle_cut(examples), prior }
    }

    pub fn width(&self) -> usize {
        self.eigenvalues.len()
    }

    pub fn user(&self, code: usize) -> &[f32] {
        &self.users[code * self.width()..][..self.width()]
    }

    pub fn item(&self, code: usize) -> &[f32] {
        &self.items[code * self.width()..][..self.width()]
    }

    /// Adds to an item's factors what it means that a user with these factors and so many ratings chose it.
    pub fn add_rater(&self, item: &mut [f32], user: &[f32], ratings: f32) {
        let terms = user.iter().zip(&self.eigenvalues).map(|(x, &e)| if e > 1e-3 { x / e } else { 0.0 });
        add_scaled(item, say(self.unit, ratings), &terms.collect::<Vec<_>>());
    }

    /// Numbers in proportion to the chance that a user with these factors and so many ratings chooses each item.
    pub fn chances(&self, user: &[f32], ratings: f32, item_ratings: &[f32]) -> impl Iterator<Item = f32> {
        let user: Vec<f32> = user.iter().zip(self.shrinkage(RIDGE)).map(|(x, kept)| x * kept).collect();
        let for_each_rating = BY_CHANCE * (ratings + 1.0) / self.total;
        let items = self.items.chunks(self.width()).zip(item_ratings);
        items.map(move |(item, ratings)| dot(&user, item).max(0.0) + for_each_rating * ratings)
    }

    /// What a regression with this penalty leaves of each direction. The weakest is taken for noise.
    pub fn shrinkage(&self, ridge: f32) -> impl Iterator<Item = f32> {
        let noise = self.eigenvalues.iter().copied().fold(f32::INFINITY, f32::min);
        let trust = std::iter::once(1.0).chain(std::iter::repeat(self.trust));
        self.eigenvalues.iter().zip(trust).map(move |(size, trust)| trust * (size - noise) / (size + ridge))
    }

    /// Whether what was loaded has room for so many users and items, the unknown ones included.
    pub fn fits(&self, [users, items]: [usize; 2], factors: usize, cuts: usize) -> bool {
        let sized = [self.users.len(), self.items.len()] == [users * self.width(), items * self.width()];
        let finite = |table: &[f32]| table.iter().fold(true, |all, value| all & value.is_finite());
        let mut positive = self.eigenvalues.iter().chain([&self.unit, &self.trust, &self.total]);
        let sound = finite(&self.users) && finite(&self.items) && positive.all(|x| (0.0..f32::MAX).contains(x));
        sized && sound && self.width() >= DESCRIBING && self.liked < cuts && self.prior.fits(factors)
    }
}

fn middle_cut(examples: &Extended<'_>) -> usize {
    let mut totals = vec![0.0; examples.cuts() + 1];
    for row in spread(examples.rows().min(SAMPLE), examples.rows()) {
        totals[examples.rank(row)] += examples.frequency(row);
    }
    let imbalance = |k: usize| (totals[..=k].iter().sum::<f64>() - totals[k + 1..].iter().sum::<f64>()).abs();
    let cuts = (0..examples.cuts()).rev().map(|k| (imbalance(k), k));
    cuts.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, k)| k)
}
