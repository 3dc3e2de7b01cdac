//! The parts around the learners: scale, costs, columns, folds, search, metrics and the model file.

mod support;

use std::sync::{Arc, Mutex};

use ordrank::{
    Case, Classifier, Column, Context, Cost, Dataset, Encoder, Extended, Features, Learner, Observation, Ranker,
    Result, Scale, Table, Tally, Trainer,
};
use support::{Sample, assert_close, assert_mentions, listening, margins};

/// A table whose only column is the number of the row.
fn numbered(rows: usize) -> Table<'static> {
    Table::new([Column::numbers("n", (0..rows).map(|row| row as f64).collect::<Vec<_>>())]).unwrap()
}

fn words(labels: &[&str], order: Option<&[&str]>) -> Result<Dataset<'static>> {
    Dataset::new(numbered(labels.len()), Column::categories("y", labels), order.map(|order| Scale::new(order).unwrap()))
}

/// The question weights of each row.
fn question_weights(trainer: Trainer, data: &Dataset<'_>) -> Result<Vec<Vec<f64>>> {
    let of_row = |examples: &Extended<'_>, row| examples.questions(row).map(|question| question.weight).collect();
    trainer.with_examples(data, &Context::default(), |examples| {
        Ok((0..examples.rows()).map(|row| of_row(&examples, row)).collect())
    })
}

fn logistic() -> Trainer {
    Trainer::new("logistic").unwrap()
}

/// Remembers the first column of the rows of every fit, and always answers no.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<Vec<usize>>>>);

impl Learner for Spy {
    fn fit(&self, examples: &Extended<'_>, _: &Context) -> Result<Box<dyn Classifier>> {
        self.0
            .lock()
            .unwrap()
            .push((0..examples.rows()).map(|row| examples.features().row(row).get(0) as usize).collect());
        Ok(Box::new(self.clone()))
    }
}

impl Classifier for Spy {
    fn margins(&self, _: Features<'_>, out: &mut [f64]) -> Result<()> {
        out.fill(-1.0);
        Ok(())
    }
}

/// The rows that each fold held out.
fn held_out_by_fold(data: &Dataset<'_>, rows: usize) -> Vec<Vec<usize>> {
    let spy = Spy::default();
    Trainer::with_learner(spy.clone()).fit(data, &Context::default()).unwrap();
    let mut fits = spy.0.lock().unwrap().clone();
    assert_eq!(fits.pop().unwrap().len(), rows, "the final fit sees every row");
    fits.iter().map(|seen| (0..rows).filter(|row| seen.binary_search(row).is_err()).collect()).collect()
}

#[test]
fn numbers_are_ordered_by_value_and_words_need_an_order() {
    assert_eq!(
        words(&["10", "9.5", "0.30000000000000004", "0.3", "-2"], None).unwrap().scale().labels(),
        ["-2", "0.3", "9.5", "10"]
    );
    assert_mentions(words(&["low", "mid", "High", "high "], None).unwrap_err(), &["`order` = High, low, mid"]);
    assert_mentions(words(&["low", "hi", "mid"], Some(&["low", "mid"])).unwrap_err(), &["\"hi\"", "row 2"]);
    assert_mentions(words(&["3", "3.0"], None).unwrap_err(), &["only one distinct label"]);
    let scale = Scale::new(["a", "A", "NA", "1.50"]).unwrap();
    assert_eq!(
        ["A", " a", "na", "1.5", "b"].map(|label| scale.rank_of(label)),
        [Some(1), Some(0), Some(2), Some(3), None]
    );
}

#[test]
fn the_order_to_rearrange_follows_the_numbers_in_the_labels() {
    let orders: [&[&str]; 4] = [
        &["Stage 1", "Stage 2", "Stage 10"],
        &["−2", "−1", "3,5", "10,5"],
        &["$900", "$1,000", "$12,500.50", "Refused"],
        &["1 Very bad", "2", "3", "4 Very good", "Unsure"],
    ];
    for order in orders {
        let reversed: Vec<&str> = order.iter().rev().copied().collect();
        assert_mentions(words(&reversed, None).unwrap_err(), &["rearrange", &order.join(", ")]);
    }
}

