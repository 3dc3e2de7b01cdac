//! Tables that are made from the rows of another.

use super::{Layout, Schema, Table};

impl Table<'_> {
    /// These `rows`, which may repeat, `without` some named columns of a dense table.
    pub(crate) fn subset(&self, rows: &[u32], without: &[usize]) -> Table<'static> {
        let is_kept = |column: &usize| !without.contains(column);
        let kept = || (0..self.schema.width()).filter(is_kept).map(|column| self.schema.field(column));
        let schema = if without.is_empty() { self.schema.clone() } else { Schema::named(kept().collect()) };
        let entries = |&row: &u32| self.features().row(row as usize).entries().filter(|entry| is_kept(&entry.0));
        Table::of_rows(schema, self.sparse.is_some(), rows.iter().map(entries))
    }

    /// From each row's columns and values: for a dense table all of them, in order.
    pub(crate) fn of_rows(
        schema: Schema,
        is_sparse: bool,
        rows: impl ExactSizeIterator<Item: IntoIterator<Item = (usize, f64)>>,
    ) -> Table<'static> {
        let count = rows.len();
        if !is_sparse {
            let mut values = Vec::with_capacity(count * schema.width());
            rows.for_each(|row| values.extend(row.into_iter().map(|(_, value)| value)));
            return Table { schema, rows: count, values: values.into(), sparse: None };
        }
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for row in rows {
            entries.extend(row.into_iter().map(|(column, value)| (column as u32, value)));
            entries[starts[starts.len() - 1]..].sort_unstable_by_key(|entry| entry.0);
            starts.push(entries.len());
        }
        let (columns, values): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
        let sparse = Some(Layout { starts: starts.into(), columns: columns.into() });
        Table { schema, rows: count, values: values.into(), sparse }
    }
}
