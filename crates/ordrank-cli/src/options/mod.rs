//! Options that several commands take, and the one place where each becomes a value of the engine.

pub mod cost;
pub mod frequencies;
pub mod lists;
pub mod policy;
mod reading;
pub mod report;
pub mod training;

pub use reading::Reading;