#[test]
fn a_column_that_counts_the_rows_is_left_out() {
    let column =
        |name: &str, of: fn(f64) -> f64| Column::numbers(name, (0..60).map(f64::from).map(of).collect::<Vec<_>>());
    let columns = [column("ID", |n| 101.0 + n), column("dose", |n| n / 2.0), column("visits", |n| n * n)];
    let data = Dataset::new(Table::new(columns).unwrap(), column("y", |n| n % 3.0), None).unwrap();
    let (cx, notes) = listening();
    let trainer = Trainer::new("logistic").unwrap();
    assert_eq!(trainer.fit(&data, &cx).unwrap().schema().names(), ["dose", "visits"]);
    assert_mentions(notes(), &["\"ID\"", "left out"]);
    assert_eq!(trainer.fit(&data.keep_columns(), &cx).unwrap().schema().width(), 3);
}

#[test]
fn a_label_that_may_mean_no_answer_is_pointed_out() {
    let skip = ["`missing` = Don't know", "`drop_unlabelled`"];
    assert_mentions(words(&["low", "high", "Don't know"], Some(&["low", "high"])).unwrap_err(), &skip);
    let coded = ["-9", "1", "2", "3", "99"];
    assert_mentions(words(&coded, None).unwrap_err(), &["`missing` = -9, 99", "`order` = -9, 1, 2, 3, 99"]);
    assert_eq!(words(&coded, Some(&coded)).unwrap().scale().labels(), coded);
    assert_eq!(words(&["10", "20", "50", "100"], None).unwrap().scale().ranks(), 4);
}

#[test]
fn two_words_need_an_order_only_for_a_lopsided_cost() {
    let (data, cx) = (words(&["sick", "sick", "well", "sick", "well", "well"], None).unwrap(), Context::default());
    let ranker = Ranker::from_bytes(&logistic().folds(0).fit(&data, &cx).unwrap().to_bytes().unwrap()).unwrap();
    let predictions = ranker.predict(data.table(), &cx).unwrap();
    assert_eq!(predictions.labels(), ["sick", "sick", "sick", "well", "well", "well"]);

    let (rows, names) = (vec![vec![0.0, 1.0], vec![50.0, 0.0]], vec!["well".to_owned(), "sick".to_owned()]);
    for cost in [Cost::lopsided(5.0, 1.0).unwrap(), Cost::matrix(rows.clone())] {
        assert_mentions(predictions.decide(&cost).unwrap_err(), &["lopsided", "`order` = sick, well"]);
        assert_mentions(logistic().cost(cost).fit(&data, &cx).unwrap_err(), &["`order` = sick, well"]);
    }
    assert_eq!(predictions.decide(&Cost::labelled_matrix(names.clone(), names, rows)).unwrap(), [0; 6]);
}

#[test]
fn every_kind_of_cost_gives_its_question_weights() {
    let order = ["a", "b", "c", "d"];
    let data = words(&["b", "b", "b", "d"], Some(&order)).unwrap();
    let first = |trainer: Trainer, data: &Dataset<'_>| question_weights(trainer, data).unwrap().swap_remove(0);
    for (cost, wanted) in [
        ("absolute", [1., 1., 1.]),
        ("squared", [1., 1., 3.]),
        ("classification", [1., 1., 0.]),
        ("under=5,over=2", [5., 2., 2.]),
    ] {
        assert_eq!(first(logistic().cost(cost.parse().unwrap()), &data), wanted, "{cost}");
    }
    let backwards: Vec<String> = order.iter().rev().map(|label| label.to_uppercase()).collect();
    let rows = vec![vec![0., 1., 2., 3.], vec![1., 0., 1., 2.], vec![15., 2., 0., 7.], vec![3., 2., 1., 0.]];
    assert_eq!(first(logistic().cost(Cost::labelled_matrix(backwards.clone(), backwards, rows)), &data), [7., 2., 13.]);

    let own = [[4., 1., 1., 3.], [0., 0., 0., 2.], [6., 1., 1., 1.], [6., 2., 2., 0.]];
    let own =
        data.clone().with_costs(order.iter().zip(own).map(|(name, costs)| Column::numbers(*name, costs))).unwrap();
    assert_eq!(first(logistic(), &own), [4., 6., 0.]);
    assert_eq!(
        first(logistic(), &data.clone().with_weights(Column::numbers("w", [2.5, 1., 1., 1.])).unwrap()),
        [2.5; 3]
    );
    assert_close(
        &question_weights(logistic().balanced(), &data).unwrap().concat()[8..10],
        &[2.0 / 3.0, 2.0],
        1e-12,
        "balanced",
    );
}

