//! The leading singular vectors of the matrix of who rated what, by orthogonal iteration over the grid.

use multiversion::multiversion;
use rand::Rng;
use rayon::prelude::*;

use super::grid::{Grid, Rating, Stream};
use super::lanes::{self, LANES, Line};
use crate::numeric::matrix::{Matrix, add_product, multiply};
use crate::numeric::vectors::{add_scaled, dot};
use crate::{Context, Result};

const ITERATIONS: usize = 6;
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
}

/// How much each rating of a user with so many counts. The busiest would otherwise set the directions alone.
pub(super) fn say(unit: f32, ratings: f32) -> f32 {
    if ratings > 0.0 { unit / ratings.max(1.0).sqrt() } else { 0.0 }
}

impl Spectrum {
    pub fn new(grid: &Grid, width: usize, cx: &Context) -> Result<Self> {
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
        for _ in 0..ITERATIONS {
            let weigh = |(user, &say): (&mut [Line], &f32)| user.iter_mut().for_each(|line| *line = say * *line);
            users.par_chunks_mut(lines).zip(&says).for_each(weigh);
            sum_users(grid, lines, &users, &mut items, cx)?;
            let unrated = items.chunks_mut(lines).zip(&grid.items.occupants).filter(|(_, occupant)| occupant.1 == 0.0);
            unrated.for_each(|(item, _)| item.fill(Line::default()));
            orthonormalise(lanes::values_mut(&mut items), width);
            sum_items(grid, lines, &items, &mut users, cx)?;
        }
        let mut eigenvalues = vec![0.0; width];
        for (user, &say) in lanes::values_mut(&mut users).chunks_mut(width).zip(&says) {
            if say == 0.0 {
                user.fill(0.0);
            }
            eigenvalues.iter_mut().zip(&*user).for_each(|(sum, x)| *sum += f64::from(say * x * x));
        }
        Ok(Self { width, users, items, eigenvalues: eigenvalues.into_iter().map(|sum| sum as f32).collect(), unit })
    }
}

/// Makes each item the sum of its users. One group of users at a time stays in the cache.
fn sum_users(grid: &Grid, lines: usize, users: &[Line], items: &mut [Line], cx: &Context) -> Result<()> {
    items.fill(Line::default());
    users.chunks(grid.users.seats * lines).enumerate().try_for_each(|(user_group, users)| {
        let groups = items.par_chunks_mut(grid.items.seats * lines).enumerate();
        groups.for_each(|(item_group, items)| add(grid.block(user_group, item_group), lines, false, users, items));
        cx.check()
    })
}

/// Makes each user the sum of their items.
fn sum_items(grid: &Grid, lines: usize, items: &[Line], users: &mut [Line], cx: &Context) -> Result<()> {
    users.par_chunks_mut(grid.users.seats * lines).enumerate().try_for_each(|(user_group, users)| {
        users.fill(Line::default());
        let groups = items.chunks(grid.items.seats * lines).enumerate();
        groups.for_each(|(item_group, items)| add(grid.block(user_group, item_group), lines, true, items, users));
        cx.check()
    })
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
