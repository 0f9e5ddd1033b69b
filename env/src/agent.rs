//! What a bot must do.

use dyn_clone::DynClone;
use serde::{Deserialize, Serialize};

use crate::{Direction, Error, Rng};

/// A bot for the game `P`. It needs only [`Agent::choose`] and `Clone`.
///
/// Each game is played by a fresh clone, so a bot may keep notes about its game in `self`.
pub trait Agent<P>: DynClone + Send + Sync {
    /// The move of `position.mover()`, or in Battlesnake of `position.viewer()`.
    ///
    /// `rng` is the bot's own stream, seeded for this game. To look ahead, clone the position and
    /// play on it with `rng` as the dealer: the real deals cannot be seen from here.
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit>;

    /// Like [`Agent::choose`], but an agent that can take long gives up its game and returns
    /// `None` once `should_stop` is true.
    fn choose_or_stop(
        &mut self,
        position: &P,
        rng: &mut Rng,
        _should_stop: &dyn Fn() -> bool,
    ) -> Option<Result<Direction, Forfeit>> {
        Some(self.choose(position, rng))
    }

    /// Like [`Agent::choose`], but a search goes on until `is_due` is true, whatever its own budget.
    fn choose_until(
        &mut self,
        position: &P,
        rng: &mut Rng,
        _is_due: &dyn Fn() -> bool,
    ) -> Result<Direction, Forfeit> {
        self.choose(position, rng)
    }

    /// One answer for each of several games. It is called instead of [`Agent::choose`] when the
    /// style is [`AgentStyle::Batched`].
    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        turns.iter_mut().map(|(position, rng)| self.choose(position, rng)).collect()
    }

    /// How it is best run.
    fn style(&self) -> AgentStyle {
        AgentStyle::Plain
    }

    /// What it has printed in its game, asked for once at the end.
    fn take_output(&mut self) -> String {
        String::new()
    }

    /// Tells it that its game has ended in `end`. A server returns how it answered, and fails with
    /// a [`Forfeit::machine`] if it never did.
    fn end_game(&mut self, _end: &P) -> Result<Option<Answers>, Forfeit> {
        Ok(None)
    }
}

/// How a server answered the requests for its moves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answers {
    /// The answers that came after the timeout, or never.
    pub late: u64,
    /// The others that held no move.
    pub invalid: u64,
    /// What it did at the last of those, such as "answered with status 500".
    pub last_miss: String,
    /// How many answers took each time, in tenths of a millisecond.
    pub times: std::collections::BTreeMap<u32, u64>,
}

impl Answers {
    /// Adds those of another game.
    pub fn add(&mut self, other: &Self) {
        (self.late, self.invalid) = (self.late + other.late, self.invalid + other.invalid);
        if !other.last_miss.is_empty() {
            self.last_miss.clone_from(&other.last_miss);
        }
        other.times.iter().for_each(|(&time, count)| *self.times.entry(time).or_default() += count);
    }
}

dyn_clone::clone_trait_object!(<P> Agent<P>);

/// How an [`Agent`] is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentStyle {
    /// A clone for each game, asked one move at a time.
    Plain,
    /// One clone answers many games in each call, as a network does. It keeps no notes.
    Batched,
    /// Like `Plain`, but it lives in another process, so its games cannot be stored and resumed.
    Outside,
}

/// A bot's failure to answer, which loses it the game unless it is a [`Forfeit::failure`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Forfeit {
    /// Not a `String`, whose third word would slow the passing of every answer.
    reason: Box<str>,
    is_machines_fault: bool,
}

impl Forfeit {
    /// A forfeit whose `reason` goes into the game's result.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into().into(), is_machines_fault: false }
    }

    /// No fault of the bot's: we or the machine failed, so the game must not count.
    pub fn machine(cause: impl Into<String>) -> Self {
        Self { reason: cause.into().into(), is_machines_fault: true }
    }

    /// The [`Error::Machine`] to stop with, if this was made by [`Forfeit::machine`].
    pub fn failure(&self) -> Option<Error> {
        self.is_machines_fault.then(|| Error::Machine(self.to_string()))
    }
}
