//! Many games of one agent, on all cores, in an order that the thread count cannot change.

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use rayon::prelude::*;
use snake_agents::{Agent, AgentStyle};
use snake_env::input::check_range;
use snake_env::{Error, GameKind, Position, Seat, derive_seed};

use crate::runner::{Opening, play_leg};
use crate::{PlayedGame, Summary, Tally};

/// The most games of one match.
pub const MAX_GAMES: u64 = 1_000_000_000;

/// The seeds that one thread plays together. It is fixed, so that a network sees the same batches
/// at any thread count.
const SEEDS_PER_TASK: u64 = 32;
const TASKS_PER_THREAD: u64 = 32;

/// A series of games that judges one agent. In the duel each seed is played from both seats.
pub struct Match<'a, P> {
    opening: Opening<'a, P>,
    agent: &'a (dyn Agent<P> + 'static),
    opponent: Option<&'a (dyn Agent<P> + 'static)>,
    games: u64,
    seed: u64,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a, P: Position> Match<'a, P> {
    /// 1,000 games of `agent` by the rules of `template`, from seed 0.
    pub fn new(template: &'a P, agent: &'a (dyn Agent<P> + 'static)) -> Self {
        Self {
            opening: Opening::usual(template),
            agent,
            opponent: None,
            games: 1000,
            seed: 0,
            should_stop: &|| false,
        }
    }

    /// Sets the other snake, which the duel needs and solo refuses.
    #[must_use]
    pub fn against(self, opponent: &'a (dyn Agent<P> + 'static)) -> Self {
        Self { opponent: Some(opponent), ..self }
    }

    /// Sets the number of games in all. If it is odd, the duel's last seed is played as white only.
    #[must_use]
    pub fn games(self, games: u64) -> Self {
        Self { games, ..self }
    }

    /// Sets the seed from which each game's is derived.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes every game go on from the template's position as it stands. A game's seed then decides
    /// only the deals to come and the agents' own chance.
    #[must_use]
    pub fn resumed(mut self) -> Self {
        self.opening.is_resumed = true;
        self
    }

    /// Ends the match early once `should_stop` is true. It is asked between moves and while an
    /// outside bot thinks, on the threads that play. The summary then covers only the first games,
    /// possibly none.
    #[must_use]
    pub fn stop_when(self, should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { should_stop, ..self }
    }

    /// Plays every game, and sums them up. It fails with an [`Error::Machine`] if we or the machine
    /// keep a bot from playing.
    pub fn summary(&self) -> Result<Summary, Error> {
        self.play(|_, _| ControlFlow::Continue(()))
    }

    /// Like [`Match::summary`], showing `visit` each game in order, with the agent's seat.
    /// If it breaks, the summary covers the games it has been shown.
    pub fn play(
        &self,
        mut visit: impl FnMut(Seat, &PlayedGame) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        check_range("games", self.games, 1..=MAX_GAMES)?;
        if self.opening.is_resumed && self.opening.template.outcome().is_some() {
            return Err(Error::Invalid("the game is over in the position to start from".into()));
        }
        match (P::KIND, self.opponent) {
            (GameKind::Duel, None) => {
                return Err(Error::Invalid("the duel needs an opponent".into()));
            }
            (GameKind::Solo, Some(_)) => return Err(Error::Invalid("solo has no opponent".into())),
            _ => {}
        }
        let is_outside = |agent: &(dyn Agent<P> + 'static)| agent.style() == AgentStyle::Outside;
        let is_slow = is_outside(self.agent) || self.opponent.is_some_and(is_outside);
        let per_task = if is_slow { 1 } else { SEEDS_PER_TASK };
        let seeds = self.games.div_ceil(P::KIND.seats().len() as u64);
        let (threads, tasks) = (rayon::current_num_threads() as u64, seeds.div_ceil(per_task));

        let failure = OnceLock::new();
        let should_stop = || failure.get().is_some() || (self.should_stop)();
        let play_task = |task| {
            let indices = task * per_task..seeds.min((task + 1) * per_task);
            let played = (!should_stop()).then(|| self.play_seeds(indices, &should_stop))?;
            played.map_err(|cause| failure.set(cause)).ok()?
        };

        let mut tally = Tally::new((*self.opening.template.rules()).into());
        // Waves start small, so that progress shows and an early stop wastes little.
        let mut wave = 0..threads.min(tasks);
        while !wave.is_empty() {
            let played: Vec<_> = wave.clone().into_par_iter().map(play_task).collect();
            for games in played {
                let Some(games) = games else {
                    return failure.get().cloned().map_or_else(|| Ok(tally.summary()), Err);
                };
                for (seat, game) in games {
                    tally.add(seat, &game);
                    if visit(seat, &game).is_break() {
                        return Ok(tally.summary());
                    }
                }
            }
            wave = wave.end..tasks.min(wave.end + wave.end.min(threads * TASKS_PER_THREAD));
        }
        Ok(tally.summary())
    }

    fn play_seeds(
        &self,
        indices: Range<u64>,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<(Seat, PlayedGame)>>, Error> {
        let seeds: Vec<u64> = indices.clone().map(|index| derive_seed(self.seed, index)).collect();
        let leg =
            |agents: &[_], seeds, leg| play_leg(&self.opening, agents, seeds, leg, should_stop);
        let paired =
            &seeds[..(indices.end.min(self.games / 2).saturating_sub(indices.start)) as usize];
        let (as_white, as_pink) = match self.opponent {
            Some(other) => {
                (leg(&[self.agent, other], &seeds[..], 0)?, leg(&[other, self.agent], paired, 1)?)
            }
            None => (leg(&[self.agent], &seeds[..], 0)?, Some(Vec::new())),
        };
        Ok(as_white.zip(as_pink.map(Vec::into_iter)).map(|(as_white, mut as_pink)| {
            let pair =
                |white| [Some((Seat::White, white)), as_pink.next().map(|pink| (Seat::Pink, pink))];
            as_white.into_iter().flat_map(pair).flatten().collect()
        }))
    }
}
