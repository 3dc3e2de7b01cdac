//! Tells a survey's codes for no answer, such as −9 or 99, from the labels of a scale that is uneven or sparse.

use std::ops::Range;

use crate::scale::bands::looks_like_a_code;

/// A rating scale has no more points. A longer one is a count or a measurement, whose tails thin out.
const SHORT: usize = 11;
/// Ranks in which so many rows are expected stay empty once in a hundred times.
const TOO_MANY_FOR_CHANCE: f64 = 4.6;
/// The most codes at one end.
const MOST_CODES: usize = 12;

/// A number, and the rows that have it.
pub(super) type Counted = (f64, usize);

/// The positions of the ranks among rising `labels`. Those on either side are codes.
pub(super) fn ranks_among(labels: &[Counted]) -> Range<usize> {
    let count = labels.len();
    let splits = (0..=MOST_CODES).flat_map(|below| (0..=MOST_CODES).map(move |above| (below, above)));
    let holds = |&(below, above): &(usize, usize)| {
        let (low, rest) = labels.split_at(below);
        let (ranks, high) = rest.split_at(rest.len() - above);
        are_codes(low, ranks) && are_codes(high, ranks)
    };
    let widest = splits.filter(|(below, above)| below + above + 2 <= count).filter(holds).max_by_key(|(a, b)| a + b);
    widest.map_or(0..count, |(below, above)| below..count - above)
}

/// Whether `outer`, which lie on one side of `ranks`, are all codes.
fn are_codes(outer: &[Counted], ranks: &[Counted]) -> bool {
    let Some(&(outermost, _)) = outer.first() else { return true };
    let (lowest, highest) = (ranks[0], ranks[ranks.len() - 1]);
    let is_below = outermost < lowest.0;
    let (code, edge) = if is_below { (outer[outer.len() - 1].0, lowest) } else { (outer[0].0, highest) };
    let (gap, span) = ((code - edge.0).abs(), highest.0 - lowest.0);
    let step = ranks.windows(2).map(|pair| pair[1].0 - pair[0].0).fold(f64::INFINITY, f64::min);
    let lacking = (gap / step).round() - 1.0;
    let filled = ranks.len() as f64 / ((span / step).round() + 1.0);
    let rows: usize = outer.iter().map(|(_, rows)| rows).sum();

    if !outer.iter().all(|&(number, _)| looks_like_a_code(number) && (number < 0.0) == is_below) {
        // Any other number must recur, and be of another order of size than an unbroken scale.
        return filled == 1.0 && ranks.len() >= 3 && gap > 10.0 * span && outer.len() <= 2 && rows > outer.len();
    }
    // The rows that the empty ranks would have, if their number changed evenly from one side to the other.
    let (near, far) = (edge.1 as f64, rows as f64 / outer.len() as f64);
    let mean = if near == far { near } else { (near - far) / (near / far).ln() };
    let is_no_chance = lacking >= 1.0 && lacking * mean > TOO_MANY_FOR_CHANCE;
    if (0.0..10.0).contains(&code) {
        // Single digits follow only a scale that starts as a questionnaire's does. A lone 8 after 6 is a rank.
        let is_lone = lacking == 1.0 && outer[outer.len() - 1].0 < 9.0;
        return filled == 1.0 && step == 1.0 && (0.0..=1.0).contains(&lowest.0) && is_no_chance && !is_lone;
    }
    if gap > 2.0 * span.max(2.0 * step) && (is_below || code > 2.0 * edge.0) {
        return true;
    }
    if ranks.len() > SHORT {
        return filled >= 0.5 && rows >= 3 && is_no_chance && (lacking >= 2.0 || edge.0 == 1.0);
    }
    let is_run = filled >= 2.0 / 3.0 && (step == 1.0 || ranks.len() >= 3);
    if !is_below {
        return is_run && is_no_chance && code > 1.5 * edge.0;
    }
    // −2, −1, 1, 2 is a scale without a middle, and a rank next to the end may have no rows.
    let mirrors = -outermost == outer.len() as f64 && -outermost >= highest.0;
    let is_apart = lacking >= 2.0 || (lacking == 1.0 && lowest.0 > 0.0);
    is_run && is_apart && !mirrors && (lowest.0 >= 0.0 || is_no_chance)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(labels: impl IntoIterator<Item = Counted>) -> Vec<f64> {
        let labels: Vec<Counted> = labels.into_iter().collect();
        let ranks = ranks_among(&labels);
        labels.iter().enumerate().filter(|(at, _)| !ranks.contains(at)).map(|(_, label)| label.0).collect()
    }

    fn numbers(text: &str) -> Vec<f64> {
        text.split_whitespace().map(|number| number.parse().unwrap()).collect()
    }

    #[test]
    fn codes_are_found_on_either_side() {
        for (below, ranks, above) in [
            ("-9", "1 2 3 4 5", "99"),
            ("-9 -8 -1", "1 2 3 4 5", ""),
            ("-2 -1", "1 2 3 4 5", ""),
            ("-9 -8", "1 2", ""),
            ("-9", "-2 -1 0 1 2", ""),
            ("-9", "0 1 2 3 4 5 6 7 8 9 10", "77 88 99"),
            ("-99", "1 2 4 5", "998 999"),
            ("", "1 2 3 4", "7 8 9"),
            ("", "1 2 3 4 5", "8 9 99"),
            ("", "1 2 3 4 5 6 7", "9"),
            ("", "0 1", "9"),
            ("-1", "0.5 1 1.5 2 2.5", "99"),
            ("", "10 20 30 40 50", "99"),
            ("", "10 20 50", "999"),
            ("", "1 2 3 4 5", "255"),
        ] {
            let labels = numbers(&format!("{below} {ranks} {above}")).into_iter().map(|number| (number, 20));
            assert_eq!(codes(labels), numbers(&format!("{below} {above}")), "{ranks}");
        }
        assert_eq!(codes([(1.0, 50), (2.0, 90), (3.0, 40), (9.0, 1)]), [9.0]);
        let ages = || (18..=89).map(|age| (f64::from(age), 6));
        assert_eq!(codes([(-1.0, 4)].into_iter().chain(ages()).chain([(98.0, 9), (99.0, 20)])), [-1.0, 98.0, 99.0]);
        assert_eq!(codes(ages().step_by(3).chain([(999.0, 1)])), [999.0]);
    }

    #[test]
    fn an_uneven_or_sparse_scale_has_none() {
        for labels in [
            "10 20 50",
            "10 20 50 100",
            "1 2 3 5 8",
            "1 2 4 8",
            "1 3 9",
            "1 3 5 7 9",
            "9 19 49 99",
            "50 75 90 95 99",
            "3 4 5 6 7 9",
            "3 4 5 8 9",
            "1 2 3 5",
            "1 2 3 4 5 6 8",
            "1 3 4 5",
            "-1 1",
            "-2 -1 1 2",
            "-2 0 1 2",
            "-3 -1 0 1 2 3",
            "-1 0 1 2 3 4",
            "-10 -5 0 5 10",
            "0 99",
            "90 91 92 99",
        ] {
            assert_eq!(codes(numbers(labels).into_iter().map(|number| (number, 20))), [0.0; 0], "{labels}");
        }
        let children = [(0.0, 90), (1.0, 70), (2.0, 60), (3.0, 20), (4.0, 6), (5.0, 2), (6.0, 1), (9.0, 1)];
        assert_eq!(codes(children), [0.0; 0]);
        assert_eq!(codes((0..=85).map(|age| (f64::from(age), 2)).chain([(97.0, 1), (99.0, 1)])), [0.0; 0]);
    }
}
