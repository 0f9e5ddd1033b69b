//! Forfeits are told to the user, since the wins that they bring say nothing about the winner.

use std::collections::HashMap;

use pyo3::prelude::*;
use snake_arena::agents::Forfeit;

use crate::warnings::{ForfeitWarning, warn};

/// The forfeits of an environment's opponents.
pub struct Forfeits {
    /// The label of each opponent, until it has been warned of.
    unwarned: Vec<Option<String>>,
    /// The reason for each game that the last step reported as forfeited.
    reasons: HashMap<usize, String>,
}

/// A game that the opponent `member` forfeited.
pub struct Forfeited {
    pub game: usize,
    pub member: usize,
    pub forfeit: Forfeit,
}

impl Forfeits {
    pub fn new(labels: impl Iterator<Item = String>) -> Self {
        Self { unwarned: labels.map(Some).collect(), reasons: HashMap::new() }
    }

    pub fn reason(&self, game: usize) -> Option<&str> {
        self.reasons.get(&game).map(String::as_str)
    }

    /// Takes in the forfeits of a step, and warns of each opponent's first.
    pub fn report(&mut self, py: Python<'_>, forfeited: &[Forfeited]) -> PyResult<()> {
        self.reasons.clear();
        self.reasons.extend(forfeited.iter().map(|one| (one.game, one.forfeit.to_string())));
        for Forfeited { member, forfeit, .. } in forfeited {
            if let Some(label) = &self.unwarned[*member] {
                let message = format!(
                    "the opponent `{label}` forfeited a game, which pays as a win: {forfeit}. \
                     `info` tells of any further forfeits"
                );
                warn::<ForfeitWarning>(py, &message)?;
                self.unwarned[*member] = None;
            }
        }
        Ok(())
    }
}
