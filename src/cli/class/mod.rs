//! Finding each student's entry in a folder or a zip archive, as a teacher collects it.

mod archive;
mod item;
mod student;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use snake_agents::{Entry, HeaderOutline};
use snake_env::Error;

use super::output::table;
use crate::AgentSpec;
use item::{Item, Kind, has_extension, is_zip};
pub use student::{Header, Student};

const MAX_HEADERS: usize = 5000;
/// A folder with more entries than this may be a class within the class, and not one student's.
const MAX_VERSIONS: usize = 5;
/// A project of Visual Studio has hundreds of files, which would hide the lines that matter.
const MAX_LISTED_STRAYS: usize = 20;
const OTHER_ARCHIVES: &str = "rar 7z tar gz tgz xz bz2";
const SOURCES: &str = "cpp cc c txt";
const VISUAL_STUDIO_HEADERS: [&str; 4] = ["stdafx.h", "pch.h", "targetver.h", "resource.h"];

/// What a folder or an archive holds.
pub struct Class {
    pub root: PathBuf,
    pub students: Vec<Student>,
    /// What the teacher may have wanted to enter, and why it was left.
    left: Vec<(String, String)>,
    strays: Vec<String>,
}

impl Class {
    /// Whether `path` is an archive or a folder of entries, and not the folder of a training run.
    pub fn is_at(path: &Path) -> bool {
        let run_files = ["best.safetensors", "last.safetensors", "checkpoint.bin"];
        match path.is_dir() {
            true => !run_files.iter().any(|name| path.join(name).exists()),
            false => path.is_file() && (is_zip(path) || has_extension(path, OTHER_ARCHIVES)),
        }
    }

    /// Reads the class at `root`. If it has archives or names in GBK, its files are copied to the
    /// folder that `scratch` gives, in place of what that holds.
    pub fn read(
        root: &Path,
        scratch: impl FnOnce() -> Result<PathBuf, Error>,
    ) -> Result<Self, Error> {
        let mut tree = Item::read(root)?;
        let mut headers = Vec::new();
        if tree.needs_unpacking() {
            tree.unpack(&scratch()?)?;
        }
        find_headers(&tree, &mut headers);
        if headers.len() > MAX_HEADERS {
            let problem =
                format!("holds over {MAX_HEADERS} headers; name the folder of the entries");
            return Err(Error::file(root, problem));
        }
        let outlines: HashMap<_, _> =
            headers.into_iter().map(|path| (path, HeaderOutline::of(path))).collect();
        let included = outlines.values().flat_map(|outline| &outline.includes).collect();
        let mut finder =
            Finder { outlines: &outlines, included, left: Vec::new(), strays: Vec::new() };
        let mut students = finder.students_in(&tree, "");
        let Finder { mut left, strays, .. } = finder;
        for student in &mut students {
            left.extend(student.choose_entry());
            if student.entry.is_none() && student.is_folder {
                left.push((student.shown.clone(), "a folder with no entry".into()));
            }
        }
        left.sort();
        let mut class = Self { root: root.into(), students, left, strays };
        class.name_students();
        Ok(class)
    }

    /// Copies the files of the class at `root` to `scratch` again.
    pub fn unpack(root: &Path, scratch: &Path) -> Result<(), Error> {
        Item::read(root)?.unpack(scratch)
    }

    /// What its folder or archive is called.
    pub fn title(&self) -> String {
        let root = self.root.canonicalize().unwrap_or_default();
        let name = if root.is_dir() { root.file_name() } else { root.file_stem() };
        name.unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
    }

    /// A lone student is named after the class's own folder, and namesakes after their files.
    fn name_students(&mut self) {
        let title = self.title();
        if let [only] = &mut self.students[..] {
            only.name = title;
        }
        let names: Vec<_> = self.students.iter().map(|one| one.name.clone()).collect();
        for one in &mut self.students {
            if names.iter().filter(|&name| *name == one.name).count() > 1 {
                one.name = one.file().into();
            }
        }
    }
}

/// The headers that may be or serve an entry.
fn find_headers<'a>(item: &'a Item, headers: &mut Vec<&'a Path>) {
    match &item.kind {
        Kind::File(path) if is_header(item) && !is_course_header(item) => headers.push(path),
        _ => item.children.values().for_each(|child| find_headers(child, headers)),
    }
}

fn is_header(item: &Item) -> bool {
    AgentSpec::is_header_name(item.name.as_ref())
}

fn is_course_header(item: &Item) -> bool {
    item.name.eq_ignore_ascii_case("snake.h")
}

