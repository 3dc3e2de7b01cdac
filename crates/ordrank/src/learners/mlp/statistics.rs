//! Looks over the training columns, to choose their knots and slots and the curves that training starts from.

use rayon::prelude::*;

use super::inputs::{CURVES, Inputs, MISSING, SCALED};
use crate::numeric::spread;
use crate::{Context, Extended, Result};

/// In a table with more columns than this, a number that is zero in nine rows out of ten gets a slot and no curves.
pub(super) const NARROW: usize = 100;
/// Only the most used slots are kept, since each is a row of weights in every network.
const MOST_SLOTS: usize = 16_384;
/// More rows than this make the knots no better.
const ENOUGH_ROWS: usize = 20_000;
/// The straight pieces of a curve, beside one more in each tail.
const PIECES: usize = 32;

#[derive(Clone)]
pub(super) struct ColumnStatistics {
    pub inputs: Inputs,
    /// The height of each curve at each knot, before training.
    pub curves: Vec<f32>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// The weight of the numbers that are not zero.
    filled: f64,
    /// Their weighted sum of ln |value|.
    magnitude: f64,
    missing: f64,
}

struct Slot {
    column: usize,
    trigger: u32,
    unit: f64,
    weight: f64,
}

impl ColumnStatistics {
    pub fn new(examples: &Extended<'_>, cx: &Context) -> Result<Self> {
        let (features, width) = (examples.features(), examples.features().width());
        let mut tallies = vec![Tally::default(); width];
        let mut levels: Vec<Vec<f64>> =
            (0..width).map(|j| vec![0.0; features.levels(j).map_or(0, <[_]>::len)]).collect();
        let mut total = 0.0;
        for row in 0..examples.rows() {
            let weight = examples.weight(row);
            for (column, value) in features.row(row).entries() {
                if value.is_nan() {
                    tallies[column].missing += weight;
                } else if let Some(level) = levels[column].get_mut(value as usize) {
                    *level += weight;
                } else if value != 0.0 {
                    tallies[column].filled += weight;
                    tallies[column].magnitude += if width > NARROW { weight * value.abs().ln() } else { 0.0 };
                }
            }
            total += weight;
            cx.check()?;
        }

        let (mut slots, mut curved) = (Vec::new(), Vec::new());
        for (column, (tally, levels)) in tallies.iter().zip(&levels).enumerate() {
            slots.extend((0..).zip(levels).map(|(trigger, &weight)| Slot { column, trigger, unit: 1.0, weight }));
            if tally.filled > 0.0 && (width <= NARROW || tally.filled > 0.1 * total) {
                curved.push(column);
            } else if tally.filled > 0.0 {
                let unit = (tally.magnitude / tally.filled).exp().clamp(f64::MIN_POSITIVE, f64::MAX);
                slots.push(Slot { column, trigger: SCALED, unit, weight: tally.filled });
            }
            if tally.missing > 0.0 {
                slots.push(Slot { column, trigger: MISSING, unit: 1.0, weight: tally.missing });
            }
        }
        let mut statistics = Self { inputs: Inputs { knot_starts: vec![0], ..Inputs::default() }, curves: Vec::new() };
        statistics.add_slots(slots, width, cx);
        let quantiles = curved.par_iter().map(|&column| cx.check().map(|()| Quantiles::of(examples, column)));
        for (column, quantiles) in curved.iter().zip(quantiles.collect::<Result<Vec<_>>>()?) {
            if let Some(quantiles) = quantiles {
                statistics.add_curves(*column, &quantiles);
            }
        }
        Ok(statistics)
    }

    fn add_slots(&mut self, mut slots: Vec<Slot>, width: usize, cx: &Context) {
        slots.retain(|slot| slot.weight > 0.0);
        if slots.len() > MOST_SLOTS {
            let found = slots.len();
            cx.note(format!("mlp uses the {MOST_SLOTS} most frequent of the {found} categories and sparse columns"));
            slots.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            slots.truncate(MOST_SLOTS);
            slots.sort_by_key(|slot| (slot.column, slot.trigger));
        }
        self.inputs.slot_starts =
            (0..=width).map(|column| slots.partition_point(|slot| slot.column < column) as u32).collect();
        (self.inputs.triggers, self.inputs.units) = slots.iter().map(|slot| (slot.trigger, slot.unit)).unzip();
    }

