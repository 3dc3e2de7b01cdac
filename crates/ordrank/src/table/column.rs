//! One named column, as a front-end hands it over.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::notation::Notation;
use super::schema::{Field, Kind, Schema};
use crate::message::{listing, suggestion};
use crate::spelling::{fold, parse_number, spell_number};
use crate::{Error, Message, Result};

/// The code of a missing category.
pub const NO_LEVEL: u32 = u32::MAX;

/// A named column of numbers, dates, categories or text.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) field: Field,
    pub(crate) values: Values,
    pub(super) detail: Option<Detail>,
}

/// What a column has beside its one number a row.
#[derive(Clone, Debug)]
pub(super) enum Detail {
    /// The distinct texts, of which each cell holds a position.
    Texts(Arc<[String]>),
    /// For each row of times, the seconds by which its clock is ahead of UTC.
    UtcOffsets(Arc<[i32]>),
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Numbers(Vec<f64>),
    Codes(Vec<u32>),
}

impl Column {
    /// Numbers, with NaN for a missing one.
    pub fn numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self::measured(name.into(), Kind::Number, values.into())
    }

    /// Dates as days since 1970-01-01, with NaN for a missing one.
    pub fn dates(name: impl Into<String>, days: impl Into<Vec<f64>>) -> Self {
        Self::measured(name.into(), Kind::Date, days.into())
    }

    /// Truth values, with `None` for a missing one.
    pub fn booleans(name: impl Into<String>, values: impl IntoIterator<Item = Option<bool>>) -> Self {
        let values = values.into_iter().map(|value| value.map_or(f64::NAN, f64::from)).collect();
        Self::measured(name.into(), Kind::Boolean, values)
    }

    /// Categories or word labels, with an empty text for a missing one.
    pub fn categories(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (mut levels, mut known) = (Vec::new(), HashMap::<String, u32>::new());
        let mut code = |value: &str| match known.get(value) {
            Some(&code) => code,
            None if value.trim().is_empty() => NO_LEVEL,
            None => {
                levels.push(value.to_owned());
                *known.entry(value.to_owned()).or_insert(levels.len() as u32 - 1)
            }
        };
        let codes = values.into_iter().map(|value| code(value.as_ref())).collect();
        Self::of_codes(name.into(), levels, codes)
    }

    /// Free text, such as reviews, whose words are learned from. An empty text is a missing one.
    pub fn text(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::categories(name, values).into_text()
    }

    /// The users or the items of the learner `factor`: categories that are different if they differ in case.
    pub fn identifiers(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut column = Self::categories(name, values);
        column.field.notation.case_matters = true;
        column
    }

    /// Categories as positions in `levels`, with `u32::MAX` for a missing one.
    pub fn coded(name: impl Into<String>, levels: Vec<String>, codes: Vec<u32>) -> Result<Self> {
        let name = name.into();
        if let Some(code) = codes.iter().find(|&&code| code != NO_LEVEL && code as usize >= levels.len()) {
            return Err(Error::input(format!("column {name:?} has the code {code}, but only {} levels", levels.len())));
        }
        Ok(Self::of_codes(name, levels, codes))
    }

    /// Records how the cells were written, which a model then remembers for its readers.
    #[must_use]
    pub fn written(mut self, notation: Notation) -> Self {
        self.field.notation = notation;
        self
    }

    /// Says by how many seconds the clock of each of these times, which are in UTC, is ahead. It gives their local hour.
    pub fn with_utc_offsets(self, seconds: Vec<i32>) -> Result<Self> {
        if self.field.kind != Kind::Date || seconds.len() != self.rows() {
            return Err(Error::input(format!("column {:?} needs a date for each offset from UTC", self.name())));
        }
        Ok(Self {
            detail: seconds.iter().any(|&offset| offset != 0).then(|| Detail::UtcOffsets(seconds.into())),
            ..self
        })
    }

    /// The same column as categories in this `order`, lowest first. A level that no row has keeps its place.
    pub fn ordered(self, order: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let (column, order) = (self.into_categories(), Vec::from_iter(order.into_iter().map(Into::into)));
        let (name, (levels, codes)) = (column.name(), column.as_codes().unwrap_or_default());
        if HashSet::<&String>::from_iter(&order).len() < order.len() {
            let problem = format!(" lists a level of {name:?} twice, in {}", listing(&order));
            return Err(Error::input(Message::new("").setting("ordered").text(problem)));
        }
        let keeps_spellings = HashSet::<String>::from_iter(order.iter().map(|level| fold(level))).len() < order.len();
        let notation = Notation { is_ordered: true, keeps_spellings, ..column.field.notation.clone() };
        let field = Field { name: name.to_owned(), kind: Kind::Category { levels: order.clone() }, notation };
        let known = Schema::named(vec![field.clone()]);
        let places: Vec<Option<usize>> = levels.iter().map(|level| known.code_of(0, level)).collect();
        let place = |(row, &code): (usize, &u32)| match places.get(code as usize) {
            None => Ok(NO_LEVEL),
            Some(Some(place)) => Ok(*place as u32),
            Some(None) => {
                let level = &levels[code as usize];
                let found = Message::new(format!("column {name:?} has {level:?} at ")).row(row);
                let way_out = found.text("; add it to ").setting("ordered").text(", or declare it with ");
                Err(Error::input(way_out.setting("missing").text(suggestion(level, &order))))
            }
        };
        let codes = codes.iter().enumerate().map(place).collect::<Result<_>>()?;
        Ok(Self { field, values: Values::Codes(codes), detail: None })
    }

    fn measured(name: String, kind: Kind, values: Vec<f64>) -> Self {
        Self { field: Field::new(name, kind), values: Values::Numbers(values), detail: None }
    }

    fn of_codes(name: String, levels: Vec<String>, codes: Vec<u32>) -> Self {
        Self { field: Field::new(name, Kind::Category { levels }), values: Values::Codes(codes), detail: None }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.field.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Numbers(values) => values.len(),
            Values::Codes(codes) => codes.len(),
        }
    }

    /// The same column with each distinct value as a category.
    #[must_use]
    pub fn into_categories(mut self) -> Self {
        if let Some(Detail::Texts(texts)) = self.detail.take() {
            self.field.kind = Kind::Category { levels: texts.to_vec() };
        }
        if matches!(self.values, Values::Codes(_)) {
            return self;
        }
        let values = self.values.into_numbers().unwrap_or_default();
        let (mut levels, mut known) = (Vec::new(), HashMap::new());
        let mut code = |value: f64| {
            *known.entry((value + 0.0).to_bits()).or_insert_with(|| {
                levels.push(if self.field.kind == Kind::Boolean {
                    (value != 0.0).to_string()
                } else {
                    spell_number(value)
                });
                levels.len() as u32 - 1
            })
        };
        let codes = values.iter().map(|&value| if value.is_nan() { NO_LEVEL } else { code(value) }).collect();
        Self::of_codes(self.field.name, levels, codes)
    }

    /// The same column as free text.
    #[must_use]
    pub fn into_text(self) -> Self {
        let mut column = self.into_categories();
        if let Kind::Category { levels } = std::mem::replace(&mut column.field.kind, Kind::Text) {
            column.detail = Some(Detail::Texts(levels.into()));
        }
        column
    }

    /// The levels and the codes of a categorical column.
    pub(crate) fn as_codes(&self) -> Option<(&[String], &[u32])> {
        match (&self.field.kind, &self.values) {
            (Kind::Category { levels }, Values::Codes(codes)) => Some((levels, codes)),
            _ => None,
        }
    }

    /// Drops unused levels, joins those that differ only in case or outer spaces, and sorts the rest,
    /// so that neither the order of the rows nor a frame's own dictionary changes the model.
    pub(crate) fn tidy_levels(&mut self) {
        let (Kind::Category { levels }, Values::Codes(codes)) = (&mut self.field.kind, &mut self.values) else {
            return;
        };
        if self.field.notation.is_ordered {
            return;
        }
        let mut counts = vec![0_usize; levels.len()];
        codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| counts[code as usize] += 1);
        let key = |level: usize| (parse_number(&levels[level]).unwrap_or(f64::INFINITY), level);
        let is_used = |&level: &usize| counts[level] > 0 && !levels[level].trim().is_empty();
        let mut used: Vec<(f64, usize)> = (0..levels.len()).filter(is_used).map(key).collect();
        // Two numbers that differ are told apart without their text.
        let folded: Vec<OnceCell<String>> = vec![OnceCell::new(); levels.len()];
        let folded = |level: usize| folded[level].get_or_init(|| self.field.notation.key_of(&levels[level]));
        let by_key =
            |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then_with(|| folded(a.1).cmp(folded(b.1)));
        // The commonest spelling of a level comes first, and names it.
        used.sort_unstable_by(|a, b| {
            by_key(a, b).then_with(|| (counts[b.1], &levels[a.1]).cmp(&(counts[a.1], &levels[b.1])))
        });
        let (mut names, mut recoded) = (Vec::new(), vec![NO_LEVEL; levels.len()]);
        for spellings in used.chunk_by(|a, b| by_key(a, b).is_eq()) {
            spellings.iter().for_each(|&(_, level)| recoded[level] = names.len() as u32);
            names.push(spellings[0].1);
        }
        codes.iter_mut().filter(|code| **code != NO_LEVEL).for_each(|code| *code = recoded[*code as usize]);
        let notation = &self.field.notation;
        for level in levels.iter_mut().filter(|level| notation.tidied(level).len() < level.len()) {
            *level = notation.tidied(level).to_owned();
        }
        *levels = names.into_iter().map(|level| std::mem::take(&mut levels[level])).collect();
    }
}

impl Values {
    #[inline]
    pub(crate) fn get(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(values) => values[row],
            Self::Codes(codes) if codes[row] == NO_LEVEL => f64::NAN,
            Self::Codes(codes) => f64::from(codes[row]),
        }
    }

    /// The numbers, unless these are categories.
    pub(crate) fn into_numbers(self) -> Option<Vec<f64>> {
        if let Self::Numbers(values) = self { Some(values) } else { None }
    }

    /// Gives back the memory of all rows from `rows` on.
    pub(super) fn release_from(&mut self, rows: usize) {
        fn release<T>(values: &mut Vec<T>, rows: usize) {
            values.truncate(rows);
            values.shrink_to_fit();
        }
        match self {
            Self::Numbers(values) => release(values, rows),
            Self::Codes(codes) => release(codes, rows),
        }
    }
}
