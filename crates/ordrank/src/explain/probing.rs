//! Effects from a model's answers alone, along walks that turn one row into another, a column at a time.

use rand::seq::SliceRandom;

use super::{Method, mean_margins};
use crate::model::{BATCH, Model};
use crate::numeric::vectors::mean;
use crate::table::{Cells, Step};
use crate::{Context, Features, Result, Row};

/// A model, and the rows from which its walks start.
#[derive(Clone, Copy)]
pub(super) struct Walker<'a> {
    pub model: &'a dyn Model,
    pub cuts: usize,
    pub background: Features<'a>,
}

impl Walker<'_> {
    /// Adds to each column's effect what its step adds to the mean margin, times `share`.
    fn walk(&self, start: Row<'_>, mut steps: Vec<Step>, share: f64, effects: &mut [f64]) -> Result<()> {
        steps.retain(|step| step.from.total_cmp(&step.to).is_ne());
        let changes = self.model.walk(start, &steps).map_or_else(|| self.probe(start, &steps), Ok)?;
        steps.iter().zip(changes).for_each(|(step, change)| effects[step.column] += share * change);
        Ok(())
    }

    /// As [`Model::walk`], by asking about every row along the way.
    pub(super) fn probe(&self, start: Row<'_>, steps: &[Step]) -> Result<Vec<f64>> {
        let mut columns: Vec<u32> = start.entries().map(|(column, _)| column as u32).collect();
        if self.background.is_sparse() {
            columns.extend(steps.iter().map(|step| step.column as u32));
            columns.sort_unstable();
            columns.dedup();
        }
        let mut row: Vec<f64> = columns.iter().map(|&column| start.get(column as usize)).collect();
        let (mut answers, stops) = (Vec::new(), Vec::from_iter([None].into_iter().chain(steps.iter().map(Some))));
        for stops in stops.chunks(BATCH) {
            let (mut starts, mut stored, mut values) = (vec![0], Vec::new(), Vec::new());
            for stop in stops {
                stop.inspect(|step| row[columns.partition_point(|&at| (at as usize) < step.column)] = step.to);
                if self.background.is_sparse() {
                    for (&column, &value) in columns.iter().zip(&row).filter(|cell| *cell.1 != 0.0) {
                        stored.push(column);
                        values.push(value);
                    }
                } else {
                    values.extend_from_slice(&row);
                }
                starts.push(values.len());
            }
            let cells = match self.background.is_sparse() {
                true => Cells::Sparse { starts: &starts, columns: &stored, values: &values },
                false => Cells::Dense(&values),
            };
            let probes = Features::new(self.background.schema(), cells, stops.len());
            answers.extend(mean_margins(self.model, probes, self.cuts)?);
        }
        Ok(answers.windows(2).map(|pair| pair[1] - pair[0]).collect())
    }

    fn baseline(&self) -> Result<f64> {
        Ok(mean(&mean_margins(self.model, self.background, self.cuts)?))
    }
}

/// Exact effects for a sum of one function of each column: its value for the row, less its mean over the background.
pub(super) struct Additive<'a> {
    walker: Walker<'a>,
    /// For each column, minus the mean of what it adds on the way from the first row of the background to the others.
    offsets: Vec<f64>,
}

impl<'a> Additive<'a> {
    pub(super) fn new(walker: Walker<'a>) -> Result<Self> {
        let (rows, first) = (walker.background, walker.background.row(0));
        let mut offsets = vec![0.0; rows.width()];
        for row in 1..rows.rows() {
            walker.walk(first, first.steps_to(rows.row(row)), -1.0 / rows.rows() as f64, &mut offsets)?;
        }
        Ok(Self { walker, offsets })
    }
}

impl Method for Additive<'_> {
    fn baseline(&self) -> Result<f64> {
        self.walker.baseline()
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], _: &Context) -> Result<()> {
        let first = self.walker.background.row(0);
        for (row, effects) in out.chunks_mut(x.width()).enumerate() {
            effects.copy_from_slice(&self.offsets);
            self.walker.walk(first, first.steps_to(x.row(row)), 1.0, effects)?;
        }
        Ok(())
    }
}

/// Estimated effects for any model: each background row is turned into the row to explain, one column at a time
/// in a random order, and a column is credited with the changes that it makes. They add up exactly.
pub(super) struct Sampled<'a>(pub Walker<'a>);

impl Method for Sampled<'_> {
    fn baseline(&self) -> Result<f64> {
        self.0.baseline()
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()> {
        let background = self.0.background;
        for (row, effects) in out.chunks_mut(x.width()).enumerate() {
            for walk in 0..background.rows() {
                cx.check()?;
                let mut steps = background.row(walk).steps_to(x.row(row));
                // Walks come in pairs of opposite orders, whose errors cancel for interactions of two columns.
                steps.shuffle(&mut Context::default().rng(walk as u64 / 2));
                if walk % 2 == 1 {
                    steps.reverse();
                }
                self.0.walk(background.row(walk), steps, 1.0 / background.rows() as f64, effects)?;
            }
        }
        Ok(())
    }
}
