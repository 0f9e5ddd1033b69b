//! `students.csv`: the list that counts, with the teacher's edits.
//!
//! A hidden file beside it has the rows as the rule last gave them. Where the two differ, the
//! teacher has spoken.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use snake_env::Error;
use snake_env::input::read_text;
use snake_eval::spreadsheet_text;

use super::{Class, Student};

const COLUMNS: [&str; 6] = ["class", "id", "name", "file", "question", "notes"];
const FORMAT: (&str, &str) = ("format", "1");
const MAX_BYTES: u64 = 16 << 20;

/// A row's cells by their columns.
type Cells = BTreeMap<String, String>;

/// The list of a tournament's students.
#[derive(Default)]
pub struct StudentList {
    path: PathBuf,
    edited: Sheet,
    by_the_rule: Sheet,
}

struct Sheet {
    columns: Vec<String>,
    separator: u8,
    rows: Vec<Cells>,
}

impl StudentList {
    /// Its name in a tournament's folder.
    pub const FILE: &str = "students.csv";
    /// The name of the file beside it.
    pub const RULE_FILE: &str = ".students-by-the-rule.csv";

    /// Reads the list in `folder`, or begins one if there is none.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(Self::FILE);
        let beside = if path.exists() { folder.join(Self::RULE_FILE) } else { path.clone() };
        Ok(Self { edited: Sheet::read(&path)?, by_the_rule: Sheet::read(&beside)?, path })
    }

    /// Adds what has arrived in each of `classes`, which are given with their titles, and then
    /// makes their students those of the list.
    pub fn apply(&mut self, classes: &mut [(String, &mut Class)]) -> Result<(), Error> {
        // The only class is the same under any title, and a new row may leave that out.
        let first = classes.first().map(|it| it.0.clone()).unwrap_or_default();
        let known = self.by_the_rule.rows.first().map_or("", |row| cell(row, "class")).to_owned();
        let is_renamed = classes.len() == 1
            && self.by_the_rule.rows.iter().all(|row| cell(row, "class") == known);
        for row in self.edited.rows.iter_mut().chain(&mut self.by_the_rule.rows) {
            if cell(row, "class").is_empty() || is_renamed && cell(row, "class") == known {
                row.insert("class".into(), first.clone());
            }
        }
        classes.iter_mut().try_for_each(|(title, class)| self.apply_to(title, class))
    }

    fn apply_to(&mut self, title: &str, class: &mut Class) -> Result<(), Error> {
        let earlier: Vec<_> =
            self.by_the_rule.rows.extract_if(.., |row| cell(row, "class") == title).collect();
        let earlier = |id: &str| earlier.iter().find(|row| cell(row, "id") == id);
        let found = std::mem::take(&mut class.students);
        let rows = &mut self.edited.rows;
        for student in &found {
            self.by_the_rule.rows.push(cells(title, student));
            let is_listed = rows
                .iter()
                .any(|row| [cell(row, "class"), cell(row, "id")] == [title, &student.id]);
            match earlier(&student.id) {
                _ if is_listed => {}
                Some(_) => class.left.push(format!(
                    "{}, whose row was deleted; to undo that, add one with the id {}",
                    student.name, student.id
                )),
                None => rows.push(cells(title, student)),
            }
        }
        let is_edited = |row: &Cells, column: &str| {
            earlier(cell(row, "id")).is_none_or(|it| cell(it, column) != cell(row, column))
        };
        let has_edits = |row: &Cells| row.keys().any(|column| is_edited(row, column));
        let is_gone =
            |row: &Cells| found.iter().all(|it| it.id != cell(row, "id")) && !has_edits(row);
        rows.retain(|row| cell(row, "class") != title || !is_gone(row));

        for row in rows.iter_mut().filter(|row| cell(row, "class") == title) {
            let [id, name, file] =
                ["id", "name", "file"].map(|column| cell(row, column).to_owned());
            let id = if id.is_empty() { name.clone() } else { id };
            if id.is_empty() || class.students.iter().any(|it| it.id == id) {
                let problem =
                    format!("each row needs an id of its own, but `{id}` is none; change it");
                return Err(Error::file(&self.path, problem));
            }
            let by_rule = found.iter().find(|it| it.id == id);
            let mut student = by_rule.cloned().unwrap_or(Student {
                id: id.clone(),
                name: id,
                ..Student::default()
            });
            if is_edited(row, "name") && !name.is_empty() {
                student.name = name.replace(char::is_control, " ");
            }
            let file = if file.eq_ignore_ascii_case(Student::NO_ENTRY) {
                Student::NO_ENTRY.into()
            } else {
                file.replace('\\', "/")
            };
            if by_rule
                .is_none_or(|it| is_edited(row, "file") && file != it.file && !file.is_empty())
            {
                let has_changed = by_rule.zip(earlier(&student.id)).is_some_and(|(now, then)| {
                    [cell(then, "file"), cell(then, "question")] != [&now.file, &now.question]
                });
                let was_chosen = cell(row, "notes").contains("you ");
                overrule(&mut student, file, class);
                if has_changed && was_chosen {
                    student.question = format!(
                        "their files have changed since you chose {}; change that, or keep it by repeating the command",
                        student.file
                    );
                }
            }
            if let Some(other) = class
                .students
                .iter()
                .find(|it| it.file == student.file && class.header(&it.file).is_some())
            {
                student.question = format!("{} enters this file too", other.name);
            }
            row.extend(cells(title, &student));
            class.students.push(student);
        }
        Ok(())
    }

    /// The name and the contents of each of its two files.
    pub fn files(&self) -> [(&'static str, Vec<u8>); 2] {
        [(Self::FILE, self.edited.to_bytes()), (Self::RULE_FILE, self.by_the_rule.to_bytes())]
    }
}

