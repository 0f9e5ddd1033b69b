//! A run from start to finish: learning, logging, evaluating and saving.

pub(crate) mod checkpoint;
mod folder;
mod history;
mod league;
mod log;
mod report;
mod setup;

use std::ops::ControlFlow;
use std::time::Instant;

use snake_agents::Agent;
use snake_env::input::read_bytes;
use snake_env::{Error as InputError, GameKind, Observe, derive_seed};
use snake_eval::Match;

use checkpoint::{Checkpoint, Parts};
pub(crate) use folder::BEST_MODEL;
pub use folder::RunFolder;
use folder::{CHECKPOINT, LAST_MODEL, RESULT};
use history::{Best, History};
use league::League;
pub use log::{EvalRow, TrainRow};
pub use report::{Event, Report, Verdict};

use crate::learn::{Actor, ActorState, EpisodeTotals, Learner, Student};
use crate::{Config, Error, NeuralAgent, write_atomically};

/// The separate random streams of a run, so that no two of them share a game.
#[derive(Clone, Copy)]
enum Stream {
    Weights,
    Training,
    /// The games that choose the best model.
    Selection,
    /// The games that it is then judged on.
    Verdict,
}

impl Stream {
    fn of(self, config: &Config) -> u64 {
        derive_seed(config.seed, self as u64)
    }
}

/// Trains one model. It works on rayon's current pool, whose size does not change the result.
pub struct Trainer<P> {
    config: Config,
    template: P,
    student: Student,
    learner: Box<dyn Learner<P>>,
    actors: Vec<Actor<P>>,
    league: League,
    judges: Vec<Box<dyn Agent<P>>>,
    history: History,
}

