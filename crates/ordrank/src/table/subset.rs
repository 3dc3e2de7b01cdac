//! A copy of some rows and columns of a table.

use super::{Layout, Schema, Table};

impl Table<'_> {
    /// These `rows`, which may repeat. Named columns in `without` are dropped. Those of a bare matrix are known by their
    /// position, so they stay, as zeros.
    pub(crate) fn subset(&self, rows: &[u32], without: &[usize]) -> Table<'static> {
        let rows_of = || rows.iter().map(|&row| self.features().row(row as usize));
        if self.sparse.is_some() {
            let (columns, values): (Vec<u32>, Vec<f64>) =
                rows_of().flat_map(|row| row.entries()).map(|(column, value)| (column as u32, value)).unzip();
            let mut starts = vec![0];
            rows_of().for_each(|row| starts.push(starts[starts.len() - 1] + row.entries().count()));
            let sparse = Some(Layout { starts: starts.into(), columns: columns.into() });
            return Table { schema: self.schema.clone(), rows: rows.len(), values: values.into(), sparse };
        }
        let is_bare = self.schema.fields().is_empty();
        let kept: Vec<usize> = (0..self.schema.width()).filter(|column| is_bare || !without.contains(column)).collect();
        let mut values = Vec::with_capacity(rows.len() * kept.len());
        rows_of().for_each(|row| values.extend(kept.iter().map(|&column| row.get(column))));
        let mut schema = self.schema.clone();
        if is_bare {
            schema.zeroed.extend(without);
            values.chunks_mut(kept.len()).for_each(|row| schema.zeroed.iter().for_each(|&column| row[column] = 0.0));
        } else if !without.is_empty() {
            schema = Schema::named(kept.iter().map(|&column| self.schema.field(column)).collect());
        }
        Table { schema, rows: rows.len(), values: values.into(), sparse: None }
    }
}
