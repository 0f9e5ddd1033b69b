//! What the teacher is told of each student. None of it changes a game, or reaches the site.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use snake_eval::spreadsheet_text;
use snake_eval::tournament::{Entrant, Plan, Standing, Table};

use crate::export::is_exported;
use crate::{Entry, Header};

/// The students of a tournament, as it stores them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Register {
    /// What each group's classes are called, which is empty for a group of agents.
    pub titles: Vec<String>,
    /// The folders and archives that the entries are read from while games are to be played.
    #[serde(rename = "unpacked")]
    pub classes: Vec<PathBuf>,
    /// The encoding of their names, if the teacher named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// A checksum of the list of students that the tournament was begun by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list: Option<u32>,
    /// One for each student and each other entrant.
    pub rows: Vec<Row>,
}

/// An entrant, or a student who has no entry.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The place of their group.
    pub group: usize,
    /// Their place among the entrants.
    pub entrant: Option<usize>,
    /// Their id in the list of students.
    #[serde(default)]
    pub id: String,
    /// What results call them.
    pub name: String,
    /// The header that was entered.
    pub file: String,
    /// The number of that entry.
    pub number: Option<u64>,
    /// That number as it was written, if it has leading zeros.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digits: Option<String>,
    /// What the teacher should know.
    pub remarks: Vec<String>,
    /// The tournament was played although what they handed in could not be read, so it gave no grade.
    pub is_unread: bool,
}

impl Register {
    /// Gives every entrant of `plan` a row, and looks for copies and for names that break the rule.
    /// `header` gives an entrant's, if it has one.
    pub fn complete(&mut self, plan: &Plan, header: impl Fn(usize) -> Option<Header> + Sync) {
        for group in 0..plan.groups.len() {
            for entrant in plan.members(group).map(Some) {
                if self.rows.iter().all(|row| row.entrant != entrant) {
                    self.rows.push(Row { group, entrant, ..Row::default() });
                }
            }
        }
        let examine =
            |row: &mut Row| row.examine(&plan.entrants[row.entrant?], header(row.entrant?));
        let codes: Vec<_> = self.rows.par_iter_mut().map(examine).collect();
        self.point_out(&codes, |(is_exported, _)| match is_exported {
            true => "it has the weights that one seed gives to everyone who uses it, as in",
            false => "apart from comments, spacing and its number, it is the same as",
        });
        let numbers: Vec<_> = self.rows.iter().map(|row| Some((row.group, row.number?))).collect();
        self.point_out(&numbers, |_| "its number is also that of");
    }

    /// Remarks on the rows that share their key with others.
    fn point_out<T: PartialEq>(&mut self, keys: &[Option<T>], remark: impl Fn(&T) -> &'static str) {
        for (index, key) in keys.iter().enumerate() {
            let Some(remark) = key.as_ref().map(&remark) else { continue };
            let alike = (0..keys.len()).filter(|&other| other != index && keys[other] == *key);
            let names: Vec<_> = alike.map(|other| self.rows[other].name.clone()).collect();
            self.rows[index]
                .remarks
                .extend(few_of(&names, 3).map(|names| format!("{remark} {names}")));
        }
    }

    /// The contents of `grades.csv`. `title` names a group.
    pub fn grades(&self, tables: &[Table], title: impl Fn(usize) -> String) -> Vec<u8> {
        let standing = |row: &Row| {
            tables.get(row.group)?.standings.iter().find(|one| Some(one.entrant) == row.entrant)
        };
        let mut rows: Vec<_> = self.rows.iter().map(|row| (row, standing(row))).collect();
        rows.sort_by_key(|(row, standing)| {
            (row.group, standing.map_or(usize::MAX, |one| one.rank))
        });
        // Without a byte order mark, Excel reads the file in the system's own encoding.
        let start = Vec::from("\u{feff}class,name,file,number,rank,points,grade,remarks,id\n");
        let mut sheet = csv::WriterBuilder::new().has_headers(false).from_writer(start);
        for (row, standing) in rows {
            let (grade, verdict) = match standing {
                Some(one) => (one.grade, forfeits(one)),
                None if row.is_unread => (None, Some("not graded".into())),
                None => (Some(0), Some("no entry".into())),
            };
            let remarks: Vec<_> = verdict.iter().chain(&row.remarks).map(String::as_str).collect();
            let number =
                row.digits.clone().or(row.number.map(|it| it.to_string())).unwrap_or_default();
            let [class, name, file, number, remarks, id] =
                [&title(row.group), &row.name, &row.file, &number, &remarks.join("; "), &row.id]
                    .map(|text| spreadsheet_text(text).into_owned());
            let (rank, points) = standing.map(|one| (one.rank, one.points)).unzip();
            let cells = (class, name, file, number, rank, points, grade, remarks, id);
            sheet.serialize(cells).expect("a row is flat");
        }
        sheet.into_inner().expect("memory can be written")
    }
}

impl Row {
    /// Fills in what the entrant's header tells. Returns whether `export` wrote it, and its bare code.
    fn examine(
        &mut self,
        entrant: &Entrant,
        header: Option<Header>,
    ) -> Option<(bool, Vec<String>)> {
        self.name.clone_from(&entrant.name);
        let header = header.filter(|it| Some(it.checksum()) == entrant.checksum)?;
        if self.file.is_empty() {
            self.file = header.path().display().to_string();
        }
        let entry = Entry::of(&header);
        self.number = entry.number().and_then(|number| number.parse().ok());
        self.digits =
            entry.number().filter(|it| it.len() > 1 && it.starts_with('0')).map(Into::into);
        let breaches: Vec<_> = entry.naming_breaches().into_iter().map(|it| it.message).collect();
        self.remarks
            .extend(few_of(&breaches, 1).map(|breaches| format!("naming rule: {breaches}")));
        Some((is_exported(&header.files[0].text), entry.bare_code())).filter(|it| !it.1.is_empty())
    }
}

fn forfeits(one: &Standing) -> Option<String> {
    let (Standing { forfeits, games, .. }, reason) = (one, one.first_forfeit.as_ref()?);
    Some(format!("forfeited {forfeits} of {games} games: {reason}"))
}

/// The first `most` of `items`, and how many more there are.
fn few_of(items: &[String], most: usize) -> Option<String> {
    match items.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => {
            Some(format!("{} (and {} more)", first.join(", "), rest.len()))
        }
        _ => (!items.is_empty()).then(|| items.join(", ")),
    }
}
