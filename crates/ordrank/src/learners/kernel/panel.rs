//! Points laid out by column, so that one other point meets many of them at once.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use rayon::prelude::*;

use super::function::{Kernel, Term};
use super::points::{Point, Points};
use crate::numeric::aligned::Aligned;
use crate::numeric::real::Real;

/// Dense points come in tiles of this many, whose sums stay in vector registers.
pub(super) const TILE: usize = 128;
/// A sparse distance below this share of the sums that it comes from counts as zero.
pub(super) const NOISE: f64 = 1e-13;

pub(super) struct Panel<T> {
    kernel: Kernel,
    len: usize,
    layout: Layout<T>,
}

enum Layout<T> {
    /// Tile after tile, and within a tile column after column.
    Tiles(Aligned<T>),
    Postings(Postings),
}

/// For each column, the points that have a value in it.
struct Postings {
    /// Rising, each with the start of its entries; one more at the end.
    columns: Vec<(u32, usize)>,
    entries: Vec<(u32, f32)>,
    /// Each point's sum against the empty point.
    alone: Vec<f64>,
}

impl<T: Real> Panel<T> {
    pub(super) fn new(kernel: Kernel, points: &Points, rows: &[u32]) -> Self {
        if points.is_sparse() {
            return Self {
                kernel,
                len: rows.len(),
                layout: Layout::Postings(Postings::new(kernel.term(), points, rows)),
            };
        }
        let mut tiles = Aligned::filled(T::default(), rows.len().next_multiple_of(TILE) * points.width);
        for (tile, rows) in tiles.chunks_mut(TILE * points.width).zip(rows.chunks(TILE)) {
            for (lane, &row) in rows.iter().enumerate() {
                tile.chunks_mut(TILE)
                    .zip(points.get(row).values)
                    .for_each(|(column, &value)| column[lane] = value.into());
            }
        }
        Self { kernel, len: rows.len(), layout: Layout::Tiles(tiles) }
    }

    /// Hands `sink` the kernel of `point` with one run of the panel after another, and where the run starts.
    /// The last run is padded, at most to a whole tile. Registers are `wide` if they hold 64 bytes.
    #[inline(always)]
    fn each_run(&self, point: Point<'_>, [fused, wide]: [bool; 2], mut sink: impl Sink<T>) {
        match &self.layout {
            Layout::Postings(postings) => {
                let mut values = postings.sums(self.kernel.term(), point);
                self.kernel.finish(&mut values, fused);
                sink.take(0, &values);
            }
            // A run fills eight registers. With fewer, each addition would wait for the one before.
            Layout::Tiles(tiles) => match (size_of::<T>(), wide) {
                (4, true) => tile_runs::<T, TILE>(self, tiles, point.values, fused, sink),
                (4, false) | (_, true) => tile_runs::<T, { TILE / 2 }>(self, tiles, point.values, fused, sink),
                (_, false) => tile_runs::<T, { TILE / 4 }>(self, tiles, point.values, fused, sink),
            },
        }
    }
}

/// Where kernel values go. A closure would not be inlined, and so would miss the vector instructions.
trait Sink<T> {
    fn take(&mut self, first: usize, values: &[T]);
}

impl<T: Real> Sink<T> for &mut [T] {
    #[inline(always)]
    fn take(&mut self, first: usize, values: &[T]) {
        self[first..][..values.len()].copy_from_slice(values);
    }
}

struct WeightedSums<'a> {
    sums: &'a mut [f64],
    weight: f64,
    fused: bool,
}

impl<T: Real> Sink<T> for WeightedSums<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, values: &[T]) {
        for (sum, &value) in self.sums[first..][..values.len()].iter_mut().zip(values) {
            *sum = self.weight.times_plus(value.into(), *sum, self.fused);
        }
    }
}

