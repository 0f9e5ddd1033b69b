//! A curve's CSV file, as the program wrote it or as a spreadsheet saved it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use snake_env::Error;
use snake_env::input::read_text;

use super::line::{Curve, Point, Reference, Series};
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
        sheet.columns = sheet.header()?.iter().map(plain).collect();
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
        self.for_each_row(|row| {
            if row.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
                return Err("has more cells than the header; save the file with semicolons".into());
            }
            for number in row.iter().filter(|cell| !cell.contains(char::is_alphabetic)) {
                has_points |= number.contains('.');
                has_commas |= number.contains(',');
            }
            has_grouped_steps |= step.is_some_and(|step| looks_grouped(cell(row, step)));
            match counts.get_mut(opponent_of(row, opponent)) {
                Some(count) => *count += 1,
                None => _ = counts.insert(opponent_of(row, opponent).into(), 1),
            }
            match counts.len() {
                ..=MAX_OPPONENTS => Ok(ControlFlow::Continue(())),
                _ => Err(format!("a file is limited to {MAX_OPPONENTS} opponents")),
            }
        })?;
        self.may_group_digits = has_grouped_steps || has_points && has_commas;
        self.rows_by_opponent = counts;
        Ok(())
    }

    fn reader(&self) -> csv::Reader<&[u8]> {
        let table = self.text.splitn(self.above + 1, '\n').last().unwrap_or_default();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.separator as u8).flexible(true).from_reader(table.as_bytes())
    }

    fn header(&self) -> Result<StringRecord, Error> {
        self.reader().headers().cloned().map_err(|cause| Error::file(&self.path, cause))
    }

    /// Visits the rows, apart from repeats of the header. A problem is given its file and line.
    fn for_each_row(
        &self,
        mut visit: impl FnMut(&StringRecord) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), Error> {
        let (header, mut reader, mut row) = (self.header()?, self.reader(), StringRecord::new());
        while reader.read_record(&mut row).map_err(|cause| Error::file(&self.path, cause))? {
            let line = self.above + row.position().map_or(0, |position| position.line() as usize);
            let at_line = |problem| Error::file(&self.path, Error::line(line, problem));
            let is_header = row.iter().map(str::trim).eq(header.iter().map(str::trim));
            if !is_header && visit(&row).map_err(at_line)?.is_break() {
                break;
            }
        }
        Ok(())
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
        let mut first = None;
        self.for_each_point(x, y, |_, point| {
            first = Some(point);
            ControlFlow::Break(())
        })?;
        Ok(first)
    }

    /// A ladder's anchors, by their names as written.
    pub fn anchors(&self) -> Result<Vec<Reference>, Error> {
        let mut anchors = Vec::new();
        for (index, heading) in self.header()?.iter().enumerate() {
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
        self.for_each_point(x, y, |opponent, point| {
            series.get_mut(opponent).expect("every row was surveyed").push(point);
            ControlFlow::Continue(())
        })?;
        let thinned = series.into_iter().map(|(name, series)| (name.into(), series.thinned()));
        Ok(thinned.filter(|(_, points)| !points.is_empty()).collect())
    }

    fn for_each_point(
        &self,
        x: &str,
        y: usize,
        mut visit: impl FnMut(&str, Point) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let absent = || Error::file(&self.path, format!("has no `{x}` column"));
        let (x, opponent) = (self.index(x).ok_or_else(absent)?, self.index("opponent"));
        self.for_each_row(|row| {
            let number = |index: usize| self.number(&self.columns[index], cell(row, index));
            Ok(match number(x)?.zip(number(y)?) {
                Some(point) => visit(opponent_of(row, opponent), point),
                None => ControlFlow::Continue(()),
            })
        })
    }

    /// A point or a comma is the decimal mark, except in a count of steps.
    fn number(&self, column: &str, cell: &str) -> Result<Option<f64>, String> {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let refusal = |problem| format!("`{column}` is `{}`, {problem}", cell.escape_debug());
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
        let value = scale
            * text
                .parse::<f64>()
                .map_err(|_| refusal("but must be a plain number, such as 1234.5"))?;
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
