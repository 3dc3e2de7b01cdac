//! Makes a column of cells that arrive one at a time, in 4 or 8 bytes a row.

use std::collections::HashSet;
use std::mem::take;

use super::dictionary::Dictionary;
use super::measure::{Measure, Stray, Unread, quoted};
use super::verdict::{Census, FEW_VALUES, Verdict, reason_to_leave_out};
use super::words::are_booleans;
use super::{Conventions, Marks, Notation, Role, is_gap, is_missing, parse_boolean, with_decimal_point};
use crate::scale::fold;
use crate::table::{Field, Kind, NO_LEVEL};
use crate::{Column, Context, Error, Message, Result};

/// A column that is being read.
///
/// It keeps each cell as the code of its spelling, so that any kind can still be chosen, until it has seen
/// enough distinct numbers or dates to keep values instead.
#[derive(Debug)]
pub struct ColumnBuilder {
    name: String,
    wanted: Wanted,
    conventions: Conventions,
    trained: Notation,
    spellings: Dictionary,
    store: Store,
    /// The number of spellings at which to try again whether they are values.
    next_trial: usize,
    has_remarked: bool,
}

#[derive(Debug)]
enum Wanted {
    Any {
        may_leave_out: bool,
    },
    Values(Kind),
    Booleans,
    /// With the known levels, folded, that would otherwise be missing or respelt.
    Categories(HashSet<String>),
}

#[derive(Debug)]
enum Store {
    Codes(Vec<u32>),
    /// With the row and the spelling of each cell that could not be read so far.
    Values {
        values: Vec<f64>,
        measure: Box<Measure>,
        unread: Vec<(usize, u32)>,
    },
}

impl ColumnBuilder {
    /// A column for training.
    pub fn new(name: &str, role: Role, conventions: Conventions) -> Self {
        let wanted = match role {
            Role::Categorical => Wanted::Categories(HashSet::new()),
            _ => Wanted::Any { may_leave_out: role == Role::Inferred },
        };
        Self::wanting(name, wanted, conventions)
    }

    /// A column of a known kind. A known level is never read as a missing value.
    pub fn like(field: &Field, conventions: Conventions) -> Self {
        let is_at_risk = |level: &&String| is_missing(level) || level.contains([',', '.']);
        let wanted = match &field.kind {
            Kind::Category { levels } => {
                Wanted::Categories(levels.iter().filter(is_at_risk).map(|level| fold(level)).collect())
            }
            Kind::Boolean => Wanted::Booleans,
            kind => Wanted::Values(kind.clone()),
        };
        Self { trained: field.notation.clone(), ..Self::wanting(&field.name, wanted, conventions) }
    }

    fn wanting(name: &str, wanted: Wanted, conventions: Conventions) -> Self {
        let next_trial =
            if matches!(wanted, Wanted::Any { .. } | Wanted::Values(_)) { 2 * FEW_VALUES } else { usize::MAX };
        let (spellings, store) = (Dictionary::default(), Store::Codes(Vec::new()));
        Self {
            name: name.to_owned(),
            wanted,
            conventions,
            trained: Notation::default(),
            spellings,
            store,
            next_trial,
            has_remarked: false,
        }
    }

    /// Adds a cell of text.
    #[inline]
    pub fn push(&mut self, cell: &str) {
        match &mut self.store {
            Store::Values { values, measure, unread } => {
                let value = measure.read(cell).unwrap_or_else(|_| {
                    unread.push((values.len(), self.spellings.code(cell)));
                    f64::NAN
                });
                values.push(value);
            }
            Store::Codes(codes) => {
                codes.push(self.spellings.code(cell));
                if self.spellings.len() >= self.next_trial {
                    self.try_values();
                }
            }
        }
    }

    /// Adds a number or a date from a format that has types. Returns false if it must be pushed as text instead.
    #[inline]
    pub fn push_value(&mut self, kind: &Kind, value: f64) -> bool {
        if !matches!(&self.wanted, Wanted::Values(wanted) if wanted == kind) {
            return false;
        }
        if matches!(self.store, Store::Codes(_)) {
            let mut measure = Measure::new(kind, &self.spellings, &self.conventions, &self.trained);
            let readings = self.read_spellings(&mut measure);
            self.keep_values(measure, &readings);
        }
        if let Store::Values { values, .. } = &mut self.store {
            values.push(value);
        }
        true
    }

