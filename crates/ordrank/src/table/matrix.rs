//! Lays columns out as the rows of one matrix.

use super::{Column, NO_LEVEL, Values};

/// The cells that are filled together, which stay in the cache while each column adds its own.
const TILE_CELLS: usize = 1 << 15;

/// The values of `columns`, row after row. The columns are left empty.
pub(super) fn drain_into_rows(columns: &mut [Column], rows: usize) -> Vec<f64> {
    let width = columns.len();
    let mut matrix = vec![0.0; rows * width];
    ask_for_huge_pages(&mut matrix);
    let (batch, tile) = ((rows / 16).max(4096), (TILE_CELLS / width).max(16));
    // Filling from the end lets the columns shrink as the matrix grows, so the table is never held twice.
    for (first, part) in (0..rows).step_by(batch).zip(matrix.chunks_mut(batch * width)).rev() {
        for (first, tile) in (first..).step_by(tile).zip(part.chunks_mut(tile * width)) {
            for (at, column) in columns.iter().enumerate() {
                let cells = tile.chunks_exact_mut(width).map(|row| &mut row[at]);
                match &column.values {
                    Values::Numbers(values) => cells.zip(&values[first..]).for_each(|(cell, &value)| *cell = value),
                    Values::Few { codes, numbers } => {
                        cells.zip(&codes[first..]).for_each(|(cell, &code)| *cell = numbers[usize::from(code)]);
                    }
                    Values::Codes(codes) => cells
                        .zip(&codes[first..])
                        .for_each(|(cell, &code)| *cell = if code == NO_LEVEL { f64::NAN } else { code.into() }),
                }
            }
        }
        columns.iter_mut().for_each(|column| column.values.release_from(first));
    }
    matrix
}

/// Faulting a large matrix in, 4 KiB at a time, takes longer than filling it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(matrix: &mut [f64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = matrix.as_ptr().align_offset(HUGE_PAGE).min(matrix.len());
    let aligned = &mut matrix[skipped..];
    let bytes = size_of_val(aligned) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies within `matrix`, and this advice changes no byte of it. A refusal does no harm.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [f64]) {}
