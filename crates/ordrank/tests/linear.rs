//! `logistic` and `linear-svm`, against worked examples and a plain solver.

mod support;

use ordrank::{Column, Context, Cost, Dataset, Ranker, Scale, Table, Trainer};
use support::{Sample, assert_close, assert_mentions, listening, margins};

const BASE: [f64; 12] = [0., 0., 1., 0., 1., 0., 2., 1., 1., 2., 1., 2.];

fn steps() -> Vec<f64> {
    (0..12).map(f64::from).collect()
}

fn data(columns: Vec<Vec<f64>>, y: &[f64], scale: Option<Scale>) -> Dataset<'static> {
    let columns = columns.into_iter().enumerate().map(|(j, values)| Column::numbers(format!("x{j}"), values));
    Dataset::new(Table::new(columns).unwrap(), Column::numbers("y", y.to_vec()), scale).unwrap()
}

fn unpenalised() -> Trainer {
    Trainer::new("logistic").unwrap().set("l2", 0).unwrap().folds(0)
}

fn fit(trainer: &Trainer, data: &Dataset<'_>) -> Ranker {
    trainer.fit(data, &Context::default()).unwrap()
}

/// The effects for one unit of each column, as the description gives them.
fn slopes(ranker: &Ranker) -> Vec<f64> {
    let effects = ranker.describe().into_iter().find(|section| section.title.starts_with("Effects")).unwrap();
    effects.rows.iter().map(|row| row[1].as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_figures(ranker: &Ranker, wanted: &[f64]) {
    let got = [&slopes(ranker)[..], ranker.thresholds().unwrap()].concat();
    assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 0.002), "{got:?} is not {wanted:?}");
}

#[test]
fn the_worked_example_comes_out_in_the_users_units() {
    let base = data(vec![steps()], &BASE, None);
    let ranker = fit(&unpenalised(), &base);
    assert_figures(&ranker, &[0.586, 1.961, 5.163]);
    let predictions = ranker.predict(base.table(), &Context::default()).unwrap();
    assert_eq!(predictions.ranks(), [0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2]);
    assert_close(&predictions.probabilities().unwrap()[15..18], &[0.275, 0.628, 0.097], 0.001, "x = 5");
    let scores: Vec<f64> = steps().iter().map(|x| x * slopes(&ranker)[0]).collect();
    assert_close(&predictions.scores(), &scores, 1e-12, "the score has no intercept");

    let matrix = Cost::matrix(vec![vec![0., 1., 2.], vec![4., 0., 1.], vec![9., 4., 0.]]);
    assert_figures(&fit(&unpenalised().cost(matrix), &base), &[0.613, 0.673, 3.850]);
}

#[test]
fn empty_ranks_and_constant_columns_change_nothing() {
    let wide = data(vec![steps()], &BASE, Some(Scale::new(-1..=4).unwrap()));
    let ranker = Ranker::from_bytes(&fit(&unpenalised(), &wide).to_bytes().unwrap()).unwrap();
    assert_close(&ranker.thresholds().unwrap()[1..3], &[1.961, 5.163], 3e-4, "empty ranks");
    assert!(ranker.evaluate(&wide, &Context::default()).unwrap().log_loss.unwrap() < 1.0);
    let constant = data(vec![steps(), vec![0.5; 12]], &BASE, None);
    assert_figures(&fit(&unpenalised(), &constant), &[0.586, 0.0, 1.961, 5.163]);
}

#[test]
fn huge_offsets_and_units_cost_no_precision() {
    let base = data(vec![steps()], &BASE, None);
    let wanted = margins(&fit(&unpenalised(), &base), base.table());
    for (offset, unit) in [(5e6, 1e6), (1e15, 1.0), (0.0, 1e-200), (0.0, 1e300)] {
        let x: Vec<f64> = steps().iter().map(|x| offset + unit * x).collect();
        // Many empty columns make the learner store its rows sparse.
        let sparse = Table::sparse((0..=12).collect::<Vec<_>>(), vec![0; 12], x.clone(), 20).unwrap();
        let sparse = Dataset::new(sparse, Column::numbers("y", BASE), None).unwrap();
        for moved in [data(vec![x], &BASE, None), sparse] {
            let ranker = fit(&unpenalised(), &moved);
            assert_close(&margins(&ranker, moved.table()), &wanted, 1e-5, "margins");
            assert_close(&[slopes(&ranker)[0] * unit], &[0.586], 1e-3, "slope");
        }
    }
}

