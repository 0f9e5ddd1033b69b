//! One game behind a Gym-style interface.

use ndarray::{ArrayD, ArrayViewD};

use crate::episode::{Episode, let_opponent_reply};
use crate::{
    Direction, Duel, EnvSettings, Error, Moves, NoOpponent, Observe, Observer, Opponent, Seat,
    StartMix, Step,
};

/// One game with observations and rewards.
///
/// [`Env::new`] lets the caller play every seat, so the seats of a duel take turns and each
/// observation is from the next mover's side. In [`Env::against`] the caller plays one seat, and
/// a step includes the opponent's replies.
///
/// ```
/// use snake_env::{Duel, Env, EnvSettings, Position, Rng};
///
/// let opponent = |duel: &Duel, rng: &mut Rng| duel.safe_moves().pick(rng);
/// let mut env = Env::against(Duel::default(), EnvSettings::default(), opponent)?;
/// let mut rng = Rng::new(0);
/// while !env.step(env.mask().pick(&mut rng)).1.is_last() {}
/// assert!(env.position().outcome().is_some());
/// # Ok::<(), snake_env::Error>(())
/// ```
///
/// When seats take turns, add `info.rewards` to both seats' accounts at every step: the snake that
/// did not make the last move gets its final reward there. With double speed, one seat acts twice
/// in a row. A step after the end changes nothing, and repeats the ending with no reward.
///
/// The mask is the set of moves that the snake survives. Diagonals are in it only with a star. A
/// snake has to move even when nothing is safe, so the mask then holds all its available moves: it
/// is never empty. Actions outside the mask are played by the rules like any other. An opponent
/// that leaves a turn unanswered forfeits. If it ends a game before the learner has moved, the
/// first step reports that.
#[derive(Debug, Clone)]
pub struct Env<P, O = NoOpponent> {
    settings: EnvSettings,
    starts: StartMix<P>,
    observer: Observer,
    episode: Box<Episode<P>>,
    opponent: Option<O>,
    observation: ArrayD<f32>,
}

impl<P: Observe> Env<P> {
    /// A game by the rules of `template` in which the caller plays every seat. It starts as after
    /// `reset(0)`.
    pub fn new(template: P, settings: EnvSettings) -> Result<Self, Error> {
        Self::with_opponent(template, settings, None)
    }
}

impl<O: Opponent<Duel>> Env<Duel, O> {
    /// A duel by the rules of `template` against `opponent`. It starts as after `reset(0)`.
    pub fn against(template: Duel, settings: EnvSettings, opponent: O) -> Result<Self, Error> {
        Self::with_opponent(template, settings, Some(opponent))
    }
}

impl<P: Observe, O: Opponent<P>> Env<P, O> {
    /// [`Env::new`] or [`Env::against`], for generic code. Solo never asks its opponent.
    pub fn with_opponent(
        template: P,
        settings: EnvSettings,
        opponent: Option<O>,
    ) -> Result<Self, Error> {
        settings.validate()?;
        let observer = Observer::new(&template, settings.observation, settings.window_radius)?;
        let observation = ArrayD::zeros(observer.shape());
        let starts = StartMix::new(template.clone(), 1.0, 0);
        let episode = Box::new(Episode::new(template, 0));
        let mut env = Self { settings, starts, observer, episode, opponent, observation };
        env.reset(0);
        Ok(env)
    }

    /// Starts the game of `seed`, and returns its first observation.
    ///
    /// Should the opponent end the game before the learner's first move, the first step reports it.
    pub fn reset(&mut self, seed: u64) -> ArrayViewD<'_, f32> {
        self.episode.restart(seed, &self.settings, &self.starts, self.opponent.as_ref());
        self.begin()
    }

    /// Plays on from `position`, whose mover is the learner, with future deals from `seed`.
    pub fn reset_to(&mut self, position: P, seed: u64) -> Result<ArrayViewD<'_, f32>, Error> {
        if position.rules() != self.position().rules() {
            return Err(Error::Invalid("the position has other rules than the environment".into()));
        }
        let seat = position.mover();
        *self.episode = Episode::new(position, seed);
        self.episode.take_over(seat, None, &self.settings, self.opponent.as_ref());
        Ok(self.begin())
    }

    /// Makes a move, and returns the next observation with what the move brought.
    ///
    /// After the end it changes nothing, and repeats the ending with no reward.
    pub fn step(&mut self, action: Direction) -> (ArrayViewD<'_, f32>, Step) {
        let seat = self.episode.act(action, &self.observer, &self.settings);
        self.catch_up();
        (self.observation.view(), self.episode.report(seat, &self.settings, &self.starts))
    }

    /// The current observation.
    pub fn observation(&self) -> ArrayViewD<'_, f32> {
        self.observation.view()
    }

    /// The moves worth trying now, turned as the observation is; see [`crate::Position::mask`].
    pub fn mask(&self) -> Moves {
        self.observer.mask(self.position(), self.seat())
    }

    /// The seat that the next step moves.
    pub fn seat(&self) -> Seat {
        self.episode.viewer()
    }

    /// The position as it stands.
    pub fn position(&self) -> &P {
        self.episode.position()
    }

    /// What makes the observations.
    pub fn observer(&self) -> &Observer {
        &self.observer
    }

    fn begin(&mut self) -> ArrayViewD<'_, f32> {
        if let Some(opponent) = &mut self.opponent {
            opponent.start(0, self.episode.member);
        }
        self.catch_up();
        self.observation.view()
    }

    /// Lets the opponent reply, then observes.
    fn catch_up(&mut self) {
        if let Some(opponent) = &mut self.opponent {
            let_opponent_reply(std::slice::from_mut(&mut self.episode), opponent, &self.settings);
        }
        let values = self.observation.as_slice_mut().expect("a new array is contiguous");
        self.observer.write(self.episode.position(), self.episode.viewer(), values);
    }
}
