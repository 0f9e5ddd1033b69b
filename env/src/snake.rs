//! A snake's body.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cell, Direction};

/// A snake's cells, in a ring buffer with room for all the growth that the rules allow.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snake {
    /// Its length is a power of two.
    ring: Box<[Cell]>,
    head_slot: usize,
    len: usize,
    head: Cell,
    tail: Cell,
    heading: Direction,
}

#[expect(clippy::len_without_is_empty, reason = "a snake is never empty")]
impl Snake {
    /// A snake with no place yet, that can grow to `max_len`.
    pub(crate) fn with_capacity(max_len: usize) -> Self {
        let nowhere = Cell::new(1, 1);
        let ring = vec![nowhere; max_len.next_power_of_two()].into();
        Self { ring, head_slot: 0, len: 1, head: nowhere, tail: nowhere, heading: Direction::Right }
    }

    /// Lays the snake out straight from `tail`.
    #[inline]
    pub(crate) fn lay_straight(&mut self, tail: Cell, heading: Direction, len: usize) {
        (self.ring[0], self.tail) = (tail, tail);
        let mut head = tail;
        for slot in &mut self.ring[1..len] {
            head = head.step(heading);
            *slot = head;
        }
        (self.head_slot, self.len, self.head, self.heading) = (len - 1, len, head, heading);
    }

    /// Lays the snake on `cells`, head first, each a neighbour of the next.
    pub(crate) fn lay(&mut self, cells: &[Cell]) {
        self.lay_straight(cells[cells.len() - 1], Direction::Right, 1);
        for link in cells.windows(2).rev() {
            self.advance(link[1].direction_to(link[0]).expect("the cells are neighbours"), true);
        }
    }

    /// Moves the head on. The tail follows unless the snake `grows`.
    #[inline]
    pub(crate) fn advance(&mut self, direction: Direction, grows: bool) {
        let (head, head_slot) =
            (self.head.step(direction), (self.head_slot + 1) & (self.ring.len() - 1));
        self.ring[head_slot] = head;
        (self.head, self.head_slot, self.heading) = (head, head_slot, direction);
        self.len += usize::from(grows);
        self.tail = self.cell(self.len - 1);
    }

    /// How many cells it covers.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its first cell.
    #[inline]
    pub fn head(&self) -> Cell {
        self.head
    }

    /// Its last cell.
    #[inline]
    pub fn tail(&self) -> Cell {
        self.tail
    }

    /// The direction of its last move.
    #[inline]
    pub fn heading(&self) -> Direction {
        self.heading
    }

    /// The cell `index` places behind the head. `index` must be less than the length.
    #[inline]
    pub fn cell(&self, index: usize) -> Cell {
        debug_assert!(index < self.len);
        self.ring[self.head_slot.wrapping_sub(index) & (self.ring.len() - 1)]
    }

    /// Its cells, head first.
    #[inline]
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = Cell> + ExactSizeIterator + Clone {
        (0..self.len).map(|index| self.cell(index))
    }
}

impl PartialEq for Snake {
    fn eq(&self, other: &Self) -> bool {
        self.cells().eq(other.cells())
    }
}

impl Eq for Snake {}

impl fmt::Debug for Snake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.cells()).finish()
    }
}
