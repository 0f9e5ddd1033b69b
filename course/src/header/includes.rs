//! The files that a header includes, as far as can be told without compiling it.

use std::path::{Path, PathBuf};

use snake_env::input::read_bytes;

use super::MAX_BYTES;
use super::sources::{INCLUDE, decode_source, stand_in};
use super::toolchain::Toolchain;

const COURSE_HEADER: &str = "snake.h";
/// Room for a large library of headers.
const MAX_FILES: usize = 8192;

/// The canonical paths of the user's other files that the header at `path` includes, at any depth:
/// those near it, and those that `CXXFLAGS` or `CPATH` lead to. A file that cannot be read counts as
/// empty here; compiling it gives the error.
pub fn includes_of(path: &Path) -> Vec<PathBuf> {
    let own = path.canonicalize().ok();
    let mut files = reached_from(Some(path), &text_of(path));
    files.retain(|file| Some(file) != own.as_ref());
    files
}

/// Like [`includes_of`], for a `text` that may lie in no `file`.
pub(super) fn reached_from(file: Option<&Path>, text: &str) -> Vec<PathBuf> {
    let (folders, forced) = Toolchain::find().map(|it| it.includes()).unwrap_or_default();
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    let mut found = [included_by(file, text, &folders), forced].concat();
    loop {
        for (real, included) in found.into_iter().flat_map(|it| Some((it.canonicalize().ok()?, it)))
        {
            if !files.contains(&real) {
                files.push(real);
                // Ours is compiled in its place, so what the course's own includes plays no part.
                unread.extend((!is_course_header(&included)).then_some(included));
            }
        }
        let Some(file) = unread.pop().filter(|_| files.len() <= MAX_FILES) else { return files };
        found = included_by(Some(&file), &text_of(&file), &folders);
    }
}

fn text_of(file: &Path) -> String {
    read_bytes(file, MAX_BYTES).and_then(|bytes| decode_source(&bytes)).unwrap_or_default()
}

fn included_by(file: Option<&Path>, text: &str, folders: &[PathBuf]) -> Vec<PathBuf> {
    let find = |name: String| {
        // An entry may name the course's header by its path on the author's machine.
        let fallback = || is_course_header(name.as_ref()).then_some(COURSE_HEADER);
        let beside =
            file.and_then(|it| find_beside(it, &name).or_else(|| find_beside(it, fallback()?)));
        beside.or_else(|| folders.iter().map(|it| it.join(&name)).find(|it| it.is_file()))
    };
    INCLUDE.captures_iter(text).map(|found| name_of(&found)).filter_map(find).collect()
}

/// The names by which `text` includes files of its author.
pub(crate) fn quoted_includes(text: &str) -> impl Iterator<Item = String> {
    let quoted = INCLUDE.captures_iter(text).filter(|found| &found[1] == "\"");
    quoted.map(|found| name_of(&found)).filter(|name| stand_in(name).is_none())
}

pub(super) fn name_of(include: &regex::Captures<'_>) -> String {
    include[2].trim().replace('\\', "/")
}

pub(crate) fn is_course_header(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(COURSE_HEADER))
}

/// Looks up `name` from the folder of `file` as Windows would, in any letter case.
pub(super) fn find_beside(file: &Path, name: &str) -> Option<PathBuf> {
    let step = |folder: PathBuf, part: std::path::Component| {
        let exact = folder.join(part);
        if exact.exists() {
            return Some(exact);
        }
        let names =
            Path::new(".").join(&folder).read_dir().ok()?.flatten().map(|it| it.file_name());
        names.filter(|name| name.eq_ignore_ascii_case(part)).min().map(|name| folder.join(name))
    };
    Path::new(name).components().try_fold(file.parent()?.into(), step).filter(|path| path.is_file())
}
