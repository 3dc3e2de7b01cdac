//! The options that say how a file is written.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ordrank::internal::text::{Conventions, DateOrder, Decimal, DeclaredGaps};

/// How a file is written, where that should not be detected.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files (all detected by default)", about = None, long_about = None)]
pub struct Dialect {
    /// The format of the data
    #[arg(long, value_name = "FORMAT")]
    pub input_format: Option<Format>,

    /// What stands between cells, such as ';', tab or space
    #[arg(long, value_name = "TEXT", value_parser = delimiter)]
    pub delimiter: Option<String>,

    /// The text encoding, such as utf-8, utf-16 or windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = decimal())]
    pub decimal: Option<Decimal>,

    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = date_order())]
    pub date_order: Option<DateOrder>,

    /// The first row is data; the columns are named column1, column2 and so on
    #[arg(long)]
    pub no_header: bool,

    /// The number of lines above the header; 0 makes the first line the header
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<u64>,

    /// The number of rows that the header takes; the first has the names
    #[arg(long, value_name = "N", conflicts_with = "no_header", value_parser = clap::value_parser!(u8).range(1..))]
    pub header_rows: Option<u8>,

    /// More spellings of a missing value, such as -99,refused; the model remembers them
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = missing)]
    pub missing: Option<DeclaredGaps>,

    /// Quotation marks are ordinary characters
    #[arg(long)]
    pub no_quotes: bool,

    /// The sheet of a workbook, by name or counted from 1
    #[arg(long, value_name = "SHEET")]
    pub sheet: Option<String>,

    /// The index of the first feature in a LIBSVM file: 0 or 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=1))]
    pub first_index: Option<u8>,
}

/// A format of data files.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with any delimiter
    #[value(alias = "tsv")]
    Csv,
    /// An Excel workbook
    Xlsx,
    /// An Excel workbook in the format before 2007
    Xls,
    /// An OpenDocument spreadsheet
    Ods,
    /// Apache Parquet
    Parquet,
    /// Sparse lines of `label index:value …`
    #[value(alias = "svmlight")]
    Libsvm,
    /// Weka's format, dense or sparse
    Arff,
}

impl Dialect {
    pub(crate) fn conventions(&self, likely_decimal: Option<Decimal>) -> Conventions {
        Conventions {
            decimal: self.decimal,
            likely_decimal,
            is_decimal_assumed: false,
            doubts_points: false,
            date_order: self.date_order,
            has_settings: true,
        }
    }
}

fn delimiter(text: &str) -> Result<String, &'static str> {
    match text {
        "tab" | "\\t" => Ok("\t".to_owned()),
        "space" => Ok(" ".to_owned()),
        "comma" => Ok(",".to_owned()),
        "semicolon" => Ok(";".to_owned()),
        _ if text.is_empty() || text.contains(['"', '\n', '\r']) => Err("it cannot be empty, a quote or a line end"),
        _ => Ok(text.to_owned()),
    }
}

fn missing(list: &str) -> Result<DeclaredGaps, &'static str> {
    let record = crate::delimited::comma_separated(list).ok_or("it must be one line of CSV")?;
    Ok(DeclaredGaps::default().with(record.filled()))
}

fn decimal() -> impl TypedValueParser<Value = Decimal> {
    let marks =
        [("point", "."), ("comma", ",")].map(|(name, mark)| clap::builder::PossibleValue::new(name).alias(mark));
    PossibleValuesParser::new(marks)
        .map(|mark| if matches!(&*mark, "point" | ".") { Decimal::Point } else { Decimal::Comma })
}

fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(["day-first", "month-first", "year-first"]).map(|order| match &*order {
        "day-first" => DateOrder::DayFirst,
        "month-first" => DateOrder::MonthFirst,
        _ => DateOrder::YearFirst,
    })
}
