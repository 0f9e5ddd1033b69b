//! What a model says of itself.

use serde::{Deserialize, Serialize};
use snake_env::{AnyRules, EnvSettings, Error, GameKind, Observation, Rewards};

use crate::{Architecture, Scores};

/// What a model file says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The game and the rules that it was trained on.
    pub rules: AnyRules,
    /// The other rules that it was trained on, as `starts.rules` gives them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_rules: Vec<AnyRules>,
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
    /// The seed of its run, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// What its scores mean.
    #[serde(default)]
    pub scores: Scores,
    /// The name of its learner, if that is known.
    pub algorithm: Option<String>,
    /// What helped it to learn.
    #[serde(default, flatten)]
    pub aids: Aids,
    /// The agents that it and the models before it trained against, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opponents: Option<Vec<String>>,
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
    /// Every aid in words, those two included.
    #[serde(rename = "aids")]
    pub all: Vec<String>,
}

impl Aids {
    /// Training duels ended once a ring had decided them, by hand-written knowledge of rings.
    pub const EARLY_ENDINGS: &str = "early endings";

    /// Games began from random positions.
    pub const RANDOM_STARTS: &str = "random starts";
    /// Games began with the leader on its way round a food.
    pub const RING_STARTS: &str = "ring starts";
    /// The weights were made by another program, so the list may lack any aid.
    pub const NOT_KNOWN: &str = "others not known (weights from outside)";

    /// These teachers, rewinds if there were any, and nothing else.
    pub fn new(teachers: Vec<String>, rewinds: bool) -> Self {
        let all = teachers.iter().map(|teacher| format!("taught by {teacher}")).collect();
        Self { teachers, rewinds, all }.with("rewinds", rewinds).with_plain_names()
    }

    /// Calls each teacher by its [`plain_name`].
    #[must_use]
    pub fn with_plain_names(mut self) -> Self {
        for teacher in &mut self.teachers {
            let (taught, name) = (format!("taught by {teacher}"), plain_name(teacher));
            let phrases = self.all.iter_mut().filter(|aid| **aid == taught);
            phrases.for_each(|aid| *aid = format!("taught by {name}"));
            *teacher = name;
        }
        self
    }

    /// Whether `aid` is in the list.
    pub fn has(&self, aid: &str) -> bool {
        self.all.iter().any(|own| own == aid)
    }

    /// Adds `aid` if it was used.
    #[must_use]
    pub fn with(mut self, aid: &str, was_used: bool) -> Self {
        self.all.extend((was_used && !self.has(aid)).then(|| aid.into()));
        self
    }

    /// Adds those that the rewards and the observation of `info` are. `shapes` tells whether any
    /// reward but that for the outcome was paid.
    #[must_use]
    pub fn with_those_of(self, info: &ModelInfo, shapes: bool) -> Self {
        let Rewards { food, opponent_food, step, wrong_way, .. } = info.rewards;
        // Food is solo's own score.
        let pays_for_food = info.rules.kind().has_opponents() && [food, opponent_food] != [0.0; 2];
        let is_shaped = shapes && (pays_for_food || [step, wrong_way] != [0.0; 2]);
        let sees = |observation| info.observation == observation && info.own_encoder.is_none();
        let sees_detours = sees(Observation::BoardV2) && info.rules.kind() == GameKind::Duel;
        let [reward, encoder] =
            [&info.own_reward, &info.own_encoder].map(|name| name.as_deref().unwrap_or_default());
        self.with("shaped rewards", is_shaped && info.own_reward.is_none())
            .with(&format!("own reward {reward}"), info.own_reward.is_some())
            .with("features that plan (moves-v1)", sees(Observation::Moves))
            .with("features that plan (territory-v1)", sees(Observation::Territory))
            .with("distances with one stop (board-v2)", sees_detours)
            .with(&format!("own features {encoder}"), info.own_encoder.is_some())
    }

