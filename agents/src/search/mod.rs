//! A bot that looks ahead twice: far over the race for food, and closely over the fight for room.

mod board;
mod fight;
mod race;

use serde::{Deserialize, Serialize};
use snake_env::{Cell, Direction, Duel, Position, Rng};

use crate::tactics::{self, Flaws};
use crate::{Agent, Forfeit, encircle};
use board::Board;
use race::Race;

/// More nodes than this would only make a move slow.
const MAX_NODES: u32 = 1_000_000;
/// Distances go round obstacles and snakes for this many moves.
const HORIZON: u32 = 12;

// What a move costs, in chances of winning.
const DETOUR: f32 = 0.02;
const URGENT_DETOUR: f32 = 0.06;
const LOST_TAIL: f32 = 0.3;
/// How much the goals other than the best count, and how soon they fade as they get worse.
const OPENNESS: f32 = 0.005;
const FADE: f32 = 0.05;

/// A scripted duel bot that plans its meals and rings, and sets and avoids traps.
///
/// `nodes` (2,000 by default) is about how many positions each of its two searches visits for a
/// move. With 0 it still tries every first target once. The budget is not a time, and the bot draws
/// no random numbers, so its games repeat. It cannot see future deals.
///
/// **The race** goes from bite to bite, to the end of the level.
///
/// - It tries orders in which to take the food and the props, and gives near targets more of the
///   budget. The first leg goes round obstacles and snakes. Later legs cross an empty board.
/// - It expects the other snake to take the speed prop, the stars and the food nearest first, and
///   to lay a ring once that would win. It averages over two such rivals: one chases an item until
///   it is gone, and the other gives up a lost race at once.
/// - A line ends in a chance of winning. For a ring, that depends on how many moves too late the
///   other snake comes. At the end of a level it depends on the lead, the props and nearness to the
///   centre.
/// - Of equally short moves, it takes the one that keeps other good targets near.
/// - If it is not ahead when a third of the idle limit has passed, it simply goes for the nearest
///   food.
///
/// **The fight** is an alpha-beta search over single moves, when the heads are within seven moves
/// or a snake is cramped. It floods the board from both heads as the tails move on, and counts the
/// cells that each gets to first. A head with few is in trouble, which shows a trap along a wall
/// many moves before it shuts.
///
/// A move's value is its chance in the race, raised or lowered by the fight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Search {
    /// About how many positions each of its two searches visits for a move. With 0 it still takes
    /// a first look, and more than a million count as a million.
    pub nodes: u32,
}

impl Default for Search {
    fn default() -> Self {
        Self { nodes: 2000 }
    }
}

impl Agent<Duel> for Search {
    fn choose(&mut self, duel: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        let winning = encircle::holding_move(duel)
            .or_else(|| tactics::last_bite(duel))
            .or_else(|| closing_move(duel));
        Ok(winning.unwrap_or_else(|| best_move(duel, self.nodes.min(MAX_NODES))))
    }
}

/// A move that closes a winning ring.
fn closing_move(duel: &Duel) -> Option<Direction> {
    let (seat, head) = (duel.mover(), duel.snake(duel.mover()).head());
    let mut fasting =
        duel.safe_moves().iter().filter(|&way| !duel.food().contains(&head.step(way)));
    fasting.find(|&way| duel.is_ahead_by_guarding(seat, duel.guarded_food_after(seat, way)))
}

fn best_move(duel: &Duel, nodes: u32) -> Direction {
    let ways: Vec<_> = duel.safe_moves().iter().collect();
    if ways.len() < 2 {
        return ways.first().copied().unwrap_or(Direction::Down);
    }
    let mut board = Board::new(duel);
    let goals = goals(&mut board, &ways, nodes);
    let fights = fight::values(&mut board, &ways, nodes);
    let value = |index: usize| {
        let (way, fight) = (ways[index], fights[index]);
        let race = progress(&goals, index, duel.snake(duel.mover()).head().step(way));
        // Even a lost race is worth staying alive for, and a won one ending at once.
        let stake = if fight < 0.0 { race } else { 1.0 - race }.max(0.0) + 0.2;
        let flaws = Flaws::of_space(duel, way, true);
        let cut_off =
            LOST_TAIL * f32::from(flaws.loses_tail) * (1.0 + flaws.confinement as f32 / 1e3);
        race + fight * stake - cut_off
    };
    let values = (0..ways.len()).map(|index| (value(index), ways[index]));
    values.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(ways[0], |(_, way)| way)
}

