//! A class's files as one tree, in which a zip archive is a folder.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use snake_env::Error;
use snake_env::input::{decode_handed_in, read_bytes};
use walkdir::{DirEntry, WalkDir};

use super::archive;
use crate::AgentSpec;
use crate::files::cannot_write;

/// No larger file is compiled.
pub const MAX_SOURCE_BYTES: u64 = 8 << 20;
const MAX_FILES: usize = 100_000;
const MAX_NAME_CHARS: usize = 60;
/// What a build leaves, and what a report is made of. A header may include anything else.
const NEVER_INCLUDED: &str = "exe obj pdb ilk idb pch ipch iobj ipdb db sdf tlog doc docx pdf ppt \
                              pptx xls xlsx png jpg jpeg gif mp4 rec rar 7z tar gz";
const DEVICES: &str = "con prn aux nul com0 com1 com2 com3 com4 com5 com6 com7 com8 com9 com¹ \
                       com² com³ lpt0 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9 lpt¹ lpt² lpt³ \
                       conin$ conout$";

/// A file or a folder.
#[derive(Default)]
pub struct Item {
    pub name: String,
    pub kind: Kind,
    /// In seconds since 1970.
    pub modified: i64,
    /// By their names as they were stored.
    pub children: BTreeMap<Vec<u8>, Item>,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Folder,
    File(PathBuf),
    /// A file of an archive, until it is unpacked.
    Packed(Vec<u8>),
    /// It can be no part of an entry.
    Stray,
    /// It may hold an entry, but cannot be read for this reason.
    Unread(String),
}

impl Item {
    /// The folder or the zip archive at `root`.
    pub fn read(root: &Path) -> Result<Self, Error> {
        let mut tree = Self::default();
        if root.is_dir() {
            tree.walk(root)?;
        } else {
            archive::open(&mut tree, &read_bytes(root, archive::MAX_BYTES)?, archive::CLASS, 0);
        }
        match &tree.kind {
            Kind::Unread(reason) => Err(Error::file(root, format!("is {reason}"))),
            _ => Ok(tree),
        }
    }

    fn walk(&mut self, root: &Path) -> Result<(), Error> {
        let walk = WalkDir::new(root).min_depth(1).follow_links(true);
        for (count, found) in walk.into_iter().filter_entry(|it| !is_ignored(it)).enumerate() {
            if count == MAX_FILES {
                let problem =
                    format!("holds over {MAX_FILES} files; name the folder of the entries");
                return Err(Error::file(root, problem));
            }
            let path = match &found {
                Err(cause) if cause.depth() == 0 => return Err(Error::file(root, cause)),
                Err(cause) => cause.path().unwrap_or(root),
                Ok(it) => it.path(),
            };
            let parts = path.strip_prefix(root).unwrap_or(path).iter();
            let item = self.insert(parts.map(|part| part.as_encoded_bytes()));
            match &found {
                Ok(it) if it.file_type().is_dir() => {}
                Ok(it) if !it.file_type().is_file() => item.kind = Kind::Stray,
                Ok(_) if is_zip(path) => match read_bytes(path, archive::MAX_BYTES) {
                    Ok(bytes) => _ = archive::open(item, &bytes, archive::STUDENT, 1),
                    Err(cause) => item.leave_unread(cause),
                },
                Ok(it) => (item.kind, item.modified) = (Kind::File(path.into()), modified(it)),
                Err(cause) => {
                    let cause = cause.io_error().map(ToString::to_string);
                    let cause = cause.as_deref().unwrap_or("it is a loop of links");
                    item.kind = Kind::Unread(format!("cannot be read: {cause}"));
                }
            }
        }
        Ok(())
    }

