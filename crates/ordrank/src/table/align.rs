//! Matches the columns of a new table to those that a model was trained on.

use std::collections::HashMap;

use super::{Features, Gaps, Kind, Layout, Schema, Table};
use crate::message::counted;
use crate::spelling::{parse_number, spell_number};
use crate::{Error, Message, Result};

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
}

impl Table<'_> {
    /// Matches by name where both sides have names, and by position otherwise.
    #[doc(hidden)]
    pub fn aligned<'a>(&'a self, schema: &'a Schema, gaps: &mut Gaps) -> Result<Aligned<'a>> {
        let by_name = !schema.fields().is_empty() && !self.schema.fields().is_empty();
        if !by_name && schema.width() != self.schema.width() {
            let (expected, got) = (counted(schema.width(), "column"), self.schema.width());
            return Err(Error::input(format!("the model was trained on {expected}, but this table has {got}")));
        }
        let typed = schema.fields().len().max(self.schema.fields().len());
        let same = |j: usize| {
            (!by_name || schema.name(j) == self.schema.name(j))
                && schema.levels(j) == self.schema.levels(j)
                && schema.declared_gaps(j).is_none_or(|gaps| self.schema.declared_gaps(j) == Some(gaps))
        };
        if schema.width() == self.schema.width() && (0..typed).all(same) {
            let aligned = Aligned { schema, given: self, rebuilt: None };
            gaps.add_missing(aligned.features(), |_, _| false);
            return Ok(aligned);
        }
        let sources = if by_name { self.sources_by_name(schema)? } else { (0..schema.width()).collect() };
        let aligned = Aligned { schema, given: self, rebuilt: Some(self.rebuilt(schema, &sources, gaps)?) };
        let has_levels = |column: usize| matches!(schema.kind(column), Kind::Category { .. } | Kind::Boolean);
        let was_given = |row: usize, column: usize| !self.features().row(row).get(sources[column]).is_nan();
        gaps.add_missing(aligned.features(), |row, column| has_levels(column) && was_given(row, column));
        Ok(aligned)
    }

    fn sources_by_name(&self, schema: &Schema) -> Result<Vec<usize>> {
        let positions: HashMap<&str, usize> =
            self.schema.fields().iter().map(|field| field.name.as_str()).zip(0..).collect();
        let missing = |name: &str| {
            let unused = positions.keys().filter(|given| schema.fields().iter().all(|field| field.name != **given));
            let hint = crate::message::suggestion(name, unused);
            Error::input(format!("the model needs the column {name:?}, which this table lacks{hint}"))
        };
        schema
            .fields()
            .iter()
            .map(|field| positions.get(field.name.as_str()).copied().ok_or_else(|| missing(&field.name)))
            .collect()
    }

    fn rebuilt(&self, schema: &Schema, sources: &[usize], gaps: &mut Gaps) -> Result<Table<'static>> {
        let (features, width) = (self.features(), sources.len());
        let plain = (0..width).all(|column| schema.levels(column).is_none() && schema.declared_gaps(column).is_none());
        if self.sparse.is_some() && plain {
            return Ok(self.reordered_sparse(sources));
        }
        let mut values = vec![0.0; self.rows * width];
        for (row, out) in values.chunks_mut(width).enumerate() {
            let given = features.row(row);
            out.iter_mut().zip(sources).for_each(|(out, &source)| *out = given.get(source));
        }
        for (column, &source) in sources.iter().enumerate() {
            let cells = values.iter_mut().skip(column).step_by(width);
            match (schema.levels(column), self.schema.kind(source)) {
                (None, Kind::Category { levels }) if *schema.kind(column) == Kind::Boolean => {
                    read_as_booleans(cells, levels, &schema.name(column), gaps);
                }
                (None, Kind::Category { levels }) => read_as_numbers(cells, levels, &schema.name(column))?,
                (None, _) => {}
                (Some(_), given) => recode(cells, given, schema, column, gaps),
            }
            if let Some(declared) = schema.declared_gaps(column) {
                let cells = values.iter_mut().skip(column).step_by(width);
                cells.filter(|cell| declared.has_value(schema.kind(column), **cell)).for_each(|cell| *cell = f64::NAN);
            }
        }
        Ok(Table { schema: Schema::unnamed(width), rows: self.rows, values: values.into(), sparse: None })
    }

    fn reordered_sparse(&self, sources: &[usize]) -> Table<'static> {
        let targets: HashMap<usize, u32> = sources.iter().copied().zip(0..).collect();
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for row in 0..self.rows {
            let kept =
                self.features().row(row).entries().filter_map(|(source, value)| Some((*targets.get(&source)?, value)));
            entries.extend(kept);
            entries[starts[row]..].sort_unstable_by_key(|entry| entry.0);
            starts.push(entries.len());
        }
        let (columns, values): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
        let sparse = Some(Layout { starts: starts.into(), columns: columns.into() });
        Table { schema: Schema::unnamed(sources.len()), rows: self.rows, values: values.into(), sparse }
    }
}

fn read_as_numbers<'c>(cells: impl Iterator<Item = &'c mut f64>, levels: &[String], name: &str) -> Result<()> {
    let numbers: Vec<Option<f64>> = levels.iter().map(|level| parse_number(level)).collect();
    for (row, cell) in cells.enumerate().filter(|(_, cell)| !cell.is_nan()) {
        *cell = numbers[*cell as usize].ok_or_else(|| {
            let found = format!("column {name:?} held numbers in training, but has {:?} at ", levels[*cell as usize]);
            Error::input(Message::new(found).row(row).text("; correct it, or mark it as missing"))
        })?;
    }
    Ok(())
}

/// A third answer where training had only yes and no is a new category, and counts as missing.
fn read_as_booleans<'c>(cells: impl Iterator<Item = &'c mut f64>, levels: &[String], name: &str, gaps: &mut Gaps) {
    let truths: Vec<Option<bool>> = levels.iter().map(|level| super::text::parse_boolean(level)).collect();
    let mut new_rows = 0;
    for cell in cells.filter(|cell| !cell.is_nan()) {
        *cell = truths[*cell as usize].map_or(f64::NAN, f64::from);
        new_rows += usize::from(cell.is_nan());
    }
    if let Some(level) = truths.iter().position(Option::is_none) {
        gaps.add_new_levels(name, new_rows, levels[level].clone());
    }
}

/// Gives each cell the code that its level had in training. A new level counts as missing.
fn recode<'c>(cells: impl Iterator<Item = &'c mut f64>, given: &Kind, schema: &Schema, column: usize, gaps: &mut Gaps) {
    let level = |cell: f64| match given {
        Kind::Category { levels } => levels[cell as usize].clone(),
        Kind::Boolean => (cell != 0.0).to_string(),
        Kind::Number | Kind::Date => spell_number(cell),
    };
    let find = |level: String| schema.code_of(column, &level).map(|code| code as f64);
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
        gaps.add_new_levels(&schema.name(column), new_rows, example);
    }
}
