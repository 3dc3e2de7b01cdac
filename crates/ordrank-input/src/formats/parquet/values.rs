//! From Parquet's stored types to numbers, dates and text.

use ordrank::internal::Kind;
use ordrank::{Error, Result};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use crate::formats::unwind;
use crate::limits::CELL_BYTES;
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
    /// A number times this: a decimal, or a duration in days.
    Scaled(f64),
    /// Days since 1970 times this.
    Date(f64),
    Text,
    Uuid,
    /// A list, a struct or another thing that is not one value.
    Nested,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let ticks_a_day = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 86_400e3,
            TimeUnit::MICROS => 86_400e6,
            TimeUnit::NANOS => 86_400e9,
        };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            _ if column.max_rep_level() > 0 || column.path().parts().len() > 1 => Self::Nested,
            (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), ..) => Self::Date(ticks_a_day(&time.unit)),
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (_, DECIMAL, _) => Self::Scaled(10_f64.powi(column.type_scale())),
            (_, DATE, _) => Self::Date(1.0),
            (_, TIMESTAMP_MILLIS | TIME_MILLIS, _) => Self::Date(ticks_a_day(&TimeUnit::MILLIS)),
            (_, TIMESTAMP_MICROS | TIME_MICROS, _) | (.., Type::INT96) => Self::Date(ticks_a_day(&TimeUnit::MICROS)),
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
            Self::Date(_) => Some(Kind::Date),
            Self::Number | Self::Unsigned | Self::Half | Self::Scaled(_) => Some(Kind::Number),
            Self::Text | Self::Uuid | Self::Nested => None,
        }
    }

    #[inline]
    fn push_integer(self, sink: &mut Sink, value: i128) {
        match self {
            Self::Scaled(factor) => sink.number(value as f64 / factor),
            Self::Date(ticks_a_day) => {
                // By way of seconds, to get the very bits that the same moment has as text.
                let days = if ticks_a_day == 1.0 { value as f64 } else { seconds(value, ticks_a_day) / 86_400.0 };
                sink.date(days);
            }
            // An identifier keeps all its digits.
            _ => sink.value(&Kind::Number, value as f64, || value.to_string()),
        }
    }

    fn push_bytes(self, sink: &mut Sink, bytes: &[u8]) -> Result<()> {
        match (self, bytes) {
            _ if bytes.len() > CELL_BYTES => {
                return Err(Error::input(format!(
                    "a cell is over the limit of {} MiB; leave its column out",
                    CELL_BYTES >> 20
                )));
            }
            (Self::Half, &[low, high]) => sink.number(half::f16::from_le_bytes([low, high]).into()),
            (Self::Scaled(factor), [first, rest @ ..]) => {
                let signed = rest.iter().try_fold(i128::from(first.cast_signed()), |sum, &byte| {
                    Some(sum.checked_mul(256)? + i128::from(byte))
                });
                sink.number(signed.ok_or_else(|| damaged("a decimal is too long"))? as f64 / factor);
            }
            (Self::Uuid, _) => sink.text(&uuid(bytes)),
            _ => sink.text(&String::from_utf8_lossy(bytes)),
        }
        Ok(())
    }
}

fn seconds(ticks: i128, ticks_a_day: f64) -> f64 {
    let a_second = (ticks_a_day / 86_400.0) as i128;
    ticks.div_euclid(a_second) as f64 + ticks.rem_euclid(a_second) as f64 / a_second as f64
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
    let mut refusal = Ok(());
    let mut bytes = |sink: &mut Sink, bytes: &[u8]| {
        if refusal.is_ok() {
            refusal = count_text(bytes.len()).and_then(|()| meaning.push_bytes(sink, bytes));
        }
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            each(reader, rows, sink, |sink, &value| sink.text(if value { "true" } else { "false" }))
        }
        ColumnReader::Int32ColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            meaning.push_integer(sink, if is_unsigned { value.cast_unsigned().into() } else { value.into() });
        }),
        ColumnReader::Int64ColumnReader(reader) => each(reader, rows, sink, |sink, &value| {
            meaning.push_integer(sink, if is_unsigned { value.cast_unsigned().into() } else { value.into() });
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| meaning.push_integer(sink, value.to_micros().into()))
        }
        ColumnReader::FloatColumnReader(reader) => {
            each(reader, rows, sink, |sink, &value| sink.value(&Kind::Number, value.into(), || value.to_string()))
        }
        ColumnReader::DoubleColumnReader(reader) => each(reader, rows, sink, |sink, &value| sink.number(value)),
        ColumnReader::ByteArrayColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| bytes(sink, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            each(reader, rows, sink, |sink, value| bytes(sink, value.data()))
        }
    }?;
    refusal
}

fn each<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    sink: &mut Sink,
    mut push: impl FnMut(&mut Sink, &T::T),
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
            Some(value) => push(sink, value),
            None => sink.text(""),
        }
    }
    Ok(())
}
