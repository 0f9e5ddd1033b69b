//! One shard's games, with their encoder, reward, teacher and rewinds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snake_agents::{Agent, Lineup};
use snake_env::{
    Batch, BatchState, Direction, Ending, EnvSettings, Error as InputError, Moves, Observation,
    Observe, Opponent, Rng, Step, Symmetry, derive_seed,
};

use super::rewinds::Bookmarks;
use super::teacher::Teacher;
use super::{EpisodeTotals, Games, Reward, Tally, Transition};
use crate::config::Rewinds;
use crate::sight::Sight;
use crate::{Config, Error};

/// Who and what takes part in the games of every shard.
pub(crate) struct Cast<P> {
    pub(crate) template: P,
    pub(crate) sight: Arc<Sight<P>>,
    pub(crate) reward: Arc<dyn Reward<P>>,
    pub(crate) teacher: Option<Box<dyn Agent<P>>>,
    pub(crate) opponent: Option<Lineup<P>>,
    /// How many members the opponent has; 1 in solo.
    pub(crate) members: usize,
}

pub(crate) struct Actor<P> {
    /// It observes nothing, so its actions are the board's own directions.
    batch: Batch<P, Lineup<P>, ()>,
    sight: Arc<Sight<P>>,
    reward: Arc<dyn Reward<P>>,
    teacher: Option<Teacher<P>>,
    rewinds: Rewinds,
    /// What each game was like when it was last observed.
    positions: Vec<P>,
    compact: Vec<u8>,
    masks: Vec<Moves>,
    symmetries: Vec<Symmetry>,
    /// Empty without rewinds.
    bookmarks: Vec<Bookmarks<P>>,
    returns: Vec<f32>,
    rng: Rng,
    interrupted: Vec<usize>,
    moves: u64,
    /// The games that have ended since the trainer last took these, by opponent.
    pub(crate) tallies: Vec<Tally>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ActorState<P> {
    games: BatchState<P>,
    rng: Rng,
    returns: Vec<f32>,
    bookmarks: Vec<Bookmarks<P>>,
}

/// Version 1 had no bookmarks, and held the results since the last row of the log.
#[derive(Deserialize)]
pub(crate) struct ActorStateV1<P> {
    games: BatchState<P>,
    rng: Rng,
    pub(crate) recent: Vec<EpisodeTotals>,
    returns: Vec<f32>,
}

impl<P> From<ActorStateV1<P>> for ActorState<P> {
    fn from(ActorStateV1 { games, rng, returns, .. }: ActorStateV1<P>) -> Self {
        Self { games, rng, returns, bookmarks: Vec::new() }
    }
}

impl<P: Observe> Actor<P> {
    pub(crate) fn new(
        config: &Config,
        cast: &Cast<P>,
        games: usize,
        seed: u64,
    ) -> Result<Self, InputError> {
        let mut settings: EnvSettings = config.env;
        settings.observation = Observation::Grid;
        let (template, opponent) = (cast.template.clone(), cast.opponent.clone());
        let mut actor = Self {
            batch: Batch::with_opponent(template, settings, games, derive_seed(seed, 0), opponent)?,
            sight: cast.sight.clone(),
            reward: cast.reward.clone(),
            teacher: cast.teacher.clone().map(|agent| Teacher::new(agent, games)),
            rewinds: config.rewinds.clone(),
            positions: vec![cast.template.clone(); games],
            compact: vec![0; games * cast.sight.compact_len],
            masks: vec![Moves::default(); games],
            symmetries: vec![Symmetry::IDENTITY; games],
            bookmarks: Vec::new(),
            returns: vec![0.0; games],
            rng: Rng::new(derive_seed(seed, 1)),
            interrupted: Vec::new(),
            moves: 0,
            tallies: vec![Tally::default(); cast.members],
        };
        actor.begin()?;
        Ok(actor)
    }

    pub(crate) fn opponents_mut(&mut self) -> impl Iterator<Item = &mut Lineup<P>> {
        self.batch.opponents_mut()
    }

    /// Stops asking the teacher, for good.
    pub(crate) fn dismiss_teacher(&mut self) {
        self.teacher = None;
    }

    pub(crate) fn state(&self) -> ActorState<P> {
        ActorState {
            games: self.batch.state(),
            rng: self.rng.clone(),
            returns: self.returns.clone(),
            bookmarks: self.bookmarks.clone(),
        }
    }

    pub(crate) fn restore(&mut self, state: ActorState<P>) -> Result<(), InputError> {
        self.interrupted = self.batch.restore(state.games)?;
        (self.rng, self.returns, self.bookmarks) = (state.rng, state.returns, state.bookmarks);
        for game in self.interrupted.clone() {
            self.start_game(game, false);
        }
        self.begin()
    }

