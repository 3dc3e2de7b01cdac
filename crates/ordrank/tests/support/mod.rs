//! Seeded data and short-hands for the tests.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::sync::{Arc, Mutex};

use ordrank::{About, Column, Context, Dataset, Ranker, Scale, Table, learners};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Rows of numbers with a rank, from 0, for each.
#[derive(Clone)]
pub struct Sample {
    pub x: Vec<Vec<f64>>,
    pub y: Vec<usize>,
    pub ranks: usize,
}

impl Sample {
    /// Uniform columns, of which the first two set a score that logistic noise blurs and `thresholds` cut.
    pub fn logistic(rows: usize, width: usize, thresholds: &[f64], seed: u64) -> Self {
        let mut rng = rng(seed);
        let x: Vec<Vec<f64>> = (0..rows).map(|_| (0..width).map(|_| rng.random_range(-2.0..2.0)).collect()).collect();
        let rank = |row: &Vec<f64>| {
            let chance: f64 = rng.random();
            let latent = Self::score(row) + (chance / (1.0 - chance)).ln();
            thresholds.iter().filter(|&&threshold| latent > threshold).count()
        };
        Self { y: x.iter().map(rank).collect(), x, ranks: thresholds.len() + 1 }
    }

    /// The true score of [`Sample::logistic`].
    pub fn score(row: &[f64]) -> f64 {
        2.0 * row[0] - row[1]
    }

    pub fn pick(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let (x, y) = rows.into_iter().map(|row| (self.x[row].clone(), self.y[row])).unzip();
        Self { x, y, ranks: self.ranks }
    }

    pub fn table(&self) -> Table<'static> {
        Table::dense(self.x.concat(), self.x[0].len()).unwrap()
    }

    pub fn sparse_table(&self) -> Table<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in &self.x {
            for (column, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                columns.push(column as u32);
                values.push(value);
            }
            starts.push(values.len());
        }
        Table::sparse(starts, columns, values, self.x[0].len()).unwrap()
    }

    pub fn target(&self) -> Column {
        Column::numbers("y", self.y.iter().map(|&rank| rank as f64).collect::<Vec<_>>())
    }

    pub fn label(&self, table: Table<'static>) -> Dataset<'static> {
        Dataset::new(table, self.target(), Some(Scale::new(0..self.ranks).unwrap())).unwrap()
    }

    pub fn dataset(&self) -> Dataset<'static> {
        self.label(self.table())
    }
}

pub fn margins(ranker: &Ranker, table: &Table<'_>) -> Vec<f64> {
    ranker.predict(table, &Context::default()).unwrap().margins().to_vec()
}

/// A context, and a function that gives its notes so far as one text.
pub fn listening() -> (Context, impl Fn() -> String) {
    let notes = Arc::new(Mutex::new(String::new()));
    let sink = Arc::clone(&notes);
    let cx = Context::default().on_note(move |note| sink.lock().unwrap().push_str(&format!("{note}\n")));
    (cx, move || notes.lock().unwrap().clone())
}

#[track_caller]
pub fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64, what: &str) {
    assert_eq!(got.len(), wanted.len(), "{what}");
    for (at, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= tolerance * (1.0 + wanted.abs()), "{what}: {got} is not {wanted} at {at}");
    }
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}

/// Every learner, or the one that `ORDRANK_LEARNER` names.
pub fn learners_under_test() -> impl Iterator<Item = &'static About> {
    let wanted = std::env::var("ORDRANK_LEARNER").ok();
    let chosen: Vec<_> = learners().filter(|about| wanted.as_deref().is_none_or(|name| name == about.name)).collect();
    assert!(!chosen.is_empty(), "ORDRANK_LEARNER names no learner");
    chosen.into_iter()
}
