//! Where a move leads, by flood fills in which bodies leave their cells as time goes by.

use std::ops::{BitAnd, BitOr, Not};

use super::{Battlesnake, SnakeId};
use crate::{Cell, Direction};

/// The turns that a flood fill looks ahead.
const HORIZON: usize = 40;

/// What lies ahead of a snake after one of its safe moves.
///
/// All heads spread out at once, and a cell belongs to whoever comes first. A rival that is at
/// least as long wins a tie. A snake is *confined* if it has fewer cells than it would have to
/// wait turns for a way on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prospect {
    /// The cells that belong to it, hazards left out.
    pub cells: u32,
    /// Those that belong to its rivals.
    pub rival_cells: u32,
    /// The food on its cells.
    pub food: u32,
    /// The moves to the nearest of that, this one included.
    pub food_distance: Option<u32>,
    /// Whether its rivals can confine it.
    pub is_confined: bool,
    /// Whether all its rivals are confined.
    pub confines: bool,
    /// Whether it can reach a cell of its own body as that is left, and so follow its tail.
    pub finds_tail: bool,
    /// If it is confined even when no rival moves in its way, the cells that it has left.
    pub dead_end: Option<u32>,
}

impl Battlesnake {
    /// The prospect of each safe move of `snake`, by action number.
    pub fn prospects(&self, snake: SnakeId) -> [Option<Prospect>; 4] {
        if self.rules.size <= 11 {
            self.look_ahead::<2>(snake)
        } else {
            self.look_ahead::<6>(snake)
        }
    }

    fn look_ahead<const WORDS: usize>(&self, snake: SnakeId) -> [Option<Prospect>; 4] {
        let (flood, own) = (Flood::<WORDS>::new(self, snake), self.snakes[snake]);
        let mut heads = [Cells::NONE; 2];
        for rival in self.rivals(snake).map(|rival| &self.snakes[rival]) {
            heads[usize::from(rival.length < own.length)].insert(rival.head, flood.size);
        }
        let safe = self.safe_moves(snake);
        Direction::STRAIGHT
            .map(|way| safe.contains(way).then(|| flood.prospect(own.head.step(way), heads)))
    }
}

struct Flood<const WORDS: usize> {
    size: usize,
    /// The cells with a neighbour on their left, and on their right.
    inner: [Cells<WORDS>; 2],
    food: Cells<WORDS>,
    own_body: Cells<WORDS>,
    harmless: Cells<WORDS>,
    /// By turn, the cells that become free with it. Those that are free now come with turn 1.
    freed: [Cells<WORDS>; HORIZON + 1],
    /// No side needs to wait longer than this for a way on.
    longest_wait: usize,
}

/// The cells that one side has reached.
#[derive(Clone, Copy)]
struct Side<const WORDS: usize> {
    cells: Cells<WORDS>,
    is_confined: bool,
}

impl<const WORDS: usize> Flood<WORDS> {
    fn new(board: &Battlesnake, me: SnakeId) -> Self {
        let (size, area) = (board.rules.size, board.safe_area);
        let rectangle = |top: usize, bottom: usize, left: usize, right: usize| {
            let mut cells = Cells::NONE;
            let row_bits = (1 << (right + 1).saturating_sub(left)) - 1;
            (top..=bottom).for_each(|row| cells.insert_run((row - 1) * size + left - 1, row_bits));
            cells
        };
        let (mut freed, mut longest_wait) = ([Cells::NONE; HORIZON + 1], 1);
        let [mut bodies, mut own_body, mut food] = [Cells::NONE; 3];
        for snake in board.living() {
            let mut body = Cells::NONE;
            for (cell, turn) in board.body(snake) {
                body.insert(cell, size);
                if let Some(cells) = freed.get_mut(usize::from(turn)) {
                    cells.insert(cell, size);
                }
                longest_wait = longest_wait.max(usize::from(turn).min(HORIZON));
            }
            (bodies, own_body) = (bodies | body, if snake == me { body } else { own_body });
        }
        board.food.iter().for_each(|&cell| food.insert(cell, size));
        let inner = [rectangle(1, size, 2, size), rectangle(1, size, 1, size - 1)];
        freed[1] = freed[1] | (inner[0] | inner[1]) & !bodies;
        let [top, bottom, left, right] =
            [area.top, area.bottom, area.left, area.right].map(usize::from);
        let harmless = rectangle(top, bottom, left, right);
        Self { size, inner, food, own_body, harmless, freed, longest_wait }
    }

