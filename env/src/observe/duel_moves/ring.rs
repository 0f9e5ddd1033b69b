//! How near each snake is to a ring round a food.

use arrayvec::ArrayVec;

use crate::duel::MAX_FOOD;
use crate::observe::table::Features;
use crate::{Cell, Direction, Duel, Item, Position, Preview, Seat};

pub(super) struct Rings<'a> {
    duel: &'a Duel,
    me: Seat,
    nearest_food: Cell,
    is_nearest_cluttered: bool,
    /// The viewer's soonest loop, and the one with the most lead.
    own: Option<[Loop; 2]>,
    /// The other snake's soonest loop.
    other: Option<Loop>,
}

/// A loop that a snake could close round a food on an empty board.
#[derive(Clone, Copy)]
struct Loop {
    food: Cell,
    moves: i32,
    /// The rival's distance to the food.
    rival: i32,
}

impl<'a> Rings<'a> {
    #[inline(always)]
    pub(super) fn new(duel: &'a Duel, me: Seat, nearest_food: Cell) -> Self {
        let soonest = |loops: &[Loop]| loops.iter().copied().min_by_key(|it| (it.moves, it.food));
        let own = winning_loops(duel, me);
        let safest = own.iter().copied().min_by_key(|it| (it.moves - it.rival, it.moves, it.food));
        let (own, other) = (soonest(&own).zip(safest), soonest(&winning_loops(duel, me.other())));
        Self {
            duel,
            me,
            nearest_food,
            is_nearest_cluttered: is_cluttered(duel, nearest_food),
            own: own.map(<[Loop; 2]>::from),
            other,
        }
    }

    /// The other snake's ring.
    #[inline(always)]
    pub(super) fn describe(&self, features: &mut Features<'_>) {
        let (duel, other) = (self.duel, self.me.other());
        let snake = duel.snake(other);
        let nearest =
            duel.food().iter().copied().min_by_key(|&food| (snake.head().manhattan(food), food));
        features.flag(duel.guarded_food(other) > 0);
        features.ratio(hugging(snake.cells(), snake.head(), duel.food()), 8);
        features.ratio(nearest.map_or(0, |food| winding(snake.cells(), food).abs()), 8);
        let Some(Loop { moves, rival, .. }) = self.other else { return features.skip(4) };
        features.flag(true);
        features.ratio(40 - moves.min(40), 40);
        features.ratio(moves - rival, 4);
        features.ratio(moves - rival, 16);
    }

    /// The viewer's ring after a move.
    #[inline(always)]
    pub(super) fn describe_move(
        &self,
        direction: Direction,
        after: &Preview,
        features: &mut Features<'_>,
    ) {
        let &Self { duel, me, nearest_food: food, .. } = self;
        let snake = duel.snake(me);
        let approach =
            |Loop { food, rival, .. }| duel.distance(me, after.head, food) as i32 - rival;
        features.ratio(self.other.map_or(0, approach), 1);
        if after.eats || duel.food().is_empty() {
            return features.skip(19);
        }

        let body = std::iter::once(after.head).chain(snake.cells().take(snake.len() - 1));
        let guarded = duel.guarded_food_after(me, direction);
        let hugging = hugging(body.clone(), after.head, duel.food());
        let turned = winding(body.clone(), food);
        let to_tail = duel.distance(me, after.head, after.tail) as i32;
        features.flag(guarded > 0);
        features.flag(duel.is_ahead_by_guarding(me, guarded));
        features.ratio(hugging, 8);
        features.flag(hugging > 0);
        features.ratio(turned.abs(), 8);
        features.ratio(winding([after.head, snake.head()].into_iter(), food) * turned.signum(), 1);
        features.ratio(6 - after.head.chebyshev(food).min(6) as i32, 6);
        features.ratio(to_tail, 8);
        features.ratio(to_tail - duel.distance(me, snake.head(), snake.tail()) as i32, 2);
        features.flag(self.is_nearest_cluttered);

        features.flag(self.own.is_some());
        let Some(loops) = self.own else { return features.skip(8) };
        for Loop { food, moves: before, rival } in loops {
            let moves = moves_to_loop(body.clone(), snake.len() as i32, food);
            features.ratio(40 - moves.min(40), 40);
            features.ratio(8 - moves.min(8), 8);
            features.ratio(moves - before, 1);
            features.ratio(rival - moves, 12);
        }
    }
}

/// A loop for each food that has room for one, if a loop would win the game for `seat`.
#[inline(always)]
fn winning_loops(duel: &Duel, seat: Seat) -> ArrayVec<Loop, MAX_FOOD> {
    let (snake, rival) = (duel.snake(seat), seat.other());
    let can_close = snake.len() >= 8 && (snake.len() % 2 == 0 || duel.has_star(seat));
    if !can_close || !duel.is_ahead_by_guarding(seat, 1) {
        return ArrayVec::new();
    }
    let round = |&food| Loop {
        food,
        moves: moves_to_loop(snake.cells(), snake.len() as i32, food),
        rival: duel.distance(rival, duel.snake(rival).head(), food) as i32,
    };
    duel.food().iter().filter(|&&food| !is_cluttered(duel, food)).map(round).collect()
}

