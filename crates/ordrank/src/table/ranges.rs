//! The range that each column of numbers had in training. New rows far outside it are how a changed unit shows.

use std::collections::{BTreeMap, BTreeSet};

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::{Features, Kind, Schema};
use crate::error::intact;
use crate::message::counted;
use crate::spelling::spell_number;
use crate::{Context, Result};

/// A value is far outside a range if it is more than so many of its lengths away.
const FAR: f64 = 1.5;
/// The rows that tell which sparse columns are mostly filled. In the others, any value may be the largest so far.
const SAMPLE: usize = 64;
const MOST_NAMED: usize = 3;
/// Shrunk values count as far where they are most of a column, and more than so many.
const FEWEST_SHRUNK: usize = 5;

/// The lowest and the highest training value of each column of numbers, rounded outward.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ranges(Vec<Range>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Range {
    column: usize,
    ends: [f64; 2],
    /// The [`magnitude`]s of the wild values that training had beyond the ends, which are no news.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    wild: BTreeSet<i16>,
}

impl Range {
    /// What lies between these is never far.
    fn limits(&self) -> [f64; 2] {
        let ([low, high], by_length) = (self.ends, self.by_length());
        // Toward zero, where a larger unit takes a value, distance is a ratio.
        let by_ratio = |near: f64, far: f64| near * (near / far).powf(FAR);
        [
            if low > 0.0 { by_length[0].max(by_ratio(low, high)) } else { by_length[0] },
            if high < 0.0 { by_length[1].min(by_ratio(high, low)) } else { by_length[1] },
        ]
    }

    /// What lies between these is neither far nor [shrunk](Self::is_shrunk).
    fn ordinary(&self, limits: [f64; 2]) -> [f64; 2] {
        let [low, high] = self.ends;
        [
            if low > 0.0 { limits[0].max(low / 2.0) } else { limits[0] },
            if high < 0.0 { limits[1].min(high / 2.0) } else { limits[1] },
        ]
    }

    /// Whether a value is nearer to zero than to the range. One such is no news, as a wide range reaches close to zero.
    fn is_shrunk(&self, value: f64) -> bool {
        let [low, high] = self.ends;
        (value > 0.0 && value < low / 2.0) || (value < 0.0 && value > high / 2.0)
    }

    fn by_length(&self) -> [f64; 2] {
        let [low, high] = self.ends;
        [low - FAR * (high - low), high + FAR * (high - low)]
    }

    fn is_far(&self, value: f64, limits: [f64; 2]) -> bool {
        let is_outside = |[low, high]: [f64; 2]| value < low || value > high;
        // No unit makes a value zero or turns its sign.
        is_outside(limits)
            && (value * self.ends[0] > 0.0 || is_outside(self.by_length()))
            && !self.wild.contains(&magnitude(value))
    }
}

/// The rows that lay far outside, over the batches of a stream.
#[derive(Debug, Default)]
pub(crate) struct FarRows {
    rows: usize,
    /// All rows, far or not.
    pub(crate) seen: usize,
    columns: BTreeMap<usize, FarColumn>,
}

#[derive(Debug)]
struct FarColumn {
    name: String,
    /// The number of its far values and the first of them, and the same for its shrunk ones.
    found: [(usize, f64); 2],
    ends: [f64; 2],
}

/// For each column, the values that need no note.
pub(crate) struct Ordinary {
    lows: Vec<f64>,
    highs: Vec<f64>,
    /// The [`Range::limits`] of each range.
    limits: Vec<[f64; 2]>,
}

impl Ordinary {
    /// Whether `x` is dense, and has no value that is missing or unusual.
    pub(crate) fn holds(&self, x: Features<'_>) -> bool {
        !x.is_sparse() && lie_between(x, &self.lows, &self.highs)
    }

