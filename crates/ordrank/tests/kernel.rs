//! `svm` and `svor` against a plain solver on explicitly copied examples.

mod support;

use ordrank::{Column, Context, Cost, Dataset, Table, Trainer};
use rand::RngExt;
use support::{Sample, assert_close, assert_mentions, listening, margins};

type Kernel = fn(&[f64], &[f64]) -> f64;
/// The cost of a prediction that is so many steps too high.
type Formula = fn(f64) -> f64;

fn sum(a: &[f64], b: &[f64], term: fn(f64, f64) -> f64) -> f64 {
    a.iter().zip(b).map(|(&x, &y)| term(x, y)).sum()
}

const KERNELS: [(&str, Kernel); 6] = [
    ("perceptron", |a, b| -sum(a, b, |x, y| (x - y).powi(2)).sqrt()),
    ("stump", |a, b| -sum(a, b, |x, y| (x - y).abs())),
    ("gaussian", |a, b| (-0.3 * sum(a, b, |x, y| (x - y).powi(2))).exp()),
    ("laplacian", |a, b| (-0.3 * sum(a, b, |x, y| (x - y).abs())).exp()),
    ("polynomial", |a, b| (0.3 * sum(a, b, |x, y| x * y) + 1.0).powi(3)),
    ("linear", |a, b| sum(a, b, |x, y| x * y)),
];

/// The textbook binary SVM by the maximal violating pair, on one copy of each row for each cut.
fn plain_svm(train: &Sample, test: &Sample, kernel: Kernel, c: f64, cost: Formula) -> Vec<f64> {
    let copies = |sample: &Sample| {
        (0..sample.y.len()).flat_map(|row| (0..train.ranks - 1).map(move |k| (row, k))).collect::<Vec<_>>()
    };
    let examples = copies(train);
    let joint = |x: &[f64], k: usize| {
        examples.iter().map(|&(row, cut)| kernel(x, &train.x[row]) + f64::from(k == cut)).collect::<Vec<_>>()
    };
    let gram: Vec<Vec<f64>> = examples.iter().map(|&(row, k)| joint(&train.x[row], k)).collect();
    let z: Vec<f64> = examples.iter().map(|&(row, k)| if train.y[row] > k { 1.0 } else { -1.0 }).collect();
    let weight = |&(row, k): &(usize, usize)| {
        (cost(k as f64 + 1.0 - train.y[row] as f64) - cost(k as f64 - train.y[row] as f64)).abs()
    };
    let boxes: Vec<f64> =
        examples.iter().map(weight).map(|weight| if weight > 0.0 { c * weight } else { 0.0 }).collect();

    let (mut alpha, mut residual) = (vec![0.0; z.len()], z.clone());
    let bias = loop {
        let room = |v: usize, direction: f64| if z[v] * direction > 0.0 { boxes[v] - alpha[v] } else { alpha[v] };
        let extreme = |direction: f64| {
            let movable = (0..z.len()).filter(|&v| room(v, direction) > 1e-12);
            movable.max_by(|&a, &b| (direction * residual[a]).total_cmp(&(direction * residual[b]))).unwrap()
        };
        let (i, j) = (extreme(1.0), extreme(-1.0));
        if residual[i] - residual[j] < 1e-7 {
            break residual[i].midpoint(residual[j]);
        }
        let step = ((residual[i] - residual[j]) / (gram[i][i] + gram[j][j] - 2.0 * gram[i][j]))
            .min(room(i, 1.0))
            .min(room(j, -1.0));
        alpha[i] += z[i] * step;
        alpha[j] -= z[j] * step;
        (0..z.len()).for_each(|v| residual[v] -= step * (gram[i][v] - gram[j][v]));
    };
    let margin = |(row, k): (usize, usize)| {
        bias + joint(&test.x[row], k).iter().enumerate().map(|(v, value)| alpha[v] * z[v] * value).sum::<f64>()
    };
    copies(test).into_iter().map(margin).collect()
}

fn exact(learner: &str, kernel: &str, c: f64) -> Trainer {
    let settings =
        [("kernel", kernel), ("C", &c.to_string()), ("gamma", "0.3"), ("standardize", "false"), ("tol", "1e-6")];
    settings
        .into_iter()
        .fold(Trainer::new(learner).unwrap().folds(0), |trainer, (name, value)| trainer.set(name, value).unwrap())
}

fn fitted_margins(trainer: &Trainer, data: &Dataset<'_>, table: &Table<'_>) -> Vec<f64> {
    margins(&trainer.fit(data, &Context::default()).unwrap(), table)
}

fn samples() -> [Sample; 2] {
    [1, 2].map(|seed| Sample::logistic(60, 3, &[-2.0, 0.0, 2.0], seed))
}

#[test]
fn every_kernel_and_cost_matches_a_plain_svm() {
    let [train, test] = samples();
    let costs: [(Cost, Formula); 3] =
        [(Cost::absolute(), f64::abs), (Cost::squared(), |d| d * d), (Cost::classification(), |d| f64::from(d != 0.0))];
    for (name, kernel) in KERNELS {
        for (cost, formula) in &costs {
            let ours = fitted_margins(&exact("svm", name, 0.7).cost(cost.clone()), &train.dataset(), &test.table());
            assert_close(&ours, &plain_svm(&train, &test, kernel, 0.7, *formula), 1e-3, &format!("{name}, {cost}"));
        }
    }
}

#[test]
fn kernel_ranking_is_a_hard_margin_under_the_classification_cost() {
    let [train, test] = samples();
    let ours = fitted_margins(&exact("kernel-ranking", "perceptron", f64::INFINITY), &train.dataset(), &test.table());
    assert_close(
        &ours,
        &plain_svm(&train, &test, KERNELS[0].1, f64::INFINITY, |d| f64::from(d != 0.0)),
        1e-3,
        "hard margin",
    );
}

