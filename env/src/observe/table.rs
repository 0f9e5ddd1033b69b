//! The form of a `moves` table. A feature is a signed byte that stands for 127ths, so the compact
//! form is exact.
//!
//! A table with a row for each action. The row of a fatal or unavailable move is all zeros. Every
//! other row starts with that move's own features, and ends with features of the position that all
//! rows share. Values are multiples of 1/127 from −1 to 1: `x / n` below is held within that range.
//!
//! These features do much of the planning for the network: they hold routes over the food, a guess
//! at the other snake's route, flood fills and distances to rings. None is made by playing on, so
//! none can see a future deal.

use multiversion::multiversion;

use crate::Direction;

/// A row has the move's own features, then those of the position, which all rows share.
/// The compact form is each move's own features, then the shared ones once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub(super) actions: usize,
    /// The first is 1 for a safe move. Any other move has a row of zeros.
    pub(super) own: usize,
    pub(super) shared: usize,
}

impl Layout {
    /// That of a game without a table.
    pub(super) const NONE: Self = Self { actions: 0, own: 0, shared: 0 };

    pub(super) const fn width(&self) -> usize {
        self.own + self.shared
    }

    pub(super) const fn compact_len(&self) -> usize {
        self.actions * self.own + self.shared
    }

    /// Clears a compact table, and returns its part for the moves and its shared part.
    #[inline(always)]
    pub(super) fn split<'a>(&self, compact: &'a mut [u8]) -> (Rows<'a>, Features<'a>) {
        compact.fill(0);
        let (cells, shared) = compact.split_at_mut(self.actions * self.own);
        (Rows { cells, own: self.own }, Features { cells: shared, next: 0 })
    }

    #[inline]
    pub(super) fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        let own = &compact[action.index() * self.own..][..self.own];
        match own[0] {
            0 => out.fill(0.0),
            _ => expand(own, &compact[self.actions * self.own..], out),
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn expand(own: &[u8], shared: &[u8], out: &mut [f32]) {
    let (own_out, shared_out) = out.split_at_mut(own.len());
    for (values, levels) in [(own_out, own), (shared_out, shared)] {
        for (value, &level) in values.iter_mut().zip(levels) {
            *value = f32::from(level as i8) * (1.0 / 127.0);
        }
    }
}

/// The moves' own features.
pub(super) struct Rows<'a> {
    cells: &'a mut [u8],
    own: usize,
}

impl Rows<'_> {
    /// Marks `action` as safe, and returns the writer for the rest of its features.
    #[inline(always)]
    pub(super) fn safe_move(&mut self, action: Direction) -> Features<'_> {
        let mut features =
            Features { cells: &mut self.cells[action.index() * self.own..][..self.own], next: 0 };
        features.flag(true);
        features
    }
}

/// Writes features one after another.
pub(super) struct Features<'a> {
    cells: &'a mut [u8],
    next: usize,
}

impl Features<'_> {
    /// 1 or 0.
    #[inline(always)]
    pub(super) fn flag(&mut self, value: bool) {
        self.ratio(i32::from(value), 1);
    }

    /// `value / scale`, held within -1 to 1.
    #[inline(always)]
    pub(super) fn ratio(&mut self, value: i32, scale: i32) {
        self.cells[self.next] = (value.clamp(-scale, scale) * 127 / scale) as u8;
        self.next += 1;
    }

    /// Leaves `count` features at 0.
    #[inline(always)]
    pub(super) fn skip(&mut self, count: usize) {
        self.next += count;
    }

    /// Checks that the layout and the writer agree.
    #[inline(always)]
    pub(super) fn finish(self) {
        assert_eq!(self.next, self.cells.len(), "the features do not fill their layout");
    }
}
