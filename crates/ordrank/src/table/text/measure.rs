//! Reading a column as numbers or as dates, and what to tell the user about it.

use super::date_column::Dates;
use super::dates::{readings, spell_date};
use super::dictionary::Dictionary;
use super::number_column::Numbers;
use super::times::elapsed_seconds;
use super::{Conventions, Decimal, Marks, Notation, is_gap, is_missing, is_number};
use crate::spelling::spell_number;
use crate::table::Kind;
use crate::{Error, Message};

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unread {
    /// It is not of the column's kind.
    Word,
    /// It has two values, and nothing so far tells which is meant.
    Ambiguous,
}

/// Reads the cells of one column, and learns its conventions as it goes.
#[derive(Clone, Debug)]
pub(super) struct Measure {
    reader: Reader,
    /// The first spelling that counts as missing only because it stands among values.
    gap: Option<String>,
}

#[derive(Clone, Debug)]
enum Reader {
    Numbers(Numbers),
    Dates(Dates),
}

impl Measure {
    /// A reader of dates for [`Kind::Date`] and otherwise of numbers, for a column that has `cells` so far.
    pub(super) fn new(kind: &Kind, cells: &Dictionary, conventions: &Conventions, trained: &Notation) -> Self {
        let reader = match kind {
            Kind::Date => Reader::Dates(Dates::new(cells.iter(), conventions, trained)),
            _ => Reader::Numbers(Numbers::new(cells.iter(), conventions, trained)),
        };
        Self { reader, gap: None }
    }

    pub(super) fn kind(&self) -> Kind {
        match self.reader {
            Reader::Numbers(_) => Kind::Number,
            Reader::Dates(_) => Kind::Date,
        }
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

    #[inline]
    pub(super) fn numbers_mut(&mut self) -> Option<&mut Numbers> {
        if let Reader::Numbers(numbers) = &mut self.reader { Some(numbers) } else { None }
    }

    pub(super) fn add_marks(&self, name: &str, marks: &mut Marks) {
        if let Some(cell) = self.numbers().and_then(Numbers::assumed_point) {
            marks.assumed_point.get_or_insert_with(|| (name.to_owned(), cell.to_owned()));
        }
        if self.notation().decimal == Some(Decimal::Comma) {
            marks.with_comma.get_or_insert_with(|| name.to_owned());
        }
    }

    /// The value of a cell, or NaN for a missing one.
    #[inline]
    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let value = match &mut self.reader {
            Reader::Numbers(numbers) => numbers.read(cell),
            Reader::Dates(dates) => dates.read(cell),
        };
        value.or_else(|unread| if self.accepts_gap(cell) { Ok(f64::NAN) } else { Err(unread) })
    }

    fn accepts_gap(&mut self, cell: &str) -> bool {
        if is_missing(cell) {
            return true;
        }
        is_gap(cell) && !self.gap.get_or_insert_with(|| cell.trim().to_owned()).is_empty()
    }

    pub(super) fn spell(&self, value: f64) -> String {
        if self.kind() == Kind::Date { spell_date(value) } else { spell_number(value) }
    }

    /// What a reader could not take for granted, such as `"$1,200" is 1200`.
    pub(super) fn remark(&self, name: &str) -> Option<String> {
        let (Reader::Numbers(Numbers { example, .. }) | Reader::Dates(Dates { example, .. })) = &self.reader;
        let value = example.iter().map(|(cell, value)| format!("{} is {}", quoted(cell), self.spell(*value)));
        let mut remarks: Vec<String> =
            value.chain(self.gap.iter().map(|cell| format!("{cell:?} is missing"))).collect();
        if self.numbers().is_some_and(Numbers::lacks_percent_sign) {
            remarks.push("it had percent signs in training, so a bare 0.05 is 5% and a bare 5 is 500%".to_owned());
        }
        if matches!(&self.reader, Reader::Dates(dates) if dates.has_future_year) {
            remarks.push("if that is the wrong century, its years need four digits".to_owned());
        }
        (!remarks.is_empty())
            .then(|| format!("column {name:?} is read as {}: {}", self.plural(), remarks.join(", and ")))
    }

    pub(super) fn plural(&self) -> &'static str {
        if self.kind() == Kind::Date { "dates" } else { "numbers" }
    }

    /// The error for a cell that cannot be read. `may_be_categories` if the kind of the column is still open.
    pub(super) fn refusal(
        &self,
        name: &str,
        stray: &Stray<'_>,
        conventions: &Conventions,
        may_be_categories: bool,
    ) -> Error {
        let (cell, is_date) = (quoted(stray.cell), self.kind() == Kind::Date);
        if stray.unread == Unread::Ambiguous {
            let found = Message::new(format!("column {name:?} has {cell} at ")).row(stray.row);
            return Error::input(found.then(self.doubt(stray.cell, conventions)));
        }
        if let Some(unit) = self.numbers().and_then(|numbers| numbers.unit_missed_by(stray.cell)) {
            let found =
                Message::new(format!("column {name:?} was in {} in training, but has {cell} at ", quoted(unit)));
            return Error::input(found.row(stray.row).text("; convert it to that unit"));
        }
        let found = Message::new(format!("column {name:?} holds {}, but has {cell} at ", self.plural())).row(stray.row);
        let is_unlike = if is_date { super::is_date(stray.cell) } else { is_number(stray.cell) };
        let found = found.text(if is_unlike { ", which is not written like the others" } else { "" });
        let needs_order = is_unlike && is_date && readings(stray.cell).is_some_and(|[day, month]| day != month);
        let found = match conventions.has_settings {
            true if needs_order => found.text("; correct it, or if all are in its order use ").setting("date_order"),
            true if !is_unlike => found.text("; correct it, or declare it with ").setting("missing"),
            _ => found.text("; correct it, or mark it as missing"),
        };
        Error::input(if may_be_categories {
            found.text(", or read the column with ").setting_to("categorical", [name])
        } else {
            found
        })
    }

    /// Why a cell has two values, and what settles it.
    fn doubt(&self, cell: &str, conventions: &Conventions) -> Message {
        let (doubt, plain, setting, [one, other]) = match self.kind() {
            Kind::Date if elapsed_seconds(cell.trim()).is_some() => {
                return Message::new(
                    ", and only some of its times have seconds, so that 59:00 may be hours or minutes; write them all as 0:59:00",
                );
            }
            Kind::Date => (
                "the day or the month may come first",
                "write dates as 2024-01-31",
                "date_order",
                ["day-first", "month-first"],
            ),
            _ => {
                ("the mark may set off decimals or thousands", "write numbers as 1234.5", "decimal", ["comma", "point"])
            }
        };
        let doubt = Message::new(format!(", where {doubt}; "));
        if conventions.has_settings {
            doubt.text("say which with ").setting_to(setting, [one]).text(" or ").setting_to(setting, [other])
        } else {
            doubt.text(plain)
        }
    }
}

/// The first cell of a column that cannot be read.
pub(super) struct Stray<'a> {
    pub(super) row: usize,
    pub(super) cell: &'a str,
    pub(super) unread: Unread,
}

/// A cell in quotes, without control characters and cut to a length that fits a message.
pub(super) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