    fn has_outlier(&self, values: &[f64]) -> bool {
        let cells = values.iter().zip(&self.lows).zip(&self.highs);
        cells.fold(false, |found, ((value, low), high)| found | (value < low) | (value > high))
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn lie_between(x: Features<'_>, lows: &[f64], highs: &[f64]) -> bool {
    let mask = |value: f64, low: f64, high: f64| -i64::from(value >= low) & -i64::from(value <= high);
    let ((lows, last_lows), (highs, last_highs)) = (lows.as_chunks::<4>(), highs.as_chunks::<4>());
    let (mut all, mut last) = ([-1; 4], -1);
    for row in 0..x.rows() {
        let (values, rest) = x.row(row).as_dense().unwrap_or_default().as_chunks::<4>();
        for ((values, lows), highs) in values.iter().zip(lows).zip(highs) {
            for lane in 0..4 {
                all[lane] &= mask(values[lane], lows[lane], highs[lane]);
            }
        }
        for ((&value, &low), &high) in rest.iter().zip(last_lows).zip(last_highs) {
            last &= mask(value, low, high);
        }
    }
    all == [last; 4] && last != 0
}

impl Ranges {
    /// The ranges of these rows.
    pub fn of(x: Features<'_>) -> Self {
        Self::within(x, |_| None)
    }

    /// Their ranges without the wild values, which lie beyond the `bounds` that a column may have.
    pub(crate) fn within(x: Features<'_>, bounds: impl Fn(usize) -> Option<[f64; 2]>) -> Self {
        let range = |(column, ends): (usize, [f64; 2])| {
            let Some([low, high]) = bounds(column) else {
                return Some(Range { column, ends: rounded(ends)?, wild: BTreeSet::new() });
            };
            let ends = rounded(ends.map(|end| end.clamp(low, high)))?;
            let values = (0..x.rows()).map(|row| x.row(row).get(column));
            Some(Range { column, ends, wild: values.filter(|&v| v < low || v > high).map(magnitude).collect() })
        };
        Self(extremes(x).into_iter().filter_map(range).collect())
    }

    /// Takes in more rows, whose wild values are clipped.
    pub(crate) fn widen(&mut self, x: Features<'_>) {
        let mut all: Vec<[f64; 2]> = self.0.iter().map(|range| range.ends).collect();
        for row in (0..x.rows()).take_while(|_| !self.0.is_empty()).map(|row| x.row(row)) {
            for ([low, high], range) in all.iter_mut().zip(&self.0) {
                let value = row.get(range.column);
                (*low, *high) = (if value < *low { value } else { *low }, if value > *high { value } else { *high });
            }
        }
        for (range, ends) in self.0.iter_mut().zip(all).filter(|(range, ends)| range.ends != *ends) {
            range.ends = rounded(ends).unwrap_or(range.ends);
        }
    }

    /// Sends one note if some rows of `x`, which has the same columns, lie far outside.
    pub fn report(&self, x: Features<'_>, cx: &Context) -> Result<()> {
        self.validate(x.schema())?;
        let mut far = FarRows::default();
        self.count(x, &self.ordinary(x), &mut far);
        far.report(cx);
        Ok(())
    }

    pub(crate) fn ordinary(&self, x: Features<'_>) -> Ordinary {
        let width = if x.is_sparse() { 0 } else { x.width() };
        let (mut lows, mut highs) = (vec![f64::NEG_INFINITY; width], vec![f64::INFINITY; width]);
        let limits = Vec::from_iter(self.0.iter().map(Range::limits));
        for (range, &limits) in self.0.iter().zip(&limits).filter(|_| width > 0) {
            [lows[range.column], highs[range.column]] = range.ordinary(limits);
        }
        Ordinary { lows, highs, limits }
    }

    pub(crate) fn count(&self, x: Features<'_>, ordinary: &Ordinary, far: &mut FarRows) {
        far.seen += x.rows();
        let rows = (0..x.rows()).take_while(|_| !self.0.is_empty()).map(|row| x.row(row));
        for row in rows.filter(|row| row.as_dense().is_none_or(|values| ordinary.has_outlier(values))) {
            let mut is_far = false;
            for (range, &limits) in self.0.iter().zip(&ordinary.limits) {
                let value = row.get(range.column);
                let kinds = [range.is_far(value, limits), range.is_shrunk(value)];
                for kind in (0..2).filter(|&kind| kinds[kind]) {
                    let first = || FarColumn {
                        name: x.name(range.column).into_owned(),
                        found: [(0, 0.0); 2],
                        ends: range.ends,
                    };
                    let (count, example) = &mut far.columns.entry(range.column).or_insert_with(first).found[kind];
                    (*count, *example) = (*count + 1, if *count == 0 { value } else { *example });
                }
                is_far |= kinds[0];
            }
            far.rows += usize::from(is_far);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn validate(&self, input: &Schema) -> Result<()> {
        let fit = self.0.iter().all(|range| range.column < input.width() && range.ends[0] < range.ends[1]);
        intact(fit && self.0.is_sorted_by(|a, b| a.column < b.column), "its training ranges do not fit its columns")
    }
}

impl FarRows {
    pub(super) fn report(&self, cx: &Context) {
        let found = |column: &FarColumn| match column.found {
            [far, shrunk] if shrunk.0 > far.0.max(FEWEST_SHRUNK).max(self.seen / 2) => shrunk,
            [far, _] => far,
        };
        let mut columns: Vec<_> = self.columns.values().filter(|column| found(column).0 > 0).collect();
        columns.sort_by_key(|column| std::cmp::Reverse(found(column).0));
        let Some(&worst) = columns.first() else { return };
        let [value, low, high] = [found(worst).1, worst.ends[0], worst.ends[1]].map(spell);
        let mut others: Vec<String> =
            columns.iter().take(MOST_NAMED).skip(1).map(|own| format!("{:?}", own.name)).collect();
        others.extend((columns.len() > MOST_NAMED).then(|| format!("{} more", columns.len() - MOST_NAMED)));
        let others = if others.is_empty() { String::new() } else { format!(", and in {}", others.join(", ")) };
        cx.note(format!(
            "a value is far outside the training range in {}: in column {:?} (such as {value}, where training had \
             {low} to {high}){others}; check for a changed unit",
            counted(self.rows.max(found(worst).0), "row"),
            worst.name
        ));
    }
}

/// The lowest and the highest value of each column of numbers.
fn extremes(x: Features<'_>) -> Vec<(usize, [f64; 2])> {
    let is_number = |&column: &usize| *x.schema().kind(column) == Kind::Number;
    let rows = || (0..x.rows()).map(|row| x.row(row));
    if x.is_sparse() {
        let (mut filled, sample) = (BTreeMap::new(), rows().step_by(x.rows() / SAMPLE + 1));
        sample.clone().flat_map(|row| row.entries()).for_each(|(column, _)| *filled.entry(column).or_insert(0) += 1);
        filled.retain(|_, rows| *rows > sample.len() / 2);
        let of_column = |column| {
            let values = rows().map(|row| row.get(column));
            (column, values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]))
        };
        return filled.into_keys().filter(is_number).map(of_column).collect();
    }
    let columns: Vec<usize> = (0..x.width()).filter(is_number).collect();
    let ends = x.extremes(columns.last().map_or(0, |last| last + 1));
    columns.into_iter().map(|column| (column, ends[column])).collect()
}

/// Outward by up to a tenth of its length, so that neither end need be anyone's value. `None` for a constant.
fn rounded([low, high]: [f64; 2]) -> Option<[f64; 2]> {
    let length = Some(high - low).filter(|length| length.is_normal() && *length > 0.0)?;
    let down = |value: f64, power: f64| {
        format!("{}e{power}", (value / 10_f64.powf(power) + 1e-9).floor()).parse().unwrap_or(value)
    };
    let power = length.log10().floor() - 1.0;
    // An end keeps its sign, which tells whether ratios mean anything.
    let outward = |end: f64| down(end, if end > 0.0 { power.min(end.log10().floor()) } else { power });
    Some([outward(low) + 0.0, 0.0 - outward(-high)]).filter(|[low, high]| low < high && (high - low).is_finite())
}

/// The sign of a value and its power of two.
fn magnitude(value: f64) -> i16 {
    if value == 0.0 { 0 } else { (value.to_bits() >> 52) as i16 }
}

fn spell(value: f64) -> String {
    spell_number(format!("{value:.5e}").parse().unwrap_or(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_round_and_keep_their_sign() {
        assert_eq!(rounded([8.43, 14.91]), Some([8.4, 15.0]));
        assert_eq!(rounded([5300.0, 512_345.0]), Some([5000.0, 520_000.0]));
        assert_eq!(rounded([-3.27, 0.0]), Some([-3.3, 0.0]));
        assert_eq!([[2.0, 2.0], [f64::MAX, f64::MIN], [f64::MIN, f64::MAX]].map(rounded), [None; 3]);
    }
}
