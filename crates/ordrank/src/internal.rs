//! What the command and the Python package share with the engine. None of this is promised to stay.

pub use crate::format::{WholeFile, model_checksum};
pub use crate::learners::{DEFAULT_LEARNER, learners};
pub use crate::message::{counted, listing, suggestion};
pub use crate::metrics::{Case, Observation, Tally};
pub use crate::model::{About, Section};
pub use crate::params::{Domain, Parameter};
pub use crate::record::{MarginCurve, RankWeights, Record, Tried};
pub use crate::reduction::is_consistent;
pub use crate::scale::{MAX_RANKS, even_step};
pub use crate::spelling::{fold, is_control, parse_number, spell_date, spell_number};
pub use crate::table::{
    Aligned, Clock, ColumnNames, DateOrder, Decimal, Field, Gaps, Kind, MAX_COLUMNS, MissingCodes, NO_LEVEL, Notation,
    Percent, Schema, TimeStyle, is_missing,
};
pub use crate::training::memory::is_available;
pub use crate::training::{Estimate, Outcome, PRESETS, Preset, outside};
pub use crate::validation::HeldOutRow;
