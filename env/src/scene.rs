//! A position as plain data, for whatever draws it.

use serde::Serialize;

use crate::{Cell, GameKind, Item, Outcome, Position, Seat};

/// Everything that a picture of either game shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Scene {
    /// Which game it is.
    pub game: GameKind,
    /// The board's height.
    pub rows: usize,
    /// The board's width.
    pub columns: usize,
    /// The snakes, by seat.
    pub snakes: Vec<SnakeScene>,
    /// What lies on the board.
    pub items: Vec<(Item, Cell)>,
    /// Whose decision is next.
    pub mover: Seat,
    /// The round in play.
    pub round: u32,
    /// The level; always 1 in solo.
    pub level: u32,
    /// Rounds since food was last eaten.
    pub idle: u32,
    /// How the game ended, once it has.
    pub outcome: Option<Outcome>,
}

/// One snake of a [`Scene`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SnakeScene {
    /// Its cells, head first.
    pub cells: Vec<Cell>,
    /// The food it has eaten.
    pub score: u32,
    /// Whether it may move diagonally.
    pub has_star: bool,
    /// Its rounds of double speed still to come.
    pub speed_rounds: u32,
}

impl Scene {
    /// What every game has: snakes and food.
    pub(crate) fn basic<P: Position>(position: &P, idle: u32) -> Self {
        let snake = |&seat: &Seat| SnakeScene {
            cells: position.snake(seat).cells().collect(),
            score: position.score(seat),
            has_star: false,
            speed_rounds: 0,
        };
        let (rows, columns) = position.size();
        Self {
            game: P::KIND,
            rows,
            columns,
            snakes: P::KIND.seats().iter().map(snake).collect(),
            items: position.food().iter().map(|&cell| (Item::Food, cell)).collect(),
            mover: position.mover(),
            round: position.round(),
            level: 1,
            idle,
            outcome: position.outcome(),
        }
    }
}
