//! What a checkpoint keeps of each shard's games.

use serde::{Deserialize, Serialize};
use snake_env::{BatchState, Direction, Error, GameState, Rng, StoredGames};

use super::EpisodeTotals;
use super::rewinds::Bookmarks;
use crate::Checkpoint;

/// A move whose seat has not come to its next turn yet.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct OpenStep<P: GameState> {
    pub(super) seat: P::Seat,
    /// What the seat has been paid since.
    pub(super) reward: f32,
    /// For a user's own reward: the position, and the move on its board.
    pub(super) before: Option<(Box<P>, Direction)>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct CollectorState<P: GameState> {
    pub(super) games: BatchState<P>,
    pub(super) rng: Rng,
    pub(super) returns: Vec<f32>,
    pub(super) bookmarks: Vec<Bookmarks<P>>,
    pub(super) open: Vec<Option<OpenStep<P>>>,
}

impl<P: GameState> CollectorState<P> {
    pub(crate) const VERSION: u32 = 3;

    /// That of each of `shards`. Version 1 also held the games since the last row of the log, by opponent.
    pub(crate) fn load(
        checkpoint: &Checkpoint<'_>,
        shards: usize,
    ) -> Result<Vec<(Self, Vec<EpisodeTotals>)>, Error> {
        let new = |games: StoredGames<P>, rng, returns, bookmarks| Self {
            games: games.into(),
            rng,
            returns,
            bookmarks,
            open: Vec::new(),
        };
        match checkpoint.version("games") {
            Some(1) => checkpoint.each("games", 1, shards, |(games, rng, recent, returns)| {
                (new(games, rng, returns, Vec::new()), recent)
            }),
            Some(2) => checkpoint.each("games", 2, shards, |(games, rng, returns, bookmarks)| {
                (new(games, rng, returns, bookmarks), Vec::new())
            }),
            _ => checkpoint.each("games", Self::VERSION, shards, |state| (state, Vec::new())),
        }
    }
}
