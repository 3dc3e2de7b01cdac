//! Reading a column as numbers or as dates, and what to tell the user about it.

use ordrank::text::{is_missing, spell_date, spell_number};
use ordrank::{Decimal, Error, Kind, Message, Notation, TimeStyle};

use super::conventions::{Conventions, Mark, Unread, quoted};
use super::date_column::Dates;
use super::dates::{is_date, readings};
use super::dictionary::Dictionary;
use super::number_column::Numbers;
use super::numbers::is_number;
use super::words::is_placeholder;

/// Reads the cells of one column, and learns its conventions as it goes.
#[derive(Clone, Debug)]
pub(super) struct Measure {
    reader: Reader,
    /// The first spelling that counts as missing only because it stands among values.
    placeholder: Option<String>,
}

#[derive(Clone, Debug)]
enum Reader {
    Numbers(Numbers),
    Dates(Dates),
}

impl Measure {
    /// A reader of dates for [`Kind::Date`] and otherwise of numbers, for a column that has `cells` so far.
    pub(super) fn new(kind: &Kind, cells: &Dictionary, conventions: &Conventions, trained: Option<&Notation>) -> Self {
        let reader = match kind {
            Kind::Date => Reader::Dates(Dates::new(cells.iter(), conventions, trained)),
            _ => Reader::Numbers(Numbers::new(cells.iter(), conventions, trained)),
        };
        Self { reader, placeholder: None }
    }

    pub(super) fn is_date(&self) -> bool {
        matches!(self.reader, Reader::Dates(_))
    }

    /// Lets defaults decide what no cell has.
    pub(super) fn settle(&mut self) {
        match &mut self.reader {
            Reader::Numbers(numbers) => numbers.may_assume = true,
            Reader::Dates(dates) => dates.settle(),
        }
    }

    pub(super) fn notation(&self) -> Notation {
        match &self.reader {
            Reader::Numbers(numbers) => numbers.notation(),
            Reader::Dates(dates) => dates.notation(),
        }
    }

    fn numbers(&self) -> Option<&Numbers> {
        if let Reader::Numbers(numbers) = &self.reader { Some(numbers) } else { None }
    }

    pub(super) fn mark<'a>(&'a self, column: &'a str) -> Option<Mark<'a>> {
        let has_comma = self.notation().decimal == Some(Decimal::Comma);
        Some(Mark { column, assumed_point: self.numbers()?.assumed_point(), has_comma })
    }

    /// Whether a value from a format that has types holds as it is.
    #[inline]
    pub(super) fn admits(&mut self, value: f64, style: Option<TimeStyle>) -> bool {
        match &mut self.reader {
            Reader::Numbers(numbers) => numbers.admits(value),
            Reader::Dates(dates) => dates.admits(value, style),
        }
    }

    /// The value of a cell, or NaN for a missing one.
    #[inline(always)]
    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let value = match &mut self.reader {
            Reader::Numbers(numbers) => numbers.read(cell),
            Reader::Dates(dates) => dates.read(cell),
        };
        if value.is_ok() || !is_placeholder(cell) {
            return value;
        }
        if !is_missing(cell) {
            self.placeholder.get_or_insert_with(|| cell.trim().to_owned());
        }
        Ok(f64::NAN)
    }

    /// The seconds by which the last cell that was read is ahead of UTC.
    #[inline(always)]
    pub(super) fn utc_offset(&self) -> i32 {
        if let Reader::Dates(dates) = &self.reader { dates.utc_offset } else { 0 }
    }

    pub(super) fn spell(&self, value: f64) -> String {
        if self.is_date() { spell_date(value) } else { spell_number(value) }
    }

    /// What a reader could not take for granted, such as `"$1,200" is 1200`.
    pub(super) fn remark(&self, name: &str) -> Option<String> {
        let (Reader::Numbers(Numbers { example, .. }) | Reader::Dates(Dates { example, .. })) = &self.reader;
        let value = example.iter().map(|(cell, value)| format!("{} is {}", quoted(cell), self.spell(*value)));
        let remarks: Vec<String> =
            value.chain(self.placeholder.iter().map(|cell| format!("{cell:?} is missing"))).collect();
        (!remarks.is_empty())
            .then(|| format!("column {name:?} is read as {}: {}", self.plural(), remarks.join(", and ")))
    }

    pub(super) fn plural(&self) -> &'static str {
        if self.is_date() { "dates" } else { "numbers" }
    }

    /// The error for a cell that cannot be read. `may_be_categories` if the kind of the column is still open.
    pub(super) fn refusal(
        &self,
        name: &str,
        row: usize,
        cell: &str,
        unread: Unread,
        conventions: &Conventions,
        may_be_categories: bool,
    ) -> Error {
        let found = |what: &str| Message::new(format!("column {name:?} {what}has {} at ", quoted(cell))).row(row);
        if let Unread::Ambiguous(doubt) = unread {
            return Error::input(found("").then(doubt.explained(may_be_categories.then_some(name), conventions)));
        }
        if let Some(unit) = self.numbers().and_then(|numbers| numbers.unit_missed_by(cell)) {
            return Error::input(
                found(&format!("was in {unit:?} in training, but ")).text("; convert it to that unit"),
            );
        }
        let is_unlike = if self.is_date() { is_date(cell) } else { is_number(cell) };
        let found = found(&format!("holds {}, but ", self.plural()));
        let found = found.text(if is_unlike { ", which is not written like the others" } else { "" });
        let needs_order = is_unlike && self.is_date() && readings(cell).is_some_and(|[day, month]| day != month);
        let found = match conventions.has_settings {
            true if needs_order => found.text("; correct it, or if all are in its order use ").setting("date_order"),
            true if !is_unlike => found.text("; correct it, or declare it with ").setting("missing"),
            _ => found.text("; correct it, or mark it as missing"),
        };
        Error::input(match may_be_categories {
            true => found.text(", or read the column with ").setting_to("categorical", [name]),
            false => found,
        })
    }
}
