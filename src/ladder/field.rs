//! Who plays in a ladder: the anchors, and the models that runs have kept.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use snake_env::Error;
use snake_env::input::check_range;
use snake_train::RunFolder;

use crate::AgentSpec;
use crate::sweep::Manifest;

pub(super) const MAX_PLAYERS: usize = 500;

/// Its players are the anchors, and then the models of each run in turn.
pub struct Ladder {
    /// The runs and the sweeps that were named.
    pub(super) folders: Vec<PathBuf>,
    pub(super) anchors: Vec<AgentSpec>,
    pub(super) runs: Vec<KeptModels>,
}

pub(super) struct KeptModels {
    pub(super) folder: PathBuf,
    pub(super) models: Vec<(u64, AgentSpec)>,
}

impl Ladder {
    /// That of the runs and sweeps in `folders`. The first of `anchors` is at 0 Elo.
    pub fn new(folders: &[PathBuf], anchors: Vec<AgentSpec>) -> Result<Self, Error> {
        let mut labels = HashSet::new();
        if let Some(anchor) = anchors.iter().find(|anchor| !labels.insert(anchor.label())) {
            return Err(Error::Invalid(format!(
                "the list of anchors repeats `{}`",
                anchor.label()
            )));
        }
        if folders.is_empty() || anchors.is_empty() {
            return Err(Error::Invalid("a ladder needs a run and an anchor".into()));
        }
        let (mut ladder, mut seen) =
            (Self { folders: Vec::new(), anchors, runs: Vec::new() }, HashSet::new());
        for folder in folders {
            let (before, runs) = (ladder.runs.len(), KeptModels::in_folder(folder)?);
            ladder
                .runs
                .extend(runs.into_iter().filter(|run| seen.insert(run.folder.canonicalize().ok())));
            ladder.folders.extend((ladder.runs.len() > before).then(|| folder.clone()));
        }
        if ladder.players().count() > MAX_PLAYERS {
            let each =
                (MAX_PLAYERS.saturating_sub(ladder.anchors.len()) / ladder.runs.len()).max(2);
            log::warn!(
                "a ladder has at most {MAX_PLAYERS} players, so only {each} models of a run play"
            );
            ladder.runs.iter_mut().for_each(|run| run.thin(each));
        }
        check_range("the number of models and anchors", ladder.players().count(), 2..=MAX_PLAYERS)?;
        Ok(ladder)
    }

    pub(super) fn players(&self) -> impl Iterator<Item = &AgentSpec> {
        let models = self.runs.iter().flat_map(|run| &run.models).map(|(_, model)| model);
        self.anchors.iter().chain(models)
    }

    /// The players that the rules may come from.
    pub fn deciding_players(&self) -> Vec<&AgentSpec> {
        self.runs.iter().map(|run| &run.models[0].1).chain(&self.anchors).collect()
    }

    /// Each two players, the earlier first.
    pub fn pairs(&self) -> Vec<[usize; 2]> {
        super::pairs(self.players().count()).collect()
    }
}

impl KeptModels {
    /// Those of a run, or of each of a sweep's trials that has got so far.
    fn in_folder(folder: &Path) -> Result<Vec<Self>, Error> {
        let sweep = Manifest::read(folder)?;
        let runs: Vec<_> = match &sweep {
            Some(sweep) => sweep.trials().filter_map(|name| Self::of(&folder.join(name))).collect(),
            None => Self::of(folder).into_iter().collect(),
        };
        let problem =
            match (runs.is_empty(), sweep.is_some() || folder.join("config.toml").is_file()) {
                (false, _) => return Ok(runs),
                (true, true) => {
                    "has kept no models/STEP.safetensors; train with `keep_models` above 0"
                }
                (true, false) => "is not the folder of a run or a sweep",
            };
        Err(Error::file(folder, problem))
    }

    fn of(folder: &Path) -> Option<Self> {
        let start = RunFolder::start_model(folder).map(|path| (0, path));
        let models = start.into_iter().chain(RunFolder::kept_models(folder));
        let models: Vec<_> =
            models.map(|(step, path)| (step, AgentSpec::of_model(&path))).collect();
        (!models.is_empty()).then(|| Self { folder: folder.into(), models })
    }

    /// Keeps `most` models, evenly spaced from the first to the last.
    fn thin(&mut self, most: usize) {
        let last = self.models.len() - 1;
        if last >= most {
            self.models = (0..most).map(|at| self.models[at * last / (most - 1)].clone()).collect();
        }
    }
}
