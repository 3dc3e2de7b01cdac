//! Which columns move the prediction, and how. The curves come from changing a sample of rows and asking again.

use ordrank::{Context, Features, InputNotes, Kind, Ranker, Result, Schema, Table};

/// The rows from which a column's values are drawn.
const POOL: usize = 2000;
/// The rows that are changed.
const MOST_ROWS: usize = 200;
const RANKED: usize = 12;
const TRACED: usize = 6;
const STEPS: usize = 16;
const MOST_LEVELS: usize = 8;

pub struct Influence<'a> {
    pub schema: &'a Schema,
    pub rows: usize,
    /// Whether positions are expected ranks, and not predicted ones.
    pub expected: bool,
    /// The strongest columns first, each with the mean size of its effect on the score.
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
        let schema = ranker.schema();
        let aligned = table.aligned(schema, &mut InputNotes::default())?;
        let (features, pool) = (aligned.features(), scattered(POOL, table.rows()));
        let probe = Probe { ranker, features, rows: pool[..pool.len().min(MOST_ROWS)].to_vec(), cx };
        let strongest = ranker.importance(cx)?.into_iter().filter(|(_, size)| *size > 1e-12).take(RANKED);
        let ranked = strongest.map(|(name, size)| Ok((schema.find(&name)?, size))).collect::<Result<Vec<_>>>()?;
        let trace = |&(column, _): &(usize, f64)| {
            let values = pool.iter().map(|&row| features.row(row).get(column)).filter(|value| !value.is_nan());
            let point = |value: f64| Ok([value, mean(probe.positions(column, value)?.into_iter())]);
            Ok(Trace {
                column,
                points: grid(values.collect(), schema.kind(column)).into_iter().map(point).collect::<Result<_>>()?,
            })
        };
        let has_values = |(column, _): &&(usize, f64)| *schema.kind(*column) != Kind::Text;
        let traces = ranked.iter().filter(has_values).take(TRACED).map(trace).collect::<Result<_>>()?;
        let expected = ranker.no_predictions().probabilities().is_ok();
        Ok(Self { schema, rows: probe.rows.len(), expected, ranked, traces })
    }
}

impl Probe<'_> {
    /// Where each row lies on the scale, in steps from the lowest rank, once `column` is given the `value`.
    fn positions(&self, column: usize, value: f64) -> Result<Vec<f64>> {
        let table = self.features.with_value(&self.rows, column, value);
        let predictions = self.ranker.predict_batch(&table, &mut InputNotes::default(), self.cx)?;
        let expected = |chances: &[f64]| chances.iter().enumerate().map(|(rank, p)| rank as f64 * p).sum();
        Ok(match predictions.probabilities() {
            Ok(probabilities) => probabilities.chunks(self.ranker.scale().ranks()).map(expected).collect(),
            Err(_) => predictions.ranks().into_iter().map(|rank| rank as f64).collect(),
        })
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
        Trainer::new("logistic").unwrap().set("l2", 1).unwrap().folds(0).fit(data, &Context::default()).unwrap()
    }

    #[test]
    fn columns_are_ranked_and_traced_as_the_labels_were_made() {
        let column = |period: usize| (0..600).map(|row| (row % period) as f64 / period as f64).collect::<Vec<f64>>();
        let (strong, noise, blue) = (column(37), column(11), |row: usize| row.is_multiple_of(3));
        let labels = (0..600).map(|row| (5.0 - 4.0 * strong[row] + f64::from(blue(row))).floor()).collect::<Vec<f64>>();
        let colours = Column::categories("colour", (0..600).map(|row| if blue(row) { "blue" } else { "red" }));
        let table = Table::new([Column::numbers("noise", noise), colours, Column::numbers("strong", strong)]).unwrap();
        let data = Dataset::new(table, Column::numbers("y", labels), None).unwrap();
        let ranker = train(&data);
        let found = Influence::measure(&ranker, data.table(), &Context::default()).unwrap();
        assert_eq!([found.ranked[0].0, found.ranked[1].0], [2, 1]);
        assert!(found.traces[0].points.is_sorted_by(|a, b| a[0] < b[0] && a[1] >= b[1]));
        let [[red, when_red], [_, when_blue]] = found.traces[1].points[..] else { panic!("two levels") };
        assert!(red == 1.0 && (when_blue - when_red - 1.0).abs() < 0.1);
    }

    #[test]
    fn the_telling_column_is_found_among_thousands_of_sparse_ones() {
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for row in 0..400 {
            columns.push(row / 2 * 7);
            columns.extend((row % 2 == 1).then_some(4000));
            starts.push(columns.len());
        }
        let values = vec![1.0; columns.len()];
        let labels = Column::numbers("y", (0..400).map(|row| f64::from(row % 2)).collect::<Vec<_>>());
        let data = Dataset::new(Table::sparse(starts, columns, values, 5000).unwrap(), labels, None).unwrap();
        let ranker = train(&data);
        let found = Influence::measure(&ranker, data.table(), &Context::default()).unwrap();
        let [[_, without], [_, with]] = found.traces[0].points[..] else { panic!("two values") };
        assert!(found.ranked[0].0 == 4000 && without < 0.1 && with > 0.9);
    }
}
