//! One game behind a Gym-style interface.

use ndarray::{Array1, ArrayViewD, Axis};

use crate::batch::{Orders, numbered};
use crate::episode::Episode;
use crate::{
    Batch, Direction, Duel, EnvSettings, Error, IntoOpponent, Moves, NoOpponent, Observer,
    Opponent, Seat, StartMix, Step, TurnBased,
};

/// One game with observations and rewards: a [`Batch`] of one that waits to be reset.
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
pub struct Env<P: TurnBased, O = NoOpponent>(Batch<P, O>);

impl<P: TurnBased> Env<P> {
    /// A game by the rules of `template` in which the caller plays every seat. It starts as after
    /// `reset(0)`.
    pub fn new(template: P, settings: EnvSettings) -> Result<Self, Error> {
        Self::with_opponent(template, settings, None)
    }
}

impl<O: Opponent<Duel>> Env<Duel, O> {
    /// A duel by the rules of `template` against `opponent`, which may be any agent or a closure.
    /// It starts as after `reset(0)`.
    pub fn against<Kind>(
        template: Duel,
        settings: EnvSettings,
        opponent: impl IntoOpponent<Duel, Kind, Opponent = O>,
    ) -> Result<Self, Error> {
        Self::with_opponent(template, settings, Some(opponent.into_opponent()))
    }
}

impl<P: TurnBased, O: Opponent<P>> Env<P, O> {
    /// [`Env::new`] or [`Env::against`], for generic code. Solo never asks its opponent.
    pub fn with_opponent(
        template: P,
        settings: EnvSettings,
        mut opponent: Option<O>,
    ) -> Result<Self, Error> {
        let observer = settings.observer(&template)?;
        let mut env =
            Self(Batch::with_encoder(StartMix::of(template), settings, observer, 1, 0, || {
                opponent.take()
            })?);
        env.reset(0);
        Ok(env)
    }

    /// Starts the game of `seed`, and returns its first observation. [`Batch::start`] starts the
    /// same game in a batch.
    ///
    /// Should the opponent end the game before the learner's first move, the first step reports it.
    pub fn reset(&mut self, seed: u64) -> ArrayViewD<'_, f32> {
        self.0.start(0, seed);
        self.observation()
    }

    /// Plays on from `position`, whose mover is the learner, with future deals from `seed`.
    pub fn reset_to(&mut self, position: P, seed: u64) -> Result<ArrayViewD<'_, f32>, Error> {
        let seat = position.mover();
        self.0.take_over(0, Episode::new(position, seed), seat, None, false)?;
        Ok(self.observation())
    }

    /// Makes a move, and returns the next observation with what the move brought.
    ///
    /// After the end it changes nothing, and repeats the ending with no reward.
    pub fn step(&mut self, action: Direction) -> (ArrayViewD<'_, f32>, Step) {
        let step = self.0.advance(Orders::PlayOrRestart(&[Some(action)]), None)[0];
        (self.observation(), step)
    }

    /// [`Env::step`] by an action's number, which must be below [`Env::action_count`].
    pub fn step_index(&mut self, action: usize) -> Result<(ArrayViewD<'_, f32>, Step), Error> {
        Ok(self.step(numbered::<P>(action)?))
    }

    /// How many actions there are: 8 in the duel, and 4 in solo.
    pub fn action_count(&self) -> usize {
        self.0.action_count()
    }

    /// [`Env::mask`] as a flag for each action.
    pub fn mask_array(&self) -> Array1<bool> {
        self.0.mask_array().index_axis_move(Axis(0), 0)
    }

    /// The current observation.
    pub fn observation(&self) -> ArrayViewD<'_, f32> {
        self.0.observations().index_axis_move(Axis(0), 0)
    }

    /// The moves worth trying now, turned as the observation is; see [`crate::Position::mask`].
    pub fn mask(&self) -> Moves {
        self.0.masks()[0]
    }

    /// The seat that the next step moves.
    pub fn seat(&self) -> Seat {
        self.0.seat(0)
    }

    /// The position as it stands.
    pub fn position(&self) -> &P {
        self.0.position(0)
    }

    /// What makes the observations.
    pub fn observer(&self) -> &Observer {
        self.0.observer()
    }
}
