//! The names and kinds of a table's columns, which a model remembers.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::levels::LevelIndex;
use super::missing::MissingCodes;
use super::names::ColumnNames;
use super::notation::{Notation, is_default};
use crate::Result;
use crate::error::intact;

/// The most columns that a table may have, sparse or not.
pub const MAX_COLUMNS: usize = 1 << 24;

/// What the numbers of a column stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// Themselves.
    Number,
    /// 0 for false and 1 for true.
    Boolean,
    /// Days since 1970-01-01.
    Date,
    /// Positions in `levels`.
    Category {
        /// The distinct values: sorted, or lowest first if the column [is ordered](Notation::is_ordered).
        /// Those that a model learned after its fit come last.
        levels: Vec<String>,
    },
    /// Which of the table's free texts a row has; see [`Features::text`](crate::Features::text).
    Text,
}

/// One named column of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The user's name for the column.
    pub name: String,
    /// What its numbers stand for.
    #[serde(flatten)]
    pub kind: Kind,
    /// How its cells were written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notation: Notation,
}

impl Field {
    /// A column in plain notation.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, notation: Notation::default() }
    }
}

/// The columns of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    width: usize,
    /// Empty for a bare matrix of numbers, which may have millions of columns.
    fields: Vec<Field>,
    /// The index of the first column in the LIBSVM file that a bare matrix came from: 0 or 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) first_index: Option<u8>,
    #[serde(skip)]
    index: LevelIndex,
}

impl Schema {
    /// These columns.
    pub fn named(fields: Vec<Field>) -> Self {
        Self { width: fields.len(), fields, ..Self::unnamed(0) }
    }

    pub(crate) fn unnamed(width: usize) -> Self {
        Self { width, fields: Vec::new(), first_index: None, index: LevelIndex::default() }
    }

    /// These columns, and after them `count` unnamed ones for the terms of texts. Only training has such a schema.
    pub(crate) fn with_terms(&self, count: usize) -> Self {
        Self { width: self.width + count, ..self.clone() }
    }

    /// A schema of format 1, with what its readers took for granted.
    pub(crate) fn migrated(mut self) -> Self {
        self.fields.iter_mut().for_each(|field| field.notation.lacks_places = field.kind == Kind::Date);
        self
    }

    /// The columns that hold terms, which are weighted already and must not be scaled.
    pub(crate) fn terms(&self) -> Range<usize> {
        (if self.fields.is_empty() { self.width } else { self.fields.len() })..self.width
    }

    /// The named columns of one kind.
    pub(crate) fn columns_of(&self, kind: &Kind) -> Vec<usize> {
        (0..self.fields.len()).filter(|&column| self.fields[column].kind == *kind).collect()
    }

    /// The index of the first column, if the table came from a LIBSVM file.
    pub fn first_index(&self) -> Option<u8> {
        self.first_index
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The named columns; none for a bare matrix.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The names of the [`fields`](Self::fields).
    pub fn names(&self) -> Vec<&str> {
        self.fields.iter().map(|field| field.name.as_str()).collect()
    }

    /// The name of a column; those of a bare matrix are `x0`, `x1` and so on, or named by their LIBSVM index.
    pub fn name(&self, column: usize) -> Cow<'_, str> {
        let index = column + usize::from(self.first_index.unwrap_or(0));
        self.fields.get(column).map_or_else(|| format!("x{index}").into(), |field| field.name.as_str().into())
    }

    /// What the numbers of a column stand for.
    pub fn kind(&self, column: usize) -> &Kind {
        self.fields.get(column).map_or(&Kind::Number, |field| &field.kind)
    }

    /// All that is known of a column, also in a bare matrix.
    pub fn field(&self, column: usize) -> Field {
        self.fields.get(column).cloned().unwrap_or_else(|| Field::new(self.name(column), Kind::Number))
    }

    /// The levels of a categorical column.
    pub fn levels(&self, column: usize) -> Option<&[String]> {
        match self.kind(column) {
            Kind::Category { levels } => Some(levels),
            _ => None,
        }
    }

    /// What the user declared to be missing in a column, if anything.
    pub fn missing_codes(&self, column: usize) -> Option<&MissingCodes> {
        self.fields.get(column).map(|field| &field.notation.missing).filter(|codes| !codes.words().is_empty())
    }

    /// The values that those codes have in the column.
    pub(crate) fn missing_values(&self, column: usize) -> Vec<f64> {
        match (self.missing_codes(column), self.kind(column)) {
            (Some(codes), Kind::Number) => codes.numbers(),
            (Some(codes), Kind::Boolean) => codes.numbers().into_iter().filter(|&n| n != 0.0 && n != 1.0).collect(),
            (Some(codes), Kind::Date) => codes.days(),
            _ => Vec::new(),
        }
    }

    /// The code of a level of a categorical column, whatever its outer spaces, its spelling of a number or,
    /// unless it is an identifier, its case.
    pub(crate) fn code_of(&self, column: usize, level: &str) -> Option<usize> {
        let known = self.levels(column)?;
        self.index.find([column, self.fields.len()], &self.fields[column].notation, known, level)
    }

    /// Appends a level that a categorical column lacks, in a time that does not grow with the column.
    pub(crate) fn add_level(&mut self, column: usize, level: &str) {
        if let Some(Field { kind: Kind::Category { levels }, notation, .. }) = self.fields.get_mut(column) {
            self.index.add(column, notation, notation.tidied(level), levels.len());
            levels.push(notation.tidied(level).to_owned());
        }
    }

    /// Makes room for some more levels, so that adding the first does not move the others.
    pub(crate) fn reserve_levels(&mut self, column: usize) {
        if let Some(Field { kind: Kind::Category { levels }, .. }) = self.fields.get_mut(column) {
            levels.reserve(1);
        }
    }

    /// Takes back the levels that were added after the first `count`.
    pub(crate) fn truncate_levels(&mut self, column: usize, count: usize) {
        if let Some(Field { kind: Kind::Category { levels }, .. }) = self.fields.get_mut(column)
            && levels.len() > count
        {
            levels.truncate(count);
            self.index = LevelIndex::default();
        }
    }

    /// The text that all spellings of one level of a categorical column share, be it a known level or a new one.
    pub fn level_key(&self, column: usize, level: &str) -> String {
        let known = self.code_of(column, level).zip(self.levels(column));
        let new = || self.fields.get(column).map_or(&Notation::default(), |field| &field.notation).key_of(level);
        known.map_or_else(new, |(code, levels)| levels[code].clone())
    }

    /// The column with this name, or an error that suggests one.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names = || (0..self.width).map(|column| self.name(column));
        names().position(|known| known == name).map_or_else(|| ColumnNames::new(names()).find(name), Ok)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let counted = self.fields.is_empty() || self.fields.len() == self.width;
        intact(counted && (1..=MAX_COLUMNS).contains(&self.width), "its columns do not add up")
    }
}
