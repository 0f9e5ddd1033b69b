//! The files that a user asks for by name: never on an input or on stored work, and replaced only
//! when whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use snake_env::Error;
use snake_train::Replacement;

use super::output::note;
use crate::plot::{Drawing, Format};
use crate::stored::{RUN, owner_of};
use crate::view::font::missing_letters;

/// Extensions that promise a format. Any other, or none, suits every kind of output.
const WELL_KNOWN: &str = "snake rec jsonl csv html htm gif png svg jpg jpeg webp bmp pdf mp4 webm json \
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
    pub const REQUEST: Self = Self { option: "--board", what: "a request", extensions: &["json"] };
    pub const JSONL: Self = Self {
        option: "--out",
        what: "Battlesnake in its official format",
        extensions: &["jsonl"],
    };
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
        true => RUN.files_in(path),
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
    resolve(one).is_ok_and(|one| Some(one) == resolve(other).ok())
}

/// Where a file is or will be, with every link followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|absent| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(absent)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// A file that takes the place of the old one once it is committed, and vanishes if it is dropped.
pub enum Output {
    Partial(Replacement),
    /// A device or a pipe, such as `/dev/stdout`, cannot be replaced.
    Direct(File),
}

/// Begins the file at `path`. A place where none can be made is the user's mistake.
pub fn create(path: &Path) -> Result<Output, Error> {
    let unwritable = |cause| Error::file(path, format!("cannot be written: {cause}"));
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return File::create(path).map(Output::Direct).map_err(unwritable);
    }
    let destination = resolve(path).map_err(unwritable)?;
    if let Some((folder, what)) = owner_of(&destination) {
        let folder = folder.display();
        let problem = format!("belongs to the {what} in {folder}; give the output another name");
        return Err(Error::file(path, problem));
    }
    let permissions = old.map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(unwritable(io::ErrorKind::PermissionDenied.into()));
    }
    // A file that Excel holds cannot be replaced, which must show before the work is done.
    if permissions.is_some() {
        File::options().write(true).open(&destination).map_err(unwritable)?;
    }
    let mut new = Replacement::of(&destination).map_err(unwritable)?;
    // Some file systems have no permissions to set.
    _ = permissions.map(|permissions| new.file().set_permissions(permissions));
    Ok(Output::Partial(new))
}

impl Output {
    pub fn commit(self) -> io::Result<()> {
        if let Self::Partial(new) = self { new.commit() } else { Ok(()) }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Partial(new) => new.file().write(bytes),
            Self::Direct(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let mut file = create(path)?;
    file.write_all(contents.as_ref()).and_then(|()| file.commit()).with_context(|| writing(path))
}

/// Writes `drawing` in the format that `path` asks for.
pub fn write_drawing(path: &Path, drawing: &Drawing) -> Result<()> {
    let format = Format::of(path)?;
    write(path, drawing.to_bytes(format)?)?;
    if format != Format::Svg {
        warn_of_missing_letters(&drawing.words(), "SVG");
    }
    Ok(())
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
