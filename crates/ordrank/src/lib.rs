//! Ordinal regression: predicts ordered labels (stars, grades, stages) at the lowest cost of being wrong.
//!
//! A ranker is a reduction, a cost and a binary classifier. Each example becomes K−1 weighted questions, "is it above
//! rank k?". One classifier answers them all, and the rank is the number of yeses.
//!
//! ```
//! use ordrank::{Column, Context, Cost, Dataset, Scale, Table, Trainer};
//!
//! let table = Table::new([Column::numbers("degrees", [2.0, 5.0, 9.0, 15.0, 18.0, 21.0, 27.0, 30.0, 34.0])])?;
//! let feel = Column::categories("feel", ["cold", "cold", "cold", "mild", "mild", "mild", "hot", "hot", "hot"]);
//! let data = Dataset::new(table, feel, Some(Scale::new(["cold", "mild", "hot"])?))?;
//!
//! let cx = Context::default();
//! let ranker = Trainer::new("logistic")?.cost(Cost::squared()).folds(3).fit(&data, &cx)?;
//!
//! let new = Table::new([Column::numbers("degrees", [0.0, 18.0, 40.0])])?;
//! assert_eq!(ranker.predict(&new, &cx)?.labels(), ["cold", "mild", "hot"]);
//! # Ok::<(), ordrank::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | hold the data | [`Column`], [`Table`], [`Scale`], [`Dataset`] |
//! | train | [`Trainer`], [`Cost`], [`Context`] |
//! | predict, judge, explain, save | [`Ranker`], [`Predictions`], [`Metrics`], [`Explanation`] |
//! | learn more rows, recommend | [`Updater`], [`Shortlist`] |
//! | decide for kappa, a recall or every rank | [`Policy`], [`Predictions::following`] |
//! | look inside a model | [`Schema`], [`Record`], [`Section`], [`Inference`] |
//! | list the learners | [`learners()`], [`PRESETS`], [`Parameter`] |
//! | plug in a binary classifier | [`Learner`], [`Classifier`], [`Extended`], [`Features`], [`Encoder`] |

mod context;
mod cost;
mod dataset;
mod error;
mod evaluation;
mod explain;
mod export;
mod extended;
mod format;
mod inference;
mod learners;
mod message;
mod metrics;
mod model;
mod numeric;
mod onnx;
mod params;
mod policy;
mod predictions;
mod ranker;
mod recommendation;
mod record;
mod reduction;
mod scale;
mod section;
mod spelling;
mod table;
mod training;
mod transform;
mod updating;
mod validation;

pub use context::Context;
pub use cost::Cost;
pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result};
pub use evaluation::Evaluator;
pub use explain::Explanation;
pub use explain::features::Words;
pub use extended::Extended;
pub use format::WholeFile;
pub use inference::{Coefficient, Hypothesis, Inference, MarginalEffect, Span};
pub use learners::{DEFAULT_LEARNER, learners};
pub use message::Message;
pub use metrics::{Case, Coverage, Difference, IntervalMetrics, Metrics, Observation, RankMetrics, Tally};
pub use model::{About, Classifier, Learner, Section};
pub use params::{Domain, Parameter};
pub use policy::Policy;
pub use predictions::Predictions;
pub use ranker::Ranker;
pub use recommendation::Shortlist;
pub use record::{MarginCurve, RankWeights, Record, Tried};
pub use reduction::{Question, Rule, is_consistent};
pub use scale::{MAX_RANKS, Scale, even_step};
pub use table::{
    Aligned, Clock, Column, ColumnNames, DateOrder, Decimal, Features, Field, InputNotes, Kind, MAX_COLUMNS,
    MissingCodes, NO_LEVEL, Notation, Percent, Ranges, Row, Schema, Table, TimeStyle,
};
pub use training::memory::has_memory_for;
pub use training::{Estimate, Outcome, PRESETS, Preset, Trainer, outside};
pub use transform::Encoder;
pub use updating::{Update, Updater};
pub use validation::HeldOutRow;

// Only the test of damaged files forges a checksum.
#[doc(hidden)]
pub use format::model_checksum;

/// How the engine compares and spells text, for programs that must agree with it.
pub mod text {
    pub use crate::message::{counted, listing, suggestion};
    pub use crate::spelling::{fold, is_control, parse_number, spell_date, spell_number};
    pub use crate::table::is_missing;
}
