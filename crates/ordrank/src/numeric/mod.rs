//! Arithmetic that several parts share.

pub(crate) mod aligned;
pub(crate) mod envelope;
pub(crate) mod link;
pub(crate) mod matrix;
pub(crate) mod quadrature;
pub(crate) mod questions;
pub(crate) mod real;
mod scalars;
mod solvers;
pub(crate) mod thresholds;
pub(crate) mod vectors;

pub(crate) use scalars::{between, sigmoid, softplus, sort_key, spread};
pub(crate) use solvers::{conjugate_gradients, minimise, solve_positive_definite};
