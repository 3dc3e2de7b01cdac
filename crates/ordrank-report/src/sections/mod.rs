//! One file for each part of the report.

pub mod bound;
pub mod calibration;
pub mod columns;
pub mod confusion;
pub mod inference;
pub mod rank_costs;
pub mod ranks;
pub mod referral;
pub mod rivals;
pub mod rows;
pub mod scores;
pub mod verdict;