#[test]
fn separable_ranks_give_a_warning_and_a_finite_model() {
    let notes = |trainer: Trainer, data: &Dataset<'_>| {
        let (cx, notes) = listening();
        Ranker::from_bytes(&trainer.fit(data, &cx).unwrap().to_bytes().unwrap()).unwrap();
        notes()
    };
    let separated = data(vec![steps()], &steps().iter().map(|x| (x / 4.0).floor()).collect::<Vec<_>>(), None);
    assert_mentions(notes(unpenalised(), &separated), &["separable", "l2"]);
    let only_in_the_top_rank = steps().iter().map(|&x| f64::from(x == 6.0)).collect();
    let in_part = data(vec![steps(), only_in_the_top_rank], &BASE, None);
    assert_mentions(notes(unpenalised(), &in_part), &["separable in part"]);
    assert_eq!(notes(unpenalised(), &data(vec![steps(), steps()], &BASE, None)), "");
    assert!(slopes(&fit(&Trainer::new("logistic").unwrap().folds(0), &separated))[0] < 2.0);
}

/// The training objective, written out plainly. Its unknowns are the slopes and then the thresholds.
struct Objective<'a> {
    sample: &'a Sample,
    cost: fn(usize, usize) -> f64,
    /// The loss of a margin, and its slope.
    loss: fn(f64) -> (f64, f64),
    penalty: f64,
}

