//! Saving a run to its folder, and going back to what was saved.

use serde::{Deserialize, Serialize};
use snake_env::input::read_bytes;
use snake_env::{Error as InputError, Observe};

use super::folder::{CHECKPOINT, LAST_MODEL, RESULT};
use super::{History, League, Provenance, RunFolder, Trainer};
use crate::play::{Collector, CollectorState, Tally};
use crate::{Aids, BEST_MODEL, Checkpoint, Error, Parts, write_atomically};

/// Which run a checkpoint belongs to.
#[derive(Serialize, Deserialize)]
struct Identity<A = Aids> {
    /// A checksum of the settings that the run began with, which its folder keeps too.
    run: u32,
    /// Its seed, and the names of its learner, encoder and network, which may be a user's own.
    parts: String,
    /// Those of the model that it began with are among them, and that file may be gone.
    aids: A,
}

impl<P: Observe> Trainer<P> {
    /// Goes back to the checkpoint, and makes the folder's other files agree with it.
    pub(super) fn prepare(&mut self, folder: &RunFolder) -> Result<(), Error> {
        let path = folder.path().join(CHECKPOINT);
        let mut earlier = None;
        if path.exists() {
            earlier = Some(Provenance::read(folder.path())?);
            Provenance::new(&self.planned, self.inputs.clone())?.check_goes_on(folder.path())?;
            let bytes = read_bytes(&path, u64::MAX)?;
            let mut resume = || {
                let checkpoint = Checkpoint::read(&bytes)?;
                self.load_identity(&checkpoint, folder)?;
                self.load(&checkpoint)
            };
            resume().map_err(|error| match error {
                InputError::Machine(_) => error,
                _ => InputError::file(&path, error),
            })?;
            (self.start, self.missing_init) = (None, None);
        }
        self.missing_init.clone().map_or(Ok(()), Err)?;
        self.start.take().map_or(Ok(()), |model| folder.keep_start(&model))?;
        if let Some(length) = earlier.map(|it| it.steps()).filter(|&it| it != self.planned.steps) {
            self.note_length(length);
        }
        // What is due at this step comes before any change of length.
        self.config.steps = self.planned.length_on_reaching(self.progress.steps);
        self.save_settings(folder)?;
        folder.write_device(self.policy().device())?;
        folder.drop_models_after(self.progress.steps)?;
        _ = std::fs::remove_file(folder.path().join(RESULT));
        self.history.flush_logs(folder)?;
        if self.config.tensorboard {
            self.history.begin_events(folder)?;
        }
        self.save_models(folder)
    }

    pub(super) fn save_settings(&self, folder: &RunFolder) -> Result<(), Error> {
        let provenance = Provenance::new(&self.planned, self.inputs.clone())?;
        folder.write_config(&self.planned)?;
        provenance.over_recorded(folder.path())?.write(folder.path())
    }

    pub(super) fn save(&mut self, folder: &RunFolder) -> Result<(), Error> {
        self.check_finite()?;
        let run = folder.run_id()?.unwrap_or(crc32fast::hash(self.config.to_toml()?.as_bytes()));
        let identity = Identity { run, parts: self.names_of_parts(), aids: self.info.aids.clone() };
        let mut parts = self.parts();
        parts.add("identity", 2, &identity);
        write_atomically(&folder.path().join(CHECKPOINT), |file| parts.write(file))?;
        folder.write_run_id(run)?;
        self.history.flush_logs(folder)?;
        self.save_models(folder)
    }

    /// Until the first step or evaluation there is no best model.
    pub(super) fn save_models(&self, folder: &RunFolder) -> Result<(), Error> {
        if self.history.has_best() || self.progress.steps > 0 {
            folder.write(BEST_MODEL, &self.best_model().to_bytes())?;
        }
        folder.write(LAST_MODEL, &self.model().to_bytes())
    }

