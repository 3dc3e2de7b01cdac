//! How a table's columns reach the network.

use serde::{Deserialize, Serialize};

use crate::error::intact;
use crate::format::packed;
use crate::table::Schema;
use crate::{Features, Result, Row};

/// The curves that each numeric column goes through.
pub(super) const CURVES: usize = 2;
/// A scaled value is cut off at this size.
pub(super) const LARGEST_SCALED: f64 = 3.0;

/// A number that is rarely zero is placed among its column's knots, where piecewise-linear curves take it up.
/// Everything else switches on a slot: a row of weights that is added to the first layer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// The columns that go through curves, rising.
    #[serde(with = "packed")]
    pub curved: Vec<u32>,
    /// Curved column `j` has the knots `knot_starts[j]..knot_starts[j + 1]`: two or more, rising.
    #[serde(with = "packed")]
    pub knot_starts: Vec<u32>,
    #[serde(with = "packed")]
    pub knots: Vec<f64>,
    /// What a missing value counts as, in each curved column.
    #[serde(with = "packed")]
    pub medians: Vec<f64>,
    /// Column `j` of the table has the slots `slot_starts[j]..slot_starts[j + 1]`.
    #[serde(with = "packed")]
    pub slot_starts: Vec<u32>,
    /// What switches each slot on, rising within a column: a level, [`SCALED`] or [`MISSING`].
    #[serde(with = "packed")]
    pub triggers: Vec<u32>,
    /// What a [`SCALED`] slot divides its number by; 1 for the others.
    #[serde(with = "packed")]
    pub units: Vec<f64>,
}

/// The slot of a numeric column that is mostly zero. It is switched on in proportion to the number.
pub(super) const SCALED: u32 = u32::MAX - 1;
pub(super) const MISSING: u32 = u32::MAX;

/// A value that lies `fraction` of the way from one knot to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub knot: u32,
    pub fraction: f32,
}

/// Rows as the network takes them.
#[derive(Default)]
pub(super) struct Encoded {
    /// One for each curved column, row after row.
    pub places: Vec<Place>,
    /// Where each row's slots end.
    ends: Vec<usize>,
    slots: Vec<(u32, f32)>,
}

impl Encoded {
    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    /// The slots that a row switches on, and how strongly.
    pub fn slots(&self, row: usize) -> &[(u32, f32)] {
        &self.slots[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// Becomes a copy of some rows of `all`.
    pub fn gather(&mut self, all: &Self, rows: impl Iterator<Item = usize>) {
        let width = all.places.len() / all.rows();
        self.places.clear();
        self.ends.clear();
        self.slots.clear();
        for row in rows {
            self.places.extend_from_slice(&all.places[row * width..][..width]);
            self.slots.extend_from_slice(all.slots(row));
            self.ends.push(self.slots.len());
        }
    }
}

impl Inputs {
    /// Adds the rows of `features` to `encoded`.
    pub fn encode(&self, features: Features<'_>, encoded: &mut Encoded) {
        (0..features.rows()).for_each(|row| self.encode_row(features.row(row), encoded));
    }

    pub fn encode_row(&self, row: Row<'_>, encoded: &mut Encoded) {
        let places = self.curved.iter().enumerate().map(|(j, &column)| self.place(j, row.get(column as usize)));
        encoded.places.extend(places);
        if !self.triggers.is_empty() {
            encoded.slots.extend(row.entries().filter_map(|(column, value)| self.slot(column, value)));
        }
        encoded.ends.push(encoded.slots.len());
    }

    pub fn knots_of(&self, curved: usize) -> std::ops::Range<usize> {
        self.knot_starts[curved] as usize..self.knot_starts[curved + 1] as usize
    }

    /// Beyond the outer knots a curve stays level.
    pub fn place(&self, curved: usize, value: f64) -> Place {
        let value = if value.is_nan() { self.medians[curved] } else { value };
        let range = self.knots_of(curved);
        let knot = range.start + self.knots[range.start + 1..range.end - 1].partition_point(|&knot| knot <= value);
        let (low, high) = (self.knots[knot], self.knots[knot + 1]);
        // Halved, so that the differences cannot overflow.
        let fraction = (0.5 * value - 0.5 * low) / (0.5 * high - 0.5 * low);
        Place { knot: knot as u32, fraction: if fraction > 0.0 { fraction.min(1.0) as f32 } else { 0.0 } }
    }

    pub fn slot(&self, column: usize, value: f64) -> Option<(u32, f32)> {
        let first = self.slot_starts[column];
        let triggers = &self.triggers[first as usize..self.slot_starts[column + 1] as usize];
        if !value.is_nan() && *triggers.first()? == SCALED {
            let scaled = (value / self.units[first as usize]).clamp(-LARGEST_SCALED, LARGEST_SCALED);
            return (value != 0.0).then_some((first, scaled as f32));
        }
        let trigger = if value.is_nan() { MISSING } else { (value as u32).min(SCALED) };
        triggers.binary_search(&trigger).ok().map(|at| (first + at as u32, 1.0))
    }

    pub fn validate(&self, schema: &Schema) -> Result<()> {
        let divides = |starts: &[u32], parts: usize, least: u32, total: usize| {
            starts.len() == parts + 1
                && starts[0] == 0
                && starts[parts] as usize == total
                && starts.windows(2).all(|pair| pair[1].checked_sub(pair[0]).is_some_and(|count| count >= least))
        };
        intact(
            divides(&self.knot_starts, self.curved.len(), 2, self.knots.len())
                && divides(&self.slot_starts, schema.width(), 0, self.triggers.len())
                && self.curved.is_sorted_by(|a, b| a < b)
                && self.curved.iter().all(|&column| (column as usize) < schema.width())
                && self.medians.len() == self.curved.len()
                && self.knots.iter().chain(&self.medians).all(|value| value.is_finite())
                && self.units.len() == self.triggers.len()
                && self.units.iter().all(|&unit| unit > 0.0),
            "its inputs do not fit its columns",
        )
    }
}
