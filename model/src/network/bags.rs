//! Lists of rows of an embedding table.

use std::ops::Range;

/// A list of row numbers for each observation.
#[derive(Debug)]
pub(super) struct Bags {
    pub(super) rows: Vec<u16>,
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
        let len = padded.partition_point(|slot| row(slot) != 0);
        self.rows.extend(padded[..len].iter().map(row));
        self.starts.push(self.rows.len());
    }

    #[inline]
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &[u16]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// Cuts the lists into tokens of `len` rows. Returns a list for each token, and which of those
    /// each old list has become.
    pub(super) fn into_tokens(self, len: usize) -> (Self, Vec<Range<usize>>) {
        let owners = self.starts.windows(2).map(|ends| ends[0] / len..ends[1] / len).collect();
        (Self { starts: (0..=self.rows.len()).step_by(len).collect(), rows: self.rows }, owners)
    }

    /// Cuts each list into the same number of tokens of `len` rows, with empty ones at its end.
    pub(super) fn into_padded_tokens(self, len: usize) -> Self {
        let most = self.iter().map(<[u16]>::len).fold(len, usize::max) / len;
        let ends = self
            .starts
            .windows(2)
            .flat_map(|ends| (1..=most).map(move |token| (ends[0] + token * len).min(ends[1])));
        Self { starts: [0].into_iter().chain(ends).collect(), rows: self.rows }
    }
}
