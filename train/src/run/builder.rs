//! Turns settings and a user's own parts into a trainer, refusing all that cannot work first.

use std::sync::Arc;

use snake_agents::Agent;
use snake_env::{Encoder, Error as InputError, Observe, Starts, derive_seed};

use super::history::History;
use super::league::League;
use super::{Checksums, Clock, Parent, Stream, TimeLimit, Trainer, memory};
use crate::config::{Schedule, WeightedStarts, spelled_out};
use crate::learn::{self, Progress, share};
use crate::play::{Collector, Environment, TEACHER_FORFEITS, Tally, ending_columns};
use crate::{
    Config, Device, Error, Layers, Learner, Model, ModelInfo, Network, NeuralAgent, OwnParts,
    Reward, plain_name,
};

type NewLearner = dyn Fn(&Config) -> Box<dyn Learner> + Send + Sync;
type FindAgent<'a, P> = dyn FnMut(&str) -> Result<Box<dyn Agent<P>>, InputError> + 'a;

/// All of a run that its settings cannot name.
#[derive(Clone, Default)]
pub(super) struct Overrides<P: Observe> {
    device: Device,
    own_parts: OwnParts<P>,
    starts: Vec<WeightedStarts<P>>,
    reward: Option<Arc<dyn Reward<P>>>,
    learner: Option<Arc<NewLearner>>,
}

/// Sets up a [`Trainer`]. Each part that is not given is the one that the settings name.
#[must_use]
pub struct TrainerBuilder<'a, P: Observe> {
    config: Config,
    template: P,
    pub(super) overrides: Overrides<P>,
    agents: Box<FindAgent<'a, P>>,
    pub(super) initial_model: Option<Model>,
    inputs: Checksums,
    identity: fn(&str) -> String,
    time: Option<TimeLimit>,
    saves_often: bool,
}

impl<P: Observe> Trainer<P> {
    /// Begins a trainer. `template` has the rules of `config`.
    pub fn builder<'a>(config: Config, template: P) -> TrainerBuilder<'a, P> {
        let nobody = |name: &str| {
            Err(InputError::Invalid(format!(
                "the settings name the agent `{name}`; make it with `TrainerBuilder::agents`"
            )))
        };
        TrainerBuilder {
            config,
            template,
            overrides: Overrides::default(),
            agents: Box::new(nobody),
            initial_model: None,
            inputs: Checksums::new(),
            identity: plain_name,
            time: None,
            saves_often: false,
        }
    }
}

impl<'a, P: Observe> TrainerBuilder<'a, P> {
    /// Where the network runs. The default is the CPU.
    pub fn device(mut self, device: Device) -> Self {
        self.overrides.device = device;
        self
    }

    /// Turns the name of each opponent, and of the teacher, into an agent.
    pub fn agents(
        self,
        agent: impl FnMut(&str) -> Result<Box<dyn Agent<P>>, InputError> + 'a,
    ) -> Self {
        Self { agents: Box::new(agent), ..self }
    }

    /// Replaces `env.observation`.
    pub fn encoder(mut self, encoder: impl Encoder<P> + 'static) -> Self {
        self.overrides.own_parts.set_encoder(encoder);
        self
    }

    /// Replaces `env.rewards`.
    pub fn reward(mut self, reward: impl Reward<P> + 'static) -> Self {
        self.overrides.reward = Some(Arc::new(reward));
        self
    }

    /// Adds `starts` to those of `[starts]`, with a weight like theirs.
    pub fn starts(mut self, starts: impl Starts<P> + 'static, weight: Schedule) -> Self {
        self.overrides.starts.push((Arc::new(starts), weight));
        self
    }

    /// Replaces `[network]` by what `build` makes. Models record it as `name`.
    pub fn network<N: Network>(
        mut self,
        name: &str,
        build: impl Fn(&mut Layers) -> N + Send + Sync + 'static,
    ) -> Self {
        self.overrides.own_parts.set_network(name, build);
        self
    }