    fn parts(&self) -> Parts<'_> {
        let mut parts = Parts::default();
        self.progress.save(&mut parts);
        self.learner.save(&mut parts);
        parts.add("league", League::VERSION, &self.league);
        if let Some(exploiter) = &self.exploiter {
            let mut bytes = Vec::new();
            exploiter.parts().write(&mut bytes).expect("memory can be written");
            parts.add("exploiter", 1, &bytes);
        }
        let games: Vec<_> = self.collectors.iter().map(Collector::state).collect();
        parts.add("games", CollectorState::<P>::VERSION, &games);
        parts.add("unlogged", 1, &self.unlogged);
        parts.add("exploiters_due", 1, &self.league.exploiters_due);
        parts.add("parent", 1, &self.parent);
        parts.add("opponents", 1, &self.info.opponents);
        parts.add("history", 1, &self.history);
        parts
    }

    fn load(&mut self, checkpoint: &Checkpoint<'_>) -> Result<(), InputError> {
        self.progress.load(checkpoint, &self.config)?;
        self.history = checkpoint.part("history", 1)?;
        self.league.load(checkpoint)?;
        self.seat_league();
        let is_under_way = checkpoint.version("exploiter").is_some();
        self.league.exploiters_due = (checkpoint.optional_part("exploiters_due", 1)?)
            .unwrap_or(self.league.exploiters_trained + u64::from(is_under_way));
        self.parent = checkpoint.optional_part("parent", 1)?.flatten();
        let opponents: Option<Option<Vec<String>>> = checkpoint.optional_part("opponents", 1)?;
        self.info.add_opponents(opponents.into_iter().flatten().flatten());
        let members = self.unlogged.len();
        if checkpoint.version("unlogged").is_some() {
            self.unlogged = checkpoint.each("unlogged", 1, members, |tally| tally)?;
        }
        let states = CollectorState::load(checkpoint, self.collectors.len())?;
        for (collector, (state, unlogged)) in self.collectors.iter_mut().zip(states) {
            for (member, episodes) in unlogged.into_iter().take(members).enumerate() {
                let tally = Tally { episodes, ..Tally::default() };
                self.unlogged[member].add(&tally);
                self.league.count(member, &tally)?;
            }
            collector.restore(state)?;
        }
        let (learner, training) = self.training();
        learner.load(checkpoint, &training)?;
        if let Some(bytes) = checkpoint.optional_part::<Vec<u8>>("exploiter", 1)? {
            let new = self.new_exploiter().map_err(|why| InputError::Invalid(why.to_string()))?;
            self.exploiter.insert(new).load(&Checkpoint::read(&bytes)?)?;
        }
        Ok(())
    }

    /// Refuses the checkpoint of another run.
    fn load_identity(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        folder: &RunFolder,
    ) -> Result<(), InputError> {
        let stored = match checkpoint.version("identity") {
            None => None,
            Some(1) => {
                let Identity { run, parts, aids: (teachers, rewinds) } =
                    checkpoint.part("identity", 1)?;
                Some(Identity { run, parts, aids: Aids::new(teachers, rewinds) })
            }
            Some(_) => Some(checkpoint.part("identity", 2)?),
        };
        let run = folder.run_id()?;
        let is_ours = match &stored {
            Some(stored) => {
                stored.parts == self.names_of_parts() && run.is_none_or(|run| run == stored.run)
            }
            // Version 1 did not say whose it was, but the curves in it do.
            None => run.is_none() && checkpoint.part::<History>("history", 1)?.agrees_with(folder),
        };
        if !is_ours {
            return Err(InputError::Invalid(
                "belongs to another run, or the seed, learner, observation or network has been changed; \
                 put this run's own files back, or start a new run with `--from`"
                    .into(),
            ));
        }
        if let Some(Identity { aids, .. }) = stored {
            self.info.aids.extend(&aids.with_plain_names());
        }
        Ok(())
    }

    fn names_of_parts(&self) -> String {
        let (info, encoder) = (&self.info, self.environment.encoder.name());
        let [learner, network] =
            [&info.algorithm, &info.own_network].map(|name| name.as_deref().unwrap_or("-"));
        format!("{} {learner} {encoder} {network}", self.config.seed)
    }
}
