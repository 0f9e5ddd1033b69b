//! Encircling: a snake that follows its own tail round a food keeps it from ever being eaten.

use super::Duel;
use crate::{Cell, Direction, Position, Seat};

impl Duel {
    /// How many foods the other snake can never reach while `seat` follows its tail. It is 0
    /// unless the snake forms a closed loop now. [`Position::has_decided`] also makes sure that
    /// the loop's diagonal links stay open.
    #[inline]
    pub fn guarded_food(&self, seat: Seat) -> usize {
        let snake = self.snake(seat);
        let closing = snake.head().direction_to(snake.tail());
        if !closing.is_some_and(|direction| self.safe_moves_of(seat).contains(direction)) {
            return 0;
        }
        self.food_inside(seat, snake.cells())
    }

    /// The foods that [`Duel::guarded_food`] counts.
    pub(super) fn guarded_cells(&self, seat: Seat) -> Vec<Cell> {
        if self.guarded_food(seat) == 0 {
            return Vec::new();
        }
        let inside = Inside::of(self.snake(seat).cells());
        self.food().iter().copied().filter(|&food| inside.contains(food)).collect()
    }

    /// What [`Duel::guarded_food`] would be after a safe move of `seat` that does not eat.
    pub fn guarded_food_after(&self, seat: Seat, direction: Direction) -> usize {
        let snake = self.snake(seat);
        let head = snake.head().step(direction);
        let tail = snake.cell(snake.len() - 2);
        let can_close =
            |way| self.preview(seat, direction).blocked.safe_moves(head, tail).contains(way);
        if self.distance(seat, head, tail) != 1 || !head.direction_to(tail).is_some_and(can_close) {
            return 0;
        }
        self.food_inside(seat, std::iter::once(head).chain(snake.cells().take(snake.len() - 1)))
    }

    /// Whether `seat` wins on the idle counter if it keeps `guarded` foods (at least one) from
    /// being eaten, even if the other snake eats all the rest.
    #[inline]
    pub fn is_ahead_by_guarding(&self, seat: Seat, guarded: usize) -> bool {
        let rest = self.food().len().saturating_sub(guarded) as u32;
        guarded > 0 && self.score(seat) > self.score(seat.other()) + rest
    }

    /// Whether the snake of `seat`, which forms a closed loop, can go round it for ever. A diagonal
    /// link needs a free cell beside it, and only one inside the loop is sure to stay free.
    #[inline(never)]
    pub(super) fn can_hold_loop(&self, seat: Seat) -> bool {
        let ring = self.snake(seat).cells();
        let inside = Inside::of(ring.clone());
        let stays_free = |cell| inside.contains(cell) && !self.blocked.contains(cell);
        ring.clone().zip(ring.cycle().skip(1)).all(|(from, to)| {
            let sides = [Cell::new(from.row(), to.column()), Cell::new(to.row(), from.column())];
            from.manhattan(to) == 1 || self.has_star(seat) && sides.into_iter().any(stays_free)
        })
    }

    /// The foods inside `ring`, or none if the other snake is inside too.
    #[inline]
    fn food_inside(&self, seat: Seat, ring: impl Iterator<Item = Cell> + Clone) -> usize {
        let inside = Inside::of(ring);
        if inside.contains(self.snake(seat.other()).head()) {
            return 0;
        }
        self.food().iter().filter(|&&food| inside.contains(food)).count()
    }
}

/// The cells that a ring encloses, a row in each word. Its own cells may fall on either side.
struct Inside([u64; 64]);

impl Inside {
    /// The even-odd rule for a whole row at once: each link between two rows flips everything to
    /// its right in the upper one.
    #[inline]
    fn of(ring: impl Iterator<Item = Cell> + Clone) -> Self {
        let mut rows = [0; 64];
        let mut last = ring.clone().last().unwrap_or(Cell::new(0, 0));
        for cell in ring {
            let upper = last.min(cell);
            if last.row() != cell.row() {
                rows[upper.row()] ^= u64::MAX << upper.column();
            }
            last = cell;
        }
        Self(rows)
    }

    #[inline]
    fn contains(&self, cell: Cell) -> bool {
        self.0[cell.row()] >> cell.column() & 1 == 1
    }
}
