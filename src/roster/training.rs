//! Trainers whose agents and first weights are known by name.

use std::path::Path;

use snake_env::{Error, GameKind};
use snake_train::{Config, Model, Trainer, TrainerBuilder};

use super::spec::Source;
use super::{AgentSpec, Playable, Roster};

impl Roster {
    /// Begins a trainer whose opponents, teacher and `init` are named as on the command line.
    pub fn trainer<'a, P: Playable>(
        &'a self,
        config: &Config,
        template: &'a P,
    ) -> Result<TrainerBuilder<'a, P>, Error> {
        let builder = Trainer::builder(config.clone(), template.clone())
            .device(self.device.clone())
            .agents(|name| self.agent(name, template));
        // The trainer reads a file itself, and knows when a resumed run no longer needs it.
        Ok(match config.init.as_deref().and_then(|name| name.to_str()?.parse::<AgentSpec>().ok()) {
            Some(spec) if matches!(spec.source, Source::BuiltIn(_)) => {
                builder.initial_model(spec.model(P::KIND)?)
            }
            _ => builder,
        })
    }
}

/// The model of the agent `name`, and a name for it that holds in any folder. `game` chooses
/// between the models of a built-in agent.
pub(crate) fn initial_model(
    name: &Path,
    game: GameKind,
) -> Result<(Model, std::path::PathBuf), Error> {
    let spec = match name.to_str() {
        Some(text) if !name.exists() || super::BuiltIn::named(text).is_some() => text.parse()?,
        _ => AgentSpec::of_model(name),
    };
    let lasting_name = match &spec.source {
        Source::BuiltIn(agent) => agent.name().into(),
        Source::Model(path) => {
            std::path::absolute(path).map_err(|cause| Error::file(path, cause))?
        }
        Source::Header(_) | Source::Program(_) => name.into(),
    };
    Ok((spec.model(game)?, lasting_name))
}
