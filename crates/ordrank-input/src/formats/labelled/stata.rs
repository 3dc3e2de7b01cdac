//! Stata's dta, of any release.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_ref::LongStringRef;
use dta::stata::dta::record_reader::RecordReader;
use dta::stata::dta::release::Release;
use dta::stata::dta::value::Value;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::temporal::TemporalKind;
use jiff::civil::{Date, date};
use jiff::{SignedDuration, Span};
use ordrank::{Error, Kind, Result, TimeStyle};

use super::cases::{Cases, Cell, Opened, Variable, Visit};
use crate::cells::EPOCH;
use crate::dialect::Dialect;
use crate::formats::unwind;
use crate::header::Heading;
use crate::stream::{Rereadable, Seekable};
use crate::{limits, lines};

pub(super) const NAME: &str = "Stata file";
const STATA_EPOCH: Date = date(1960, 1, 1);

fn damaged(cause: impl std::fmt::Display) -> Error {
    unwind::damaged(NAME, cause)
}

pub(super) fn open(file: Rereadable, dialect: &Dialect) -> Result<Opened> {
    let encoding = dialect.encoding.as_deref().map(lines::encoding).transpose()?;
    let start = |checks_lengths: bool| {
        let order = Arc::new(OnceLock::new());
        let bytes = || Ok::<_, Error>(Lengths { bytes: file.bytes()?, size: file.size, order: Arc::clone(&order) });
        let header = DtaReader::new().from_reader(bytes()?).read_header();
        // Since Stata 14 the text is UTF-8, whatever the option says for other files.
        let is_unicode = header.as_ref().is_ok_and(|header| header.header().release() >= Release::V118);
        let header = match encoding.filter(|_| !is_unicode) {
            Some(encoding) => DtaReader::new().encoding(encoding).from_reader(bytes()?).read_header(),
            None => header,
        };
        let header = header.map_err(damaged)?;
        if header.header().variable_count() as usize > limits::COLUMNS {
            return Err(limits::too_many_columns());
        }
        let (rows, width) = (header.header().observation_count(), header.header().variable_count());
        if rows.saturating_mul(width.max(1).into()) > file.size {
            return Err(damaged("it is too short for its rows"));
        }
        let mut notes = header.read_schema().map_err(damaged)?;
        if checks_lengths {
            order.get_or_init(|| notes.header().byte_order());
        }
        notes.skip_to_end().and_then(|()| notes.into_record_reader()).map_err(damaged)
    };
    // The long texts and the labels come after the rows.
    let mut tail = start(true)?.seek_long_strings().map_err(damaged)?;
    let (mut texts, text_encoding) = (HashMap::new(), tail.encoding());
    while let Some(text) = tail.read_long_string().map_err(damaged)? {
        let decoded = text.data_str(text_encoding).filter(|_| text.is_text());
        texts.insert(LongStringRef::from(&text), decoded.map(|text| text.trim_end_matches('\0').to_owned()));
    }
    let (mut tail, mut sets) = (tail.into_value_label_reader().map_err(damaged)?, HashMap::new());
    while let Some(set) = tail.read_value_label_set().map_err(damaged)? {
        sets.insert(set.name().to_owned(), set);
    }
    // The library takes an early end for the last of the labels.
    if tail.header().release() >= Release::V117 {
        let (mut bytes, mut end) = (file.bytes()?, [0; 12]);
        bytes.seek(SeekFrom::End(-12)).and_then(|_| bytes.read_exact(&mut end)).map_err(damaged)?;
        if end != *b"</stata_dta>" {
            return Err(damaged("it is cut short"));
        }
    }
    let (mut variables, mut formats, mut label_bytes) = (Vec::new(), Vec::new(), 0);
    for variable in tail.schema().variables() {
        // A year is a plain number, and so are milliseconds that count leap seconds.
        let format = TemporalKind::from_format(variable.format())
            .filter(|kind| !matches!(kind, TemporalKind::Year | TemporalKind::DateTimeLeap));
        let is_text = matches!(variable.variable_type(), VariableType::FixedString(_) | VariableType::LongString);
        let kind = (!is_text).then_some(if format.is_some() { Kind::Date } else { Kind::Number });
        let entries = sets.get(variable.value_label_name()).map_or(&[][..], |set| set.entries());
        label_bytes += entries.iter().map(|entry| entry.label().len() as u64 + 8).sum::<u64>();
        limits::check_unpacked(file.size, label_bytes)?;
        let labels = entries.iter().map(|entry| (entry.value().into(), entry.label().to_owned())).collect();
        variables.push(Variable { heading: Heading::new(variable.name(), kind), labels, ..Variable::default() });
        formats.push(format);
    }
    let records = start(false)?;
    Ok((variables, Box::new(Stata { records, formats, texts, size: file.size, text_bytes: 0 })))
}

