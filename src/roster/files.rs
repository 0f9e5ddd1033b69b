//! The files that an agent is made from.

use std::path::{Path, PathBuf};

use snake_agents::split_words;
use snake_course::includes_of;
use snake_env::{Error, GameKind};
use snake_train::{Config, Model};

use super::spec::{AgentSpec, Source};
use crate::presets;

/// The checksum of a file, or of the model that a run's folder stands for, if that can be read.
pub(crate) fn checksum_of(path: &Path) -> Option<(PathBuf, u32)> {
    let file = if path.is_dir() { path.join(snake_train::BEST_MODEL) } else { path.into() };
    snake_env::input::read_bytes(&file, 1 << 30).ok().map(|bytes| (file, crc32fast::hash(&bytes)))
}

impl AgentSpec {
    /// The checksum of the model or header that it names, if that can be read.
    pub(crate) fn checksum(&self) -> Option<u32> {
        let (Source::Model(path) | Source::Header(path)) = &self.source else { return None };
        Some(checksum_of(path)?.1)
    }

    /// What a model that trains against it knows it by. Options and paths are no part of that, so
    /// a noisy or a renamed copy is the same opponent, and nothing private is in it.
    pub(crate) fn identity(&self) -> String {
        let mut hasher = crc32fast::Hasher::new();
        match &self.source {
            Source::BuiltIn(agent) => return agent.model().unwrap_or(agent.name).into(),
            Source::Program(line) if self.inputs().is_empty() => hasher.update(line.as_bytes()),
            Source::Server(name) | Source::Callable(name) => hasher.update(name.as_bytes()),
            _ => {}
        }
        let files = self.inputs().into_iter().filter_map(|path| checksum_of(&path));
        files.for_each(|(_, checksum)| hasher.update(&checksum.to_le_bytes()));
        format!("{:08x}", hasher.finalize())
    }

    /// Whether the model that it plays in `game` has trained against `opponent`, if that is known.
    pub fn has_trained_against(
        &self,
        opponent: &Self,
        game: GameKind,
    ) -> Result<Option<bool>, Error> {
        if !self.has_network() {
            return Ok(None);
        }
        Ok(opponent.has_trained(&self.model_with_opponents(game)?))
    }

    /// Whether `model` has trained against it, if that is known.
    pub fn has_trained(&self, model: &Model) -> Option<bool> {
        model.info().opponents.as_ref().map(|all| all.contains(&self.identity()))
    }

    /// Where its model's file does not list its opponents, the settings of its run may.
    pub fn model_with_opponents(&self, game: GameKind) -> Result<Model, Error> {
        let model = self.model(game)?;
        let is_unknown = model.info().opponents.is_none() && game != GameKind::Solo;
        let found = is_unknown.then(|| self.opponents_of_its_run()).flatten();
        Ok(found.into_iter().fold(model, Model::with_opponents))
    }

    fn opponents_of_its_run(&self) -> Option<Vec<String>> {
        let config = match &self.source {
            Source::BuiltIn(agent) => presets::resolve(agent.model(), toml::Table::new()),
            Source::Model(path) => {
                let path = std::path::absolute(path).ok()?;
                Config::read_stored(&presets::run_of(&path)?.join("config.toml"))
            }
            _ => return None,
        };
        let opponents = config.ok()?.opponents.into_iter().filter(|entry| entry.weight > 0.0);
        Some(opponents.filter_map(|it| Some(it.agent.parse::<Self>().ok()?.identity())).collect())
    }

    /// The name of its model, as `init` takes it.
    pub(crate) fn model_name(&self) -> Option<String> {
        match &self.source {
            Source::BuiltIn(agent) => agent.model().map(String::from),
            Source::Model(path) => path.to_str().map(String::from),
            _ => None,
        }
    }

    /// Whether it names a model file or a run folder.
    pub(crate) fn is_model(&self) -> bool {
        matches!(self.source, Source::Model(_))
    }

    /// Whether it plays a model, from a file or built in.
    pub(crate) fn has_network(&self) -> bool {
        self.is_model() || matches!(self.source, Source::BuiltIn(agent) if agent.model().is_some())
    }

    /// The C++ header that it names.
    pub(crate) fn header(&self) -> Option<&Path> {
        match &self.source {
            Source::Header(path) => Some(path),
            _ => None,
        }
    }

    /// The files and run folders that it reads, as far as its name tells.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut paths = match &self.source {
            Source::BuiltIn(_) | Source::Server(_) | Source::Callable(_) => Vec::new(),
            Source::Model(path) => vec![path.clone()],
            Source::Header(path) => [vec![path.clone()], includes_of(path)].concat(),
            Source::Program(line) => {
                let words = split_words(line).unwrap_or_default();
                // A file may also be an option's value, as in `--weights=net.bin`.
                let values = words.iter().filter_map(|word| Some(word.split_once('=')?.1));
                let named = words.iter().map(String::as_str).chain(values).map(PathBuf::from);
                named.filter(|path| path.is_file()).collect()
            }
        };
        let expected = self.options.get("expect").and_then(toml::Value::as_str).unwrap_or_default();
        let expected = expected.split('+').filter_map(|name| name.parse::<Self>().ok());
        paths.extend(expected.flat_map(|agent| agent.inputs()));
        paths
    }
}
