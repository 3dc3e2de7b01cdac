//! What is fitted to the training rows between the user's table and a learner, and saved with the model.
//!
//! A [`Transform`] serves every learner: it clips wild values, and makes numbers of dates, ordered levels, codes and text.
//! An [`Encoder`] goes on from there to scaled numbers and indicators, dense or sparse, for the learners that need them.

mod bounds;
mod calendar;
mod encoder;
mod expansion;
mod feature;
mod moments;
mod order;
mod ridge;
mod scorer;
mod terms;
mod text;
mod vocabulary;

pub use encoder::Encoder;
pub(crate) use encoder::{FARTHEST, Output};
pub(crate) use moments::of_columns as moments;
use serde::{Deserialize, Serialize};

pub(crate) use self::bounds::Bounds;
use self::calendar::{LocalClock, Part};
pub(crate) use self::feature::Feature;
pub(crate) use self::scorer::{Scorer, Scores};
pub(crate) use self::vocabulary::Vocabulary;
use crate::Result;
use crate::error::intact;
use crate::onnx::Tensor;
use crate::table::{Features, Field, Kind, Row, Schema, Table};

/// A category with more levels is a code. Trees tell no more apart.
const MOST_LEVELS: usize = 255;

/// What a learner makes best use of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    /// One number for each ordered column, code and text.
    Scores,
    /// Every level and every term, as a linear learner does.
    Terms,
    /// The user's own columns, without those of text.
    Columns,
}

/// The learner's columns are the user's, each within its bounds or replaced, and after them the derived ones. The default
/// changes nothing, which is what models of format 1 have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Transform {
    /// By rising column.
    bounds: Vec<Bounds>,
    /// Each with the column that it is derived from.
    derived: Vec<(usize, Feature)>,
    /// Each with the column that it is derived from and stands in for, rising.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replaced: Vec<(usize, Feature)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    local_clocks: Vec<LocalClock>,
}

impl Transform {
    /// All that needs no labels. The [`scored`](Self::scored) columns say nothing until they are [replaced](Self::replace).
    /// `silenced` are columns that must stay in their place, but say nothing.
    pub(crate) fn fit(x: Features<'_>, takes: Takes, mut bounds: Vec<Bounds>, silenced: &[usize]) -> Self {
        bounds.retain(|bounds| !silenced.contains(&bounds.column));
        bounds.extend(silenced.iter().map(|&column| Bounds { column, low: 0.0, high: 0.0 }));
        bounds.sort_unstable_by_key(|bounds| bounds.column);
        let mut transform = Self { bounds, ..Self::default() };
        for (column, field) in x.schema().fields().iter().enumerate().filter(|_| takes != Takes::Columns) {
            if field.kind == Kind::Date {
                let clock = LocalClock::of(x, column);
                let days = |row| x.row(row).get(column) + clock.as_ref().map_or(0.0, |clock| clock.ahead(x, row));
                let parts = Part::learnable(x.rows(), days);
                transform.local_clocks.extend(clock.filter(|_| !parts.is_empty()));
                transform.derived.extend(parts.into_iter().map(|part| (column, Feature::Calendar(part))));
            } else if let Some(positions) = positions(field) {
                // A line through the positions cannot bend, so a linear learner keeps the levels beside it.
                let features = if takes == Takes::Terms { &mut transform.derived } else { &mut transform.replaced };
                features.push((column, Feature::Position(positions.into_iter().chain([f64::NAN]).collect())));
            }
        }
        Self::scored(x.schema(), takes).into_iter().for_each(|column| transform.replace(column, Feature::Nothing));
        transform
    }

    /// The columns that need a [`Scorer`].
    pub(crate) fn scored(input: &Schema, takes: Takes) -> Vec<usize> {
        let is_scored = |&column: &usize| match (&input.fields()[column].kind, takes) {
            (Kind::Text, Takes::Scores | Takes::Terms) => true,
            (Kind::Category { levels }, Takes::Scores) => {
                levels.len() > MOST_LEVELS && !input.fields()[column].notation.is_ordered
            }
            _ => false,
        };
        (0..input.fields().len()).filter(is_scored).collect()
    }

    pub(crate) fn replace(&mut self, column: usize, feature: Feature) {
        self.replaced.retain(|(own, _)| *own != column);
        self.replaced.insert(self.replaced.partition_point(|(own, _)| *own < column), (column, feature));
    }

    /// Every feature, with the user's column that it comes from.
    pub(crate) fn features(&self) -> impl Iterator<Item = &(usize, Feature)> {
        self.replaced.iter().chain(&self.derived)
    }

    /// The columns of times whose offsets from UTC it reads.
    pub(crate) fn local_times(&self) -> impl Iterator<Item = usize> {
        self.local_clocks.iter().map(|clock| clock.column)
    }

    /// The range into which a column is clipped, if it is.
    pub(crate) fn bounds_of(&self, column: usize) -> Option<[f64; 2]> {
        let at = self.bounds.binary_search_by_key(&column, |bounds| bounds.column).ok()?;
        Some([self.bounds[at].low, self.bounds[at].high])
    }

    /// The learner's columns for the user's.
    pub(crate) fn schema(&self, input: &Schema) -> Schema {
        if self.features().next().is_none() {
            return input.clone();
        }
        let own = |(column, field): (usize, &Field)| match self.replacement(column) {
            Some(_) => Field::new(&field.name, Kind::Number),
            None => field.clone(),
        };
        let derived = self.derived.iter().map(|(column, feature)| feature.field(&input.name(*column)));
        Schema::named(input.fields().iter().enumerate().map(own).chain(derived).collect())
    }