impl Objective<'_> {
    fn value_and_slope(&self, point: &[f64]) -> (f64, Vec<f64>) {
        let (Sample { x, y, ranks }, width) = (self.sample, self.sample.x[0].len());
        let (mut value, mut slope) = (0.0, vec![0.0; point.len()]);
        for j in 0..width {
            let moment = |power: i32| x.iter().map(|row| row[j].powi(power)).sum::<f64>() / x.len() as f64;
            slope[j] = self.penalty * (moment(2) - moment(1).powi(2)) * point[j];
            value += 0.5 * slope[j] * point[j];
        }
        for (row, &rank) in x.iter().zip(y) {
            for k in 0..ranks - 1 {
                let weight = ((self.cost)(rank, k + 1) - (self.cost)(rank, k)).abs();
                let sign = if rank > k { 1.0 } else { -1.0 };
                let (loss, change) = (self.loss)(sign * (dot(row, point) - point[width + k]));
                value += weight * loss;
                (0..width).for_each(|j| slope[j] += weight * change * sign * row[j]);
                slope[width + k] -= weight * change * sign;
            }
        }
        (value, slope)
    }

    /// The least value among ordered thresholds, by the ellipsoid method.
    fn minimum(&self) -> f64 {
        let width = self.sample.x[0].len();
        let size = width + self.sample.ranks - 1;
        let axis = |i: usize| -> Vec<f64> { (0..size).map(|j| f64::from(i == j)).collect() };
        let mut shape: Vec<Vec<f64>> = (0..size).map(|i| axis(i).iter().map(|one| 20.0 * one).collect()).collect();
        let (mut centre, mut least, n) = (vec![0.0; size], f64::INFINITY, size as f64);
        for _ in 0..2000 {
            let normal = match (width..size - 1).find(|&k| centre[k] > centre[k + 1]) {
                Some(k) => axis(k).iter().zip(axis(k + 1)).map(|(low, high)| low - high).collect(),
                None => {
                    let (value, slope) = self.value_and_slope(&centre);
                    least = least.min(value);
                    slope
                }
            };
            // The ellipsoid is `shape` times the unit ball, a form that rounding cannot make indefinite.
            let mut toward: Vec<f64> = (0..size).map(|j| (0..size).map(|i| shape[i][j] * normal[i]).sum()).collect();
            let length = dot(&toward, &toward).sqrt();
            toward.iter_mut().for_each(|part| *part /= length);
            let (growth, squeeze) = (n / (n * n - 1.0).sqrt(), 1.0 - ((n - 1.0) / (n + 1.0)).sqrt());
            for (centre, row) in centre.iter_mut().zip(&mut shape) {
                let reach = dot(row, &toward);
                *centre -= reach / (n + 1.0);
                row.iter_mut().zip(&toward).for_each(|(cell, part)| *cell = growth * (*cell - squeeze * reach * part));
            }
        }
        least
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn logistic(margin: f64) -> (f64, f64) {
    ((-margin).exp().ln_1p(), -1.0 / (1.0 + margin.exp()))
}

fn hinge(margin: f64) -> (f64, f64) {
    ((1.0 - margin).max(0.0), -f64::from(margin < 1.0))
}

/// The slopes and thresholds of a model, read from its margins at the origin and one unit along each column.
fn unknowns(ranker: &Ranker, width: usize, stored_width: usize) -> Vec<f64> {
    let x = (0..=width).flat_map(|row| (0..stored_width).map(move |j| f64::from(j + 1 == row)));
    let margins = margins(ranker, &Table::dense(x.collect::<Vec<_>>(), stored_width).unwrap());
    let cuts = margins.len() / (width + 1);
    (1..=width).map(|row| margins[row * cuts] - margins[0]).chain(margins[..cuts].iter().map(|at| -at)).collect()
}

#[test]
fn both_reach_the_minimum_that_a_plain_solver_finds() {
    // The rare third rank makes free thresholds cross under the classification cost.
    let sample = Sample::logistic(150, 3, &[-2.0, 0.5, 0.8], 1);
    let of_steps: [fn(usize, usize) -> f64; 3] =
        [|y, k| y.abs_diff(k) as f64, |y, k| y.abs_diff(k).pow(2) as f64, |y, k| f64::from(y != k)];
    for (named, cost) in [Cost::absolute(), Cost::squared(), Cost::classification()].into_iter().zip(of_steps) {
        for (learner, name, value, loss) in
            [("logistic", "l2", 4.0, logistic as fn(_) -> _), ("linear-svm", "C", 0.25, hinge)]
        {
            let objective = Objective { sample: &sample, cost, loss, penalty: 4.0 };
            let trainer = Trainer::new(learner).unwrap().set(name, value).unwrap().set("tol", 1e-7).unwrap();
            let (trainer, least) = (trainer.cost(named.clone()).folds(0), objective.minimum());
            // Empty columns change nothing but the solver: a wide table takes conjugate gradients.
            for width in [3, 400] {
                let mut padded = sample.clone();
                padded.x.iter_mut().for_each(|row| row.resize(width, 0.0));
                let point = unknowns(&fit(&trainer, &padded.dataset()), 3, width);
                assert!(point[3..].is_sorted());
                let what = format!("{learner} under {named} with {width} columns");
                assert_close(&[objective.value_and_slope(&point).0], &[least], 1e-6, &what);
            }
        }
    }
}

#[test]
fn a_long_table_is_fitted_exactly_on_any_number_of_threads() {
    let sample = Sample::logistic(30_000, 6, &[-2.0, 0.0, 3.0], 2);
    let [one, three] =
        [1, 3].map(|threads| unpenalised().fit(&sample.dataset(), &Context::default().with_threads(threads)).unwrap());
    assert!(one.to_bytes().unwrap() == three.to_bytes().unwrap());
    let objective = Objective { sample: &sample, cost: |y, k| y.abs_diff(k) as f64, loss: logistic, penalty: 0.0 };
    assert_close(&objective.value_and_slope(&unknowns(&one, 6, 6)).1, &[0.0; 9], 0.1, "the gradient of the sum");
    assert_close(&unknowns(&one, 6, 6), &[2.0, -1.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, 3.0], 0.04, "the truth");
}

#[test]
fn warm_starts_give_the_held_out_costs_of_fresh_fits() {
    let data = Sample::logistic(120, 30, &[-2.0, 0.0, 2.0], 3).dataset();
    for (learner, name) in [("logistic", "l2"), ("linear-svm", "C")] {
        let trainer = Trainer::new(learner).unwrap().set("tol", 1e-6).unwrap();
        let searched = fit(&trainer, &data);
        assert!(searched.record().search.len() >= 4);
        for tried in &searched.record().search {
            let fresh = fit(&trainer.clone().set(name, &tried.params[name]).unwrap(), &data);
            assert_close(&[fresh.held_out().unwrap().cost], &[tried.held_out_cost], 1e-9, learner);
        }
    }
}

#[test]
fn full_rarity_is_an_even_penalty_on_rare_indicators() {
    let mut sample = Sample::logistic(400, 3, &[-1.0, 1.0], 4);
    sample.x.iter_mut().flatten().for_each(|value| *value = f64::from(*value > 1.7));
    let trainer = Trainer::new("logistic").unwrap().set("l2", 3).unwrap().set("rarity", 1).unwrap().folds(0);
    let point = unknowns(&fit(&trainer, &sample.label(sample.sparse_table())), 3, 3);
    let objective = Objective { sample: &sample, cost: |y, k| y.abs_diff(k) as f64, loss: logistic, penalty: 0.0 };
    for (j, slope) in objective.value_and_slope(&point).1.into_iter().take(3).enumerate() {
        // The variance of an indicator, over its share of ones, is its share of zeros.
        let zeros = sample.x.iter().filter(|row| row[j] == 0.0).count() as f64 / 400.0;
        assert_close(&[slope], &[-3.0 * zeros * point[j]], 1e-3, "the slope of the loss");
    }
}
