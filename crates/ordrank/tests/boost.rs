//! What `boost` promises beyond the laws of every learner.

mod support;

use ordrank::{Column, Context, Cost, Dataset, Ranker, Table, Trainer};
use rand::RngExt;
use support::{Sample, assert_close, assert_mentions, listening, margins, rng};

const THRESHOLDS: [f64; 3] = [-2.0, 0.0, 2.0];

fn boost(settings: &[(&str, &str)]) -> Trainer {
    settings.iter().fold(Trainer::new("boost").unwrap(), |trainer, (name, value)| trainer.set(name, value).unwrap())
}

fn fit(trainer: &Trainer, data: &Dataset<'_>) -> Ranker {
    trainer.fit(data, &Context::default()).unwrap()
}

fn cost(ranker: &Ranker, data: &Dataset<'_>) -> f64 {
    ranker.evaluate(data, &Context::default()).unwrap().cost
}

fn rounds(ranker: &Ranker) -> u64 {
    ranker.record().params["rounds"].as_u64().unwrap()
}

#[test]
fn monotone_columns_move_every_margin_one_way() {
    let mut train = Sample::logistic(500, 3, &THRESHOLDS, 1);
    train.x.iter_mut().step_by(9).for_each(|row| row[0] = f64::NAN);
    let others = Sample::logistic(30, 3, &THRESHOLDS, 2);
    let holds = |ranker: &Ranker, column: usize, sign: f64| {
        others.x.iter().all(|row| {
            let at = |step: usize| (0..3).map(move |j| if j == column { step as f64 / 20.0 - 2.5 } else { row[j] });
            let grid = margins(ranker, &Table::dense((0..100).flat_map(at).collect::<Vec<_>>(), 3).unwrap());
            grid.iter().zip(&grid[3..]).all(|(before, after)| sign * (after - before) >= -1e-12)
        })
    };
    for form in [[("joint", "false")], [("joint", "true")], [("random_splits", "true")]] {
        let free = fit(&boost(&form), &train.dataset());
        let bound = fit(&boost(&[form[0], ("monotone", "x0:+"), ("monotone", "x1:-")]), &train.dataset());
        assert!(!holds(&free, 0, 1.0) && holds(&bound, 0, 1.0) && holds(&bound, 1, -1.0), "{form:?}");
        let test = Sample::logistic(3000, 3, &THRESHOLDS, 3).dataset();
        assert!(cost(&bound, &test) < 1.02 * cost(&free, &test), "{form:?}");
    }
}

#[test]
fn a_bad_monotone_list_says_what_to_write() {
    let columns = [Column::numbers("age", [1.0, 2.0, 3.0]), Column::categories("town", ["a", "b", "a"])];
    let data = Dataset::new(Table::new(columns).unwrap(), Column::numbers("y", [0.0, 1.0, 1.0]), None).unwrap();
    let error = |item| boost(&[("monotone", "age:+"), ("monotone", item)]).fit(&data, &Context::default()).unwrap_err();
    assert_mentions(error("age"), &["monotone", "age:+"]);
    assert_mentions(error("agee:+"), &["monotone", "did you mean \"age\""]);
    assert_mentions(error("town:-"), &["town", "categories"]);
    assert_mentions(error("age:-"), &["both directions"]);
}

#[test]
fn the_joint_form_learns_an_effect_on_the_spread() {
    // The column moves the two cuts in opposite directions, which a single score cannot do.
    let sample = |seed| {
        let (mut sample, mut rng) = (Sample::logistic(2000, 2, &THRESHOLDS[..2], seed), rng(seed + 100));
        let rank = |row: &Vec<f64>| if row[0] < 0.0 { 1 } else { 2 * rng.random_range(0..2_usize) };
        sample.y = sample.x.iter().map(rank).collect();
        sample.dataset()
    };
    let ranker = fit(&boost(&[("joint", "true")]), &sample(1));
    let mean_margins = |side: f64| {
        let grid: Vec<f64> =
            (0..100).flat_map(|step| [side * f64::from(step + 1) / 50.0, f64::from(step % 10) / 2.5 - 1.8]).collect();
        let found = margins(&ranker, &Table::dense(grid, 2).unwrap());
        [0, 1].map(|k| found.iter().skip(k).step_by(2).sum::<f64>() / 100.0)
    };
    let (narrow, wide) = (mean_margins(-1.0), mean_margins(1.0));
    assert!(
        narrow[0] > 3.0 && narrow[1] < -3.0 && wide.iter().all(|margin| margin.abs() < 0.25),
        "{narrow:?} {wide:?}"
    );
    let log_loss = |ranker: &Ranker| ranker.evaluate(&sample(2), &Context::default()).unwrap().log_loss.unwrap();
    let (joint, single) = (log_loss(&ranker), log_loss(&fit(&boost(&[]), &sample(1))));
    assert!(ranker.thresholds().is_none() && joint < single, "{joint} {single}");
}

#[test]
fn the_joint_form_answers_consistently_when_the_cost_is_not_convex() {
    let [train, test] = [4, 5].map(|seed| Sample::logistic(800, 4, &[-0.15, 0.15], seed).dataset());
    let ranker = fit(&boost(&[("joint", "true")]).cost(Cost::classification()), &train);
    let metrics = ranker.evaluate(&test, &Context::default()).unwrap();
    assert!(metrics.inconsistent_rows == Some(0) && metrics.cost < 0.3, "{metrics:?}");
}

