//! One shard's games: it observes them, makes the learner's moves, and counts the results.
//!
//! The learner moves for one seat against an opponent, or for both. Either way each game shows it
//! one observation a step, from the side of the seat that moves.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snake_agents::Lineup;
use snake_env::{
    Batch, BatchState, Direction, Encoder, Ending, EnvSettings, Error as InputError, Moves,
    Observation, Observe, Opponent, Rng, Seat, Step, Symmetry, derive_seed,
};

use super::rewinds::Bookmarks;
use super::teacher::Teacher;
use super::{
    Environment, EpisodeTotals, Games, Metrics, Reward, Tally, Transition, ending_columns,
};
use crate::config::Rewinds;
use crate::{Config, Error};

pub(crate) struct Collector<P> {
    /// It observes nothing, so its actions and masks are in the board's own directions.
    batch: Batch<P, Lineup<P>, ()>,
    encoder: Arc<dyn Encoder<P>>,
    /// A user's reward, and the positions that the next steps start from.
    reward: Option<(Arc<dyn Reward<P>>, Vec<P>)>,
    teacher: Option<Teacher<P>>,
    rewinds: Rewinds,
    /// The member of the opponent whose games the learner plays from both seats.
    both_seats: Option<usize>,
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
    pub(crate) metrics: Metrics,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CollectorState<P> {
    games: BatchState<P>,
    rng: Rng,
    returns: Vec<f32>,
    bookmarks: Vec<Bookmarks<P>>,
}

/// Version 1 had no bookmarks, and held the results since the last row of the log.
#[derive(Deserialize)]
pub(crate) struct CollectorStateV1<P> {
    games: BatchState<P>,
    rng: Rng,
    pub(crate) recent: Vec<EpisodeTotals>,
    returns: Vec<f32>,
}

impl<P> From<CollectorStateV1<P>> for CollectorState<P> {
    fn from(CollectorStateV1 { games, rng, returns, .. }: CollectorStateV1<P>) -> Self {
        Self { games, rng, returns, bookmarks: Vec::new() }
    }
}

impl<P: Observe> Collector<P> {
    pub(crate) fn new(
        config: &Config,
        environment: &Environment<P>,
        games: usize,
        seed: u64,
    ) -> Result<Self, InputError> {
        let Environment { template, encoder, reward, teacher, opponent, members, .. } = environment;
        let mut settings: EnvSettings = config.env;
        (settings.observation, settings.rewards) = (Observation::Grid, config.rewards_at(0));
        let deals = derive_seed(seed, 0);
        let mut batch =
            Batch::with_opponent(template.clone(), settings, games, deals, opponent.clone())?;
        batch.set_parallel(false);
        if let Some(starts) = environment.starts_at(config, 0) {
            batch.set_starts(starts);
            batch.reset(deals);
        }
        let mut collector = Self {
            batch,
            encoder: encoder.clone(),
            reward: reward.clone().map(|reward| (reward, vec![template.clone(); games])),
            teacher: teacher.clone().map(|agent| Teacher::new(agent, games)),
            rewinds: config.rewinds.clone(),
            both_seats: opponent
                .as_ref()
                .and_then(|mix| (0..*members).find(|&one| mix.is_caller(one))),
            compact: vec![0; games * encoder.compact_len()],
            masks: vec![Moves::default(); games],
            symmetries: vec![Symmetry::IDENTITY; games],
            bookmarks: Vec::new(),
            returns: vec![0.0; games],
            rng: Rng::new(derive_seed(seed, 1)),
            interrupted: Vec::new(),
            moves: 0,
            tallies: vec![Tally::default(); *members],
            metrics: Metrics::default(),
        };
        collector.begin()?;
        Ok(collector)
    }

    pub(crate) fn opponents_mut(&mut self) -> impl Iterator<Item = &mut Lineup<P>> {
        self.batch.opponents_mut()
    }

    /// Makes the rewards, the starts and the teacher those of `step`.
    pub(crate) fn follow_schedules(
        &mut self,
        config: &Config,
        environment: &Environment<P>,
        step: u64,
    ) {
        self.batch.set_rewards(config.rewards_at(step));
        environment.starts_at(config, step).into_iter().for_each(|mix| self.batch.set_starts(mix));
        self.teacher.take_if(|_| config.teacher_weight_at(step) == 0.0);
    }

    pub(crate) fn state(&self) -> CollectorState<P> {
        CollectorState {
            games: self.batch.state(),
            rng: self.rng.clone(),
            returns: self.returns.clone(),
            bookmarks: self.bookmarks.clone(),
        }
    }

