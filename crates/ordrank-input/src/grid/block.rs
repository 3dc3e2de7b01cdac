//! Many rows of text cells, left where they lie in the file's text.

use std::ops::Range;

/// Rows of one width on consecutive lines, whose cells need no unquoting. They are read a column at a time.
pub(crate) struct Block<'a> {
    pub(crate) text: &'a str,
    /// For each row, where its cells start, and where one more would. One byte parts each cell from the next.
    pub(crate) starts: &'a [u32],
    pub(crate) width: usize,
    pub(crate) first_line: u64,
}

impl Block<'_> {
    pub(crate) fn rows(&self) -> usize {
        self.starts.len() / (self.width + 1)
    }

    /// Where the cells of a column lie in `text`.
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        self.starts.chunks_exact(self.width + 1).map(move |row| row[column] as usize..row[column + 1] as usize - 1)
    }
}

/// One row that may join a [`Block`].
#[derive(Clone, Copy)]
pub(crate) struct BlockRow<'a> {
    pub(crate) text: &'a str,
    pub(crate) starts: &'a [u32],
}

impl<'a> BlockRow<'a> {
    pub(crate) fn cells(self) -> impl Iterator<Item = &'a str> {
        self.starts.windows(2).map(|pair| &self.text[pair[0] as usize..pair[1] as usize - 1])
    }
}
