//! Reading a class from a folder or an archive.

use std::path::Path;
use std::time::UNIX_EPOCH;

use snake_env::Error;
use snake_env::input::read_bytes;
use walkdir::{DirEntry, WalkDir};

use super::archive;
use super::item::{Item, Kind, is_hidden, is_zip};

const MAX_FILES: usize = 100_000;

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
}

/// Those, and the results of an earlier tournament.
fn is_ignored(found: &DirEntry) -> bool {
    is_hidden(&found.file_name().to_string_lossy()) || found.path().join("tournament.json").exists()
}

fn modified(file: &DirEntry) -> i64 {
    let age = || file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
    age().map_or(0, |age| age.as_secs() as i64)
}
