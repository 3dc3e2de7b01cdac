//! Makes a column of cells that arrive one at a time, in 8 bytes a row.

mod finish;

use std::collections::{HashMap, HashSet};
use std::mem::take;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ordrank::text::{fold, is_missing, parse_number, spell_number};
use ordrank::{Column, Context, Field, Kind, MissingCodes, NO_LEVEL, Notation, Result, TimeStyle};

use super::conventions::{Conventions, Mark, Role, Unread};
use super::dictionary::Dictionary;
use super::measure::Measure;
use super::missing::MissingValues;
use super::numbers::with_decimal_point;
use super::times::SECONDS_A_DAY;
use super::verdict::{FEW_VALUES, has_leading_zero};
use super::words::{are_booleans, is_placeholder, parse_boolean};

/// A column that is being read.
///
/// It keeps each cell as the code of its spelling, so that any kind can still be chosen, until it has seen
/// enough distinct numbers or dates to keep values instead.
#[derive(Debug)]
pub struct ColumnBuilder {
    name: String,
    /// `None` while it is to be inferred. The levels are those that are known beforehand.
    kind: Option<Kind>,
    role: Role,
    conventions: Conventions,
    /// How the column was written when a model was trained on it.
    trained: Option<Notation>,
    missing: MissingValues,
    /// The cells that were declared missing.
    declared_missing: usize,
    spellings: Dictionary,
    /// A value for each row, or else the code of its spelling, [`boxed`] in a NaN.
    cells: Vec<f64>,
    /// The reader of values, once the column is thought to hold them.
    measure: Option<Box<Measure>>,
    /// The number of spellings at which to try again whether they are values.
    next_trial: usize,
    has_remarked: bool,
    /// Whether the kind is to be inferred, and a cell is like `01234`.
    has_leading_zeros: bool,
    /// The levels, lowest first, if their order is declared.
    order: Option<Vec<String>>,
    /// The seconds by which each time is ahead of UTC, up to the last that is.
    utc_offsets: Vec<i32>,
    /// The zone of times that arrive in UTC, if their format records one.
    zone: Option<TimeZone>,
}

const BOX: u64 = 0x7ffc_0000 << 32;

fn boxed(code: u32) -> f64 {
    f64::from_bits(BOX | u64::from(code))
}

fn unboxed(cell: f64) -> Option<usize> {
    u32::try_from(cell.to_bits() ^ BOX).ok().map(|code| code as usize)
}

impl ColumnBuilder {
    /// A column for training.
    pub fn new(name: &str, role: Role, conventions: &Conventions) -> Self {
        let kind = role.is_categorical().then_some(Kind::Category { levels: Vec::new() });
        Self { role, ..Self::of(name, if role == Role::Text { Some(Kind::Text) } else { kind }, conventions) }
    }

    /// Gives a column of categories its levels, lowest first. Any other value is then an error.
    #[must_use]
    pub fn ordered(self, order: Vec<String>) -> Self {
        Self { kind: Some(Kind::Category { levels: order.clone() }), order: Some(order), ..self }
    }

    /// Shows typed times, which arrive in UTC, on the clocks of `zone`.
    pub(crate) fn in_zone(self, zone: Option<TimeZone>) -> Self {
        Self { zone, ..self }
    }

    /// A column for training whose kind is known. A known level is never read as a missing value.
    pub fn of_kind(name: &str, kind: &Kind, conventions: &Conventions) -> Self {
        let is_at_risk = |level: &&String| is_missing(level) || level.contains([',', '.']);
        let kind = match kind {
            Kind::Category { levels } => Kind::Category { levels: levels.iter().filter(is_at_risk).cloned().collect() },
            kind => kind.clone(),
        };
        Self::of(name, Some(kind), conventions)
    }

    /// A column that a model was trained on.
    pub fn like(field: &Field, conventions: &Conventions) -> Self {
        let builder = Self::of_kind(&field.name, &field.kind, conventions).with_missing(&field.notation.missing);
        Self { trained: Some(field.notation.clone()), ..builder }
    }

