//! Which columns move the prediction, and how: found for any model by changing a sample of rows and asking again.

use std::collections::BTreeMap;
use std::time::Instant;

use ordrank::internal::{Gaps, Kind, Schema};
use ordrank::{Context, Features, Ranker, Result, Table};

/// The rows from which a column's values are drawn.
const POOL: usize = 2000;
/// The rows that are changed: fewer for a model so slow that they would take more than `SECONDS`.
const MOST_ROWS: usize = 256;
const FEWEST_ROWS: usize = 96;
const SECONDS: f64 = 2.0;
const MOST_TRIED: usize = 200;
const RANKED: usize = 12;
const TRACED: usize = 6;
const STEPS: usize = 16;
const MOST_LEVELS: usize = 8;

pub struct Influence<'a> {
    pub schema: &'a Schema,
    pub rows: usize,
    pub tried: usize,
    /// Whether positions are expected ranks, and not predicted ones.
    pub expected: bool,
    /// The strongest columns first, each with the mean distance that shuffling it moves a row, in steps.
    pub ranked: Vec<(usize, f64)>,
    pub traces: Vec<Trace>,
}

/// A column's partial dependence.
pub struct Trace {
    pub column: usize,
    /// A value, and the mean position on the scale when every row is given it.
    pub points: Vec<[f64; 2]>,
}

/// The model, and the rows to change.
struct Probe<'a> {
    ranker: &'a Ranker,
    features: Features<'a>,
    rows: Vec<usize>,
    cx: &'a Context,
}

impl<'a> Influence<'a> {
    pub fn measure(ranker: &'a Ranker, table: &Table<'_>, cx: &Context) -> Result<Self> {
        let schema = &ranker.parts().schema;
        let aligned = table.aligned(schema, &mut Gaps::default())?;
        let (features, pool) = (aligned.features(), scattered(POOL, table.rows()));
        let mut probe = Probe { ranker, features, rows: pool[..pool.len().min(MOST_ROWS)].to_vec(), cx };
        let started = Instant::now();
        let mut positions = probe.positions(None)?;
        let seconds = started.elapsed().as_secs_f64();

        let columns = probe.candidates(&positions);
        let calls = columns.len() + TRACED * STEPS;
        let affordable = (probe.rows.len() as f64 * SECONDS / (seconds * calls as f64)) as usize;
        probe.rows.truncate(affordable.max(FEWEST_ROWS));
        positions.truncate(probe.rows.len());

        let donors: Vec<usize> =
            (1..=positions.len()).map(|at| pool[(at * at + pool.len() / 2) % pool.len()]).collect();
        let mut ranked = Vec::new();
        for (done, &column) in columns.iter().enumerate() {
            cx.progress("weighing the columns", done as u64, columns.len() as u64);
            let moved = probe.positions(Some((column, &|at| features.row(donors[at]).get(column))))?;
            ranked.push((column, mean(moved.iter().zip(&positions).map(|(new, old)| (new - old).abs()))));
        }
        ranked.retain(|&(_, distance)| distance > 1e-9);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(RANKED);

        let trace = |&(column, _): &(usize, f64)| {
            let values = pool.iter().map(|&row| features.row(row).get(column)).filter(|value| !value.is_nan());
            let point = |value: f64| Ok([value, mean(probe.positions(Some((column, &|_| value)))?.into_iter())]);
            Ok(Trace {
                column,
                points: grid(values.collect(), schema.kind(column)).into_iter().map(point).collect::<Result<_>>()?,
            })
        };
        let traces = ranked.iter().take(TRACED).map(trace).collect::<Result<_>>()?;
        let expected = ranker.parts().calibration.is_some();
        Ok(Self { schema, rows: positions.len(), tried: columns.len(), expected, ranked, traces })
    }
}

impl Probe<'_> {
    /// Where each row lies on the scale, in steps from the lowest rank, once `change` has replaced one column.
    fn positions(&self, change: Option<(usize, &dyn Fn(usize) -> f64)>) -> Result<Vec<f64>> {
        let (width, sparse) = (self.features.width(), self.features.is_sparse());
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for (at, &row) in self.rows.iter().enumerate() {
            let (row, changed) = (self.features.row(row), change.map(|(column, value)| (column, value(at))));
            let column = changed.map_or(width, |(column, _)| column);
            let (before, after) = (row.entries().filter(|e| e.0 < column), row.entries().filter(|e| e.0 > column));
            for (column, value) in before.chain(changed).chain(after).filter(|entry| !sparse || entry.1 != 0.0) {
                columns.extend(sparse.then_some(column as u32));
                values.push(value);
            }
            starts.push(values.len());
        }
        let table = if sparse { Table::sparse(starts, columns, values, width) } else { Table::dense(values, width) }?;
        let table = table.coded_as(&self.ranker.parts().schema);
        let predictions = self.ranker.predict_batch(&table, &mut Gaps::default(), self.cx)?;
        let expected = |chances: &[f64]| chances.iter().enumerate().map(|(rank, p)| rank as f64 * p).sum();
        Ok(match predictions.probabilities() {
            Ok(probabilities) => probabilities.chunks(self.ranker.scale().ranks()).map(expected).collect(),
            Err(_) => predictions.ranks().into_iter().map(|rank| rank as f64).collect(),
        })
    }

    /// Every column; or, of too many, the categories and the numbers that go most closely with `positions`.
    fn candidates(&self, positions: &[f64]) -> Vec<usize> {
        if self.features.width() <= MOST_TRIED {
            return (0..self.features.width()).collect();
        }
        let (centre, mut sums) = (mean(positions.iter().copied()), BTreeMap::<usize, [f64; 3]>::new());
        for (&row, position) in self.rows.iter().zip(positions) {
            for (column, value) in self.features.row(row).entries().filter(|(_, value)| !value.is_nan()) {
                let [sum, squares, products] = sums.entry(column).or_default();
                *sum += value;
                *squares += value * value;
                *products += value * (position - centre);
            }
        }
        let closeness = |(column, [sum, squares, products]): (usize, [f64; 3])| {
            let spread = squares - sum * sum / positions.len() as f64;
            let closeness = if spread > 0.0 { products.abs() / spread.sqrt() } else { 0.0 };
            (column, if self.features.levels(column).is_some() { f64::INFINITY } else { closeness })
        };
        let mut columns: Vec<(usize, f64)> = sums.into_iter().map(closeness).collect();
        columns.sort_by(|a, b| b.1.total_cmp(&a.1));
        columns.into_iter().take(MOST_TRIED).map(|(column, _)| column).collect()
    }
}

