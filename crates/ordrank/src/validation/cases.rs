//! Writes out rows that count several cases, so that folds can deal out the cases.

use rand::distr::Distribution;
use rand_distr::Binomial;

use crate::Context;

/// Up to so many cases each get a row. More are drawn into about `SHARES` shares, which then count several.
const MOST_WRITTEN_OUT: f64 = 50_000.0;
const SHARES: usize = 10_000;
/// The random stream of the draw, apart from those of the folds and the learners.
const STREAM: u64 = u64::MAX - 1;

#[derive(Default)]
pub(crate) struct Cases {
    /// The table row that each is a case of.
    pub rows: Vec<u32>,
    /// If there are too many for a row each: how many cases each stands for, and the part of the split that it is in.
    pub shares: Option<(Vec<f64>, Vec<u16>)>,
}

impl Cases {
    /// The cases of the table's `rows`, for a split into `parts`.
    pub(crate) fn of(rows: &[u32], counts: &[f64], parts: usize, cx: &Context) -> Self {
        let count = |row: u32| counts[row as usize];
        if rows.iter().map(|&row| count(row)).sum::<f64>() <= MOST_WRITTEN_OUT.max(2.0 * rows.len() as f64) {
            let written = rows.iter().flat_map(|&row| std::iter::repeat_n(row, count(row) as usize));
            return Self { rows: written.collect(), shares: None };
        }
        // Each case picks its share at random. An even split would make the held-out rows a mirror of the others.
        let (each, mut rng) = (parts * (SHARES / (parts * rows.len())).max(1), cx.rng(STREAM));
        let (mut origins, mut sizes, mut assigned) = (Vec::new(), Vec::new(), Vec::new());
        for &row in rows {
            let mut left = count(row) as u64;
            for share in 0..each {
                let drawn = Binomial::new(left, 1.0 / (each - share) as f64).map_or(left, |draw| draw.sample(&mut rng));
                left -= drawn;
                if drawn > 0 {
                    origins.push(row);
                    sizes.push(drawn as f64);
                    assigned.push((share % parts) as u16);
                }
            }
        }
        Self { rows: origins, shares: Some((sizes, assigned)) }
    }
}
