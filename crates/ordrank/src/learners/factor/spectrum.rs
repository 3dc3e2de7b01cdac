//! The leading singular vectors of the matrix of who rated what, by orthogonal iteration over the grid.

use multiversion::multiversion;
use rand::Rng;
use rayon::prelude::*;

use super::grid::{Grid, Rating, Stream};
use super::lanes::{self, LANES, Line};
use crate::numeric::matrix::{Matrix, add_product, multiply};
use crate::numeric::vectors::{add_scaled, dot};
use crate::{Context, Result};

/// The leading vectors settle within the first number of iterations, and the last ones need the second.
const ITERATIONS: [usize; 2] = [6, 16];
/// With more rows than this, chance hardly shows in the eigenvalues and iterations are dear.
const MOST_ROWS_REFINED: usize = 2_000_000;
/// One rating in so many is held out to test whether users' choices differ.
const HELD_OUT: usize = 8;
/// If this share of the leading directions recurs among those, all are trusted.
const RECURRING: f64 = 0.25;
/// The items whose vectors are multiplied at once.
const CHUNK: usize = 512;

/// Users and items are in the order of their seats, and those without rows are zero.
pub(super) struct Spectrum {
    /// A multiple of [`LANES`].
    pub width: usize,
    /// For each user, the sum of their items' vectors.
    pub users: Vec<Line>,
    /// Orthonormal columns, roughly by falling eigenvalue. Those beyond the rank of the matrix are zero.
    pub items: Vec<Line>,
    pub eigenvalues: Vec<f32>,
    /// What makes the mean rating's [`say`] one.
    pub unit: f32,
    /// How far the directions after the first, which is popularity, are more than chance: from 0 to 1.
    pub trust: f32,
}

/// How much each rating of a user with so many counts. The busiest would otherwise set the directions alone.
pub(super) fn say(unit: f32, ratings: f32) -> f32 {
    if ratings > 0.0 { unit / ratings.max(1.0).sqrt() } else { 0.0 }
}

impl Spectrum {
    /// Good enough for its leading vectors.
    pub fn rough(grid: &Grid, width: usize, cx: &Context) -> Result<Self> {
        Self::of(Pairs { grid, holds_out: false }, width, ITERATIONS[0], cx)
    }

    /// Good enough to recommend by.
    pub fn refined(grid: &Grid, width: usize, rows: usize, cx: &Context) -> Result<Self> {
        if rows > MOST_ROWS_REFINED {
            return Self::rough(grid, width, cx);
        }
        let trust = Self::of(Pairs { grid, holds_out: true }, LANES, ITERATIONS[0], cx)?.recurrence(grid) / RECURRING;
        let spectrum = Self::of(Pairs { grid, holds_out: false }, width, ITERATIONS[1], cx)?;
        Ok(Self { trust: trust.clamp(0.0, 1.0) as f32, ..spectrum })
    }

    /// The share of the second to fourth eigenvalues that the held-out ratings bear out, in a spectrum of one line.
    fn recurrence(&self, grid: &Grid) -> f64 {
        let mut recurring = 0.0;
        for (user_group, item_group) in (0..grid.groups.pow(2)).map(|at| (at / grid.groups, at % grid.groups)) {
            for rating in grid.block(user_group, item_group).iter().skip(HELD_OUT - 1).step_by(HELD_OUT) {
                let user = user_group * grid.users.seats + rating.user as usize;
                let products = self.users[user] * self.items[item_group * grid.items.seats + rating.item as usize];
                let say = say(self.unit, grid.users.occupants[user].1 as f32);
                recurring += f64::from(say * products.0[1..4].iter().sum::<f32>());
            }
        }
        (HELD_OUT - 1) as f64 * recurring / f64::from(self.eigenvalues[1..4].iter().sum::<f32>()).max(1e-9)
    }

    fn of(pairs: Pairs<'_>, width: usize, iterations: usize, cx: &Context) -> Result<Self> {
        let grid = pairs.grid;
        let (lines, counts) = (width / LANES, || grid.users.occupants.iter().map(|&(_, weight)| weight));
        let said: f64 = counts().map(|count| count * f64::from(say(1.0, count as f32))).sum();
        let unit = if said > 0.0 { (counts().sum::<f64>() / said) as f32 } else { 1.0 };
        let says: Vec<f32> = counts().map(|count| say(unit, count as f32)).collect();

        let mut users = vec![Line::default(); says.len() * lines];
        let mut items = vec![Line::default(); grid.items.occupants.len() * lines];
        let (mut rng, mut bytes) = (cx.rng(Stream::Spectrum.numbered(0)), vec![0; width]);
        for user in users.chunks_mut(lines) {
            rng.fill_bytes(&mut bytes);
            lanes::fill(user, bytes.iter().map(|&byte| f32::from(byte) / 128.0 - 1.0));
        }
        for _ in 0..iterations {
            let weigh = |(user, &say): (&mut [Line], &f32)| user.iter_mut().for_each(|line| *line = say * *line);
            users.par_chunks_mut(lines).zip(&says).for_each(weigh);
            pairs.sum_users(lines, &users, &mut items, cx)?;
            let unrated = items.chunks_mut(lines).zip(&grid.items.occupants).filter(|(_, occupant)| occupant.1 == 0.0);
            unrated.for_each(|(item, _)| item.fill(Line::default()));
            orthonormalise(lanes::values_mut(&mut items), width);
            pairs.sum_items(lines, &items, &mut users, cx)?;
        }
        let mut eigenvalues = vec![0.0; width];
        for (user, &say) in lanes::values_mut(&mut users).chunks_mut(width).zip(&says) {
            if say == 0.0 {
                user.fill(0.0);
            }
            eigenvalues.iter_mut().zip(&*user).for_each(|(sum, x)| *sum += f64::from(say * x * x));
        }
        let eigenvalues = eigenvalues.into_iter().map(|sum| sum as f32).collect();
        Ok(Self { width, users, items, eigenvalues, unit, trust: 1.0 })
    }
}

