//! Random bodies for snakes.

use crate::{Bitboard, Cell, Direction, Moves, Rng};

/// Any cell of a board.
pub(crate) fn random_cell((rows, columns): (usize, usize), rng: &mut Rng) -> Cell {
    Cell::new(1 + rng.below(rows), 1 + rng.below(columns))
}

/// Extends `path` to `len` cells by a self-avoiding walk, and adds them to `taken`, which must
/// hold the wall and the path so far. The path stays shorter if it finds no room.
///
/// A plain walk traps itself after 70 steps or so. This one gets out by backbite moves: its end
/// links to a neighbour on the path, and the loop that this makes is walked the other way round.
pub(crate) fn extend_walk(path: &mut Vec<Cell>, len: usize, taken: &mut Bitboard, rng: &mut Rng) {
    const BITES_PER_CELL: usize = 4;
    let first = path.len() - 1;
    let turning = 0.05 + 0.6 * rng.unit();
    let mut heading = Moves::STRAIGHT.pick(rng);
    let mut bites_left = BITES_PER_CELL * len;
    while path.len() < len && bites_left > 0 {
        let end = path[path.len() - 1];
        if taken.contains(end.step(heading)) || rng.chance(turning) {
            let is_free = |way: &Direction| !taken.contains(end.step(*way));
            let free: Moves = Direction::STRAIGHT.into_iter().filter(is_free).collect();
            heading = if free.is_empty() { Moves::STRAIGHT } else { free }.pick(rng);
        }
        let next = end.step(heading);
        if taken.contains(next) {
            bites_left -= 1;
            if let Some(bitten) = path[first..].iter().rposition(|&cell| cell == next) {
                path[first + bitten + 1..].reverse();
            }
        } else {
            taken.insert(next);
            path.push(next);
        }
    }
}