#[test]
fn boosting_stops_early_on_noise_and_keeps_a_set_number_of_rounds() {
    let signal = Sample::logistic(600, 4, &THRESHOLDS, 6);
    let noise = Sample { y: Sample::logistic(600, 4, &THRESHOLDS, 7).y, ..signal.clone() };
    assert!(rounds(&fit(&boost(&[]), &noise.dataset())) <= 20);
    assert!((40..1000).contains(&rounds(&fit(&boost(&[]), &signal.dataset()))));
    let fixed = boost(&[("rounds", "17"), ("leaves", "5")]);
    let [with_folds, plain] = [fixed.clone(), fixed.folds(0)].map(|trainer| fit(&trainer, &signal.dataset()));
    assert_eq!(margins(&with_folds, &signal.table()), margins(&plain, &signal.table()));
}

#[test]
fn a_validation_set_keeps_the_model_that_it_judged() {
    let [train, validation] = [8, 9].map(|seed| Sample::logistic(600, 4, &THRESHOLDS, seed).dataset());
    let ranker = boost(&[("joint", "true")]).fit_validated(&train, &validation, &Context::default()).unwrap();
    assert_eq!(ranker.held_out().unwrap().cost, cost(&ranker, &validation));
}

#[test]
fn wide_sparse_rows_give_the_model_of_their_dense_form() {
    let mut rng = rng(10);
    let mut count = || if rng.random_bool(0.03) { f64::from(rng.random_range(-1..4)) } else { 0.0 };
    let x: Vec<Vec<f64>> = (0..900).map(|_| (0..200).map(|_| count()).collect()).collect();
    let rank =
        |row: &Vec<f64>| (1.0 + row[..8].iter().sum::<f64>() - row[8..16].iter().sum::<f64>()).clamp(0.0, 2.0) as usize;
    let sample = Sample { y: x.iter().map(rank).collect(), x, ranks: 3 };
    for joint in ["false", "true"] {
        let trainer = boost(&[("joint", joint), ("learning_rate", "0.3")]).folds(0);
        let [dense, sparse] = [sample.table(), sample.sparse_table()].map(|table| fit(&trainer, &sample.label(table)));
        assert_eq!(margins(&dense, &sample.table()), margins(&sparse, &sample.sparse_table()));
        assert!(cost(&sparse, &sample.dataset()) < 0.1);
    }
}

#[test]
fn threads_change_nothing_on_rows_enough_to_be_shared_out() {
    let data = Sample::logistic(20_000, 20, &THRESHOLDS, 11).dataset();
    for joint in ["false", "true"] {
        let trainer = boost(&[("joint", joint), ("rounds", "5")]).folds(0);
        let bytes =
            |threads| trainer.fit(&data, &Context::default().with_threads(threads)).unwrap().to_bytes().unwrap();
        assert!(bytes(1) == bytes(3));
    }
}

#[test]
fn the_currency_of_the_costs_does_not_matter() {
    let sample = Sample::logistic(300, 3, &THRESHOLDS, 12);
    let under = |unit: f64| {
        let trainer = boost(&[]).cost(Cost::lopsided(5.0 * unit, unit).unwrap()).folds(0);
        margins(&fit(&trainer, &sample.dataset()), &sample.table())
    };
    assert_close(&under(1e6), &under(1e-3), 1e-6, "margins");
}

#[test]
fn many_levels_missing_values_and_new_levels_are_handled() {
    // Ten common levels settle the rank, 400 rare ones have the middle rank, and so have missing values.
    let level = |row: usize| match row % 4 {
        0 => format!("rare{}", row / 4),
        1 => String::new(),
        _ => format!("common{}", row / 4 % 10),
    };
    let rank = |row: usize| if row % 4 < 2 { 1.0 } else { (row / 4 % 2 * 2) as f64 };
    let table = Table::new([Column::categories("shop", (0..1600).map(level))]).unwrap();
    let data = Dataset::new(table, Column::numbers("y", (0..1600).map(rank).collect::<Vec<_>>()), None).unwrap();
    let ranker = Ranker::from_bytes(&fit(&boost(&[]), &data).to_bytes().unwrap()).unwrap();
    let new = Table::new([Column::categories("shop", ["common4", "common7", "", "unseen", "rare399"])]).unwrap();
    assert_eq!(ranker.predict(&new, &Context::default()).unwrap().ranks(), [0, 2, 1, 1, 1]);
}

#[test]
fn the_description_ranks_columns_by_gain() {
    let sections = fit(&boost(&[]), &Sample::logistic(800, 4, &THRESHOLDS, 13).dataset()).describe();
    let gains = &sections.iter().find(|section| section.title == "Gain by column").unwrap().rows;
    assert!(gains[0][0] == "x0" && gains[1][0] == "x1", "{gains:?}");
    assert!((gains.iter().map(|row| row[1].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn a_leaf_size_that_is_set_is_in_the_unit_of_the_weights() {
    let data =
        Sample::logistic(200, 3, &THRESHOLDS, 14).dataset().with_weights(Column::numbers("w", [0.005; 200])).unwrap();
    let (cx, notes) = listening();
    boost(&[]).fit(&data, &cx).unwrap();
    assert_eq!(notes(), "");
    boost(&[]).set("min_leaf_weight", 8).unwrap().fit(&data, &cx).unwrap();
    assert_mentions(notes(), &["no tree found a split", "min_leaf_weight"]);
}
