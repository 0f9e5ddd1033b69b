//! The curves as a TensorBoard event file.
//!
//! The file is a list of TFRecords: a length, its checksum, an `Event` protocol buffer, and that
//! one's checksum. Scalars need only a few of its fields, so they are written by hand.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use super::RunFolder;
use super::log::Cells;
use crate::Error;

const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".snake-arena";
/// Columns that are no curves.
const LEFT_OUT: [&str; 5] = ["step", "seconds", "opponent", "forfeit_reason", "format"];

#[derive(Debug)]
pub(super) struct EventFile {
    path: PathBuf,
    /// When the run would have begun, had it never stopped.
    began: f64,
}

impl EventFile {
    /// Begins a new file with the rows of `logs`, each beside its name, and empties the older ones.
    ///
    /// A TensorBoard that is running never reads a file's start again, and its Python loader gets
    /// stuck on a file that has gone.
    pub(super) fn create<'a>(
        folder: &RunFolder,
        seconds_so_far: f64,
        logs: impl Iterator<Item = (&'a str, Vec<Cells>)>,
    ) -> Result<Self, Error> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let name = format!("{PREFIX}{}.{:09}{SUFFIX}", now.as_secs(), now.subsec_nanos());
        let file =
            Self { path: folder.path().join(&name), began: now.as_secs_f64() - seconds_so_far };

        let mut bytes = record(&[wall_time(file.began), field(3, b"brain.Event:2")].concat());
        // `SessionLog.START` at step 0 makes it forget what it has read, but it ignores the first one.
        bytes.extend(record(&[wall_time(file.began), field(7, &[1 << 3, 1])].concat()).repeat(2));
        logs.for_each(|(log, rows)| bytes.extend(rows.iter().flat_map(|row| file.event(log, row))));
        for entry in fs::read_dir(folder.path()).map_err(Error::writing(folder.path()))?.flatten() {
            let is_ours = |old: &str| old.starts_with(PREFIX) && old.ends_with(SUFFIX);
            if entry.file_name().to_str().is_some_and(is_ours) {
                File::create(entry.path()).map_err(Error::writing(&entry.path()))?;
            }
        }
        folder.write(&name, &bytes).map(|()| file)
    }

    pub(super) fn append(&self, log: &str, row: &Cells) -> Result<(), Error> {
        let file = File::options().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(&self.event(log, row)))
            .map_err(Error::writing(&self.path))
    }

    /// Each number of a row, under the tag `LOG/COLUMN` or `LOG/OPPONENT/COLUMN`.
    fn event(&self, log: &str, row: &Cells) -> Vec<u8> {
        let cell =
            |column| row.iter().find(|(name, _)| name == column).map_or("", |(_, cell)| cell);
        let group = [log.trim_end_matches(".csv"), cell("opponent")].join("/");
        let value = |(name, cell): &(String, String)| {
            let number: f32 = cell.parse().ok().filter(|_| !LEFT_OUT.contains(&name.as_str()))?;
            let tag = format!("{}/{name}", group.trim_end_matches('/'));
            let number = [&[2 << 3 | 5], &number.to_le_bytes()[..]].concat();
            Some(field(1, &[field(1, tag.as_bytes()), number].concat()))
        };
        let summary: Vec<u8> = row.iter().filter_map(value).flatten().collect();
        let time = wall_time(self.began + cell("seconds").parse().unwrap_or(0.0));
        let step = varint(cell("step").parse().unwrap_or(0));
        record(&[time, vec![2 << 3], step, field(5, &summary)].concat())
    }
}

fn record(event: &[u8]) -> Vec<u8> {
    let checksum =
        |bytes| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let len = (event.len() as u64).to_le_bytes();
    [&len[..], &checksum(&len), event, &checksum(event)].concat()
}

fn wall_time(seconds: f64) -> Vec<u8> {
    [&[1 << 3 | 1], &seconds.to_le_bytes()[..]].concat()
}

/// A field that holds text or a message.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2], &varint(bytes.len() as u64)[..], bytes].concat()
}

/// postcard's unsigned numbers are the same base-128 varints.
fn varint(number: u64) -> Vec<u8> {
    postcard::to_stdvec(&number).expect("memory can be written")
}
