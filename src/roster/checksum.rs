//! Noticing that an agent's file has changed.

use super::spec::{AgentSpec, Source};

impl AgentSpec {
    /// A checksum of the model or header that it names, if that can be read.
    pub(crate) fn checksum(&self) -> Option<u32> {
        let file = match &self.source {
            Source::Model(path) if path.is_dir() => path.join("best.safetensors"),
            Source::Model(path) | Source::Header(path) => path.clone(),
            _ => return None,
        };
        snake_env::input::read_bytes(&file, 1 << 30).ok().map(|bytes| crc32fast::hash(&bytes))
    }
}