/// The matrix of who rated what.
#[derive(Clone, Copy)]
struct Pairs<'a> {
    grid: &'a Grid,
    /// Whether it lacks the last of every [`HELD_OUT`] ratings of a block.
    holds_out: bool,
}

impl Pairs<'_> {
    /// Makes each item the sum of its users. One group of users at a time stays in the cache.
    fn sum_users(self, lines: usize, users: &[Line], items: &mut [Line], cx: &Context) -> Result<()> {
        items.fill(Line::default());
        users.chunks(self.grid.users.seats * lines).enumerate().try_for_each(|(user_group, users)| {
            items.par_chunks_mut(self.grid.items.seats * lines).enumerate().for_each(|(item_group, items)| {
                self.runs(user_group, item_group).for_each(|ratings| add(ratings, lines, false, users, items));
            });
            cx.check()
        })
    }

    /// Makes each user the sum of their items.
    fn sum_items(self, lines: usize, items: &[Line], users: &mut [Line], cx: &Context) -> Result<()> {
        users.par_chunks_mut(self.grid.users.seats * lines).enumerate().try_for_each(|(user_group, users)| {
            users.fill(Line::default());
            for (item_group, items) in items.chunks(self.grid.items.seats * lines).enumerate() {
                self.runs(user_group, item_group).for_each(|ratings| add(ratings, lines, true, items, users));
            }
            cx.check()
        })
    }

    fn runs(&self, user_group: usize, item_group: usize) -> impl Iterator<Item = &[Rating]> {
        let length = if self.holds_out { HELD_OUT } else { usize::MAX };
        self.grid.block(user_group, item_group).chunks(length).map(move |run| &run[..run.len().min(length - 1)])
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add(ratings: &[Rating], lines: usize, to_users: bool, terms: &[Line], sums: &mut [Line]) {
    for rating in ratings {
        let (term, sum) = if to_users { (rating.item, rating.user) } else { (rating.user, rating.item) };
        let (term, sum) = (&terms[term as usize * lines..][..lines], &mut sums[sum as usize * lines..][..lines]);
        for (sum, &term) in sum.iter_mut().zip(term) {
            // Or else the compiler vectorises across the lines, with gathers.
            *sum = *sum + *std::hint::black_box(&term);
        }
    }
}

/// Gram–Schmidt on the columns, by way of their products with each other.
fn orthonormalise(rows: &mut [f32], width: usize) {
    let mut products = vec![0.0; width * width];
    for chunk in rows.chunks(CHUNK * width) {
        let exact: Vec<f64> = chunk.iter().map(|&value| value.into()).collect();
        let chunk = Matrix::new(&exact, exact.len() / width, width);
        add_product(chunk.transposed(), chunk, &mut products);
    }
    // Each new column as a mixture of the old ones.
    let mut mixtures: Vec<f64> = Vec::with_capacity(width * width);
    for (column, products) in products.chunks(width).enumerate() {
        let (mut mixture, mut rest) = (vec![0.0; width], products[column]);
        mixture[column] = 1.0;
        for earlier in mixtures.chunks(width) {
            let overlap = dot(earlier, products);
            add_scaled(&mut mixture, -overlap, earlier);
            rest -= overlap * overlap;
        }
        let length = if rest > 1e-8 * products[column] { rest.sqrt() } else { f64::INFINITY };
        mixtures.extend(mixture.iter().map(|share| share / length));
    }
    let (mixtures, mut mixed): (Vec<f32>, _) = (mixtures.into_iter().map(|share| share as f32).collect(), Vec::new());
    for chunk in rows.chunks_mut(CHUNK * width) {
        let old = Matrix::new(chunk, chunk.len() / width, width);
        multiply(old, Matrix::new(&mixtures, width, width).transposed(), &mut mixed);
        chunk.copy_from_slice(&mixed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_become_orthonormal_and_a_dependent_one_zero() {
        let row = |n: u16| [n % 7, n % 5 + 20, 2 * (n % 7) + n % 5 + 20, n % 11].map(f32::from);
        let mut rows: Vec<f32> = (0..1300).flat_map(row).collect();
        orthonormalise(&mut rows, 4);
        for (a, b) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            let product: f32 = rows.chunks(4).map(|row| row[a] * row[b]).sum();
            assert!((product - f32::from(a == b && a != 2)).abs() < 1e-4, "{a} and {b}: {product}");
        }
    }
}
