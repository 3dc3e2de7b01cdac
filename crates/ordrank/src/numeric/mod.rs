//! What several learners share: arithmetic, and the linear and stump models with their solvers.

pub(crate) mod aligned;
pub(crate) mod exponential_loss;
pub(crate) mod linear;
pub(crate) mod matrix;
pub(crate) mod profiles;
pub(crate) mod real;
mod scalars;
mod solvers;
pub(crate) mod sorted_columns;
pub(crate) mod stumps;
pub(crate) mod thresholds;
pub(crate) mod vectors;

pub(crate) use scalars::{between, sigmoid, softplus, spread};
pub(crate) use solvers::{conjugate_gradients, minimise, solve_positive_definite};
