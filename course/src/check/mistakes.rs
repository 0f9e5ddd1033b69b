//! The kinds of wrong answer that an entry's `checkN` gives.

use std::collections::BTreeMap;

use snake_env::{Cell, Direction, Duel, Item, Moves, Position};

use super::picture;
use crate::Finding;

/// Compares the moves that the function called `name` said to be survivable with those that are.
/// There is one finding for each kind of mistake, by what the move does, with its first example.
pub fn findings(name: &str, answers: &[(&Duel, Moves)]) -> Vec<Finding> {
    let mut mistakes = BTreeMap::<_, Vec<_>>::new();
    for &(position, said) in answers {
        for direction in Moves::from_bits(said.bits() ^ position.safe_moves().bits()).iter() {
            mistakes.entry(describe(position, direction)).or_default().push((position, direction));
        }
    }
    let finding = |(deed, examples): (&str, Vec<(&Duel, Direction)>)| {
        let ((position, direction), count) = (examples[0], examples.len());
        let is_safe = position.safe_moves().contains(direction);
        Finding::problem(format!(
            "`{name}` returns {} for a move that {deed}, which is {} (wrong answers: {count})\n\
             One is for direction {} ({direction}). {}",
            !is_safe,
            if is_safe { "safe" } else { "fatal" },
            direction.index(),
            picture(position),
        ))
    };
    mistakes.into_iter().map(finding).collect()
}

fn describe(duel: &Duel, direction: Direction) -> &'static str {
    let (own, other) = (duel.snake(duel.mover()), duel.snake(duel.mover().other()));
    let (head, target) = (own.head(), own.head().step(direction));
    let is_blocked = |cell| duel.blocked().contains(cell) && cell != own.tail();
    let sides = [Cell::new(head.row(), target.column()), Cell::new(target.row(), head.column())];
    match target {
        _ if is_blocked(target) => match target {
            _ if target == other.tail() => "enters the other snake's tail",
            _ if other.cells().any(|cell| cell == target) => "enters the other snake",
            _ if own.cells().any(|cell| cell == target) => "enters its own body",
            _ if duel.items(Item::Obstacle).contains(&target) => "enters an obstacle",
            _ => "enters the wall",
        },
        _ if !duel.safe_moves().contains(direction) => "squeezes between two blocked cells",
        _ if target == own.tail() => "follows its own tail",
        _ if !direction.is_diagonal() => "goes straight to a free cell",
        _ if sides.contains(&own.tail()) => "passes its own tail diagonally",
        _ if sides.into_iter().any(is_blocked) => "passes one blocked cell diagonally",
        _ => "goes diagonally to a free cell",
    }
}
