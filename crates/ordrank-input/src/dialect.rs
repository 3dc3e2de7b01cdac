//! The options that say how a file is written.

use ordrank::{Clock, DateOrder, Decimal, Percent};

use crate::cells::Conventions;

/// How a file is written, where that should not be detected.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// The format of the data.
    pub format: Option<Format>,
    /// What stands between cells. A space stands for any run of spaces.
    pub delimiter: Option<String>,
    /// The encoding of text without a byte-order mark, if it is not UTF-8.
    pub encoding: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// How to read a date such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// What a number without the sign means beside percentages.
    pub percent: Option<Percent>,
    /// What comes first in a time of two parts.
    pub clock: Option<Clock>,
    /// The zone of the times that name none, such as `Europe/Paris`.
    pub time_zone: Option<String>,
    /// The first of the hundred years that two digits stand for.
    pub years_from: Option<u16>,
    /// Whether the first row is data.
    pub no_header: bool,
    /// The number of lines above the header.
    pub skip_rows: Option<u64>,
    /// The number of rows that the header takes.
    pub header_rows: Option<u8>,
    /// More spellings of a missing value.
    pub missing: Vec<String>,
    /// Whether quotation marks are ordinary characters.
    pub no_quotes: bool,
    /// The sheet of a workbook, by name or counted from 1.
    pub sheet: Option<String>,
    /// The index of the first feature in a LIBSVM file.
    pub first_index: Option<u8>,
}

/// A format of data files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with any delimiter.
    Delimited,
    /// An xlsx, xls or ods workbook.
    Workbook,
    /// Apache Parquet: a file, or a folder of parts.
    Parquet,
    /// One JSON object on each line.
    JsonLines,
    /// Stata's dta.
    Stata,
    /// SPSS's sav and zsav.
    Spss,
    /// Sparse lines of `label index:value …`.
    Libsvm,
    /// Weka's format, dense or sparse.
    Arff,
}

impl Dialect {
    pub(crate) fn conventions(&self, likely_decimal: Option<Decimal>) -> Conventions {
        let Self { decimal, date_order, percent, clock, years_from, .. } = *self;
        let time_zone = self.time_zone.clone();
        Conventions {
            decimal,
            likely_decimal,
            date_order,
            percent,
            clock,
            time_zone,
            years_from,
            has_settings: true,
            ..Conventions::default()
        }
    }
}