    /// Those of a model whose file lists none. Every duel preset of its time had early endings.
    pub(crate) fn implied_by(info: &ModelInfo) -> Self {
        let is_duel = info.rules.kind() == GameKind::Duel;
        Self::new(info.aids.teachers.clone(), info.aids.rewinds)
            .with("perhaps rewinds in the winner's seat", is_duel && info.aids.rewinds)
            .with(Self::EARLY_ENDINGS, is_duel && info.steps > 0)
            .with_those_of(info, true)
    }

    /// Adds those of an earlier run.
    pub fn extend(&mut self, earlier: &Self) {
        for (own, earlier) in
            [(&mut self.teachers, &earlier.teachers), (&mut self.all, &earlier.all)]
        {
            own.retain(|name| !earlier.contains(name));
            own.splice(..0, earlier.iter().cloned());
        }
        self.rewinds |= earlier.rewinds;
    }

    /// A phrase to show beside the model's results, if anything helped it.
    pub fn describe(&self) -> Option<String> {
        (!self.all.is_empty()).then(|| format!("aids: {}", self.all.join(", ")))
    }
}

impl ModelInfo {
    /// An untrained model of action values, with the built-in parts and no aids.
    pub fn new(rules: AnyRules, env: &EnvSettings, architecture: Architecture, gamma: f64) -> Self {
        Self {
            rules,
            other_rules: Vec::new(),
            observation: env.observation,
            window_radius: env.window_radius,
            architecture,
            gamma,
            rewards: env.rewards,
            steps: 0,
            seed: None,
            scores: Scores::default(),
            algorithm: None,
            aids: Aids::default(),
            opponents: Some(Vec::new()),
            own_encoder: None,
            own_network: None,
            own_reward: None,
        }
    }

    /// Whether its weights are still the random ones. Its rewards and its `gamma` then mean nothing.
    pub fn is_untrained(&self) -> bool {
        self.steps == 0 && !self.aids.has(Aids::NOT_KNOWN)
    }

    /// Adds to its `opponents`.
    pub fn add_opponents(&mut self, names: impl IntoIterator<Item = String>) {
        let all = self.opponents.get_or_insert_default();
        all.extend(names);
        all.sort();
        all.dedup();
    }

    /// Takes over the aids and the opponents of the model that a run starts from, which must be of the same kind.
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
        self.add_opponents(source.opponents.iter().flatten().cloned());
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

/// An agent's name without its folders and its command's arguments, which may be private. A model
/// is made to be shared, so it holds only such names.
pub fn plain_name(agent: &str) -> String {
    let last =
        |path: &str| path.rsplit(['/', '\\']).find(|part| !part.is_empty()).map(String::from);
    if let Some((label, command)) = agent.split_once("cmd:") {
        let program = match command.trim().strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(['"', '\'']).next(),
            None => command.split_whitespace().next(),
        };
        return format!("{label}cmd:{}", program.and_then(last).unwrap_or_default());
    }
    if let Some((start, rest)) = agent.split_once("://") {
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        return format!("{start}://{}", authority.rsplit('@').next().unwrap_or_default());
    }
    // Labels and options may hold paths too.
    let parts = agent.split_inclusive(['=', '+']);
    parts.filter_map(last).collect()
}

#[test]
fn a_plain_name_has_no_folder_and_no_argument() {
    for (agent, plain) in [
        ("search:nodes=0", "search:nodes=0"),
        ("/home/me/runs/first/", "first"),
        (r"C:\me\bot.h:noise=0.1", "bot.h:noise=0.1"),
        ("mine=cmd:/home/me/bot --token=SECRET", "mine=cmd:bot"),
        ("old=https://me:SECRET@host:8/v2?token=SECRET", "old=https://host:8"),
        ("cmd:'/home/my name/bot' SECRET", "cmd:bot"),
        ("champion:expect=/home/me/a+runs/b,lookahead=2", "champion:expect=a+b,lookahead=2"),
    ] {
        assert_eq!([agent, plain].map(plain_name), [plain; 2]);
    }
}
