//! A board that has a Hamiltonian cycle, and tables over its cells.

use std::ops::{Index, IndexMut};

use snake_env::{Cell, Error, Position, Solo, SoloRules};

use crate::Forfeit;

/// The size of a board with an even number of cells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Board {
    pub rows: usize,
    pub columns: usize,
}

impl Board {
    /// `bot` is named in the error.
    pub fn new(rules: &SoloRules, bot: &str) -> Result<Self, Error> {
        let (rows, columns) = Solo::new(*rules)?.size();
        if rows % 2 == 1 && columns % 2 == 1 {
            return Err(Error::Invalid(format!(
                "`{bot}` needs a cycle through every cell, and a board of {rows} by {columns} has \
                 none: make `rows` or `columns` even"
            )));
        }
        Ok(Self { rows, columns })
    }

    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    /// Refuses a game on a board of another size.
    pub fn check(self, solo: &Solo) -> Result<(), Forfeit> {
        let (Self { rows, columns }, size) = (self, solo.size());
        if size == (rows, columns) {
            return Ok(());
        }
        Err(Forfeit::new(format!(
            "the bot was made for a board of {rows} by {columns}, not {} by {}",
            size.0, size.1
        )))
    }

    /// Every cell, in the order of a cycle that starts along the top row, as the snake does.
    pub fn zigzag(self) -> Vec<Cell> {
        let Self { rows, columns } = self;
        let mut order: Vec<_> = (1..=columns).map(|column| Cell::new(1, column)).collect();
        let sweep = |line: usize, last: usize| {
            (2..=last).map(move |at| if line.is_multiple_of(2) { at } else { last + 2 - at })
        };
        if columns.is_multiple_of(2) {
            for column in (1..=columns).rev() {
                order.extend(sweep(column, rows).map(|row| Cell::new(row, column)));
            }
        } else {
            for row in 2..=rows {
                order.extend(sweep(row, columns).rev().map(|column| Cell::new(row, column)));
            }
            order.extend((2..=rows).rev().map(|row| Cell::new(row, 1)));
        }
        order
    }
}

/// A value for each cell of a board and of its wall.
#[derive(Debug, Clone)]
pub(super) struct CellMap<T>(Vec<T>);

/// The same as within a [`Cell`], which makes indexing free.
const STRIDE: usize = 64;

impl<T: Clone> CellMap<T> {
    pub fn new(board: Board, value: T) -> Self {
        Self(vec![value; (board.rows + 2) * STRIDE])
    }

    pub fn fill(&mut self, value: T) {
        self.0.fill(value);
    }
}

impl<T> Index<Cell> for CellMap<T> {
    type Output = T;

    fn index(&self, cell: Cell) -> &T {
        &self.0[cell.row() * STRIDE + cell.column()]
    }
}

impl<T> IndexMut<Cell> for CellMap<T> {
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        &mut self.0[cell.row() * STRIDE + cell.column()]
    }
}
