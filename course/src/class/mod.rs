//! Who is in a class, and which file each student enters. `docs/teachers.md` states the rule.

mod files;
mod list;
mod names;
mod student;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use snake_env::Error;

use crate::Header;
use crate::header::is_course_header;
use files::{Content, File, HEADERS, OTHER_ARCHIVES};
pub use list::StudentList;
use names::Name;
pub use names::NameEncoding;
pub(crate) use names::without_prefix;
pub use student::Student;

const VISUAL_STUDIO_HEADERS: [&str; 4] = ["stdafx.h", "pch.h", "targetver.h", "resource.h"];

/// What a teacher has collected in a folder or a zip archive.
pub struct Class {
    /// Where it is.
    pub root: PathBuf,
    /// Its students by the rule, or by a [`StudentList`] that has been applied.
    pub students: Vec<Student>,
    /// What lies at its top and is no student's.
    pub left: Vec<String>,
    files: Vec<File>,
    /// How many folders lie round all students.
    depth: usize,
    /// The places in `files` of what each student handed in.
    hand_ins: Vec<Vec<usize>>,
}

impl Class {
    /// Whether `path` is an archive or a folder of entries, and not the folder of a training run.
    pub fn is_at(path: &Path) -> bool {
        let run_files = ["best.safetensors", "last.safetensors", "checkpoint.bin"];
        let name = Name { text: path.to_string_lossy().into(), read_as: None };
        match path.is_dir() {
            true => !run_files.iter().any(|name| path.join(name).exists()),
            false => path.is_file() && (name.ends_in("zip") || name.ends_in(OTHER_ARCHIVES)),
        }
    }

    /// Reads the class at `root`. A name that is not UTF-8 is read by `names`.
    pub fn read(root: &Path, names: NameEncoding) -> Result<Self, Error> {
        let mut files = File::all(root, names)?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let (root, students, left, hand_ins) = (root.into(), Vec::new(), Vec::new(), Vec::new());
        let mut class = Self { root, students, left, files, depth: 0, hand_ins };
        let mut items = class.sort_items(0..class.files.len());
        // A lone folder round them all is the class.
        while let [(name, within)] = &items[..]
            && name.stamp().is_none()
            && within.iter().any(|&it| class.files[it].path.len() > class.depth + 1)
        {
            class.depth += 1;
            items = class.sort_items(within.clone().into_iter());
        }
        class.hand_ins = items.iter().map(|item| item.1.clone()).collect();
        class.students =
            items.iter().map(|(name, files)| Student::by_the_rule(&class, name, files)).collect();
        student::tell_apart(&mut class.students);
        Ok(class)
    }

    /// What its folder or archive is called.
    pub fn title(&self) -> String {
        let root = self.root.canonicalize().unwrap_or_default();
        let name = if root.is_dir() { root.file_name() } else { root.file_stem() };
        name.unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
    }

    /// The header at this path within the class, if there is such code. It can include only what
    /// was handed in with it.
    pub fn header(&self, file: &str) -> Option<Result<Header, Error>> {
        let index =
            self.files.iter().position(|it| it.shown() == file && self.bytes(it).is_some())?;
        Some(self.gather(index).map(|(header, _)| header))
    }

    fn gather(&self, first: usize) -> Result<(Header, Vec<usize>), Error> {
        let own = self.hand_ins.iter().find(|all| all.contains(&first));
        let read = |&index: &usize| {
            let file = &self.files[index];
            Ok((file.shown(), self.bytes(file).unwrap_or_default().to_vec()))
        };
        let find = |&from: &usize, name: &str| {
            let found = self.included(from, name);
            let is_own = |it: &usize| own.is_some_and(|own| own.contains(it));
            let order = |&it: &usize| self.files[it].name().stamp().and_then(|stamp| stamp.order);
            found
                .iter()
                .copied()
                .filter(is_own)
                .max_by_key(order)
                .map(Some)
                .or(found.first().map(|_| None))
        };
        Header::gather(&self.files[first].name().text, first, read, find)
    }

