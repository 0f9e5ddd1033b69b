//! Playing a tournament's jobs on all threads.

use std::sync::Mutex;

use rayon::prelude::*;
use snake_env::Error;
use snake_eval::tournament::{JobResult, Ledger};

use super::field::Field;
use super::folder::Folder;
use super::games::{Game, annul_records};
use super::setup::Setup;
use super::sheets::{self, TournamentResults};
use super::site;

/// How a caller follows a tournament, and stops it.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
    /// Takes the games played and the games in all.
    pub on_progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// Where the results of jobs go: a ledger in memory, or a folder.
pub trait Store: Send {
    fn ledger(&self) -> &Ledger;
    fn accept(&mut self, result: JobResult) -> Result<(), Error>;
}

impl Store for Ledger {
    fn ledger(&self) -> &Ledger {
        self
    }

    fn accept(&mut self, result: JobResult) -> Result<(), Error> {
        Ledger::accept(self, result).map(drop)
    }
}

impl Store for Folder {
    fn ledger(&self) -> &Ledger {
        Folder::ledger(self)
    }

    fn accept(&mut self, result: JobResult) -> Result<(), Error> {
        Folder::accept(self, result)
    }
}

/// Plays what `folder` lacks and writes the results there, unless it is stopped.
pub fn to_the_end(
    folder: &mut Folder,
    field: &mut Field,
    watcher: Watcher<'_>,
) -> Result<Option<TournamentResults>, Error> {
    let is_over = pending_jobs(&folder.setup().clone(), folder, field, watcher);
    folder.sync()?;
    if !is_over? {
        return Ok(None);
    }
    let results = TournamentResults::new(folder.ledger());
    let games = Game::all(folder.ledger(), &results.tables);
    annul_records(folder, &games)?;
    sheets::write(folder, &results, &games)?;
    site::write(folder, &results, &games)?;
    folder.remove_unpacked()?;
    Ok(Some(results))
}

/// Plays what `store` lacks, and returns whether it got to the end.
pub fn pending_jobs(
    setup: &Setup,
    store: &mut impl Store,
    field: &mut Field,
    watcher: Watcher<'_>,
) -> Result<bool, Error> {
    let total = setup.plan.total_games();
    while let jobs @ [_, ..] = &store.ledger().pending()[..] {
        field.prepare(setup, jobs)?;
        let played = store.ledger().games().count() as u64;
        (watcher.on_progress)(played, total);
        let shared = Mutex::new((&mut *store, played));
        // A stop is an `Err(None)`.
        let outcome = jobs.iter().par_bridge().try_for_each(|job| -> Result<(), Option<Error>> {
            let result = field.play(setup, job, watcher.should_stop)?.ok_or(None)?;
            let (store, played) = &mut *shared.lock().expect("no thread panics");
            store.accept(result)?;
            *played += job.games;
            (watcher.on_progress)(*played, total);
            Ok(())
        });
        if let Err(halt) = outcome {
            return halt.map_or(Ok(false), Err);
        }
    }
    Ok(true)
}