    pub(crate) fn restore(&mut self, state: CollectorState<P>) -> Result<(), InputError> {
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
            let starts = (0..self.masks.len()).map(|game| self.batch.position(game));
            let bookmark = |start| Bookmarks::new(start, false, &self.rewinds, &mut self.rng);
            self.bookmarks = starts.map(bookmark).collect();
        }
        self.check_opponents()
    }

    fn observe(&mut self, game: usize) {
        let (position, len) = (self.batch.position(game), self.compact.len() / self.masks.len());
        let compact = &mut self.compact[game * len..][..len];
        self.symmetries[game] = self.encoder.encode(position, self.batch.seat(game), compact);
        self.masks[game] = self.symmetries[game].apply_moves(self.batch.masks()[game]);
        if let Some((_, before)) = &mut self.reward {
            before[game].clone_from(position);
        }
    }

    fn check_opponents(&mut self) -> Result<(), InputError> {
        self.batch.opponents_mut().find_map(Lineup::take_failure).map_or(Ok(()), Err)
    }

    /// The seat whose results are logged: the learner's, or white where it plays both.
    fn logged_seat(&self, step: &Step) -> Seat {
        if self.both_seats == Some(step.info.opponent) { Seat::White } else { step.info.seat }
    }

    /// Counts the game that ended with `last`, and perhaps rewinds it in place of the next one.
    fn end_game(&mut self, game: usize, last: &Step) -> Result<(), InputError> {
        let (member, seat, outcome) =
            (last.info.opponent, self.logged_seat(last), last.info.outcome);
        let (tally, bookmarks) = (&mut self.tallies[member], self.bookmarks.get(game));
        // Only games from the usual start say how well the learner plays.
        if bookmarks.is_some_and(|bookmarks| bookmarks.is_rewound) {
            tally.rewound += 1;
        } else if let (Some(outcome), false) = (outcome, last.info.has_chosen_start) {
            tally.count(outcome, seat, &last.info, self.returns[game]);
            for (ending, column) in ending_columns(P::KIND) {
                self.metrics.add(column, f64::from(outcome.ending == *ending), 1.0);
            }
        }
        if outcome.is_some_and(|outcome| outcome.ending == Ending::Forfeit)
            && let Some(forfeit) =
                self.batch.opponents_mut().find_map(|lineup| lineup.last_forfeit(member))
        {
            tally.forfeit_reason = forfeit.to_string();
        }

        let learners = if self.both_seats == Some(member) { &Seat::BOTH[..] } else { &[seat] };
        let has_lost = |&&seat: &&Seat| outcome.is_some_and(|outcome| outcome.score(seat) == 0.0);
        let can_resume =
            self.batch.opponents_mut().next().is_none_or(|lineup| lineup.can_resume(member));
        let loser = learners.iter().find(has_lost).filter(|_| last.terminated && can_resume);
        let rewound = bookmarks
            .zip(loser)
            .and_then(|(bookmarks, &loser)| bookmarks.rewind(loser, &self.rewinds, &mut self.rng));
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

impl<P: Observe> Games for Collector<P> {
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
            let available = self.batch.position(game).available_moves(self.batch.seat(game));
            self.symmetries[game].board_move(action, available)
        };
        let directions: Vec<_> = actions.iter().enumerate().map(on_board).collect();
        let mut steps = self.batch.step(&directions).to_vec();
        self.check_opponents()?;
        self.moves += steps.len() as u64;

        for (game, step) in steps.iter_mut().enumerate() {
            let (seat, outcome) = (step.info.seat, step.info.outcome);
            let after = match step.is_last() {
                true => self.batch.final_position(game).0,
                false => self.batch.position(game),
            };
            if let Some((reward, before)) = &self.reward {
                let (before, direction) = (&before[game], directions[game]);
                step.reward =
                    reward.reward(&Transition { before, after, seat, direction, outcome });
            }
            self.returns[game] +=
                if self.logged_seat(step) == seat { step.reward } else { -step.reward };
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
        let (position, seat) = self.batch.final_position(game);
        let mut compact = vec![0; self.compact.len() / self.masks.len()];
        let (_, mask) = self.encoder.observe(position, seat, &mut compact);
        (compact, mask)
    }

    fn teachers_moves(&mut self) -> Result<Vec<Option<Direction>>, Error> {
        let Some(teacher) = &mut self.teacher else { return Ok(vec![None; self.masks.len()]) };
        let positions: Vec<_> =
            (0..self.masks.len()).map(|game| self.batch.position(game)).collect();
        let moves = teacher.ask(&positions, &mut self.rng, &mut self.metrics)?;
        let in_view = |(asked, symmetry): (Option<_>, &Symmetry)| Some(symmetry.apply(asked?));
        Ok(moves.into_iter().zip(&self.symmetries).map(in_view).collect())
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
