//! The files that a user asks for by name: never on an input, and replaced only when whole.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use snake_env::Error;
use snake_train::AtomicFile;

use super::output::note;
use crate::view::font::missing_letters;

/// What a run folder holds. Naming the folder makes inputs of them all.
const RUN_FILES: [&str; 10] = [
    "best.safetensors",
    "last.safetensors",
    "checkpoint.bin",
    "config.toml",
    "result.json",
    "limits.json",
    "run-id.json",
    "train.csv",
    "eval.csv",
    "opponents.csv",
];
/// Extensions that promise a format. Any other, or none, suits every kind of output.
const WELL_KNOWN: &str = "snake rec csv html htm gif png svg jpg jpeg webp bmp pdf mp4 webm json \
                          toml xlsx xls zip safetensors h cpp py";

/// A kind of output.
pub struct Kind {
    option: &'static str,
    what: &'static str,
    extensions: &'static [&'static str],
}

impl Kind {
    pub const CSV: Self = Self { option: "--csv", what: "CSV", extensions: &["csv"] };
    pub const GIF: Self = Self { option: "--gif", what: "a GIF", extensions: &["gif"] };
    pub const PNG: Self = Self { option: "--png", what: "a PNG", extensions: &["png"] };
    pub const BOARD: Self = Self { option: "--board", what: "a text board", extensions: &["txt"] };
    pub const HEADER: Self = Self { option: "--out", what: "a C++ header", extensions: &["h"] };
    pub const PAGE: Self = Self { option: "--html", what: "a page", extensions: &["html", "htm"] };

    pub const fn record(option: &'static str) -> Self {
        Self { option, what: "a record", extensions: &["snake", "rec"] }
    }

    /// Refuses a name that promises another format.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let Self { option, what, extensions } = self;
        let given = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if extensions.contains(&&*given) || WELL_KNOWN.split(' ').all(|known| known != given) {
            return Ok(());
        }
        let other = [Self::GIF, Self::PNG, Self::PAGE]
            .into_iter()
            .find(|it| it.extensions.contains(&&*given));
        let hint = other.map(|it| format!(", or use `replay {}`", it.option)).unwrap_or_default();
        let advice = format!("end the name in .{}{hint}", extensions.join(" or ."));
        Err(Error::file(path, format!("{option} writes {what}; {advice}")))
    }
}

/// Refuses an output that is one of `others`, which are the command's inputs and other outputs,
/// under any spelling or through any link.
pub fn check_apart(output: &Path, others: &[PathBuf]) -> Result<(), Error> {
    let files = |path: &PathBuf| match path.is_dir() {
        true => RUN_FILES.map(|name| path.join(name)).into(),
        false => vec![path.clone()],
    };
    match others.iter().flat_map(files).find(|other| is_same_file(output, other)) {
        Some(other) => Err(Error::file(
            output,
            format!(
                "is named twice: the command also uses it as {}; give the output a file of its own",
                other.display()
            ),
        )),
        None => Ok(()),
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    // Comparing opens the files, which would wait for ever on a pipe.
    if one.is_file() && other.is_file() {
        return same_file::is_same_file(one, other).unwrap_or(false);
    }
    let place = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    place(one).is_some_and(|one| Some(one) == place(other))
}

/// Begins the file at `path`. A place where none can be made is the user's mistake.
pub fn create(path: &Path) -> Result<AtomicFile, Error> {
    AtomicFile::create(path)
        .map_err(|cause| Error::file(path, format!("cannot be written: {cause}")))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let mut file = create(path)?;
    file.write_all(contents.as_ref()).and_then(|()| file.commit()).with_context(|| writing(path))
}

/// What an error in writing `path` starts with.
pub fn writing(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Warns if a picture in pixels cannot show all of `text`. `instead` is a format that can.
pub fn warn_of_missing_letters(text: &str, instead: &str) {
    let missing = missing_letters(text);
    if !missing.is_empty() {
        note(format!(
            "warning: no font on this machine has the letters `{missing}`, so they are drawn as \
             boxes; install one, such as Noto Sans CJK, or write {instead}, which keeps the text"
        ));
    }
}

/// The first free one of `game.snake`, `game-2.snake` and so on.
pub fn free_name(wanted: &Path) -> Result<PathBuf, Error> {
    if wanted.is_dir() {
        return Err(Error::file(wanted, "is a folder; name a file, such as game.snake"));
    }
    let (mut path, mut number) = (wanted.to_owned(), 1);
    while path.symlink_metadata().is_ok() {
        number += 1;
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path = wanted
            .with_file_name(name)
            .with_added_extension(wanted.extension().unwrap_or_default());
    }
    Ok(path)
}
