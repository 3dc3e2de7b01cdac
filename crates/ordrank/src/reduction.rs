//! The method: each example becomes K−1 weighted questions, and the answers become a rank.
//!
//! Ranks are numbered from 0 here, and cut `k` lies between the ranks `k` and `k + 1`.

/// One binary example: "is this row above rank `k`?"
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The cut, from 0 to K−2.
    pub k: usize,
    /// The right answer.
    pub above: bool,
    /// What a wrong answer costs: the step of the cost vector at this cut, times the row's weight. In training the
    /// mean row weighs one.
    pub weight: f64,
}

/// How the answers to a row's questions become a rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Count the yeses.
    #[default]
    Count,
    /// Stop at the first no. It agrees with counting on consistent answers, and suffers more from noise.
    FirstNo,
}

impl Rule {
    /// The rank, from 0, for one row's margins. A margin above zero is a yes.
    #[inline]
    pub fn decode(self, margins: &[f64]) -> usize {
        match self {
            Self::Count => margins.iter().filter(|&&margin| margin > 0.0).count(),
            Self::FirstNo => margins.iter().take_while(|&&margin| margin > 0.0).count(),
        }
    }
}

/// The weight of the question at each cut: how much the cost vector changes across it.
pub(crate) fn steps(costs: &[f64]) -> impl Iterator<Item = f64> {
    costs.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The summed weight of one row's wrong answers.
pub(crate) fn binary_error(margins: &[f64], rank: usize, costs: &[f64]) -> f64 {
    steps(costs)
        .zip(margins)
        .enumerate()
        .filter(|&(k, (_, &margin))| (margin > 0.0) != (rank > k))
        .map(|(_, (step, _))| step)
        .sum()
}

/// Whether no yes comes after a no.
pub fn is_consistent(margins: &[f64]) -> bool {
    Rule::Count.decode(margins) == Rule::FirstNo.decode(margins)
}
