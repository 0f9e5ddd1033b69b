//! Lists of rows of an embedding table.

use std::ops::Range;

/// Lists of row numbers, one after another.
#[derive(Debug, Clone)]
pub(super) struct Bags {
    rows: Vec<u16>,
    /// Where each list starts, and where the last one ends.
    starts: Vec<usize>,
}

impl Bags {
    pub(super) fn new(lists: usize, longest: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { rows: Vec::with_capacity(lists * longest), starts }
    }

    /// Adds a list, up to its padding.
    #[inline]
    pub(super) fn push<T>(&mut self, padded: &[T], row: impl Fn(&T) -> u16) {
        // Copying and counting it all has no branch to mispredict.
        let start = self.rows.len();
        self.rows.extend(padded.iter().map(row));
        let len: u32 = self.rows[start..].iter().map(|&row| u32::from(row != 0)).sum();
        self.rows.truncate(start + len as usize);
        self.starts.push(self.rows.len());
    }

    #[inline]
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &[u16]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// For a table that has no row for the padding.
    pub(super) fn counted_from_zero(mut self) -> Self {
        self.rows.iter_mut().for_each(|row| *row -= 1);
        self
    }

    /// Cuts the lists into tokens of `len` rows. Returns a list for each token, and which of those
    /// each old list has become.
    pub(super) fn into_tokens(self, len: usize) -> (Self, Vec<Range<usize>>) {
        let owners = self.starts.windows(2).map(|ends| ends[0] / len..ends[1] / len).collect();
        let mut starts: Vec<_> = (0..=self.rows.len()).step_by(len).collect();
        // A tensor needs a row, so a batch without tokens gets one that nobody owns.
        starts.resize(starts.len().max(2), 0);
        (Self { starts, rows: self.rows }, owners)
    }
}
