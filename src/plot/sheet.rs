//! A curve's CSV file, as the program wrote it or as a spreadsheet saved it.

use std::path::{Path, PathBuf};

use csv::StringRecord;
use snake_env::Error;
use snake_env::input::read_text;

use super::MAX_VALUE;
use super::line::Point;

const MAX_FILE_BYTES: u64 = 64 << 20;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const MISSING: [&str; 7] = ["", "-", "na", "n/a", "#n/a", "null", "none"];

pub struct Sheet {
    path: PathBuf,
    pub columns: Vec<String>,
    /// With the number of its line.
    rows: Vec<(usize, StringRecord)>,
    has_decimal_commas: bool,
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
        let table = text.splitn(above + 1, '\n').last().unwrap_or_default();
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator as u8)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(table.as_bytes());
        let damaged = |cause| Error::file(path, cause);
        let header = reader.headers().map_err(damaged)?.clone();
        let mut rows = Vec::new();
        for row in reader.records() {
            let row = row.map_err(damaged)?;
            let line = above + row.position().map_or(0, |position| position.line() as usize);
            if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                let problem = "has more cells than the header; save the file with semicolons";
                return Err(Error::file(path, Error::line(line, problem)));
            }
            if row != header {
                rows.push((line, row));
            }
        }
        let has_decimal_commas = uses_decimal_commas(&rows, separator);
        let columns = header.iter().map(plain).collect();
        Ok(Self { path: path.into(), columns, rows, has_decimal_commas })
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
        let is_blank = |index| self.rows.iter().all(|(_, row)| cell(row, index).is_empty());
        !self.rows.is_empty() && self.index("opponent").is_some_and(is_blank)
    }

    /// The values of column `y` against column `x`, for each opponent.
    pub fn series(&self, x: &str, y: usize) -> Result<Vec<(String, Vec<Point>)>, Error> {
        let absent = || Error::file(&self.path, format!("has no `{x}` column"));
        let (x, opponent) = (self.index(x).ok_or_else(absent)?, self.index("opponent"));
        let mut series = std::collections::BTreeMap::<&str, Vec<Point>>::new();
        for (line, row) in &self.rows {
            let number = |index: usize| {
                self.number(cell(row, index)).map_err(|()| {
                    let (column, text) = (&self.columns[index], cell(row, index).escape_debug());
                    let problem = format!("`{column}` is `{text}`, but must be a plain number");
                    Error::file(&self.path, Error::line(*line, problem))
                })
            };
            if let Some(point) = number(x)?.zip(number(y)?) {
                let name = opponent.map_or("", |index| cell(row, index).trim_start_matches('\''));
                series.entry(name).or_default().push(point);
            }
        }
        let in_order = |(name, mut points): (&str, Vec<Point>)| {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            (name.into(), points)
        };
        Ok(series.into_iter().map(in_order).collect())
    }

    fn number(&self, cell: &str) -> Result<Option<f64>, ()> {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let (decimal, grouping) = if self.has_decimal_commas { (',', '.') } else { ('.', ',') };
        let text = cell.replace(|mark: char| mark.is_whitespace() || "'’".contains(mark), "");
        let (text, scale) = text.strip_suffix('%').map_or((&*text, 1.0), |share| (share, 0.01));
        let whole = text.split(decimal).next().unwrap_or_default();
        if whole.contains(grouping) && !could_be_grouped(whole, grouping) {
            return Err(());
        }
        let text = whole.replace(grouping, "") + &text[whole.len()..].replace(decimal, ".");
        let value: f64 = text.replace('−', "-").parse().map_err(|_| ())?;
        Ok((value.abs() <= MAX_VALUE).then_some(value * scale))
    }
}

fn cell(row: &StringRecord, index: usize) -> &str {
    row.get(index).unwrap_or_default()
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

/// The first number that can be read in only one way decides; failing that, the separator does.
fn uses_decimal_commas(rows: &[(usize, StringRecord)], separator: char) -> bool {
    let verdict = |cell: &str| {
        cell.replace([',', '.'], "").parse::<f64>().ok()?;
        let mark = cell.chars().rfind(|mark| matches!(mark, ',' | '.'))?;
        (!could_be_grouped(cell, mark)).then_some(mark == ',')
    };
    rows.iter().flat_map(|(_, row)| row).find_map(verdict).unwrap_or(separator == ';')
}

/// Whether `mark` stands between thousands in `text`, as in `1,200,000`.
fn could_be_grouped(text: &str, mark: char) -> bool {
    let mut groups = text.trim_start_matches('-').split(mark);
    let has_digits = |group: &str, counts: std::ops::RangeInclusive<usize>| {
        counts.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    groups.next().is_some_and(|first| has_digits(first, 1..=3) && !first.starts_with('0'))
        && groups.all(|group| has_digits(group, 3..=3))
}
