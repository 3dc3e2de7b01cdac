//! Arithmetic that several learners share.

mod basics;
pub(crate) mod exponential_loss;
pub(crate) mod linear;
pub(crate) mod profiles;
pub(crate) mod real;
pub(crate) mod sorted_columns;
pub(crate) mod stumps;
pub(crate) mod thresholds;
pub(crate) mod vectors;

pub(crate) use basics::{minimise, sigmoid, softplus, solve_positive_definite, spread};
