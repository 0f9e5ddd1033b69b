//! Winning on the idle counter, by closing a ring round a food and following the tail.
//!
//! The plan is made afresh at every move. It holds steady because each move along a rectangle
//! makes that rectangle quicker to close.

mod rectangle;

use rectangle::Rectangle;
use snake_env::{Bitboard, Cell, Direction, Duel, Position, Seat, Snake};

/// The cells round one food.
const SMALLEST_RING: usize = 8;

/// The move onto the tail, if the mover's ring is closed and guards a lead.
#[inline]
pub(crate) fn holding_move(duel: &Duel) -> Option<Direction> {
    let (seat, snake) = (duel.mover(), duel.snake(duel.mover()));
    let leads_by = |guarded| duel.is_ahead_by_guarding(seat, guarded);
    let is_ahead = |_: &Direction| leads_by(duel.food().len()) && leads_by(duel.guarded_food(seat));
    snake.head().direction_to(snake.tail()).filter(is_ahead)
}

/// The cell that the mover should head for to lay a winning ring, if it can lay one.
#[inline]
pub(crate) fn waypoint(duel: &Duel) -> Option<Cell> {
    let seat = duel.mover();
    can_lay(duel, seat).then(|| Planner::new(duel, seat).best())?
}

/// The quickest route of `seat` to a winning ring round each food that allows one.
pub(crate) fn routes(duel: &Duel, seat: Seat) -> Vec<(Cell, Route)> {
    if !can_lay(duel, seat) {
        return Vec::new();
    }
    let planner = Planner::new(duel, seat);
    duel.food().iter().filter_map(|&food| Some((food, planner.quickest(food, |_| true)?))).collect()
}

/// Whether a snake of this length can close a ring. A loop of straight moves has an even length,
/// and a diagonal across one corner makes it odd.
#[inline]
pub(crate) fn fits_ring(length: usize, has_star: bool) -> bool {
    length >= SMALLEST_RING && (length.is_multiple_of(2) || has_star)
}

#[inline]
fn can_lay(duel: &Duel, seat: Seat) -> bool {
    fits_ring(duel.snake(seat).len(), duel.has_star(seat)) && duel.is_ahead_by_guarding(seat, 1)
}

/// A way to lay the snake on a rectangle.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub waypoint: Cell,
    /// Moves until the ring is closed.
    pub moves: u32,
}

struct Planner<'a> {
    duel: &'a Duel,
    seat: Seat,
    snake: &'a Snake,
    /// Where no ring may pass: obstacles, food and the other snake.
    barred: Bitboard,
}

impl<'a> Planner<'a> {
    fn new(duel: &'a Duel, seat: Seat) -> Self {
        let snake = duel.snake(seat);
        let mut barred = duel.blocked().clone();
        snake.cells().for_each(|cell| barred.remove(cell));
        duel.food().iter().for_each(|&food| barred.insert(food));
        Self { duel, seat, snake, barred }
    }

    fn best(&self) -> Option<Cell> {
        let (mut least, mut best) = (u32::MAX, None);
        for &food in self.duel.food() {
            let rival_moves = self.rival_moves_to(food);
            let cost = |moves: u32| moves + 2 * moves.saturating_sub(rival_moves);
            if let Some(route) = self.quickest(food, |moves| cost(moves) < least) {
                (least, best) = (cost(route.moves), Some(route.waypoint));
            }
        }
        best
    }

    /// The quickest route round `food` whose number of moves `is_wanted`.
    fn quickest(&self, food: Cell, is_wanted: impl Fn(u32) -> bool) -> Option<Route> {
        let perimeter = self.snake.len().next_multiple_of(2);
        let rival = self.duel.snake(self.seat.other()).head();
        Rectangle::around(food, perimeter, self.duel.size()).fold(None, |best, ring| {
            let least = best.map_or(u32::MAX, |best: Route| best.moves);
            let route = self.route(ring, |moves| moves < least && is_wanted(moves));
            route.filter(|_| !ring.covers(rival)).or(best)
        })
    }

    /// How many moves we make while the other snake goes straight to `food`.
    fn rival_moves_to(&self, food: Cell) -> u32 {
        let (duel, rival) = (self.duel, self.seat.other());
        let pace = |seat| 1 + u32::from(duel.speed_rounds_left(seat) > 0);
        duel.distance(rival, duel.snake(rival).head(), food) * pace(self.seat) / pace(rival)
    }

    /// The quickest route onto `ring`, if it is open and its number of moves `is_wanted`.
    #[inline]
    fn route(&self, ring: Rectangle, is_wanted: impl Fn(u32) -> bool) -> Option<Route> {
        let head = self.snake.head();
        if ring.passes(head) {
            let routes =
                [true, false].map(|clockwise| self.route_along(ring, clockwise, &is_wanted));
            return routes.into_iter().flatten().min_by_key(|route| route.moves);
        }
        let waypoint = ring.clamp(head);
        let moves = self.duel.distance(self.seat, head, waypoint) + self.snake.len() as u32 - 1;
        (waypoint != head && is_wanted(moves) && ring.avoids(&self.barred))
            .then_some(Route { waypoint, moves })
    }

    /// The route one way round `ring` for a head that is on it.
    fn route_along(
        &self,
        ring: Rectangle,
        clockwise: bool,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Option<Route> {
        let (laid, mut must_cut) = self.laid_on(ring, clockwise);
        let moves = (self.snake.len() - laid).max(1);
        if !is_wanted(moves as u32) || !ring.avoids(&self.barred) {
            return None;
        }
        let (mut cell, mut waypoint) = (self.snake.head(), None);
        for step in 1..=moves {
            cell = ring.next(cell, clockwise);
            if must_cut && ring.has_corner(cell) {
                (cell, must_cut) = (ring.next(cell, clockwise), false);
            }
            let mut still_there = self.snake.cells().take(self.snake.len() - step);
            if self.duel.blocked().contains(cell) && still_there.any(|body| body == cell) {
                return None;
            }
            waypoint.get_or_insert(cell);
        }
        Some(Route { waypoint: waypoint?, moves: moves as u32 })
    }

    /// How many cells from the head back already follow `ring`, and whether a corner is yet to be cut.
    fn laid_on(&self, ring: Rectangle, clockwise: bool) -> (usize, bool) {
        let mut must_cut = ring.perimeter() > self.snake.len();
        let (mut laid, mut expected) = (1, self.snake.head());
        for cell in self.snake.cells().skip(1) {
            expected = ring.next(expected, !clockwise);
            if must_cut && ring.has_corner(expected) && ring.next(expected, !clockwise) == cell {
                (expected, must_cut) = (cell, false);
            }
            if cell != expected {
                break;
            }
            laid += 1;
        }
        (laid, must_cut)
    }
}
