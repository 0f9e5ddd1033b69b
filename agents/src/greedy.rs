//! The original solo program's bot, for both games.

use snake_env::{Direction, Position, Rng};

use crate::{Agent, Forfeit};

/// Takes the safe straight move that ends nearest to a food, by Manhattan distance. Ties go to the
/// first of left, right, up and down.
#[derive(Debug, Clone, Copy, Default)]
pub struct Greedy;

impl<P: Position> Agent<P> for Greedy {
    fn choose(&mut self, position: &P, _: &mut Rng) -> Result<Direction, Forfeit> {
        const TIE_ORDER: [Direction; 4] =
            [Direction::Left, Direction::Right, Direction::Up, Direction::Down];
        let (head, safe) = (position.snake(position.mover()).head(), position.safe_moves());
        let distance_to_food = |&way: &Direction| {
            position.food().iter().map(|&food| head.step(way).manhattan(food)).min()
        };
        // A safe diagonal always has a safe straight move beside it, so none is missed.
        let nearest =
            TIE_ORDER.into_iter().filter(|&way| safe.contains(way)).min_by_key(distance_to_food);
        Ok(nearest.unwrap_or(Direction::Left))
    }
}
