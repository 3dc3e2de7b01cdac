//! The categories that a model meets after its fit.

use std::collections::HashSet;

use super::{ColumnNames, Kind, Schema, Table};
use crate::spelling::spell_number;

impl Table<'_> {
    /// The distinct values that some `rows` have for a categorical `column` of a model, in the order of their first rows.
    /// A table that does not fit the model has none, and fails when it is aligned.
    pub(crate) fn spellings(&self, schema: &Schema, column: usize, rows: impl Iterator<Item = usize>) -> Vec<String> {
        let source = match self.schema.fields() {
            [] => Some(column).filter(|_| self.schema.width() == schema.width()),
            _ => ColumnNames::new(self.schema.names()).locate(&schema.names(), "").ok().map(|found| found[column]),
        };
        let Some(source) = source else { return Vec::new() };
        let spell = |cell: f64| match self.schema.kind(source) {
            Kind::Category { levels } => levels[cell as usize].clone(),
            Kind::Boolean => (cell != 0.0).to_string(),
            _ => spell_number(cell),
        };
        let (mut seen, codes) = (HashSet::new(), schema.missing_codes(column));
        let cells = rows.map(|row| self.features().row(row).get(source));
        let distinct = cells.filter(|cell| !cell.is_nan() && seen.insert(cell.to_bits())).map(spell);
        distinct.filter(|level| codes.is_none_or(|codes| !codes.has(level))).collect()
    }
}
