//! One student, and which of their files the rule enters.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Class;
use super::files::{Content, File, HEADERS, defines_move};
use super::names::Name;
use crate::Entry;
use crate::header::is_course_header;
use crate::header::sources::{digits_in, pattern};

/// A download or an unpacking gives all its files times that are closer than this.
const CLEARLY_LATER_SECONDS: i64 = 60;
static WELL_NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^machine_?\d+"));

/// A row of the class's list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Student {
    /// The platform's id, or else the name of what they handed in. No later hand-in changes it.
    pub id: String,
    /// What results call them.
    pub name: String,
    /// The path within the class of the header that is entered, or [`Student::NO_ENTRY`]. It is
    /// empty while there is a question.
    pub file: String,
    /// What the teacher must settle.
    pub question: String,
    /// What else the teacher should know.
    pub notes: Vec<String>,
}

impl Student {
    /// The `file` of a student who has none, and gets 0.
    pub const NO_ENTRY: &str = "none";

    /// The student who handed in `files`, of which the first lies in the item called `item`.
    pub(super) fn by_the_rule(class: &Class, item: &Name, files: &[usize]) -> Self {
        let is_file = files.iter().all(|&it| matches!(class.files[it].content, Content::Source(_)));
        let stem =
            item.text.rsplit_once('.').filter(|_| is_file).map_or(item.as_folder(), |it| it.0);
        let (id, name) =
            item.stamp().map_or((item.as_folder().into(), stem.into()), |it| (it.id, it.name));
        let read_as = item
            .read_as
            .iter()
            .map(|how| format!("its name is read as {how}; --encoding names another way"));
        let mut student = Self { id, name, notes: read_as.collect(), ..Self::default() };
        let files: Vec<_> = files
            .iter()
            .copied()
            .filter(|&it| !class.files[it].path.iter().any(Name::is_hidden))
            .collect();
        let hand_in = HandIn { class, files: &files };
        match hand_in.entry() {
            Ok(entry) => {
                student.file = entry.map_or(Self::NO_ENTRY.into(), |it| class.files[it].shown());
                let bots = hand_in.code().filter(|&it| Some(it) != entry && hand_in.has_move(it));
                let note = |it: usize| match entry.is_some_and(|entry| hand_in.is_later(it, entry))
                {
                    true => format!(
                        "{} is newer, but is left since it is not named machineN",
                        class.files[it].shown()
                    ),
                    false => format!("{} is left", class.files[it].shown()),
                };
                student.notes.extend(bots.chain(hand_in.unread()).map(note));
                student.notes.extend(
                    entry.is_none().then(|| "no header with a `machine_move` was handed in".into()),
                );
            }
            Err(question) => student.question = question,
        }
        student
    }
}

/// Namesakes get their ids beside their names, and equal ids a number.
pub(super) fn tell_apart(students: &mut [Student]) {
    let all = students.to_vec();
    for (index, student) in students.iter_mut().enumerate() {
        if let earlier @ 1.. = all[..index].iter().filter(|it| it.id == student.id).count() {
            student.id = format!("{}#{}", student.id, earlier + 1);
        }
        if all.iter().filter(|it| it.name == student.name).count() > 1 && student.id != student.name
        {
            let is_file_name = student.id.starts_with(&student.name);
            student.name = if is_file_name {
                student.id.clone()
            } else {
                format!("{} ({})", student.name, student.id)
            };
        }
    }
}

/// The files of one student, by their places in the class.
struct HandIn<'a> {
    class: &'a Class,
    files: &'a [usize],
}

