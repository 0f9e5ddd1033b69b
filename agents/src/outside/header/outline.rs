//! What can be told of a header without compiling it.

use std::path::{Path, PathBuf};

use super::sources::{INCLUDE, entry_points, find_beside, read_source};
use super::toolchain::Toolchain;

const COURSE_HEADER: &str = "snake.h";
/// Room for a large library of headers.
const MAX_FILES: usize = 8192;

/// What a C++ header defines and includes. A file that cannot be read counts as empty here;
/// compiling it gives the error.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeaderOutline {
    /// Whether the file itself defines a `machine_move`.
    pub defines_move: bool,
    /// The canonical paths of the user's other files that it includes, at any depth: those near it,
    /// and those that `CXXFLAGS` or `CPATH` lead to.
    pub includes: Vec<PathBuf>,
}

impl HeaderOutline {
    /// The outline of the header at `path`.
    pub fn of(path: &Path) -> Self {
        let mut files = Vec::from_iter(path.canonicalize());
        let mut unread = vec![path.to_owned()];
        let (folders, forced) = Toolchain::find().map(|it| it.includes()).unwrap_or_default();
        files.extend(forced.iter().flat_map(|file| file.canonicalize()));
        unread.extend(forced);
        while let Some(file) = unread.pop().filter(|_| files.len() <= MAX_FILES) {
            for included in included_by(&file, &folders) {
                let Ok(real) = included.canonicalize() else { continue };
                if !files.contains(&real) {
                    files.push(real);
                    // Ours is compiled in its place, so what the course's own includes plays no part.
                    unread.extend((!is_course_header(&included)).then_some(included));
                }
            }
        }
        let defines_move = !entry_points(&read_source(path).unwrap_or_default()).is_empty();
        Self { defines_move, includes: files.into_iter().skip(1).collect() }
    }
}

fn included_by(file: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let text = read_source(file).unwrap_or_default();
    let names = INCLUDE.captures_iter(&text).map(|found| found[2].trim().replace('\\', "/"));
    let find = |name: String| {
        // An entry may name the course's header by its path on the author's machine.
        let fallback = || is_course_header(name.as_ref()).then_some(COURSE_HEADER);
        let elsewhere = || folders.iter().map(|it| it.join(&name)).find(|it| it.is_file());
        find_beside(file, &name).or_else(|| find_beside(file, fallback()?)).or_else(elsewhere)
    };
    names.filter_map(find).collect()
}

pub(super) fn is_course_header(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(COURSE_HEADER))
}