/// The library makes room for whatever length a file states, and a failed allocation aborts. Between the variables and
/// the end, the rows aside, it reads four bytes at a time only for a length, a row's number or a tag.
struct Lengths {
    bytes: Box<dyn Seekable>,
    size: u64,
    /// Set when the checks are to begin.
    order: Arc<OnceLock<ByteOrder>>,
}

impl Read for Lengths {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(order), Ok(four)) = (self.order.get(), <&mut [u8; 4]>::try_from(&mut *buffer)) else {
            return self.bytes.read(buffer);
        };
        self.bytes.read_exact(four)?;
        let length = if *order == ByteOrder::BigEndian { u32::from_be_bytes(*four) } else { u32::from_le_bytes(*four) };
        let is_sound = u64::from(length) <= self.size || [b"<cha", b"<ch>", b"</ch"].contains(&&*four);
        if is_sound { Ok(4) } else { Err(io::Error::other("a part is longer than the file")) }
    }
}

impl Seek for Lengths {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(place)
    }
}

struct Stata {
    records: RecordReader<Lengths>,
    formats: Vec<Option<TemporalKind>>,
    /// `None` for bytes that are no text.
    texts: HashMap<LongStringRef, Option<String>>,
    size: u64,
    /// A few bytes can stand for a long text any number of times.
    text_bytes: u64,
}

impl Cases for Stata {
    fn read(&mut self, columns: &[usize], rows: usize, visit: Visit<'_>) -> Result<usize> {
        for row in 0..rows {
            let Some(record) = self.records.read_lazy_record().map_err(damaged)? else { return Ok(row) };
            for (place, &column) in columns.iter().enumerate() {
                let value = record.value(column).map_err(damaged)?;
                let cell = match &value {
                    Value::Byte(number) => number.present().map(|number| Cell::Double(number.into())),
                    Value::Int(number) => number.present().map(|number| Cell::Double(number.into())),
                    Value::Long(number) => number.present().map(|number| Cell::Double(number.into())),
                    Value::Float(number) => number.present().map(Cell::Single),
                    Value::Double(number) => number.present().map(Cell::Double),
                    Value::String(text) => Some(Cell::Text(text)),
                    Value::LongStringRef(empty) if empty.variable() == 0 => None,
                    Value::LongStringRef(key) => {
                        let text = self
                            .texts
                            .get(key)
                            .and_then(Option::as_deref)
                            .ok_or_else(|| damaged("a long text is lost or binary"))?;
                        self.text_bytes += text.len().saturating_sub(limits::LONG_TEXT) as u64;
                        limits::check_unpacked(self.size, self.text_bytes)?;
                        Some(Cell::Text(text))
                    }
                };
                let cell = match cell.and_then(Cell::number).zip(self.formats[column]) {
                    Some((count, format)) => {
                        dated(count, format).ok_or_else(|| damaged("a date lies beyond the calendar"))?
                    }
                    None => cell.unwrap_or(Cell::Missing),
                };
                visit(place, cell)?;
            }
        }
        Ok(rows)
    }
}

/// The start of the span that is `count` spans after the first of 1960.
fn dated(count: f64, format: TemporalKind) -> Option<Cell<'static>> {
    let (span, whole) = (Span::new(), count.floor() as i64);
    let span = match format {
        TemporalKind::DateTime => {
            let since =
                SignedDuration::from_millis(count.round() as i64).checked_add(STATA_EPOCH.duration_since(EPOCH))?;
            return Some(Cell::Date(since, Some(TimeStyle::Local)));
        }
        // Every year has 52 weeks, the last of them longer.
        TemporalKind::Week => {
            let year = STATA_EPOCH.checked_add(span.try_years(whole.div_euclid(52)).ok()?).ok()?;
            return Some(Cell::Date(
                year.duration_since(EPOCH) + SignedDuration::from_hours(whole.rem_euclid(52) * 7 * 24),
                None,
            ));
        }
        TemporalKind::Month => span.try_months(whole),
        TemporalKind::Quarter => span.try_months(whole.checked_mul(3)?),
        TemporalKind::HalfYear => span.try_months(whole.checked_mul(6)?),
        _ => span.try_days(whole),
    };
    Some(Cell::Date(STATA_EPOCH.checked_add(span.ok()?).ok()?.duration_since(EPOCH), None))
}
