//! Finding the entries in a folder as a teacher collects it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use snake_agents::HeaderOutline;
use snake_env::Error;
use walkdir::{DirEntry, WalkDir};

use crate::AgentSpec;
use crate::cli::output::table;

const MAX_FILES: usize = 100_000;
const MAX_HEADERS: usize = 5000;
/// A project of Visual Studio has hundreds of files, which would hide the lines that matter.
const MAX_LISTED_STRAYS: usize = 20;
const ARCHIVES: [&str; 5] = ["zip", "rar", "7z", "tar", "gz"];
const SOURCES: [&str; 4] = ["cpp", "cc", "c", "txt"];

/// What a folder holds. Its paths are relative to it.
pub struct Class {
    root: PathBuf,
    entries: Vec<PathBuf>,
    /// What the teacher may have wanted to enter, and why it was left.
    left: Vec<(PathBuf, String)>,
    strays: Vec<PathBuf>,
}

impl Class {
    /// Whether `path` is a folder of entries, and not that of a training run.
    pub fn is_at(path: &Path) -> bool {
        let run_files = ["best.safetensors", "last.safetensors", "checkpoint.bin"];
        path.is_dir() && !run_files.iter().any(|name| path.join(name).exists())
    }

    pub fn read(root: &Path) -> Result<Self, Error> {
        let mut class =
            Self { root: root.into(), entries: Vec::new(), left: Vec::new(), strays: Vec::new() };
        let (mut headers, mut folders) = (Vec::new(), Vec::new());
        let too_many = |limit, what| {
            Error::file(root, format!("holds over {limit} {what}; name the folder of the entries"))
        };
        let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
        for (count, found) in walk.into_iter().filter_entry(|it| !is_ignored(it)).enumerate() {
            if count == MAX_FILES {
                return Err(too_many(MAX_FILES, "files"));
            }
            match found {
                Ok(it) if it.file_type().is_dir() => {
                    folders.extend((it.depth() == 1).then(|| class.relative(it.path())))
                }
                Ok(it) if !it.file_type().is_file() => class.strays.push(class.relative(it.path())),
                Ok(it) if AgentSpec::is_header_name(it.path()) => {
                    headers.push(class.relative(it.path()))
                }
                Ok(it) => class.leave_other_file(it.path()),
                Err(cause) if cause.depth() == 0 => return Err(Error::file(root, cause)),
                Err(cause) => {
                    let path = class.relative(cause.path().unwrap_or(root));
                    let cause = cause
                        .io_error()
                        .map_or("it is a loop of links".into(), ToString::to_string);
                    class.left.push((path, format!("cannot be read: {cause}")));
                }
            }
        }
        if headers.len() > MAX_HEADERS {
            return Err(too_many(MAX_HEADERS, "headers"));
        }
        class.sort_out(headers);
        folders.retain(|folder| !class.entries.iter().any(|entry| entry.starts_with(folder)));
        class
            .left
            .extend(folders.into_iter().map(|folder| (folder, "a folder with no entry".into())));
        class.left.sort();
        Ok(class)
    }

    /// The entries, each under its name. A name that one of `others` has too gets this folder's
    /// in front, since every class has its `machine1`.
    pub fn agents(&self, others: &[&Self]) -> Vec<AgentSpec> {
        let taken: HashSet<_> = others.iter().flat_map(|other| other.names()).collect();
        let agent = |(entry, name): (&PathBuf, String)| {
            let name = if taken.contains(&name) { readable(self.root.join(name)) } else { name };
            AgentSpec::of_header(&name, self.root.join(entry))
        };
        self.entries.iter().zip(self.names()).map(agent).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.entries.iter().map(|entry| self.name(entry))
    }