/// The values at which to trace a column: its commonest levels, or its quantiles without the extremes.
fn grid(mut values: Vec<f64>, kind: &Kind) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let mut runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    if matches!(kind, Kind::Category { .. }) {
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.truncate(MOST_LEVELS);
    }
    if runs.len() <= STEPS {
        return runs.iter().map(|run| run[0]).collect();
    }
    let quantiles = |values: &[f64]| {
        let at = |step: usize| ((step as f64 + 0.5) / STEPS as f64 * values.len() as f64) as usize;
        let mut quantiles: Vec<f64> = (0..STEPS).map(|step| values[at(step)]).collect();
        quantiles.dedup();
        quantiles
    };
    // Where nearly all rows share one value, the others must still get their say.
    let distinct = || quantiles(&runs.iter().map(|run| run[0]).collect::<Vec<_>>());
    Some(quantiles(&values)).filter(|quantiles| quantiles.len() > 2).unwrap_or_else(distinct)
}

/// Up to `count` distinct rows, of which every first part is spread over the whole table and follows no period.
fn scattered(count: usize, rows: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let mut seen = std::collections::HashSet::new();
    let sequence = (0_u32..).map(|at| ((f64::from(at) * GOLDEN).fract() * rows as f64) as usize);
    sequence.filter(|&row| seen.insert(row)).take(count.min(rows)).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}

#[cfg(test)]
mod tests {
    use ordrank::{Column, Dataset, Trainer};

    use super::*;

    fn train(data: &Dataset<'_>) -> Ranker {
        Trainer::new("logistic").unwrap().fit(data, &Context::default()).unwrap()
    }

    #[test]
    fn columns_are_ranked_and_traced_as_the_labels_were_made() {
        let column = |period: usize| (0..600).map(|row| (row % period) as f64 / period as f64).collect::<Vec<f64>>();
        let (strong, noise, blue) = (column(37), column(11), |row: usize| row % 3 == 0);
        let labels = (0..600).map(|row| (5.0 - 4.0 * strong[row] + f64::from(blue(row))).floor()).collect::<Vec<f64>>();
        let colours = Column::categories("colour", (0..600).map(|row| if blue(row) { "blue" } else { "red" }));
        let table = Table::new([Column::numbers("noise", noise), colours, Column::numbers("strong", strong)]).unwrap();
        let data = Dataset::new(table, Column::numbers("y", labels), None).unwrap();
        let ranker = train(&data);
        let found = Influence::measure(&ranker, data.table(), &Context::default()).unwrap();
        assert_eq!([found.ranked[0].0, found.ranked[1].0], [2, 1]);
        // Two uniform numbers lie a third apart on average, and the label moves four steps for each unit.
        assert!((found.ranked[0].1 - 4.0 / 3.0).abs() < 0.25, "{:?}", found.ranked);
        assert!(found.traces[0].points.is_sorted_by(|a, b| a[0] < b[0] && a[1] >= b[1]));
        let [[red, when_red], [_, when_blue]] = found.traces[1].points[..] else { panic!("two levels") };
        assert!(red == 1.0 && (when_blue - when_red - 1.0).abs() < 0.1);
    }

    #[test]
    fn the_telling_column_is_found_among_thousands_of_sparse_ones() {
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for row in 0..400 {
            columns.push(row * 7 % 3001);
            columns.extend((row % 2 == 1).then_some(4000));
            starts.push(columns.len());
        }
        let values = vec![1.0; columns.len()];
        let labels = Column::numbers("y", (0..400).map(|row| f64::from(row % 2)).collect::<Vec<_>>());
        let data = Dataset::new(Table::sparse(starts, columns, values, 5000).unwrap(), labels, None).unwrap();
        let ranker = train(&data);
        let found = Influence::measure(&ranker, data.table(), &Context::default()).unwrap();
        assert_eq!((found.tried, found.ranked[0].0), (MOST_TRIED, 4000));
    }
}
