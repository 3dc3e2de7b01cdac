//! Cuts each column into at most 256 bins. No label is read, so all folds can share them.

use std::ops::Range;

use rayon::prelude::*;

use super::settings::{Settings, Trend};
use crate::numeric::{between, sort_key, spread};
use crate::{Context, Extended, Result};

/// The most levels of a column that get a bin of their own. The others share that of the missing values.
const MOST_LEVELS: usize = 255;
/// The values of a dense column, and of a whole sparse table, that are enough to place the edges.
const DENSE_SAMPLE: usize = 60_000;
const SPARSE_SAMPLE: usize = 8_000_000;

/// A value of a column, and the weight of the rows that have it.
type Weighted = (f64, f64);

pub(super) enum Coding {
    /// Bin `b` holds the numbers above `edges[b - 1]`, up to `edges[b]`.
    Edges(Vec<f64>),
    /// Bin `b` holds `levels[b]`; they rise.
    Levels(Vec<u32>),
}

/// A column that trees can split. Its last bin is for missing values.
pub(super) struct BinnedColumn {
    /// Its place in the table.
    pub column: usize,
    pub coding: Coding,
    pub trend: Trend,
    /// Where its bins lie in a histogram.
    pub slots: Range<usize>,
    /// The bin of the value 0, which sparse storage leaves out.
    pub zero_bin: u8,
}

impl Coding {
    pub(super) fn missing_bin(&self) -> usize {
        match self {
            Self::Edges(edges) => edges.len() + 1,
            Self::Levels(levels) => levels.len(),
        }
    }

    #[inline]
    pub(super) fn bin(&self, value: f64) -> u8 {
        (match self {
            _ if value.is_nan() => self.missing_bin(),
            Self::Edges(edges) => edges.partition_point(|&edge| edge < value),
            Self::Levels(levels) => levels.binary_search(&(value as u32)).unwrap_or(levels.len()),
        }) as u8
    }

    /// The bins of the first of `values`, which come in whole eights. Eight searches go on at once, so none waits.
    pub(super) fn bin_all(&self, values: &[f64], bins: &mut [u8]) {
        let mut table = [f64::INFINITY; 256];
        match self {
            Self::Edges(edges) => table[..edges.len()].copy_from_slice(edges),
            Self::Levels(levels) => table.iter_mut().zip(levels).for_each(|(edge, &level)| *edge = level.into()),
        }
        let (missing, has_levels) = (self.missing_bin(), matches!(self, Self::Levels(_)));
        for (values, bins) in values.as_chunks::<8>().0.iter().zip(bins.chunks_mut(8)) {
            let (mut found, mut half) = ([0; 8], missing.next_power_of_two() / 2);
            while half > 0 {
                for (at, &value) in found.iter_mut().zip(values) {
                    *at += std::hint::select_unpredictable(table[(*at + half - 1) % 256] < value, half, 0);
                }
                half /= 2;
            }
            for ((bin, at), &value) in bins.iter_mut().zip(found).zip(values) {
                *bin = if value.is_nan() || (has_levels && table[at % 256] != value) { missing } else { at } as u8;
            }
        }
    }
}

pub(super) struct Bins {
    /// In the table's order, without those that cannot be split.
    pub columns: Vec<BinnedColumn>,
    /// The length of a histogram.
    pub slots: usize,
}

