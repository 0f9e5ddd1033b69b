//! The bot that plans each route to the food.

use snake_env::{Cell, Direction, Error, Position, Rng, Snake, Solo, SoloRules};

use super::board::Board;
use super::cycle::{Cycle, way_between};
use super::planner::{Plan, Planner};
use crate::{Agent, Forfeit};

/// A route is reconsidered on every move on boards of up to this many cells, and less often in
/// proportion on larger ones, where a search costs more.
const SMALL_BOARD: usize = 128;

/// Takes the shortest route to the food that it can find after which the snake still lies on a
/// cycle through every cell. Left to itself, it cannot die.
///
/// It changes its cycle for each food:
///
/// 1. Following the present cycle is its first plan.
/// 2. It searches for a shorter route, trying lengths from the Manhattan distance up. A route may
///    cross cells that the tail will have left, and tries steps along walls and the body first.
/// 3. A route's length says where the snake will lie when it eats. At each step the cycle is bent
///    to run along those cells, by exchanging links and joining the loops that this splits off. If
///    that fails, the step is dropped.
/// 4. On the way it keeps looking for a shorter route.
///
/// So every plan ends on a cycle and takes fewer moves than the board has cells: `solver` cannot
/// die, or starve under the default limit. Its searches are bounded by steps, not time, so games
/// repeat. A move costs more on a larger board, and a game on the largest ones takes many minutes.
/// After a move that it did not choose, it keeps its tail in reach until it finds a route back onto
/// a cycle.
#[derive(Debug, Clone)]
pub struct Solver {
    board: Board,
    planner: Planner,
    plan: Plan,
    /// The snake, head first, for which the plan holds.
    expected: Vec<Cell>,
}

impl Solver {
    /// The bot for games under `rules`. The board must have an even number of cells.
    pub fn new(rules: &SoloRules) -> Result<Self, Error> {
        let board = Board::new(rules, "solver")?;
        let plan = Plan { route: Vec::new(), cycle: Cycle::zigzag(board) };
        Ok(Self { board, planner: Planner::new(board), plan, expected: Vec::new() })
    }

    fn is_on_course(&self, snake: &Snake, food: Cell) -> bool {
        self.plan.route.first() == Some(&food) && snake.cells().eq(self.expected.iter().copied())
    }

    /// Plans to follow the cycle as it is. The route stays empty if the snake is not on it.
    fn follow_cycle(&mut self, snake: &Snake, food: Cell) {
        let Plan { route, cycle } = &mut self.plan;
        route.clear();
        let mut links = snake.cells().zip(snake.cells().skip(1));
        if links.all(|(front, back)| cycle.has(front, way_between(front, back))) {
            let ahead = cycle.walk(snake.head(), snake.cells().nth(1));
            route.extend(ahead.take_while(|&cell| cell != food).chain([food]));
            route.reverse();
        }
    }

    /// Tries ever longer routes, from `shortest` up to the one that it has.
    fn shorten(&mut self, snake: &Snake, food: Cell, shortest: usize, rng: &mut Rng) {
        self.planner.look_at(snake, food);
        let known =
            if self.plan.route.is_empty() { self.board.cells() } else { self.plan.route.len() };
        let mut moves = shortest;
        while moves < known {
            if let Some(plan) = self.planner.find(&self.plan.cycle, moves, rng) {
                self.plan = plan;
                return;
            }
            // Routes between two cells differ by an even number of moves.
            moves += 2 * (1 + (moves - shortest) / 8);
        }
    }
}

/// For a snake that has been pushed off every cycle: wanders with its tail in reach.
fn survive(solo: &Solo, rng: &mut Rng) -> Direction {
    let ranked = solo
        .safe_moves()
        .iter()
        .map(|way| ((solo.preview(solo.mover(), way).reaches_tail(), rng.next_seed()), way));
    ranked.max_by_key(|&(rank, _)| rank).map_or(Direction::Up, |(_, way)| way)
}

impl Agent<Solo> for Solver {
    fn choose(&mut self, solo: &Solo, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.board.check(solo)?;
        let snake = solo.snake(solo.mover());
        let Some(&food) = solo.food().first() else { return Ok(survive(solo, rng)) };
        let direct = snake.head().manhattan(food) as usize;
        let left = self.plan.route.len();
        if !self.is_on_course(snake, food) {
            self.follow_cycle(snake, food);
            self.shorten(snake, food, direct, rng);
        } else if left > direct && left.is_multiple_of(self.board.cells().div_ceil(SMALL_BOARD)) {
            let saving = 2 * (1 + left / 32);
            self.shorten(snake, food, direct.max(left - saving), rng);
        }

        let Some(next) = self.plan.route.pop() else { return Ok(survive(solo, rng)) };
        self.expected.clear();
        self.expected.push(next);
        self.expected.extend(snake.cells().take(snake.len() - 1));
        Ok(way_between(snake.head(), next))
    }
}
