//! The gradient against finite differences.

use rand::RngExt;

use super::model::Pass;
use super::rows::EncodedRows;
use super::weights::{Scratch, Weights};
use crate::numeric::softplus;
use crate::{Column, Context, Cost, Dataset, Table, Trainer};

fn loss(weights: &mut Weights, data: &EncodedRows<'_>) -> f64 {
    let mut pass = Pass::default();
    weights.draw_curves(&data.statistics);
    weights.network.run(&data.encoded, &mut pass);
    let questions = (0..data.examples.rows()).flat_map(|row| data.examples.questions(row).map(move |q| (row, q)));
    let of_question = |(row, question): (usize, crate::Question)| {
        let margin =
            f64::from(weights.scale()) * (f64::from(pass.scores[row]) - f64::from(weights.thresholds[question.k]));
        question.weight * softplus(if question.above { -margin } else { margin })
    };
    questions.map(of_question).sum()
}

#[test]
fn every_derivative_matches_a_finite_difference() {
    let (cx, rows) = (Context::default(), || 0..24_u32);
    let numbers = |name: &str, value: fn(u32) -> f64| Column::numbers(name, rows().map(value).collect::<Vec<_>>());
    let table = Table::new([
        numbers("skewed", |row| f64::from(row * 7 % 24).powi(3)),
        numbers("holed", |row| if row % 5 == 0 { f64::NAN } else { f64::from(row % 7) }),
        Column::categories("colour", rows().map(|row| ["red", "green", "blue"][row as usize % 3])),
    ]);
    let data = Dataset::new(table.unwrap(), numbers("y", |row| f64::from(row % 4)), None).unwrap();
    let data = data.with_weights(numbers("w", |row| 0.02 + 0.001 * f64::from(row))).unwrap();
    let check = |examples: crate::Extended<'_>| {
        let (data, mut rng) = (EncodedRows::new(examples, &cx)?, cx.rng(0));
        let mut weights = Weights::random(&data.statistics, &examples, 5, 3, &mut rng);
        weights.tensors().flat_map(|(_, values)| values).for_each(|value| *value += rng.random_range(-0.5..0.5));
        weights.draw_curves(&data.statistics);
        let (mut gradient, chosen) = (weights.zeroed(), rows().collect::<Vec<_>>());
        let batch = (&data.encoded, &examples, &chosen[..]);
        weights.differentiate(&data.statistics, batch, 1.0, &mut Scratch::default(), &mut gradient);
        for (tensor, (_, derivatives)) in gradient.tensors().enumerate() {
            assert!(derivatives.iter().any(|derivative| derivative.abs() > 2e-3), "tensor {tensor} is not exercised");
            for (at, &derivative) in derivatives.iter().enumerate() {
                let [above, below] = [0.005, -0.005].map(|change| {
                    let mut moved = weights.clone();
                    moved.tensors().nth(tensor).unwrap().1[at] += change;
                    loss(&mut moved, &data)
                });
                let wanted = (above - below) / 0.01;
                let error = (f64::from(derivative) - wanted).abs();
                assert!(error < 1e-4 + 1e-3 * wanted.abs(), "tensor {tensor} at {at}: {derivative} is not {wanted}");
            }
        }
        Ok(())
    };
    Trainer::new("mlp").unwrap().cost(Cost::squared()).with_examples(&data, &cx, check).unwrap();
}

#[test]
fn the_activation_matches_its_formula() {
    let inputs: Vec<f32> = (-400..400).map(|step| step as f32 / 10.0).collect();
    let (mut outputs, mut slopes) = (inputs.clone(), inputs.clone());
    super::arithmetic::activate(&mut outputs, &[0.0], &mut slopes);
    for (x, output) in inputs.into_iter().map(f64::from).zip(outputs) {
        assert!((f64::from(output) - x / (1.0 + (-x).exp())).abs() < 3e-7 * (1.0 + x.abs()), "at {x}");
    }
}
