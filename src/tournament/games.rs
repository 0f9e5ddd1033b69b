//! The games as the standings count them, and their records.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use snake_env::{Error, Outcome, Record, Seat};
use snake_eval::tournament::{GameResult, Ledger, Standing, Table};

use super::folder::{COURSE_RECORDS, Folder};
use crate::files::{cannot_write, replace};

/// A game of a finished tournament. Arrays are indexed by seat.
pub struct Game<'a> {
    pub stage: usize,
    pub number: u64,
    pub seated: [usize; 2],
    pub result: &'a GameResult,
    /// Why the winner by the rules cannot run, in which case both have lost.
    annulment: Option<&'a str>,
}

impl<'a> Game<'a> {
    pub fn all(ledger: &'a Ledger, tables: &'a [Table]) -> Vec<Self> {
        let game = |(stage, number, seated, result): (usize, _, [usize; 2], &'a GameResult)| {
            let annulment = winner_without_a_move(result).and_then(|seat| {
                let is_winner = |one: &&Standing| one.entrant == seated[seat.index()];
                let winner = tables[stage].standings.iter().find(is_winner)?;
                winner.first_forfeit.as_deref().filter(|_| winner.cannot_run)
            });
            Self { stage, number, seated, result, annulment }
        };
        ledger.games().map(game).collect()
    }

    pub fn outcome(&self) -> Outcome {
        let winner = self.result.outcome.winner.filter(|_| self.annulment.is_none());
        Outcome { winner, ..self.result.outcome }
    }

    /// Why each seat forfeited, if it did.
    pub fn forfeits(&self) -> [Option<&'a str>; 2] {
        Seat::BOTH.map(|seat| match self.result.outcome.winner == Some(seat) {
            true => self.annulment,
            false => self.result.forfeit.as_deref(),
        })
    }

    pub fn record_path(&self, folder: &Folder) -> PathBuf {
        folder.path().join(folder.record_path(self.number, self.seated))
    }
}

fn winner_without_a_move(game: &GameResult) -> Option<Seat> {
    game.outcome.winner.filter(|seat| game.moves[seat.index()] == 0)
}

/// Notes in the records who lost by never moving, which only all games together can show.
pub fn annul_records(folder: &Folder, games: &[Game<'_>]) -> Result<(), Error> {
    for game in games.iter().filter(|game| winner_without_a_move(game.result).is_some()) {
        let path = game.record_path(folder);
        if let Ok(record) = Record::read(&path)
            && record.annulment() != game.annulment
        {
            replace(&path, record.with_annulment(game.annulment).to_string())?;
        }
    }
    Ok(())
}

/// Writes every game as a `.rec` file, and returns how many ended in a forfeit. The format has no
/// place for that, so the file's name tells.
pub fn write_course_records(folder: &Folder, games: &[Game<'_>]) -> Result<usize, Error> {
    let destination = folder.path().join(COURSE_RECORDS);
    fs::create_dir_all(&destination).map_err(cannot_write(&destination))?;
    let rows = folder.register().rows.iter();
    let numbers: HashMap<_, _> = rows.filter_map(|row| row.entrant.zip(row.number)).collect();
    let write = |game: &Game<'_>| {
        let source = game.record_path(folder);
        // The usual 1 and 2 would be taken for two of the students.
        let numbers = game.seated.map(|entrant| Some(*numbers.get(&entrant).unwrap_or(&0)));
        let text = Record::read(&source)?.with_numbers(numbers).to_course()?;
        let ending = match game.forfeits() {
            [None, None] => "",
            [Some(_), None] => "-white-forfeits",
            [None, Some(_)] => "-pink-forfeits",
            [Some(_), Some(_)] => "-both-forfeit",
        };
        let stem = Path::new(source.file_stem().unwrap_or_default()).display();
        let path = destination.join(format!("{stem}{ending}.rec"));
        fs::write(&path, text).map_err(cannot_write(&path))?;
        Ok(usize::from(!ending.is_empty()))
    };
    // A record that was deleted fails the command, but only after the others are written.
    let written: Vec<Result<_, Error>> = games.par_iter().map(write).collect();
    written.into_iter().sum()
}