impl Bins {
    pub(super) fn new(examples: &Extended<'_>, settings: &Settings, cx: &Context) -> Result<Self> {
        let (x, rows) = (examples.features(), examples.rows());
        let enough = if x.is_sparse() { SPARSE_SAMPLE / (x.stored() / rows).max(1) } else { 0 }.max(DENSE_SAMPLE);
        let sample: Vec<usize> = spread(rows.min(enough), rows).collect();
        let stands_for = rows as f64 / sample.len() as f64;
        let weights: Vec<f64> = sample.iter().map(|&row| examples.frequency(row) * stands_for).collect();
        let total: f64 = weights.iter().sum();

        let code = |column: usize, mut values: Vec<Weighted>| {
            cx.check()?;
            if values.len() < sample.len() {
                values.push((0.0, (total - values.iter().map(|(_, weight)| weight).sum::<f64>()).max(0.0)));
            }
            Ok(coding(values, x.levels(column).is_some(), settings).map(|coding| (column, coding)))
        };
        let codings: Result<Vec<_>> = if x.is_sparse() {
            let entries = |(&row, &weight)| x.row(row).entries().map(move |(column, value)| (column, (value, weight)));
            let mut entries: Vec<(usize, Weighted)> = sample.iter().zip(&weights).flat_map(entries).collect();
            entries.par_sort_by_key(|(column, _)| *column);
            let columns = entries.par_chunk_by(|a, b| a.0 == b.0);
            columns.map(|run| code(run[0].0, run.iter().map(|(_, value)| *value).collect())).collect()
        } else {
            let values = |column| sample.iter().zip(&weights).map(|(&row, &w)| (x.row(row).get(column), w)).collect();
            (0..x.width()).into_par_iter().map(|column| code(column, values(column))).collect()
        };

        let mut slots = 0;
        let place = |(column, coding): (usize, Coding)| {
            let first = slots;
            slots += coding.missing_bin() + 1;
            let trend = settings.trends.get(&column).copied().unwrap_or(Trend::Free);
            BinnedColumn { column, trend, slots: first..slots, zero_bin: coding.bin(0.0), coding }
        };
        let columns = codings?.into_iter().flatten().map(place).collect();
        Ok(Self { columns, slots })
    }
}

/// `None` if too few rows differ from the rest to fill a leaf.
fn coding(mut values: Vec<Weighted>, categorical: bool, settings: &Settings) -> Option<Coding> {
    let missing: f64 = values.extract_if(.., |(value, _)| value.is_nan()).map(|(_, weight)| weight).sum();
    values.sort_unstable_by_key(|&(value, _)| sort_key(value));
    values.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        kept.1 += if same { next.1 } else { 0.0 };
        same
    });
    let present: f64 = values.iter().map(|(_, weight)| weight).sum();
    let commonest = values.iter().fold(missing, |most, (_, weight)| most.max(*weight));
    if values.len() + usize::from(missing > 0.0) < 2 || present + missing - commonest < settings.min_leaf_weight {
        return None;
    }
    Some(if categorical {
        Coding::Levels(commonest_levels(values))
    } else {
        Coding::Edges(edges(&values, settings.bins))
    })
}

fn commonest_levels(mut levels: Vec<Weighted>) -> Vec<u32> {
    levels.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<u32> = levels.iter().take(MOST_LEVELS).map(|(level, _)| *level as u32).collect();
    kept.sort_unstable();
    kept
}

/// The edges of at most `bins` bins of about equal weight, for rising distinct values.
pub(super) fn edges(values: &[Weighted], bins: usize) -> Vec<f64> {
    let edge = |pair: &[Weighted]| between(pair[0].0, pair[1].0);
    if values.len() <= bins {
        return values.windows(2).map(edge).collect();
    }
    // A very common value fills one bin, and leaves the other bins to the other values.
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    let mut full = total / bins as f64;
    for _ in 0..8 {
        let heavy = values.iter().filter(|&&(_, weight)| weight > full).count();
        let light: f64 = values.iter().map(|&(_, weight)| weight).filter(|&weight| weight <= full).sum();
        full = light / bins.saturating_sub(heavy).max(1) as f64;
    }
    let share = |weight: f64| (weight / full).min(1.0);
    let per_bin = values.iter().map(|&(_, weight)| share(weight)).sum::<f64>() / bins as f64;
    let (mut passed, mut edges) = (0.0, Vec::with_capacity(bins));
    // A value belongs to the bin in which its middle lies. The nudge keeps rounding from settling exact ties.
    let bin = |passed: f64, weight: f64| (((passed + share(weight) / 2.0) / per_bin + 1e-7) as usize).min(bins - 1);
    for pair in values.windows(2) {
        let own = bin(passed, pair[0].1);
        passed += share(pair[0].1);
        if bin(passed, pair[1].1) > own {
            edges.push(edge(pair));
        }
    }
    edges
}