/// Enters the `file` that the teacher chose, if that can be done.
fn overrule(student: &mut Student, file: String, class: &Class) {
    let by_rule = std::mem::replace(&mut student.file, file);
    let (file, question) = (&student.file, std::mem::take(&mut student.question));
    student.notes.retain(|note| note.starts_with("its name"));
    student.notes.push(match (by_rule.as_str(), question.as_str()) {
        ("", "") => "you added this row".into(),
        ("", question) => format!("you settled this: {question}"),
        (by_rule, _) => format!("you chose this, where the rule takes {by_rule}"),
    });
    if file != Student::NO_ENTRY && class.header(file).is_none() {
        student.question = format!("the class has no header at `{file}`");
    }
}

fn cell<'a>(row: &'a Cells, column: &str) -> &'a str {
    row.get(column).map_or("", String::as_str)
}

fn cells(title: &str, Student { id, name, file, question, notes }: &Student) -> Cells {
    let cells = COLUMNS
        .into_iter()
        .zip([title, id, name, file, question, &notes.join("; ")].map(String::from));
    cells
        .map(|(column, text)| (column.into(), text))
        .chain([(FORMAT.0.into(), FORMAT.1.into())])
        .collect()
}

impl Default for Sheet {
    fn default() -> Self {
        let columns = COLUMNS.into_iter().chain([FORMAT.0]).map(String::from).collect();
        Self { columns, separator: b',', rows: Vec::new() }
    }
}

impl Sheet {
    /// Reads it as a spreadsheet may have saved it.
    fn read(path: &Path) -> Result<Self, Error> {
        let own = || Self::default().columns.into_iter();
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = read_text(path, MAX_BYTES)?;
        // Any guess at another encoding could garble the names, which are then written back.
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::file(path, "is not UTF-8; save it again as \"CSV UTF-8\""));
        }
        let parse = |separator| {
            let mut reader = csv::ReaderBuilder::new();
            let reader =
                reader.delimiter(separator).flexible(true).trim(csv::Trim::All).has_headers(false);
            let lines = reader.from_reader(text.as_bytes()).into_records().flatten();
            let mut lines = lines.filter(|line| line.iter().any(|cell| !cell.is_empty()));
            let title = |(at, it): (usize, &str)| {
                own().find(|own| own.eq_ignore_ascii_case(it)).unwrap_or(if it.is_empty() {
                    format!("column {}", at + 1)
                } else {
                    it.into()
                })
            };
            let mut columns: Vec<_> = lines.next()?.iter().enumerate().map(title).collect();
            let plain = |cell: &str| {
                cell.strip_prefix('\'')
                    .filter(|it| spreadsheet_text(it) == cell)
                    .unwrap_or(cell)
                    .to_owned()
            };
            let rows = lines
                .map(|line| columns.iter().cloned().zip(line.iter().map(plain)).collect())
                .collect();
            let is_list = ["id", "file"].iter().all(|it| columns.iter().any(|column| column == it));
            columns.extend(Vec::from_iter(own().filter(|it| !columns.contains(it))));
            is_list.then_some(Self { columns, separator, rows })
        };
        let problem = "needs its first row, with `id` and `file`; restore that, or delete the file to begin a new list";
        let sheet = [b',', b';', b'\t']
            .into_iter()
            .find_map(parse)
            .ok_or_else(|| Error::file(path, problem))?;
        match sheet
            .rows
            .iter()
            .all(|row| ["", FORMAT.1].contains(&cell(row, FORMAT.0).trim_end_matches(".0")))
        {
            true => Ok(sheet),
            false => {
                Err(Error::file(path, "has another `format` than 1; a newer release may read it"))
            }
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        // Without a byte order mark, Excel reads the file in the system's own encoding.
        let mut sheet =
            csv::WriterBuilder::new().delimiter(self.separator).from_writer(Vec::from("\u{feff}"));
        _ = sheet.write_record(&self.columns);
        for row in &self.rows {
            // The teacher's own columns may hold formulas.
            let text = |column: &String| {
                if COLUMNS.contains(&&**column) {
                    spreadsheet_text(cell(row, column))
                } else {
                    cell(row, column).into()
                }
            };
            _ = sheet.write_record(self.columns.iter().map(|column| text(column).into_owned()));
        }
        sheet.into_inner().expect("memory can be written")
    }
}
