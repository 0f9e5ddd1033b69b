//! The model that a run goes on from. It stays in the run's folder, and is the one to beat.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use snake_env::Observe;

use super::{RunFolder, Trainer};
use crate::{BuiltIn, Config, Error, Model};

pub(super) const START_MODEL: &str = "start.safetensors";

/// The model that a run starts from, or the best one of a finished run that is extended.
#[derive(Serialize, Deserialize)]
pub(super) struct Parent {
    /// What results call it: a shipped model's name, or else its `file`.
    pub(super) name: String,
    /// Its name in the run's folder.
    pub(super) file: String,
    pub(super) step: u64,
    pub(super) weights: Vec<f32>,
    /// Its evaluation, once it has had one.
    pub(super) result: Option<f64>,
}

impl Parent {
    pub(super) fn at_start(config: &Config, weights: &[f32]) -> Self {
        let shipped = config.init.as_deref().and_then(Path::to_str).and_then(BuiltIn::named);
        let name = shipped.and_then(BuiltIn::model).unwrap_or(START_MODEL).into();
        Self { name, file: START_MODEL.into(), step: 0, weights: weights.into(), result: None }
    }
}

impl RunFolder {
    /// The run's own copy of the model that it started from, if `folder` has one.
    pub fn start_model(folder: &Path) -> Option<PathBuf> {
        Some(folder.join(START_MODEL)).filter(|path| path.is_file())
    }

    pub(super) fn keep_start(&self, model: &Model) -> Result<(), Error> {
        self.write(START_MODEL, &model.to_bytes())
    }
}

impl<P: Observe> Trainer<P> {
    /// Makes the best model so far the parent of the rest of the run.
    pub(super) fn keep_finished_model(&mut self, folder: &RunFolder) -> Result<(), Error> {
        let (model, best) = (self.best_model(), &self.history.best);
        let file = format!("finished-{}.safetensors", best.step);
        folder.write(&file, &model.to_bytes())?;
        let (step, weights) = (best.step, best.weights.clone());
        self.parent = Some(Parent { name: file.clone(), file, step, weights, result: None });
        Ok(())
    }
}
