//! The trainer: the loop round a learner, with its opponents, evaluations, logs and checkpoints.

mod builder;
mod evaluation;
mod exploiter;
mod folder;
mod history;
mod kept_models;
mod league;
mod length;
mod log;
mod main_loop;
mod memory;
mod parent;
mod provenance;
mod report;
mod rows;
mod storage;
mod tensorboard;

use snake_agents::Agent;
use snake_env::{Error as InputError, Observe, derive_seed};

use builder::Overrides;
pub use builder::TrainerBuilder;
pub use folder::{RunFolder, lock_folder};
use history::History;
use league::League;
use length::Clock;
pub use length::TimeLimit;
pub use memory::runs_that_fit;
use parent::Parent;
pub use provenance::{Checksums, Provenance};
pub use report::{Event, ParentReport, Report, Verdict};
pub use rows::{EvalRow, TrainRow};

use crate::learn::Progress;
use crate::play::{Collector, Environment, Games, Tally};
use crate::{Config, Error, Learner, Model, ModelInfo, NeuralAgent, Policy, Training};

/// The separate random streams of a run, so that no two of them share a game.
#[derive(Clone, Copy)]
enum Stream {
    Weights,
    Training,
    /// The games that choose the best model.
    Selection,
    /// The games that it is then judged on.
    Closing,
    Exploiters,
}

impl Stream {
    fn of(self, config: &Config) -> u64 {
        derive_seed(config.seed, self as u64)
    }
}

/// Trains one model. It works on rayon's current pool, whose size does not change the result.
///
/// [`Trainer::run`] does a whole run in a folder. [`Trainer::advance`] learns just the same, and
/// leaves the rest to the caller:
///
/// ```
/// use snake_agents::Greedy;
/// use snake_env::{Duel, GameKind};
/// use snake_train::{Config, Trainer};
///
/// let config = Config::new(GameKind::Duel).with_opponent("greedy", 1.0);
/// let mut trainer = Trainer::builder(config, Duel::default()).agents(|_| Ok(Box::new(Greedy))).build()?;
/// while trainer.advance()? < 1000 {}
/// assert_eq!(trainer.model().info().steps, 1024);
/// # Ok::<(), snake_train::Error>(())
/// ```
pub struct Trainer<P: Observe> {
    /// With the length that the run has now.
    config: Config,
    /// With the length that it ends with.
    planned: Config,
    clock: Clock,
    overrides: Overrides<P>,
    environment: Environment<P>,
    /// Its encoder and network, ready for any weights.
    player: NeuralAgent<P>,
    /// What its models say of themselves, but for their steps.
    info: ModelInfo,
    progress: Progress,
    learner: Box<dyn Learner>,
    collectors: Vec<Collector<P>>,
    league: League,
    /// The run that is training a new opponent against this one, which waits meanwhile.
    exploiter: Option<Box<Self>>,
    eval_opponents: Vec<Box<dyn Agent<P>>>,
    history: History,
    /// The games since the last row of the log, by opponent.
    unlogged: Vec<Tally>,
    /// Why `config.init` could not be read. A run that has a checkpoint no longer needs it.
    missing_init: Option<InputError>,
    /// The model of `config.init`, until the run's folder has a copy.
    start: Option<Model>,
    parent: Option<Parent>,
    /// What `info` would call each of `eval.opponents`.
    judges: Vec<String>,
    inputs: Checksums,
    saves_often: bool,
}

impl<P: Observe> Trainer<P> {
    /// Plays and learns a little without logging or saving, and returns the steps done so far.
    pub fn advance(&mut self) -> Result<u64, Error> {
        self.missing_init.clone().map_or(Ok(()), Err)?;
        let before = self.progress.steps;
        self.config.steps = self.planned.length_at(before);
        if self.advance_exploiter()? {
            return Ok(before);
        }
        for collector in &mut self.collectors {
            collector.follow_schedules(&self.config, &self.environment.starts, before);
        }
        let (learner, mut training) = self.training();
        learner.advance(&mut training)?;
        let steps = self.progress.steps;
        if steps == before {
            let problem =
                format!("the learner `{}` made no move in `advance`", self.learner.name());
            return Err(InputError::Invalid(problem).into());
        }

        for collector in &mut self.collectors {
            self.progress.metrics.merge(std::mem::take(&mut collector.metrics));
            for (member, tally) in collector.tallies.iter_mut().map(std::mem::take).enumerate() {
                self.unlogged[member].add(&tally);
                self.league.count(member, &tally)?;
            }
        }
        if self.league.follow(&self.config, self.progress.policy_for_play(), before..steps) {
            self.seat_league();
        }
        Ok(steps)
    }

    /// The model as it is now.
    pub fn model(&self) -> Model {
        self.model_of(self.policy(), self.progress.steps)
    }

    /// The model as it is now, ready for the match runner.
    pub fn agent(&self) -> NeuralAgent<P> {
        self.player.with_policy(self.policy().clone())
    }

    /// The network as it is now, with the moving average of its weights if the run keeps one.
    pub fn policy(&self) -> &Policy {
        self.progress.policy_for_play()
    }

    /// Its settings, with all that was left to a default written out.
    #[expect(clippy::misnamed_getters, reason = "`config` has only the length of the moment")]
    pub fn config(&self) -> &Config {
        &self.planned
    }

    fn training(&mut self) -> (&mut dyn Learner, Training<'_>) {
        let Self { learner, config, progress, collectors, .. } = self;
        let shards = collectors.iter_mut().map(|games| games as &mut dyn Games).collect();
        (&mut **learner, Training { config, progress, shards })
    }

    fn model_of(&self, policy: &Policy, steps: u64) -> Model {
        let mut info = self.info.clone();
        (info.steps, info.rewards) = (steps, self.config.rewards_at(steps));
        Model::new(info, policy)
    }

    /// Until the first evaluation it is the latest.
    fn best_model(&self) -> Model {
        match &self.history.best {
            best if self.history.has_best() => {
                self.model_of(&self.policy().with_weights(&best.weights), best.step)
            }
            _ => self.model(),
        }
    }

    /// An update finds out that the one before it diverged. This does the same for the latest.
    fn check_finite(&self) -> Result<(), Error> {
        let policy = &self.progress.policy;
        let predictions = policy.predict(&self.collectors[0].observations());
        let is_finite = predictions.iter().all(|prediction| prediction.is_finite())
            && policy.weights().iter().all(|weight| weight.is_finite());
        if is_finite { Ok(()) } else { Err(Error::Diverged { step: self.progress.steps }) }
    }
}
