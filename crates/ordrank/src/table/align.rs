//! Matches the columns of a new table to those that a model was trained on.

use std::collections::HashMap;

use super::{ColumnNames, Detail, Features, InputNotes, Kind, Schema, Table};
use crate::message::counted;
use crate::spelling::spell_number;
use crate::{Error, Result};

/// A table in a model's own columns and category codes.
pub struct Aligned<'a> {
    schema: &'a Schema,
    given: &'a Table<'a>,
    /// A copy, made only when the given table cannot be used as it is.
    rebuilt: Option<Table<'static>>,
}

impl Aligned<'_> {
    /// The rows as the model sees them.
    pub fn features(&self) -> Features<'_> {
        self.rebuilt.as_ref().unwrap_or(self.given).features_as(self.schema)
    }

    /// Whether [`Table::matched`] has counted its missing values.
    pub(crate) fn is_noted(&self) -> bool {
        self.rebuilt.is_some()
    }
}

impl Table<'_> {
    /// Matches by name where both sides have names, and by position otherwise.
    pub fn aligned<'a>(&'a self, schema: &'a Schema, input_notes: &mut InputNotes) -> Result<Aligned<'a>> {
        let aligned = self.matched(schema, input_notes)?;
        if !aligned.is_noted() {
            input_notes.add_missing(aligned.features(), |_, _| false);
        }
        Ok(aligned)
    }

    /// As [`aligned`](Self::aligned), but a table that can be used as it is gets no pass of its own for the notes.
    pub(crate) fn matched<'a>(&'a self, schema: &'a Schema, input_notes: &mut InputNotes) -> Result<Aligned<'a>> {
        let by_name = !schema.fields().is_empty() && !self.schema.fields().is_empty();
        if !by_name && schema.width() != self.schema.width() {
            let (expected, got) = (counted(schema.width(), "column"), self.schema.width());
            return Err(Error::input(format!("the model was trained on {expected}, but this table has {got}")));
        }
        let typed = schema.fields().len().max(self.schema.fields().len());
        let same = |j: usize| {
            (!by_name || schema.name(j) == self.schema.name(j))
                && (schema.kind(j) == self.schema.kind(j)
                    || (self.schema.fields().is_empty() && !has_words(schema.kind(j))))
                && schema.missing_codes(j).is_none_or(|codes| self.schema.missing_codes(j) == Some(codes))
        };
        if schema.width() == self.schema.width() && (0..typed).all(same) {
            return Ok(Aligned { schema, given: self, rebuilt: None });
        }
        let sources = match by_name {
            true => ColumnNames::new(self.schema.names()).locate(&schema.names(), "this table")?,
            false => (0..schema.width()).collect(),
        };
        sources.iter().enumerate().take(typed).try_for_each(|(j, &source)| self.check_kind(source, schema.kind(j)))?;
        let aligned = Aligned { schema, given: self, rebuilt: Some(self.rebuilt(schema, &sources, input_notes)?) };
        let has_levels = |column: usize| matches!(schema.kind(column), Kind::Category { .. } | Kind::Boolean);
        let was_given = |row: usize, column: usize| !self.features().row(row).get(sources[column]).is_nan();
        input_notes.add_missing(aligned.features(), |row, column| has_levels(column) && was_given(row, column));
        Ok(aligned)
    }

    /// Dates are counted in days, and so either would pass for the other. A bare matrix may hold both.
    fn check_kind(&self, source: usize, trained: &Kind) -> Result<()> {
        let (held, has) = match (trained, self.schema.kind(source)) {
            (Kind::Number, Kind::Date) => ("numbers", "dates"),
            (Kind::Boolean, Kind::Date) => ("truth values", "dates"),
            (Kind::Date, Kind::Number | Kind::Boolean) if !self.schema.fields().is_empty() => ("dates", "numbers"),
            (Kind::Number, Kind::Category { .. }) => ("numbers", "categories"),
            (Kind::Date, Kind::Category { .. }) => ("dates", "categories"),
            (Kind::Number, Kind::Text) => ("numbers", "text"),
            (Kind::Date, Kind::Text) => ("dates", "text"),
            (Kind::Text, Kind::Number | Kind::Boolean | Kind::Date) => ("text", "values of another kind"),
            _ => return Ok(()),
        };
        if (0..self.rows).all(|row| self.features().row(row).get(source).is_nan()) {
            return Ok(());
        }
        let name = self.schema.name(source);
        Err(Error::input(format!("column {name:?} held {held} in training, but has {has}; convert it")))
    }

    fn rebuilt(&self, schema: &Schema, sources: &[usize], input_notes: &mut InputNotes) -> Result<Table<'static>> {
        let (features, width) = (self.features(), sources.len());
        let plain = (0..width).all(|column| !has_words(schema.kind(column)) && schema.missing_codes(column).is_none());
        if self.sparse.is_some() && plain {
            return Ok(self.reordered_sparse(sources));
        }
        let mut values = vec![0.0; self.rows * width];
        for (row, out) in values.chunks_mut(width).enumerate() {
            let given = features.row(row);
            out.iter_mut().zip(sources).for_each(|(out, &source)| *out = given.get(source));
        }
        let mut details = Vec::new();
        for (column, &source) in sources.iter().enumerate() {
            let (cells, given) = (values.iter_mut().skip(column).step_by(width), self.schema.kind(source));
            match (schema.kind(column), given) {
                (Kind::Text, Kind::Category { levels }) => details.push((column, Detail::Texts(levels[..].into()))),
                (trained, _) if *trained != Kind::Text && (has_words(trained) || has_words(given)) => {
                    recode(cells, (given, features.texts(source)), schema, column, input_notes);
                }
                _ => details.extend(features.detail(source).map(|detail| (column, detail.clone()))),
            }
            for code in schema.missing_values(column) {
                let cells = values.iter_mut().skip(column).step_by(width);
                cells.filter(|cell| **cell == code).for_each(|cell| *cell = f64::NAN);
            }
        }
        Ok(Table { schema: Schema::unnamed(width), rows: self.rows, values: values.into(), sparse: None, details })
    }

    fn reordered_sparse(&self, sources: &[usize]) -> Table<'static> {
        let targets: HashMap<usize, usize> = sources.iter().copied().zip(0..).collect();
        let kept = |row| {
            self.features().row(row).entries().filter_map(|(source, value)| Some((*targets.get(&source)?, value)))
        };
        Table::of_rows(Schema::unnamed(sources.len()), true, (0..self.rows).map(kept))
    }
}