    fn of(name: &str, kind: Option<Kind>, conventions: &Conventions) -> Self {
        Self {
            name: name.to_owned(),
            next_trial: if matches!(kind, None | Some(Kind::Number | Kind::Date)) {
                2 * FEW_VALUES
            } else {
                usize::MAX
            },
            kind,
            role: Role::Named,
            conventions: conventions.clone(),
            missing: MissingValues::default(),
            trained: None,
            declared_missing: 0,
            spellings: Dictionary::default(),
            cells: Vec::new(),
            measure: None,
            has_remarked: false,
            has_leading_zeros: false,
            order: None,
            utc_offsets: Vec::new(),
            zone: None,
        }
    }

    /// Reads these codes as missing too.
    #[must_use]
    pub fn with_missing(self, more: &MissingCodes) -> Self {
        Self { missing: MissingValues::new(&self.missing.codes.clone().with(more.words())), ..self }
    }

    /// Adds a cell of text.
    #[inline(always)]
    pub fn push(&mut self, mut cell: &str) {
        if self.missing.has_any && self.missing.has(cell, self.conventions.has_decimal_comma()) {
            self.declared_missing += 1;
            cell = "";
        }
        if has_leading_zero(cell) && self.kind.is_none() && !self.has_leading_zeros {
            self.keep_codes();
            (self.has_leading_zeros, self.next_trial) = (true, usize::MAX);
        }
        if let Some(measure) = &mut self.measure
            && let Ok(value) = measure.read(cell)
        {
            note_offset(&mut self.utc_offsets, self.cells.len(), measure);
            return self.cells.push(value);
        }
        self.cells.push(boxed(self.spellings.code(cell)));
        if self.spellings.len() >= self.next_trial {
            self.try_values();
        }
    }

    /// Adds a number or a date from a format that has types. `spell` writes it out if it must be read as text.
    #[inline]
    pub fn push_value(&mut self, kind: &Kind, value: f64, style: Option<TimeStyle>, spell: impl FnOnce() -> String) {
        if value.is_nan() || self.missing.has_value(kind, value) {
            self.declared_missing += usize::from(!value.is_nan());
            return self.push("");
        }
        if self.kind.as_ref() != Some(kind) {
            return self.push(&spell());
        }
        if self.measure.is_none() {
            self.keep_values(self.read_as(kind));
        }
        match self.measure.as_mut().is_some_and(|measure| measure.admits(value, style)) {
            true => self.cells.push(value),
            false => self.push(&spell()),
        }
    }

    /// Whether the user, or the model, has declared this word to be missing.
    pub(crate) fn is_declared_missing(&self, word: &str) -> bool {
        self.missing.has_any && self.missing.has(word, false)
    }

    /// For each row of a target, a code that all spellings of its label share.
    pub fn label_codes(&self) -> Vec<u32> {
        let mut known = HashMap::new();
        let code = |(cell, own): (&str, u32)| match is_missing(cell) {
            true => NO_LEVEL,
            false => *known.entry(parse_number(cell).map_or_else(|| fold(cell), spell_number)).or_insert(own),
        };
        let codes: Vec<u32> = self.spellings.iter().zip(0..).map(code).collect();
        self.cells.iter().map(|&cell| unboxed(cell).map_or(NO_LEVEL, |code| codes[code])).collect()
    }

    /// The numbers of the rows so far, and that of one more `cell`, if it has one.
    pub(crate) fn numbers_and(&self, cell: &str) -> Option<(Vec<f64>, f64)> {
        let (mut measure, _) = self.read_as(&Kind::Number);
        measure.settle();
        let last = measure.read(cell).ok().filter(|number| !number.is_nan() && !measure.is_date())?;
        let readings = Vec::from_iter(self.spellings.iter().map(|cell| measure.read(cell).unwrap_or(f64::NAN)));
        let numbers = self.cells.iter().map(|&cell| unboxed(cell).map_or(cell, |code| readings[code]));
        Some((numbers.filter(|number| !number.is_nan()).collect(), last))
    }

