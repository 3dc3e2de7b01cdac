//! From Parquet's stored types to numbers, dates and text.

use std::borrow::Cow;

use jiff::SignedDuration;
use ordrank::{Error, Kind, Result, TimeStyle};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use super::period::Frequency;
use crate::formats::unwind;
use crate::limits;
use crate::sink::Sink;

pub(super) const PARQUET: &str = "Parquet file";

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    unwind::damaged(PARQUET, cause)
}

/// What the stored values of a column stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Boolean,
    Number,
    Unsigned,
    Half,
    /// A whole number with so many decimal places.
    Decimal(i32),
    /// So many ticks make a day.
    Duration(f64),
    Day,
    /// A time in ticks of so many nanoseconds.
    Time(i128, Option<TimeStyle>),
    Period(Frequency),
    Text,
    Uuid,
    /// A list, a struct or another thing that is not one value.
    Nested,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let time = |unit: &TimeUnit, style: TimeStyle| match unit {
            TimeUnit::MILLIS => Self::Time(1_000_000, Some(style)),
            TimeUnit::MICROS => Self::Time(1_000, Some(style)),
            TimeUnit::NANOS => Self::Time(1, Some(style)),
        };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            _ if column.max_rep_level() > 0 || column.path().parts().len() > 1 => Self::Nested,
            (Some(LogicalType::Timestamp(moment)), ..) if moment.is_adjusted_to_u_t_c => {
                time(&moment.unit, TimeStyle::Zoned)
            }
            (Some(LogicalType::Timestamp(moment)), ..) => time(&moment.unit, TimeStyle::Local),
            (Some(LogicalType::Time(clock)), ..) => time(&clock.unit, TimeStyle::Lone),
            // A column of nothing but nulls.
            (Some(LogicalType::Unknown), ..) => Self::Text,
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (_, DECIMAL, _) => Self::Decimal(column.type_scale()),
            (_, DATE, _) => Self::Day,
            (_, TIME_MILLIS, _) => time(&TimeUnit::MILLIS, TimeStyle::Lone),
            (_, TIME_MICROS, _) => time(&TimeUnit::MICROS, TimeStyle::Lone),
            // The older types do not tell whether they are in UTC.
            (_, TIMESTAMP_MILLIS, _) => Self::Time(1_000_000, None),
            (_, TIMESTAMP_MICROS, _) | (.., Type::INT96) => Self::Time(1_000, None),
            (_, UINT_32 | UINT_64, _) => Self::Unsigned,
            (.., Type::BOOLEAN) => Self::Boolean,
            (.., Type::BYTE_ARRAY) => Self::Text,
            (.., Type::FIXED_LEN_BYTE_ARRAY) => Self::Nested,
            _ => Self::Number,
        }
    }

    /// The kind of column, unless it has to be inferred.
    pub(super) fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean => Some(Kind::Boolean),
            Self::Day | Self::Time(..) | Self::Period(_) => Some(Kind::Date),
            Self::Number | Self::Unsigned | Self::Half | Self::Decimal(_) | Self::Duration(_) => Some(Kind::Number),
            Self::Text | Self::Uuid | Self::Nested => None,
        }
    }

    #[inline]
    fn push_integer(self, sink: &mut Sink, value: i128) -> Result<()> {
        let beyond = || damaged("a date lies beyond the calendar");
        match self {
            Self::Decimal(places) => {
                // By way of its digits, so that it is rounded once.
                let digits = decimal(
                    value,
                    usize::try_from(places)
                        .ok()
                        .filter(|&places| places < 100)
                        .ok_or_else(|| damaged("a decimal is too long"))?,
                );
                sink.value(digits.parse().map_err(damaged)?, || digits);
            }
            Self::Duration(ticks_a_day) => sink.number(value as f64 / ticks_a_day),
            Self::Day => sink.day(value as i64),
            Self::Time(tick, style) => {
                sink.date(SignedDuration::try_from_nanos_i128(value * tick).ok_or_else(beyond)?, style)
            }
            Self::Period(frequency) => frequency.push(sink, value).ok_or_else(beyond)?,
            // An identifier keeps all its digits.
            _ => sink.value(value as f64, || value.to_string()),
        }
        Ok(())
    }

    fn push_bytes(self, sink: &mut Sink, bytes: &[u8]) -> Result<()> {
        match (self, bytes) {
            _ if bytes.len() > limits::CELL_BYTES => return Err(limits::too_large_a_text()),
            (Self::Half, &[low, high]) => sink.number(half::f16::from_le_bytes([low, high]).into()),
            (Self::Decimal(_), [first, rest @ ..]) => {
                let signed = rest.iter().try_fold(i128::from(first.cast_signed()), |sum, &byte| {
                    Some(sum.checked_mul(256)? + i128::from(byte))
                });
                let too_long =
                    || Error::input("a decimal has more than 38 digits; write its column as text or as floats");
                self.push_integer(sink, signed.ok_or_else(too_long)?)?;
            }
            (Self::Uuid, _) => sink.text(&uuid(bytes)),
            // Bytes that are no text must stay apart, as a hash in binary does.
            _ => sink.text(
                &str::from_utf8(bytes).map_or_else(|_| Cow::Owned(bytes.escape_ascii().to_string()), Cow::Borrowed),
            ),
        }
        Ok(())
    }
}

fn decimal(value: i128, places: usize) -> String {
    let mut digits = format!("{}{:02$}", if value < 0 { "-" } else { "" }, value.unsigned_abs(), places + 1);
    if places > 0 {
        digits.insert(digits.len() - places, '.');
    }
    digits
}

fn uuid(bytes: &[u8]) -> String {
    bytes
        .iter()
        .enumerate()
        .map(|(at, byte)| format!("{}{byte:02x}", if [4, 6, 8, 10].contains(&at) { "-" } else { "" }))
        .collect()
}

/// Moves the next `rows` values of a column to `sink`. `count_text` hears the length of each text, and may refuse it.
pub(super) fn pour(
    reader: &mut ColumnReader,
    meaning: Meaning,
    rows: usize,
    sink: &mut Sink,
    mut count_text: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let is_unsigned = meaning == Meaning::Unsigned;
    let mut bytes =
        |sink: &mut Sink, bytes: &[u8]| count_text(bytes.len()).and_then(|()| meaning.push_bytes(sink, bytes));
    match reader {
        ColumnReader::BoolColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            sink.text(if value { "true" } else { "false" });
            Ok(())
        }),
        ColumnReader::Int32ColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            meaning.push_integer(sink, if is_unsigned { value.cast_unsigned().into() } else { value.into() })
        }),
        ColumnReader::Int64ColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            meaning.push_integer(sink, if is_unsigned { value.cast_unsigned().into() } else { value.into() })
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| meaning.push_integer(sink, value.to_micros().into()))
        }
        ColumnReader::FloatColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            sink.value(value.into(), || value.to_string());
            Ok(())
        }),
        ColumnReader::DoubleColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            sink.number(value);
            Ok(())
        }),
        ColumnReader::ByteArrayColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| bytes(sink, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| bytes(sink, value.data()))
        }
    }
}

fn each<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    sink: &mut Sink,
    mut push: impl FnMut(&mut Sink, &T::T) -> Result<()>,
) -> Result<()> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (read, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values).map_err(damaged)?;
    if read != rows {
        return Err(damaged("a column is cut short"));
    }
    let mut values = values.iter();
    for row in 0..rows {
        // A column that cannot have nulls has no levels.
        match if levels.get(row) == Some(&0) { None } else { values.next() } {
            Some(value) => push(sink, value)?,
            None => sink.text(""),
        }
    }
    Ok(())
}
