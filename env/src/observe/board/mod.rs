//! `board-v1`: the board itself, seen from the head, as a list of the features that are on.
//!
//! It holds places, plain distances and counters, and nothing that takes a search to find.
//!
//! **The view is turned.** It is centred on the own head, and turned so that the last move points
//! up (up-right after a diagonal). It is then mirrored, if need be, so that the first cell of the
//! body that lies off that line is on the right. A left curl and a right curl thus look the same,
//! and one lesson serves all eight ways in which a position can lie.
//!
//! **Masks and actions are turned with it.** In an environment that shows `board-v1`, action 3 (up)
//! goes straight on, and action 1 (right) turns to the side that the body bends to. A diagonal
//! without a star goes sideways in the view. In Rust, `Observer::mask` and `Observer::board_move`
//! convert, and agents always answer in the board's own directions. `board-unturned-v1` is the same
//! list without turning or mirroring.
//!
//! **The form.** Each feature owns a run of indices, one for each of its values, and the runs
//! follow each other in the order of the tables, from index 1. A value beyond a run counts as its
//! nearer end. The observation lists the indices that are on, and is padded with 0. Offsets are
//! rows down and columns right, and the cells of a square are numbered row by row. A *distance* is
//! the number of moves on an empty board, with diagonals for a snake that has a star. A *link* is
//! the action number of the way from a body cell towards the head.

pub(super) mod duel;
pub(super) mod planes;
mod race;
pub(super) mod solo;
mod tokens;

use crate::{Cell, Direction, Symmetry};

/// How far the square of near cells reaches from the head.
const NEAR: i32 = 5;

/// The indices as floats.
pub(super) fn expand(compact: &[u8], out: &mut [f32]) {
    for (value, &bytes) in out.iter_mut().zip(compact.as_chunks().0) {
        *value = u16::from_le_bytes(bytes).into();
    }
}

/// A run of indices, one for each value from `low` to `high`. Values beyond count as the nearer end.
#[derive(Clone, Copy)]
struct Feature {
    first: i32,
    low: i32,
    high: i32,
}

impl Feature {
    /// Index 0, which pads the lists.
    const PADDING: Self = Self { first: 0, low: 0, high: 0 };

    /// The feature whose indices follow this one's.
    const fn then(self, low: i32, high: i32) -> Self {
        Self { first: self.end() as i32, low, high }
    }

    /// Like [`Self::then`], for each of `kinds` on each cell within `radius` of the head.
    const fn then_square(self, radius: i32, kinds: i32) -> Self {
        self.then(0, (2 * radius + 1).pow(2) * kinds - 1)
    }

    const fn end(self) -> usize {
        (self.first + self.high - self.low + 1) as usize
    }

    #[inline(always)]
    fn index(self, value: i32) -> u16 {
        (self.first + value.clamp(self.low, self.high) - self.low) as u16
    }
}

/// The number of an offset in the square of `radius`, row by row, if it lies there.
#[inline(always)]
fn place(radius: i32, (rows, columns): (i32, i32)) -> Option<i32> {
    (rows.abs() <= radius && columns.abs() <= radius)
        .then(|| (rows + radius) * (2 * radius + 1) + columns + radius)
}

/// The board as one head sees it.
#[derive(Clone, Copy)]
struct View {
    head: Cell,
    symmetry: Symmetry,
}

impl View {
    #[inline(always)]
    fn offset(self, cell: Cell) -> (i32, i32) {
        self.symmetry.apply_offset(self.head.offset_to(cell))
    }

    /// The action number of the way from a cell of a body to the one `ahead` of it.
    #[inline(always)]
    fn link(self, cell: Cell, ahead: Cell) -> i32 {
        cell.direction_to(ahead).map_or(0, |link| self.symmetry.apply(link) as i32)
    }

    /// The cells between the head and each wall, by the view's action number.
    #[inline(always)]
    fn room(self, (rows, columns): (usize, usize)) -> [i32; 4] {
        let (row, column) = (self.head.row(), self.head.column());
        let on_board = [rows - row, columns - column, column - 1, row - 1];
        Direction::STRAIGHT.map(|way| on_board[self.symmetry.undo(way).index() % 4] as i32)
    }
}

/// A list of indices being written.
pub(super) struct Indices<'a> {
    slots: &'a mut [[u8; 2]],
    len: usize,
}

impl<'a> Indices<'a> {
    #[inline(always)]
    pub(super) fn new(compact: &'a mut [u8]) -> Self {
        compact.fill(0);
        Self { slots: compact.as_chunks_mut().0, len: 0 }
    }

    #[inline(always)]
    fn push(&mut self, feature: Feature, value: i32) {
        self.push_index(feature.index(value));
    }

    #[inline(always)]
    pub(super) fn push_index(&mut self, index: u16) {
        self.slots[self.len] = index.to_le_bytes();
        self.len += 1;
    }

    /// Replaces or drops each index so far.
    #[inline(always)]
    fn filter_map(&mut self, change: impl Fn(u16) -> Option<u16>) {
        for slot in 0..std::mem::take(&mut self.len) {
            if let Some(index) = change(u16::from_le_bytes(std::mem::take(&mut self.slots[slot]))) {
                self.push_index(index);
            }
        }
    }

    /// Pushes `first + n * stride + kinds[n]` for each `n`, in one loop with no check inside it.
    #[inline(always)]
    fn push_run(&mut self, feature: Feature, first: i32, stride: u16, kinds: &[u8]) {
        let mut index = feature.index(first);
        for (slot, &kind) in self.slots[self.len..][..kinds.len()].iter_mut().zip(kinds) {
            *slot = (index + u16::from(kind)).to_le_bytes();
            index += stride;
        }
        self.len += kinds.len();
    }

    /// Sorts the indices from `start` on, so that the order of dealing leaves no trace.
    #[inline(always)]
    fn sort_from(&mut self, start: usize) {
        self.slots[start..self.len].sort_unstable_by_key(|&bytes| u16::from_le_bytes(bytes));
    }
}