#[inline(always)]
fn tile_runs<T: Real, const LANES: usize>(
    &Panel { kernel, len, .. }: &Panel<T>,
    tiles: &[T],
    point: &[f32],
    fused: bool,
    mut sink: impl Sink<T>,
) {
    for (at, tile) in tiles.chunks_exact(TILE * point.len()).enumerate() {
        for first in (0..TILE / LANES).map(|run| run * LANES).take_while(|first| at * TILE + first < len) {
            // Spelling out the default kernel and each term gives them loops of their own, which stay in registers.
            if kernel == Kernel::Perceptron {
                let mut values = lane_sums::<T, LANES>(Term::SquaredDifference, tile, first, point, fused);
                Kernel::Perceptron.finish(&mut values, fused);
                sink.take(at * TILE + first, &values);
                continue;
            }
            let mut values: [T; LANES] = match kernel.term() {
                Term::SquaredDifference => lane_sums(Term::SquaredDifference, tile, first, point, fused),
                Term::AbsoluteDifference => lane_sums(Term::AbsoluteDifference, tile, first, point, fused),
                Term::Product => lane_sums(Term::Product, tile, first, point, fused),
            };
            kernel.finish(&mut values, fused);
            sink.take(at * TILE + first, &values);
        }
    }
}

#[inline(always)]
fn lane_sums<T: Real, const LANES: usize>(
    term: Term,
    tile: &[T],
    first: usize,
    point: &[f32],
    fused: bool,
) -> [T; LANES] {
    let mut sums = [T::default(); LANES];
    for (column, &value) in tile.as_chunks::<TILE>().0.iter().zip(point) {
        let column = &column[first..first + LANES];
        for lane in 0..LANES {
            sums[lane] = term.add(sums[lane], T::from(value), column[lane], fused);
        }
    }
    sums
}

impl Postings {
    fn new(term: Term, points: &Points, rows: &[u32]) -> Self {
        let mut cells = Vec::new();
        for (at, point) in rows.iter().map(|&row| points.get(row)).enumerate() {
            cells.extend(point.columns.iter().zip(point.values).map(|(&column, &value)| (column, at as u32, value)));
        }
        cells.sort_unstable_by_key(|&(column, at, _)| (column, at));
        let mut columns: Vec<(u32, usize)> = cells.iter().map(|cell| cell.0).zip(0..).collect();
        columns.dedup_by_key(|(column, _)| *column);
        columns.push((u32::MAX, cells.len()));
        let entries = cells.into_iter().map(|(_, at, value)| (at, value)).collect();
        Self { columns, entries, alone: rows.iter().map(|&row| alone(term, points.get(row))).collect() }
    }

    /// Starts from the sums that the points would have with no column in common, and mends those that they share.
    fn sums<T: Real>(&self, term: Term, point: Point<'_>) -> Vec<T> {
        let own = alone(term, point);
        let mut sums: Vec<f64> = self.alone.iter().map(|other| own + other).collect();
        for (column, &x) in point.columns.iter().zip(point.values) {
            let Ok(at) = self.columns[..self.columns.len() - 1].binary_search_by_key(column, |entry| entry.0) else {
                continue;
            };
            for &(other, y) in &self.entries[self.columns[at].1..self.columns[at + 1].1] {
                let of = |x: f32, y: f32| term.add(0.0, f64::from(x), f64::from(y), false);
                sums[other as usize] += of(x, y) - of(x, 0.0) - of(0.0, y);
            }
        }
        // What cancellation leaves of a distance of zero is noise.
        let clean = |(sum, other): (f64, &f64)| {
            T::of(if term == Term::Product || sum > NOISE * (own + other) { sum } else { 0.0 })
        };
        sums.into_iter().zip(&self.alone).map(clean).collect()
    }
}

pub(super) fn alone(term: Term, point: Point<'_>) -> f64 {
    match term {
        Term::Product => point.centring,
        _ => point.values.iter().fold(0.0, |sum, &value| term.add(sum, f64::from(value), 0.0, false)),
    }
}

