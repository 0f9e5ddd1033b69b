//! The baseline bot: a contest entry in six parts, each of which can be switched off.

use serde::{Deserialize, Serialize};
use snake_env::{Cell, Direction, Duel, Item, Position, Rng, Seat, Solo};

use crate::tactics::{self, Flaws};
use crate::{Agent, Forfeit, encircle};

/// The baseline that other bots are measured against. By default every part is on.
///
/// It keeps no notes: a move depends only on the position and the agent's random stream. In the
/// duel, with `approach` on, it draws no random numbers.
///
/// # Order of decisions
///
/// 1. If its ring is closed and wins, it follows its tail.
/// 2. If one bite reaches the winning score, it eats.
/// 3. If it can kill in this turn, it does.
/// 4. Otherwise it ranks the safe moves: tail in reach first, then no danger, then the most room if
///    the tail is lost, then nearness to the target, or to the ring that it is laying.
///
/// The details:
///
/// - "Nearest" counts moves on an empty board, so a star changes it. A snake that has a star still
///   takes the other one. With nothing on the board, it heads for the centre.
/// - The tail is also in reach if the head has a path to a cell of its body that the tail will have
///   got to by then.
/// - Kill and danger look through both moves of a snake at double speed, and through the diagonals
///   of a snake with a star.
/// - It does not race for food, or plan a route over several foods.
///
/// # Encircling
///
/// It starts once it is at least 8 long and would still lead if the other snake ate every food but
/// one.
///
/// - The ring is a rectangle with a food inside, whose outline is as long as the snake. The outline
///   must be clear of obstacles, food and the other snake, and the other head must be outside.
/// - A snake of odd length cuts one corner diagonally if it has a star. Without one it plays on as
///   usual, and tries again after its next food.
/// - It picks the rectangle that takes the fewest moves to close. Cells of its body that already
///   follow the outline count as laid, which keeps it to one plan. Each move by which the other
///   snake could reach the food first costs two more.
/// - While laying the ring it avoids eating. If no rectangle fits, it plays on as usual.
///
/// # In solo
///
/// Only `approach` and `tail` apply. Where the tail's own cell is fatal, the path to it must hold a
/// free cell. A long snake can circle for ever beside a food that it may not take, so after rows +
/// columns moves without eating, half of its moves are drawn from the soundest ones, and it eats as
/// soon as that is sound. Most of its games still end by starving.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Heuristic {
    /// Go for the speed prop, then the stars, before any food. Off, it ignores props.
    pub target: bool,
    /// Of equally sound moves, take the one nearest the target. Off, it takes any of them.
    pub approach: bool,
    /// Keep a path from the head to the tail, or failing that the most room.
    pub tail: bool,
    /// Take the other head's last liberty.
    pub kill: bool,
    /// Do not let the other snake take ours.
    pub danger: bool,
    /// When far enough ahead, close a ring round a food and wait for the idle counter.
    pub encircle: bool,
}

impl Default for Heuristic {
    fn default() -> Self {
        Self { target: true, approach: true, tail: true, kill: true, danger: true, encircle: true }
    }
}

impl Heuristic {
    fn winning_move(self, duel: &Duel) -> Option<Direction> {
        if self.encircle
            && let Some(way) = encircle::holding_move(duel)
        {
            return Some(way);
        }
        tactics::last_bite(duel).or_else(|| self.kill.then(|| tactics::killing_move(duel))?)
    }

    fn duel_target(self, duel: &Duel) -> Option<Cell> {
        let wanted: &[Item] =
            if self.target { &[Item::Speed, Item::Star, Item::Food] } else { &[Item::Food] };
        let items = wanted.iter().map(|&item| duel.items(item)).find(|cells| !cells.is_empty())?;
        let (seat, head) = (duel.mover(), duel.snake(duel.mover()).head());
        items.iter().copied().min_by_key(|&item| duel.distance(seat, head, item))
    }

    fn flaws(self, duel: &Duel, way: Direction) -> Flaws {
        let mut flaws = if self.tail { Flaws::of_space(duel, way, true) } else { Flaws::NONE };
        // A path to the tail starts with a liberty, which only a snake nearby can take.
        let has_path = self.tail && flaws == Flaws::NONE;
        if self.danger && (!has_path || tactics::are_in_reach(duel)) {
            flaws.is_dangerous = tactics::is_dangerous(duel, way);
        }
        flaws
    }

    /// With no target it waits near the centre, which is nearest to the next deal.
    fn head_for<P: Position>(
        self,
        target: Option<Cell>,
        position: &P,
        rng: &mut Rng,
        flaws: impl FnMut(Direction) -> Flaws,
    ) -> Direction {
        if !self.approach {
            return tactics::soundest(position.safe_moves(), |_| rng.next_seed() as u32, flaws);
        }
        let (rows, columns) = position.size();
        let target = target.unwrap_or(Cell::new(rows.div_ceil(2), columns.div_ceil(2)));
        let head = position.snake(position.mover()).head();
        tactics::soundest(position.safe_moves(), |way| remoteness(head.step(way), target), flaws)
    }
}

impl Agent<Duel> for Heuristic {
    fn choose(&mut self, duel: &Duel, rng: &mut Rng) -> Result<Direction, Forfeit> {
        if let Some(way) = self.winning_move(duel) {
            return Ok(way);
        }
        let head = duel.snake(duel.mover()).head();
        let flaws = |way| self.flaws(duel, way);
        if self.encircle
            && let Some(waypoint) = encircle::waypoint(duel)
        {
            // Growing would spoil the ring's length.
            let detour = |cell| if duel.food().contains(&cell) { u32::MAX / 2 } else { 0 };
            let cost = |way| remoteness(head.step(way), waypoint) + detour(head.step(way));
            return Ok(tactics::soundest(duel.safe_moves(), cost, flaws));
        }
        Ok(self.head_for(self.duel_target(duel), duel, rng, flaws))
    }
}

impl Agent<Solo> for Heuristic {
    fn choose(&mut self, solo: &Solo, rng: &mut Rng) -> Result<Direction, Forfeit> {
        let (rows, columns) = solo.size();
        let is_last_food = solo.snake(Seat::White).len() + 1 == rows * columns;
        let flaws = |way| match self.tail && !is_last_food {
            true => Flaws::of_space(solo, way, solo.rules().follow_tail),
            false => Flaws::NONE,
        };
        // A long snake that may not take the food yet would circle the same way until it starved.
        let is_circling = solo.idle() as usize > rows + columns;
        if is_circling && rng.chance(0.5) {
            let head = solo.snake(Seat::White).head();
            let eats = |way| solo.food().contains(&head.step(way));
            let cost = |way| if eats(way) { 0 } else { rng.next_seed() as u32 };
            return Ok(tactics::soundest(solo.safe_moves(), cost, flaws));
        }
        Ok(self.head_for(solo.food().first().copied(), solo, rng, flaws))
    }
}

/// Euclidean plus Manhattan distance, in 1,024ths of a cell.
#[inline]
fn remoteness(from: Cell, to: Cell) -> u32 {
    let (rows, columns) = from.offset_to(to);
    let euclidean = ((rows * rows + columns * columns) as f32).sqrt();
    (euclidean * 1024.0) as u32 + from.manhattan(to) * 1024
}
