//! Features as plain numbers: scaled, one-hot, and with nothing missing.

mod onnx;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::error::intact;
use crate::format::deflated;
use crate::table::{Row, Schema, Step};
use crate::{Extended, Result};

/// No learner gets a value further from zero than this, so that sums of squares stay finite even in `f32`.
pub(crate) const FARTHEST: f64 = 1e12;

/// Turns rows of [`Features`](crate::Features) into plain numbers, for learners that need them.
///
/// A number is centred and divided by its standard deviation. A missing one becomes the mean, and
/// sets an indicator if the column had any in training. A category becomes one indicator for each level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Encoder {
    /// Column `j` becomes the outputs `starts[j]..starts[j + 1]`, the last of which marks a missing value, if one is spare.
    #[serde(with = "deflated")]
    starts: Vec<u32>,
    /// The number of levels of each column; 0 for numbers.
    #[serde(with = "deflated")]
    levels: Vec<u32>,
    #[serde(with = "deflated")]
    means: Vec<f64>,
    #[serde(with = "deflated")]
    spreads: Vec<f64>,
    centred: bool,
    /// Whether values go beyond [`FARTHEST`], as they must for a program outside.
    #[serde(skip)]
    is_unbounded: bool,
}

/// What one output of an [`Encoder`] stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Output {
    /// `(value - centre) / spread`, where a missing value counts as `mean`.
    Number {
        centre: f64,
        spread: f64,
        mean: f64,
    },
    Level(usize),
    Missing,
}

impl Encoder {
    /// Learns the weighted means and standard deviations of the training rows.
    pub fn standardizing(examples: &Extended<'_>) -> Self {
        Self::fit(examples, true)
    }

    /// As [`standardizing`](Self::standardizing), but numbers keep their own units.
    pub fn unscaled(examples: &Extended<'_>) -> Self {
        Self { is_unbounded: true, ..Self::fit(examples, false) }
    }

    /// The encoder of a built-in learner, which standardises numbers if they are to be `centred`.
    pub(crate) fn fit(examples: &Extended<'_>, centred: bool) -> Self {
        let features = examples.features();
        let mut moments = super::moments(examples);
        moments[features.schema().terms()].iter_mut().for_each(|term| (term.mean, term.deviation) = (0.0, 1.0));
        let levels: Vec<u32> =
            (0..features.width()).map(|j| features.levels(j).map_or(0, |l| l.len().max(1) as u32)).collect();
        let mut starts = vec![0];
        for (column, &levels) in moments.iter().zip(&levels) {
            starts.push(starts[starts.len() - 1] + levels.max(1) + u32::from(column.has_missing));
        }
        let means = moments.iter().map(|column| column.mean).collect();
        let spread = |deviation: f64| if centred && deviation > 0.0 { deviation } else { 1.0 };
        let spreads = moments.iter().map(|column| spread(column.deviation)).collect();
        Self { starts, levels, means, spreads, centred, is_unbounded: false }
    }

    /// Gives outputs to the levels that `schema` has gained. Tells where it put how many, in rising order.
    pub(crate) fn add_levels(&mut self, schema: &Schema) -> Vec<(usize, usize)> {
        let mut added = Vec::new();
        for column in 0..schema.fields().len() {
            let count =
                schema.levels(column).map_or(0, |levels| (levels.len() as u32).saturating_sub(self.levels[column]));
            if count > 0 {
                added.push(((self.starts[column] + self.levels[column]) as usize, count as usize));
                self.levels[column] += count;
                self.starts[column + 1..].iter_mut().for_each(|start| *start += count);
            }
        }
        added
    }

    /// The encoder of the first `columns` alone.
    pub(crate) fn truncated(&self, columns: usize) -> Self {
        let (starts, levels) = (self.starts[..=columns].to_vec(), self.levels[..columns].to_vec());
        Self {
            starts,
            levels,
            means: self.means[..columns].to_vec(),
            spreads: self.spreads[..columns].to_vec(),
            ..*self
        }
    }

    /// This encoder, and after its columns so many `terms`, which it passes on as they are.
    pub(crate) fn with_terms(&self, terms: usize) -> Self {
        let (mut wider, columns) = (self.clone(), self.levels.len() + terms);
        wider.starts.extend((self.width() as u32 + 1..).take(terms));
        wider.levels.resize(columns, 0);
        wider.means.resize(columns, 0.0);
        wider.spreads.resize(columns, 1.0);
        wider
    }

    /// Makes a column's missing values count as `mean`, and centres it there.
    pub(crate) fn set_mean(&mut self, column: usize, mean: f64) {
        self.means[column] = mean;
    }

    /// The columns of numbers that had gaps, and no value but zero.
    pub(crate) fn blank_columns(&self) -> impl Iterator<Item = usize> {
        let has_gaps = |j: usize| self.levels[j] == 0 && self.starts[j + 1] - self.starts[j] == 2;
        (0..self.levels.len()).filter(move |&j| has_gaps(j) && self.means[j] == 0.0 && self.spreads[j] == 1.0)
    }

    /// The first output of a column.
    pub(crate) fn start(&self, column: usize) -> usize {
        self.starts[column] as usize
    }

    pub(crate) fn is_standardizing(&self) -> bool {
        self.centred
    }

