//! Finds rows that are nearly equal: a copy that was rounded, or a subject that was measured again.
//!
//! Such a row has a few neighbours that are far closer than the next, more often than the spread of the rows explains,
//! and their labels agree with its own far more than that next one's does.

use super::Labelled;
use super::agreement::Chance;
use super::patterns::hash_cell;
use crate::numeric::spread;
use crate::table::Kind;

/// Distances are measured in so many columns at most, each with many values. In fewer than the least, rows meet by chance.
const MOST_COLUMNS: usize = 16;
const LEAST_COLUMNS: usize = 3;
const LEAST_VALUES: usize = 25;
/// The rows whose neighbours are looked for, and about how many they are looked for among.
const PROBES: usize = 200;
const CELL: usize = 1500;
/// The most close neighbours of a row, in a small table and in a large one. As many again beyond them show how fast the
/// rows thin out.
const MOST_CLOSE: [usize; 2] = [12, 60];
/// How many times further the next neighbour lies.
const GAP: f32 = 2.5;
/// Each random tree misses the pairs that it parts, so there are several.
const TREES: u64 = 12;
const LEAF: usize = 24;

type Point = [f32; MOST_COLUMNS];

struct Space<'a> {
    rows: Labelled<'a>,
    /// Each column with its median, and the distance between its deciles.
    columns: Vec<(usize, f64, f64)>,
}

/// A group for each row of the table, if the `originals` among its `rows` plainly have close neighbours.
pub(super) fn find(rows: Labelled<'_>, originals: Labelled<'_>, skipped: &[usize]) -> Option<Vec<u32>> {
    let space = Space::of(originals, skipped)?;
    let radius = space.radius()?;
    Space { rows, ..space }.groups(radius)
}

impl<'a> Space<'a> {
    fn of(rows: Labelled<'a>, skipped: &[usize]) -> Option<Self> {
        let measure = |column: usize| {
            let sample = spread(rows.rows().min(200), rows.rows()).map(|row| rows.value(row, column));
            let mut values: Vec<f64> = sample.filter(|value| !value.is_nan()).collect();
            values.sort_unstable_by(f64::total_cmp);
            let decile = |at: usize| values[at * values.len() / 10];
            let is_fine = values.chunk_by(|a, b| a == b).count() >= LEAST_VALUES && decile(1) < decile(9);
            is_fine.then(|| (column, decile(5), decile(9) - decile(1)))
        };
        let width = if rows.x.is_sparse() { 0 } else { rows.x.width().min(20 * MOST_COLUMNS) };
        let numbers =
            (0..width).filter(|column| *rows.x.schema().kind(*column) == Kind::Number && !skipped.contains(column));
        let columns: Vec<_> = numbers.filter_map(measure).take(MOST_COLUMNS).collect();
        (columns.len() >= LEAST_COLUMNS).then_some(Self { rows, columns })
    }

    fn coordinate(&self, row: usize, axis: usize) -> f32 {
        let (column, median, spread) = self.columns[axis];
        Some(((self.rows.value(row, column) - median) / spread).clamp(-1e6, 1e6) as f32)
            .filter(|x| !x.is_nan())
            .unwrap_or(0.0)
    }

    fn point(&self, row: usize) -> Point {
        std::array::from_fn(|axis| if axis < self.columns.len() { self.coordinate(row, axis) } else { 0.0 })
    }

    /// The rows on either side of a cut near the middle of one column, which parts few close neighbours.
    fn halves(&self, rows: &[usize], salt: u64) -> (Vec<usize>, Vec<usize>) {
        let draw = |count: usize, at: usize| (hash_cell(at, salt as f64 + 0.5) % count as u64) as usize;
        let axis = draw(self.columns.len(), 0);
        let mut sample: [f32; 9] = std::array::from_fn(|at| self.coordinate(rows[draw(rows.len(), at + 1)], axis));
        sample.sort_unstable_by(f32::total_cmp);
        rows.iter().partition(|&&row| self.coordinate(row, axis) < sample[3].midpoint(sample[5]))
    }

