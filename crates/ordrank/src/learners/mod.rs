//! The registry of learners. A new one is a folder here, with its `mod` line and its line in [`ALGORITHMS`].
//! `linear` and `stumps` are families that several learners share.

mod adaboost;
mod auto;
mod boost;
mod c45;
mod cumulative;
mod factor;
mod kernel;
mod linear;
mod linear_svm;
mod logistic;
mod mlp;
mod orboost;
mod prank;
mod stumps;
#[cfg(test)]
mod tests;

use crate::model::{About, Algorithm};

/// In the order that help texts show them.
#[rustfmt::skip]
pub(crate) static ALGORITHMS: &[&dyn Algorithm] = &[
    &auto::Auto,
    &boost::Boost,
    &logistic::Logistic,
    &cumulative::Cumulative::WithTable,
    &linear_svm::LinearSvm,
    &mlp::Mlp,
    &kernel::KernelLearner::Svm,
    &kernel::KernelLearner::Svor,
    &prank::PRank,
    &orboost::OrBoost,
    &adaboost::AdaBoost,
    &c45::C45,
    &factor::Factor,
];

/// The built-in learner with this name.
pub(crate) fn find(name: &str) -> Option<&'static dyn Algorithm> {
    ALGORITHMS.iter().copied().find(|algorithm| algorithm.about().name == name)
}

/// The facts about every built-in learner.
pub fn learners() -> impl Iterator<Item = &'static About> {
    ALGORITHMS.iter().map(|algorithm| algorithm.about())
}

/// The learner for a user who names none.
pub const DEFAULT_LEARNER: &str = "auto";
