//! A fixed cycle with shortcuts.

use snake_env::{Cell, Direction, Error, Position, Rng, Solo, SoloRules};

use super::board::{Board, CellMap};
use crate::{Agent, Forfeit};

/// The fewest free cells that a shortcut leaves between the head and the tail. Only as many foods
/// in a row, each dealt just ahead of the head, could close that gap.
const MIN_GAP: usize = 20;

/// Follows a fixed cycle through every cell, and skips ahead on it while the snake is short.
///
/// It skips ahead on it when that does not pass the food and leaves at least 20 free cells, and at
/// least its own length, before its tail. Only that many foods in a row, each dealt just ahead of
/// it, could close the gap. A board with two odd sides has no such cycle, and is refused. After a
/// move that it did not choose, it rejoins the cycle at the nearest cell ahead.
#[derive(Debug, Clone)]
pub struct Hamilton {
    board: Board,
    place: CellMap<u16>,
}

impl Hamilton {
    /// The bot for games under `rules`. The board must have an even number of cells.
    pub fn new(rules: &SoloRules) -> Result<Self, Error> {
        let board = Board::new(rules, "hamilton")?;
        let mut place = CellMap::new(board, 0);
        board.zigzag().into_iter().zip(0..).for_each(|(cell, index)| place[cell] = index);
        Ok(Self { board, place })
    }

    /// Moves along the cycle; from a cell to itself is a whole lap.
    fn distance(&self, from: Cell, to: Cell) -> usize {
        let lap = self.board.cells();
        (lap - 1 + usize::from(self.place[to]) - usize::from(self.place[from])) % lap + 1
    }
}

impl Agent<Solo> for Hamilton {
    fn choose(&mut self, solo: &Solo, _: &mut Rng) -> Result<Direction, Forfeit> {
        self.board.check(solo)?;
        let snake = solo.snake(solo.mover());
        let ahead = |cell| self.distance(snake.head(), cell);
        let gain = |way: &Direction| ahead(snake.head().step(*way));

        let to_food = solo.food().first().map_or(1, |&food| ahead(food));
        let to_spare = ahead(snake.tail()).saturating_sub(snake.len().max(MIN_GAP) + 1);
        let moves = solo.safe_moves().iter();
        let shortcut = moves.clone().filter(|way| gain(way) <= to_food.min(to_spare));
        Ok(shortcut.max_by_key(gain).or_else(|| moves.min_by_key(gain)).unwrap_or(Direction::Up))
    }
}
