//! What a model says of itself.

use serde::{Deserialize, Serialize};
use snake_env::{AnyRules, EnvSettings, Error, Observation, Rewards};

use crate::{Architecture, Scores};

/// What a model file says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The game and the rules that it was trained on.
    pub rules: AnyRules,
    /// What it looks at, unless it has its `own_encoder`.
    pub observation: Observation,
    /// The radius of that, if it is `window`.
    pub window_radius: usize,
    /// Its layers, unless it has its `own_network`.
    pub architecture: Architecture,
    /// The discount that its values assume.
    pub gamma: f64,
    /// The rewards that its values assume, unless it has its `own_reward`.
    pub rewards: Rewards,
    /// The steps of its run when it was saved.
    pub steps: u64,
    /// What its scores mean.
    #[serde(default)]
    pub scores: Scores,
    /// The name of its learner, if that is known.
    #[serde(default)]
    pub algorithm: Option<String>,
    /// What helped it to learn.
    #[serde(default, flatten)]
    pub aids: Aids,
    /// The name of a user's encoder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_encoder: Option<String>,
    /// The name of a user's network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_network: Option<String>,
    /// The name of a user's reward.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_reward: Option<String>,
}

/// What helped a model to learn, in its own run or in those that it started from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Aids {
    /// The agents whose moves it was drawn towards.
    pub teachers: Vec<String>,
    /// Whether lost training games were restarted from before the loss.
    pub rewinds: bool,
}

impl Aids {
    /// Adds those of an earlier run.
    pub fn extend(&mut self, earlier: &Self) {
        self.teachers.retain(|teacher| !earlier.teachers.contains(teacher));
        self.teachers.splice(..0, earlier.teachers.iter().cloned());
        self.rewinds |= earlier.rewinds;
    }

    /// A phrase to show beside the model's results, if anything helped it.
    pub fn describe(&self) -> Option<String> {
        let taught = (!self.teachers.is_empty())
            .then(|| format!("taught by {}", self.teachers.join(" and ")));
        let rewound = self.rewinds.then(|| "trained with rewinds".into());
        taught.into_iter().chain(rewound).reduce(|first, second| format!("{first}, {second}"))
    }
}

impl ModelInfo {
    /// An untrained model of action values, with the built-in parts and no aids.
    pub fn new(rules: AnyRules, env: &EnvSettings, architecture: Architecture, gamma: f64) -> Self {
        Self {
            rules,
            observation: env.observation,
            window_radius: env.window_radius,
            architecture,
            gamma,
            rewards: env.rewards,
            steps: 0,
            scores: Scores::default(),
            algorithm: None,
            aids: Aids::default(),
            own_encoder: None,
            own_network: None,
            own_reward: None,
        }
    }

    pub(super) fn is_built_in(&self) -> bool {
        self.own_encoder.is_none() && self.own_network.is_none()
    }

    /// Takes over the aids of the model that a run starts from, which must be of the same kind.
    pub fn inherit(&mut self, source: &Self) -> Result<(), Error> {
        source.check_own_parts((self.own_encoder.clone(), self.own_network.clone()))?;
        let kind = |info: &Self| (info.rules.kind(), info.observation, info.architecture.clone());
        if kind(self) != kind(source) {
            return Err(Error::Invalid(
                "has another game, observation or network than this run".into(),
            ));
        }
        if self.scores != source.scores {
            let advice = match source.scores {
                Scores::ActionValues => {
                    "holds action values, so it goes on with plain `dqn` or `pqn`"
                }
                Scores::Advantages => "holds advantages, so it goes on with `advantage_learning`",
                Scores::Logits => "is a policy, so it goes on with `ppo`",
            };
            return Err(Error::Invalid(format!(
                "{advice}; for another learner, make it the `teacher.agent`"
            )));
        }
        self.aids.extend(&source.aids);
        Ok(())
    }

    /// Refuses any encoder and network but those that it was trained with.
    pub fn check_own_parts(
        &self,
        (encoder, network): (Option<String>, Option<String>),
    ) -> Result<(), Error> {
        let parts =
            [("encoder", &self.own_encoder, encoder), ("network", &self.own_network, network)];
        match parts.into_iter().find(|(_, needed, given)| *needed != given) {
            None => Ok(()),
            Some((part, Some(name), _)) => Err(Error::Invalid(format!(
                "the model needs the {part} `{}`, which only the program that trained it has; \
                 load it there with `TrainerBuilder::agent`",
                name.escape_debug()
            ))),
            Some((part, None, _)) => {
                Err(Error::Invalid(format!("the model needs the built-in {part}")))
            }
        }
    }
}