/// Something to head for.
struct Goal {
    cell: Cell,
    /// The chance of winning by going straight there.
    value: f32,
    /// For each safe move, how many moves it wastes.
    detours: [u32; 8],
    per_detour: f32,
}

impl Goal {
    fn new(
        cell: Cell,
        value: f32,
        per_detour: f32,
        moves: impl Iterator<Item = u32> + Clone,
    ) -> Self {
        let (least, mut detours) = (moves.clone().min().unwrap_or(0), [0; 8]);
        detours.iter_mut().zip(moves).for_each(|(detour, moves)| *detour = moves - least);
        Self { cell, value, detours, per_detour }
    }
}

/// Every item that the mover can get, every ring that it can lay, and the centre.
fn goals(board: &mut Board<'_>, ways: &[Direction], nodes: u32) -> Vec<Goal> {
    let (duel, seat) = (board.duel, board.duel.mover());
    let (race, head) = (Race::new(board), board.head(seat));
    let measure = |board: &mut Board<'_>| board.distances(seat, &race.cells, HORIZON);
    let distances: Vec<_> = ways.iter().map(|&way| board.with_move(seat, way, measure)).collect();
    let moves_to = |item: usize| distances.iter().map(move |after| 1 + after[item]);
    let least = |item| moves_to(item).min().unwrap_or(1);
    if must_eat(duel) {
        let is_food = |&item: &usize| duel.food().contains(&race.cells[item]);
        if let Some(item) = (0..race.cells.len()).filter(is_food).min_by_key(|&item| least(item)) {
            return vec![Goal::new(race.cells[item], 0.5, URGENT_DETOUR, moves_to(item))];
        }
    }
    // Near items get more of the budget.
    let weight = |item| 1.0 / (4 + least(item)) as f32;
    let nodes_per_weight = nodes as f32 / (0..race.cells.len()).map(weight).sum::<f32>();

    let meals = race.cells.iter().enumerate().filter_map(|(item, &cell)| {
        let value = race.eat_first(item, least(item), nodes_per_weight * weight(item))?;
        Some(Goal::new(cell, value, DETOUR, moves_to(item)))
    });
    // A bite on the way would spoil a ring's length.
    let fasting = |to: Cell| {
        let bite = |cell| if duel.food().contains(&cell) { 10 } else { 0 };
        ways.iter().map(move |&way| duel.distance(seat, head.step(way), to) + bite(head.step(way)))
    };
    let rings = encircle::routes(duel, seat).into_iter().filter_map(|(food, route)| {
        let value = race.ring_now(food, route)?;
        Some(Goal::new(route.waypoint, value, URGENT_DETOUR, fasting(route.waypoint)))
    });
    let centre = Goal::new(race.centre, race.wait(race.now), DETOUR, fasting(race.centre));
    meals.chain(rings).chain([centre]).collect()
}

/// The race expects the other snake to eat, but one that leads may just wait for the idle counter.
fn must_eat(duel: &Duel) -> bool {
    let is_ahead = duel.score(duel.mover()) > duel.score(duel.mover().other());
    !is_ahead && duel.idle() > duel.rules().idle_limit / 3
}

/// The race's value after the safe move `index`, to `cell`. Of moves that serve the best goal
/// equally, it prefers the one that keeps other good goals, and more paths to them, open.
fn progress(goals: &[Goal], index: usize, cell: Cell) -> f32 {
    let best = goals.iter().map(|goal| goal.value).fold(f32::MIN, f32::max);
    let (mut value, mut waste, mut weights) = (f32::MIN, 0.0, 0.0);
    for goal in goals {
        let detour = goal.detours[index] as f32;
        value = value.max(goal.value - goal.per_detour * detour);
        let weight = (FADE / (FADE + best - goal.value)).powi(3);
        waste += weight * (detour + 0.1 * cell.chebyshev(goal.cell) as f32);
        weights += weight;
    }
    value - OPENNESS * waste / weights
}
