//! Whether the labels of pairs of rows agree more than those of strangers do.

use super::Labelled;

/// The standard errors by which an agreement must exceed chance.
pub(super) const SIGNIFICANT: f64 = 3.0;

/// The distance between the labels of two rows that are drawn at random.
pub(super) struct Chance<'a> {
    rows: Labelled<'a>,
    pub mean: f64,
    deviation: f64,
}

impl<'a> Chance<'a> {
    pub(super) fn of(rows: Labelled<'a>) -> Self {
        let shares = rows.shares();
        let moment = |power: i32| -> f64 {
            let from = |(a, p): (usize, &f64)| -> f64 {
                shares.iter().enumerate().map(|(b, q)| p * q * (a.abs_diff(b) as f64).powi(power)).sum()
            };
            shares.iter().enumerate().map(from).sum()
        };
        let mean = moment(1);
        Self { rows, mean, deviation: (moment(2) - mean * mean).max(0.0).sqrt() }
    }

    pub(super) fn mean_distance(&self, pairs: &[[usize; 2]]) -> f64 {
        let distance = |&[a, b]: &[usize; 2]| f64::from(self.rows.rank(a).abs_diff(self.rows.rank(b)));
        pairs.iter().map(distance).sum::<f64>() / pairs.len().max(1) as f64
    }

    /// By how many standard errors the labels of `pairs` are closer than `expected`.
    pub(super) fn significance(&self, expected: f64, pairs: &[[usize; 2]]) -> f64 {
        (expected - self.mean_distance(pairs)) * (pairs.len() as f64).sqrt() / self.deviation.max(f64::MIN_POSITIVE)
    }

    /// Whether `pairs`, which this `share` of the rows are in, lie so far below the distance of `strangers` as to
    /// flatter a held-out cost.
    pub(super) fn agree_beyond(&self, strangers: f64, pairs: &[[usize; 2]], share: f64) -> bool {
        let own = self.mean_distance(pairs);
        // The fewer rows repeat, the more they must agree to flatter anything.
        own <= (1.0 - (0.04 / share).max(0.2)) * strangers
            && strangers - own >= 0.15 * self.mean
            && self.significance(strangers, pairs) > SIGNIFICANT
    }
}
