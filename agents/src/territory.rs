//! A bot that plays for ground: it splits the board by who gets where first.

use serde::{Deserialize, Serialize};
use snake_env::{Bitboard, Cell, Direction, Duel, Item, Position, Rng, Seat};

use crate::{Agent, Forfeit, encircle};

/// The pull of each kind of item, at no distance.
const PULLS: [(Item, f32); 3] = [(Item::Food, 1.0), (Item::Star, 4.0), (Item::Speed, 5.0)];
/// The share of its pull that an item keeps on the other snake's ground.
const FOREIGN: f32 = 0.1;
/// The worth of one cell of ground.
const GROUND: f32 = 0.00002;
/// The cost of having no ground at all.
const CRAMP: f32 = 3.0;
/// The worth of a step to the next cell of a winning ring.
const RING: f32 = 1.0;

/// A scripted duel bot that shares no move ranking with [`crate::Heuristic`], to test other bots on
/// an opponent that they have not met; see `docs/agents.md`.
///
/// It keeps no notes and draws no random numbers.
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
    let (seat, rival) = (duel.mover(), duel.mover().other());
    let after = duel.preview(seat, way);
    let mut blocked = after.blocked.clone();
    blocked.remove(after.tail);
    let mut ours = Reach::new(duel, seat, after.head);
    let mut theirs = Reach::new(duel, rival, duel.snake(rival).head());
    let of_kind = |(kind, pull)| duel.items(kind).iter().map(move |&cell| (cell, pull));
    let mut items: Vec<(Cell, f32)> = PULLS.into_iter().flat_map(of_kind).collect();

    let (mut attraction, mut ground) = (0.0, [0; 2]);
    let mut free = std::array::from_fn(|row| !blocked.row(row));
    for moves in 0.. {
        for (cell, pull) in items.extract_if(.., |(cell, _)| ours.holds(*cell)) {
            attraction += pull / (moves.max(after.head.chebyshev(cell) / 2) + 1) as f32;
        }
        let gains = [theirs.advance(&mut free), ours.advance(&mut free)];
        ground = [ground[0] + gains[0], ground[1] + gains[1]];
        if gains[1] == 0 {
            break;
        }
    }
    for (cell, pull) in items {
        attraction += FOREIGN * pull / (duel.distance(seat, after.head, cell) + 1) as f32;
    }
    if let Some(waypoint) = waypoint {
        let moves = duel.distance(seat, after.head, waypoint) + 2 * u32::from(after.eats);
        attraction = RING / (moves + 1) as f32;
    }
    let cramp = |seat, cells: u32| {
        let needed = 2 * duel.snake(seat).len() + 4;
        CRAMP * (1.0 - cells as f32 / needed as f32).max(0.0)
    };
    let is_sealed =
        !after.reaches_tail() && is_pocket(&blocked, after.head, duel.snake(seat).len());
    attraction + GROUND * ground[1] as f32 - cramp(seat, ground[1]) - CRAMP * f32::from(is_sealed)
        + if ground[0] == 0 { CRAMP } else { 0.0 }
}

fn is_pocket(blocked: &Bitboard, head: Cell, length: usize) -> bool {
    blocked.room(head, length as u32) < length as u32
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

    /// Claims the `free` cells that one more round reaches, and counts them.
    fn advance(&mut self, free: &mut [u64; 64]) -> u32 {
        let mut count = 0;
        for _ in 0..self.pace {
            let old = self.cells;
            for row in 1..self.rows.min(62) + 1 {
                let upright = (old[row - 1] | old[row + 1]) & free[row];
                let middle = old[row] | if self.has_star { upright } else { 0 };
                let new = (upright | middle << 1 | middle >> 1) & free[row];
                self.cells[row] |= new;
                free[row] &= !new;
                count += new.count_ones();
            }
        }
        count
    }
}
