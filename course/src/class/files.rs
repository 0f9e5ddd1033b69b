//! Every file of a class, from a folder or a zip archive. Nothing is written to a disk, and only
//! what may be part of an entry is read.

use std::collections::HashSet;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};
use std::path::Path;
use std::time::UNIX_EPOCH;

use snake_env::Error;
use walkdir::{DirEntry, WalkDir};
use zip::{ExtraField, ZipArchive};

use super::names::{Name, NameEncoding};
use crate::header::sources::{decode_source, entry_points};
use crate::header::{MAX_BYTES, quoted_includes};

/// The most files and stated bytes of a class, and of a student's archive.
const CLASS: [u64; 2] = [100_000, 2 << 30];
const STUDENT: [u64; 2] = [10_000, 256 << 20];
/// A class's archive may hold a student's, and that one more.
const MAX_DEPTH: usize = 3;
/// What a build leaves, and what a report is made of. These bytes count against no limit.
const NO_SOURCES: &str = "exe obj pdb ilk idb pch ipch iobj ipdb db sdf tlog doc docx pdf ppt pptx \
                          xls xlsx png jpg jpeg gif mp4 rec rar 7z tar gz";
pub const HEADERS: &str = "h hh hpp hxx";
pub const OTHER_ARCHIVES: &str = "rar 7z tar gz tgz xz bz2";

/// A file or a folder. A zip archive is a folder.
pub struct File {
    pub path: Vec<Name>,
    /// In seconds since 1970.
    pub modified: i64,
    pub content: Content,
    size: u64,
}

pub enum Content {
    Folder,
    /// A header, a file that one includes, or other code with a `machine_move`.
    Source(Vec<u8>),
    Other,
    /// It may be or hold an entry, but cannot be read for this reason.
    Unread(String),
}

impl File {
    /// The files at `root`, which is refused by their stated sizes before any is unpacked.
    pub fn all(root: &Path, names: NameEncoding) -> Result<Vec<Self>, Error> {
        let read = |is_survey| {
            let mut reader = Reader { names, is_survey, used: vec![[0, 0]] };
            match root.is_dir() {
                true => reader.folder(root),
                false => reader.archive(BufReader::new(std::fs::File::open(root)?)),
            }
        };
        read(true).and_then(|_| read(false)).map_err(|cause| match cause.kind() {
            ErrorKind::OutOfMemory => {
                Error::Machine(format!("cannot read {}: {cause}", root.display()))
            }
            _ => {
                Error::file(root, format!("cannot be read as a class's folder or archive: {cause}"))
            }
        })
    }

    pub fn name(&self) -> &Name {
        self.path.last().expect("a path is never empty")
    }

    /// Its path within the class.
    pub fn shown(&self) -> String {
        Vec::from_iter(self.path.iter().map(|name| &*name.text)).join("/")
    }
}

struct Reader {
    names: NameEncoding,
    /// It only adds up the sizes.
    is_survey: bool,
    /// The files and bytes so far of the class, and of each archive that it is within.
    used: Vec<[u64; 2]>,
}

impl Reader {
    fn folder(&mut self, root: &Path) -> io::Result<Vec<File>> {
        let (mut files, mut places) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
        while let Some(found) = walk.next().filter(|_| files.len() as u64 <= CLASS[0]) {
            let place = match &found {
                Err(cause) => cause
                    .path()
                    .filter(|_| cause.depth() > 0)
                    .ok_or_else(|| io::Error::other(cause.to_string()))?,
                Ok(it) => it.path(),
            };
            let parts = place.strip_prefix(root).unwrap_or(place).iter();
            let path: Vec<_> =
                parts.map(|part| self.names.decode(part.as_encoded_bytes())).collect();
            let facts = found.as_ref().ok().and_then(|it| DirEntry::metadata(it).ok());
            let age =
                facts.as_ref().and_then(|it| it.modified().ok()?.duration_since(UNIX_EPOCH).ok());
            let holds_results =
                ["tournament.json", "students.csv"].iter().any(|it| place.join(it).exists());
            let content = match (&found, &facts) {
                (Err(cause), _) => Content::Unread(
                    cause.io_error().map_or("it is a loop of links".into(), ToString::to_string),
                ),
                (_, Some(it))
                    if it.is_dir() && !holds_results && !path.iter().any(Name::is_hidden) =>
                {
                    Content::Folder
                }
                (_, Some(it)) if it.is_dir() => {
                    walk.skip_current_dir();
                    Content::Other
                }
                _ => Content::Other,
            };
            let size = facts.as_ref().filter(|it| it.is_file()).map(|it| it.len());
            places.push(size.map(|_| place.to_owned()));
            let modified = age.map_or(0, |age| age.as_secs() as i64);
            files.push(File { path, modified, content, size: size.unwrap_or(0) });
        }
        // What lies on the disk needs no unpacking, so its size does not count.
        self.spend(files.len() as u64, 0)?;
        self.fill(files, |index, size| {
            places[index].as_ref().map(|it| take(std::fs::File::open(it)?, size))
        })
    }

