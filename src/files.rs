//! Naming and writing the folders and files that hold results.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use snake_env::{Error, Record};
use snake_train::{claim_file, write_atomically};

const MAX_NAME_CHARS: usize = 24;

/// Makes the first free one of `runs/NAME-1`, `runs/NAME-2` and so on.
pub fn claim_default_folder(name: &str) -> Result<PathBuf, Error> {
    let unusable = |cause| {
        Error::file("runs", format!("cannot hold a new run ({cause}); name a folder with --out"))
    };
    std::fs::create_dir_all("runs").map_err(unusable)?;
    let mut number = 1;
    loop {
        let path = Path::new("runs").join(format!("{name}-{number}"));
        match std::fs::create_dir(&path) {
            Ok(()) => return Ok(path),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(cause) => return Err(unusable(cause)),
        }
    }
}

/// Makes the folder `path` if need be, and gives the names of what it holds.
pub(crate) fn make_and_list(path: &Path) -> Result<Vec<String>, Error> {
    let unusable = |cause| Error::file(path, format!("cannot be used as a folder: {cause}"));
    std::fs::create_dir_all(path).map_err(unusable)?;
    let entries = std::fs::read_dir(path).map_err(unusable)?;
    Ok(entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect())
}

/// Makes `path` if need be, and refuses it with `advice` if it holds anything but `allowed` files.
pub fn claim_empty_folder(path: &Path, allowed: &[&str], advice: &str) -> Result<(), Error> {
    match make_and_list(path)?.iter().all(|name| allowed.contains(&name.as_str())) {
        true => Ok(()),
        false => Err(Error::file(path, format!("is not empty; {advice}"))),
    }
}

/// Claims a new or empty folder for the records of games, until the returned value is dropped.
pub fn claim_records_folder(path: &Path) -> Result<impl Sized + use<>, Error> {
    const LOCK: &str = ".lock";
    let check = || claim_empty_folder(path, &[LOCK], "name another folder for the records");
    check()?;
    let lock = claim_file(&path.join(LOCK))
        .map_err(|cause| Error::file(path, format!("cannot hold the records: {cause}")))?;
    // Another command may have come and gone since the first look.
    check().map(|()| lock)
}

/// Makes an error of what went wrong in writing `path`.
pub fn cannot_write<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::Machine(format!("cannot write {}: {cause}", path.display()))
}

/// Replaces the file at `path` in one step.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_atomically(path, |file| file.write_all(contents.as_ref()))
        .map_err(|failure| Error::Machine(failure.to_string()))
}

/// Like [`replace`], but it leaves a file alone that is right already.
pub(crate) fn update(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    let is_right = std::fs::read(path).is_ok_and(|old| old == contents.as_ref());
    if is_right { Ok(()) } else { replace(path, contents) }
}

/// A name such as `007-greedy-vs-random.snake` for game `number` of `total`, which is safe on any
/// system whatever the players are called.
pub fn record_name(number: u64, total: u64, players: &[&str]) -> String {
    let names: Vec<_> =
        players.iter().filter(|name| !name.is_empty()).map(|name| plain_name(name)).collect();
    let width = total.to_string().len();
    format!("{number:0width$}-{}.{}", names.join("-vs-"), Record::EXTENSION)
}

/// An agent's name as part of a file's name.
pub fn plain_name(name: &str) -> String {
    // The end of a path says more than its start.
    let last = name.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(name);
    let letters = last.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' });
    letters.take(MAX_NAME_CHARS).collect()
}
