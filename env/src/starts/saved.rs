//! Starts from a folder of boards and records.

use std::path::{Path, PathBuf};

use super::Starts;
use crate::input::read_text;
use crate::{Error, Position, Record, Replay, Rng, parse_start};

const BOARD: &str = "txt";
const EXTENSIONS: [&str; 3] = [BOARD, Record::EXTENSION, "rec"];

/// The text boards (`.txt`) in a folder, and every position of its records (`.snake`, `.rec`) that
/// is not over. Each is as likely as any other.
#[derive(Debug, Clone)]
pub struct SavedStarts<P> {
    template: P,
    /// Each file, after the number of positions in the files before it.
    files: Vec<(usize, Saved<P>)>,
    positions: usize,
    checksum: u32,
}

#[derive(Debug, Clone)]
enum Saved<P> {
    Board(P),
    /// Replayed for each draw, since its positions would take far more memory.
    Record(Box<Record>),
}

impl<P: Position> SavedStarts<P> {
    /// The most boards and records that a folder may hold.
    pub const MAX_FILES: usize = 50_000;
    /// The most bytes that they may have together.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads the boards and records in the order of their names. All must fit the rules of
    /// `template`. Hidden files, files of other kinds and subfolders are left out.
    pub fn read(folder: &Path, template: &P) -> Result<Self, Error> {
        let (mut files, mut positions) = (Vec::new(), 0);
        let mut checksum = crc32fast::Hasher::new();
        for path in Self::list(folder)? {
            let text = read_text(&path, Record::MAX_BYTES)?;
            let read = if has_extension(&path, BOARD) { read_board } else { read_record };
            let (saved, count) = read(&text, template).map_err(|cause| Error::file(path, cause))?;
            checksum.update(text.as_bytes());
            checksum.update(&[0]);
            files.push((positions, saved));
            positions += count;
        }
        if positions == 0 {
            let problem = "holds no position to start from; put boards (.txt) or records (.snake, \
                           .rec) in it";
            return Err(Error::file(folder, problem));
        }
        Ok(Self { template: template.clone(), files, positions, checksum: checksum.finalize() })
    }

    /// The CRC-32 of the text that was read. Line ends and the folder's place do not change it.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let unreadable =
            |cause| Error::file(folder, format!("cannot be read as a folder: {cause}"));
        let (mut paths, mut bytes) = (Vec::new(), 0);
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = entry.path();
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_known = EXTENSIONS.iter().any(|known| has_extension(&path, known));
            if is_hidden || !is_known || path.is_dir() {
                continue;
            }
            bytes += path.metadata().map_or(0, |metadata| metadata.len());
            paths.push(path);
            if paths.len() > Self::MAX_FILES || bytes > Self::MAX_BYTES {
                let limit = format!("{} files and {} MiB", Self::MAX_FILES, Self::MAX_BYTES >> 20);
                let problem = format!("holds more boards and records than the limit of {limit}");
                return Err(Error::file(folder, problem));
            }
        }
        paths.sort();
        Ok(paths)
    }
}

impl<P: Position> Starts<P> for SavedStarts<P> {
    fn name(&self) -> String {
        "saved starts".into()
    }

    /// # Panics
    ///
    /// If `template` has other rules than the one given to [`SavedStarts::read`].
    fn draw(&self, template: &P, rng: &mut Rng) -> P {
        assert_eq!(template.rules(), self.template.rules(), "starts were read for other rules");
        let index = rng.below(self.positions);
        let (before, saved) = &self.files[self.files.partition_point(|file| file.0 <= index) - 1];
        match saved {
            Saved::Board(position) => position.clone(),
            Saved::Record(record) => {
                let replay = record.replay(template.clone()).expect("it was replayed before");
                replay.after(index - before).position().clone()
            }
        }
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

fn read_board<P: Position>(text: &str, template: &P) -> Result<(Saved<P>, usize), Error> {
    let board: P = parse_start(text, template.rules())?;
    let (drawn, wanted) = (board.size(), template.size());
    if drawn != wanted {
        return Err(Error::Invalid(format!(
            "is a board of {} by {}, but `rules.rows` and `rules.columns` are {} and {}",
            drawn.0, drawn.1, wanted.0, wanted.1
        )));
    }
    Ok((Saved::Board(board), 1))
}

fn read_record<P: Position>(text: &str, template: &P) -> Result<(Saved<P>, usize), Error> {
    let record: Record = text.parse()?;
    // A record that was cut in the middle of a deal ends in a position that never stood.
    let is_start = |at: &Replay<'_, P>| at.position().outcome().is_none() && !at.awaits_deal();
    let count = record.replay(template.clone())?.at_each(is_start).take_while(|&is| is).count();
    Ok((Saved::Record(Box::new(record)), count))
}
