//! A bot that plays for ground: it splits the board by who gets where first.

use serde::{Deserialize, Serialize};
use snake_env::{Cell, Direction, Duel, Item, Position, Preview, Rng, Seat};

use crate::{Agent, Forfeit, encircle};

/// The pull of each kind of item, at no distance.
const PULLS: [(Item, f32); 3] = [(Item::Food, 1.0), (Item::Star, 4.0), (Item::Speed, 5.0)];
/// The share of its pull that an item has on anyone's ground.
const FOREIGN: f32 = 0.1;
/// The cost of having no ground at all.
const CRAMP: f32 = 3.0;
/// The worth of a step to the next cell of a winning ring.
const RING: f32 = 1.0;

/// A scripted duel bot that shares no move ranking with [`crate::Heuristic`], to test other bots on
/// an opponent that they have not met.
///
/// It keeps no notes and draws no random numbers. It finds and holds rings as `heuristic` does, but
/// ranks moves in its own way:
///
/// 1. After each safe move, breadth-first searches from both heads give every cell to the snake
///    that gets there first.
/// 2. Each item pulls with its worth divided by the rounds to it: 1 for food, 4 for a star and 5
///    for the speed prop. On the other snake's ground it pulls about a tenth as hard.
/// 3. It takes the move with the most pull, less a penalty for too little ground or a dead end,
///    plus a bonus for leaving the other head no move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Territory {}

impl Agent<Duel> for Territory {
    fn choose(&mut self, duel: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        if let Some(way) = encircle::holding_move(duel) {
            return Ok(way);
        }
        let waypoint = encircle::waypoint(duel);
        let rated = duel.safe_moves().iter().map(|way| (potential(duel, way, waypoint), way));
        Ok(rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Direction::Down, |(_, way)| way))
    }
}

/// How good the board is for the mover after a safe move.
fn potential(duel: &Duel, way: Direction, waypoint: Option<Cell>) -> f32 {
    let (seat, after) = (duel.mover(), duel.preview(duel.mover(), way));
    let length = duel.snake(seat).len() as u32;
    let needed = 2 * length + 4;
    let (pull, ground) = share(duel, &after, needed);
    let attraction = waypoint.map_or(pull, |waypoint| {
        RING / (duel.distance(seat, after.head, waypoint) + 2 * u32::from(after.eats) + 1) as f32
    });
    let lack = needed.saturating_sub(ground) as f32 / needed as f32;
    let is_sealed = after.blocked.room(after.head, length) < length && !after.reaches_tail();
    let rival = duel.snake(seat.other());
    let kills = after.blocked.safe_moves(rival.head(), rival.tail()).is_empty();
    attraction + CRAMP * (f32::from(kills) - lack - f32::from(is_sealed))
}

/// The mover's side of the split: the pull of the items, each divided by the rounds to it, and its
/// cells, counted until there are `enough`.
fn share(duel: &Duel, after: &Preview, enough: u32) -> (f32, u32) {
    let (seat, rival) = (duel.mover(), duel.mover().other());
    let mut free = std::array::from_fn(|row| !after.blocked.row(row));
    free[after.tail.row()] |= 1 << after.tail.column();
    let mut ours = Reach::new(duel, seat, after.head);
    let mut theirs = Reach::new(duel, rival, duel.snake(rival).head());
    let of_kind = |(kind, pull)| duel.items(kind).iter().map(move |&cell| (cell, pull));
    let mut items: Vec<(Cell, f32)> = PULLS.into_iter().flat_map(of_kind).collect();
    let foreign = |&(cell, pull): &(Cell, f32)| {
        FOREIGN * pull / (duel.distance(seat, after.head, cell) + 1) as f32
    };

    let (mut attraction, mut ground) = (items.iter().map(foreign).sum(), 0);
    for rounds in 1.. {
        for (cell, pull) in
            items.extract_if(.., |(cell, _)| ours.holds(*cell) || theirs.holds(*cell))
        {
            attraction += if ours.holds(cell) { pull / rounds as f32 } else { 0.0 };
        }
        theirs.advance(&mut free);
        if !ours.advance(&mut free) || (items.is_empty() && ground >= enough) {
            break;
        }
        if ground < enough {
            ground = ours.count() - 1;
        }
    }
    (attraction, ground)
}

/// A breadth-first search from one head, a round at a time.
struct Reach {
    cells: [u64; 64],
    rows: usize,
    has_star: bool,
    pace: u32,
}

impl Reach {
    fn new(duel: &Duel, seat: Seat, head: Cell) -> Self {
        let mut cells = [0; 64];
        cells[head.row()] = 1 << head.column();
        let pace = 1 + u32::from(duel.speed_rounds_left(seat) > 0);
        Self { cells, rows: duel.size().0, has_star: duel.has_star(seat), pace }
    }

    fn holds(&self, cell: Cell) -> bool {
        self.cells[cell.row()] >> cell.column() & 1 == 1
    }

    fn count(&self) -> u32 {
        self.cells[..=self.rows].iter().map(|row| row.count_ones()).sum()
    }

    /// Claims the `free` cells that one more round reaches, and tells whether there were any.
    fn advance(&mut self, free: &mut [u64; 64]) -> bool {
        let (mut gained, diagonals) = (0, if self.has_star { u64::MAX } else { 0 });
        for _ in 0..self.pace {
            let old = self.cells;
            for row in 1..self.rows.min(62) + 1 {
                let upright = (old[row - 1] | old[row + 1]) & free[row];
                let middle = old[row] | upright & diagonals;
                let new = (upright | middle << 1 | middle >> 1) & free[row];
                self.cells[row] |= new;
                free[row] &= !new;
                gained |= new;
            }
        }
        gained != 0
    }
}