    /// The shortest start of an entry's path that no other entry shares. So a student's only entry
    /// is named after that student's folder, however deep it lies in there.
    fn name(&self, entry: &Path) -> String {
        let is_own =
            |start: &&Path| self.entries.iter().filter(|it| it.starts_with(start)).count() == 1;
        match entry.ancestors().take_while(is_own).last() {
            Some(start) if start == Path::new("") => {
                let root = self.root.canonicalize().unwrap_or_default();
                readable(root.file_name().unwrap_or(entry.as_os_str()))
            }
            Some(start) if start != entry => readable(start),
            _ => readable(entry.with_extension("")),
        }
    }

    fn sort_out(&mut self, headers: Vec<PathBuf>) {
        let (course, headers): (Vec<_>, Vec<_>) =
            headers.into_iter().partition(|it| lowercase(it.file_name()) == "snake.h");
        self.left.extend(course.into_iter().map(|path| (path, "the course's own header".into())));
        let outlines: Vec<_> =
            headers.iter().map(|it| HeaderOutline::of(&self.root.join(it))).collect();
        let included: HashSet<_> = outlines.iter().flat_map(|outline| &outline.includes).collect();
        for (path, outline) in headers.iter().zip(&outlines) {
            let student = path.iter().next().filter(|_| path.iter().count() > 1);
            let is_alone = student.is_some_and(|folder| {
                headers.iter().filter(|it| it.starts_with(folder)).count() == 1
            });
            let is_included =
                self.root.join(path).canonicalize().is_ok_and(|real| included.contains(&real));
            // An entry that misspells its function was still handed in, and gets its 0.
            let is_meant =
                !is_included && (is_alone || lowercase(path.file_name()).starts_with("machine"));
            if outline.defines_move || is_meant {
                self.entries.push(path.clone());
            } else {
                let reason = if is_included {
                    "another header includes it"
                } else {
                    "it has no `machine_move`"
                };
                self.left.push((path.clone(), reason.into()));
            }
        }
    }

    fn leave_other_file(&mut self, file: &Path) {
        let (path, extension) = (self.relative(file), lowercase(file.extension()));
        if ARCHIVES.contains(&&*extension) {
            self.left.push((path, "an archive; unpack it to enter what it holds".into()));
        } else if SOURCES.contains(&&*extension) && HeaderOutline::of(file).defines_move {
            self.left
                .push((path, "it has a `machine_move`; end its name in .h to enter it".into()));
        } else {
            self.strays.push(path);
        }
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).into()
    }
}

/// What was taken and what was left.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row =
            |verb: &str, path: &PathBuf, note: String| vec![verb.into(), readable(path), note];
        let taken =
            self.entries.iter().map(|path| row("took", path, format!("as {}", self.name(path))));
        let left = self.left.iter().map(|(path, reason)| row("left", path, reason.clone()));
        let strays = self
            .strays
            .iter()
            .take(MAX_LISTED_STRAYS)
            .map(|path| row("left", path, "not a C++ header".into()));
        let title = format!("in {}", readable(&self.root));
        writeln!(f, "{}", table(&["", &title, ""], 3, taken.chain(left).chain(strays)))?;
        if let more @ 1.. = self.strays.len().saturating_sub(MAX_LISTED_STRAYS) {
            writeln!(f, "left  {more} more files that are not C++ headers")?;
        }
        writeln!(f, "entries taken: {}", self.entries.len())
    }
}

/// Hidden files, what macOS adds to an archive, and the results of an earlier tournament.
fn is_ignored(found: &DirEntry) -> bool {
    let name = found.file_name();
    name.as_encoded_bytes().starts_with(b".")
        || name == "__MACOSX"
        || found.path().join("tournament.json").exists()
}

fn lowercase(name: Option<&OsStr>) -> String {
    name.unwrap_or_default().to_string_lossy().to_lowercase()
}

/// An archive from a Chinese Windows unpacks to names in GBK.
fn readable(path: impl AsRef<Path>) -> String {
    let decode =
        |name: &OsStr| snake_env::input::decode_handed_in(name.as_encoded_bytes()).0.into_owned();
    let path: PathBuf = path.as_ref().iter().map(decode).collect();
    path.display().to_string().replace(char::is_control, " ")
}
