//! Decides the kind of a column for training, once all its cells are in.

use std::collections::HashSet;

use super::{ColumnBuilder, Store, Wanted};
use crate::message::counted;
use crate::table::text::measure::{Measure, Unread, quoted};
use crate::table::text::verdict::{Census, Verdict, reason_to_leave_out, unknown_spelling};
use crate::table::text::words::are_booleans;
use crate::table::text::{Notation, is_missing};
use crate::table::{Field, Kind, Values};
use crate::{Column, Context, Error, Message, Result};

impl ColumnBuilder {
    /// The column for training, or `None` if it is left out, with a note.
    pub fn finish(&mut self, cx: &Context) -> Result<Option<Column>> {
        if self.declared_missing > 0 {
            let found = format!("column {:?} loses {} to ", self.name, counted(self.declared_missing, "value"));
            cx.note(Message::new(found).setting("missing").text(", which holds for every column"));
        }
        let Wanted::Any { may_leave_out } = self.wanted else { return self.take(cx).map(Some) };
        if let Some(column) = self.take_few_numbers() {
            return Ok(Some(column));
        }
        let mixed = match self.judge() {
            Some((Verdict::Values, _)) => return self.take(cx).map(Some),
            Some((Verdict::Mixed, note)) => note,
            _ => None,
        };
        self.keep_codes();
        let mixed = mixed.or_else(|| unknown_spelling(&self.spellings).map(Message::new));
        let reason = reason_to_leave_out(&self.spellings, &self.counts());
        if let Some(reason) = reason.filter(|_| may_leave_out) {
            if let Some(mixed) = mixed {
                let found = Message::new(format!("column {:?} has ", self.name)).then(mixed);
                let way_out = "; correct it, leave the column out, or read it with ";
                return Err(Error::input(found.text(way_out).setting_to("categorical", [&self.name])));
            }
            let note = Message::new(format!("column {:?} {reason}, and is left out", self.name));
            let is_empty = self.spellings.iter().all(is_missing);
            cx.note(if is_empty {
                note
            } else {
                note.text("; to keep it, use ").setting_to("categorical", [&self.name])
            });
            return Ok(None);
        }
        if let Some(mixed) = mixed {
            cx.note(Message::new(format!("column {:?} is read as categories, for it has ", self.name)).then(mixed));
        }
        self.wanted = if self.spellings.iter().all(is_missing) {
            Wanted::Values(Kind::Number)
        } else if are_booleans(self.spellings.iter()) {
            Wanted::Booleans
        } else {
            Wanted::Categories(HashSet::new())
        };
        self.take(cx).map(Some)
    }

    /// The column without a pass over its rows, if it has a few numbers that need no remark, as a rating does.
    fn take_few_numbers(&mut self) -> Option<Column> {
        let has_few = matches!(self.store, Store::Codes(_)) && self.spellings.len() <= 256;
        let (measure, readings) = has_few.then(|| self.read_as(&Kind::Number))?;
        let numbers: Vec<f64> = readings.into_iter().collect::<Result<_, _>>().ok()?;
        let is_plain = numbers.iter().any(|number| !number.is_nan()) && measure.remark(&self.name).is_none();
        let Store::Codes(codes) = &mut self.store else { return None };
        let values = Values::Few { codes: is_plain.then(|| codes.take_bytes())??, numbers };
        let notation = Notation { missing: self.trained.missing.clone(), ..measure.notation() };
        self.store = Store::Values { values: Vec::new(), measure: Box::new(measure), unread: Vec::new() };
        Some(Column { field: Field { notation, ..Field::new(&self.name, Kind::Number) }, values })
    }

    /// Whether the whole column holds values, which it then keeps, and if it is mixed, its first word and row.
    fn judge(&mut self) -> Option<(Verdict, Option<Message>)> {
        if matches!(&self.store, Store::Values { unread, .. } if unread.is_empty()) {
            return Some((Verdict::Values, None));
        }
        let counts = self.counts();
        if let Store::Values { values, measure, .. } = &self.store {
            let mut measure = Measure::clone(measure);
            let rows = values.iter().filter(|value| !value.is_nan()).count();
            let readings = self.read_spellings(&mut measure);
            return Some((
                Census::of_values(rows).with(&readings, &counts).verdict(),
                self.first_word(&measure, &readings),
            ));
        }
        for kind in [Kind::Number, Kind::Date] {
            let (measure, readings) = self.read_as(&kind);
            match Census::default().with(&readings, &counts).verdict() {
                Verdict::Words => {}
                Verdict::Mixed => return Some((Verdict::Mixed, self.first_word(&measure, &readings))),
                Verdict::Values => {
                    self.keep_values(measure, &readings);
                    return Some((Verdict::Values, None));
                }
            }
        }
        None
    }

    fn first_word(&self, measure: &Measure, readings: &[Result<f64, Unread>]) -> Option<Message> {
        let word = readings.iter().position(|reading| *reading == Err(Unread::Word))?;
        let row = match &self.store {
            Store::Codes(codes) => codes.iter().position(|code| code as usize == word)?,
            Store::Values { unread, .. } => unread.iter().find(|entry| entry.1 as usize == word)?.0,
        };
        let found = Message::new(format!("{} at ", quoted(self.spellings.get(word)))).row(row);
        Some(found.text(format!(" among its {}", measure.plural())))
    }

    /// The number of rows of each spelling.
    fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.spellings.len()];
        match &self.store {
            Store::Codes(codes) => codes.iter().for_each(|code| counts[code as usize] += 1),
            Store::Values { unread, .. } => unread.iter().for_each(|&(_, code)| counts[code as usize] += 1),
        }
        counts
    }

    /// Turns back to spellings, for a column that began with values only.
    fn keep_codes(&mut self) {
        let Store::Values { values, measure, unread } = &self.store else { return };
        let spell = |&value: &f64| if value.is_nan() { String::new() } else { measure.spell(value) };
        let mut codes: Vec<u32> = values.iter().map(|value| self.spellings.code(&spell(value))).collect();
        unread.iter().for_each(|&(row, code)| codes[row] = code);
        self.store = Store::Codes(codes.into_iter().collect());
    }
}
