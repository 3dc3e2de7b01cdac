//! The optimality conditions, checked from scratch in `f64`.

use rand::RngExt;

use super::super::function::Kernel;
use super::super::gram::Fits;
use super::super::points::Points;
use super::*;
use crate::{Column, Cost, Dataset, Encoder, Scale, Table, Trainer};

const TOLERANCE: f64 = 1e-3;

/// More variables than one block holds, with a rare rank and an empty one.
fn data() -> Dataset<'static> {
    let mut rng = Context::default().rng(0);
    let x: Vec<f64> = (0..3 * 900).map(|_| rng.random_range(-1.0..1.0)).collect();
    let mut rank = |row: &[f64]| {
        let latent = row[0] + row[1] * row[2] + rng.random_range(-0.5..0.5);
        [-0.6, -0.02, 0.02, 0.5, 0.5].iter().filter(|&&threshold| latent > threshold).count() as f64
    };
    let y: Vec<f64> = x.chunks(3).map(&mut rank).collect();
    let weights: Vec<f64> = (0..900).map(|row| 0.5 + f64::from(row % 3)).collect();
    let data = Dataset::new(Table::dense(x, 3).unwrap(), Column::numbers("y", y), Some(Scale::new(0..6).unwrap()));
    data.unwrap().with_weights(Column::numbers("w", weights)).unwrap()
}

fn assert_optimal(solver: &Solver<'_>, points: &Points) {
    let distance = |a: u32, b: u32| {
        let differences =
            points.get(a).values.iter().zip(points.get(b).values).map(|(&x, &y)| f64::from(x) - f64::from(y));
        differences.map(|difference| difference * difference).sum::<f64>().sqrt()
    };
    let (coefficients, thresholds) = (solver.coefficients(), solver.thresholds());
    let score = |row: u32| (0..).zip(&coefficients).map(|(other, beta)| -beta * distance(row, other)).sum::<f64>();
    let scores: Vec<f64> = (0..points.len() as u32).map(score).collect();
    let mut pressure = 0.0;
    for (k, cut) in solver.cuts.iter().enumerate() {
        for variable in &cut.variables {
            let (margin, used) =
                (variable.answer() * (scores[variable.row as usize] - thresholds[k]), variable.value / variable.limit);
            assert!((0.0..=1.0).contains(&used), "a variable left its box");
            assert!(used == 1.0 || margin > 1.0 - TOLERANCE, "margin {margin} is violated below the limit");
            assert!(used == 0.0 || margin < 1.0 + TOLERANCE, "margin {margin} is slack at a support vector");
        }
        let total: f64 = cut.variables.iter().map(|variable| variable.value).sum();
        pressure -= total;
        let gap = thresholds.get(k + 1).map_or(0.0, |next| next - thresholds[k]);
        match solver.coupling {
            Coupling::Penalised(_) => {
                assert!((thresholds[k] + total - thresholds[0] - solver.cuts[0].total).abs() < 1e-8)
            }
            Coupling::Free => assert!(total.abs() < 1e-8 && gap >= 0.0),
            Coupling::Ordered => {
                assert!(pressure > -1e-8 && gap >= 0.0 && (pressure < 1e-8 || gap == 0.0), "{pressure} {gap}")
            }
        }
    }
    assert!(pressure.abs() < 1e-8, "the variables sum to {pressure}");
}

#[test]
fn cold_and_warm_solutions_meet_the_optimality_conditions() {
    let (data, cx) = (data(), Context::default());
    let cases = [
        (Coupling::Penalised(1.0), Cost::squared()),
        (Coupling::Penalised(1.0), Cost::classification()),
        (Coupling::Free, Cost::lopsided(5.0, 1.0).unwrap()),
        (Coupling::Ordered, Cost::classification()),
    ];
    for (coupling, cost) in cases {
        let check = |examples: Extended<'_>| {
            let points = Points::encode(&Encoder::standardizing(&examples), examples.features(), false);
            let gram = Gram::new(Kernel::Perceptron, &points, Fits::One, 0)?;
            let mut solver = Solver::new(&gram, coupling, &examples, 0..900);
            for c in [0.02, 0.5, 3.0] {
                assert!(solver.solve(c, TOLERANCE, &cx, |_| {})?);
                assert_optimal(&solver, &points);
            }
            assert_eq!(solver.pressures.iter().any(|&pressure| pressure > 0.0), coupling == Coupling::Ordered);
            Ok(())
        };
        Trainer::new("svm").unwrap().cost(cost).with_examples(&data, &cx, check).unwrap();
    }
}
