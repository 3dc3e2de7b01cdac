//! The classical learners beside plain implementations that work on explicitly copied examples.

mod boosters;
mod c45;
mod plain_c45;
mod prank;
#[path = "../support/mod.rs"]
mod support;

use ordrank::{Column, Context, Cost, Dataset, Ranker, Table, Trainer};
use rand::RngExt;
use support::{Sample, rng};

/// One extended example, with its own copy of the row.
#[derive(Clone)]
struct Copied {
    row: usize,
    x: Vec<f64>,
    k: usize,
    /// 1 for yes and −1 for no.
    z: f64,
    weight: f64,
}

/// The column of [`Mixed`] that holds categories.
const CATEGORY: usize = 2;

/// Weighted rows with a continuous column, a coarse one with zeros, categories, and noise.
struct Mixed {
    sample: Sample,
    weights: Vec<f64>,
}

impl Mixed {
    /// The share `missing` of the values is left out.
    fn new(rows: usize, missing: f64, seed: u64) -> Self {
        let (mut sample, mut rng) = (Sample::logistic(rows, 4, &[-2.5, -0.3, 0.3, 2.5], seed), rng(seed + 100));
        for (x, &y) in sample.x.iter_mut().zip(&sample.y) {
            x[1] = (2.0 * x[1]).round();
            x[CATEGORY] = if rng.random_bool(0.4) { [2, 0, 3, 3, 1][y] } else { rng.random_range(0..4) }.into();
            x.iter_mut().filter(|_| rng.random_bool(missing)).for_each(|value| *value = f64::NAN);
        }
        // The plain versions take weights as they are, so these get the mean that training gives them.
        let weights: Vec<f64> = (0..rows).map(|_| rng.random_range(0.5..2.0)).collect();
        let mean = weights.iter().sum::<f64>() / rows as f64;
        Self { sample, weights: weights.iter().map(|weight| weight / mean).collect() }
    }

    fn table(&self) -> Table<'static> {
        let column = |j: usize| {
            let values = self.sample.x.iter().map(|row| row[j]);
            match j {
                CATEGORY => {
                    Column::categories("c", values.map(|x| if x.is_nan() { String::new() } else { format!("c{x}") }))
                }
                _ => Column::numbers(format!("x{j}"), values.collect::<Vec<_>>()),
            }
        };
        Table::new((0..4).map(column)).unwrap()
    }

    fn dataset(&self) -> Dataset<'static> {
        self.sample.label(self.table()).with_weights(Column::numbers("w", self.weights.clone())).unwrap()
    }

    /// The examples under a cost of the prediction less the truth, row after row.
    fn copied(&self, cost: fn(f64) -> f64) -> Vec<Copied> {
        let mut copied = Vec::new();
        for (row, (x, &y)) in self.sample.x.iter().zip(&self.sample.y).enumerate() {
            for k in 0..self.sample.ranks - 1 {
                let excess = k as f64 - y as f64;
                let weight = self.weights[row] * (cost(excess + 1.0) - cost(excess)).abs();
                copied.push(Copied { row, x: x.clone(), k, z: if y > k { 1.0 } else { -1.0 }, weight });
            }
        }
        copied
    }
}

type Price = fn(f64) -> f64;

fn costs() -> [(Cost, Price); 4] {
    // Not convex, like the classification cost, under which a middle row pulls both ways alike and stumps tie.
    let flat: Price = |excess| if excess < 0.0 { 1.25 } else { f64::from(excess > 0.0) };
    let matrix = (0..5).map(|truth| (0..5).map(|k| flat(f64::from(k - truth))).collect()).collect();
    [
        (Cost::absolute(), f64::abs),
        (Cost::squared(), |excess| excess * excess),
        (Cost::matrix(matrix), flat),
        (Cost::lopsided(3.0, 1.0).unwrap(), |excess| excess.max(-3.0 * excess)),
    ]
}

fn trainer(learner: &str, settings: &[(&str, &str)]) -> Trainer {
    settings.iter().fold(Trainer::new(learner).unwrap(), |trainer, (name, value)| trainer.set(name, value).unwrap())
}

fn fit_plainly(trainer: Trainer, data: &Dataset<'_>) -> Ranker {
    trainer.folds(0).fit(data, &Context::default()).unwrap()
}

/// 2,000 rows of a million columns, with one telling word and five stray ones in each.
fn wide(seed: u64) -> Dataset<'static> {
    const WIDTH: u32 = 1_000_000;
    let mut rng = rng(seed);
    let y: Vec<usize> = (0..2000).map(|_| rng.random_range(0..3)).collect();
    let mut columns = Vec::new();
    for &rank in &y {
        columns.push(4 * rank as u32 + rng.random_range(0..4));
        columns.extend((1..=5).map(|part| part * (WIDTH / 6) + rng.random_range(0..WIDTH / 6)));
    }
    let starts: Vec<usize> = (0..=y.len()).map(|row| 6 * row).collect();
    let table = Table::sparse(starts, columns, vec![1.0; 6 * y.len()], WIDTH as usize).unwrap();
    Sample { x: Vec::new(), y, ranks: 3 }.label(table)
}

#[test]
fn wide_sparse_input_is_learned_or_refused_with_a_way_out() {
    let (train, test, cx) = (wide(1), wide(2), Context::default());
    for trainer in [
        trainer("c45", &[]),
        trainer("prank", &[]),
        trainer("adaboost", &[("rounds", "100")]),
        trainer("orboost", &[("rounds", "100")]),
    ] {
        let ranker = fit_plainly(trainer, &train);
        assert!(ranker.evaluate(&test, &cx).unwrap().cost < 0.02, "{}", ranker.learner());
    }
    let refusal = trainer("orboost", &[("base", "sigmoid")]).fit(&train, &cx).unwrap_err();
    support::assert_mentions(refusal, &["1000000 numbers", "stump", "logistic"]);
}

#[test]
fn costs_for_each_row_train_as_the_same_costs_by_rank() {
    let rows = Mixed::new(150, 0.05, 1);
    let column = |k: usize| {
        Column::numbers(format!("c{k}"), rows.sample.y.iter().map(|&y| y.abs_diff(k).pow(2) as f64).collect::<Vec<_>>())
    };
    // With each row's weight moved into its costs, no two rows have the same.
    let scaled = |k: usize| {
        let costs = rows.sample.y.iter().zip(&rows.weights).map(|(&y, weight)| weight * y.abs_diff(k).pow(2) as f64);
        Column::numbers(format!("c{k}"), costs.collect::<Vec<_>>())
    };
    for learner in ["c45", "prank", "adaboost", "orboost"] {
        let margins =
            |cost, data| support::margins(&fit_plainly(trainer(learner, &[]).cost(cost), &data), &rows.table());
        let wanted = margins(Cost::squared(), rows.dataset());
        let by_row = rows.dataset().with_costs((0..5).map(column)).unwrap();
        support::assert_close(&margins(Cost::absolute(), by_row), &wanted, 1e-9, learner);
        if learner.ends_with("boost") {
            let by_row = rows.sample.label(rows.table()).with_costs((0..5).map(scaled)).unwrap();
            support::assert_close(&margins(Cost::absolute(), by_row), &wanted, 1e-6, learner);
        }
    }
}