#[test]
fn svor_with_two_ranks_is_the_plain_svm() {
    let [train, test] = [1, 2].map(|seed| Sample::logistic(80, 3, &[0.5], seed));
    let ours = fitted_margins(&exact("svor", "gaussian", 2.0), &train.dataset(), &test.table());
    assert_close(&ours, &plain_svm(&train, &test, KERNELS[2].1, 2.0, f64::abs), 1e-3, "svor");
}

#[test]
fn data_without_a_hard_margin_is_an_error() {
    let [noisy, _] = samples();
    let mut conflicting = noisy.pick((0..60).chain([0]));
    conflicting.y[60] = (conflicting.y[0] + 1) % 4;
    for learner in ["svm", "svor"] {
        for (kernel, sample) in [("linear", &noisy), ("perceptron", &conflicting), ("gaussian", &conflicting)] {
            let error = exact(learner, kernel, f64::INFINITY).fit(&sample.dataset(), &Context::default()).unwrap_err();
            assert_mentions(error, &["cannot be separated", "`C`"]);
        }
    }
}

#[test]
fn crossed_thresholds_point_to_svor() {
    let (sample, (cx, notes)) = (Sample::logistic(400, 3, &[-0.15, 0.15], 4), listening());
    let ranker = exact("svm", "linear", 0.1)
        .set("tol", 0.001)
        .unwrap()
        .cost(Cost::classification())
        .fit(&sample.dataset(), &cx)
        .unwrap();
    assert!(!ranker.thresholds().unwrap().is_sorted());
    assert_mentions(notes(), &["thresholds cross", "svor"]);
}

#[test]
fn wide_sparse_rows_match_a_plain_svm() {
    let mut rng = support::rng(3);
    let [train, test] = samples().map(|mut sample| {
        sample.x.iter_mut().for_each(|row| row.extend((0..200).map(|_| f64::from(rng.random_bool(0.02)))));
        sample
    });
    for (name, kernel) in KERNELS {
        let ours = fitted_margins(&exact("svm", name, 0.7), &train.label(train.sparse_table()), &test.sparse_table());
        assert_close(&ours, &plain_svm(&train, &test, kernel, 0.7, f64::abs), 1e-3, name);
    }
    // Sparse rows are centred only by implication.
    let moment = |j: usize, power: i32| train.x.iter().map(|row| row[j].powi(power)).sum::<f64>() / 60.0;
    let deviation =
        |j: usize| Some((moment(j, 2) - moment(j, 1).powi(2)).sqrt()).filter(|&size| size > 0.0).unwrap_or(1.0);
    let standard =
        |row: &Vec<f64>| row.iter().enumerate().map(|(j, value)| (value - moment(j, 1)) / deviation(j)).collect();
    let [scaled_train, scaled_test] =
        [&train, &test].map(|sample| Sample { x: sample.x.iter().map(standard).collect(), ..sample.clone() });
    let trainer = exact("svm", "polynomial", 0.7).set("standardize", true).unwrap().set("gamma", 0.01).unwrap();
    let wanted =
        plain_svm(&scaled_train, &scaled_test, |a, b| (0.01 * sum(a, b, |x, y| x * y) + 1.0).powi(3), 0.7, f64::abs);
    assert_close(&fitted_margins(&trainer, &train.dataset(), &test.table()), &wanted, 1e-3, "standardised");
}

#[test]
fn the_cache_budget_changes_no_bit() {
    let sample = Sample::logistic(900, 120, &[-1.0, 1.0], 5);
    let with_budget = |megabytes: usize| {
        let trainer = Trainer::new("svm").unwrap().folds(0).set("cache_mb", megabytes).unwrap();
        fitted_margins(&trainer, &sample.dataset(), &sample.table())
    };
    assert!(with_budget(0) == with_budget(1) && with_budget(0) == with_budget(100));
}

#[test]
fn a_warm_search_gives_the_margins_of_cold_fits() {
    let [train, validation] = [1, 2].map(|seed| Sample::logistic(300, 3, &[-2.0, 0.0, 2.0], seed));
    let cx = Context::default();
    for learner in ["svm", "svor-exp"] {
        let search = exact(learner, "perceptron", 1.0).search("C", [1e-4, 0.003, 0.1]).unwrap().folds(3);
        let outcome = search.run(&train.dataset(), None, &cx).unwrap();
        assert_eq!(outcome.ranker.record().params["C"], 0.1);
        let held_out: Vec<usize> = outcome.held_out[..100].iter().map(|known| known.row as usize).collect();
        let rest = train.pick((0..300).filter(|row| !held_out.contains(row)));
        let cold = fitted_margins(&exact(learner, "perceptron", 0.1), &rest.dataset(), &train.pick(held_out).table());
        assert_close(&outcome.held_out_predictions().margins()[..300], &cold, 1e-3, learner);

        let validated =
            Trainer::new(learner).unwrap().fit_validated(&train.dataset(), &validation.dataset(), &cx).unwrap();
        let direct = validated.evaluate(&validation.dataset(), &cx).unwrap();
        assert!((validated.held_out().unwrap().cost - direct.cost).abs() < 0.01);
    }
}

#[test]
fn millions_of_rows_are_refused_before_any_work() {
    let values: Vec<f64> = (0..1_000_000).map(|row| f64::from(row % 3)).collect();
    let data = Dataset::new(Table::dense(&values[..], 1).unwrap(), Column::numbers("y", values.clone()), None).unwrap();
    assert_mentions(
        Trainer::new("svor").unwrap().fit(&data, &Context::default()).unwrap_err(),
        &["1000000 rows", "boost"],
    );
}
