//! Probabilities and intervals on simulated rows, whose true probabilities are known.

mod support;

use ordrank::{Context, Cost, Trainer};
use support::Sample;

/// Uneven, so that balancing matters.
const THRESHOLDS: [f64; 3] = [-3.0, 1.0, 3.5];

fn truth(row: &[f64]) -> [f64; 4] {
    let [a, b, c] = THRESHOLDS.map(|threshold| 1.0 / (1.0 + (threshold - Sample::score(row)).exp()));
    [1.0 - a, a - b, b - c, c]
}

fn tilts(trainer: &Trainer) -> [(&'static str, Trainer); 5] {
    let under = |cost| trainer.clone().cost(cost);
    [
        ("absolute", under(Cost::absolute())),
        ("squared", under(Cost::squared())),
        ("classification", under(Cost::classification())),
        ("lopsided", under(Cost::lopsided(5.0, 1.0).unwrap())),
        ("balanced", trainer.clone().balanced()),
    ]
}

/// `distance` bounds the mean total variation between a row's probabilities and its true ones.
fn check(learner: &str, distance: f64) {
    // Calibration and coverage hold on average over training samples, so several are pooled.
    const SAMPLES: u64 = 3;
    const ROWS: usize = 3000;
    const LEVELS: [f64; 3] = [0.8, 0.9, 0.97];
    let (test, cx) = (Sample::logistic(4000, 2, &THRESHOLDS, 0), Context::default());
    let truths: Vec<[f64; 4]> = test.x.iter().map(|row| truth(row)).collect();
    let rows = SAMPLES as f64 * truths.len() as f64;
    for (tilt, trainer) in tilts(&Trainer::new(learner).unwrap()) {
        let (mut pairs, mut covered) = (Vec::new(), [0.0; 3]);
        for seed in 1..=SAMPLES {
            let ranker = trainer.fit(&Sample::logistic(ROWS, 2, &THRESHOLDS, seed).dataset(), &cx).unwrap();
            let predictions = ranker.predict(&test.table(), &cx).unwrap();
            let given = predictions.probabilities().unwrap();
            assert!(
                given
                    .chunks(4)
                    .all(|row| row.iter().all(|&p| p > 0.0) && (row.iter().sum::<f64>() - 1.0).abs() < 1e-12)
            );
            pairs.extend(given.into_iter().zip(truths.as_flattened()));
            for (covered, level) in covered.iter_mut().zip(LEVELS) {
                let ranges = predictions.intervals(level).unwrap().into_iter().zip(&truths);
                *covered += ranges.flat_map(|(range, truth)| &truth[range]).sum::<f64>() / rows;
            }
        }
        let apart = pairs.iter().map(|&(given, right)| (given - right).abs()).sum::<f64>() / (2.0 * rows);
        assert!(apart < distance, "{learner}, {tilt}: {apart} from the truth");

        // Among the ranks that are given a probability in some band, that is how often they occur.
        for band in 0..5 {
            let within = pairs.iter().filter(|(given, _)| (given * 5.0) as usize == band);
            let count = within.clone().count().max(1) as f64;
            let bias = within.map(|&(given, right)| given - right).sum::<f64>() / count;
            // In a band that few training rows reach, no calibration can beat their sampling error.
            let middle = (band as f64 + 0.5) / 5.0;
            let standard_error = (middle * (1.0 - middle) / (count * ROWS as f64 / truths.len() as f64)).sqrt();
            assert!(bias.abs() < (3.0 * standard_error).max(0.04), "{learner}, {tilt}: band {band} is off by {bias}");
        }
        for (covered, level) in covered.into_iter().zip(LEVELS) {
            // Three standard errors of a rate that is measured on one sample's held-out rows.
            let allowed = 3.0 * (level * (1.0 - level) / ROWS as f64).sqrt();
            assert!((covered - level).abs() < allowed, "{learner}, {tilt}: {covered} covered at level {level}");
        }
    }
}

#[test]
fn logistic_is_calibrated_under_every_tilt() {
    check("logistic", 0.03);
}

#[test]
fn linear_svm_is_calibrated_under_every_tilt() {
    check("linear-svm", 0.03);
}

#[test]
fn mlp_is_calibrated_under_every_tilt() {
    check("mlp", 0.05);
}

#[test]
fn boost_is_calibrated_under_every_tilt() {
    check("boost", 0.08);
}

#[test]
fn a_plain_fit_gives_probabilities_only_when_nothing_tilts_them() {
    let (sample, cx) = (Sample::logistic(3000, 2, &THRESHOLDS, 3), Context::default());
    let truths: Vec<f64> = sample.x.iter().flat_map(|row| truth(row)).collect();
    for (tilt, trainer) in tilts(&Trainer::new("logistic").unwrap().folds(0)) {
        let ranker = trainer.fit(&sample.dataset(), &cx).unwrap();
        match ranker.predict(&sample.table(), &cx).unwrap().probabilities() {
            Ok(given) if tilt == "absolute" => support::assert_close(&given, &truths, 0.05, tilt),
            other => assert!(other.is_err() && tilt != "absolute", "{tilt}"),
        }
    }
}