#[test]
fn a_cost_that_cannot_be_trained_on_names_its_row() {
    let data = words(&["a", "b", "c"], Some(&["a", "b", "c"])).unwrap();
    for (row, why) in [([1., 1., 2.], "must cost 0"), ([0., -1., 2.], "not negative"), ([0., 3., 2.], "not V-shaped")] {
        let matrix = Cost::matrix(vec![row.to_vec(), vec![1., 0., 1.], vec![2., 1., 0.]]);
        assert_mentions(question_weights(logistic().cost(matrix), &data).unwrap_err(), &["row \"a\"", why]);
    }
    let columns = [[0., 1., 1.], [1., 0., 2.], [2., 1., 0.]].map(|costs| Column::numbers("c", costs));
    assert_mentions(
        question_weights(logistic(), &data.clone().with_costs(columns).unwrap()).unwrap_err(),
        &["row 3", "not V-shaped"],
    );
    assert_mentions(data.with_weights(Column::numbers("w", [1., -1., 1.])).unwrap_err(), &["row 2", "not negative"]);
}

#[test]
fn the_encoder_scales_fills_and_spreads_out() {
    let table =
        Table::new([Column::numbers("x", [1., 3., f64::NAN]), Column::categories("c", ["red", "Blue", " blue"])])
            .unwrap();
    let data = Dataset::new(table, Column::numbers("y", [0., 1., 1.]), None).unwrap();
    let encode = |examples: Extended<'_>| {
        let (encoder, mut out) = (Encoder::standardizing(&examples), vec![9.0; 12]);
        out.chunks_mut(4).enumerate().for_each(|(row, out)| encoder.encode(examples.features().row(row), out));
        Ok(out)
    };
    assert_eq!(
        logistic().with_examples(&data, &Context::default(), encode).unwrap(),
        [-1., 0., 0., 1., 1., 0., 1., 0., 0., 1., 1., 0.]
    );
}

#[test]
fn columns_and_categories_are_matched_by_name() {
    let (x, c) = (|values: &[f64]| Column::numbers("x", values), |values: &[&str]| Column::categories("c", values));
    let table = Table::new([x(&[1., 2., 3., 4., 5., 6.]), c(&["p", "q", "r", "p", "q", "r"])]).unwrap();
    let data = Dataset::new(table, Column::numbers("y", [0., 0., 1., 0., 1., 2.]), None).unwrap();
    let (ranker, (cx, notes)) = (logistic().folds(0).fit(&data, &Context::default()).unwrap(), listening());
    let shuffled = Table::new([c(&["R ", "new", ""]), Column::numbers("extra", [0.; 3]), x(&[6., 1., 1.])]).unwrap();
    let got = ranker.predict(&shuffled, &cx).unwrap().margins().to_vec();
    assert_eq!(got[..2], margins(&ranker, data.table())[10..]);
    assert_eq!(got[2..4], got[4..]);
    assert_mentions(notes(), &["new category in 1 row", "\"new\"", "missing in 1 row"]);
    assert_mentions(ranker.predict(&Table::new([x(&[1.])]).unwrap(), &cx).unwrap_err(), &["needs the column \"c\""]);
}

#[test]
fn folds_are_stratified_and_hold_each_row_out_once() {
    let y: Vec<f64> = (0..101).map(|row| f64::from(row >= 70) + f64::from(row >= 100)).collect();
    let folds = held_out_by_fold(&Dataset::new(numbered(101), Column::numbers("y", y), None).unwrap(), 101);
    for fold in &folds {
        assert_eq!([0..70, 70..100].map(|rank| fold.iter().filter(|&row| rank.contains(row)).count()), [14, 6]);
    }
    let mut all = folds.concat();
    all.sort_unstable();
    assert_eq!(all, (0..101).collect::<Vec<_>>());
}

#[test]
fn a_group_stays_in_one_fold() {
    let y: Vec<f64> = (0..120).map(|row| f64::from(row / 4 % 3)).collect();
    let groups = Column::categories("patient", (0..120).map(|row| format!("p{}", row / 4)));
    let folds = held_out_by_fold(
        &Dataset::new(numbered(120), Column::numbers("y", y), None).unwrap().with_groups(groups).unwrap(),
        120,
    );
    assert_eq!(folds.len(), 5);
    for fold in folds {
        assert!(fold.chunks(4).all(|rows| rows[0] % 4 == 0 && rows[3] == rows[0] + 3), "{fold:?}");
        assert_eq!([0, 1, 2].map(|rank| fold.iter().filter(|&&row| row / 4 % 3 == rank).count()), [8; 3]);
    }
}

