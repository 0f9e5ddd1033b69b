//! What one student handed in, and which of it is the entry.

use std::path::{Path, PathBuf};

use super::item::{Item, Kind, is_zip};
use crate::AgentSpec;

/// A header that may be an entry.
pub struct Header {
    /// Where it is on the disk.
    pub path: PathBuf,
    /// Where it is within the class.
    pub shown: String,
    pub(super) number: Option<String>,
    pub(super) defines_move: bool,
    pub(super) is_included: bool,
    pub(super) modified: i64,
}

/// A file, a folder or an archive of a class.
pub struct Student {
    pub name: String,
    /// The name of that file, folder or archive, which no later hand-in changes.
    pub id: String,
    /// Where that is within the class.
    pub shown: String,
    pub entry: Option<Header>,
    /// What the teacher should know, such as why there is no entry.
    pub remarks: Vec<String>,
    /// Something of it could not be read, so it may well hold an entry.
    pub is_unread: bool,
    /// All of its headers, until one is chosen.
    pub(super) headers: Vec<Header>,
    pub(super) is_folder: bool,
}

impl Student {
    /// Where the entry is within the class, or else what was handed in.
    pub fn file(&self) -> &str {
        self.entry.as_ref().map_or(&self.shown, |entry| &entry.shown)
    }

    pub fn agent(&self) -> Option<AgentSpec> {
        Some(AgentSpec::of_header(&self.name, self.entry.as_ref()?.path.clone()))
    }

    pub(super) fn new(item: &Item, shown: &str) -> Self {
        let (id, is_folder) = (item.name.clone(), matches!(item.kind, Kind::Folder));
        Self {
            name: if is_folder && !is_zip(id.as_ref()) { &id } else { stem(&id) }.into(),
            id,
            shown: shown.into(),
            entry: None,
            remarks: Vec::new(),
            is_unread: false,
            headers: Vec::new(),
            is_folder,
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.headers.extend(other.headers);
        self.remarks.extend(other.remarks);
        self.is_unread |= other.is_unread;
    }

    /// An entry that misspells its function was still handed in, and gets its 0.
    pub(super) fn has_entry(&self) -> bool {
        self.headers.iter().any(Header::is_meant) || (self.is_folder && self.headers.len() == 1)
    }

    /// Whether the two are one student's, as `machine7.h` and `machine7_old.h` are, or `lee.zip`
    /// and `lee (1).zip`, or `lee.zip` and the folder that it was unpacked to.
    pub(super) fn is_version_of(&self, first: &Self) -> bool {
        let number = |one: &Self| one.best().and_then(|best| one.headers[best].number.clone());
        let extends = |one: &Self, start: &str| {
            let name = one.name.to_lowercase();
            let rest = name.strip_prefix(&start.to_lowercase());
            rest.is_some_and(|rest| rest.starts_with(|next: char| !next.is_alphanumeric()))
        };
        if self.name == first.name {
            let is_unpacked = self.is_folder && first.is_folder && self.id != first.id;
            return is_unpacked && number(self) == number(first);
        }
        number(self).filter(|own| Some(own) == number(first).as_ref()).is_some_and(|number| {
            let both_extend = |start| extends(self, start) && extends(first, start);
            extends(self, &first.name) || both_extend(&format!("machine{number}"))
        })
    }

    /// Chooses the entry, and returns the other headers with the reason why each is left.
    pub(super) fn choose_entry(&mut self) -> Vec<(String, String)> {
        let best = self.best().filter(|_| self.has_entry());
        self.entry = best.map(|best| self.headers.remove(best));
        let mut left = Vec::new();
        for Header { shown, defines_move, .. } in self.headers.drain(..) {
            let reason = match &self.entry {
                Some(entry) if defines_move => format!("{} counts in its place", entry.shown),
                _ => "it has no `machine_move`".into(),
            };
            if defines_move || self.entry.is_none() {
                self.remarks.push(format!("{shown} is left: {reason}"));
            }
            left.push((shown, reason));
        }
        left
    }

    fn best(&self) -> Option<usize> {
        let preference = |&index: &usize| {
            let header = &self.headers[index];
            let number = header.number.as_deref().unwrap_or("none");
            let is_own = self.name.split(|it: char| !it.is_ascii_digit()).any(|it| it == number);
            let is_well_named =
                stem(&header.shown).eq_ignore_ascii_case(&format!("machine{number}"));
            let is_sound = (header.defines_move, header.is_meant(), !header.is_included);
            (is_sound, is_own, is_well_named, header.modified)
        };
        (0..self.headers.len()).max_by_key(preference)
    }
}

impl Header {
    fn is_meant(&self) -> bool {
        self.defines_move || stem(&self.shown).to_lowercase().starts_with("machine")
    }
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}
