//! The outline of a rectangle, as a track that a snake can run round.

use snake_env::{Bitboard, Cell};

/// A rectangle of at least 3 by 3 cells. Its bounds are the rows and columns of its outline.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rectangle {
    pub top: usize,
    pub left: usize,
    pub bottom: usize,
    pub right: usize,
}

impl Rectangle {
    /// Every rectangle on a board of `size` with `perimeter` cells in its outline and `cell` inside.
    #[inline]
    pub fn around(
        cell: Cell,
        perimeter: usize,
        size: (usize, usize),
    ) -> impl Iterator<Item = Self> {
        let starts = |inner: usize, span: usize, side: usize| {
            (inner + 1).saturating_sub(span).max(1)..inner.min((side + 1).saturating_sub(span))
        };
        (2..(perimeter / 2 - 1).min(size.0)).flat_map(move |down| {
            let across = perimeter / 2 - down;
            starts(cell.row(), down, size.0).flat_map(move |top| {
                starts(cell.column(), across, size.1).map(move |left| Self {
                    top,
                    left,
                    bottom: top + down,
                    right: left + across,
                })
            })
        })
    }

    /// How many cells the outline has.
    #[inline]
    pub fn perimeter(self) -> usize {
        2 * (self.bottom - self.top + self.right - self.left)
    }

    /// Whether `cell` is on the outline or inside it.
    #[inline]
    pub fn covers(self, cell: Cell) -> bool {
        (self.top..=self.bottom).contains(&cell.row())
            && (self.left..=self.right).contains(&cell.column())
    }

    /// Whether `cell` is on the outline.
    #[inline]
    pub fn passes(self, cell: Cell) -> bool {
        self.covers(cell) && (self.is_end_row(cell) || self.is_end_column(cell))
    }

    /// Whether `cell` is one of the four corners.
    #[inline]
    pub fn has_corner(self, cell: Cell) -> bool {
        self.is_end_row(cell) && self.is_end_column(cell)
    }

    /// The covered cell that is nearest to `cell`.
    #[inline]
    pub fn clamp(self, cell: Cell) -> Cell {
        let row = cell.row().max(self.top).min(self.bottom);
        Cell::new(row, cell.column().max(self.left).min(self.right))
    }

    /// The cell of the outline after `cell`, which must be on it.
    #[inline]
    pub fn next(self, cell: Cell, clockwise: bool) -> Cell {
        let (row, column) = (cell.row(), cell.column());
        let (rightward_row, leftward_row, downward_column) = match clockwise {
            true => (self.top, self.bottom, self.right),
            false => (self.bottom, self.top, self.left),
        };
        if row == rightward_row && column < self.right {
            Cell::new(row, column + 1)
        } else if row == leftward_row && column > self.left {
            Cell::new(row, column - 1)
        } else if column == downward_column {
            Cell::new(row + 1, column)
        } else {
            Cell::new(row - 1, column)
        }
    }

    /// Whether the outline has none of `cells`.
    #[inline]
    pub fn avoids(self, cells: &Bitboard) -> bool {
        let (left, right) = (1u64 << self.left, 1u64 << self.right);
        let sides = (self.top + 1..self.bottom).fold(0, |any, row| any | cells.row(row));
        let ends = cells.row(self.top) | cells.row(self.bottom);
        sides & (left | right) == 0 && ends & (right | (right - left)) == 0
    }

    #[inline]
    fn is_end_row(self, cell: Cell) -> bool {
        cell.row() == self.top || cell.row() == self.bottom
    }

    #[inline]
    fn is_end_column(self, cell: Cell) -> bool {
        cell.column() == self.left || cell.column() == self.right
    }
}
