//! What the text of a cell means, and what kind of column a run of cells makes.

mod builder;
mod conventions;
mod date_column;
mod dates;
mod dictionary;
mod free_text;
mod measure;
mod missing;
mod number_column;
mod numbers;
mod spellings;
mod times;
mod units;
mod verdict;
mod words;
mod zones;

pub use builder::ColumnBuilder;
pub(crate) use conventions::check_marks;
pub use conventions::{Conventions, Role};
pub(crate) use dates::is_date;
pub use missing::missing_codes;
pub(crate) use numbers::{decimal_of_column, is_number, with_decimal_point};
pub(crate) use times::{EPOCH, SECONDS_A_DAY, spell_elapsed, spell_moment};
pub(crate) use units::is_unit;
pub(crate) use words::is_placeholder;
pub(crate) use zones::Zone;
pub use zones::is_time_zone;