    fn archive(&mut self, bytes: impl Read + Seek) -> io::Result<Vec<File>> {
        let damaged = || io::Error::other("it is damaged, or no zip");
        // The end of an archive that was cut off may be that of another, which is stored in it.
        let mut archive =
            ZipArchive::new(bytes).ok().filter(|it| it.offset() <= 4).ok_or_else(damaged)?;
        let (mut files, mut places) = (Vec::new(), Vec::new());
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index)?;
            let path = self.names.decode_path(file.name_raw());
            let exact = file.extra_data_fields().find_map(|field| match field {
                ExtraField::ExtendedTimestamp(stamp) => stamp.mod_time().map(i64::from),
                _ => None,
            });
            let local = || {
                let time = jiff::civil::DateTime::try_from(file.last_modified()?).ok()?;
                Some(jiff::tz::TimeZone::system().to_timestamp(time).ok()?.as_second())
            };
            let content = if file.is_dir() { Content::Folder } else { Content::Other };
            let is_source =
                path.last().is_some_and(|name| !name.ends_in(NO_SOURCES) && !name.ends_in("zip"));
            self.spend(1, if is_source { file.size() } else { 0 })?;
            if !path.is_empty() {
                places.push((!file.is_dir() && !file.is_symlink()).then_some(index));
                files.push(File {
                    path,
                    modified: exact.or_else(local).unwrap_or(0),
                    content,
                    size: file.size(),
                });
            }
        }
        self.fill(files, |index, size| places[index].map(|it| take(archive.by_index(it)?, size)))
    }

    /// Reads those of the `files` of one folder or archive that matter, and opens the archives.
    fn fill(
        &mut self,
        mut files: Vec<File>,
        mut read: impl FnMut(usize, u64) -> Option<io::Result<Vec<u8>>>,
    ) -> io::Result<Vec<File>> {
        let (mut inner, mut included) = (Vec::new(), HashSet::new());
        let mut waiting: Vec<_> =
            (0..files.len()).filter(|&it| !files[it].path.iter().any(Name::is_hidden)).collect();
        // Each round may find the names of more includes.
        loop {
            let is_due = |&mut index: &mut usize| {
                let name = files[index].name();
                let is_code = name.ends_in(HEADERS)
                    || name.ends_in("cpp cc c txt")
                    || included.contains(&name.own().to_lowercase());
                name.ends_in("zip") || is_code && !self.is_survey
            };
            let due: Vec<_> = waiting.extract_if(.., is_due).collect();
            if due.is_empty() {
                break;
            }
            for index in due {
                let (size, name) = (files[index].size, files[index].name());
                let (is_archive, is_header) = (name.ends_in("zip"), name.ends_in(HEADERS));
                let limit = if is_archive { STUDENT[1] } else { MAX_BYTES };
                let too_large =
                    || Some(Err(io::Error::other(format!("it is over {} MiB", limit >> 20))));
                let Some(bytes) = (if size > limit { too_large() } else { read(index, size) })
                else {
                    continue;
                };
                let file = &mut files[index];
                let content = bytes.and_then(|bytes| match is_archive {
                    true => self
                        .inner_archive(bytes, &file.path)
                        .map(|all| inner.extend(all))
                        .map(|()| Content::Folder),
                    false => Ok(Content::Source(bytes)),
                });
                file.content = match content {
                    Err(cause)
                        if cause.kind() == ErrorKind::OutOfMemory
                            || is_past(self.used[0], CLASS) =>
                    {
                        return Err(cause);
                    }
                    Err(cause) if is_archive || is_header => Content::Unread(cause.to_string()),
                    content => content.unwrap_or(Content::Other),
                };
                if let Content::Source(bytes) = &file.content {
                    let text = decode_source(bytes).unwrap_or_default();
                    included.extend(
                        quoted_includes(&text)
                            .filter_map(|it| Some(it.rsplit('/').next()?.to_lowercase())),
                    );
                }
            }
        }
        for file in &mut files {
            let is_wanted = file.name().ends_in(HEADERS)
                || included.contains(&file.name().own().to_lowercase());
            match &file.content {
                Content::Source(bytes) if !is_wanted && !defines_move(bytes) => {
                    file.content = Content::Other
                }
                Content::Other
                    if file.name().ends_in(OTHER_ARCHIVES) && !file.name().is_hidden() =>
                {
                    file.content = Content::Unread("it is an archive, but no zip".into());
                }
                _ => {}
            }
        }
        files.extend(inner);
        Ok(files)
    }

    fn inner_archive(&mut self, bytes: Vec<u8>, path: &[Name]) -> io::Result<Vec<File>> {
        if self.used.len() >= MAX_DEPTH {
            return Err(io::Error::other(format!("archives may be nested only {MAX_DEPTH} deep")));
        }
        self.used.push([0, 0]);
        let files = self.archive(Cursor::new(bytes));
        self.used.pop();
        let within = |file: File| File { path: [path, &file.path].concat(), ..file };
        Ok(files?.into_iter().map(within).collect())
    }

    fn spend(&mut self, files: u64, bytes: u64) -> io::Result<()> {
        // A student's archive answers for its own excess first.
        for (depth, used) in self.used.iter_mut().enumerate().rev() {
            *used = [used[0] + files, used[1].saturating_add(bytes)];
            let limit @ [files, bytes] = if depth == 0 { CLASS } else { STUDENT };
            if is_past(*used, limit) {
                return Err(io::Error::other(format!(
                    "it holds over {files} files or {} MiB",
                    bytes >> 20
                )));
            }
        }
        Ok(())
    }
}

fn is_past(used: [u64; 2], limit: [u64; 2]) -> bool {
    used[0] > limit[0] || used[1] > limit[1]
}

pub fn defines_move(bytes: &[u8]) -> bool {
    decode_source(bytes).is_ok_and(|text| !entry_points(&text).is_empty())
}

/// The stated `size` of bytes. Reading one more checks an archive's checksum, or shows that it lied.
fn take(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1)?;
    match reader.take(size + 1).read_to_end(&mut bytes)? as u64 == size {
        true => Ok(bytes),
        false => Err(io::Error::other("it has another size than it states")),
    }
}