    /// The item at a path below this one, which is made as a folder if it is new.
    pub fn insert<'a>(&mut self, path: impl Iterator<Item = &'a [u8]>) -> &mut Self {
        path.fold(self, |folder, raw| {
            folder.kind = Kind::Folder;
            folder.children.entry(raw.into()).or_insert_with(|| {
                let name = decode_handed_in(raw).0.replace(char::is_control, " ");
                Self { name, ..Self::default() }
            })
        })
    }

    /// Gives up on this file, which matters only if it may be or hold an entry.
    pub fn leave_unread(&mut self, cause: impl Display) {
        let name = Path::new(&self.name);
        self.kind = match is_zip(name) || AgentSpec::is_header_name(name) {
            true => Kind::Unread(format!("cannot be read: {cause}")),
            false => Kind::Stray,
        };
    }

    /// Whether a file is in an archive, or has a path that cannot be stored as text.
    pub fn needs_unpacking(&self) -> bool {
        match &self.kind {
            Kind::Packed(_) => true,
            Kind::File(path) => path.to_str().is_none(),
            _ => self.children.values().any(Self::needs_unpacking),
        }
    }

    /// Copies all that may be compiled into `folder`, in place of what was there.
    pub fn unpack(&mut self, folder: &Path) -> Result<(), Error> {
        if folder.exists() {
            fs::remove_dir_all(folder).map_err(cannot_write(folder))?;
        }
        self.copy_to(folder.into())
    }

    fn copy_to(&mut self, path: PathBuf) -> Result<(), Error> {
        let bytes = match &mut self.kind {
            Kind::Folder => {
                fs::create_dir_all(&path).map_err(cannot_write(&path))?;
                let mut taken = HashSet::new();
                return self.children.values_mut().try_for_each(|child| {
                    child.copy_to(path.join(portable_name(&child.name, &mut taken)))
                });
            }
            Kind::Packed(bytes) => Ok(std::mem::take(bytes)),
            Kind::File(path) if may_be_source(path) => read_bytes(path, MAX_SOURCE_BYTES),
            _ => return Ok(()),
        };
        match bytes {
            Ok(bytes) => {
                fs::write(&path, bytes).map_err(cannot_write(&path))?;
                self.kind = Kind::File(path);
            }
            Err(cause) => self.leave_unread(cause),
        }
        Ok(())
    }
}

/// `name`, changed as little as it takes to be valid on Windows too and unlike those `taken` there.
fn portable_name(name: &str, taken: &mut HashSet<String>) -> String {
    let name = name.replace(['<', '>', ':', '"', '/', '\\', '|', '?', '*'], "_");
    // The end has the extension, and Windows drops dots and spaces after it.
    let mut name: String =
        name.chars().skip(name.chars().count().saturating_sub(MAX_NAME_CHARS)).collect();
    if name.ends_with(['.', ' ']) {
        name.push('_');
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    if DEVICES.split_whitespace().any(|device| device == stem) {
        name.insert(0, '_');
    }
    let mut names = std::iter::once(name.clone()).chain((2..).map(|copy| format!("{copy}~{name}")));
    names.find(|name| taken.insert(name.to_uppercase())).unwrap_or_default()
}

pub fn has_extension(path: &Path, among: &str) -> bool {
    let own = path.extension().unwrap_or_default();
    among.split_whitespace().any(|one| own.eq_ignore_ascii_case(one))
}

pub fn is_zip(path: &Path) -> bool {
    has_extension(path, "zip")
}

pub fn may_be_source(path: &Path) -> bool {
    !has_extension(path, NEVER_INCLUDED)
}

/// Hidden files, and what macOS adds to an archive.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// Hidden files, and the results of an earlier tournament.
fn is_ignored(found: &DirEntry) -> bool {
    is_hidden(&found.file_name().to_string_lossy()) || found.path().join("tournament.json").exists()
}

fn modified(file: &DirEntry) -> i64 {
    let age = || file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
    age().map_or(0, |age| age.as_secs() as i64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn unpacked_names_are_valid_on_windows() {
        let mut taken = Default::default();
        let names = ["Lee.h", "lee.H", "CON.h", "nul .x.h", "c:a?.h", "dots..", "张三.h"];
        assert_eq!(
            names.map(|name| super::portable_name(name, &mut taken)),
            ["Lee.h", "2~lee.H", "_CON.h", "_nul .x.h", "c_a_.h", "dots.._", "张三.h"]
        );
    }
}