    /// Observes every game, and gives it bookmarks if it needs some and has none.
    fn begin(&mut self) -> Result<(), InputError> {
        (0..self.count()).for_each(|game| self.observe(game));
        if self.rewinds.share == 0.0 {
            self.bookmarks.clear();
        } else if self.bookmarks.is_empty() {
            let bookmark = |start| Bookmarks::new(start, false, &self.rewinds, &mut self.rng);
            self.bookmarks = self.positions.iter().map(bookmark).collect();
        }
        self.check_opponents()
    }

    fn observe(&mut self, game: usize) {
        let (position, len) = (self.batch.position(game), self.sight.compact_len);
        let compact = &mut self.compact[game * len..][..len];
        (self.symmetries[game], self.masks[game]) =
            self.sight.observe(position, self.batch.seat(game), compact);
        self.positions[game].clone_from(position);
    }

    fn check_opponents(&mut self) -> Result<(), InputError> {
        self.batch.opponents_mut().find_map(Lineup::take_failure).map_or(Ok(()), Err)
    }

    /// Counts the game that ended with `last`, and perhaps rewinds it in place of the next one.
    fn end_game(&mut self, game: usize, last: &Step) -> Result<(), InputError> {
        let (member, seat, outcome) = (last.info.opponent, last.info.seat, last.info.outcome);
        let (tally, bookmarks) = (&mut self.tallies[member], self.bookmarks.get(game));
        match bookmarks {
            Some(bookmarks) if bookmarks.is_rewound => tally.rewound += 1,
            _ => tally.count(last, self.returns[game]),
        }
        if outcome.is_some_and(|outcome| outcome.ending == Ending::Forfeit)
            && let Some(forfeit) =
                self.batch.opponents_mut().find_map(|lineup| lineup.last_forfeit(member))
        {
            tally.forfeit_reason = forfeit.to_string();
        }

        let is_lost = last.terminated && outcome.is_some_and(|outcome| outcome.score(seat) == 0.0);
        let can_resume =
            self.batch.opponents_mut().next().is_none_or(|lineup| lineup.can_resume(member));
        let rewound = bookmarks
            .filter(|_| is_lost && can_resume)
            .and_then(|bookmarks| bookmarks.rewind(seat, &self.rewinds, &mut self.rng));
        let is_rewound = rewound.is_some();
        if let Some((position, seat)) = rewound {
            self.batch.start_from(game, position, seat, Some(member))?;
        }
        self.start_game(game, is_rewound);
        Ok(())
    }

    fn start_game(&mut self, game: usize, is_rewound: bool) {
        self.returns[game] = 0.0;
        if let Some(bookmarks) = self.bookmarks.get_mut(game) {
            *bookmarks =
                Bookmarks::new(self.batch.position(game), is_rewound, &self.rewinds, &mut self.rng);
        }
        if let Some(teacher) = &mut self.teacher {
            teacher.start(game);
        }
    }
}

impl<P: Observe> Games for Actor<P> {
    fn count(&self) -> usize {
        self.masks.len()
    }

    fn compact(&self) -> &[u8] {
        &self.compact
    }

    fn masks(&self) -> &[Moves] {
        &self.masks
    }

    fn step(&mut self, actions: &[Direction]) -> Result<Vec<Step>, Error> {
        let on_board = |(game, &action): (usize, _)| {
            let available = self.positions[game].available_moves(self.batch.seat(game));
            self.symmetries[game].board_move(action, available)
        };
        let directions: Vec<_> = actions.iter().enumerate().map(on_board).collect();
        let mut steps = self.batch.step(&directions).to_vec();
        self.check_opponents()?;
        self.moves += steps.len() as u64;

        for (game, step) in steps.iter_mut().enumerate() {
            let after = if step.is_last() {
                self.batch.final_position(game).0
            } else {
                self.batch.position(game)
            };
            step.reward = self.reward.reward(&Transition {
                before: &self.positions[game],
                after,
                seat: step.info.seat,
                direction: directions[game],
                outcome: step.info.outcome,
            });
            self.returns[game] += step.reward;
            if step.is_last() {
                self.end_game(game, step)?;
            } else if let Some(bookmarks) = self.bookmarks.get_mut(game) {
                bookmarks.pass(after, &self.rewinds);
            }
            self.observe(game);
        }
        Ok(steps)
    }

    fn final_observation(&self, game: usize) -> (Vec<u8>, Moves) {
        let ((position, seat), mut compact) =
            (self.batch.final_position(game), vec![0; self.sight.compact_len]);
        let (_, mask) = self.sight.observe(position, seat, &mut compact);
        (compact, mask)
    }

    fn advice(&mut self) -> Result<Vec<Option<Direction>>, Error> {
        let Some(teacher) = &mut self.teacher else { return Ok(vec![None; self.masks.len()]) };
        let mut advice = teacher.advise(&self.positions, &mut self.rng)?;
        for (advice, symmetry) in advice.iter_mut().zip(&self.symmetries) {
            *advice = advice.map(|direction| symmetry.apply(direction));
        }
        Ok(advice)
    }

    fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    fn interrupted(&self) -> &[usize] {
        &self.interrupted
    }

    fn take_moves(&mut self) -> u64 {
        std::mem::take(&mut self.moves)
    }
}