    /// The rows since the last call, as a column of the known kind. Rows in errors count from that call too.
    pub fn take(&mut self, cx: &Context) -> Result<Column> {
        // `TRUE` and `FALSE` are how another program saves 1 and 0.
        let has_truths = || self.kind == Some(Kind::Number) && are_booleans(self.spellings.iter());
        if let (Some(kind @ (Kind::Number | Kind::Date)), None) = (&self.kind, &self.measure)
            && !has_truths()
        {
            self.keep_values(self.read_as(kind));
        }
        let (spellings, mut cells) = (take(&mut self.spellings), take(&mut self.cells));
        let missing = self.missing.codes.clone();
        let Some(measure) = &mut self.measure else {
            let own = || Notation { case_matters: self.role == Role::Identifiers, ..Notation::default() };
            let notation = Notation { missing, ..self.trained.clone().unwrap_or_else(own) };
            return Ok(self.coded(&spellings, &cells, |code| spellings.get(code))?.written(notation));
        };
        measure.settle();
        for (row, value) in cells.iter_mut().enumerate() {
            if let Some(cell) = unboxed(*value).map(|code| spellings.get(code)) {
                let read = measure.read(cell);
                let refusal =
                    |unread| measure.refusal(&self.name, row, cell, unread, &self.conventions, self.kind.is_none());
                *value = read.map_err(refusal)?;
                note_offset(&mut self.utc_offsets, row, measure);
            }
        }
        if let Some(remark) = measure.remark(&self.name).filter(|_| !self.has_remarked) {
            self.has_remarked = true;
            cx.note(remark);
        }
        let notation = Notation { missing, ..measure.notation() };
        if !measure.is_date() {
            return Ok(Column::numbers(&self.name, cells).written(notation));
        }
        let mut offsets = take(&mut self.utc_offsets);
        offsets.resize(cells.len(), 0);
        if let Some(zone) = self.zone.as_ref().filter(|_| notation.time_style == Some(TimeStyle::Zoned)) {
            let moment = |days: f64| Timestamp::from_second((days * SECONDS_A_DAY).round() as i64).unwrap_or_default();
            offsets.iter_mut().zip(&cells).for_each(|(offset, &days)| *offset = zone.to_offset(moment(days)).seconds());
        }
        Column::dates(&self.name, cells).written(notation).with_utc_offsets(offsets)
    }