    /// The column for training, or `None` if it is left out, with a note.
    pub fn finish(&mut self, cx: &Context) -> Result<Option<Column>> {
        let Wanted::Any { may_leave_out } = self.wanted else { return self.take(cx).map(Some) };
        let mixed = match self.judge() {
            Some((Verdict::Values, _)) => return self.take(cx).map(Some),
            Some((Verdict::Mixed, note)) => note,
            _ => None,
        };
        self.keep_codes();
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

    /// The rows since the last call, as a column of the known kind. Rows in errors count from that call too.
    pub fn take(&mut self, cx: &Context) -> Result<Column> {
        if let (Wanted::Values(kind), Store::Codes(_)) = (&self.wanted, &self.store) {
            let mut measure = Measure::new(kind, &self.spellings, &self.conventions, &self.trained);
            let readings = self.read_spellings(&mut measure);
            self.keep_values(measure, &readings);
        }
        let spellings = take(&mut self.spellings);
        let (values, measure, unread) = match &mut self.store {
            Store::Values { values, measure, unread } => (values, measure, unread),
            Store::Codes(codes) => {
                let codes = take(codes);
                return self.coded(&spellings, codes);
            }
        };
        measure.settle();
        for (row, code) in take(unread) {
            let cell = spellings.get(code as usize);
            let is_open = matches!(self.wanted, Wanted::Any { .. });
            values[row] = measure.read(cell).map_err(|unread| {
                measure.refusal(&self.name, &Stray { row, cell, unread }, &self.conventions, is_open)
            })?;
        }
        if let Some(remark) = measure.remark(&self.name).filter(|_| !self.has_remarked) {
            self.has_remarked = true;
            cx.note(remark);
        }
        let mut column = Column::measured(self.name.clone(), measure.kind(), take(values));
        column.field.notation = measure.notation();
        Ok(column)
    }

    /// Adds what the rows that have been taken show of the decimal mark.
    pub fn add_marks(&self, marks: &mut Marks) {
        if let Store::Values { measure, .. } = &self.store {
            measure.add_marks(&self.name, marks);
        }
    }

    /// Whether a column of categories has had this very cell since it was last taken.
    pub fn has_seen(&self, cell: &str) -> bool {
        self.spellings.iter().any(|seen| seen.trim() == cell)
    }

    /// Truth values if they are wanted and every cell is one, and otherwise categories.
    fn coded(&self, spellings: &Dictionary, mut codes: Vec<u32>) -> Result<Column> {
        if matches!(self.wanted, Wanted::Booleans) {
            let truth = |cell| parse_boolean(cell).map(Some).or_else(|| is_gap(cell).then_some(None));
            if let Some(truths) = spellings.iter().map(truth).collect::<Option<Vec<_>>>() {
                return Ok(Column::booleans(&self.name, codes.iter().map(|&code| truths[code as usize])));
            }
        }
        let is_known = |cell| matches!(&self.wanted, Wanted::Categories(known) if !known.is_empty() && known.contains(&fold(cell)));
        let (mut levels, mut recoded) = (Vec::new(), Vec::new());
        for cell in spellings.iter() {
            if is_missing(cell) && !is_known(cell) {
                recoded.push(NO_LEVEL);
                continue;
            }
            let respells = self.conventions.has_decimal_comma() && cell.contains(',') && !is_known(cell);
            recoded.push(levels.len() as u32);
            levels.push(respells.then(|| with_decimal_point(cell)).flatten().unwrap_or_else(|| cell.to_owned()));
        }
        if levels.len() < recoded.len() {
            codes.iter_mut().for_each(|code| *code = recoded[*code as usize]);
        }
        Column::coded(&self.name, levels, codes)
    }

    /// Turns to keeping values if nearly all spellings so far are numbers, or dates.
    #[cold]
    fn try_values(&mut self) {
        self.next_trial = self.next_trial.saturating_mul(8);
        let kinds = match &self.wanted {
            Wanted::Values(kind) => vec![kind.clone()],
            _ => vec![Kind::Number, Kind::Date],
        };
        for kind in kinds {
            let mut measure = Measure::new(&kind, &self.spellings, &self.conventions, &self.trained);
            let readings = self.read_spellings(&mut measure);
            if readings.iter().filter(|reading| reading.is_err()).count() * 10 <= readings.len() {
                return self.keep_values(measure, &readings);
            }
        }
    }

    /// Whether the whole column holds values, which it then keeps, and if it is mixed, its first word and row.
    fn judge(&mut self) -> Option<(Verdict, Option<Message>)> {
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
            let mut measure = Measure::new(&kind, &self.spellings, &self.conventions, &self.trained);
            let readings = self.read_spellings(&mut measure);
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
            Store::Codes(codes) => codes.iter().position(|&code| code as usize == word)?,
            Store::Values { unread, .. } => unread.iter().find(|entry| entry.1 as usize == word)?.0,
        };
        let found = Message::new(format!("{} at ", quoted(self.spellings.get(word)))).row(row);
        Some(found.text(format!(" among its {}", measure.plural())))
    }

    fn read_spellings(&self, measure: &mut Measure) -> Vec<Result<f64, Unread>> {
        self.spellings.iter().map(|cell| measure.read(cell)).collect()
    }

    /// The number of rows of each spelling.
    fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.spellings.len()];
        match &self.store {
            Store::Codes(codes) => codes.iter().for_each(|&code| counts[code as usize] += 1),
            Store::Values { unread, .. } => unread.iter().for_each(|&(_, code)| counts[code as usize] += 1),
        }
        counts
    }

    fn keep_values(&mut self, measure: Measure, readings: &[Result<f64, Unread>]) {
        let Store::Codes(codes) = &self.store else { return };
        let (spellings, mut unread) = (take(&mut self.spellings), Vec::new());
        let value = |(row, &code): (usize, &u32)| {
            readings[code as usize].unwrap_or_else(|_| {
                unread.push((row, self.spellings.code(spellings.get(code as usize))));
                f64::NAN
            })
        };
        let values = codes.iter().enumerate().map(value).collect();
        self.store = Store::Values { values, measure: Box::new(measure), unread };
    }

    /// Turns back to spellings, for a column that began with values only.
    fn keep_codes(&mut self) {
        let Store::Values { values, measure, unread } = &self.store else { return };
        let spell = |&value: &f64| if value.is_nan() { String::new() } else { measure.spell(value) };
        let mut codes: Vec<u32> = values.iter().map(|value| self.spellings.code(&spell(value))).collect();
        unread.iter().for_each(|&(row, code)| codes[row] = code);
        self.store = Store::Codes(codes);
    }
}
