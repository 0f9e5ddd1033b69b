//! `models/STEP.safetensors`: the first model of each of `keep_models` equal parts of a run.

use std::fs;
use std::path::{Path, PathBuf};

use super::RunFolder;
use crate::{Config, Error, Model};

const FOLDER: &str = "models";

/// How many of those parts are over at `step`.
pub(super) fn parts_done(config: &Config, step: u64) -> u64 {
    step.min(config.steps) * config.keep_models / config.steps
}

impl RunFolder {
    /// Adds `model`. An extended run has longer parts, so its old models make room one by one.
    pub(super) fn keep_model(&self, config: &Config, model: &Model) -> Result<(), Error> {
        let folder = self.path().join(FOLDER);
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        self.write(&format!("{FOLDER}/{}.safetensors", model.info().steps), &model.to_bytes())?;

        let (kept, mut latest) = (Self::kept_models(self.path()), 0);
        let surplus = kept.iter().filter(|&&(step, _)| {
            std::mem::replace(&mut latest, parts_done(config, step)) == latest
        });
        let mut surplus = surplus.take(kept.len().saturating_sub(config.keep_models as usize));
        surplus.try_for_each(|(_, path)| fs::remove_file(path).map_err(Error::writing(path)))
    }

    /// Removes those of steps that a resumed run is about to take again.
    pub(super) fn drop_models_after(&self, step: u64) -> Result<(), Error> {
        let mut later =
            Self::kept_models(self.path()).into_iter().filter(|&(saved, _)| saved > step);
        later.try_for_each(|(_, path)| fs::remove_file(&path).map_err(Error::writing(&path)))
    }

    /// The step and the file of each model that the run in `folder` has kept, in order.
    pub fn kept_models(folder: &Path) -> Vec<(u64, PathBuf)> {
        let with_step = |entry: fs::DirEntry| {
            let step = entry.file_name().to_str()?.strip_suffix(".safetensors")?.parse().ok()?;
            Some((step, entry.path()))
        };
        let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
        let mut models: Vec<_> = entries.filter_map(with_step).collect();
        models.sort();
        models
    }
}
