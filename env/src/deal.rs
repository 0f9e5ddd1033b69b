//! Where new items go. The rules ask a [`Dealer`], so they hold no randomness themselves.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Bitboard, Cell, Rng};

/// Something that is dealt onto the board.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Item {
    /// Scores 1 and grows the snake.
    Food,
    /// Blocks its cell for the rest of the game.
    Obstacle,
    /// Gives two moves a round for a while.
    Speed,
    /// Allows diagonal moves for the rest of the game.
    Star,
    /// In Battlesnake, costs health. It is never dealt by a [`Dealer`].
    Hazard,
}

/// Chooses the cell of each new item: at random ([`Rng`]), from a record, or not at all
/// ([`NoDeals`]).
pub trait Dealer {
    /// A cell of `vacancies`, which is never empty, or `None` to leave the item out. Any other
    /// cell counts as `None`.
    fn deal(&mut self, item: Item, vacancies: &Vacancies<'_>) -> Option<Cell>;
}

/// Deals nothing, for a look-ahead that does not guess at the future.
#[derive(Debug, Clone, Copy)]
pub struct NoDeals;

impl Dealer for NoDeals {
    fn deal(&mut self, _: Item, _: &Vacancies<'_>) -> Option<Cell> {
        None
    }
}

impl Dealer for Rng {
    #[inline]
    fn deal(&mut self, _: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        // Guessing is quickest on an open board, counting on a full one. Both are uniform.
        const GUESSES: usize = 4;
        let Vacancies { rows, columns, .. } = vacancies;
        for _ in 0..GUESSES {
            let row = rows.start + self.below(rows.len());
            let guess = Cell::new(row, columns.start + self.below(columns.len()));
            if vacancies.contains(guess) {
                return Some(guess);
            }
        }
        vacancies.cells().nth(self.below(vacancies.cells().count()))
    }
}

/// The cells that an item may be dealt onto.
#[derive(Debug)]
pub struct Vacancies<'a> {
    pub(crate) taken: [&'a Bitboard; 2],
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
}

impl Vacancies<'_> {
    /// Whether an item may go on `cell`.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.rows.contains(&cell.row()) && self.in_row(cell.row()) >> cell.column() & 1 == 1
    }

    /// Every such cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.rows.clone().flat_map(|row| {
            let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
            std::iter::successors(Some(self.in_row(row)), without_lowest)
                .take_while(|&bits| bits != 0)
                .map(move |bits| Cell::new(row, bits.trailing_zeros() as usize))
        })
    }

    /// Asks `dealer` for a cell, if there is any to choose.
    #[inline]
    pub(crate) fn offer(&self, item: Item, dealer: &mut impl Dealer) -> Option<Cell> {
        self.rows.clone().find(|&row| self.in_row(row) != 0)?;
        dealer.deal(item, self).filter(|&cell| self.contains(cell))
    }

    #[inline]
    fn in_row(&self, row: usize) -> u64 {
        let columns = ((1 << self.columns.len()) - 1) << self.columns.start;
        columns & !(self.taken[0].row(row) | self.taken[1].row(row))
    }
}
