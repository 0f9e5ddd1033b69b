//! Restarting a lost game from shortly before the loss, so that the hard part gets more practice.

use serde::{Deserialize, Serialize};
use snake_env::{GameState, Rng};

use crate::config::Rewinds;

/// The last two bookmarks of one game, set `rewinds.moves` steps apart.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Bookmarks<P> {
    older: P,
    newer: P,
    steps_to_next: u32,
    /// Whether the game began with a rewind, which keeps it out of the logged results.
    pub(super) is_rewound: bool,
}

impl<P: GameState> Bookmarks<P> {
    pub(super) fn new(start: &P, is_rewound: bool, settings: &Rewinds, rng: &mut Rng) -> Self {
        // A random first gap keeps the bookmarks from falling on the same moves of every game.
        let steps_to_next = 1 + rng.below(settings.moves as usize) as u32;
        Self { older: start.clone(), newer: start.clone(), steps_to_next, is_rewound }
    }

    /// Notes a step that led to `position`.
    pub(super) fn pass(&mut self, position: &P, settings: &Rewinds) {
        self.steps_to_next -= 1;
        if self.steps_to_next == 0 {
            self.older = std::mem::replace(&mut self.newer, position.clone());
            self.steps_to_next = settings.moves;
        }
    }

    /// Where the game that `loser` lost goes on, if it does, and the learner's seat there.
    pub(super) fn rewind(
        &self,
        loser: P::Seat,
        winner: Option<P::Seat>,
        settings: &Rewinds,
        rng: &mut Rng,
    ) -> Option<(P, P::Seat)> {
        rng.chance(settings.share).then(|| match rng.chance(settings.swap) {
            // A win is best learned from its last moves, while a loss must be left time to be avoided.
            true => (self.newer.clone(), winner.unwrap_or(loser)),
            false => (self.older.clone(), loser),
        })
    }
}
