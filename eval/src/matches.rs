//! Many games of one agent, on all cores, in an order that the thread count cannot change.

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use rayon::prelude::*;
use snake_agents::{Agent, AgentStyle};
use snake_env::input::check_range;
use snake_env::{AnyGame, AnySeat, Error, derive_seed};

use crate::runner::{Opening, play_leg};
use crate::{PlayedGame, Summary, Tally};

/// The most games of one match.
pub const MAX_GAMES: u64 = 1_000_000_000;

/// The seeds that one thread plays together. It is fixed, so that a network sees the same batches
/// at any thread count.
const SEEDS_PER_TASK: u64 = 32;
const TASKS_PER_THREAD: u64 = 32;

/// A series of games that judges one agent. Each seed is played from every seat.
pub struct Match<'a, P> {
    opening: Opening<'a, P>,
    agent: &'a (dyn Agent<P> + 'static),
    opponents: Vec<&'a (dyn Agent<P> + 'static)>,
    games: u64,
    seed: u64,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a, P: AnyGame> Match<'a, P> {
    /// 1,000 games of `agent` by the rules of `template`, from seed 0.
    pub fn new(template: &'a P, agent: &'a (dyn Agent<P> + 'static)) -> Self {
        Self {
            opening: Opening::usual(template),
            agent,
            opponents: Vec::new(),
            games: 1000,
            seed: 0,
            should_stop: &|| false,
        }
    }

    /// Sets who plays the other snakes. In solo it plays each deal too, which gives [`Summary::lead`].
    #[must_use]
    pub fn against(self, opponent: &'a (dyn Agent<P> + 'static)) -> Self {
        self.against_all([opponent])
    }

    /// Sets an opponent for each other snake.
    #[must_use]
    pub fn against_all(
        self,
        opponents: impl IntoIterator<Item = &'a (dyn Agent<P> + 'static)>,
    ) -> Self {
        Self { opponents: opponents.into_iter().collect(), ..self }
    }

    /// Sets the number of games in all. The last seed may be played from the first seats only.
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
    /// only the deals to come and the agents' own chance. Where snakes move at once, the agent is
    /// always the first of them.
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
        mut visit: impl FnMut(P::Seat, &PlayedGame<P::Seat>) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        check_range("games", self.games, 1..=MAX_GAMES)?;
        if self.opening.is_resumed && self.opening.template.ending().is_some() {
            return Err(Error::Invalid("the game is over in the position to start from".into()));
        }
        match (self.opening.template.seats().len() - 1, self.opponents.len()) {
            (0, 0) | (_, 1) => {}
            (0, _) => return Err(Error::Invalid("solo compares two agents at most".into())),
            (_, 0) => {
                return Err(Error::Invalid(format!(
                    "{} needs an opponent",
                    if P::IS_SIMULTANEOUS { "Battlesnake" } else { "the duel" }
                )));
            }
            (others, given) if others == given => {}
            (others, given) => {
                return Err(Error::Invalid(format!(
                    "there are {given} opponents for {others} other snakes; name one for all, or one for each"
                )));
            }
        }
        let is_outside = |agent: &(dyn Agent<P> + 'static)| agent.style() == AgentStyle::Outside;
        let is_slow = is_outside(self.agent) || self.opponents.iter().copied().any(is_outside);
        let per_task = if is_slow { 1 } else { SEEDS_PER_TASK };
        let seeds = self.games.div_ceil(self.legs() as u64);
        let (threads, tasks) = (rayon::current_num_threads() as u64, seeds.div_ceil(per_task));

        let failure = OnceLock::new();
        let should_stop = || failure.get().is_some() || (self.should_stop)();
        let play_task = |task| {
            let indices = task * per_task..seeds.min((task + 1) * per_task);
            let played = (!should_stop()).then(|| self.play_seeds(indices, &should_stop))?;
            played.map_err(|cause| failure.set(cause)).ok()?
        };

        let mut tally =
            Tally::new(self.opening.template.any_rules()).with_opponents(self.opponents.len());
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

    /// Who has each seat while the agent has `seat`. `sides` has the agent, and then its opponents.
    pub fn seating<T: Copy>(&self, seat: P::Seat, sides: &[T]) -> Vec<T> {
        let others = sides[1..].iter().cycle().take(self.opening.template.seats().len() - 1);
        let mut seated: Vec<_> = sides[..1].iter().chain(others).copied().collect();
        seated.rotate_right(seat.number());
        seated
    }

    /// The games of each seed.
    pub fn legs(&self) -> usize {
        if P::IS_SIMULTANEOUS && self.opening.is_resumed {
            1
        } else {
            self.opening.template.seats().len()
        }
    }

    #[expect(clippy::type_complexity, reason = "each game comes with the agent's seat")]
    fn play_seeds(
        &self,
        indices: Range<u64>,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<(P::Seat, PlayedGame<P::Seat>)>>, Error> {
        let (seats, legs) = (self.opening.template.seats(), self.legs() as u64);
        let sides = [&[self.agent], &self.opponents[..]].concat();
        let mut games = Vec::new();
        for (leg, &seat) in (0..legs).zip(seats) {
            let numbered = indices.clone().filter(|index| index * legs + leg < self.games);
            let seeds: Vec<u64> = numbered.map(|index| derive_seed(self.seed, index)).collect();
            let play = |seated: &[_]| play_leg(&self.opening, seated, &seeds, leg, should_stop);
            let Some(mut played) = play(&self.seating(seat, &sides))? else { return Ok(None) };
            if seats.len() < sides.len() {
                let Some(others) = play(&self.opponents)? else { return Ok(None) };
                played
                    .iter_mut()
                    .zip(others)
                    .for_each(|(own, other)| own.beside = Some(other.into()));
            }
            games.extend(played.into_iter().enumerate().map(|(deal, game)| (deal, (seat, game))));
        }
        games.sort_by_cached_key(|&(deal, _)| deal);
        Ok(Some(games.into_iter().map(|(_, game)| game).collect()))
    }
}
