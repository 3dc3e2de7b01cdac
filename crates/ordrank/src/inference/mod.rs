//! What a cumulative link model says of its sample: the table that goes into a paper.

mod sections;

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc_inv;

/// The estimates of the learner `cumulative`, with their errors and tests. A figure that cannot be trusted is `None`,
/// and [`problems`](Self::problems) says why.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inference {
    /// `logit`, `probit`, `cloglog` or `loglog`.
    pub link: String,
    /// How the errors were found: `model`, `sandwich` or `clustered`.
    pub standard_errors: String,
    /// The cases that were fitted: the complete rows, each as often as it counts.
    pub observations: f64,
    /// The rows that were left out for a missing value.
    pub rows_with_missing: usize,
    /// The number of groups, or else of those who have a random intercept.
    pub groups: Option<usize>,
    /// Whether the likelihood has a maximum, and the fit reached it.
    pub converged: bool,
    /// In the unit of the weights, if there are any.
    pub log_likelihood: Option<f64>,
    /// Akaike's information criterion.
    pub aic: Option<f64>,
    /// The standard deviation of the random intercept.
    pub random_sd: Option<f64>,
    /// The slopes β of P(y ≤ k) = F(θₖ − xβ), in the user's units.
    pub coefficients: Vec<Coefficient>,
    /// The thresholds θ between the ranks that have rows.
    pub thresholds: Vec<Coefficient>,
    /// Whether each column, each interaction and the random intercept has any effect.
    pub tests: Vec<Hypothesis>,
    /// Whether each column has one slope at all cuts; the last, without a column, is for all of them together.
    pub parallel: Vec<Hypothesis>,
    /// The mean change in the probability of each rank: per unit of a number, or from a reference to another level.
    pub marginal_effects: Vec<MarginalEffect>,
    /// What is wrong with the model: aliased terms, separation, an empty rank, a failure to converge.
    pub problems: Vec<String>,
    /// What was done with the rows, and how to read the figures.
    pub remarks: Vec<String>,
    /// For each column in the model, the values over which to plot it.
    pub spans: Vec<Span>,
}

/// One line of the table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// Such as `age`, `country=Sweden`, `age:sex=male` or, for a threshold, `low | mid`.
    pub term: String,
    /// The estimate.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub stderr: Option<f64>,
    /// The estimate over its standard error.
    pub z: Option<f64>,
    /// The two-sided p-value.
    pub p: Option<f64>,
    /// The lower end of Wald's 95% interval.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
    /// For a slope under the logit link, the factor on the odds of a higher rank.
    pub odds_ratio: Option<f64>,
    /// The lower end of its 95% interval.
    pub odds_ratio_lower: Option<f64>,
    /// Its upper end.
    pub odds_ratio_upper: Option<f64>,
}

/// A χ² test.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hypothesis {
    /// The column or the interaction; `None` for all together.
    pub column: Option<String>,
    /// `likelihood ratio`, `Wald` or `Brant`.
    pub method: String,
    /// The statistic.
    pub statistic: Option<f64>,
    /// Its degrees of freedom.
    pub df: usize,
    /// The p-value.
    pub p: Option<f64>,
}

/// What one term does to the probability of one rank, averaged over the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarginalEffect {
    /// A column of numbers, or a level of a category.
    pub term: String,
    /// The rank.
    pub label: String,
    /// The change in its probability.
    pub estimate: Option<f64>,
    /// Its standard error, by the delta method.
    pub stderr: Option<f64>,
}

/// The values that a column had.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// Its name.
    pub column: String,
    /// The codes of its levels, or the two numbers between which 95% of the rows lie.
    pub values: Vec<f64>,
}

/// JSON has no other numbers.
pub(crate) fn finite(number: f64) -> Option<f64> {
    number.is_finite().then_some(number)
}

impl Coefficient {
    pub(crate) fn withheld(term: String) -> Self {
        Self { term, ..Self::default() }
    }

    pub(crate) fn new(term: String, estimate: f64, stderr: f64) -> Self {
        let stderr = finite(stderr).filter(|&stderr| stderr > 0.0);
        let z = stderr.and_then(|stderr| finite(estimate / stderr));
        let p = z.map(|z| libm::erfc(z.abs() / SQRT_2));
        let known = Self { estimate: finite(estimate), stderr, z, p, ..Self::withheld(term) };
        let [lower, upper] = known.interval(0.95).map_or([None; 2], |ends| ends.map(finite));
        Self { lower, upper, ..known }
    }

    pub(crate) fn with_odds_ratio(self) -> Self {
        let [odds_ratio, odds_ratio_lower, odds_ratio_upper] =
            [self.estimate, self.lower, self.upper].map(|log_odds| finite(log_odds?.exp()));
        Self { odds_ratio, odds_ratio_lower, odds_ratio_upper, ..self }
    }

    /// The decimals that show two digits of its standard error, if four do not. A slope per unit of money needs them.
    pub fn decimals(&self) -> Option<usize> {
        self.stderr.map(|stderr| (1.0 - stderr.log10().floor()) as usize).filter(|decimals| (5..=12).contains(decimals))
    }

    /// Wald's confidence interval, at a `level` between 0 and 1.
    pub fn interval(&self, level: f64) -> Option<[f64; 2]> {
        let reach = SQRT_2 * erfc_inv(1.0 - level) * self.stderr?;
        Some([self.estimate? - reach, self.estimate? + reach]).filter(|_| level > 0.0 && level < 1.0)
    }
}
