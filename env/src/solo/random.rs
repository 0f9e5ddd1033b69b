//! Made-up solo games for training to start from.

use super::Solo;
use crate::starts::{extend_walk, random_cell};
use crate::{Bitboard, Position, Rng};

pub(super) fn randomize(solo: &mut Solo, rng: &mut Rng) {
    let rules = solo.rules;
    solo.restart(rng);
    let length = rules.start_length + rng.below(rules.cells() - rules.start_length);
    // The walk begins one cell ahead of the snake, which leaves the head a safe move.
    let mut path = vec![random_cell(solo.size(), rng)];
    let mut taken = Bitboard::walls(rules.rows, rules.columns);
    taken.insert(path[0]);
    extend_walk(&mut path, 1 + length, &mut taken, rng);
    if path.len() <= rules.start_length {
        return;
    }
    taken.remove(path[0]);
    solo.blocked = taken;
    solo.snake.lay(&path[1..]);
    solo.deal(rng);
    solo.idle = rng.below(solo.snake.len().min(rules.moves_to_starve() as usize)) as u32;
    let moves_per_food = (rules.rows + rules.columns) as u32 / 2;
    solo.round = 1 + solo.idle + solo.score(solo.mover()) * moves_per_food;
}
