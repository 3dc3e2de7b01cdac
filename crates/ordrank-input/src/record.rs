//! One row of text cells.

use crate::formula::unguard;

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub(crate) text: String,
    /// Where each cell lies in `text`.
    pub(crate) spans: Vec<(u32, u32)>,
    /// The line, or the row of a sheet, on which it starts.
    pub(crate) line: u64,
    pub(crate) has_quotes: bool,
}

impl Record {
    pub(crate) fn restart(&mut self, line: u64) {
        self.text.clear();
        self.spans.clear();
        (self.line, self.has_quotes) = (line, false);
    }

    pub(crate) fn push(&mut self, cell: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(cell);
        self.spans.push((start, self.text.len() as u32));
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// A cell as it was meant, or nothing beyond the end of the row.
    #[inline(always)]
    pub(crate) fn get(&self, column: usize) -> &str {
        self.spans.get(column).map_or("", |&(start, end)| unguard(&self.text[start as usize..end as usize]))
    }

    /// The cells without their outer spaces.
    pub(crate) fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.get(column).trim())
    }

    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.filled().next().is_none()
    }

    /// The number of cells up to the last that holds anything.
    pub(crate) fn extent(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}