    /// The number of outputs.
    pub fn width(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// Writes the [`width`](Self::width) outputs for one row.
    pub fn encode(&self, row: Row<'_>, out: &mut [f64]) {
        let Some(values) = row.as_dense() else {
            out.fill(0.0);
            for column in 0..self.levels.len() {
                self.emit(column, 0.0, self.centre(column), |at, value| out[at] = value);
            }
            return row
                .entries()
                .for_each(|(j, value)| self.emit(j, value, self.centre(j), |at, value| out[at] = value));
        };
        if self.width() != values.len() || self.levels.iter().fold(0, |any, levels| any | levels) > 0 {
            out.fill(0.0);
            return row
                .entries()
                .for_each(|(j, value)| self.emit(j, value, self.centre(j), |at, value| out[at] = value));
        }
        scale_each(self, values, out);
    }

    /// Calls `entry` with the outputs for one row that are not zero *before centring*, in rising order.
    /// Adding the offsets of centring gives what [`encode`](Self::encode) writes.
    pub fn encode_sparse(&self, row: Row<'_>, mut entry: impl FnMut(usize, f64)) {
        for (column, value) in row.entries() {
            self.emit(column, value, 0.0, |at, value| {
                if value != 0.0 {
                    entry(at, value);
                }
            });
        }
    }

    /// Calls `entry` with the outputs for one value of one column, which may be left uncentred to keep its zeros.
    #[inline]
    pub(crate) fn encode_value(&self, column: usize, value: f64, centred: bool, entry: impl FnMut(usize, f64)) {
        self.emit(column, value, if centred { self.centre(column) } else { 0.0 }, entry);
    }

    /// Calls `entry` with the outputs that a step takes away, with the sign −1, and then with those that it brings.
    pub(crate) fn encode_step(&self, step: &Step, mut entry: impl FnMut(usize, f64, f64)) {
        for (value, sign) in [(step.from, -1.0), (step.to, 1.0)] {
            self.encode_value(step.column, value, true, |at, value| entry(at, value, sign));
        }
    }

    /// What a step adds to the product of the outputs with `weights`.
    pub(crate) fn change_of_product(&self, step: &Step, weights: &[f64]) -> f64 {
        let mut change = 0.0;
        self.encode_step(step, |at, value, sign| change += sign * value * weights[at]);
        change
    }

    /// What centring adds to each output.
    pub(crate) fn offsets(&self) -> Vec<f64> {
        let offset = |(_, output)| match output {
            Output::Number { centre, spread, .. } => -centre / spread,
            _ => 0.0,
        };
        self.outputs().map(offset).collect()
    }

    /// For each output, its column and its meaning.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = (usize, Output)> {
        (0..self.levels.len()).flat_map(move |column| {
            let levels = self.levels[column] as usize;
            let number =
                Output::Number { centre: self.centre(column), spread: self.spreads[column], mean: self.means[column] };
            (0..(self.starts[column + 1] - self.starts[column]) as usize).map(move |at| match at {
                at if at < levels => (column, Output::Level(at)),
                0 => (column, number),
                _ => (column, Output::Missing),
            })
        })
    }

    /// A name for each output: `age`, `colour=red`, `age is missing`.
    pub fn names(&self, schema: &Schema) -> Vec<String> {
        let name = |(column, output): (usize, Output)| match output {
            Output::Number { .. } => schema.name(column).into_owned(),
            Output::Level(level) => {
                let level = schema.levels(column).and_then(|levels| levels.get(level));
                format!("{}={}", schema.name(column), level.map_or("", String::as_str))
            }
            Output::Missing => format!("{} is missing", schema.name(column)),
        };
        self.outputs().map(name).collect()
    }

    /// Checks a loaded encoder against the model's columns.
    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let width = schema.width();
        let sized =
            [self.levels.len(), self.means.len(), self.spreads.len()] == [width; 3] && self.starts.len() == width + 1;
        let fits = |j: usize| {
            let (levels, outputs) = (self.levels[j], self.starts[j + 1].wrapping_sub(self.starts[j]));
            levels as usize == schema.levels(j).map_or(0, |levels| levels.len().max(1))
                && outputs.wrapping_sub(levels.max(1)) <= 1
                && self.means[j].is_finite()
                && self.spreads[j].is_finite()
                && self.spreads[j] > 0.0
        };
        intact(sized && self.starts[0] == 0 && (0..width).all(fits), "its scaling does not fit its columns")
    }

    fn centre(&self, column: usize) -> f64 {
        if self.centred { self.means[column] } else { 0.0 }
    }

    #[inline]
    fn emit(&self, column: usize, value: f64, centre: f64, mut entry: impl FnMut(usize, f64)) {
        let (start, end, levels) =
            (self.starts[column] as usize, self.starts[column + 1] as usize, self.levels[column] as usize);
        if levels == 0 {
            entry(start, self.scaled(value, self.means[column], centre, self.spreads[column]));
        } else if value >= 0.0 && (value as usize) < levels {
            entry(start + value as usize, 1.0);
        }
        if value.is_nan() && end - start > levels.max(1) {
            entry(end - 1, 1.0);
        }
    }

    #[inline(always)]
    fn scaled(&self, value: f64, mean: f64, centre: f64, spread: f64) -> f64 {
        let farthest = if self.is_unbounded { f64::MAX } else { FARTHEST };
        ((if value.is_nan() { mean } else { value } - centre) / spread).clamp(-farthest, farthest)
    }
}

/// For an encoder with one output for each column.
#[multiversion(targets("x86_64+avx2"))]
fn scale_each(encoder: &Encoder, values: &[f64], out: &mut [f64]) {
    for (((out, &value), &mean), &spread) in out.iter_mut().zip(values).zip(&encoder.means).zip(&encoder.spreads) {
        *out = encoder.scaled(value, mean, if encoder.centred { mean } else { 0.0 }, spread);
    }
}