    /// The distance within which rows belong together, if any do.
    fn radius(&self) -> Option<f32> {
        let mut cell: Vec<usize> = (0..self.rows.rows()).collect();
        let mut salts = 0..100;
        while let Some(salt) = salts.next().filter(|_| cell.len() > CELL) {
            let (low, high) = self.halves(&cell, salt);
            cell = if low.len() > high.len() { low } else { high };
        }
        cell.truncate(CELL);
        let most = (cell.len() / 20).clamp(MOST_CLOSE[0], MOST_CLOSE[1]);
        let points: Vec<Point> = cell.iter().map(|&row| self.point(row)).collect();
        // For each probe with a gap: the distances on either side of it, and itself with the row on either side.
        let (mut inner, mut outer, mut close, mut next) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (probes, mut thinning) = (spread(PROBES.min(cell.len()), cell.len()), 0.0);
        for probe in probes.clone() {
            // Equal rows are told from replicates elsewhere.
            let others = points.iter().map(|other| distance(&points[probe], other)).zip(cell.iter().copied());
            let mut others: Vec<(f32, usize)> = others.filter(|other| other.0 > 0.0).collect();
            (others.len() > 4 * most).then_some(())?;
            let (nearest, ..) = others.select_nth_unstable_by(2 * most + 1, |a, b| a.0.total_cmp(&b.0));
            nearest.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            thinning += f64::from(nearest[2 * most].0 / nearest[most].0).ln();
            if let Some(gap) = nearest[..=most].windows(2).rfind(|pair| pair[1].0 > GAP * pair[0].0) {
                inner.push(gap[0].0);
                outer.push(gap[1].0);
                close.push([cell[probe], gap[0].1]);
                next.push([cell[probe], gap[1].1]);
            }
        }
        // Among independent rows that fill d dimensions, the gap is this wide once in GAP^d.
        let (share, dimensions) =
            (close.len() as f64 / probes.clone().count() as f64, 2_f64.ln() * probes.count() as f64 / thinning);
        let chance = Chance::of(self.rows);
        let is_plain = share > 0.04 + 2.0 * f64::from(GAP).powf(-dimensions)
            && chance.agree_beyond(chance.mean_distance(&next), &close, share);
        let decile = |mut distances: Vec<f32>, at: usize| {
            distances.sort_unstable_by(f32::total_cmp);
            distances[at * distances.len() / 10]
        };
        is_plain.then(|| (decile(inner, 9) * decile(outer, 1)).sqrt())
    }

    /// Joins the rows that lie within `radius` of each other, unless that chains a large part of the table together.
    fn groups(&self, radius: f32) -> Option<Vec<u32>> {
        let mut parents: Vec<u32> = (0..self.rows.ranks.len() as u32).collect();
        let root = |parents: &mut [u32], mut at: u32| {
            while parents[at as usize] != at {
                parents[at as usize] = parents[parents[at as usize] as usize];
                at = parents[at as usize];
            }
            at
        };
        let mut salts = 0..;
        for _ in 0..TREES {
            let mut open = vec![(Vec::from_iter(0..self.rows.rows()), 0)];
            while let Some((rows, depth)) = open.pop() {
                if rows.len() > LEAF && depth < 60 {
                    let (low, high) = self.halves(&rows, salts.next()?);
                    open.extend([(low, depth + 1), (high, depth + 1)]);
                    continue;
                }
                let points: Vec<Point> = rows.iter().map(|&row| self.point(row)).collect();
                let pairs = (0..rows.len()).flat_map(|a| (a.saturating_sub(LEAF)..a).map(move |b| [a, b]));
                for pair in pairs.filter(|&[a, b]| distance(&points[a], &points[b]) <= radius) {
                    let [a, b] = pair.map(|at| root(&mut parents, self.rows.x.table_row(rows[at]) as u32));
                    parents[a.max(b) as usize] = a.min(b);
                }
            }
        }
        let (groups, mut sizes) =
            (Vec::from_iter((0..parents.len() as u32).map(|row| root(&mut parents, row))), vec![0; parents.len()]);
        groups.iter().for_each(|&group| sizes[group as usize] += 1);
        sizes.iter().all(|&size| size <= self.rows.rows() / 5).then_some(groups)
    }
}

fn distance(a: &Point, b: &Point) -> f32 {
    let squares: Point = std::array::from_fn(|axis| (a[axis] - b[axis]).powi(2));
    let quarters: [f32; 4] =
        std::array::from_fn(|at| squares[at] + squares[at + 4] + squares[at + 8] + squares[at + 12]);
    quarters.iter().sum::<f32>().sqrt()
}
