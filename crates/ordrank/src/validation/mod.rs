//! Cross-validation: what an independent observation is, the folds, and the probabilities and intervals that they calibrate.

mod calibration;
mod cases;
mod folds;
mod observations;
pub(crate) mod progressive;
mod units;

pub(crate) use calibration::{ByRank, Calibration, HeldOut, Kappa, OUT_OF_REACH, Own, Witness};
pub(crate) use cases::Cases;
pub(crate) use folds::{Sides, Split, periods};
pub(crate) use observations::{Grouping, Observations, Timeline};
pub use units::HeldOutRow;
pub(crate) use units::Units;
