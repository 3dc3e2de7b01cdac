//! Predicts ordered labels at the lowest cost of being wrong.

mod context;
mod cost;
mod dataset;
mod error;
mod format;
#[doc(hidden)]
pub mod internal;
mod learner;
mod learners;
mod message;
mod metrics;
mod numeric;
mod params;
mod predictions;
mod ranker;
mod reduction;
mod scale;
mod table;
mod targets;
mod training;
mod validation;

pub use context::Context;
pub use cost::Cost;
pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result};
pub use learner::{Classifier, Learner};
pub use message::Message;
pub use metrics::Metrics;
pub use predictions::Predictions;
pub use ranker::Ranker;
pub use reduction::{Extended, Question, Rule};
pub use scale::Scale;
pub use table::{Column, Encoder, Features, Row, Table};
pub use training::Trainer;
