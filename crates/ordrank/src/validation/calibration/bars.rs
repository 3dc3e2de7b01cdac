//! Conformal quantiles of out-of-fold probabilities.

use crate::numeric::sigmoid;

/// Bars are kept in steps of one over this in the log-odds.
const STEPS: f64 = 1024.0;
const EVEN_ODDS: f64 = 32768.0;

/// For each of the rising shares `misses`, the highest bar that no more of the new rows fall short of; zero if the
/// `observations` are too few to tell. Each of `rows` is a value with its weight.
pub(super) fn quantiles(
    mut rows: Vec<(f64, f64)>,
    observations: f64,
    misses: impl Iterator<Item = f64>,
) -> impl Iterator<Item = f64> {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The new observation counts as one more, of the mean weight, and is taken to be missed.
    let seen: f64 = rows.iter().map(|row| row.1).sum();
    let total = seen * (1.0 + 1.0 / observations);
    let (mut rows, mut missed, mut bar) = (rows.into_iter(), total - seen, 0.0);
    misses.map(move |share| {
        while missed <= total * share * (1.0 + 1e-9)
            && let Some((next, weight)) = rows.next()
        {
            (bar, missed) = (next, missed + weight);
        }
        bar
    })
}

/// A bar rounded down, so that it still lets as many rows pass, and is no longer any one row's probability.
pub(super) fn encode(bar: f64) -> u16 {
    ((bar / (1.0 - bar)).ln() * STEPS + EVEN_ODDS - 1e-3) as u16
}

pub(super) fn decode(code: u16) -> f64 {
    if code == 0 { 0.0 } else { sigmoid((f64::from(code) - EVEN_ODDS) / STEPS) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nine_observations_are_the_fewest_for_nine_in_ten() {
        let bars = |count: u32| {
            let rows = (1..=count).map(|at| (f64::from(at), 3.0)).collect();
            quantiles(rows, f64::from(count), [0.1, 0.2, 0.5].into_iter()).collect::<Vec<_>>()
        };
        assert_eq!([bars(0), bars(8), bars(9)], [[0.0, 0.0, 0.0], [0.0, 1.0, 4.0], [1.0, 2.0, 5.0]]);
    }

    #[test]
    fn rounding_only_lowers_a_bar_and_by_little() {
        for bar in [1e-9, 0.01, 0.5, 0.731, 1.0 - 1e-9, 1.0] {
            assert!((0.999 * bar..bar).contains(&decode(encode(bar))), "{bar}");
        }
        assert_eq!(decode(encode(0.0)), 0.0);
    }
}
