//! The files that an agent is made from.

use std::path::{Path, PathBuf};

use snake_agents::{HeaderOutline, split_words};

use super::spec::{AgentSpec, Source};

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
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let mut paths = match &self.source {
            Source::BuiltIn(_) => Vec::new(),
            Source::Model(path) => vec![path.clone()],
            Source::Header(path) => [vec![path.clone()], HeaderOutline::of(path).includes].concat(),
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