impl HandIn<'_> {
    /// The file that is entered, if any, or else the question.
    fn entry(&self) -> Result<Option<usize>, String> {
        let candidates = self.candidates();
        let newest = candidates.iter().copied().max_by_key(|&it| self.age(it));
        let is_in_doubt = |other: usize| newest.is_none_or(|newest| !self.is_later(newest, other));
        if let Some(unread) = self.unread().find(|&it| is_in_doubt(it)) {
            let Content::Unread(cause) = &self.file(unread).content else { unreachable!() };
            return Err(format!(
                "{} cannot be read, as {cause}; unpack it beside itself or replace it",
                self.show(&[unread])
            ));
        }
        let bots: Vec<_> = self.code().filter(|&it| self.has_move(it)).collect();
        let Some(newest) = newest else {
            let problem =
                format!("a `machine_move` is only in {}, which is no header", self.show(&bots));
            return if bots.is_empty() { Ok(None) } else { Err(problem) };
        };

        let headers = Vec::from_iter(BTreeSet::from_iter(
            candidates
                .iter()
                .chain(bots.iter().filter(|&&it| self.file(it).name().ends_in(HEADERS)))
                .copied(),
        ));
        let is_other =
            |&it: &usize| self.class.bytes(self.file(it)) != self.class.bytes(self.file(newest));
        let rivals = candidates.iter().copied().filter(is_other);
        // Only the names of `machineN…` show that two files are versions of one entry.
        let rivals: Vec<_> = rivals
            .filter(|&it| {
                is_in_doubt(it) || !self.is_well_named(it) && self.age(it).1 == self.age(newest).1
            })
            .collect();
        let latest_attempt = self
            .files
            .iter()
            .filter(|&&it| {
                !matches!(self.file(it).content, Content::Folder)
                    && !self.file(it).name().ends_in("txt html")
            })
            .map(|&it| self.age(it).0)
            .max();
        let is_stray = |it: &usize| self.class.hand_ins.iter().all(|all| !all.contains(it));
        let strays: Vec<_> = self.class.includes(newest).into_iter().filter(is_stray).collect();
        Err(if BTreeSet::from_iter(headers.iter().filter_map(|&it| self.number(it))).len() > 1 {
            format!(
                "{} are entries of different numbers, so they may be of several students",
                self.show(&headers)
            )
        } else if !rivals.is_empty() {
            format!(
                "{} is not clearly the successor of {}",
                self.show(&[newest]),
                self.show(&rivals)
            )
        } else if latest_attempt > Some(self.age(newest).0) {
            format!(
                "the latest attempt has no header, but an earlier one has {}",
                self.show(&[newest])
            )
        } else if !strays.is_empty() {
            format!(
                "{} includes {}, which is no student's; put the two into a folder",
                self.show(&[newest]),
                self.show(&strays)
            )
        } else {
            return Ok(Some(newest));
        })
    }

    /// The headers that are named `machineN…` in the latest attempt that has an entry; or else
    /// those with a `machine_move`; or else a lone one, which must have misspelt it.
    fn candidates(&self) -> Vec<usize> {
        let included: Vec<_> = self.code().flat_map(|it| self.class.includes(it)).collect();
        let is_helper = |it: usize| included.contains(&it) && !self.has_move(it);
        let headers: Vec<_> = self
            .code()
            .filter(|&it| self.file(it).name().ends_in(HEADERS) && !is_helper(it))
            .collect();
        let mut meant: Vec<_> = headers
            .iter()
            .copied()
            .filter(|&it| self.is_well_named(it) || self.has_move(it))
            .collect();
        if meant.is_empty() && headers.len() == 1 && !self.code().any(|it| self.has_move(it)) {
            return headers;
        }
        let rank = |it: usize| (self.age(it).0, self.is_well_named(it));
        let best = meant.iter().map(|&it| rank(it)).max();
        meant.retain(|&it| Some(rank(it)) == best);
        meant
    }

    fn code(&self) -> impl Iterator<Item = usize> {
        let is_code = |file: &File| {
            self.class.bytes(file).is_some() && !is_course_header(file.name().own().as_ref())
        };
        self.files.iter().copied().filter(move |&it| is_code(self.file(it)))
    }

    /// What cannot be read, and has not since been unpacked into a folder of its name.
    fn unread(&self) -> impl Iterator<Item = usize> {
        let is_unpacked = move |archive: usize| {
            let (path, name) = (&self.file(archive).path, self.file(archive).name().as_folder());
            let last = path.len() - 1;
            let is_within = |it: &File| {
                it.path.starts_with(&path[..last])
                    && it.path.get(last).is_some_and(|it| it.text == name)
                    && it.path != *path
            };
            self.files.iter().any(|&it| is_within(self.file(it)) && !self.is_later(archive, it))
        };
        let is_unread = |&it: &usize| matches!(self.file(it).content, Content::Unread(_));
        self.files.iter().copied().filter(is_unread).filter(move |&it| !is_unpacked(it))
    }

    /// The platform's attempt and its order of files, and then the file's own time.
    fn age(&self, index: usize) -> (Option<jiff::civil::DateTime>, Option<u64>, i64) {
        let stamp = self.file(index).path[self.class.depth].stamp();
        let (attempt, order) = stamp.map_or((None, None), |it| (it.attempt, it.order));
        (attempt, order, self.file(index).modified)
    }

    fn is_later(&self, one: usize, other: usize) -> bool {
        let (attempt, order, time) = self.age(other);
        self.age(one) > (attempt, order, time + CLEARLY_LATER_SECONDS)
    }

    fn number(&self, index: usize) -> Option<u64> {
        match self.is_well_named(index) {
            true => digits_in(&self.file(index).name().own())?.parse().ok(),
            false => Entry::of(&self.class.gather(index).ok()?.0).function_number()?.parse().ok(),
        }
    }

    fn is_well_named(&self, index: usize) -> bool {
        WELL_NAMED.is_match(&self.file(index).name().own())
    }

    fn has_move(&self, index: usize) -> bool {
        self.class.bytes(self.file(index)).is_some_and(defines_move)
    }

    fn file(&self, index: usize) -> &File {
        &self.class.files[index]
    }

    fn show(&self, files: &[usize]) -> String {
        Vec::from_iter(files.iter().map(|&it| self.file(it).shown())).join(" and ")
    }
}
