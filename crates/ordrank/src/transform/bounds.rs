//! Bounds on the columns that have wild values, such as one income of 999999999, which would swamp any scaling or sum.
//!
//! A value is wild if few rows are as far out, and a gap parts it from the others that their own tail does not explain.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::numeric::spread;
use crate::spelling::spell_number;
use crate::table::{Features, Kind};
use crate::{Context, Extended, Message};

/// A wild value is more than so many times as far from the median as any other.
const GAP: f64 = 30.0;
/// The same for one that is all nines, as 999 among ages is.
const GAP_IF_NINES: f64 = 10.0;
/// The most that wild values may weigh, beside the others that are not at the median.
const FEW: f64 = 0.05;
/// The same where they are at most `MOST_CODES` distinct values, as codes for a missing one are.
const FEW_IF_CODES: f64 = 0.2;
const MOST_CODES: usize = 4;
/// The rows that decide whether a dense column is worth sorting.
const SAMPLE: usize = 1024;
const MOST_NOTES: usize = 5;

/// The range into which the values of a column are clipped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub column: usize,
    pub low: f64,
    pub high: f64,
}

/// A value, and the weight of the rows that have it.
type Weighted = (f64, f64);

impl Bounds {
    /// The bounds of the columns that need any, by rising column.
    pub(crate) fn find(examples: &Extended<'_>) -> Vec<Self> {
        let (x, rows) = (examples.features(), examples.rows());
        if x.is_sparse() {
            let total: f64 = (0..rows).map(|row| examples.frequency(row)).sum();
            let cells =
                |row| x.row(row).entries().map(move |(column, value)| (column, (value, examples.frequency(row))));
            let mut cells: Vec<(usize, Weighted)> = (0..rows).flat_map(cells).collect();
            cells.par_sort_by_key(|cell| cell.0);
            let of_column = |run: &[(usize, Weighted)]| {
                let zeros = (run.len() < rows).then(|| (0.0, total - run.iter().map(|cell| cell.1.1).sum::<f64>()));
                Self::of(run[0].0, run.iter().map(|cell| cell.1).chain(zeros).collect())
            };
            let columns = cells.par_chunk_by(|a, b| a.0 == b.0);
            columns.filter(|run| x.levels(run[0].0).is_none()).filter_map(of_column).collect()
        } else {
            let cells = |column| (0..rows).map(|row| (x.row(row).get(column), examples.frequency(row))).collect();
            suspects(x).into_par_iter().filter_map(|column| Self::of(column, cells(column))).collect()
        }
    }

    /// Sends a note on each. `origins` has the user's row behind each row of the table, if they differ.
    pub(crate) fn report(found: &[Self], x: Features<'_>, origins: Option<&[u32]>, cx: &Context) {
        found.iter().take(MOST_NOTES).for_each(|bounds| cx.note(bounds.note(x, origins)));
        if found.len() > MOST_NOTES {
            cx.note(format!("wild values are bounded in {} more columns", found.len() - MOST_NOTES));
        }
    }

    fn of(column: usize, mut cells: Vec<Weighted>) -> Option<Self> {
        cells.retain(|cell| !cell.0.is_nan());
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        cells.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        let below = running_weights(&cells);
        let half = below.last()? / 2.0;
        let median = cells.remove(below.partition_point(|&weight| weight < half)).0;
        let distance = |cell: &Weighted| (0.5 * cell.0 - 0.5 * median).abs();
        cells.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let within = running_weights(&cells);
        let is_first_wild = |&at: &usize| {
            let (tame, reach) = (within[at - 1], distance(&cells[at - 1]));
            let few = if cells.len() - at <= MOST_CODES { FEW_IF_CODES } else { FEW };
            // The longer a tail is beside its ninth decile, the wider are the gaps that it leaves by nature.
            let tail = || reach / distance(&cells[within.partition_point(|&weight| weight < 0.9 * tame)]);
            let gap = distance(&cells[at]) / reach;
            let is_nines = || cells[at].0.abs().to_string().bytes().all(|digit| matches!(digit, b'9' | b'.'));
            let is_wide = gap > GAP || (gap > GAP_IF_NINES && is_nines());
            within[cells.len() - 1] - tame <= few * tame && is_wide && gap > tail()
        };
        let (tame, wild) = cells.split_at((1..cells.len()).find(is_first_wild)?);
        let (low, high) = tame.iter().fold((median, median), |(low, high), cell| (low.min(cell.0), high.max(cell.0)));
        // A round number a little further out, which is nobody's value, and which a tree can still tell from the rest.
        let power = (0.5 * high - 0.5 * low).log10().floor();
        let outward =
            |edge: f64| format!("{}e{power}", (edge / 10_f64.powf(power) + 0.5).ceil()).parse().unwrap_or(edge);
        let low = if wild.iter().any(|cell| cell.0 < low) { 0.0 - outward(-low) } else { f64::MIN };
        let high = if wild.iter().any(|cell| cell.0 > high) { outward(high) } else { f64::MAX };
        (low.is_finite() && high.is_finite()).then_some(Self { column, low, high })
    }

    pub(super) fn excludes(&self, value: f64) -> bool {
        value < self.low || value > self.high
    }

    fn note(&self, x: Features<'_>, origins: Option<&[u32]>) -> Message {
        let value = |row: usize| x.row(row).get(self.column);
        let row = (0..x.rows()).find(|&row| self.excludes(value(row))).unwrap_or_default();
        let spell = |value: f64| match x.schema().kind(self.column) {
            Kind::Date => format!("the year {}", spell_number((1970.0 + value / 365.2425).floor())),
            _ => spell_number(value),
        };
        let (wild, bound) = (spell(value(row)), spell(value(row).clamp(self.low, self.high)));
        let found = Message::new(format!("column {:?} has a wild value, {wild}, at ", x.name(self.column)));
        found.row(origins.map_or(x.table_row(row), |origins| origins[x.table_row(row)] as usize)).text(format!(
            "; such values count as {bound}, in training and at prediction. If it is a code, mark it as missing"
        ))
    }
}

fn running_weights(cells: &[Weighted]) -> Vec<f64> {
    cells.iter().scan(0.0, |sum, cell| Some(std::mem::replace(sum, *sum + cell.1) + cell.1)).collect()
}

/// The dense columns of numbers in which a sample, with the two extremes, leaves a wide gap. More rows only fill gaps.
fn suspects(x: Features<'_>) -> Vec<usize> {
    let ends = x.extremes(x.width());
    let has_gap = |&column: &usize| {
        let sample = spread(x.rows().min(SAMPLE), x.rows()).map(|row| x.row(row).get(column));
        let mut values: Vec<f64> = sample.filter(|value| !value.is_nan()).chain(ends[column]).collect();
        let middle = values.len() / 2;
        let median = *values.select_nth_unstable_by(middle, f64::total_cmp).1;
        values.retain(|&value| value != median);
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.sort_unstable_by(f64::total_cmp);
        values.len() < 32 || values[values.len() / 2..].windows(2).any(|pair| pair[1] > 0.5 * GAP_IF_NINES * pair[0])
    };
    let varies = |&column: &usize| {
        matches!(x.schema().kind(column), Kind::Number | Kind::Date) && ends[column][0] < ends[column][1]
    };
    (0..x.width()).into_par_iter().filter(varies).filter(has_gap).collect()
}