    /// What the rows that have been taken show of the decimal mark.
    pub(crate) fn mark(&self) -> Option<Mark<'_>> {
        self.measure.as_ref()?.mark(&self.name)
    }

    /// Whether a column of categories has had this very cell since it was last taken.
    pub(crate) fn has_seen(&self, cell: &str) -> bool {
        self.spellings.iter().any(|seen| seen.trim() == cell)
    }

    /// Categories, or text or truth values where those are wanted. A third answer beside them is a new category.
    fn coded<'a>(&self, spellings: &Dictionary, cells: &[f64], spelling: impl Fn(usize) -> &'a str) -> Result<Column> {
        let codes = cells.iter().filter_map(|&cell| unboxed(cell));
        if self.kind == Some(Kind::Text) {
            let code = |code: usize| if is_missing(spelling(code)) { NO_LEVEL } else { code as u32 };
            let texts = spellings.iter().map(str::to_owned).collect();
            return Column::coded(&self.name, texts, codes.map(code).collect()).map(Column::into_text);
        }
        let known = if let Some(Kind::Category { levels }) = &self.kind { Some(levels) } else { None };
        let truth = |cell| parse_boolean(cell).map(Some).or_else(|| is_placeholder(cell).then_some(None));
        if let (None, Some(truths)) = (known, spellings.iter().map(truth).collect::<Option<Vec<_>>>()) {
            return Ok(Column::booleans(&self.name, codes.map(|code| truths[code])));
        }
        let folded: HashSet<String> = known.into_iter().flatten().map(|level| fold(level)).collect();
        let level = |cell: &str| match known.map_or_else(|| parse_boolean(cell), |_| None) {
            Some(truth) => Some(truth.to_string()),
            None if !folded.is_empty() && folded.contains(&fold(cell)) => Some(cell.to_owned()),
            None if is_missing(cell) => None,
            None if self.conventions.has_decimal_comma() && cell.contains(',') => {
                with_decimal_point(cell).or(Some(cell.to_owned()))
            }
            None => Some(cell.to_owned()),
        };
        let mut levels = Vec::new();
        let mut add = |level| {
            levels.push(level);
            levels.len() as u32 - 1
        };
        let recoded: Vec<u32> =
            (0..spellings.len()).map(|code| level(spelling(code)).map_or(NO_LEVEL, &mut add)).collect();
        let mut recoded_rows = Vec::with_capacity(cells.len());
        recoded_rows.extend(codes.map(|code| if levels.len() == recoded.len() { code as u32 } else { recoded[code] }));
        Column::coded(&self.name, levels, recoded_rows)
    }

    /// Turns to keeping values if nearly all spellings so far are numbers, or dates.
    #[cold]
    fn try_values(&mut self) {
        self.next_trial = self.next_trial.saturating_mul(8);
        let kinds =
            [Kind::Number, Kind::Date].into_iter().filter(|kind| self.kind.as_ref().is_none_or(|own| own == kind));
        let fits =
            |(_, readings): &Trial| readings.iter().filter(|reading| reading.is_err()).count() * 10 <= readings.len();
        if let Some(trial) = kinds.map(|kind| self.read_as(&kind)).find(fits) {
            self.keep_values(trial);
        }
    }

    /// The spellings so far as numbers or as dates, unless the column has already taken to one of these.
    fn read_as(&self, kind: &Kind) -> Trial {
        let new = || Measure::new(kind, &self.spellings, &self.conventions, self.trained.as_ref());
        let mut measure = self.measure.as_deref().cloned().unwrap_or_else(new);
        let readings = self.spellings.iter().map(|cell| measure.read(cell)).collect();
        (measure, readings)
    }

    fn keep_values(&mut self, (mut measure, readings): Trial) {
        let has_zones = measure
            .notation()
            .time_style
            .is_some_and(|style| matches!(style, TimeStyle::Zoned | TimeStyle::SharedZone));
        for (row, cell) in self.cells.iter_mut().enumerate() {
            let Some((code, Ok(value))) = unboxed(*cell).map(|code| (code, readings[code])) else { continue };
            *cell = value;
            if has_zones && measure.read(self.spellings.get(code)).is_ok() {
                note_offset(&mut self.utc_offsets, row, &measure);
            }
        }
        (self.measure, self.next_trial) = (Some(Box::new(measure)), usize::MAX);
    }

    /// Turns back to spellings, for a column that began with values only.
    fn keep_codes(&mut self) {
        let Some(measure) = self.measure.take() else { return };
        for cell in self.cells.iter_mut().filter(|cell| unboxed(**cell).is_none()) {
            *cell = boxed(self.spellings.code(&if cell.is_nan() { String::new() } else { measure.spell(*cell) }));
        }
    }
}

/// Keeps the offset of the cell that `measure` has just read.
#[inline(always)]
fn note_offset(offsets: &mut Vec<i32>, row: usize, measure: &Measure) {
    if measure.utc_offset() != 0 {
        offsets.resize(offsets.len().max(row + 1), 0);
        offsets[row] = measure.utc_offset();
    }
}

/// A reader that the spellings have taught, and what it makes of each.
type Trial = (Measure, Vec<Result<f64, Unread>>);
