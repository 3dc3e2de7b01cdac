//! Tables that are made from the rows of another.

use super::{Detail, Features, Layout, Schema, Table};

impl Features<'_> {
    /// A table of these `rows`, in each of which `column` has the same `value`: what partial dependence asks about.
    pub fn with_value(&self, rows: &[usize], column: usize, value: f64) -> Table<'static> {
        let changed = |&row: &usize| {
            let (row, own) = (self.row(row), Some((column, value)).filter(|_| value != 0.0 || !self.is_sparse()));
            let [before, after] = [0..column, column + 1..self.width()]
                .map(|others| row.entries().filter(move |entry| others.contains(&entry.0)));
            before.chain(own).chain(after)
        };
        let table = Table::of_rows(self.schema().clone(), self.is_sparse(), rows.iter().map(changed));
        Table { details: self.details_of(rows.iter().copied(), Some), ..table }
    }

    /// The details of some rows, for the columns that have a `place` in a new table.
    fn details_of(
        &self,
        rows: impl Iterator<Item = usize> + Clone,
        place: impl Fn(usize) -> Option<usize>,
    ) -> Vec<(usize, Detail)> {
        let of_rows = |(column, detail): &(usize, Detail)| match detail {
            Detail::Texts(_) => Some((place(*column)?, detail.clone())),
            Detail::UtcOffsets(_) => Some((
                place(*column)?,
                Detail::UtcOffsets(rows.clone().map(|row| self.utc_offset(row, *column)).collect()),
            )),
        };
        self.details.iter().filter_map(of_rows).collect()
    }
}

impl Table<'_> {
    /// These `rows`, which may repeat, `without` some named columns of a dense table.
    pub(crate) fn subset(&self, rows: &[u32], without: &[usize]) -> Table<'static> {
        let is_kept = |column: &usize| !without.contains(column);
        let kept = || (0..self.schema.width()).filter(is_kept).map(|column| self.schema.field(column));
        let schema = if without.is_empty() { self.schema.clone() } else { Schema::named(kept().collect()) };
        let entries = |&row: &u32| self.features().row(row as usize).entries().filter(|entry| is_kept(&entry.0));
        let place = |column: usize| is_kept(&column).then(|| (0..column).filter(is_kept).count());
        let details = self.features().details_of(rows.iter().map(|&row| row as usize), place);
        Table { details, ..Table::of_rows(schema, self.sparse.is_some(), rows.iter().map(entries)) }
    }

    /// Overwrites one column of a dense table.
    pub(crate) fn set_column(&mut self, column: usize, values: impl IntoIterator<Item = f64>) {
        let cells = self.values.to_mut().iter_mut().skip(column).step_by(self.schema.width());
        cells.zip(values).for_each(|(cell, value)| *cell = value);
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
            return Table { schema, rows: count, values: values.into(), sparse: None, details: Vec::new() };
        }
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for row in rows {
            entries.extend(row.into_iter().map(|(column, value)| (column as u32, value)));
            entries[starts[starts.len() - 1]..].sort_unstable_by_key(|entry| entry.0);
            starts.push(entries.len());
        }
        let (columns, values): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
        let sparse = Some(Layout { starts: starts.into(), columns: columns.into() });
        Table { schema, rows: count, values: values.into(), sparse, details: Vec::new() }
    }
}
