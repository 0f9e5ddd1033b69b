//! One shard's games: it makes the learner's moves, and sorts what follows into a stream of steps
//! for each seat that learns.

use std::sync::Arc;

use snake_agents::Lineup;
use snake_env::{
    Batch, Direction, Encoder, Ending, Error as InputError, GameState, Moves, Opponent, Rng, Step,
    derive_seed,
};

use super::rewinds::Bookmarks;
use super::stored::{CollectorState, OpenStep};
use super::teacher::Teacher;
use super::{Environment, Games, Metrics, Reward, StreamStep, Tally, Transition, ending_columns};
use crate::config::{Rewinds, StartPlan};
use crate::{Config, Error, Observed};

pub(crate) struct Collector<P: GameState> {
    pub(crate) batch: Batch<P, Lineup<P>, u8, Arc<dyn Encoder<P>>>,
    /// A user's own, in place of the batch's.
    reward: Option<Arc<dyn Reward<P>>>,
    teacher: Option<Teacher<P>>,
    rewinds: Rewinds,
    endings: &'static [(Ending, &'static str)],
    /// The batch's rows in which the learner must move, and their streams.
    rows: Vec<usize>,
    streams: Vec<usize>,
    /// By stream. The streams of a game lie as far apart as there are games.
    open: Vec<Option<OpenStep<P>>>,
    /// By game; empty without rewinds.
    bookmarks: Vec<Bookmarks<P>>,
    /// By game, the rewards of its first stream.
    returns: Vec<f32>,
    rng: Rng,
    interrupted: Vec<usize>,
    moves: u64,
    /// The games that have ended since the trainer last took these, by opponent.
    pub(crate) tallies: Vec<Tally>,
    pub(crate) metrics: Metrics,
}

impl<P: GameState> Games for Collector<P> {
    fn streams(&self) -> &[usize] {
        &self.streams
    }

