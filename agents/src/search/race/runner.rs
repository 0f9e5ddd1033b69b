//! A snake as the race sees it: a point that crosses an empty board, with a clock.

use snake_env::{Cell, Duel, Item, Position, Seat};

use crate::encircle;

/// Ticks of the clock in a round. A move at double speed takes half, and odd ticks break ties.
pub(super) const ROUND: i32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Runner {
    pub cell: Cell,
    /// When it is at `cell`.
    pub clock: i32,
    pub fast_until: i32,
    pub length: i32,
    pub has_star: bool,
}

impl Runner {
    pub fn new(duel: &Duel, seat: Seat) -> Self {
        let (rounds, moves) = (duel.speed_rounds_left(seat) as i32, duel.moves_in_turn(seat));
        let clock = match seat == duel.mover() {
            true if rounds > 0 && moves == 1 => 1,
            true => -1,
            false if moves == 2 => 2,
            false => 0,
        };
        Self {
            cell: duel.snake(seat).head(),
            clock,
            fast_until: clock + ROUND * rounds,
            length: duel.snake(seat).len() as i32,
            has_star: duel.has_star(seat),
        }
    }

    #[inline]
    pub fn distance(&self, to: Cell) -> i32 {
        (if self.has_star { self.cell.chebyshev(to) } else { self.cell.manhattan(to) }) as i32
    }

    /// The time after `moves` more moves.
    #[inline]
    pub fn time_after(&self, moves: i32) -> i32 {
        let fast_moves = ((self.fast_until - self.clock).max(0) / (ROUND / 2)).min(moves);
        self.clock + ROUND * moves - ROUND / 2 * fast_moves
    }

    #[inline]
    pub fn arrival(&self, at: Cell) -> i32 {
        self.time_after(self.distance(at))
    }

    /// An estimate of the moves that close a ring round `food`.
    #[inline]
    pub fn ring_moves(&self, food: Cell) -> i32 {
        (self.distance(food) - (self.length / 4).max(2)).max(0) + self.length - 1
    }

    /// Whether a ring round one of the `food` that is left would win.
    #[inline]
    pub fn can_ring(&self, rival: &Self, food: i32) -> bool {
        self.length >= rival.length + food
            && encircle::fits_ring(self.length as usize, self.has_star)
    }

    #[inline]
    pub fn take(&mut self, item: Item, cell: Cell, time: i32, speed_rounds: u32) {
        (self.cell, self.clock) = (cell, time);
        match item {
            Item::Speed => self.fast_until = time + ROUND * speed_rounds as i32,
            Item::Star => self.has_star = true,
            _ => self.length += 1,
        }
    }

    /// Where it is at `time` on its way to `goal`, if it closes the longer gap first.
    #[inline]
    pub fn towards(mut self, goal: Cell, time: i32) -> Self {
        let ticks = (time - self.clock).max(0);
        let moves = (ticks + (self.fast_until - self.clock).clamp(0, ticks)) / ROUND;
        let (rows, columns) = self.cell.offset_to(goal);
        let (down, across) = (rows.abs(), columns.abs());
        let (rows_left, columns_left) = if self.has_star {
            ((down - moves).max(0), (across - moves).max(0))
        } else {
            let left = (down + across - moves).max(0);
            let rows_left = (left / 2).max(left - across).min(down);
            (rows_left, left - rows_left)
        };
        self.clock = self.time_after(moves);
        self.cell = Cell::new(
            (goal.row() as i32 - rows.signum() * rows_left) as usize,
            (goal.column() as i32 - columns.signum() * columns_left) as usize,
        );
        self
    }
}