impl<P: Observe> Trainer<P> {
    /// Trains in `folder`, from its checkpoint if it has one, and tells `observe` what happens.
    ///
    /// If `observe` breaks, the run is saved so that it can be resumed, and there is no report.
    pub fn run(
        mut self,
        folder: &RunFolder,
        mut observe: impl FnMut(Event<'_>) -> ControlFlow<()> + Send,
    ) -> Result<Option<Report>, Error> {
        // On one of the pool's threads, handing work to the others needs no sleeping and waking.
        rayon::scope(|_| {
            self.prepare(folder)?;
            let is_finished = self.train(folder, &mut observe)?;
            self.save(folder)?;
            is_finished.then(|| self.conclude(folder)).transpose()
        })
    }

    /// Plays and learns a little without logging or saving, and returns the steps done so far.
    pub fn advance(&mut self) -> Result<u64, Error> {
        self.learner.advance(&mut self.student, &mut self.actors)?;
        Ok(self.student.steps)
    }

    /// Goes back to the checkpoint, and makes the folder's other files agree with it.
    fn prepare(&mut self, folder: &RunFolder) -> Result<(), Error> {
        let path = folder.path().join(CHECKPOINT);
        if path.exists() {
            self.load(&read_bytes(&path, u64::MAX)?)
                .map_err(|error| InputError::file(&path, error))?;
        } else {
            self.take_initial_weights()?;
        }
        folder.write_config(&self.config)?;
        _ = std::fs::remove_file(folder.path().join(RESULT));
        self.history.rewrite_logs(folder)?;
        self.save_best(folder)?;
        self.save_last(folder)
    }

    /// Returns whether it reached the last step.
    fn train(
        &mut self,
        folder: &RunFolder,
        observe: &mut impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<bool, Error> {
        let (began, seconds_before) = (Instant::now(), self.history.seconds);
        let mut saved = began;
        let mut is_stopped = observe(Event::Started {
            step: self.student.steps,
            evaluations: &self.history.evaluations(),
        })
        .is_break();
        while self.student.steps < self.config.steps && !is_stopped {
            let step = self.advance()?;
            self.history.seconds = seconds_before + began.elapsed().as_secs_f64();
            let is_due =
                |every: u64, last: u64| step / every > last / every || step >= self.config.steps;
            let (must_log, must_evaluate) = (
                is_due(self.config.log_every, self.history.logged_at.0),
                is_due(self.config.eval.every, self.history.evaluated_at),
            );
            if must_log {
                is_stopped |= observe(Event::Logged(&self.log(folder)?)).is_break();
            }
            if must_evaluate {
                self.evaluate(folder)?
                    .iter()
                    .for_each(|row| is_stopped |= observe(Event::Evaluated(row)).is_break());
            }
            is_stopped |= observe(Event::Stepped(step)).is_break();
            if saved.elapsed().as_secs_f64() >= self.config.checkpoint_seconds {
                self.save(folder)?;
                saved = Instant::now();
            }
        }
        Ok(!is_stopped)
    }

    fn log(&mut self, folder: &RunFolder) -> Result<TrainRow, Error> {
        let mut results = vec![EpisodeTotals::default(); self.league.members.len().max(1)];
        for actor in &mut self.actors {
            results
                .iter_mut()
                .zip(&mut actor.recent)
                .for_each(|(sum, recent)| sum.add(&std::mem::take(recent)));
        }
        let row = self.history.log_training(folder, &self.student, &results)?;
        self.student.recent = Default::default();
        self.history.log_opponents(
            folder,
            &self.league,
            &self.league.shares(&self.config),
            &results,
        )?;
        self.league.update(&self.config, &self.student, &results);
        self.league.seat(&self.config, &self.student, &mut self.actors);
        Ok(row)
    }

    fn evaluate(&mut self, folder: &RunFolder) -> Result<Vec<EvalRow>, Error> {
        let step = self.student.steps;
        let verdicts =
            self.judge(&self.student.weights, self.config.eval.games, Stream::Selection)?;
        let merit = |Verdict { summary, .. }: &Verdict| match P::KIND {
            GameKind::Duel => summary.score,
            GameKind::Solo => summary.mean_food,
        };
        let merit = verdicts.iter().map(merit).sum();
        if merit >= self.history.best.merit {
            self.history.best = Best { merit, step, weights: self.student.weights.clone() };
            self.save_best(folder)?;
        }
        self.save_last(folder)?;
        verdicts
            .iter()
            .map(|verdict| {
                self.history.log_evaluation(folder, step, &verdict.opponent, &verdict.summary)
            })
            .collect()
    }

    fn conclude(&self, folder: &RunFolder) -> Result<Report, Error> {
        let best = &self.history.best;
        let report = Report {
            format: log::FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            steps: self.student.steps,
            seconds: log::rounded(self.history.seconds),
            best_step: best.step,
            results: self.judge(&best.weights, self.config.eval.final_games, Stream::Verdict)?,
        };
        folder
            .write(RESULT, &serde_json::to_vec_pretty(&report).expect("a report is plain data"))?;
        Ok(report)
    }

    fn judge(
        &self,
        weights: &[f32],
        games: u64,
        stream: Stream,
    ) -> Result<Vec<Verdict>, InputError> {
        let agent = NeuralAgent::of(self.student.network_of(weights));
        let series =
            || Match::new(&self.template, &agent).games(games).seed(stream.of(&self.config));
        if P::KIND == GameKind::Solo {
            return Ok(vec![Verdict { opponent: String::new(), summary: series().summary()? }]);
        }
        let judges = self.config.eval.opponents.iter().zip(&self.judges);
        judges
            .map(|(name, judge)| {
                Ok(Verdict {
                    opponent: name.clone(),
                    summary: series().against(&**judge).summary()?,
                })
            })
            .collect()
    }

    fn save_best(&self, folder: &RunFolder) -> Result<(), Error> {
        folder.write(
            BEST_MODEL,
            &self.model(&self.history.best.weights, self.history.best.step).to_bytes(),
        )
    }

    fn save_last(&self, folder: &RunFolder) -> Result<(), Error> {
        folder.write(LAST_MODEL, &self.model(&self.student.weights, self.student.steps).to_bytes())
    }

    fn save(&self, folder: &RunFolder) -> Result<(), Error> {
        let mut parts = Parts::default();
        self.student.save(&mut parts);
        self.learner.save(&mut parts);
        parts.add("games", &self.actors.iter().map(Actor::state).collect::<Vec<_>>());
        parts.add("league", &self.league);
        parts.add("history", &self.history);
        write_atomically(&folder.path().join(CHECKPOINT), |file| parts.write(file))?;
        self.save_last(folder)
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InputError> {
        let checkpoint = Checkpoint::read(bytes)?;
        self.student.load(&checkpoint)?;
        self.history = checkpoint.part_that("history", |_| true)?;
        self.league = checkpoint.part_that("league", |stored| self.league.is_like(stored))?;
        self.league.seat(&self.config, &self.student, &mut self.actors);
        let states: Vec<ActorState<P>> =
            checkpoint.part_that("games", |states: &Vec<_>| states.len() == self.actors.len())?;
        let replaced: Vec<_> = self
            .actors
            .iter_mut()
            .zip(states)
            .map(|(actor, state)| actor.restore(state))
            .collect::<Result<_, _>>()?;
        self.learner.load(&checkpoint, &self.actors, &replaced)
    }
}
