//! Weighted means and standard deviations of columns, for values of any size.

use crate::Extended;

#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    /// Exactly zero for a constant column.
    pub deviation: f64,
    pub has_missing: bool,
}

#[derive(Clone, Copy)]
struct Tally {
    low: f64,
    high: f64,
    stored_rows: usize,
    stored_weight: f64,
    missing_weight: f64,
    has_missing: bool,
}

pub(crate) fn of_columns(examples: &Extended<'_>) -> Vec<Moments> {
    let (features, rows) = (examples.features(), examples.rows());
    let total = examples.total_weight();
    let empty = Tally {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        stored_rows: 0,
        stored_weight: 0.0,
        missing_weight: 0.0,
        has_missing: false,
    };
    let mut tallies = vec![empty; features.width()];
    each_entry(examples, |column, value, weight| {
        let tally = &mut tallies[column];
        tally.stored_rows += 1;
        tally.stored_weight += weight;
        if value.is_nan() {
            tally.missing_weight += weight;
            tally.has_missing = true;
        } else {
            (tally.low, tally.high) = (tally.low.min(value), tally.high.max(value));
        }
    });
    for tally in tallies.iter_mut().filter(|tally| tally.stored_rows < rows) {
        (tally.low, tally.high) = (tally.low.min(0.0), tally.high.max(0.0));
    }

    // Sums run over values divided by a power of two near the largest, so that squares neither overflow nor vanish.
    let unit = |tally: &Tally| tally.low.abs().max(tally.high.abs()).log2().floor().clamp(-1000.0, 1000.0).exp2();
    let units: Vec<f64> = tallies.iter().map(unit).collect();
    let shrink: Vec<f64> = units.iter().map(|unit| unit.recip()).collect();
    let present = |column: usize| (total - tallies[column].missing_weight).max(f64::MIN_POSITIVE);
    let mut means = vec![0.0; features.width()];
    each_entry(examples, |j, value, weight| {
        means[j] += if value.is_nan() { 0.0 } else { weight * (value * shrink[j]) }
    });
    means.iter_mut().enumerate().for_each(|(column, sum)| *sum /= present(column));
    let mut squares = vec![0.0; features.width()];
    each_entry(examples, |j, value, weight| {
        squares[j] += if value.is_nan() { 0.0 } else { weight * (value * shrink[j] - means[j]).powi(2) };
    });

    let moments = |(column, tally): (usize, &Tally)| {
        let has_missing = tally.has_missing;
        if tally.low >= tally.high {
            return Moments {
                mean: if tally.low == tally.high { tally.low } else { 0.0 },
                deviation: 0.0,
                has_missing,
            };
        }
        let zeros =
            if tally.stored_rows < rows { (total - tally.stored_weight).max(0.0) * means[column].powi(2) } else { 0.0 };
        let deviation = ((squares[column] + zeros) / present(column)).sqrt() * units[column];
        Moments {
            mean: (means[column] * units[column]).clamp(tally.low, tally.high),
            deviation: deviation.min(f64::MAX),
            has_missing,
        }
    };
    tallies.iter().enumerate().map(moments).collect()
}

#[inline]
fn each_entry(examples: &Extended<'_>, mut visit: impl FnMut(usize, f64, f64)) {
    for row in 0..examples.rows() {
        let (values, weight) = (examples.features().row(row), examples.weight(row));
        match values.as_dense() {
            Some(dense) => dense.iter().enumerate().for_each(|(column, &value)| visit(column, value, weight)),
            None => values.entries().for_each(|(column, value)| visit(column, value, weight)),
        }
    }
}
