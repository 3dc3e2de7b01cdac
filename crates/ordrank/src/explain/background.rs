//! The typical rows that effects are measured against.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::error::intact;
use crate::format::deflated;
use crate::numeric::{sort_key, spread};
use crate::table::{Cells, Schema};
use crate::{Context, Extended, Features, Result};

/// The training rows that are looked at.
const SAMPLE: usize = 2048;
const MOST_ROWS: usize = 64;
/// The training rows behind each mean, unless the table is too small for two such slices.
const LEAST_IN_A_SLICE: usize = 5;

/// Made-up rows in which each column has its training distribution, and the columns are independent.
///
/// A column's values are the means of equally heavy slices of it, in a random order, so no one's row is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Background {
    #[serde(with = "deflated")]
    values: Vec<f64>,
    /// After sparse training: the row and the column of each value, rising.
    #[serde(with = "deflated")]
    places: Vec<u32>,
    rows: usize,
    sparse: bool,
}

/// A [`Background`] in the layout of [`Features`].
pub(super) struct Rows<'a> {
    background: &'a Background,
    schema: &'a Schema,
    starts: Vec<usize>,
    columns: Vec<u32>,
}

impl Background {
    pub(crate) fn of(examples: &Extended<'_>, cx: &Context) -> Self {
        let x = examples.features();
        let rows = if x.width() <= 128 { MOST_ROWS } else { MOST_ROWS / 4 };
        let sample: Vec<usize> = spread(examples.rows().min(SAMPLE), examples.rows()).collect();
        let means = 1 << (sample.len() / LEAST_IN_A_SLICE).clamp(2, rows).ilog2();
        let total: f64 = sample.iter().map(|&row| examples.weight(row)).sum();
        let shares: Vec<f64> = sample.iter().map(|&row| examples.weight(row) / total).collect();
        let mut stored: BTreeMap<usize, Vec<(f64, f64)>> = BTreeMap::new();
        for (&row, &share) in sample.iter().zip(&shares).filter(|_| x.is_sparse()) {
            x.row(row).entries().for_each(|(column, value)| stored.entry(column).or_default().push((value, share)));
        }
        let whole =
            |column| (column, sample.iter().zip(&shares).map(|(&row, &own)| (x.row(row).get(column), own)).collect());
        let columns = stored.into_iter().chain((0..if x.is_sparse() { 0 } else { x.width() }).map(whole));
        let (mut cells, mut rng) = (Vec::new(), cx.rng(0));
        for (column, mut values) in columns {
            if values.len() < sample.len() {
                values.push((0.0, (1.0 - values.iter().map(|(_, share)| share).sum::<f64>()).max(0.0)));
            }
            let mut slices = match x.levels(column) {
                Some(_) => slice(values, rows, false),
                None => slice(values, means, true).repeat(rows / means),
            };
            slices.shuffle(&mut rng);
            cells.extend(
                (0..)
                    .zip(slices)
                    .filter(|&(_, value)| value != 0.0 || !x.is_sparse())
                    .map(|(row, value)| ([row, column as u32], value)),
            );
        }
        cells.sort_unstable_by_key(|&(place, _)| place);
        let places = if x.is_sparse() { cells.iter().flat_map(|&(place, _)| place).collect() } else { Vec::new() };
        Self { values: cells.into_iter().map(|(_, value)| value).collect(), places, rows, sparse: x.is_sparse() }
    }

    pub(super) fn rows<'a>(&'a self, schema: &'a Schema) -> Rows<'a> {
        let places = self.places.as_chunks::<2>().0;
        let starts = (0..=self.rows as u32).map(|row| places.partition_point(|place| place[0] < row)).collect();
        Rows { background: self, schema, starts, columns: places.iter().map(|place| place[1]).collect() }
    }

    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let (width, places) = (schema.width(), self.places.as_chunks::<2>().0);
        let fits = |column: usize, value: f64| match schema.levels(column) {
            Some(levels) => !self.sparse && (value.is_nan() || (value >= 0.0 && value < levels.len() as f64)),
            None => column < width && !value.is_infinite(),
        };
        let sound = || match self.sparse {
            true => {
                let placed = |(&[row, column], &value): (&[u32; 2], &f64)| {
                    (row as usize) < self.rows && fits(column as usize, value)
                };
                places.len() == self.values.len()
                    && places.is_sorted_by(|a, b| a < b)
                    && places.iter().zip(&self.values).all(placed)
            }
            false => {
                self.values.len() == self.rows * width
                    && self.values.iter().enumerate().all(|(at, &value)| fits(at % width, value))
            }
        };
        intact((1..=MOST_ROWS).contains(&self.rows) && sound(), "its typical rows do not fit its columns")
    }
}

impl Rows<'_> {
    pub(super) fn features(&self) -> Features<'_> {
        let values = &self.background.values;
        let cells = match self.background.sparse {
            true => Cells::Sparse { starts: &self.starts, columns: &self.columns, values },
            false => Cells::Dense(values),
        };
        Features::new(self.schema, cells, self.background.rows)
    }
}

/// Cuts values, with shares that sum to 1, into `count` equal slices. Each gives its mean, or else its middle value.
fn slice(mut values: Vec<(f64, f64)>, count: usize, by_mean: bool) -> Vec<f64> {
    values.sort_unstable_by_key(|&(value, _)| if value.is_nan() { i64::MAX } else { sort_key(value) });
    let ends: Vec<f64> =
        values.iter().scan(0.0, |end, (_, share)| Some(std::mem::replace(end, *end + share) + share)).collect();
    let at = |share: f64| ends.partition_point(|&end| end <= share).min(values.len() - 1);
    let of_slice = |slice: usize| {
        let [from, to] = [slice, slice + 1].map(|edge| edge as f64 / count as f64);
        let middle = values[at(from.midpoint(to))].0;
        let overlap = |index: usize| (ends[index].min(to) - (ends[index] - values[index].1).max(from)).max(0.0);
        // Slivers that only rounding leaves would spoil a slice of equal values.
        let inside = || (at(from)..=at(to)).filter(|&index| !values[index].0.is_nan() && overlap(index) > 1e-12);
        let excess = inside().map(|index| overlap(index) * (values[index].0 - middle)).sum::<f64>()
            / inside().map(overlap).sum::<f64>();
        let [low, high] = [inside().next(), inside().next_back()].map(|end| end.map_or(middle, |end| values[end].0));
        if by_mean && (middle + excess).is_finite() { (middle + excess, high - low) } else { (middle, 0.0) }
    };
    rounded((0..count).map(of_slice).collect())
}

/// The means of slices, without the digits far below each slice's length, which would only fill the model file.
/// The longest slice takes up what the others lose, so the column keeps its mean.
fn rounded(slices: Vec<(f64, f64)>) -> Vec<f64> {
    let mut lost = 0.0;
    let round = |&(mean, length): &(f64, f64)| {
        let step = (length / 256.0).log2().floor().exp2();
        let Some(rounded) = Some((mean / step).round() * step).filter(|rounded| rounded.is_finite()) else {
            return mean;
        };
        lost += mean - rounded;
        rounded
    };
    let mut means: Vec<f64> = slices.iter().map(round).collect();
    let longest = (0..slices.len()).max_by(|&a, &b| slices[a].1.total_cmp(&slices[b].1));
    longest.into_iter().for_each(|at| means[at] += lost);
    means
}
