//! Held-out margins, and what they decide: parameters, the estimate of the cost, probabilities and intervals.

mod calibration;
mod cases;
mod folds;
mod intervals;
mod observations;
pub(crate) mod periods;
pub(crate) mod rounds;
mod trial;
mod units;

pub use calibration::{Calibration, HeldOut};
pub(crate) use cases::Cases;
pub(crate) use folds::{Fold, LARGE, Sides, Split};
pub(crate) use observations::Observations;
pub(crate) use trial::{Trial, cross_fit_plainly, held_out_cost, held_out_rows};
pub use units::HeldOutRow;
pub(crate) use units::Units;

use crate::{Error, Message};

/// The error for work that `folds = 0` rules out.
pub(crate) fn needs_folds(work: &str) -> Error {
    let problem =
        Message::new(format!("{work} needs held-out margins, and there are none with ")).setting_to("folds", [0]);
    Error::input(problem.text("; train with folds"))
}
