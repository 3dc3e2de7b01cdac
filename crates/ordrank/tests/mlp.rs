//! What `mlp` does beyond the contract.

mod support;

use ordrank::{Column, Context, Table, Trainer};
use rand::RngExt;
use support::{Sample, margins, rng};

/// Four ranks from a score that has no linear part and no noise.
fn saddle(rows: usize, seed: u64) -> Sample {
    let mut sample = Sample::logistic(rows, 3, &[0.0; 3], seed);
    sample.y = sample.x.iter().map(|x| [-0.8, 0.0, 0.8].iter().filter(|&&cut| x[0] * x[1] > cut).count()).collect();
    sample
}

fn test_error(train: &Sample, test: &Sample, table: impl Fn(&Sample) -> Table<'static>) -> f64 {
    let cx = Context::default();
    let ranker = Trainer::new("mlp").unwrap().folds(3).fit(&train.label(table(train)), &cx).unwrap();
    ranker.evaluate(&test.label(table(test)), &cx).unwrap().mae
}

#[test]
fn it_learns_an_interaction_through_wild_outliers() {
    let mut train = saddle(800, 1);
    for (row, wild) in [1e12, -1e9, 1e300].into_iter().enumerate() {
        train.x[row][row % 2] = wild;
    }
    let error = test_error(&train, &saddle(1000, 2), Sample::table);
    assert!(error < 0.1, "{error}");
}

#[test]
fn it_learns_from_categories_and_from_gaps() {
    let table = |sample: &Sample| {
        let sign = Column::categories("sign", sample.x.iter().map(|x| if x[0] > 0.0 { "plus" } else { "minus" }));
        let gap: Vec<f64> = sample.x.iter().map(|x| if x[1] > 0.0 { f64::NAN } else { x[2] }).collect();
        Table::new([sign, Column::numbers("gap", gap)]).unwrap()
    };
    let [train, test] = [3, 4].map(|seed| {
        let sample = saddle(300, seed);
        Sample { y: sample.y.iter().map(|rank| rank / 2).collect(), ranks: 2, ..sample }
    });
    assert_eq!(test_error(&train, &test, table), 0.0);
}

#[test]
fn it_learns_from_wide_sparse_counts() {
    let documents = |seed: u64| {
        let mut rng = rng(seed);
        let x: Vec<Vec<f64>> = (0..900).map(|_| (0..120).map(|_| f64::from(rng.random_bool(0.04))).collect()).collect();
        let rank =
            |row: &Vec<f64>| (1.0 + row[..20].iter().sum::<f64>() - row[20..40].iter().sum::<f64>()).clamp(0.0, 2.0);
        Sample { y: x.iter().map(|row| rank(row) as usize).collect(), x, ranks: 3 }
    };
    let error = test_error(&documents(5), &documents(6), Sample::sparse_table);
    assert!(error < 0.08, "{error}");
}

#[test]
fn it_stops_early_on_noise_and_stays_level_beyond_the_training_range() {
    let noise = Sample { y: saddle(400, 8).y, ..saddle(400, 7) };
    let trainer = Trainer::new("mlp").unwrap().set("epochs", 5000).unwrap();
    let ranker = trainer.fit(&noise.dataset(), &Context::default()).unwrap();
    assert!(ranker.record().params["epochs"].as_u64().unwrap() < 50);
    let at = |x: f64| margins(&ranker, &Table::dense(vec![x, -x, 0.0], 3).unwrap());
    assert_eq!(at(2.0), at(f64::MAX));
}
