//! A C++ header for the course's interface, as a bot.

mod cache;
pub(crate) mod compiler;
pub(crate) mod harness;
mod includes;
pub(crate) mod sources;
mod toolchain;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use snake_agents::outside::Interface;
use snake_agents::outside::process::{confinement_gap, is_confining};
use snake_agents::{Limits, OutsideBot};
use snake_env::input::read_bytes;
use snake_env::{AnyRules, Error};

pub use includes::includes_of;
pub(crate) use includes::{is_course_header, quoted_includes};
use sources::{Harness, decode_source, entry_points};

/// No larger file is compiled.
pub(crate) const MAX_BYTES: u64 = 8 << 20;
const MAX_FILES: usize = 256;

/// A header and the files of its author that it includes. It holds their text, so it needs no
/// place on a disk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    /// What its author called it.
    pub(crate) file_name: String,
    /// Its own comes first.
    #[serde(deserialize_with = "at_least_one")]
    pub(crate) files: Vec<Source>,
    /// Where they are, if they were read from a disk. The compiler then quotes them.
    #[serde(skip)]
    pub(crate) originals: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    /// What messages call it.
    pub shown: String,
    pub text: String,
    pub checksum: u32,
    /// Whether it is UTF-8 with nothing to say so.
    pub is_bare_utf8: bool,
    /// The place in `files` of each name that it includes; `None` for one that is not its author's.
    pub includes: BTreeMap<String, Option<usize>>,
}

impl Header {
    /// Reads the header at `path`. While it is confined, it may include only files in its folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let folders = [Path::new(".").join(path), path.canonicalize().unwrap_or_default()];
        let folders: Vec<_> =
            folders.iter().filter_map(|it| it.parent()?.canonicalize().ok()).collect();
        let mut named = vec![(path.canonicalize().unwrap_or_default(), path.to_owned())];
        // A file is known by the first path that led to it.
        let find = |from: &PathBuf, name: &str| {
            let found = includes::find_beside(from, name)?;
            let real = found.canonicalize().ok()?;
            let may_read = !is_confining() || folders.iter().any(|it| real.starts_with(it));
            named.push((real.clone(), found));
            Some(named.iter().find(|it| may_read && it.0 == real).map(|it| it.1.clone()))
        };
        let read = |path: &PathBuf| Ok((path.display().to_string(), read_bytes(path, MAX_BYTES)?));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (header, originals) = Self::gather(&name, path.to_owned(), read, find)?;
        Ok(Self { originals, ..header })
    }

    /// The header `first`, with the keys of all its files. `read` gives what a file is called and
    /// its bytes. `find` gives the file that another includes by a name, or `Some(None)` if there
    /// is one that it may not have.
    pub(crate) fn gather<K: Clone + PartialEq>(
        file_name: &str,
        first: K,
        read: impl Fn(&K) -> Result<(String, Vec<u8>), Error>,
        mut find: impl FnMut(&K, &str) -> Option<Option<K>>,
    ) -> Result<(Self, Vec<K>), Error> {
        let (mut keys, mut files) = (vec![first], Vec::<Source>::new());
        while let Some(key) = keys.get(files.len()).cloned() {
            if keys.len() > MAX_FILES {
                return Err(Error::file(
                    &files[0].shown,
                    format!("includes more than {MAX_FILES} files"),
                ));
            }
            let (shown, bytes) = read(&key)?;
            let text = decode_source(&bytes).map_err(|cause| Error::file(&shown, cause))?;
            let mut place = |key: K| {
                keys.iter().position(|known| *known == key).unwrap_or_else(|| {
                    keys.push(key);
                    keys.len() - 1
                })
            };
            let found = quoted_includes(&text).filter_map(|name| Some((find(&key, &name)?, name)));
            let includes = found.map(|(key, name)| (name, key.map(&mut place))).collect();
            let is_bare_utf8 = str::from_utf8(&bytes).is_ok_and(|it| !it.starts_with('\u{feff}'));
            let is_bare_utf8 = is_bare_utf8 && !bytes.is_ascii();
            files.push(Source {
                shown,
                text,
                checksum: crc32fast::hash(&bytes),
                is_bare_utf8,
                includes,
            });
        }
        let file_name = crate::class::without_prefix(file_name);
        Ok((Self { file_name, files, originals: Vec::new() }, keys))
    }

    /// The CRC-32 of its own file.
    pub fn checksum(&self) -> u32 {
        self.files[0].checksum
    }

    /// One checksum of all the files that it includes.
    pub fn includes_checksum(&self) -> u32 {
        let checksums = self.files[1..].iter().flat_map(|file| file.checksum.to_le_bytes());
        crc32fast::hash(&checksums.collect::<Vec<_>>())
    }

    /// Whether its own file defines a `machine_move`.
    pub fn defines_move(&self) -> bool {
        !entry_points(&self.files[0].text).is_empty()
    }

    /// Compiles it, unless the cache holds it already. An [`Error::File`] means that it is to blame.
    ///
    /// It reads the variables `CXX`, `CXXFLAGS`, `SNAKE_ARENA_CACHE` and `SNAKE_ARENA_CONFINE`, and
    /// logs any [`confinement_warning`].
    pub fn bot(&self, rules: AnyRules, limits: Limits) -> Result<OutsideBot, Error> {
        limits.validate()?;
        harness::check_rules(rules).map_err(|problem| Error::file(self.path(), problem))?;
        let launch = compiler::compile(self, Harness::Play, limits.compile_time)?;
        let interface =
            Interface::Harness { start: harness::start, write_turn: harness::write_turn };
        Ok(OutsideBot::new(self.files[0].shown.clone(), launch, interface, limits))
    }

    pub(crate) fn path(&self) -> &Path {
        self.files[0].shown.as_ref()
    }
}

fn at_least_one<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Source>, D::Error> {
    let files = Some(Vec::deserialize(from)?).filter(|files| !files.is_empty());
    files.ok_or_else(|| serde::de::Error::custom("a header has no file"))
}

/// What to tell a user who is about to run headers, if they cannot be fully confined here.
pub fn confinement_warning() -> Option<String> {
    confinement_gap().map(|gap| format!("C++ headers are not fully confined: {gap}"))
}
