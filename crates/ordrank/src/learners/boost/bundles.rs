//! Columns of few bins, several to a byte, so that one addition serves them all. Survey answers and flags are such.

use super::sums::Sums;

/// With fewer rows, taking a bundle's sums apart costs more than it saves.
pub(super) const LEAST_ROWS: usize = 512;

pub(super) struct Bundles {
    bundles: Vec<Bundle>,
    /// For each column, unless it stands alone.
    digits: Vec<Option<Digit>>,
}

struct Bundle {
    /// For each row, a number whose digits are its bins.
    codes: Vec<u8>,
    /// How many such numbers there can be.
    size: usize,
}

#[derive(Clone, Copy)]
struct Digit {
    bundle: usize,
    unit: usize,
    base: usize,
}

impl Bundles {
    pub(super) fn new(codes: &[Vec<u8>]) -> Self {
        let bases = codes.iter().map(|bins| usize::from(bins.iter().copied().max().unwrap_or(0)) + 1);
        let mut waiting: Vec<(usize, usize)> = bases.zip(0..).collect();
        waiting.sort_unstable();
        let (mut waiting, mut bundles, mut digits) = (&waiting[..], Vec::new(), vec![None; codes.len()]);
        // The widest column that is left takes in the narrowest, as far as they fit.
        while let Some(&widest) = waiting.split_off_last() {
            let (mut own, mut size) = (vec![widest], widest.0);
            while let Some((&next, rest)) = waiting.split_first().filter(|(next, _)| size * next.0 < 256) {
                own.push(next);
                (size, waiting) = (size * next.0, rest);
            }
            if own.len() > 1 {
                let (mut joined, mut unit) = (vec![0; codes[0].len()], 1);
                for (base, column) in own {
                    joined.iter_mut().zip(&codes[column]).for_each(|(code, bin)| *code += bin * unit as u8);
                    digits[column] = Some(Digit { bundle: bundles.len(), unit, base });
                    unit *= base;
                }
                bundles.push(Bundle { codes: joined, size });
            }
        }
        Self { bundles, digits }
    }

    /// The bundle that holds a column.
    pub(super) fn of(&self, column: u32) -> Option<usize> {
        self.digits[column as usize].map(|digit| digit.bundle)
    }

    pub(super) fn codes(&self, bundle: usize) -> &[u8] {
        &self.bundles[bundle].codes
    }

    /// Adds a column's sums to `by_bin`, from those of its bundle.
    pub(super) fn take_apart(&self, column: u32, by_code: &[Sums], by_bin: &mut [Sums]) {
        let Some(Digit { bundle, unit, base }) = self.digits[column as usize] else { return };
        for block in by_code[..self.bundles[bundle].size].chunks_exact(unit * base) {
            by_bin.iter_mut().zip(block.chunks_exact(unit)).for_each(|(sums, run)| *sums += run.iter().copied().sum());
        }
    }
}
