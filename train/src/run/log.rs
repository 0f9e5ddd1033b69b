//! A curve's CSV file.

use std::fs::{self, File};
use std::io::Write;

use csv::StringRecord;
use serde::{Deserialize, Serialize};

use super::RunFolder;
use super::folder::spare_name;
use crate::Error;

/// The version of all three files, which each row carries. Columns may be added within a version.
pub(super) const FORMAT_VERSION: u32 = 1;

/// A row's cells by the names of their columns.
pub(super) type Cells = Vec<(String, String)>;

/// The text of a CSV file that grows by whole rows.
///
/// Checkpoints hold it. So a resumed run has exactly the rows up to its checkpoint, whatever was
/// written later and whatever a spreadsheet did to the file meanwhile.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Log {
    pub(super) text: String,
    /// Whether the file holds all of the text.
    #[serde(skip)]
    is_written: bool,
}

impl Log {
    /// A log with the columns of `R`, and with `extra` ones before its last.
    pub(super) fn new<R: Default + Serialize>(extra: &[&str]) -> Self {
        let mut columns: Vec<_> = cells(&R::default()).into_iter().map(|(name, _)| name).collect();
        let last = columns.pop();
        columns.extend(extra.iter().map(|&name| name.into()).chain(last));
        Self { text: to_csv(|writer| writer.write_record(columns)), is_written: false }
    }

    pub(super) fn columns(&self) -> StringRecord {
        reader(&self.text).headers().cloned().unwrap_or_default()
    }

    /// Adds a row, here and to the file `name`. A run keeps the columns that it began with.
    pub(super) fn append(
        &mut self,
        row: &Cells,
        folder: &RunFolder,
        name: &str,
    ) -> Result<(), Error> {
        let cell =
            |column: &str| row.iter().find(|(name, _)| name == column).map_or("", |(_, cell)| cell);
        let line = to_csv(|writer| writer.write_record(self.columns().iter().map(cell)));
        self.text.push_str(&line);
        let append = || {
            File::options().append(true).open(folder.path().join(name))?.write_all(line.as_bytes())
        };
        self.is_written = self.is_written && append().is_ok();
        self.flush(folder, name)
    }

    /// Makes up for what the file `name` has missed. While another program holds that, as Excel does
    /// on Windows, the rows go to a spare file.
    pub(super) fn flush(&mut self, folder: &RunFolder, name: &str) -> Result<(), Error> {
        if self.is_written {
            return Ok(());
        }
        self.is_written = folder.write(name, self.text.as_bytes()).is_ok();
        let spare = spare_name(name);
        if self.is_written {
            _ = fs::remove_file(folder.path().join(spare));
            return Ok(());
        }
        folder.write(&spare, self.text.as_bytes())
    }
}

pub(super) fn reader(text: &str) -> csv::Reader<&[u8]> {
    csv::Reader::from_reader(text.as_bytes())
}

/// The cells of each row of CSV text. It stops at the first line that is no whole row.
pub(super) fn read_cells(text: &str) -> Vec<Cells> {
    let mut reader = reader(text);
    let columns = reader.headers().cloned().unwrap_or_default();
    let by_name = |row: StringRecord| {
        columns.iter().zip(&row).map(|(name, cell)| (name.into(), cell.into())).collect()
    };
    reader.records().map_while(Result::ok).map(by_name).collect()
}

pub(super) fn cells(row: &impl Serialize) -> Cells {
    read_cells(&to_csv(|writer| writer.serialize(row))).remove(0)
}

fn to_csv(write: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> csv::Result<()>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    write(&mut writer).expect("a row is flat");
    String::from_utf8_lossy(&writer.into_inner().expect("memory can be written")).into_owned()
}

/// Six significant digits, which keeps the files readable.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
