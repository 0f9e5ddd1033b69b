//! A curve's CSV file, as the program wrote it or as a spreadsheet saved it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use snake_env::Error;
use snake_env::input::read_text;

use super::drawing::Point;
use super::line::{Curve, Reference, Series};
use super::{ANCHOR_COLUMN, MAX_VALUE};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_OPPONENTS: usize = 10_000;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const MISSING: [&str; 7] = ["", "-", "na", "n/a", "#n/a", "null", "none"];

/// It keeps the file's text and parses it anew for each use, since parsed rows are many times larger.
pub struct Sheet {
    pub path: PathBuf,
    pub columns: Vec<String>,
    text: String,
    /// The number of lines above the header.
    above: usize,
    separator: char,
    /// Whether its numbers have marks between thousands, so that `1.250` could mean either.
    may_group_digits: bool,
    rows_by_opponent: BTreeMap<String, usize>,
}

/// A column's name in the spelling of our own files.
pub fn plain(name: &str) -> String {
    name.trim().trim_matches('"').trim().to_lowercase().replace([' ', '-'], "_")
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path, MAX_FILE_BYTES)?;
        let (above, separator) = find_header(&text).ok_or_else(|| {
            Error::file(
                path,
                "is not a curve: no row names a `step` or `seconds` column and another",
            )
        })?;
        let mut sheet = Self {
            path: path.into(),
            columns: Vec::new(),
            text,
            above,
            separator,
            may_group_digits: false,
            rows_by_opponent: BTreeMap::new(),
        };
        sheet.columns = sheet.header().iter().map(plain).collect();
        if sheet.columns.len() == 1 {
            let problem = "has only one column, since each row is in quotes; in the spreadsheet, \
                           use Text to Columns and save it again";
            return Err(Error::file(path, problem));
        }
        sheet.survey()?;
        Ok(sheet)
    }

    /// Counts each opponent's rows, and looks for signs of marks between thousands.
    fn survey(&mut self) -> Result<(), Error> {
        let mut counts = BTreeMap::<String, usize>::new();
        let (opponent, step) = (self.index("opponent"), self.index("step"));
        let (mut has_points, mut has_commas, mut has_grouped_steps) =
            (self.separator == ',', false, false);
        for row in self.rows() {
            if row.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
                let problem = "has more cells than the header; save the file with semicolons";
                return Err(self.fault_in(&row, problem));
            }
            for number in row.iter().filter(|cell| !cell.contains(char::is_alphabetic)) {
                has_points |= number.contains('.');
                has_commas |= number.contains(',');
            }
            has_grouped_steps |= step.is_some_and(|step| looks_grouped(cell(&row, step)));
            *counts.entry(opponent_of(&row, opponent).into()).or_default() += 1;
            if counts.len() > MAX_OPPONENTS {
                let problem = format!("a file is limited to {MAX_OPPONENTS} opponents");
                return Err(self.fault_in(&row, problem));
            }
        }
        self.may_group_digits = has_grouped_steps || has_points && has_commas;
        self.rows_by_opponent = counts;
        Ok(())
    }

    /// It cannot fail: the text is in memory and valid, and rows may have any length.
    fn reader(&self) -> csv::Reader<&[u8]> {
        let table = self.text.splitn(self.above + 1, '\n').last().unwrap_or_default();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.separator as u8).flexible(true).from_reader(table.as_bytes())
    }

    fn header(&self) -> StringRecord {
        self.reader().headers().cloned().unwrap_or_default()
    }

    /// The rows, apart from repeats of the header.
    fn rows(&self) -> impl Iterator<Item = StringRecord> {
        let (header, rows) = (self.header(), self.reader().into_records().flatten());
        rows.filter(move |row| row.iter().map(str::trim).ne(header.iter().map(str::trim)))
    }

    /// Gives a problem its file and line.
    fn fault_in(&self, row: &StringRecord, problem: impl Display) -> Error {
        let line = self.above + row.position().map_or(0, |position| position.line() as usize);
        Error::file(&self.path, Error::line(line, problem))
    }

    /// The name of the file without its extension, such as `eval`.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub fn index(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name == column)
    }

    /// Whether it is solo's `eval.csv`, whose opponents are blank.
    pub fn has_blank_opponents(&self) -> bool {
        self.index("opponent").is_some() && self.rows_by_opponent.keys().eq([""])
    }

    /// The first row's values in column `x` and column `y`, of those that have both.
    pub fn first_point(&self, x: &str, y: usize) -> Result<Option<Point>, Error> {
        let x = self.required(x)?;
        self.rows().find_map(|row| self.point(&row, x, y).transpose()).transpose()
    }

    /// A ladder's anchors, by their names as written.
    pub fn anchors(&self) -> Result<Vec<Reference>, Error> {
        let mut anchors = Vec::new();
        for (index, heading) in self.header().iter().enumerate() {
            if let Some(name) = self.columns[index].strip_prefix(ANCHOR_COLUMN) {
                let name = heading.split_once(':').map_or(name, |(_, name)| name.trim());
                anchors.extend(self.first_point("step", index)?.map(|(_, elo)| (name.into(), elo)));
            }
        }
        Ok(anchors)
    }

    /// Column `y` against column `x` for each opponent, with the interval that is logged beside it.
    pub fn curves(&self, x: &str, y: usize) -> Result<Vec<(String, Curve)>, Error> {
        let end = |suffix| {
            let column = self.index(&format!("{}_{suffix}", self.columns[y]));
            column.map_or(Ok(BTreeMap::new()), |column| self.series(x, column))
        };
        let (mut lows, mut highs) = (end("low")?, end("high")?);
        let curve = |(opponent, points): (String, _)| {
            let interval = lows.remove(&opponent).zip(highs.remove(&opponent));
            (opponent, Curve { points, interval })
        };
        Ok(self.series(x, y)?.into_iter().map(curve).collect())
    }

    /// The values of column `y` against column `x` for each opponent, in order and thinned.
    fn series(&self, x: &str, y: usize) -> Result<BTreeMap<String, Vec<Point>>, Error> {
        let counts = self.rows_by_opponent.iter();
        let mut series: BTreeMap<&str, Series> =
            counts.map(|(name, &rows)| (name.as_str(), Series::of_at_most(rows))).collect();
        let (x, opponent) = (self.required(x)?, self.index("opponent"));
        for row in self.rows() {
            let own = series.get_mut(opponent_of(&row, opponent)).expect("every row was surveyed");
            if let Some(point) = self.point(&row, x, y)? {
                own.push(point);
            }
        }
        let thinned = series.into_iter().map(|(name, series)| (name.into(), series.thinned()));
        Ok(thinned.filter(|(_, points)| !points.is_empty()).collect())
    }

    fn required(&self, column: &str) -> Result<usize, Error> {
        self.index(column)
            .ok_or_else(|| Error::file(&self.path, format!("has no `{column}` column")))
    }

    fn point(&self, row: &StringRecord, x: usize, y: usize) -> Result<Option<Point>, Error> {
        Ok(self.number(row, x)?.zip(self.number(row, y)?))
    }

    /// A point or a comma is the decimal mark, except in a count of steps.
    fn number(&self, row: &StringRecord, index: usize) -> Result<Option<f64>, Error> {
        let (column, cell) = (&self.columns[index], cell(row, index));
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let refusal = |problem| {
            self.fault_in(row, format!("`{column}` is `{}`, {problem}", cell.escape_debug()))
        };
        let (text, scale) = cell.strip_suffix('%').map_or((cell, 1.0), |share| (share, 0.01));
        let text = match looks_grouped(text) {
            true if column == "step" => text.matches(char::is_numeric).collect(),
            true if self.may_group_digits => {
                return Err(refusal(
                    "whose mark may stand for decimals or for thousands; save the file \
                     without marks between thousands",
                ));
            }
            _ => text.trim().replace(',', "."),
        };
        let not_plain = |_| refusal("but must be a plain number, such as 1234.5");
        let value = scale * text.parse::<f64>().map_err(not_plain)?;
        Ok((value.abs() <= MAX_VALUE).then_some(value))
    }
}

fn cell(row: &StringRecord, index: usize) -> &str {
    row.get(index).unwrap_or_default().trim()
}

fn opponent_of(row: &StringRecord, column: Option<usize>) -> &str {
    column.map_or("", |index| cell(row, index).trim_start_matches('\''))
}

/// The number of lines above the header, and its separator.
fn find_header(text: &str) -> Option<(usize, char)> {
    text.lines().enumerate().find_map(|(index, line)| {
        let splits = |&separator: &char| {
            line.contains(separator)
                && line.split(separator).any(|name| matches!(&*plain(name), "step" | "seconds"))
        };
        Some((index, SEPARATORS.into_iter().find(splits)?))
    })
}

/// Whether `text` could be a whole number with marks between its thousands, as `1,200,000` is.
fn looks_grouped(text: &str) -> bool {
    let digits = text.trim_start_matches('-');
    let Some(mark) = digits.chars().find(|mark| !mark.is_alphanumeric()) else { return false };
    let is_group = |(index, group): (usize, &str)| {
        let lengths = if index == 0 { 1..=3 } else { 3..=3 };
        lengths.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    !digits.starts_with('0') && digits.split(mark).enumerate().all(is_group)
}
