//! One turn, in the official engine's order.

use super::grid::Square;
use super::{Battlesnake, Elimination, FULL_HEALTH, MAX_SNAKES, Mode, SnakeId};
use crate::{Direction, GameState};

impl Battlesnake {
    /// Moves every living snake, and takes out those that do not survive. Nothing is dealt, so a
    /// search can look ahead with this. After the end it does nothing.
    ///
    /// A snake without a move forfeits, and a diagonal goes sideways.
    #[inline]
    pub fn play(&mut self, moves: [Option<Direction>; MAX_SNAKES]) {
        if self.ending().is_some() {
            return;
        }
        self.turn += 1;
        for snake in self.living() {
            match moves[snake] {
                Some(direction) => self.advance(snake, direction.sideways()),
                None => self.take_out(snake, Elimination::Forfeit),
            }
        }
        // These go out before the collisions, and so block nobody.
        for snake in self.living() {
            if let Some(cause) = self.feed(snake) {
                self.take_out(snake, cause);
            }
        }
        // The rest are judged together, so one that goes out here still blocks.
        let mut causes = [None; MAX_SNAKES];
        self.living().for_each(|snake| causes[snake] = self.collision(snake));
        for snake in self.living() {
            let head = self.snakes[snake].head;
            if self.grid[head] == Square::FOOD {
                self.food.retain(|food| *food != head);
                self.grid[head] = Square::EMPTY;
            }
            match causes[snake] {
                Some(cause) => self.take_out(snake, cause),
                None => self.settle(snake),
            }
        }
    }

    /// Moves the head and the tail. The new head is not on the grid yet.
    #[inline(always)]
    fn advance(&mut self, id: SnakeId, direction: Direction) {
        let snake = &mut self.snakes[id];
        self.grid[snake.head] = Square::body(id, direction);
        (snake.head, snake.heading) = (snake.head.step(direction), direction);
        if snake.stacked > 0 {
            snake.stacked -= 1;
        } else {
            let link = std::mem::replace(&mut self.grid[snake.tail], Square::EMPTY).link();
            snake.tail = snake.tail.step(link);
        }
    }

    /// Settles the health and the growth of a snake that has moved, and tells if that puts it out.
    #[inline(always)]
    fn feed(&mut self, id: SnakeId) -> Option<Elimination> {
        let head = self.snakes[id].head;
        let (square, health) = (self.grid[head], self.health_on(&self.snakes[id], head));
        let snake = &mut self.snakes[id];
        snake.health = health;
        if square == Square::FOOD {
            (snake.length, snake.stacked) = (snake.length + 1, snake.stacked + 1);
            snake.eaten += 1;
        }
        match (health, square) {
            (0, Square::WALL) => Some(Elimination::OutOfHealth),
            (0, _) if self.is_hazard(head) => Some(Elimination::Hazard),
            (0, _) => Some(Elimination::OutOfHealth),
            (_, Square::WALL) => Some(Elimination::WallCollision),
            _ => None,
        }
    }

    #[inline(always)]
    fn collision(&self, id: SnakeId) -> Option<Elimination> {
        let snake = &self.snakes[id];
        let beats = |rival: SnakeId| {
            let rival = &self.snakes[rival];
            rival.head == snake.head && rival.length >= snake.length
        };
        match self.grid[snake.head].owner() {
            Some(owner) if owner == id => Some(Elimination::SnakeSelfCollision),
            Some(_) => Some(Elimination::SnakeCollision),
            None => self.rivals(id).any(beats).then_some(Elimination::HeadCollision),
        }
    }

    /// Puts the head of a survivor on the grid.
    #[inline(always)]
    fn settle(&mut self, id: SnakeId) {
        let snake = &mut self.snakes[id];
        self.grid[snake.head] = Square::body(id, snake.heading);
        if self.rules.mode == Mode::Constrictor {
            snake.health = FULL_HEALTH;
            if snake.stacked == 0 {
                (snake.length, snake.stacked) = (snake.length + 1, 1);
            }
        }
    }

    #[cold]
    fn take_out(&mut self, id: SnakeId, cause: Elimination) {
        let mut cell = self.snakes[id].tail;
        while self.grid[cell].owner() == Some(id) {
            cell = cell.step(std::mem::replace(&mut self.grid[cell], Square::EMPTY).link());
        }
        self.snakes[id].out = Some((self.turn, cause));
        self.living &= !(1 << id.0);
    }
}
