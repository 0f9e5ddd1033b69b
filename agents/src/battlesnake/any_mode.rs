//! A move for a request of any mode and map, also those that our rules cannot hold.

use std::cmp::Reverse;
use std::collections::HashSet;

use snake_env::Direction;
use snake_env::battlesnake::api::{Point, Request, Snake};

/// A move that `you` survives if there is one. It prefers room for its body, then no head-on that
/// it may lose, then health, and then the way to food.
pub fn safe_move(request: &Request) -> Direction {
    let Request { board, game, .. } = request;
    let you = request.find(None).map_or(&request.you, |at| &board.snakes[at]);
    let Some(&head) = you.body.first() else { return Direction::Up };
    // A tail moves on, unless another part is stacked on it.
    let staying = board.snakes.iter().flat_map(|snake| snake.body.iter().rev().skip(1));
    let mut blocked: HashSet<Point> = staying.copied().collect();

    let damage = i64::from(game.ruleset.settings.hazard_damage_per_turn);
    let health_on = |point: Point| match board.food.contains(&point) {
        true => 100,
        false => {
            i64::from(you.health)
                - 1
                - damage * board.hazards.iter().filter(|&&one| one == point).count() as i64
        }
    };
    if damage >= you.health.into() {
        let food: HashSet<_> = board.food.iter().collect();
        blocked.extend(board.hazards.iter().filter(|point| !food.contains(point)));
    }
    let is_open = |point: &Point| request.cell(*point).is_some() && !blocked.contains(point);
    let around = |point: Point| Direction::STRAIGHT.map(|way| request.step(point, way));
    let room = |start: Point| {
        let (mut seen, mut waiting) = (HashSet::from([start]), vec![start]);
        while let Some(point) = waiting.pop().filter(|_| seen.len() < you.body.len()) {
            waiting.extend(
                around(point).into_iter().filter(|next| is_open(next) && seen.insert(*next)),
            );
        }
        seen.len().min(you.body.len())
    };
    let worth = |&way: &Direction| {
        let point = request.step(head, way);
        if !is_open(&point) || health_on(point) <= 0 {
            return None;
        }
        let may_win = |rival: &Snake| {
            rival.id != you.id
                && rival.body.len() >= you.body.len()
                && rival.body.first().is_some_and(|&its| around(its).contains(&point))
        };
        let to_food =
            board.food.iter().map(|food| food.x.abs_diff(point.x) + food.y.abs_diff(point.y)).min();
        Some((room(point), !board.snakes.iter().any(may_win), health_on(point), Reverse(to_food)))
    };
    Direction::STRAIGHT.into_iter().max_by_key(worth).unwrap_or(Direction::Up)
}