    fn add_curves(&mut self, column: usize, quantiles: &Quantiles) {
        let inputs = &mut self.inputs;
        inputs.curved.push(column as u32);
        inputs.medians.push(quantiles.median);
        inputs.knots.extend(quantiles.knots.iter().map(|knot| knot.value));
        inputs.knot_starts.push(inputs.knots.len() as u32);

        let linear = quantiles.standardised(|knot| (0.5 * knot.value - 0.5 * quantiles.median) / quantiles.reach);
        let by_rank = quantiles.standardised(|knot| (knot.level + 0.05).ln() - (1.05 - knot.level).ln());
        // The first curve starts halfway between the values and their ranks, which no outlier can spoil.
        // The others start as faint waves, which set the middle of a column apart from its ends.
        for ((knot, linear), by_rank) in quantiles.knots.iter().zip(linear).zip(by_rank) {
            let softened = linear / (1.0 + (linear / 3.0).powi(2)).sqrt();
            let wave = |curve: usize| (std::f64::consts::TAU * curve as f64 * knot.level).cos();
            self.curves.push((0.5 * (softened + by_rank)) as f32);
            let amplitude = if quantiles.knots.len() > 2 { 0.1 } else { 0.0 };
            self.curves.extend((1..CURVES).map(|curve| (amplitude * wave(curve)) as f32));
        }
    }
}

#[derive(Clone, Copy)]
struct Knot {
    value: f64,
    /// The share of the weight below the value, with half of that at it.
    level: f64,
    /// Its share of the weight: a value between two knots counts toward both.
    share: f64,
}

struct Quantiles {
    knots: Vec<Knot>,
    median: f64,
    /// Half the distance between the outer knots.
    reach: f64,
}

/// Moves each knot by at most a sixteenth of the way to its neighbours, so that the model keeps nobody's exact value.
fn round_off(knots: &mut [Knot]) {
    let gaps: Vec<f64> = knots.windows(2).map(|pair| pair[1].value - pair[0].value).collect();
    for (at, knot) in knots.iter_mut().enumerate() {
        let gap = gaps[at.saturating_sub(1)].min(gaps[at.min(gaps.len() - 1)]);
        let step = (gap.log2().floor() - 3.0).exp2();
        knot.value = Some((knot.value / step).round() * step).filter(|value| value.is_finite()).unwrap_or(knot.value);
    }
}

impl Quantiles {
    /// `None` for a constant column.
    fn of(examples: &Extended<'_>, column: usize) -> Option<Self> {
        let of_rows = |count: usize| {
            let cell = |row: usize| (examples.features().row(row).get(column), examples.weight(row));
            Self::of_cells(spread(count, examples.rows()).map(cell).filter(|(value, _)| !value.is_nan()).collect())
        };
        of_rows(examples.rows().min(ENOUGH_ROWS)).or_else(|| of_rows(examples.rows()))
    }

    fn of_cells(mut cells: Vec<(f64, f64)>) -> Option<Self> {
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = cells.iter().map(|(_, weight)| weight).sum();
        let mut below = 0.0;
        let distinct = cells.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            let weight: f64 = equal.iter().map(|(_, weight)| weight).sum();
            below += weight;
            Knot { value: equal[0].0, level: (below - 0.5 * weight) / total, share: weight / total }
        });
        let distinct: Vec<Knot> = distinct.collect();
        let last = distinct.len().checked_sub(1).filter(|&last| last > 0)?;
        let at_level =
            |level: f64| distinct.partition_point(|knot| knot.level + 0.5 * knot.share < level - 1e-9).min(last);

        let inner = (1..PIECES).map(|piece| piece as f64 / PIECES as f64).chain([0.005, 0.995]);
        let mut chosen: Vec<usize> = inner.map(at_level).chain([0, last]).collect();
        chosen.sort_unstable();
        chosen.dedup();
        let mut knots: Vec<Knot> = chosen.into_iter().map(|at| Knot { share: 0.0, ..distinct[at] }).collect();
        for value in &distinct {
            let above = knots.partition_point(|knot| knot.level < value.level).clamp(1, knots.len() - 1);
            let toward = (value.level - knots[above - 1].level) / (knots[above].level - knots[above - 1].level);
            let toward = if toward > 0.0 { toward.min(1.0) } else { 0.0 };
            knots[above - 1].share += (1.0 - toward) * value.share;
            knots[above].share += toward * value.share;
        }
        let reach = (0.5 * distinct[last].value - 0.5 * distinct[0].value).max(f64::MIN_POSITIVE);
        let median = knots.partition_point(|knot| knot.level < distinct[at_level(0.5)].level);
        round_off(&mut knots);
        Some(Self { median: knots[median].value, knots, reach })
    }

    /// A function of the knots, moved to mean 0 and deviation 1; but a rare value is not blown up.
    fn standardised(&self, height: impl Fn(&Knot) -> f64) -> Vec<f64> {
        let mean: f64 = self.knots.iter().map(|knot| knot.share * height(knot)).sum();
        let variance: f64 = self.knots.iter().map(|knot| knot.share * (height(knot) - mean).powi(2)).sum();
        let range = height(&self.knots[self.knots.len() - 1]) - height(&self.knots[0]);
        let deviation = variance.sqrt().max(0.1 * range).max(f64::MIN_POSITIVE);
        self.knots.iter().map(|knot| (height(knot) - mean) / deviation).collect()
    }
}