/// The kernel of a point with itself.
pub(super) fn self_kernel(kernel: Kernel, point: Point<'_>) -> f32 {
    let square = || point.values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() + 2.0 * point.centring;
    let mut sum = [if kernel.term() == Term::Product { square() as f32 } else { 0.0 }];
    kernel.finish(&mut sum, false);
    sum[0]
}

/// A point, its weight, and its kernel with all targets if that is at hand.
pub(super) type Source<'a, T> = (Point<'a>, f64, Option<&'a [T]>);

/// Many points, the targets, in panels that each fit the fastest cache.
pub(super) struct Panels<T> {
    pub rows: Vec<u32>,
    panels: Vec<Panel<T>>,
    panel_len: usize,
}

impl<T: Real> Panels<T> {
    pub(super) fn new(kernel: Kernel, points: &Points, rows: Vec<u32>) -> Self {
        let panel_len = if points.is_sparse() {
            4096
        } else {
            TILE * (20_000 / (TILE * points.width * size_of::<T>())).clamp(1, 4)
        };
        Self { panels: rows.chunks(panel_len).map(|rows| Panel::new(kernel, points, rows)).collect(), rows, panel_len }
    }

    /// For each target, the weighted sum of its kernel with the sources. Threads and cached rows change no bit.
    pub(super) fn weighted_sums(&self, sources: &[Source<'_, T>], threads: bool) -> Vec<f64> {
        let mut sums = Aligned::filled(0.0, self.rows.len().next_multiple_of(TILE));
        if threads && sources.len() * sums.len() > 100_000 {
            let share = 512_usize.div_ceil(self.panel_len).max(self.panels.len() / (4 * rayon::current_num_threads()));
            let jobs = self.panels.par_chunks(share).zip(sums.par_chunks_mut(share * self.panel_len)).enumerate();
            jobs.for_each(|(job, (panels, sums))| add_sources(panels, job * share * self.panel_len, sources, sums));
        } else if !sums.is_empty() {
            add_sources(&self.panels, 0, sources, &mut sums);
        }
        sums[..self.rows.len()].to_vec()
    }

    /// The kernel of each of `points` with every target.
    pub(super) fn kernel_rows(&self, points: &[Point<'_>]) -> Vec<Vec<T>> {
        let mut rows = vec![vec![T::default(); self.rows.len().next_multiple_of(TILE)]; points.len()];
        for (at, panel) in self.panels.iter().enumerate() {
            points.iter().zip(&mut rows).for_each(|(&point, row)| fill(panel, point, &mut row[at * self.panel_len..]));
        }
        rows
    }
}

/// Writes the kernel of `point` with each point of the panel. `out` has room for whole tiles.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
pub(super) fn fill<T: Real>(panel: &Panel<T>, point: Point<'_>, out: &mut [T]) {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    panel.each_run(point, [fused, target_cfg_f!(target_feature = "avx512f")], out);
}

/// `first` is the place of the first panel among all targets.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn add_sources<T: Real>(panels: &[Panel<T>], first: usize, sources: &[Source<'_, T>], sums: &mut [f64]) {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let stride = panels[0].len.next_multiple_of(TILE);
    // Cached rows are read as a few streams at a time, which the prefetcher can follow.
    let together = if sources.iter().any(|source| source.2.is_some()) { 8 } else { 256 };
    for sources in sources.chunks(together) {
        for (at, (panel, sums)) in panels.iter().zip(sums.chunks_mut(stride)).enumerate() {
            for &(point, weight, cached) in sources {
                let mut sink = WeightedSums { sums: &mut *sums, weight, fused };
                match cached {
                    Some(row) => sink.take(0, &row[first + at * stride..][..panel.len]),
                    None => panel.each_run(point, [fused, target_cfg_f!(target_feature = "avx512f")], sink),
                }
            }
        }
    }
}
