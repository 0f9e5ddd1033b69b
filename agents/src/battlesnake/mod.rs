//! The bots of Battlesnake. [`crate::Random`] plays it too.

mod any_mode;
#[cfg(feature = "outside")]
mod client;
#[cfg(feature = "outside")]
mod server;

use std::cmp::Reverse;

use snake_env::battlesnake::{Prospect, SnakeId};
use snake_env::{Battlesnake, Cell, Direction, GameState, Rng};

use crate::{Agent, Forfeit};
pub use any_mode::safe_move;
#[cfg(feature = "outside")]
pub use server::Server;

/// Takes the safe move that ends nearest to a food, by Manhattan distance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Greedy;

impl Agent<Battlesnake> for Greedy {
    fn choose(&mut self, board: &Battlesnake, _: &mut Rng) -> Result<Direction, Forfeit> {
        let own = board.snake(board.viewer());
        let distance = |&way: &Direction| {
            board.food().iter().map(|&food| own.head.step(way).manhattan(food)).min()
        };
        Ok(board.safe_moves(board.viewer()).iter().min_by_key(distance).unwrap_or(own.heading))
    }
}

/// The baseline, with the ideas of the duel's. In order, it wants:
///
/// 1. no dead end, by a flood fill;
/// 2. no head-on that it may lose;
/// 3. a kill at a head-on that it is sure to win;
/// 4. a way to its own tail, and room that its rivals cannot cut off;
/// 5. the nearest food that it reaches first, while it is hungry or not clearly the longest;
/// 6. the most cells that it reaches first, outside the hazards.
#[derive(Debug, Clone, Copy, Default)]
pub struct Heuristic;

/// Below this health, food is worth a detour whatever its length.
const HUNGRY: u8 = 40;
/// With this lead, it wins a head-on even after its rival has eaten.
const CLEAR_LEAD: u16 = 2;

impl Agent<Battlesnake> for Heuristic {
    fn choose(&mut self, board: &Battlesnake, _: &mut Rng) -> Result<Direction, Forfeit> {
        let (me, own) = (board.viewer(), board.snake(board.viewer()));
        let is_clearly_longest =
            board.rivals(me).all(|rival| own.length >= board.snake(rival).length + CLEAR_LEAD);
        let wants_food = own.health < HUNGRY || !is_clearly_longest;
        let worth = |&(way, ahead): &(Direction, Prospect)| {
            let cell = own.head.step(way);
            // A hazard on the way may cost its damage at every step.
            let step_cost =
                1 + if board.is_hazard(cell) { board.rules().hazard_damage.into() } else { 0 };
            let is_worth_it = |&moves: &u32| {
                wants_food
                    && (step_cost == 1 || moves <= 2)
                    && (moves - 1) * step_cost < own.health.into()
            };
            (
                ahead.dead_end.unwrap_or(u32::MAX),
                board.longest_rival_at(me, cell) < own.length,
                kills(board, me, cell),
                ahead.finds_tail,
                !ahead.is_confined,
                Reverse(ahead.food_distance.filter(is_worth_it).unwrap_or(u32::MAX)),
                Reverse(if step_cost == 1 { 0 } else { distance_to_safety(board, cell) }),
                ahead.cells,
            )
        };
        let moves = Direction::STRAIGHT.into_iter().zip(board.prospects(me));
        let best = moves.filter_map(|(way, ahead)| Some((way, ahead?))).max_by_key(worth);
        Ok(best.map_or(own.heading, |(way, _)| way))
    }
}

/// Whether `cell` is the only safe move of a shorter rival.
fn kills(board: &Battlesnake, me: SnakeId, cell: Cell) -> bool {
    board.rivals(me).any(|id| {
        let rival = board.snake(id);
        rival.length < board.snake(me).length
            && rival.head.manhattan(cell) == 1
            && board.safe_moves(id).iter().map(|way| rival.head.step(way)).eq([cell])
    })
}

fn distance_to_safety(board: &Battlesnake, from: Cell) -> u32 {
    board
        .cells()
        .filter(|&cell| !board.is_hazard(cell))
        .map(|cell| from.manhattan(cell))
        .min()
        .unwrap_or(0)
}
