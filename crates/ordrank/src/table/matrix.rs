//! Lays columns out as the rows of one matrix.

use super::column::Column;

/// The cells that are filled together, which stay in the cache while each column adds its own.
const TILE_CELLS: usize = 1 << 15;

/// The values of `columns`, row after row. The columns are left empty.
pub(super) fn drain_into_rows(columns: &mut [Column], rows: usize) -> Vec<f64> {
    let width = columns.len();
    let mut matrix = vec![0.0; rows * width];
    let (batch, tile) = ((rows / 16).max(4096), (TILE_CELLS / width).max(16));
    // Filling from the end lets the columns shrink as the matrix grows, so the table is never held twice.
    for (first, part) in (0..rows).step_by(batch).zip(matrix.chunks_mut(batch * width)).rev() {
        for (first, tile) in (first..).step_by(tile).zip(part.chunks_mut(tile * width)) {
            for (at, column) in columns.iter().enumerate() {
                let cells = tile.chunks_exact_mut(width).map(|row| &mut row[at]);
                cells.zip(first..).for_each(|(cell, row)| *cell = column.values.get(row));
            }
        }
        columns.iter_mut().for_each(|column| column.values.release_from(first));
    }
    matrix
}
