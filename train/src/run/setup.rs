//! Turns settings into a trainer, refusing all that cannot work before any work starts.

use snake_agents::Agent;
use snake_env::{AnyRules, Error as InputError, Observe, Rng, derive_seed};

use super::history::History;
use super::league::League;
use super::{Stream, Trainer};
use crate::learn::{Actor, Student, learner, memory_needed, share};
use crate::network::Blueprint;
use crate::{Config, Device, Error, Model, ModelInfo};

impl<P: Observe> Trainer<P> {
    /// A trainer at step 0. `template` has the rules of `config`, and `agent` turns each of its
    /// opponents' names into an agent.
    pub fn new(
        config: Config,
        template: P,
        device: Device,
        mut agent: impl FnMut(&str) -> Result<Box<dyn Agent<P>>, InputError>,
    ) -> Result<Self, Error> {
        config.validate()?;
        let rules: AnyRules = (*template.rules()).into();
        if rules != config.rules()? {
            return Err(InputError::Invalid(
                "the template has other rules than the settings".into(),
            )
            .into());
        }
        let blueprint = model_info(&config, rules, 0).blueprint()?;
        check_memory(&config, &blueprint)?;

        let scripted: Vec<_> =
            config.opponents.iter().map(|entry| agent(&entry.agent)).collect::<Result<_, _>>()?;
        let judges =
            config.eval.opponents.iter().map(|name| agent(name)).collect::<Result<_, _>>()?;
        let weights = blueprint.initial_weights(&mut Rng::new(Stream::Weights.of(&config)));
        let student = Student::new(&config, blueprint, weights, device);

        let league = League::new(&config, &student);
        let lineup = league.lineup(&config, &student, &scripted)?;
        let actor = |shard| {
            let (games, seed) = (
                share(config.games_at_once, config.shards, shard),
                derive_seed(Stream::Training.of(&config), shard as u64),
            );
            Actor::new(&config, &template, games, seed, lineup.clone(), league.members.len().max(1))
        };
        let actors: Vec<_> = (0..config.shards).map(actor).collect::<Result<_, _>>()?;
        Ok(Self {
            learner: learner(&config, &student, &actors),
            history: History::new(&student, lineup.is_some()),
            config,
            template,
            student,
            actors,
            league,
            judges,
        })
    }

    /// How many runs like this one the machine's memory holds at once; at least 1.
    pub fn copies_that_fit(&self) -> usize {
        let copies = installed_memory() / memory_needed(&self.config, &self.student.blueprint);
        usize::try_from(copies).unwrap_or(usize::MAX).max(1)
    }

    /// Takes the weights of `config.init`, if it names a model.
    pub(super) fn take_initial_weights(&mut self) -> Result<(), InputError> {
        let Some(path) = &self.config.init else { return Ok(()) };
        let Model { blueprint, weights, .. } = Model::load(path)?;
        let own = &self.student.blueprint;
        if (&blueprint.architecture, &blueprint.observer) != (&own.architecture, &own.observer) {
            return Err(InputError::file(
                path,
                "has another game, observation or network than this run",
            ));
        }
        self.student.weights = weights;
        self.league = League::new(&self.config, &self.student);
        self.league.seat(&self.config, &self.student, &mut self.actors);
        self.history.best.weights.clone_from(&self.student.weights);
        self.learner = learner(&self.config, &self.student, &self.actors);
        Ok(())
    }

    pub(super) fn model(&self, weights: &[f32], step: u64) -> Model {
        let info = model_info(&self.config, (*self.template.rules()).into(), step);
        Model::new(info, self.student.blueprint.clone(), weights.to_vec())
    }
}

fn model_info(config: &Config, rules: AnyRules, steps: u64) -> ModelInfo {
    ModelInfo {
        rules,
        observation: config.env.observation,
        window_radius: config.env.window_radius,
        architecture: config.network.clone(),
        gamma: config.gamma,
        rewards: config.env.rewards,
        steps,
    }
}

fn installed_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    match system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) {
        // The system does not tell.
        0 => u64::MAX,
        bytes => bytes,
    }
}

fn check_memory(config: &Config, blueprint: &Blueprint) -> Result<(), InputError> {
    let (needed, installed) = (memory_needed(config, blueprint), installed_memory());
    if needed <= installed {
        return Ok(());
    }
    let gigabytes = |bytes| bytes as f64 / 1e9;
    Err(InputError::Invalid(format!(
        "these settings need about {:.1} GB of memory, and this machine has {:.1} GB; \
         lower `dqn.replay`, `games_at_once`, the batch or the network's size",
        gigabytes(needed),
        gigabytes(installed)
    )))
}
