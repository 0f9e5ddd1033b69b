//! The network behind an agent's name.

use snake_env::Error;
use snake_train::{Model, NeuralAgent};

use super::spec::Source;
use super::{AgentSpec, Playable, Roster};

impl Roster {
    /// The network of `spec`, which can tell what it thinks each move is worth.
    pub fn network<P: Playable>(
        &self,
        spec: &AgentSpec,
        template: &P,
    ) -> Result<NeuralAgent<P>, Error> {
        match &spec.source {
            Source::Model(path) => NeuralAgent::new(&Model::load(path)?, template, &self.device),
            _ => Err(Error::Invalid(format!(
                "agent `{}` has no network; name a run folder or a model file",
                spec.label()
            ))),
        }
    }
}
