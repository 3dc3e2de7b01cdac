//! Makes a column of cells that arrive one at a time, in 1 to 8 bytes a row.

mod inference;

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;

use super::codes::Codes;
use super::dictionary::Dictionary;
use super::measure::{Measure, Stray, Unread};
use super::verdict::FEW_VALUES;
use super::words::are_booleans;
use super::{Conventions, DeclaredGaps, Marks, Notation, Role, is_gap, is_missing, parse_boolean, with_decimal_point};
use crate::spelling::fold;
use crate::table::{Field, Kind, NO_LEVEL};
use crate::{Column, Context, Result};

/// A column that is being read.
///
/// It keeps each cell as the code of its spelling, so that any kind can still be chosen, until it has seen
/// enough distinct numbers or dates to keep values instead.
#[derive(Debug)]
pub struct ColumnBuilder {
    name: String,
    wanted: Wanted,
    conventions: Conventions,
    /// That of training, with what has since been declared missing.
    trained: Notation,
    spellings: Dictionary,
    store: Store,
    /// The number of spellings at which to try again whether they are values.
    next_trial: usize,
    has_remarked: bool,
    /// The cells that were declared missing.
    declared_missing: usize,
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
    Codes(Codes),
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
            Role::Categorical | Role::Identifiers => Wanted::Categories(HashSet::new()),
            _ => Wanted::Any { may_leave_out: role == Role::Inferred },
        };
        let trained = Notation { case_matters: role == Role::Identifiers, ..Notation::default() };
        Self { trained, ..Self::wanting(name, wanted, conventions) }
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
        let (spellings, store) = (Dictionary::default(), Store::Codes(Codes::default()));
        Self {
            name: name.to_owned(),
            wanted,
            conventions,
            trained: Notation::default(),
            spellings,
            store,
            next_trial,
            has_remarked: false,
            declared_missing: 0,
        }
    }

    /// Reads these spellings as missing too.
    #[must_use]
    pub fn with_missing(mut self, missing: &DeclaredGaps) -> Self {
        self.trained.missing = self.trained.missing.with(missing.words());
        self
    }

    /// Adds a cell of text.
    #[inline]
    pub fn push(&mut self, cell: &str) {
        let is_declared = !self.trained.missing.is_empty() && self.is_declared_missing(cell);
        self.declared_missing += usize::from(is_declared);
        let cell = if is_declared { "" } else { cell };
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

    /// Adds the cells that lie at these places in `text`, as [`push`](Self::push) would and several times as fast.
    pub fn extend(&mut self, text: &str, mut cells: impl Iterator<Item = Range<usize>> + Clone) {
        if !self.trained.missing.is_empty() {
            return cells.for_each(|cell| self.push(&text[cell]));
        }
        while let Store::Codes(codes) = &mut self.store {
            if !self.spellings.code_all(text, &mut cells, codes, self.next_trial) {
                return;
            }
            self.try_values();
        }
        while let Store::Values { values, measure, .. } = &mut self.store {
            let other = match measure.numbers_mut() {
                Some(numbers) => numbers.read_bare(text, &mut cells, values),
                None => cells.next(),
            };
            let Some(cell) = other else { return };
            self.push(&text[cell]);
        }
    }

    /// Adds a number or a date from a format that has types. Returns false if it must be pushed as text instead.
    #[inline]
    pub fn push_value(&mut self, kind: &Kind, value: f64) -> bool {
        if !matches!(&self.wanted, Wanted::Values(wanted) if wanted == kind)
            || self.trained.missing.has_value(kind, value)
        {
            return false;
        }
        if matches!(self.store, Store::Codes(_)) {
            let (measure, readings) = self.read_as(kind);
            self.keep_values(measure, &readings);
        }
        if let Store::Values { values, .. } = &mut self.store {
            values.push(value);
        }
        true
    }

    /// The rows since the last call, as a column of the known kind. Rows in errors count from that call too.
    pub fn take(&mut self, cx: &Context) -> Result<Column> {
        let mut column = self.take_cells(cx)?;
        column.field.notation.missing = self.trained.missing.clone();
        column.field.notation.case_matters = self.trained.case_matters;
        Ok(column)
    }

    fn take_cells(&mut self, cx: &Context) -> Result<Column> {
        if let (Wanted::Values(kind), Store::Codes(_), false) =
            (&self.wanted, &self.store, self.has_truths_for_numbers())
        {
            let (measure, readings) = self.read_as(kind);
            self.keep_values(measure, &readings);
        }
        let spellings = take(&mut self.spellings);
        let (values, measure, unread) = match &mut self.store {
            Store::Values { values, measure, unread } => (values, measure, unread),
            Store::Codes(codes) => {
                let codes = take(codes).into_vec();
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

    fn is_declared_missing(&self, cell: &str) -> bool {
        let respelt = (self.conventions.has_decimal_comma() && cell.contains(',')).then(|| with_decimal_point(cell));
        self.trained.missing.has(cell) || respelt.flatten().is_some_and(|cell| self.trained.missing.has(&cell))
    }

    /// Whether a column of numbers has `TRUE` and `FALSE`, which is how another program saves 1 and 0.
    fn has_truths_for_numbers(&self) -> bool {
        matches!(self.wanted, Wanted::Values(Kind::Number)) && are_booleans(self.spellings.iter())
    }

    /// Truth values if they are wanted and every cell is one, and otherwise categories.
    fn coded(&self, spellings: &Dictionary, mut codes: Vec<u32>) -> Result<Column> {
        if matches!(self.wanted, Wanted::Booleans | Wanted::Values(_)) {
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
            let (measure, readings) = self.read_as(&kind);
            if readings.iter().filter(|reading| reading.is_err()).count() * 10 <= readings.len() {
                return self.keep_values(measure, &readings);
            }
        }
    }

    /// The spellings so far as numbers or as dates, and the reader that they have taught.
    fn read_as(&self, kind: &Kind) -> (Measure, Vec<Result<f64, Unread>>) {
        let mut measure = Measure::new(kind, &self.spellings, &self.conventions, &self.trained);
        let readings = self.read_spellings(&mut measure);
        (measure, readings)
    }

    fn read_spellings(&self, measure: &mut Measure) -> Vec<Result<f64, Unread>> {
        self.spellings.iter().map(|cell| measure.read(cell)).collect()
    }

    fn keep_values(&mut self, measure: Measure, readings: &[Result<f64, Unread>]) {
        let Store::Codes(codes) = &self.store else { return };
        let (spellings, mut unread) = (take(&mut self.spellings), Vec::new());
        let value = |(row, code): (usize, u32)| {
            readings[code as usize].unwrap_or_else(|_| {
                unread.push((row, self.spellings.code(spellings.get(code as usize))));
                f64::NAN
            })
        };
        let values = codes.iter().enumerate().map(value).collect();
        self.store = Store::Values { values, measure: Box::new(measure), unread };
    }
}
