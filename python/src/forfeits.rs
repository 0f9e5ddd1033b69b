//! Forfeits are told to the user, since the wins that they bring say nothing about the winner.

use std::collections::BTreeMap;
use std::mem::take;

use pyo3::prelude::*;
use snake_arena::env::Error;
use snake_arena::eval::{WATCHED_GAMES, check_still_plays};

use crate::games::Step;
use crate::warnings::{ForfeitWarning, warn};

/// The forfeits of an environment's opponents.
pub struct Forfeits {
    opponents: Vec<Watched>,
    /// The reason for each game that the last step reported as forfeited.
    reasons: BTreeMap<usize, String>,
}

/// An opponent, with its latest games.
#[derive(Default)]
struct Watched {
    label: String,
    is_warned_of: bool,
    games: u64,
    forfeits: u64,
    last_reason: String,
}

impl Forfeits {
    pub fn new(labels: impl Iterator<Item = String>) -> Self {
        let opponents = labels.map(|label| Watched { label, ..Watched::default() }).collect();
        Self { opponents, reasons: BTreeMap::new() }
    }

    pub fn reason(&self, game: usize) -> Option<&str> {
        self.reasons.get(&game).map(String::as_str)
    }

    /// Takes in the endings of a step, with the `reasons` of the games that were forfeited. It
    /// fails if an opponent no longer plays.
    pub fn count(&mut self, steps: &[Step], reasons: BTreeMap<usize, String>) -> Result<(), Error> {
        self.reasons = reasons;
        for (&game, reason) in &self.reasons {
            let opponent = &mut self.opponents[steps[game].opponent];
            opponent.forfeits += 1;
            opponent.last_reason.clone_from(reason);
        }
        for step in steps.iter().filter(|step| step.is_last()) {
            if let Some(opponent) = self.opponents.get_mut(step.opponent) {
                opponent.games += 1;
            }
        }
        // Forfeits end first, so among many games a few of them must not decide.
        let enough = WATCHED_GAMES.max(steps.len() as u64);
        for opponent in self.opponents.iter_mut().filter(|opponent| opponent.games >= enough) {
            let (games, forfeits) = (take(&mut opponent.games), take(&mut opponent.forfeits));
            check_still_plays(&opponent.label, forfeits, games, &opponent.last_reason)?;
        }
        Ok(())
    }

    /// Warns of each opponent's first forfeit.
    pub fn warn(&mut self, py: Python<'_>, steps: &[Step]) -> PyResult<()> {
        for (&game, forfeit) in &self.reasons {
            let Watched { label, is_warned_of, .. } = &mut self.opponents[steps[game].opponent];
            if !*is_warned_of {
                let message = format!(
                    "the opponent `{label}` forfeited a game, which pays as a win: {forfeit}. \
                     `info` tells of any further forfeits"
                );
                warn::<ForfeitWarning>(py, &message)?;
                *is_warned_of = true;
            }
        }
        Ok(())
    }
}
