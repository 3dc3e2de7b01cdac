//! The training rows as bin numbers.

use rayon::prelude::*;

use super::bins::Bins;
use crate::{Context, Features, Result};

/// With fewer than one value in this many away from zero, it is quicker to visit only those.
const SPARSE_FROM: usize = 10;

pub(super) enum Binned {
    /// The bins of all rows, for each column.
    Dense(Vec<Vec<u8>>),
    Sparse(SparseBins),
}

/// The values outside their column's zero bin, both by row and by column.
pub(super) struct SparseBins {
    starts: Vec<usize>,
    slots: Vec<u32>,
    columns: Vec<Vec<(u32, u8)>>,
}

impl SparseBins {
    /// The histogram slots that a row falls in.
    #[inline]
    pub(super) fn slots(&self, row: usize) -> &[u32] {
        &self.slots[self.starts[row]..self.starts[row + 1]]
    }

    /// The rows and bins of a column.
    pub(super) fn column(&self, column: usize) -> &[(u32, u8)] {
        &self.columns[column]
    }
}

impl Binned {
    pub(super) fn new(x: Features<'_>, bins: &Bins, cx: &Context) -> Result<Self> {
        let is_sparse = x.is_sparse() && x.stored() * SPARSE_FROM < x.rows() * bins.columns.len();
        if is_sparse { sparse(x, bins, cx).map(Self::Sparse) } else { dense(x, bins, cx).map(Self::Dense) }
    }
}

fn dense(x: Features<'_>, bins: &Bins, cx: &Context) -> Result<Vec<Vec<u8>>> {
    // Few enough rows to stay in the cache while each of their columns is read.
    const ROWS: usize = 512;
    let mut columns = vec![vec![0; x.rows()]; bins.columns.len()];
    let mut batches: Vec<Vec<&mut [u8]>> = (0..x.rows().div_ceil(ROWS)).map(|_| Vec::new()).collect();
    for column in &mut columns {
        batches.iter_mut().zip(column.chunks_mut(ROWS)).for_each(|(batch, part)| batch.push(part));
    }
    batches.into_par_iter().enumerate().try_for_each(|(batch, parts)| {
        let rows: Vec<_> = (batch * ROWS..x.rows().min((batch + 1) * ROWS)).map(|row| x.row(row)).collect();
        let mut values = [0.0; ROWS];
        for (part, column) in parts.into_iter().zip(&bins.columns) {
            values.iter_mut().zip(&rows).for_each(|(value, row)| *value = row.get(column.column));
            column.coding.bin_all(&values, part);
        }
        cx.check()
    })?;
    Ok(columns)
}

fn sparse(x: Features<'_>, bins: &Bins, cx: &Context) -> Result<SparseBins> {
    let mut binned = SparseBins { starts: vec![0], slots: Vec::new(), columns: vec![Vec::new(); bins.columns.len()] };
    let kept: Vec<u32> = bins.columns.iter().map(|column| column.column as u32).collect();
    for row in 0..x.rows() {
        cx.check()?;
        for (column, value) in x.row(row).entries() {
            let Ok(at) = kept.binary_search(&(column as u32)) else { continue };
            let (column, bin) = (&bins.columns[at], bins.columns[at].coding.bin(value));
            if bin != column.zero_bin {
                binned.slots.push(column.slots.start as u32 + u32::from(bin));
                binned.columns[at].push((row as u32, bin));
            }
        }
        binned.starts.push(binned.slots.len());
    }
    Ok(binned)
}
