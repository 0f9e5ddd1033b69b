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

/// Plays what `ledger` lacks and writes the results to `folder`, unless it is stopped.
pub fn to_the_end(
    folder: &mut Folder,
    ledger: &mut Ledger,
    field: &mut Field,
    watcher: Watcher<'_>,
) -> Result<Option<TournamentResults>, Error> {
    let setup = folder.setup().clone();
    let is_over = pending_jobs(&setup, ledger, field, watcher, |result| folder.store(result));
    folder.sync()?;
    if !is_over? {
        return Ok(None);
    }
    let results = TournamentResults::new(ledger);
    let games = Game::all(ledger, &results.tables);
    annul_records(folder, &games)?;
    sheets::write(folder, &results, &games)?;
    site::write(folder, &results, &games)?;
    Ok(Some(results))
}

/// Plays what `ledger` lacks, and returns whether it got to the end. Each result goes to `store`
/// before it counts.
pub fn pending_jobs(
    setup: &Setup,
    ledger: &mut Ledger,
    field: &mut Field,
    watcher: Watcher<'_>,
    mut store: impl FnMut(&mut JobResult) -> Result<(), Error> + Send,
) -> Result<bool, Error> {
    let total = setup.plan.total_games();
    while let jobs @ [_, ..] = &ledger.pending()[..] {
        field.prepare(setup, jobs)?;
        let played = ledger.games().count() as u64;
        (watcher.on_progress)(played, total);
        let shared = Mutex::new((&mut store, &mut *ledger, played));
        // A stop is an `Err(None)`.
        let outcome = jobs.iter().par_bridge().try_for_each(|job| -> Result<(), Option<Error>> {
            let mut result = field.play(setup, job, watcher.should_stop)?.ok_or(None)?;
            let (store, ledger, played) = &mut *shared.lock().expect("no thread panics");
            store(&mut result)?;
            ledger.accept(result)?;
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
