//! Encircling: a snake that follows its own tail round a food keeps it from ever being eaten.

use super::Duel;
use crate::{Bitboard, Cell, Direction, Position, Seat};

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
        let inside = Bitboard::enclosed_by(ring.clone());
        let stays_free = |cell| inside.contains(cell) && !self.blocked.contains(cell);
        ring.clone().zip(ring.cycle().skip(1)).all(|(from, to)| {
            let sides = [Cell::new(from.row(), to.column()), Cell::new(to.row(), from.column())];
            from.manhattan(to) == 1 || self.has_star(seat) && sides.into_iter().any(stays_free)
        })
    }

    /// The foods inside `ring`, or none if the other snake is inside too.
    #[inline]
    fn food_inside(&self, seat: Seat, ring: impl Iterator<Item = Cell> + Clone) -> usize {
        let inside = Bitboard::enclosed_by(ring);
        if inside.contains(self.snake(seat.other()).head()) {
            return 0;
        }
        self.food().iter().filter(|&&food| inside.contains(food)).count()
    }
}
