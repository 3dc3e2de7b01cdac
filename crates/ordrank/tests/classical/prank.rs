//! PRank beside the published rule, and its mistake bound.

use ordrank::{Cost, Ranker};
use rand::RngExt;

use crate::support::{Sample, assert_close, margins, rng};
use crate::{Copied, Mixed, fit_plainly, trainer};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The perceptron on the vectors (x, −eₖ), with one update for all of a row's mistakes. Gives its model after each row.
fn plain_perceptron(examples: &[Copied], cuts: usize, epochs: usize) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let extend = |e: &Copied| e.x.iter().copied().chain((0..cuts).map(|k| -f64::from(k == e.k))).collect();
    let vectors: Vec<Vec<f64>> = examples.iter().map(extend).collect();
    let mut models = vec![vec![0.0; vectors[0].len()]];
    for row in (0..epochs).flat_map(|_| 0..examples.len() / cuts) {
        let (old, mut new) = (&models[models.len() - 1], models[models.len() - 1].clone());
        for (example, vector) in examples.iter().zip(&vectors).filter(|(example, _)| example.row == row) {
            if example.z * dot(old, vector) <= 0.0 {
                new.iter_mut().zip(vector).for_each(|(weight, x)| *weight += example.weight * example.z * x);
            }
        }
        models.push(new);
    }
    (models, vectors)
}

fn in_order(sample: &Sample, epochs: usize, average: bool, cost: Cost) -> Ranker {
    let trainer = trainer("prank", &[("shuffle", "false"), ("standardize", "false")]).cost(cost);
    fit_plainly(trainer.set("epochs", epochs).unwrap().set("average", average).unwrap(), &sample.dataset())
}

fn cost_paid(ranker: &Ranker) -> f64 {
    let mut facts = ranker.describe().into_iter().flat_map(|section| section.rows);
    facts.find(|fact| fact[0] == "cost paid").unwrap()[1].as_f64().unwrap()
}

#[test]
fn the_last_and_the_mean_model_match_a_perceptron_on_copied_examples() {
    let sample = Sample::logistic(120, 4, &[-2.0, 0.0, 2.0], 1);
    let copied = Mixed { sample: sample.clone(), weights: vec![1.0; 120] }.copied(f64::abs);
    let (models, vectors) = plain_perceptron(&copied, 3, 4);
    let mean: Vec<f64> = (0..7).map(|at| models[1..].iter().map(|model| model[at]).sum::<f64>() / 480.0).collect();
    for (average, model) in [(false, &models[480]), (true, &mean)] {
        let wanted: Vec<f64> = vectors.iter().map(|vector| dot(model, vector)).collect();
        let ranker = in_order(&sample, 4, average, Cost::absolute());
        assert_close(&margins(&ranker, &sample.table()), &wanted, 1e-9, "margins");
        let slopes: Vec<f64> = ranker.slopes().unwrap().into_iter().map(|(_, slope)| slope).collect();
        assert_close(&[&slopes[..], ranker.thresholds().unwrap()].concat(), model, 1e-9, "slopes and thresholds");
        assert_close(&[ranker.record().margin_curve.norm.unwrap()], &[dot(model, model).sqrt()], 1e-9, "norm");

        let paid = |(step, model): (usize, &Vec<f64>)| {
            let yeses = vectors[step % 120 * 3..][..3].iter().filter(|vector| dot(model, vector) > 0.0).count();
            yeses.abs_diff(sample.y[step % 120]) as f64
        };
        assert_eq!(cost_paid(&ranker), models[..480].iter().enumerate().map(paid).sum::<f64>());
    }
}

#[test]
fn on_separable_rows_the_cost_paid_stays_within_the_mistake_bound() {
    for seed in 0..20 {
        let mut rng = rng(seed);
        let (direction, thresholds) = ([0.6, -0.8, 0.0], &[-0.5, 0.0, 0.5][..1 + seed as usize % 3]);
        let gap = |x: &Vec<f64>| thresholds.iter().map(|theta| (dot(&direction, x) - theta).abs()).fold(9.0, f64::min);
        let drawn = std::iter::repeat_with(|| (0..3).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f64>>());
        let x: Vec<Vec<f64>> = drawn.filter(|x| gap(x) > 0.15).take(300).collect();
        let y = x.iter().map(|x| thresholds.iter().filter(|&&theta| dot(&direction, x) > theta).count()).collect();
        let margin = x.iter().map(gap).fold(9.0, f64::min) / (1.0 + dot(thresholds, thresholds)).sqrt();
        let squared_radius = x.iter().map(|x| dot(x, x)).fold(0.0, f64::max);
        let bound = thresholds.len() as f64 * (squared_radius + 1.0) / (margin * margin);

        // Far more rows are met than the bound allows mistakes, so it can only hold if the rule converges.
        let sample = Sample { x, y, ranks: thresholds.len() + 1 };
        for cost in [Cost::absolute(), Cost::classification()] {
            let ranker = in_order(&sample, 200, false, cost);
            assert!(cost_paid(&ranker) > 0.0 && cost_paid(&ranker) <= bound, "{} > {bound}", cost_paid(&ranker));
            assert_eq!(ranker.evaluate(&sample.dataset(), &Default::default()).unwrap().cost, 0.0);
            assert!(ranker.thresholds().unwrap().is_sorted());
        }
    }
}

#[test]
fn the_units_and_the_origin_of_a_column_change_nothing() {
    let sample = Sample::logistic(200, 3, &[-1.0, 1.0], 2);
    let mut moved = sample.clone();
    moved.x.iter_mut().for_each(|x| x[0] = 1e9 + 1e4 * x[0]);
    let [a, b] =
        [sample, moved].map(|rows| margins(&fit_plainly(trainer("prank", &[]), &rows.dataset()), &rows.table()));
    assert_close(&a, &b, 1e-6, "margins");
}
