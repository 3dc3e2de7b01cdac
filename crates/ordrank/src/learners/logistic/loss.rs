//! The logistic loss of a row's questions, at the price of one exponential for the row.

use crate::learners::linear::{Loss, RowQuestions};

/// Below this, exp(θ) · exp(−s) can neither overflow nor vanish.
const SAFE: f64 = 300.0;

pub(super) struct LogisticLoss;

pub(super) struct Cuts {
    thresholds: Vec<f64>,
    /// exp(θ), if all thresholds are safe.
    exponentials: Option<Vec<f64>>,
}

impl Loss for LogisticLoss {
    const SMOOTH_WITHIN: f64 = 1.0;
    type Cuts = Cuts;

    fn prepare(&self, thresholds: &[f64]) -> Cuts {
        let exponentials = thresholds.iter().map(|theta| (theta.abs() < SAFE).then(|| theta.exp())).collect();
        Cuts { thresholds: thresholds.to_vec(), exponentials }
    }

    #[inline(always)]
    fn differentiate(
        &self,
        _row: usize,
        questions: &RowQuestions<'_>,
        score: f64,
        cuts: &Cuts,
        slopes: &mut [f64],
        hessians: &mut [f32],
    ) {
        // `slopes` first holds the odds against a yes.
        match &cuts.exponentials {
            Some(exponentials) if score.abs() < SAFE => {
                let factor = (-score).exp();
                slopes.iter_mut().zip(exponentials).for_each(|(odds, exponential)| *odds = exponential * factor);
            }
            _ => slopes
                .iter_mut()
                .zip(&cuts.thresholds)
                .for_each(|(odds, theta)| *odds = (theta - score).min(SAFE).exp()),
        }
        for (k, ((slope, hessian), step)) in slopes.iter_mut().zip(hessians).zip(questions.steps).enumerate() {
            let (weight, yes) = (questions.weight * step, 1.0 / (1.0 + *slope));
            let no = *slope * yes;
            *hessian = (weight * yes * no) as f32;
            *slope = weight * if (k as i64) < questions.yeses as i64 { -no } else { yes };
        }
    }
}