    /// The files that `from` may mean by `name`, in any letter case and without a platform's prefix.
    fn included(&self, from: usize, name: &str) -> Vec<usize> {
        let folders = &self.files[from].path[..self.files[from].path.len() - 1];
        let mut path: Vec<_> = folders.iter().map(|it| it.text.to_lowercase()).collect();
        for part in name.to_lowercase().split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part == ".." { _ = path.pop() } else { path.push(part.into()) }
        }
        let is_meant = |file: &File| {
            let is_same = |(name, part): (&Name, &String)| {
                name.text.to_lowercase() == *part
                    || name.own().to_lowercase() == *part
                    || name.stamp().is_some()
                        && name.text.to_lowercase().ends_with(&format!("_{part}"))
                        && part.contains('-')
            };
            self.bytes(file).is_some()
                && file.path.len() == path.len()
                && file.path.iter().zip(&path).all(is_same)
        };
        (0..self.files.len()).filter(|&it| is_meant(&self.files[it])).collect()
    }

    /// The files that `from` itself includes, whoever's they are.
    fn includes(&self, from: usize) -> Vec<usize> {
        let text = self
            .bytes(&self.files[from])
            .and_then(|it| crate::header::sources::decode_source(it).ok());
        let names = Vec::from_iter(crate::header::quoted_includes(&text.unwrap_or_default()));
        names.iter().flat_map(|name| self.included(from, name)).collect()
    }

    fn bytes<'a>(&self, file: &'a File) -> Option<&'a [u8]> {
        if let Content::Source(bytes) = &file.content { Some(bytes) } else { None }
    }

    /// Sorts `files` by the item at the top that each belongs to, and lists those of no student.
    fn sort_items(&mut self, files: impl Iterator<Item = usize>) -> Vec<(Name, Vec<usize>)> {
        let (depth, mut items) = (self.depth, BTreeMap::<_, (Name, Vec<usize>)>::new());
        let files: Vec<_> = files.filter(|&it| self.files[it].path.len() > depth).collect();
        let at_top = files.iter().filter(|&&it| self.files[it].path.len() == depth + 1);
        let included: Vec<_> = at_top.flat_map(|&it| self.includes(it)).collect();
        for index in files {
            let file = &self.files[index];
            let name = &file.path[depth];
            let is_helper = included.contains(&index)
                || VISUAL_STUDIO_HEADERS.contains(&&*name.text.to_lowercase());
            let is_students = match &file.content {
                _ if name.is_hidden() => false,
                _ if file.path.len() > depth + 1 || name.stamp().is_some() => true,
                Content::Folder | Content::Unread(_) => true,
                Content::Source(bytes) if !is_course_header(name.text.as_ref()) => {
                    files::defines_move(bytes) || name.ends_in(HEADERS) && !is_helper
                }
                _ => false,
            };
            if is_students {
                let key = name
                    .stamp()
                    .map_or((name.as_folder().into(), name.read_as.clone()), |it| (it.id, None));
                items.entry(key).or_insert_with(|| (name.clone(), Vec::new())).1.push(index);
            } else {
                let shown =
                    Vec::from_iter(file.path[..=depth].iter().map(|it| &*it.text)).join("/");
                self.left.extend(Some(shown).filter(|shown| self.left.last() != Some(shown)));
            }
        }
        items.into_values().collect()
    }
}

/// What was taken, what is in question and what was left.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = |one: &Student| match one.file.as_str() {
            _ if !one.question.is_empty() => "ask",
            Student::NO_ENTRY => "none",
            _ => "took",
        };
        let row = |one: &Student| {
            let file = if verb(one) == "took" { &one.file } else { &one.id };
            let notes =
                if verb(one) == "ask" { one.question.clone() } else { one.notes.join("; ") };
            vec![verb(one).into(), file.clone(), format!("as {}", one.name), notes]
        };
        let left = self.left.iter().map(|it| vec!["left".into(), it.clone(), "no student".into()]);
        let title = format!("in {}", self.root.display());
        let rows = self.students.iter().map(row).chain(left);
        writeln!(f, "{}", snake_eval::table(&["", &title, "", ""], 4, rows))?;
        writeln!(
            f,
            "entries taken: {}",
            self.students.iter().filter(|it| verb(it) == "took").count()
        )
    }
}