    fn observations(&self) -> Vec<Observed<'_>> {
        let observed =
            |&row| Observed { compact: self.batch.observation(row), mask: self.batch.masks()[row] };
        self.rows.iter().map(observed).collect()
    }

    fn step(&mut self, actions: &[Direction]) -> Result<Vec<StreamStep>, Error> {
        assert_eq!(actions.len(), self.rows.len(), "each stream that must move takes one action");
        let mut by_row = vec![Direction::Up; self.batch.masks().len()];
        for ((&row, &stream), &action) in self.rows.iter().zip(&self.streams).zip(actions) {
            let (game, seat, symmetry) = self.batch.turn(row).expect("the learner moves there");
            let position = self.batch.position(game);
            let on_board = || symmetry.board_move(action, position.legal_moves(seat));
            let before = self.reward.is_some().then(|| (Box::new(position.clone()), on_board()));
            self.open[stream] = Some(OpenStep { seat, reward: 0.0, before });
            by_row[row] = action;
        }
        self.batch.step(&by_row);
        self.moves += actions.len() as u64;

        let mut completed = Vec::with_capacity(actions.len());
        for game in 0..self.batch.games() {
            let step = self.batch.steps()[game];
            for stream in (game..self.open.len()).step_by(self.batch.games()) {
                completed.extend(self.pay(stream, game, &step));
            }
            if step.is_last() {
                self.end_game(game, &step)?;
            } else if let Some(bookmarks) = self.bookmarks.get_mut(game) {
                bookmarks.pass(self.batch.position(game), &self.rewinds);
            }
        }
        self.find_turns()?;
        Ok(completed)
    }

    fn final_observation(&self, stream: usize) -> (Vec<u8>, Moves) {
        let (games, encoder) = (self.batch.games(), self.batch.observer());
        let ((position, viewer), number) =
            (self.batch.final_position(stream % games), stream / games);
        let is_own_seat =
            P::IS_SIMULTANEOUS && self.plays_all(self.batch.steps()[stream % games].info.opponent);
        let seat = if is_own_seat { position.seats()[number] } else { viewer };
        let mut compact = vec![0; encoder.compact_len()];
        let (_, mask) = encoder.observe(position, seat, &mut compact);
        (compact, mask)
    }

    fn teachers_moves(&mut self) -> Result<Vec<Option<Direction>>, Error> {
        let Some(teacher) = &mut self.teacher else { return Ok(vec![None; self.rows.len()]) };
        Ok(teacher.ask(&self.batch, &self.rows, &mut self.rng, &mut self.metrics)?)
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

impl<P: GameState> Collector<P> {
    /// Adds a game's `step` to the open step of `stream`, and returns that if it is complete.
    fn pay(&mut self, stream: usize, game: usize, step: &Step<P::Seat>) -> Option<StreamStep> {
        let open = self.open[stream].as_mut()?;
        let seat = open.seat;
        open.reward += step.info.rewards[seat];
        let after = if step.is_last() {
            self.batch.final_position(game).0
        } else {
            self.batch.position(game)
        };
        let terminated = step.terminated || after.result(seat).is_some();
        let is_complete = terminated || after.is_to_move(seat);
        // In a cut game, a seat that is not to move has no position to bootstrap from, so its move is dropped.
        let open =
            self.open[stream].take_if(|_| is_complete || step.truncated).filter(|_| is_complete)?;

        let reward = match (&self.reward, &open.before) {
            (Some(own), &Some((ref before, direction))) => own.reward(&Transition {
                before: &**before,
                after,
                seat,
                direction,
                outcome: step.info.outcome,
            }),
            _ => open.reward,
        };
        self.returns[game] += if stream == game { reward } else { 0.0 };
        Some(StreamStep { stream, reward, terminated, truncated: step.truncated && !terminated })
    }

    /// Lists the rows in which the learner must move. Its only seat in a game has the first stream.
    fn find_turns(&mut self) -> Result<(), InputError> {
        let turn = |row| {
            let (game, seat, _) = self.batch.turn(row)?;
            let number = self.batch.position(game).seats().iter().position(|&one| one == seat)?;
            let number = if self.batch.has_opponent(game) { 0 } else { number };
            Some((row, game + number * self.batch.games()))
        };
        (self.rows, self.streams) = (0..self.batch.masks().len()).filter_map(turn).unzip();
        self.batch.opponents_mut().find_map(Lineup::take_failure).map_or(Ok(()), Err)
    }

    /// Whether the learner has every seat in the games of this `member` of the opponent.
    fn plays_all(&self, member: usize) -> bool {
        self.batch.opponent(0).is_none_or(|(lineup, _)| lineup.is_caller(member))
    }

    /// Counts the game that ended with `last`, and perhaps rewinds it in place of the next one.
    fn end_game(&mut self, game: usize, last: &Step<P::Seat>) -> Result<(), InputError> {
        let (member, outcome, end) =
            (last.info.opponent, last.info.outcome, self.batch.final_position(game).0);
        let learners = if self.plays_all(member) { end.seats() } else { &[last.info.seat] };
        let score =
            |seat| end.result(seat).map(f64::from).or(outcome.map(|outcome| outcome.score(seat)));
        let (logged, loser) =
            (score(learners[0]), learners.iter().find(|&&seat| score(seat) == Some(0.0)));

        let (tally, bookmarks) = (&mut self.tallies[member], self.bookmarks.get(game));
        let ending = outcome.map(|outcome| outcome.ending);
        // Only games from the usual start say how well the learner plays.
        if bookmarks.is_some_and(|bookmarks| bookmarks.is_rewound) {
            tally.rewound += 1;
        } else if let (Some(score), false) = (logged, last.info.has_chosen_start) {
            tally.count(score, learners[0], &last.info, self.returns[game]);
            for &(kind, column) in self.endings {
                self.metrics.add(column, f64::from(ending == Some(kind)), 1.0);
            }
        }
        if let Some(forfeit) =
            self.batch.opponent(game).and_then(|(lineup, table)| lineup.forfeit(table, true))
        {
            tally.forfeit_reason = forfeit.to_string();
        }

        let can_resume = last.terminated
            && self.batch.opponent(0).is_none_or(|(lineup, _)| lineup.can_resume(member));
        let winner = outcome.and_then(|outcome| outcome.winner);
        let rewound = loser
            .filter(|_| can_resume)
            .and_then(|&loser| bookmarks?.rewind(loser, winner, &self.rewinds, &mut self.rng));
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
            let rows = self.batch.masks().len() / self.batch.games();
            (game * rows..(game + 1) * rows).for_each(|row| teacher.start(row));
        }
    }

    pub(crate) fn new(
        config: &Config,
        environment: &Environment<P>,
        games: usize,
        seed: u64,
    ) -> Result<Self, InputError> {
        let Environment { encoder, reward, teacher, opponent, members, .. } = environment;
        let (mut settings, starts) = (config.env, environment.starts.at(config, 0));
        settings.rewards = config.rewards_at(0);
        let seats = starts.most_seats();
        let mut batch = Batch::with_encoder(
            starts,
            settings,
            encoder.clone(),
            games,
            derive_seed(seed, 0),
            || opponent.clone(),
        )?;
        batch.set_parallel(false);
        let mut collector = Self {
            reward: reward.clone(),
            teacher: teacher.clone().map(|agent| Teacher::new(agent, batch.masks().len())),
            rewinds: config.rewinds.clone(),
            endings: ending_columns(config.game),
            rows: Vec::new(),
            streams: Vec::new(),
            open: vec![None; games * seats],
            bookmarks: Vec::new(),
            returns: vec![0.0; games],
            rng: Rng::new(derive_seed(seed, 1)),
            interrupted: Vec::new(),
            moves: 0,
            tallies: vec![Tally::default(); *members],
            metrics: Metrics::default(),
            batch,
        };
        collector.begin().map(|()| collector)
    }

    /// Gives each game bookmarks if it needs some and has none.
    fn begin(&mut self) -> Result<(), InputError> {
        if self.rewinds.share == 0.0 {
            self.bookmarks.clear();
        } else if self.bookmarks.is_empty() {
            let starts = (0..self.batch.games()).map(|game| self.batch.position(game));
            let bookmark = |start| Bookmarks::new(start, false, &self.rewinds, &mut self.rng);
            self.bookmarks = starts.map(bookmark).collect();
        }
        self.find_turns()
    }

    /// Makes the rewards, the starts and the teacher those of `step`.
    pub(crate) fn follow_schedules(&mut self, config: &Config, starts: &StartPlan<P>, step: u64) {
        self.batch.set_rewards(config.rewards_at(step));
        self.batch.set_starts(starts.at(config, step));
        self.teacher.take_if(|_| config.teacher_weight_at(step) == 0.0);
    }

    pub(crate) fn state(&self) -> CollectorState<P> {
        CollectorState {
            games: self.batch.state(),
            rng: self.rng.clone(),
            returns: self.returns.clone(),
            bookmarks: self.bookmarks.clone(),
            open: self.open.clone(),
        }
    }

    pub(crate) fn restore(&mut self, mut state: CollectorState<P>) -> Result<(), InputError> {
        self.interrupted = self.batch.restore(state.games)?;
        state.open.resize(self.open.len(), None);
        (self.rng, self.returns, self.bookmarks, self.open) =
            (state.rng, state.returns, state.bookmarks, state.open);
        self.interrupted.clone().into_iter().for_each(|game| self.start_game(game, false));
        self.begin()
    }
}
