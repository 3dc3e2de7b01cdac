//! The options that say how a file is written.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use ordrank::{Clock, DateOrder, Decimal, Percent};
use ordrank_input::cells::is_time_zone;
use ordrank_input::{Dialect, Format};

use super::lists::List;

/// The words of an option, each with its aliases after it, and their meanings.
type Choices<T> = &'static [(&'static str, T)];

const FORMATS: Choices<Format> = &[
    ("csv tsv", Format::Delimited),
    ("xlsx", Format::Workbook),
    ("xls", Format::Workbook),
    ("ods", Format::Workbook),
    ("parquet", Format::Parquet),
    ("jsonl ndjson", Format::JsonLines),
    ("stata dta", Format::Stata),
    ("spss sav zsav", Format::Spss),
    ("libsvm svmlight", Format::Libsvm),
    ("arff", Format::Arff),
];
const MARKS: Choices<Decimal> = &[("point .", Decimal::Point), ("comma ,", Decimal::Comma)];
const DATE_ORDERS: Choices<DateOrder> =
    &[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst), ("year-first", DateOrder::YearFirst)];
const PERCENTS: Choices<Percent> = &[("whole", Percent::Whole), ("fraction", Percent::Fraction)];
const CLOCKS: Choices<Clock> = &[("hours", Clock::Hours), ("minutes", Clock::Minutes)];

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading files")]
pub struct Reading {
    /// The format of the data, if it is not told by its content
    #[arg(long, value_name = "FORMAT", value_parser = one_of(FORMATS))]
    input_format: Option<Format>,

    /// What stands between cells, such as ';', tab or space
    #[arg(long, value_name = "TEXT", value_parser = delimiter)]
    delimiter: Option<String>,

    /// The encoding of text that is not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = one_of(MARKS))]
    decimal: Option<Decimal>,

    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = one_of(DATE_ORDERS))]
    date_order: Option<DateOrder>,

    /// What 85% is where other numbers lack the sign: 85 (whole) or 0.85 (fraction)
    #[arg(long, value_name = "AS", value_parser = one_of(PERCENTS))]
    percent: Option<Percent>,

    /// What comes first in a time of two parts, such as 45:00
    #[arg(long, value_name = "UNIT", value_parser = one_of(CLOCKS))]
    clock: Option<Clock>,

    /// The zone of the times that name none, such as Europe/Paris or UTC
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    time_zone: Option<String>,

    /// The first of the hundred years that two digits stand for, such as 1930
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(u16).range(1000..=2900))]
    years_from: Option<u16>,

    /// The first row is data; the columns are named column1, column2 and so on
    #[arg(long)]
    no_header: bool,

    /// The number of lines above the header; 0 makes the first line the header
    #[arg(long, value_name = "N")]
    skip_rows: Option<u64>,

    /// The number of rows that the header takes; the first has the names
    #[arg(long, value_name = "N", conflicts_with = "no_header", value_parser = clap::value_parser!(u8).range(1..))]
    header_rows: Option<u8>,

    /// More spellings of a missing value, such as -99,refused; the model remembers them
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    missing: Option<List>,

    /// Quotation marks are ordinary characters
    #[arg(long)]
    no_quotes: bool,

    /// The sheet of a workbook, by name or counted from 1
    #[arg(long, value_name = "SHEET")]
    sheet: Option<String>,

    /// The index of the first feature in a LIBSVM file: 0 or 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=1))]
    first_index: Option<u8>,
}

impl Reading {
    /// Only the encoding, for a file beside the data that has a layout of its own.
    pub fn of_text(&self) -> Self {
        Self { encoding: self.encoding.clone(), ..Self::default() }
    }

    pub fn dialect(&self) -> Dialect {
        Dialect {
            format: self.input_format,
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            decimal: self.decimal,
            date_order: self.date_order,
            percent: self.percent,
            clock: self.clock,
            time_zone: self.time_zone.clone(),
            years_from: self.years_from,
            no_header: self.no_header,
            skip_rows: self.skip_rows,
            header_rows: self.header_rows,
            missing: self
                .missing
                .iter()
                .flat_map(|list| &list.items)
                .filter(|code| !code.is_empty())
                .cloned()
                .collect(),
            no_quotes: self.no_quotes,
            sheet: self.sheet.clone(),
            first_index: self.first_index,
        }
    }
}

fn one_of<T: Copy + Send + Sync + 'static>(choices: Choices<T>) -> impl TypedValueParser<Value = T> {
    let words = |(words, _): &(&'static str, T)| {
        PossibleValue::new(words.split(' ').next().unwrap_or_default()).aliases(words.split(' ').skip(1))
    };
    PossibleValuesParser::new(choices.iter().map(words)).try_map(|typed| {
        choices.iter().find(|(words, _)| words.split(' ').any(|word| word == typed)).map(|choice| choice.1).ok_or("")
    })
}

fn time_zone(name: &str) -> Result<String, &'static str> {
    is_time_zone(name)
        .then(|| name.to_owned())
        .ok_or("it must be UTC or a place of the zone database, such as Europe/Paris")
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
