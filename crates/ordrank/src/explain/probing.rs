//! Effects from a model's answers alone, on rows that mix the row to explain with the background.

use rand::seq::SliceRandom;

use super::{Method, mean_margins};
use crate::model::{BATCH, Model};
use crate::numeric::vectors::mean;
use crate::table::Cells;
use crate::{Context, Features, Result, Row};

/// Collects made-up rows, and asks the model about them in batches.
struct Prober<'a> {
    model: &'a dyn Model,
    cuts: usize,
    /// The probes take the columns and the layout of these rows.
    background: Features<'a>,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    answers: Vec<f64>,
}

impl<'a> Prober<'a> {
    fn new(model: &'a dyn Model, cuts: usize, background: Features<'a>) -> Self {
        Self { model, cuts, background, starts: vec![0], columns: Vec::new(), values: Vec::new(), answers: Vec::new() }
    }

    /// `entries` has every column if the background is dense.
    fn push(&mut self, entries: impl Iterator<Item = (usize, f64)>) -> Result<()> {
        if self.background.is_sparse() {
            for (column, value) in entries.filter(|&(_, value)| value != 0.0) {
                self.columns.push(column as u32);
                self.values.push(value);
            }
        } else {
            self.values.extend(entries.map(|(_, value)| value));
        }
        self.starts.push(self.values.len());
        if self.starts.len() > BATCH { self.ask() } else { Ok(()) }
    }

    fn ask(&mut self) -> Result<()> {
        let cells = match self.background.is_sparse() {
            true => Cells::Sparse { starts: &self.starts, columns: &self.columns, values: &self.values },
            false => Cells::Dense(&self.values),
        };
        if self.starts.len() > 1 {
            self.answers.extend(mean_margins(
                self.model,
                Features::new(self.background.schema(), cells, self.starts.len() - 1),
                self.cuts,
            )?);
        }
        self.starts.truncate(1);
        self.columns.clear();
        self.values.clear();
        Ok(())
    }

    /// The mean margin of each probe, in order.
    fn finish(mut self) -> Result<Vec<f64>> {
        self.ask().map(|()| self.answers)
    }
}

/// Exact effects for a sum of one function of each column: its value for the row, less its mean over the background.
pub(super) struct Additive<'a> {
    model: &'a dyn Model,
    cuts: usize,
    background: Features<'a>,
    /// For each column, the mean of [`changes`](Self::changes) over the background.
    typical: Vec<f64>,
    baseline: f64,
}

impl<'a> Additive<'a> {
    pub(super) fn new(model: &'a dyn Model, cuts: usize, background: Features<'a>) -> Result<Self> {
        let baseline = mean(&mean_margins(model, background, cuts)?);
        let mut method = Self { model, cuts, background, typical: Vec::new(), baseline };
        let mut typical = vec![0.0; background.width()];
        for row in 0..background.rows() {
            method
                .changes(background.row(row))?
                .into_iter()
                .for_each(|(column, change)| typical[column] += change / background.rows() as f64);
        }
        method.typical = typical;
        Ok(method)
    }

    /// What each of a row's values does when it alone enters one fixed row: the first of the background, or an empty one.
    fn changes(&self, row: Row<'_>) -> Result<Vec<(usize, f64)>> {
        let mut prober = Prober::new(self.model, self.cuts, self.background);
        let columns: Vec<usize> = if let Some(fixed) = self.background.row(0).as_dense() {
            for changed in std::iter::once(None).chain((0..fixed.len()).map(Some)) {
                prober.push(
                    fixed
                        .iter()
                        .enumerate()
                        .map(|(j, &value)| (j, if changed == Some(j) { row.get(j) } else { value })),
                )?;
            }
            (0..fixed.len()).collect()
        } else {
            let entries = || row.entries().filter(|&(_, value)| value != 0.0);
            std::iter::once(None).chain(entries().map(Some)).try_for_each(|entry| prober.push(entry.into_iter()))?;
            entries().map(|(column, _)| column).collect()
        };
        let answers = prober.finish()?;
        Ok(columns.into_iter().zip(answers[1..].iter().map(|answer| answer - answers[0])).collect())
    }
}

impl Method for Additive<'_> {
    fn baseline(&self) -> f64 {
        self.baseline
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], _: &Context) -> Result<()> {
        for (row, effects) in out.chunks_mut(x.width()).enumerate() {
            effects.iter_mut().zip(&self.typical).for_each(|(effect, typical)| *effect -= typical);
            self.changes(x.row(row))?.into_iter().for_each(|(column, change)| effects[column] += change);
        }
        Ok(())
    }
}

/// Estimated effects for any model: each background row is turned into the row to explain, one column at a time
/// in a random order, and a column is credited with the changes that it makes. They add up exactly.
pub(super) struct Sampled<'a> {
    model: &'a dyn Model,
    cuts: usize,
    background: Features<'a>,
    starting_points: Vec<f64>,
}

impl<'a> Sampled<'a> {
    pub(super) fn new(model: &'a dyn Model, cuts: usize, background: Features<'a>) -> Result<Self> {
        Ok(Self { model, cuts, background, starting_points: mean_margins(model, background, cuts)? })
    }
}

impl Method for Sampled<'_> {
    fn baseline(&self) -> f64 {
        mean(&self.starting_points)
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()> {
        for (row, effects) in out.chunks_mut(x.width()).enumerate().map(|(row, effects)| (x.row(row), effects)) {
            let (mut prober, mut walks) = (Prober::new(self.model, self.cuts, self.background), Vec::new());
            for walk in 0..self.background.rows() {
                cx.check()?;
                let start = self.background.row(walk);
                let mut columns: Vec<usize> = start.entries().chain(row.entries()).map(|(column, _)| column).collect();
                columns.sort();
                columns.dedup();
                let mut current: Vec<f64> = columns.iter().map(|&column| start.get(column)).collect();
                // Walks come in pairs of opposite orders, whose errors cancel for interactions of two columns.
                let mut order: Vec<usize> = (0..columns.len()).collect();
                order.shuffle(&mut Context::default().rng(walk as u64 / 2));
                if walk % 2 == 1 {
                    order.reverse();
                }
                order.retain(|&at| current[at].total_cmp(&row.get(columns[at])).is_ne());
                for &at in &order {
                    current[at] = row.get(columns[at]);
                    prober.push(columns.iter().copied().zip(current.iter().copied()))?;
                }
                walks.push(order.into_iter().map(|at| columns[at]).collect::<Vec<_>>());
            }
            let mut answers = prober.finish()?.into_iter();
            for (columns, mut before) in walks.iter().zip(self.starting_points.iter().copied()) {
                for (&column, after) in columns.iter().zip(&mut answers) {
                    effects[column] += (after - std::mem::replace(&mut before, after)) / walks.len() as f64;
                }
            }
        }
        Ok(())
    }
}
