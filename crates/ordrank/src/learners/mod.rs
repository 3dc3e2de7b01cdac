//! The registry of learners. A new one is a folder here, with its `mod` line and its line in [`ALGORITHMS`].

mod adaboost;
mod algorithm;
mod auto;
mod boost;
mod c45;
mod factor;
mod kernel;
mod linear_svm;
mod logistic;
mod mlp;
mod orboost;
mod prank;

pub use algorithm::{About, Section};
pub(crate) use algorithm::{Algorithm, Frame, Model};
pub(crate) use factor::Tastes;

pub(crate) use crate::training::memory::Footprint;

/// In the order that help texts show them.
#[rustfmt::skip]
pub(crate) static ALGORITHMS: &[&dyn Algorithm] = &[
    &auto::Auto,
    &boost::Boost,
    &logistic::Logistic,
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
