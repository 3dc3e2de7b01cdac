//! What is fitted to the training rows between the user's table and a learner, and saved with the model.
//!
//! A [`Transform`] serves every learner: it clips wild values, and turns one column into several. An [`Encoder`] goes on
//! from there to scaled numbers and indicators, dense or sparse, for the learners that need them. Each fold fits its own.

mod bounds;
mod calendar;
mod encoder;
mod moments;

pub use encoder::Encoder;
pub(crate) use encoder::Output;
pub(crate) use moments::of_columns as moments;
use serde::{Deserialize, Serialize};

pub(crate) use self::bounds::Bounds;
use self::calendar::Part;
use crate::Result;
use crate::error::intact;
use crate::onnx::Tensor;
use crate::table::{Features, Kind, Schema, Table};

/// The learner's columns are the user's, each within its bounds, and after them the derived ones. The default changes
/// nothing, which is what models of format 1 have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Transform {
    /// By rising column.
    bounds: Vec<Bounds>,
    /// Each with the column that it is derived from.
    derived: Vec<(usize, Part)>,
}

impl Transform {
    /// `silenced` are columns that must stay in their place, but say nothing.
    pub(crate) fn fit(x: Features<'_>, mut bounds: Vec<Bounds>, silenced: &[usize]) -> Self {
        bounds.retain(|bounds| !silenced.contains(&bounds.column));
        bounds.extend(silenced.iter().map(|&column| Bounds { column, low: 0.0, high: 0.0 }));
        bounds.sort_unstable_by_key(|bounds| bounds.column);
        let dates = (0..x.schema().fields().len()).filter(|&column| *x.schema().kind(column) == Kind::Date);
        let derived = dates.flat_map(|column| Part::learnable(x, column).into_iter().map(move |part| (column, part)));
        Self { bounds, derived: derived.collect() }
    }

    /// The range into which a column is clipped, if it is.
    pub(crate) fn bounds_of(&self, column: usize) -> Option<[f64; 2]> {
        let at = self.bounds.binary_search_by_key(&column, |bounds| bounds.column).ok()?;
        Some([self.bounds[at].low, self.bounds[at].high])
    }

    /// The learner's columns for the user's.
    pub(crate) fn schema(&self, input: &Schema) -> Schema {
        if self.derived.is_empty() {
            return input.clone();
        }
        let derived = self.derived.iter().map(|&(column, part)| part.field(&input.name(column)));
        Schema::named(input.fields().iter().cloned().chain(derived).collect())
    }

    /// Whether one of the user's columns reaches the learner in its own place, with nothing derived from it.
    pub(crate) fn passes_on(&self, column: usize) -> bool {
        self.derived.iter().all(|&(source, _)| source != column)
    }

    /// The user's column behind each of the learner's.
    pub(crate) fn sources(&self, width: usize) -> impl Iterator<Item = usize> + Clone {
        (0..width).chain(self.derived.iter().map(|&(column, _)| column))
    }

    /// The learner's values for every row of `x`, dense or sparse as those are; `None` if they are the same.
    pub(crate) fn apply(&self, x: Features<'_>) -> Option<Table<'static>> {
        let bounds_of =
            |column: usize| self.bounds.binary_search_by_key(&column, |b| b.column).ok().map(|at| self.bounds[at]);
        let clip =
            |(column, value): (usize, f64)| (column, bounds_of(column).map_or(value, |b| value.clamp(b.low, b.high)));
        // A year of 0 is wild too, though a sparse row does not store it.
        let without_zero: Vec<&Bounds> = self.bounds.iter().filter(|bounds| bounds.excludes(0.0)).collect();
        let rows = || (0..x.rows()).map(|row| x.row(row));
        let is_wild = |row: crate::Row<'_>| match row.as_dense() {
            Some(values) => self.bounds.iter().any(|bounds| bounds.excludes(values[bounds.column])),
            None => {
                without_zero.iter().any(|bounds| row.get(bounds.column) == 0.0)
                    || row.entries().any(|(column, value)| bounds_of(column).is_some_and(|b| b.excludes(value)))
            }
        };
        if self.derived.is_empty() && (self.bounds.is_empty() || !rows().any(is_wild)) {
            return None;
        }
        let transformed = rows().map(|row| {
            let zeros = without_zero.iter().map(|bounds| (bounds.column, 0.0));
            let unstored = zeros.filter(|(column, _)| x.is_sparse() && row.entries().all(|entry| entry.0 != *column));
            let derive = |(at, &(column, part)): (usize, &(usize, Part))| {
                (x.width() + at, part.of(clip((column, row.get(column))).1))
            };
            row.entries()
                .chain(unstored)
                .map(clip)
                .chain(self.derived.iter().enumerate().map(derive))
                .collect::<Vec<_>>()
        });
        Some(Table::of_rows(Schema::unnamed(x.width() + self.derived.len()), x.is_sparse(), transformed))
    }

    /// [`apply`](Self::apply) as part of a graph, whose matrix `x` has `width` columns.
    pub(crate) fn onnx<'g>(&self, mut x: Tensor<'g>, width: usize) -> Tensor<'g> {
        let graph = x.graph;
        if !self.bounds.is_empty() {
            let mut ends = vec![[f64::MIN, f64::MAX]; width];
            self.bounds.iter().for_each(|bounds| ends[bounds.column] = [bounds.low, bounds.high]);
            let [lows, highs] = [0, 1].map(|side| graph.vector(ends.iter().map(|ends| ends[side])));
            // Runtimes differ on what Min and Max make of NaN.
            x = x.above(highs).choose(highs, lows.above(x).choose(lows, x));
        }
        let derived = self.derived.iter().map(|&(column, part)| part.onnx(x.columns([column])));
        if self.derived.is_empty() { x } else { graph.join(&[x].into_iter().chain(derived).collect::<Vec<_>>()) }
    }

    /// Checks a loaded transform against the model's columns.
    pub(crate) fn validate(&self, input: &Schema) -> Result<()> {
        let fits = |b: &Bounds| b.column < input.width() && input.levels(b.column).is_none() && b.low <= b.high;
        let bounds_fit = self.bounds.is_sorted_by(|a, b| a.column < b.column) && self.bounds.iter().all(fits);
        let dates_fit = self.derived.iter().all(|&(column, _)| *input.kind(column) == Kind::Date);
        intact(bounds_fit && dates_fit, "its transform does not fit its columns")
    }
}
