//! What lies on each cell. A body is a chain of links from its tail to its head, so a move changes
//! three cells and a position has a fixed size.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use serde_big_array::BigArray;

use super::rules::{MAX_SIZE, SnakeId};
use crate::{Cell, Direction};

/// The largest board with its wall.
const SIDE: usize = MAX_SIZE + 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Square(u8);

impl Square {
    pub(super) const EMPTY: Self = Self(0);
    pub(super) const FOOD: Self = Self(1);
    pub(super) const WALL: Self = Self(2);
    const BODY: u8 = 0x20;

    /// A part of `owner`, whose next part towards the head lies in the direction `link`.
    #[inline]
    pub(super) fn body(owner: SnakeId, link: Direction) -> Self {
        Self(Self::BODY | owner.0 << 2 | link as u8 & 3)
    }

    #[inline]
    pub(super) fn owner(self) -> Option<SnakeId> {
        (self.0 >= Self::BODY).then_some(SnakeId(self.0 >> 2 & 7))
    }

    #[inline]
    pub(super) fn link(self) -> Direction {
        Direction::STRAIGHT[usize::from(self.0 & 3)]
    }

    #[inline]
    pub(super) fn is_free(self) -> bool {
        self.0 <= Self::FOOD.0
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Grid(#[serde(with = "BigArray")] [Square; SIDE * SIDE]);

impl Grid {
    pub(super) fn empty(size: usize) -> Self {
        let mut squares = [Square::WALL; SIDE * SIDE];
        (1..=size).for_each(|row| squares[row * SIDE + 1..][..size].fill(Square::EMPTY));
        Self(squares)
    }
}

impl Index<Cell> for Grid {
    type Output = Square;

    #[inline]
    fn index(&self, cell: Cell) -> &Square {
        &self.0[cell.row() * SIDE + cell.column()]
    }
}

impl IndexMut<Cell> for Grid {
    #[inline]
    fn index_mut(&mut self, cell: Cell) -> &mut Square {
        &mut self.0[cell.row() * SIDE + cell.column()]
    }
}

/// The cells that are no hazard: a rectangle, which may be empty. Its edges are inside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SafeArea {
    pub(crate) top: u8,
    pub(crate) bottom: u8,
    pub(crate) left: u8,
    pub(crate) right: u8,
}

impl SafeArea {
    pub(super) fn whole(size: usize) -> Self {
        Self { top: 1, bottom: size as u8, left: 1, right: size as u8 }
    }

    #[inline]
    pub(crate) fn contains(self, cell: Cell) -> bool {
        let (row, column) = (cell.row() as u8, cell.column() as u8);
        (self.top <= row) & (row <= self.bottom) & (self.left <= column) & (column <= self.right)
    }

    pub(super) fn shrink(&mut self, side: Direction) {
        match side {
            _ if self.top > self.bottom || self.left > self.right => {}
            Direction::Up => self.top += 1,
            Direction::Down => self.bottom -= 1,
            Direction::Left => self.left += 1,
            _ => self.right -= 1,
        }
    }
}
