//! `--game`, and the rules that apply without it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use snake_env::{AnyRules, Battlesnake, Error, GameKind};
use toml::Table;

use super::output::note;
use crate::{AgentSpec, presets};

/// Which game is played.
#[derive(clap::Args)]
pub struct GameArgs {
    /// duel, duel-v2 (the course's second framework), solo, battlesnake, battlesnake-royale, battlesnake-constrictor, or a settings file with `game` and `[rules]` [default: duel, or the agent's own]
    #[arg(long, value_name = "GAME")]
    game: Option<String>,
    /// The snakes in a game of Battlesnake [default: one for the agent and each --vs, or 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=8))]
    snakes: Option<u8>,
}

impl GameArgs {
    /// The rules that the user named; or else those that `agents` were made for; or else the duel's.
    pub fn rules(&self, agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
        match (self.named_rules(agents)?, self.snakes) {
            (AnyRules::Battlesnake(rules), Some(snakes)) => {
                Ok(rules.with_snakes(snakes.into()).into())
            }
            (_, Some(_)) => Err(Error::setting("--snakes", "needs --game battlesnake")),
            (rules, None) => Ok(rules),
        }
    }

    /// Like [`GameArgs::rules`] for an agent and its opponents. Several of those have a snake each.
    pub fn rules_for_match(&self, agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
        Ok(match self.rules(agents)? {
            AnyRules::Battlesnake(rules) if agents.len() > 2 && self.snakes.is_none() => {
                (*Battlesnake::new(rules.with_snakes(agents.len()))?.rules()).into()
            }
            rules => rules,
        })
    }

    /// The rules of `position`, unless the user has named others.
    pub fn agreeing_with(&self, position: &Battlesnake) -> Result<AnyRules, Error> {
        let is_plain = self.snakes.is_none()
            && self.game.as_ref().is_none_or(|game| game.parse() == Ok(GameKind::Battlesnake));
        let own = *position.rules();
        match is_plain
            || matches!(self.rules(&[])?, AnyRules::Battlesnake(named) if named.mode == own.mode && self.snakes.is_none_or(|count| usize::from(count) == own.snakes))
        {
            true => Ok(own.into()),
            false => {
                Err(Error::setting("--from", "brings its own rules; leave out --game and --snakes"))
            }
        }
    }

    fn named_rules(&self, agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
        let Some(game) = &self.game else { return rules_of(agents) };
        match AnyRules::named(game) {
            Ok(rules) => Ok(rules),
            Err(unknown) if !game.contains('.') && !Path::new(game).exists() => Err(unknown),
            Err(_) => presets::resolve(Some(game), Table::new())?.rules(),
        }
    }

    /// Whether the user has chosen the rules.
    pub fn is_given(&self) -> bool {
        self.game.is_some() || self.snakes.is_some()
    }

    /// All that is read for a game between `agents`.
    pub fn inputs(&self, agents: &[&AgentSpec]) -> Vec<PathBuf> {
        let settings = self.game.iter().map(PathBuf::from).filter(|path| path.is_file());
        settings.chain(agents.iter().flat_map(|agent| agent.inputs())).collect()
    }
}

/// A model asks for the rules that it was trained with, and a header for the course's. A built-in
/// agent at most chooses between the games.
fn rules_of(agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
    let mut claims = Vec::new();
    for &agent in agents {
        claims.extend(agent.own_rules()?.map(|rules| (agent, rules)));
    }
    let kind = claims.first().map_or(GameKind::Duel, |(_, rules)| rules.kind());
    // An agent of the other game is refused when it is built.
    claims.retain(|(agent, rules)| {
        rules.kind() == kind && (agent.is_model() || agent.header().is_some())
    });
    let Some(&(model, rules)) = claims.iter().find(|(agent, _)| agent.is_model()) else {
        return Ok(AnyRules::standard(kind));
    };
    let (model, trained) = (model.label(), describe(rules));
    if let Some(&(other, its)) = claims.iter().find(|(_, its)| describe(*its) != trained) {
        return Err(Error::Invalid(format!(
            "`{model}` was trained for {trained}, but `{}` is for {}; choose the rules with \
             --game {kind} or --game FILE, such as a run's config.toml",
            other.label(),
            describe(its)
        )));
    }
    note(format!("the rules come from the model `{model}`: {trained}; --game chooses others"));
    Ok(rules)
}

/// Such as "the duel with rows = 12, columns = 12". Rules that play alike are described alike.
fn describe(rules: AnyRules) -> String {
    let numbers = |rules| match rules {
        AnyRules::Duel(rules) => json!(rules),
        AnyRules::Battlesnake(rules) => json!(rules),
        AnyRules::Solo(mut rules) => {
            // A run writes the usual limit out.
            let limit = rules.moves_to_starve();
            rules.starvation_limit = None;
            rules.starvation_limit = Some(limit).filter(|&limit| limit != rules.moves_to_starve());
            json!(rules)
        }
    };
    let (own, standard) = (numbers(rules), numbers(AnyRules::standard(rules.kind())));
    let is_changed = |(key, value): &(&String, &Value)| standard[key] != **value;
    let changed = own.as_object().into_iter().flatten().filter(is_changed);
    let changes: Vec<_> = changed.map(|(key, value)| format!("{key} = {value}")).collect();
    match (rules.kind(), changes.join(", ").as_str()) {
        (GameKind::Duel, "") => "the standard duel".into(),
        (game, "") => format!("standard {game}"),
        (GameKind::Duel, changes) => format!("the duel with {changes}"),
        (game, changes) => format!("{game} with {changes}"),
    }
}
