//! Known algorithms, each a learner with the question weights of one cost.

use crate::Cost;

/// A known algorithm.
#[derive(Debug)]
pub struct Preset {
    /// Its name in the command.
    pub name: &'static str,
    /// Its name in the literature.
    pub known_as: &'static str,
    /// The learner.
    pub learner: &'static str,
    /// The cost that weighs its questions. The user's own cost still tunes and judges it.
    pub cost: fn() -> Cost,
    /// Parameters that it sets.
    pub params: &'static [(&'static str, &'static str)],
}

/// All presets.
#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    Preset { name: "svor-imc", known_as: "SVOR-IMC", learner: "svor", cost: Cost::absolute, params: &[] },
    Preset { name: "svor-exp", known_as: "SVOR-EXP", learner: "svor", cost: Cost::classification, params: &[] },
    Preset { name: "orboost-all", known_as: "ORBoost-All", learner: "orboost", cost: Cost::absolute, params: &[] },
    Preset { name: "orboost-lr", known_as: "ORBoost-LR", learner: "orboost", cost: Cost::classification, params: &[] },
    Preset { name: "kernel-ranking", known_as: "kernel ranking", learner: "svm", cost: Cost::classification, params: &[("C", "inf")] },
];
