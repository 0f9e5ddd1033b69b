//! What the teacher is told of each student. None of it changes a game, or reaches the site.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use snake_agents::Entry;
use snake_eval::tournament::{Entrant, Plan};

use crate::AgentSpec;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Register {
    /// What each group's folders are called, which is empty for a group of agents.
    pub titles: Vec<String>,
    /// The folders and archives whose files are unpacked for as long as games are to be played.
    pub unpacked: Vec<PathBuf>,
    pub rows: Vec<Row>,
}

/// An entrant, or a student who has no usable entry.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub group: usize,
    pub entrant: Option<usize>,
    pub name: String,
    pub file: String,
    pub number: Option<u64>,
    pub remarks: Vec<String>,
    /// What was handed in could not be read, which is no reason for a grade of 0.
    pub is_unread: bool,
}

impl Register {
    /// Gives every entrant of `plan` a row, and looks for copies and for names that break the rule.
    pub fn complete(&mut self, plan: &Plan) {
        for group in 0..plan.groups.len() {
            for entrant in plan.members(group).map(Some) {
                if self.rows.iter().all(|row| row.entrant != entrant) {
                    self.rows.push(Row { group, entrant, ..Row::default() });
                }
            }
        }
        let examine = |row: &mut Row| row.examine(&plan.entrants[row.entrant?]);
        let codes: Vec<_> = self.rows.par_iter_mut().map(examine).collect();
        self.point_out(&codes, "apart from comments, spacing and names, it is the same as");
        let numbers: Vec<_> = self.rows.iter().map(|row| Some((row.group, row.number?))).collect();
        self.point_out(&numbers, "its number is also that of");
    }

    /// Remarks on the rows that share their key with others.
    fn point_out<T: PartialEq>(&mut self, keys: &[Option<T>], remark: &str) {
        for (index, key) in keys.iter().enumerate().filter(|(_, key)| key.is_some()) {
            let alike = (0..keys.len()).filter(|&other| other != index && keys[other] == *key);
            let names: Vec<_> = alike.map(|other| self.rows[other].name.clone()).collect();
            self.rows[index]
                .remarks
                .extend(few_of(&names, 3).map(|names| format!("{remark} {names}")));
        }
    }
}

impl Row {
    /// Fills in what the entrant's header tells, and returns its code without comments and names.
    fn examine(&mut self, entrant: &Entrant) -> Option<String> {
        self.name.clone_from(&entrant.name);
        let spec = entrant.agent.parse::<AgentSpec>().ok()?;
        let path = spec.header().filter(|_| spec.checksum() == entrant.checksum)?;
        if self.file.is_empty() {
            self.file = path.display().to_string();
        }
        let entry = Entry::read(path).ok()?;
        self.number = entry.number().and_then(|number| number.parse().ok());
        let breaches: Vec<_> = entry.naming_breaches().into_iter().map(|it| it.message).collect();
        self.remarks
            .extend(few_of(&breaches, 1).map(|breaches| format!("naming rule: {breaches}")));
        entry.normalised_code().ok().filter(|code| !code.is_empty())
    }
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
