//! A position, with what a viewer shows beside it.

use snake_env::{Cell, Direction, Ending, Position, Scene};

/// One moment of a game.
pub struct Frame {
    pub scene: Scene,
    /// The move that was made from here, as the rules took it.
    pub next_move: Option<Direction>,
    /// The move that ended the game, if it was fatal.
    pub fatal_move: Option<Direction>,
    /// A model's number for each action, or nothing without a model.
    pub values: Vec<Option<f32>>,
    /// Whether those are a policy's probabilities, and not values.
    pub has_chances: bool,
    /// The model's value of the position, to the snake that moves.
    pub value: Option<f32>,
}

impl Frame {
    /// `last_move` and `next_move` are the moves round `position`, as they were asked for.
    pub fn new(
        position: &impl Position,
        last_move: Option<Direction>,
        next_move: Option<Direction>,
    ) -> Self {
        let is_death = position.outcome().is_some_and(|outcome| outcome.ending == Ending::Death);
        Self {
            scene: position.scene(),
            next_move: next_move.map(|asked| position.move_taken(asked)),
            fatal_move: last_move.filter(|_| is_death).map(|asked| position.move_taken(asked)),
            values: Vec::new(),
            has_chances: false,
            value: None,
        }
    }

    /// An arrow and the model's number for the move `way`, or a dot if it has none.
    pub fn label(&self, way: Direction) -> String {
        label(way, self.values.get(way.index()).copied().flatten(), self.has_chances)
    }

    /// The cell that the fatal move aimed at.
    pub fn crash(&self) -> Option<Cell> {
        Some(self.scene.snakes[self.scene.mover.index()].cells[0].step(self.fatal_move?))
    }
}

/// An arrow and a model's number for the move `way`, or a dot if it has none.
pub fn label(way: Direction, number: Option<f32>, is_chance: bool) -> String {
    let arrow = ["↓", "→", "←", "↑", "↘", "↗", "↖", "↙"][way.index()];
    match number {
        None => "·".into(),
        Some(chance) if is_chance => format!("{arrow} {:.1}%", 100.0 * chance),
        Some(value) => format!("{arrow} {value:+.3}"),
    }
}

/// The person's move: straight on without a key, or for one that would reverse the snake.
pub fn steer(position: &impl Position, key: Option<Direction>) -> Direction {
    let snake = position.snake(position.mover());
    let is_reverse = |way: &Direction| snake.len() > 1 && *way == snake.heading().opposite();
    key.map(|way| position.move_taken(way))
        .filter(|way| !is_reverse(way))
        .unwrap_or(snake.heading())
}
