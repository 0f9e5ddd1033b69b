//! The search for a short route to the food that leaves the snake on a Hamiltonian cycle.

use arrayvec::ArrayVec;
use snake_env::{Cell, Direction, Rng, Snake};

use super::board::{Board, CellMap};
use super::cycle::{Cycle, Splicer, way_between};

const NEVER: u16 = u16::MAX;

/// Steps that a search may try, beyond two for each move of the route.
const SPARE_STEPS: usize = 20;

/// A route to the food, and the proof that it is safe.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    /// The cells still to enter, last first: the food is at the front.
    pub route: Vec<Cell>,
    /// Runs along the whole snake as it will lie after eating.
    pub cycle: Cycle,
}

/// Searches depth first for routes of a given length.
///
/// The length says which cells the snake will hold when it eats. Their links are pinned in a
/// cycle as the route grows, and a step that no cycle is found for is given up at once.
#[derive(Debug, Clone)]
pub(super) struct Planner {
    splicer: Splicer,
    /// The snake, from its tail to its head.
    body: Vec<Cell>,
    food: Cell,
    /// The first move of the route, from 1, that may enter a cell.
    opens: CellMap<u16>,
    /// The fewest moves from a cell to the food, through cells that open in time.
    to_food: CellMap<u16>,
    queue: Vec<Cell>,
    /// The length of the route sought.
    moves: u16,
    /// How many more steps may be tried.
    budget: usize,
}

impl Planner {
    pub fn new(board: Board) -> Self {
        let mut opens = CellMap::new(board, NEVER);
        board.zigzag().into_iter().for_each(|cell| opens[cell] = 0);
        Self {
            splicer: Splicer::new(board),
            body: Vec::new(),
            food: Cell::new(1, 1),
            opens,
            to_food: CellMap::new(board, NEVER),
            queue: Vec::new(),
            moves: 0,
            budget: 0,
        }
    }

    /// Sets the position that [`Planner::find`] starts from.
    pub fn look_at(&mut self, snake: &Snake, food: Cell) {
        self.body.drain(..).for_each(|cell| self.opens[cell] = 0);
        self.body.extend(snake.cells().rev());
        // The tail's cell is taken for fatal under both rules, so it opens on the second move.
        self.body.iter().zip(2..).for_each(|(&cell, turn)| self.opens[cell] = turn);
        self.food = food;
    }

    /// A plan of exactly `moves` moves, made by reshaping `cycle`. The search is cut short, so
    /// it may miss one.
    pub fn find(&mut self, cycle: &Cycle, moves: usize, rng: &mut Rng) -> Option<Plan> {
        (self.moves, self.budget) = (moves as u16, 2 * moves + SPARE_STEPS);
        self.measure_distances();
        let head = self.body[self.body.len() - 1];
        if head.neighbours().iter().all(|&cell| !self.is_on_time(cell, 1)) {
            return None;
        }
        let mut cycle = cycle.clone();
        cycle.unpin_all();
        let staying = self.body.get(moves - 1..).unwrap_or_default();
        for link in staying.windows(2).rev() {
            if !self.splicer.pin(&mut cycle, link[1], way_between(link[1], link[0])) {
                return None;
            }
        }
        let route = self.extend(&mut cycle, head, 1, rng)?;
        Some(Plan { route, cycle })
    }

    fn measure_distances(&mut self) {
        self.to_food.fill(NEVER);
        self.to_food[self.food] = 0;
        self.queue.clear();
        self.queue.push(self.food);
        let mut visited = 0;
        while let Some(&cell) = self.queue.get(visited) {
            visited += 1;
            let distance = self.to_food[cell] + 1;
            if distance >= self.moves {
                break;
            }
            for next in cell.neighbours() {
                if self.to_food[next] == NEVER && self.opens[next] <= self.moves - distance {
                    self.to_food[next] = distance;
                    self.queue.push(next);
                }
            }
        }
    }

    /// Whether move `turn` may enter `cell`, and the food still be eaten on the last move.
    fn is_on_time(&self, cell: Cell, turn: u16) -> bool {
        self.opens[cell] <= turn
            && self.to_food[cell] <= self.moves - turn
            && (cell == self.food) == (turn == self.moves)
    }

    /// The moves worth trying, those into the tightest spots first: a snake that hugs the walls
    /// and itself leaves the free cells in one piece. Ties fall at random, so that a search which
    /// failed goes differently next time.
    fn steps(&self, head: Cell, turn: u16, rng: &mut Rng) -> ArrayVec<(usize, Direction), 4> {
        let mut steps = ArrayVec::new();
        for way in Direction::STRAIGHT {
            let cell = head.step(way);
            if self.is_on_time(cell, turn) {
                let around = cell.neighbours().into_iter();
                let exits = around.filter(|&next| self.opens[next] <= turn + 1).count();
                steps.push((exits * 256 + rng.below(256), way));
            }
        }
        steps.sort_unstable_by_key(|&(rank, _)| rank);
        steps
    }

    /// The rest of the route, last cell first, when move `turn` starts from `head`.
    fn extend(
        &mut self,
        cycle: &mut Cycle,
        head: Cell,
        turn: u16,
        rng: &mut Rng,
    ) -> Option<Vec<Cell>> {
        if head == self.food {
            return Some(Vec::with_capacity(self.moves.into()));
        }
        let length = self.body.len() as u16;
        let stays = self.moves - turn < length;
        for (_, way) in self.steps(head, turn, rng) {
            self.budget = self.budget.checked_sub(1)?;
            if stays && !self.splicer.pin(cycle, head, way) {
                continue;
            }
            let cell = head.step(way);
            let opened = std::mem::replace(&mut self.opens[cell], turn + length + 1);
            let rest = self.extend(cycle, cell, turn + 1, rng);
            self.opens[cell] = opened;
            if let Some(mut route) = rest {
                route.push(cell);
                return Some(route);
            }
            if stays {
                cycle.unpin(head, way);
            }
        }
        None
    }
}