    /// `heads` are those of the rivals that win a tie, and of those that lose it.
    fn prospect(&self, first: Cell, heads: [Cells<WORDS>; 2]) -> Prospect {
        let mut start = Cells::NONE;
        start.insert(first, self.size);
        let mut prospect = Prospect::default();
        let [strong, own, weak] = self.spread(start, heads, &mut prospect.food_distance);
        prospect.cells = (own.cells & self.harmless).count();
        prospect.rival_cells = ((strong.cells | weak.cells) & self.harmless).count();
        prospect.food = (own.cells & self.food).count();
        (prospect.is_confined, prospect.confines) =
            (own.is_confined, strong.is_confined && weak.is_confined);
        prospect.finds_tail = self.finds_tail(start);
        if own.is_confined {
            let [_, alone, _] = self.spread(start, [Cells::NONE; 2], &mut None);
            prospect.dead_end = alone.is_confined.then(|| alone.cells.count());
        }
        prospect
    }

    #[inline(always)]
    fn spread(
        &self,
        start: Cells<WORDS>,
        heads: [Cells<WORDS>; 2],
        food_distance: &mut Option<u32>,
    ) -> [Side<WORDS>; 3] {
        let mut free = self.freed[1] & !start;
        let [strong, weak] = heads.map(|heads| {
            let cells = self.around(heads) & free;
            free = free & !cells;
            Side { cells, is_confined: cells.is_empty() }
        });
        let mut sides = [strong, Side { cells: start, is_confined: false }, weak];
        for turn in 2..=HORIZON {
            if food_distance.is_none() && !(sides[1].cells & self.food).is_empty() {
                *food_distance = Some(turn as u32 - 1);
            }
            free = free | self.freed[turn];
            let mut has_grown = false;
            for side in sides.iter_mut().filter(|side| !side.is_confined) {
                let new = self.around(side.cells) & free;
                (side.cells, free) = (side.cells | new, free & !new);
                has_grown |= !new.is_empty();
                side.is_confined =
                    new.is_empty() && (side.cells.count() as usize) < turn.min(self.longest_wait);
            }
            if !has_grown && turn >= self.longest_wait {
                break;
            }
        }
        sides
    }

    /// Unlike [`Flood::spread`], this never waits, so the way that it finds can really be gone.
    #[inline(always)]
    fn finds_tail(&self, start: Cells<WORDS>) -> bool {
        let (mut front, mut free) = (start, self.freed[1] & !start);
        for freed in &self.freed[2..] {
            if front.is_empty() || !(front & self.own_body).is_empty() {
                break;
            }
            front = self.around(front) & (free | *freed);
            free = (free | *freed) & !front;
        }
        !(front & self.own_body).is_empty()
    }

    /// The neighbours of `cells`. Some may lie past the last cell, where nothing is ever free.
    #[inline(always)]
    fn around(&self, cells: Cells<WORDS>) -> Cells<WORDS> {
        let size = self.size as u32;
        (cells & self.inner[0]).earlier(1)
            | (cells & self.inner[1]).later(1)
            | cells.earlier(size)
            | cells.later(size)
    }
}

/// A bit for each cell, row by row.
#[derive(Clone, Copy)]
struct Cells<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Cells<WORDS> {
    const NONE: Self = Self([0; WORDS]);

    #[inline(always)]
    fn insert(&mut self, cell: Cell, size: usize) {
        let place = (cell.row() - 1) * size + cell.column() - 1;
        self.0[place / 64] |= 1 << (place % 64);
    }

    #[inline(always)]
    fn insert_run(&mut self, first: usize, bits: u64) {
        let bits = u128::from(bits) << (first % 64);
        let words = self.0.iter_mut().skip(first / 64);
        words.zip([bits as u64, (bits >> 64) as u64]).for_each(|(word, bits)| *word |= bits);
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Each cell moved on by 1 to 63 `places`.
    #[inline(always)]
    fn later(self, places: u32) -> Self {
        let carried =
            |at: usize| at.checked_sub(1).map_or(0, |before| self.0[before] >> (64 - places));
        Self(std::array::from_fn(|at| self.0[at] << places | carried(at)))
    }

    #[inline(always)]
    fn earlier(self, places: u32) -> Self {
        let carried = |at: usize| self.0.get(at + 1).map_or(0, |after| after << (64 - places));
        Self(std::array::from_fn(|at| self.0[at] >> places | carried(at)))
    }
}

impl<const WORDS: usize> BitAnd for Cells<WORDS> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

impl<const WORDS: usize> BitOr for Cells<WORDS> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl<const WORDS: usize> Not for Cells<WORDS> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