/// Food or an obstacle next to a food stands in the way of the tightest ring.
#[inline(always)]
fn is_cluttered(duel: &Duel, food: Cell) -> bool {
    duel.food().iter().chain(duel.items(Item::Obstacle)).any(|cell| cell.touches(food))
}

/// The fewest moves after which `body`, head first, can be a loop round `food` on an empty board.
///
/// Some cell of the body will then be the tail. The head must get round the rest of the food to
/// that cell in as many moves as the tail does.
fn moves_to_loop(body: impl Iterator<Item = Cell> + Clone, len: i32, food: Cell) -> i32 {
    let Some(head) = body.clone().next().map(|head| food.offset_to(head)) else { return 0 };
    // A loop's straight moves are even: an odd snake cuts a corner.
    let outline = len + len % 2;
    let ways = [1, -1].map(|sense| (sense, way_round(head, sense)));
    let (mut fewest, mut turned, mut last) = (i32::MAX, 0, bearing(head));
    for (place, cell) in (0..).zip(body.map(|cell| food.offset_to(cell))) {
        turned += turn(last, bearing(cell));
        last = bearing(cell);
        for (sense, way) in &ways {
            let (corner, moves) = way[(8 + sense * turned).clamp(0, 8) as usize];
            let excess =
                moves + (corner.0 - cell.0).abs() + (corner.1 - cell.1).abs() - (outline - place);
            if place == 0 {
                // A loop that is too long to close shrinks by two with each move towards the food.
                fewest = fewest.min(len - 1 + (excess.max(0) + 1) / 2);
            } else if excess <= 0 {
                fewest = fewest.min(len - 1 - place);
            }
        }
        if fewest >= len {
            break;
        }
    }
    fewest
}

/// Where the shortest straight path from `start` round (0, 0) is after each eighth of a turn, and
/// after how many moves. `sense` is 1 for clockwise and -1 for the other way.
#[inline(always)]
fn way_round(start: (i32, i32), sense: i32) -> [((i32, i32), i32); 9] {
    let mut way = [(start, 0); 9];
    for eighths in 1..9 {
        let ((row, column), moves) = way[eighths - 1];
        let next = match (bearing(start) + sense * eighths as i32) & 7 {
            1 => (row.min(-1), 0),
            3 => (0, column.max(1)),
            5 => (row.max(1), 0),
            7 => (0, column.min(-1)),
            _ => (row, column),
        };
        way[eighths] = (next, moves + (next.0 - row).abs() + (next.1 - column).abs());
    }
    way
}

/// The most cells in a row, from the head, that all touch one food.
#[inline(always)]
fn hugging(body: impl Iterator<Item = Cell> + Clone, head: Cell, food: &[Cell]) -> i32 {
    let mut most = 0;
    for &food in food.iter().filter(|food| food.touches(head)) {
        most = most.max(body.clone().take_while(|cell| cell.touches(food)).count());
    }
    most as i32
}

/// How far `body` winds round `centre`, in eighths of a turn clockwise.
#[inline(always)]
fn winding(body: impl Iterator<Item = Cell>, centre: Cell) -> i32 {
    let mut bearings = body.map(|cell| bearing(centre.offset_to(cell)));
    let first = bearings.next().unwrap_or(0);
    bearings.fold((0, first), |(turned, last), next| (turned + turn(last, next), next)).0
}

/// The direction of an offset, in eighths of a turn clockwise from up-left.
#[inline(always)]
fn bearing((rows, columns): (i32, i32)) -> i32 {
    const EIGHTHS: [[i32; 3]; 3] = [[0, 1, 2], [7, 0, 3], [6, 5, 4]];
    EIGHTHS[(rows.signum() + 1) as usize][(columns.signum() + 1) as usize]
}

/// The shorter turn from one bearing to another.
#[inline(always)]
fn turn(from: i32, to: i32) -> i32 {
    ((to - from + 4) & 7) - 4
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves_for_white(board: &str) -> i32 {
        let duel: Duel = board.parse().unwrap();
        let snake = duel.snake(Seat::White);
        moves_to_loop(snake.cells(), snake.len() as i32, duel.food()[0])
    }

    #[test]
    fn a_loop_counts_the_cells_that_are_laid() {
        assert_eq!(moves_for_white("......>>v.\n......^*v.\n>>P...^W<."), 0);
        assert_eq!(moves_for_white(".>>>>>>>W.\n.......*..\n>>P......."), 5);
        assert_eq!(moves_for_white("...>>>>>v.\n...^...*v.\n>>P....W<."), 3);
    }

    #[test]
    fn a_far_loop_adds_the_way_there() {
        assert_eq!(moves_for_white(">>>>>>>W......\n............*.\n>>P..........."), 11);
    }
}