/// Sorts a class's files into students' and others.
struct Finder<'a> {
    outlines: &'a HashMap<&'a Path, HeaderOutline>,
    included: HashSet<&'a PathBuf>,
    left: Vec<(String, String)>,
    strays: Vec<String>,
}

impl Finder<'_> {
    /// The students of `folder`, if it is a class: each file or sub-folder is one, unless that
    /// sub-folder is all that there is, or holds a crowd.
    fn students_in(&mut self, folder: &Item, prefix: &str) -> Vec<Student> {
        let (mut own, mut folders, mut nested) = (Vec::new(), Vec::new(), Vec::new());
        for item in folder.children.values() {
            let shown = format!("{prefix}{}", item.name);
            match item.kind {
                Kind::Folder => folders.push((
                    Student::new(item, &shown),
                    self.students_in(item, &format!("{shown}/")),
                )),
                _ => own.extend(self.student_of_file(item, shown)),
            }
        }
        let count = folders.len() + own.iter().filter(|one| one.has_entry()).count();
        for (mut student, inside) in folders {
            let entries = inside.iter().filter(|one| one.has_entry()).count();
            if entries > if count == 1 { 1 } else { count.max(MAX_VERSIONS) } {
                nested.extend(inside);
            } else {
                inside.into_iter().for_each(|part| student.absorb(part));
                own.push(student);
            }
        }
        own.sort_by_key(|one| one.name.len());
        let mut students = Vec::<Student>::new();
        for one in own {
            match students.iter_mut().find(|first| one.is_version_of(first)) {
                Some(first) => first.absorb(one),
                None => students.push(one),
            }
        }
        students.extend(nested);
        students.sort_by(|a, b| Path::new(&a.shown).cmp(Path::new(&b.shown)));
        students
    }

    /// The student who handed in `item`, if it looks like an attempt at an entry.
    fn student_of_file(&mut self, item: &Item, shown: String) -> Option<Student> {
        let (mut student, name) = (Student::new(item, &shown), Path::new(&item.name));
        let (reason, is_attempt) = match &item.kind {
            Kind::File(_) if is_course_header(item) => ("the course's own header", false),
            Kind::File(path) if is_header(item) => {
                let defines_move = self.outlines[&**path].defines_move;
                let is_included =
                    path.canonicalize().is_ok_and(|real| self.included.contains(&real));
                if is_included && !defines_move {
                    ("another header includes it", false)
                } else if !defines_move
                    && VISUAL_STUDIO_HEADERS.contains(&&*item.name.to_lowercase())
                {
                    ("it has no `machine_move`", false)
                } else {
                    let entry = Entry::read(path).ok();
                    let number = entry.as_ref().and_then(Entry::number).map(Into::into);
                    let (path, modified) = (path.clone(), item.modified);
                    student.headers =
                        vec![Header { path, shown, number, defines_move, is_included, modified }];
                    return Some(student);
                }
            }
            Kind::File(path)
                if has_extension(name, SOURCES) && HeaderOutline::of(path).defines_move =>
            {
                ("it has a `machine_move`; end its name in .h to enter it", true)
            }
            Kind::Unread(reason) => {
                student.is_unread = true;
                (reason.as_str(), true)
            }
            _ if has_extension(name, OTHER_ARCHIVES) => {
                student.is_unread = true;
                ("an archive that is no zip; unpack it to enter what it holds", true)
            }
            _ => {
                self.strays.push(shown);
                return None;
            }
        };
        student.remarks.push(format!("{shown} is left: {reason}"));
        self.left.push((shown, reason.into()));
        is_attempt.then_some(student)
    }
}

/// What was taken and what was left.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |verb: &str, path: &str, note: &str| vec![verb.into(), path.into(), note.into()];
        let entered = || self.students.iter().filter(|one| one.entry.is_some());
        let taken = entered().map(|one| row("took", one.file(), &format!("as {}", one.name)));
        let left = self.left.iter().map(|(path, reason)| row("left", path, reason));
        let strays = self.strays.iter().take(MAX_LISTED_STRAYS);
        let strays = strays.map(|path| row("left", path, "not a C++ header"));
        let title = format!("in {}", self.root.display());
        writeln!(f, "{}", table(&["", &title, ""], 3, taken.chain(left).chain(strays)))?;
        if let more @ 1.. = self.strays.len().saturating_sub(MAX_LISTED_STRAYS) {
            writeln!(f, "left  {more} more files that are not C++ headers")?;
        }
        writeln!(f, "entries taken: {}", entered().count())
    }
}
