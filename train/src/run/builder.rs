//! Turns settings and a user's own parts into a trainer, refusing all that cannot work first.

use std::sync::Arc;

use snake_agents::Agent;
use snake_env::{AnyRules, Encoder, Error as InputError, Observe, derive_seed};

use super::history::History;
use super::league::League;
use super::{Stream, Trainer, memory};
use crate::config::spelled_out;
use crate::design::Design;
use crate::learn::{self, Progress, share};
use crate::play::{Actor, Cast, Tally};
use crate::{
    Aids, Config, Device, Error, Layers, Learner, Model, ModelInfo, Network, NeuralAgent, Reward,
};

type NewLearner = dyn Fn(&Config) -> Box<dyn Learner> + Send + Sync;
type FindAgent<'a, P> = dyn FnMut(&str) -> Result<Box<dyn Agent<P>>, InputError> + 'a;

/// All of a run that its settings cannot name.
#[derive(Clone)]
pub(super) struct Recipe<P> {
    device: Device,
    design: Design<P>,
    reward: Option<Arc<dyn Reward<P>>>,
    learner: Option<Arc<NewLearner>>,
}

/// Sets up a [`Trainer`]. Each part that is not given is the one that the settings name.
#[must_use]
pub struct TrainerBuilder<'a, P> {
    config: Config,
    template: P,
    recipe: Recipe<P>,
    agents: Box<FindAgent<'a, P>>,
    initial_model: Option<Model>,
}

impl<P: Observe> Trainer<P> {
    /// A trainer at step 0, with the built-in parts. `template` has the rules of `config`, and
    /// `agent` turns the name of each opponent, and of the teacher, into an agent.
    pub fn new(
        config: Config,
        template: P,
        device: Device,
        agent: impl FnMut(&str) -> Result<Box<dyn Agent<P>>, InputError>,
    ) -> Result<Self, Error> {
        Self::builder(config, template).device(device).agents(agent).build()
    }

    /// Like [`Trainer::new`], for a run with parts of your own.
    pub fn builder<'a>(config: Config, template: P) -> TrainerBuilder<'a, P> {
        let recipe = Recipe {
            device: Device::default(),
            design: Design::BUILT_IN,
            reward: None,
            learner: None,
        };
        TrainerBuilder::new(config, template, recipe)
    }
}

impl<'a, P: Observe> TrainerBuilder<'a, P> {
    pub(super) fn new(config: Config, template: P, recipe: Recipe<P>) -> Self {
        let nobody = |name: &str| {
            Err(InputError::Invalid(format!(
                "the settings name the agent `{name}`; make it with `TrainerBuilder::agents`"
            )))
        };
        Self { config, template, recipe, agents: Box::new(nobody), initial_model: None }
    }

    /// Where the network runs. The default is the CPU.
    pub fn device(mut self, device: Device) -> Self {
        self.recipe.device = device;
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
        self.recipe.design.encoder = Some(Arc::new(encoder));
        self
    }

    /// Replaces `env.rewards`.
    pub fn reward(mut self, reward: impl Reward<P> + 'static) -> Self {
        self.recipe.reward = Some(Arc::new(reward));
        self
    }

    /// Replaces `[network]` by what `build` makes. Models record it as `name`.
    pub fn network<N: Network>(
        mut self,
        name: &str,
        build: impl Fn(&mut Layers) -> N + Send + Sync + 'static,
    ) -> Self {
        self.recipe.design.set_network(name.into(), build);
        self
    }

    /// Replaces `algorithm` by what `new` makes.
    pub fn learner<L: Learner + 'static>(
        mut self,
        new: impl Fn(&Config) -> L + Send + Sync + 'static,
    ) -> Self {
        self.recipe.learner = Some(Arc::new(move |config| Box::new(new(config))));
        self
    }

    /// Starts from the weights of `model`, in place of reading `init`.
    pub fn initial_model(self, model: Model) -> Self {
        Self { initial_model: Some(model), ..self }
    }

    /// A player for a model that was trained with the same encoder and network as this has.
    pub fn agent(&self, model: &Model) -> Result<NeuralAgent<P>, InputError> {
        NeuralAgent::by_design(&self.recipe.design, model, &self.template, &self.recipe.device)
    }

    /// The trainer, at step 0.
    pub fn build(self) -> Result<Trainer<P>, Error> {
        let Self { config, template, recipe, mut agents, initial_model } = self;
        let config = config.resolved()?;
        let rules = spelled_out((*template.rules()).into());
        if rules != config.rules()? {
            return Err(InputError::Invalid(
                "the template has other rules than the settings".into(),
            )
            .into());
        }

        let own_learner = recipe.learner.as_ref().map(|new| new(&config));
        let mut info = recipe.describe(&config, rules, own_learner.as_deref());
        let seed = Stream::Weights.of(&config);
        let (sight, mut policy) = recipe.design.build(&info, &template, &recipe.device, seed)?;
        memory::check(&config, &sight, &policy)?;

        let (model, missing_init) = match (initial_model, &config.init) {
            (None, Some(path)) => {
                Model::load(path).map_or_else(|why| (None, Some(why)), |model| (Some(model), None))
            }
            (model, _) => (model, None),
        };
        if let Some(model) = model {
            let fitted = info.inherit(model.info()).and_then(|()| model.load_into(&policy));
            policy = fitted.map_err(|why| match &config.init {
                Some(path) => InputError::file(path, why),
                None => why,
            })?;
        }

        let league = League::new(&config, &policy);
        let current = NeuralAgent::of(sight.clone(), policy.clone());
        let cast = Cast {
            opponent: league.lineup(&config, &current, &mut agents)?,
            members: league.members.len().max(1),
            teacher: config.teacher.active_agent().map(&mut agents).transpose()?,
            reward: recipe.reward.clone().unwrap_or_else(|| Arc::new(config.env.rewards)),
            template,
            sight,
        };
        let eval_opponents =
            config.eval.opponents.iter().map(|name| agents(name)).collect::<Result<_, _>>()?;
        let actor = |shard| {
            let games = share(config.games_at_once, config.shards, shard);
            Actor::new(
                &config,
                &cast,
                games,
                derive_seed(Stream::Training.of(&config), shard as u64),
            )
        };
        let learner =
            own_learner.unwrap_or_else(|| learn::built_in(&config, cast.sight.compact_len));
        Ok(Trainer {
            actors: (0..config.shards).map(actor).collect::<Result<_, _>>()?,
            history: History::new(&config, learner.metrics()),
            unlogged: vec![Tally::default(); cast.members],
            progress: Progress::new(policy),
            exploiter: None,
            config,
            recipe,
            cast,
            info,
            learner,
            league,
            eval_opponents,
            missing_init,
        })
    }
}

impl<P: Observe> Recipe<P> {
    fn describe(
        &self,
        config: &Config,
        rules: AnyRules,
        own_learner: Option<&dyn Learner>,
    ) -> ModelInfo {
        let (own_encoder, own_network) = self.design.names();
        ModelInfo {
            rules,
            observation: config.env.observation,
            window_radius: config.env.window_radius,
            architecture: config.network.clone(),
            gamma: config.gamma,
            rewards: config.env.rewards,
            steps: 0,
            scores: own_learner.map_or(config.algorithm.scores(), Learner::scores),
            algorithm: Some(own_learner.map_or(config.algorithm.to_string(), Learner::name)),
            aids: Aids {
                teachers: config.teacher.active_agent().map(String::from).into_iter().collect(),
                rewinds: config.rewinds.share > 0.0,
            },
            own_encoder,
            own_network,
            own_reward: self.reward.as_ref().map(|reward| reward.name()),
        }
    }
}
