//! All that chance decides: the start, the food and royale's hazards.

use arrayvec::ArrayVec;

use super::grid::{Grid, SafeArea, Square};
use super::{Battlesnake, Mode, SnakeId, SnakeState};
use crate::{Cell, Direction, Rng};

/// Random cells that are tried before the vacant ones are counted.
const TRIES: usize = 8;

impl Battlesnake {
    pub(super) fn set_up(&mut self, rng: &mut Rng) {
        let (size, snakes) = (self.rules.size, self.rules.snakes);
        (self.grid, self.safe_area) = (Grid::empty(size), SafeArea::whole(size));
        (self.turn, self.viewer, self.living) = (0, SnakeId(0), u8::MAX >> (8 - snakes));
        self.food.clear();

        let (near, middle, far) = (2, size / 2 + 1, size - 1);
        let mut points = [
            [(near, near), (near, far), (far, near), (far, far)],
            [(near, middle), (middle, near), (middle, far), (far, middle)],
        ];
        points.rotate_left(rng.below(2));
        for four in &mut points {
            (1..4).for_each(|last| four.swap(last, rng.below(last + 1)));
        }
        for (snake, &(row, column)) in self.living().zip(points.as_flattened()) {
            self.snakes[snake] = SnakeState::coiled_on(Cell::new(row, column));
            self.grid[Cell::new(row, column)] = Square::body(snake, Direction::Up);
        }

        if self.rules.mode == Mode::Constrictor {
            return;
        }
        let is_edge = |line: usize| line == 1 || line == size;
        for snake in self.living().filter(|_| snakes <= 4 || size >= 11) {
            let diagonals =
                Direction::ALL[4..].iter().map(|&way| self.snakes[snake].head.step(way));
            let places: ArrayVec<Cell, 4> = diagonals
                .filter(|&cell| is_edge(cell.row()) != is_edge(cell.column()))
                .filter(|&cell| self.grid[cell] == Square::EMPTY)
                .collect();
            self.lay_food(places[rng.below(places.len())]);
        }
        self.lay_food(Cell::new(middle, middle));
    }

    /// Deals what follows a turn.
    #[inline]
    pub(super) fn deal(&mut self, rng: &mut Rng) {
        let rules = self.rules;
        let missing = match usize::from(rules.minimum_food).saturating_sub(self.food.len()) {
            _ if rules.mode == Mode::Constrictor => 0,
            // The official engine's comparison is off by one.
            0 => usize::from(rng.below(100) + 1 < rules.food_chance.into()),
            missing => missing,
        };
        for _ in 0..missing {
            let Some(cell) = self.draw_vacancy(rng) else { break };
            self.lay_food(cell);
        }
        if rules.mode == Mode::Royale && self.turn.is_multiple_of(rules.shrink_every) {
            self.safe_area.shrink(Direction::STRAIGHT[rng.below(4)]);
        }
    }

    /// Any empty cell that is beside no head, each as likely as the others.
    fn draw_vacancy(&self, rng: &mut Rng) -> Option<Cell> {
        let is_vacant = |&cell: &Cell| {
            self.grid[cell] == Square::EMPTY
                && self.living().all(|snake| self.snakes[snake].head.manhattan(cell) > 1)
        };
        let size = self.rules.size;
        let tried = (0..TRIES).map(|_| Cell::new(1 + rng.below(size), 1 + rng.below(size)));
        { tried }.find(is_vacant).or_else(|| {
            let mut vacancies = self.cells().filter(is_vacant);
            vacancies.nth(rng.below(vacancies.clone().count()))
        })
    }

    pub(super) fn lay_food(&mut self, cell: Cell) {
        if self.grid[cell] == Square::EMPTY {
            self.grid[cell] = Square::FOOD;
            self.food.push(cell);
        }
    }
}