    /// Whether one of the user's columns reaches the learner in its own place, with nothing derived from it.
    pub(crate) fn passes_on(&self, column: usize) -> bool {
        self.features().all(|&(source, _)| source != column)
    }

    /// The user's column behind each of the learner's.
    pub(crate) fn sources(&self, width: usize) -> impl Iterator<Item = usize> + Clone {
        (0..width).chain(self.derived.iter().map(|&(column, _)| column))
    }

    /// The learner's values for every row of `x`, dense or sparse as those are; `None` if they are the same.
    pub(crate) fn apply(&self, x: Features<'_>) -> Option<Table<'static>> {
        let bounds_of =
            |column: usize| self.bounds.binary_search_by_key(&column, |b| b.column).ok().map(|at| self.bounds[at]);
        let clip = |column: usize, value: f64| bounds_of(column).map_or(value, |b| value.clamp(b.low, b.high));
        // A year of 0 is wild too, though a sparse row does not store it.
        let without_zero: Vec<&Bounds> = self.bounds.iter().filter(|bounds| bounds.excludes(0.0)).collect();
        let is_wild = |row: Row<'_>| match row.as_dense() {
            Some(values) => self.bounds.iter().any(|bounds| bounds.excludes(values[bounds.column])),
            None => {
                without_zero.iter().any(|bounds| row.get(bounds.column) == 0.0)
                    || row.entries().any(|(column, value)| bounds_of(column).is_some_and(|b| b.excludes(value)))
            }
        };
        if self.features().next().is_none() && (self.bounds.is_empty() || !(0..x.rows()).any(|row| is_wild(x.row(row))))
        {
            return None;
        }
        let transformed = (0..x.rows()).map(|at| {
            let row = x.row(at);
            let work_out = |column: usize, feature: &Feature| {
                let clock = self.local_clocks.iter().find(|clock| clock.column == column);
                let cell = clip(column, row.get(column)) + clock.map_or(0.0, |clock| clock.ahead(x, at));
                feature.of(cell, x.text(at, column))
            };
            let zeros = without_zero.iter().map(|bounds| (bounds.column, 0.0));
            let unstored = zeros.filter(|(column, _)| x.is_sparse() && row.entries().all(|entry| entry.0 != *column));
            let own = row.entries().chain(unstored).map(|(column, value)| {
                (
                    column,
                    self.replacement(column).map_or_else(|| clip(column, value), |feature| work_out(column, feature)),
                )
            });
            let derived = self.derived.iter().map(|(column, feature)| work_out(*column, feature));
            own.chain((x.width()..).zip(derived)).collect::<Vec<_>>()
        });
        Some(Table::of_rows(Schema::unnamed(x.width() + self.derived.len()), x.is_sparse(), transformed))
    }

    /// [`apply`](Self::apply) as part of a graph. The matrix `x` has `width` columns, and each of the
    /// [`local_times`](Self::local_times) has a column of `offsets`.
    pub(crate) fn onnx<'g>(&self, mut x: Tensor<'g>, width: usize, offsets: &[Tensor<'g>]) -> Tensor<'g> {
        let graph = x.graph;
        if !self.bounds.is_empty() {
            let mut ends = vec![[f64::MIN, f64::MAX]; width];
            self.bounds.iter().for_each(|bounds| ends[bounds.column] = [bounds.low, bounds.high]);
            let [lows, highs] = [0, 1].map(|side| graph.vector(ends.iter().map(|ends| ends[side])));
            // Runtimes differ on what Min and Max make of NaN.
            x = x.above(highs).choose(highs, lows.above(x).choose(lows, x));
        }
        if self.features().next().is_none() {
            return x;
        }
        let work_out = |(column, feature): &(usize, Feature)| {
            let (cells, mut clocks) = (x.columns([*column]), self.local_clocks.iter().zip(offsets));
            let clock = clocks.find(|(clock, _)| clock.column == *column);
            feature.onnx(clock.map_or(cells, |(clock, &hours)| cells + clock.onnx(cells, hours)))
        };
        let all = graph.join(&[x].into_iter().chain(self.features().map(work_out)).collect::<Vec<_>>());
        let place = |column| self.replaced.iter().position(|(own, _)| *own == column).map_or(column, |at| width + at);
        all.columns((0..width).map(place).chain((width + self.replaced.len()..).take(self.derived.len())))
    }

    /// Checks a loaded transform against the model's columns.
    pub(crate) fn validate(&self, input: &Schema) -> Result<()> {
        let fits = |b: &Bounds| b.column < input.width() && input.levels(b.column).is_none() && b.low <= b.high;
        let bounds_fit = self.bounds.is_sorted_by(|a, b| a.column < b.column) && self.bounds.iter().all(fits);
        let has_source = |(column, feature): &(usize, Feature)| {
            input.fields().get(*column).is_some_and(|field| feature.fits(&field.kind))
        };
        let features_fit = self.replaced.is_sorted_by(|a, b| a.0 < b.0) && self.features().all(has_source);
        let clocks_fit =
            self.local_clocks.iter().all(|clock| *input.kind(clock.column) == Kind::Date && clock.is_sound());
        intact(bounds_fit && features_fit && clocks_fit, "its transform does not fit its columns")
    }

    fn replacement(&self, column: usize) -> Option<&Feature> {
        self.replaced.binary_search_by_key(&column, |(own, _)| *own).ok().map(|at| &self.replaced[at].1)
    }
}

/// The position of each level of a column that has an order.
fn positions(field: &Field) -> Option<Vec<f64>> {
    match &field.kind {
        Kind::Category { levels } if field.notation.is_ordered => Some((0..levels.len()).map(|at| at as f64).collect()),
        Kind::Category { levels } if levels.len() <= MOST_LEVELS => order::natural_positions(levels),
        _ => None,
    }
}
