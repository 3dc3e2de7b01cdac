//! Arithmetic that several learners share.

mod basics;
pub(crate) mod linear;
pub(crate) mod thresholds;

pub(crate) use basics::{sigmoid, softplus, solve_positive_definite, spread};