    /// Replaces `algorithm` by what `new` makes.
    pub fn learner<L: Learner + 'static>(
        mut self,
        new: impl Fn(&Config) -> L + Send + Sync + 'static,
    ) -> Self {
        self.overrides.learner = Some(Arc::new(move |config| Box::new(new(config))));
        self
    }

    /// Starts from the weights of `model`, in place of reading `init`.
    pub fn initial_model(self, model: Model) -> Self {
        Self { initial_model: Some(model), ..self }
    }

    /// Tells it the content of what its agents are made from, so that it refuses to resume with another.
    pub fn inputs(self, inputs: Checksums) -> Self {
        Self { inputs, ..self }
    }

    /// Turns the name of an opponent into the one that models know it by.
    pub fn identities(self, identity: fn(&str) -> String) -> Self {
        Self { identity, ..self }
    }

    /// Makes [`Trainer::run`] mind the clock, which starts with [`TrainerBuilder::build`].
    pub fn time(self, limit: TimeLimit) -> Self {
        Self { time: Some(limit), ..self }
    }

    /// Makes [`Trainer::run`] write a checkpoint at its start, and then as often as costs a fiftieth
    /// of its time. It is for agents that may well fail, since a round that fails cannot be saved.
    pub fn save_often(self, saves_often: bool) -> Self {
        Self { saves_often, ..self }
    }

    /// A player for a model that was trained with the same encoder and network as this has.
    pub fn agent(&self, model: &Model) -> Result<NeuralAgent<P>, InputError> {
        self.overrides.own_parts.agent(model, &self.template, &self.overrides.device)
    }

    /// Roughly the most bytes that the run will need, on whichever machine. It refuses settings,
    /// agents and starts that cannot work, as [`TrainerBuilder::build`] does.
    pub fn memory_needed(mut self) -> Result<u64, Error> {
        let (config, mut info, player, _) = self.untrained()?;
        self.initial_model.iter().try_for_each(|model| info.inherit(model.info()))?;
        config.start_plan(&self.template, &self.overrides.starts, info.own_encoder.is_none())?;
        let named = config.opponents.iter().map(|entry| &entry.agent).chain(&config.eval.opponents);
        for name in named.map(String::as_str).chain(config.teacher.active_agent()) {
            (self.agents)(name)?;
        }
        Ok(memory::needed(&config, &player)? as u64)
    }

    /// The checked settings, the first model's description and player, and a user's own learner.
    #[expect(clippy::type_complexity, reason = "its two callers take it apart at once")]
    fn untrained(
        &self,
    ) -> Result<(Config, ModelInfo, NeuralAgent<P>, Option<Box<dyn Learner>>), Error> {
        let Self { template, overrides, .. } = self;
        let config = self.config.clone().resolved()?;
        let rules = spelled_out(template.any_rules());
        if rules != config.rules()? {
            let problem = "the template has other rules than the settings";
            return Err(InputError::Invalid(problem.into()).into());
        }

        let own_learner = overrides.learner.as_ref().map(|new| new(&config));
        let mut info = ModelInfo::new(rules, &config.env, config.network.clone(), config.gamma);
        (info.scores, info.algorithm) = match &own_learner {
            Some(learner) => (learner.scores(), Some(learner.name())),
            None => (config.scores(), Some(config.algorithm.to_string())),
        };
        (info.own_encoder, info.own_network) = overrides.own_parts.names();
        info.seed = Some(config.seed);
        let other_rules =
            config.starts.rules.iter().map(|changes| config.rules_with(changes.clone()));
        info.other_rules = other_rules.collect::<Result<_, _>>()?;
        info.own_reward = overrides.reward.as_ref().map(|reward| reward.name());
        let has_own_starts = overrides.starts.iter().any(|(_, weight)| !weight.is_zero());
        info.aids = config.aids(&info).with("own starts", has_own_starts);

        let opponents = config.opponents.iter().filter(|entry| entry.weight > 0.0);
        info.add_opponents(opponents.map(|entry| (self.identity)(&entry.agent)));

        let seed = Stream::Weights.of(&config);
        let player = overrides.own_parts.untrained(&info, template, &overrides.device, seed)?;
        Ok((config, info, player, own_learner))
    }

    /// The trainer, at step 0.
    pub fn build(self) -> Result<Trainer<P>, Error> {
        let clock = Clock::start(self.time);
        let (planned, mut info, player, own_learner) = self.untrained()?;
        let Self { template, overrides, mut agents, initial_model, inputs, identity, .. } = self;
        let config = planned.clone().with_steps(planned.length_at(0));
        let (encoder, mut policy) = (player.encoder().clone(), player.policy().clone());
        memory::runs_that_fit(memory::needed(&config, &player)? as u64)?;

        let init = initial_model.map(Ok).or_else(|| config.init.as_deref().map(Model::load));
        if let Some(Ok(model)) = &init {
            let fitted = info.inherit(model.info()).and_then(|()| model.load_into(&policy));
            policy = fitted.map_err(|why| match &config.init {
                Some(path) => InputError::file(path, why),
                None => why,
            })?;
        }

        let (start, missing_init) = match init.transpose() {
            Ok(start) => (start, None),
            Err(why) => (None, Some(why)),
        };

        let league = League::new(&config, &policy);
        let environment = Environment {
            opponent: league.lineup(&config, &player, &mut agents)?,
            members: league.members.len().max(1),
            teacher: config.teacher.active_agent().map(&mut agents).transpose()?,
            reward: overrides.reward.clone(),
            starts: config.start_plan(&template, &overrides.starts, info.own_encoder.is_none())?,
            encoder,
        };
        let eval_opponents =
            config.eval.opponents.iter().map(|name| agents(name)).collect::<Result<_, _>>()?;
        let collector = |shard| {
            let games = share(config.games_at_once, config.shards, shard);
            let seed = derive_seed(Stream::Training.of(&config), shard as u64);
            Collector::new(&config, &environment, games, seed)
        };
        let learner = own_learner
            .unwrap_or_else(|| learn::built_in(&config, environment.encoder.compact_len()));
        let mut columns = [learner.metrics(), &["gradient_norm"]].concat();
        columns.extend(ending_columns(P::GAME).iter().map(|&(_, column)| column));
        columns.extend(environment.teacher.as_ref().map(|_| TEACHER_FORFEITS));
        Ok(Trainer {
            collectors: (0..config.shards).map(collector).collect::<Result<_, _>>()?,
            history: History::new(&config, &columns),
            unlogged: vec![Tally::default(); environment.members],
            parent: start.as_ref().map(|_| Parent::at_start(&config, policy.weights())),
            judges: config.eval.opponents.iter().map(|name| identity(name)).collect(),
            progress: Progress::new(policy, &config),
            exploiter: None,
            config,
            overrides,
            environment,
            player,
            info,
            learner,
            league,
            eval_opponents,
            planned,
            clock,
            start,
            missing_init,
            inputs,
            saves_often: self.saves_often,
        })
    }
}
