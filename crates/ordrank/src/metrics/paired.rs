//! The difference between two models on the same rows, whose errors largely cancel.

use serde::{Deserialize, Serialize};

use super::mean_cost::{MeanCost, Observation};

/// A model's mean cost less another's, on the same rows. Below zero, the first is the better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean cost of the other model.
    pub other_cost: f64,
    /// The difference of the two mean costs.
    pub difference: f64,
    /// Its standard error, which counts independent observations.
    pub standard_error: Option<f64>,
    /// Its 95% confidence interval, by Student's t.
    pub interval_95: Option<[f64; 2]>,
}

impl Difference {
    /// Whether the first model is the better, unless the interval leaves that open.
    pub fn is_better(&self) -> Option<bool> {
        self.interval_95.filter(|[low, high]| *high < 0.0 || *low > 0.0).map(|_| self.difference < 0.0)
    }
}

/// What one judged row adds to a mean cost.
#[derive(Clone, Copy)]
pub(crate) struct Loss {
    pub observation: Observation,
    pub weight: f64,
    /// The truth and the prediction, in steps.
    pub pair: [f64; 2],
    pub cost: f64,
}

/// The `losses` of one model against those of an `other` on the same rows, in the same order.
pub(crate) fn difference(losses: &[Loss], other: &[Loss]) -> Difference {
    let [mut gap, mut theirs] = [(); 2].map(|()| MeanCost::default());
    for (own, other) in losses.iter().zip(other) {
        gap.add(own.observation, own.weight, own.cost - other.cost);
        theirs.add(own.observation, own.weight, other.cost);
    }
    let (difference, standard_error) = (gap.mean(), gap.uncertainty(0.0).map(|(error, _)| error));
    // Five observations or fewer differ all alike by chance too often for an interval without width.
    let is_telling = |error: &f64| *error > 1e-9 * difference.abs() || gap.effective_size() > 5.5;
    let reach = standard_error.filter(is_telling).map(|error| error * student_975(gap.effective_size() - 1.0));
    let interval_95 = reach.map(|reach| [difference - reach, difference + reach]);
    Difference { other_cost: theirs.mean(), difference, standard_error, interval_95 }
}

/// The 97.5% quantile of Student's t, by Fisher's series in 1/ν. Its last term makes it exact at ν = 1.
fn student_975(freedom: f64) -> f64 {
    const TERMS: [f64; 6] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534, 1.406_087];
    TERMS.iter().rev().fold(0.0, |sum, term| sum / freedom.max(1.0) + term)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quantile_is_that_of_the_tables() {
        for (freedom, quantile) in [(1.0, 12.706), (2.0, 4.303), (5.0, 2.571), (30.0, 2.042), (1e9, 1.960)] {
            assert!((super::student_975(freedom) / quantile - 1.0).abs() < 0.003, "{freedom}");
        }
    }
}