#[test]
fn validation_rows_judge_but_never_train() {
    let [train, validation] = [1, 2].map(|seed| Sample::logistic(150, 2, &[-1.0, 1.0], seed));
    let (search, cx) = (logistic().search("l2", [1e6, 1.0, 1e4]).unwrap(), Context::default());
    let ranker = search.fit_validated(&train.dataset(), &validation.dataset(), &cx).unwrap();
    let plain = logistic().set("l2", 1).unwrap().folds(0).fit(&train.dataset(), &cx).unwrap();
    assert_close(&margins(&ranker, &validation.table()), &margins(&plain, &validation.table()), 1e-3, "the final fit");
    assert_eq!(ranker.held_out().unwrap().cost, plain.evaluate(&validation.dataset(), &cx).unwrap().cost);
    assert_mentions(search.folds(0).fit(&train.dataset(), &cx).unwrap_err(), &["a search needs held-out rows"]);
}

#[test]
fn metrics_use_the_whole_scale() {
    let of = |truths: &[usize], predictions: &[usize], ranks: usize| {
        let mut tally = Tally::new(Scale::new(0..ranks).unwrap().labels());
        for (&truth, &prediction) in truths.iter().zip(predictions) {
            tally.add(&Case {
                truth,
                prediction,
                weight: 1.0,
                observation: Observation::Cases(1.0),
                costs: &vec![0.0; ranks],
                margins: None,
                probabilities: None,
            });
        }
        tally.finish()
    };
    assert!((of(&[0, 1, 4, 4, 0, 1], &[1, 4, 1, 4, 0, 0], 5).qwk.unwrap() - 0.423).abs() < 5e-4);
    assert_eq!(of(&[0, 0, 2, 2], &[0, 0, 2, 0], 3).amae, 0.5);
    assert_eq!(of(&[0, 1], &[1, 1], 2).spearman, None);
}

#[test]
fn a_number_beyond_the_scale_is_scored_with_a_note() {
    let (cx, notes) = listening();
    let data = words(&["3", "3", "4", "4", "5", "5"], None).unwrap();
    let ranker = logistic().set("l2", 0.01).unwrap().folds(0).fit(&data, &cx).unwrap();
    let labelled = |y: [f64; 6]| ranker.dataset(numbered(6), Column::numbers("y", y));
    let metrics = ranker.evaluate(&labelled([2., 3., 4., 4., 5., 7.]).unwrap(), &cx).unwrap();
    assert_eq!((metrics.cost, metrics.binary_error, metrics.cost_upper_95, metrics.rps), (0.5, Some(0.5), None, None));
    assert_mentions(notes(), &["between or beyond", "\"2\", \"7\""]);
    assert_mentions(labelled([3., -99., 4., 4., 5., 5.]).unwrap_err(), &["`missing` = -99"]);
}

#[test]
fn a_number_between_two_labels_is_scored_by_its_place() {
    let cx = Context::default();
    for order in [["10", "20", "60"], ["60", "20", "10"]] {
        let data = words(&["10", "10", "20", "20", "60", "60"], Some(&order)).unwrap();
        let ranker = logistic().set("l2", 0.01).unwrap().folds(0).fit(&data, &cx).unwrap();
        let rows = ranker.dataset(numbered(6), Column::numbers("y", [15., 10., 20., 30., 30., 60.])).unwrap();
        let metrics = ranker.evaluate(&rows, &cx).unwrap();
        let found = [metrics.cost, metrics.mae, metrics.binary_error.unwrap(), metrics.accuracy];
        assert_close(&found, &[0.25, 0.25, 0.25, 0.5], 1e-12, "half a step, a quarter and three quarters");
        let doubled = Cost::matrix(vec![vec![0., 2., 4.], vec![2., 0., 2.], vec![4., 2., 0.]]);
        assert_eq!(ranker.evaluate_under(&rows, &doubled, &cx).unwrap().cost, 0.5);
    }
}

#[test]
fn a_model_file_survives_reformatting_but_not_a_change() {
    let ranker = logistic().fit(&Sample::logistic(50, 2, &[0.0], 1).dataset(), &Context::default()).unwrap();
    let file: serde_json::Value = serde_json::from_slice(&ranker.to_bytes().unwrap()).unwrap();
    let load = |change: fn(&mut serde_json::Value)| {
        let mut file = file.clone();
        change(&mut file);
        Ranker::from_bytes(&serde_json::to_vec_pretty(&file).unwrap())
    };
    assert_eq!(load(serde_json::Value::sort_all_objects).unwrap().thresholds(), ranker.thresholds());
    assert_mentions(load(|file| file["model"]["scale"][0] = "7".into()).unwrap_err(), &["damaged", "checksum"]);
    assert_mentions(load(|file| file["version"] = 99.into()).unwrap_err(), &["version 99", "upgrade"]);
    assert_mentions(Ranker::from_bytes(b"x,y\n1,2\n").unwrap_err(), &["not an ordrank model"]);
}