fn has_words(kind: &Kind) -> bool {
    matches!(kind, Kind::Category { .. } | Kind::Text)
}

/// Gives each cell the code that its level had in training. A new level counts as missing, as does a third answer
/// beside yes and no.
fn recode<'c>(
    cells: impl Iterator<Item = &'c mut f64>,
    (given, texts): (&Kind, &[String]),
    schema: &Schema,
    column: usize,
    input_notes: &mut InputNotes,
) {
    let level = |cell: f64| match given {
        Kind::Category { levels } => levels[cell as usize].clone(),
        Kind::Text => texts.get(cell as usize).cloned().unwrap_or_default(),
        Kind::Boolean => (cell != 0.0).to_string(),
        Kind::Number | Kind::Date => spell_number(cell),
    };
    let find = |level: String| match schema.kind(column) {
        Kind::Boolean => level.to_lowercase().parse::<bool>().ok().map(f64::from),
        _ => schema.code_of(column, &level).map(|code| code as f64),
    };
    let (mut found, mut new_rows, mut example) = (HashMap::new(), 0, None);
    for cell in cells.filter(|cell| !cell.is_nan()) {
        let code = *found.entry(cell.to_bits()).or_insert_with(|| find(level(*cell)));
        if code.is_none() {
            new_rows += 1;
            example.get_or_insert_with(|| level(*cell));
        }
        *cell = code.unwrap_or(f64::NAN);
    }
    if let Some(example) = example {
        input_notes.add_new_levels(&schema.name(column), new_rows, example);
    }
}
