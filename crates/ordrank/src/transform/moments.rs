//! Weighted means and standard deviations of columns, for values of any size.

use std::array::from_fn;

use multiversion::multiversion;

use crate::Extended;

#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    /// Exactly zero for a constant column.
    pub deviation: f64,
    pub has_missing: bool,
}

const LANES: usize = 4;

pub(crate) fn of_columns(examples: &Extended<'_>) -> Vec<Moments> {
    let (rows, total) = (examples.rows() as f64, examples.total_weight());
    let empty = vec![[f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0, 0.0, 0.0]; examples.features().width()];
    let mut tallies =
        fold_columns(examples, empty, |[low, high, stored, weights, gaps, gap_weights], value, weight| {
            let (low, high) = (if value < low { value } else { low }, if value > high { value } else { high });
            let gap = if value.is_nan() { 1.0 } else { 0.0 };
            [low, high, stored + 1.0, weights + weight, gaps + gap, gap_weights + gap * weight]
        });
    for [low, high, ..] in tallies.iter_mut().filter(|[_, _, stored, ..]| *stored < rows) {
        (*low, *high) = (low.min(0.0), high.max(0.0));
    }

    // Sums run over values divided by a power of two near the largest, so that squares neither overflow nor vanish.
    let shrink =
        |&[low, high, ..]: &[f64; 6]| (-low.abs().max(high.abs()).log2().floor().clamp(-1000.0, 1000.0)).exp2();
    let present = |[.., gap_weights]: &[f64; 6]| (total - gap_weights).max(f64::MIN_POSITIVE);
    let sums = tallies.iter().map(|tally| [shrink(tally), 0.0]).collect();
    let sums = fold_columns(examples, sums, |[shrink, sum], value, weight| {
        [shrink, sum + if value.is_nan() { 0.0 } else { weight * (value * shrink) }]
    });
    let squares =
        sums.iter().zip(&tallies).map(|(&[shrink, sum], tally)| [shrink, sum / present(tally), 0.0]).collect();
    let squares = fold_columns(examples, squares, |[shrink, mean, sum], value, weight| {
        [shrink, mean, sum + if value.is_nan() { 0.0 } else { weight * (value * shrink - mean).powi(2) }]
    });

    let moments = |(tally, [shrink, mean, squares]): (&[f64; 6], [f64; 3])| {
        let &[low, high, stored, weights, gaps, _] = tally;
        if low >= high {
            return Moments { mean: if low == high { low } else { 0.0 }, deviation: 0.0, has_missing: gaps > 0.0 };
        }
        let zeros = if stored < rows { (total - weights).max(0.0) * mean.powi(2) } else { 0.0 };
        let deviation = ((squares + zeros) / present(tally)).sqrt() / shrink;
        Moments { mean: (mean / shrink).clamp(low, high), deviation: deviation.min(f64::MAX), has_missing: gaps > 0.0 }
    };
    tallies.iter().zip(squares).map(moments).collect()
}

/// Takes the state of each column through its stored values, each with its row's weight. Dense rows are vectorised.
#[multiversion(targets("x86_64+avx2"))]
fn fold_columns<const N: usize, F: Fn([f64; N], f64, f64) -> [f64; N]>(
    examples: &Extended<'_>,
    mut states: Vec<[f64; N]>,
    next: F,
) -> Vec<[f64; N]> {
    let blocks = if examples.features().is_sparse() { &[] } else { states.as_chunks::<LANES>().0 };
    let mut blocks: Vec<[[f64; LANES]; N]> =
        blocks.iter().map(|own| from_fn(|at| own.map(|state| state[at]))).collect();
    for row in 0..examples.rows() {
        let (values, weight) = (examples.features().row(row), examples.weight(row));
        for (block, values) in blocks.iter_mut().zip(values.as_dense().unwrap_or_default().as_chunks::<LANES>().0) {
            let (before, values) = (*block, *values);
            for lane in 0..LANES {
                let after = next(from_fn(|at| before[at][lane]), values[lane], weight);
                (0..N).for_each(|at| block[at][lane] = after[at]);
            }
        }
        let mut take = |(column, value): (usize, f64)| states[column] = next(states[column], value, weight);
        match values.as_dense() {
            Some(values) => (blocks.len() * LANES..values.len()).for_each(|column| take((column, values[column]))),
            None => values.entries().for_each(take),
        }
    }
    for (states, block) in states.as_chunks_mut::<LANES>().0.iter_mut().zip(blocks) {
        *states = from_fn(|lane| block.map(|lanes| lanes[lane]));
    }
    states
}
