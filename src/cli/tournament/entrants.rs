//! Who enters, among the agents, folders and archives that the user named.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use snake_course::{Class, Header, Register, Row, Student, includes_of};
use snake_env::Error;

use crate::AgentSpec;
use crate::cli::class;
use crate::cli::output::note;
use crate::tournament::Contender;

/// What each word of the command stands for, by group.
pub struct Entrants(Vec<Vec<Named>>);

enum Named {
    Agent(AgentSpec),
    Class(Class),
}

impl Entrants {
    pub fn read(groups: &[Vec<String>], encoding: Option<&str>) -> Result<Self, Error> {
        let read = |name: &String| match (name.parse::<AgentSpec>()?, Path::new(name)) {
            (spec, path) if spec.is_model() && Class::is_at(path) => {
                let class = class::read(path, encoding)?;
                if class.students.iter().all(|one| one.file == Student::NO_ENTRY) {
                    note(&class);
                    let problem = "holds no entry, which is a C++ header (.h) with a `machine_move`, \
                                   and is no run folder either, since it has no best.safetensors";
                    return Err(Error::file(path, problem));
                }
                Ok(Named::Class(class))
            }
            (spec, _) => Ok(Named::Agent(spec)),
        };
        let groups = groups.iter().map(|names| names.iter().map(read).collect());
        let mut entrants = Self(groups.collect::<Result<_, _>>()?);
        entrants.leave_out_helpers();
        Ok(entrants)
    }

    pub fn classes(&mut self) -> Vec<&mut Class> {
        let words = self.0.iter_mut().flatten();
        words
            .filter_map(|it| if let Named::Class(class) = it { Some(class) } else { None })
            .collect()
    }

    /// The contenders of each group, and the register of the students.
    pub fn enter(self) -> (Vec<Vec<Contender>>, Register) {
        let mut counts = HashMap::new();
        for name in self.0.iter().flatten().flat_map(Named::names) {
            *counts.entry(name.to_owned()).or_insert(0) += 1;
        }
        let (mut register, mut groups) = (Register::default(), Vec::<Vec<Contender>>::new());
        for (group, words) in self.0.into_iter().enumerate() {
            let (first, mut members, mut titles) =
                (groups.iter().map(Vec::len).sum::<usize>(), Vec::new(), Vec::new());
            for word in words {
                let class = match word {
                    Named::Class(class) => class,
                    Named::Agent(spec) => {
                        members.push(Contender::Named(spec));
                        continue;
                    }
                };
                for Student { id, mut name, file, notes: remarks, .. } in class.students.clone() {
                    // Every class has its `machine1`.
                    if counts[&name] > 1 {
                        name = format!("{}/{name}", class.title());
                    }
                    let header = class.header(&file);
                    let entrant = header.as_ref().map(|_| first + members.len());
                    let spec = AgentSpec::of_header(&name, class.root.join(&file));
                    members.extend(header.map(|header| Contender::Entry(spec, id.clone(), header)));
                    let file = if entrant.is_some() { file } else { String::new() };
                    register.rows.push(Row {
                        group,
                        entrant,
                        id,
                        name,
                        file,
                        remarks,
                        ..Row::default()
                    });
                }
                titles.push(class.title());
                register.classes.push(class.root);
            }
            register.titles.push(titles.join(", "));
            groups.push(members);
        }
        (groups, register)
    }

    /// A pattern such as `class/*.h` also matches the headers that the entries include. Those are
    /// left out, unless they are bots themselves.
    fn leave_out_helpers(&mut self) {
        let headers = self.0.iter().flatten().filter_map(Named::header);
        let included: HashSet<_> = headers.flat_map(includes_of).collect();
        let is_helper = |path: &&Path| {
            path.canonicalize().is_ok_and(|real| included.contains(&real))
                && !Header::read(path).is_ok_and(|header| header.defines_move())
        };
        let stays = |named: &Named| {
            let helper = named.header().filter(is_helper).map(Path::display);
            let reason = "is no entrant: it has no `machine_move`, and an entrant includes it";
            helper.inspect(|name| note(format!("{name} {reason}"))).is_none()
        };
        self.0.iter_mut().for_each(|group| group.retain(stays));
    }
}

impl Named {
    fn header(&self) -> Option<&Path> {
        if let Self::Agent(spec) = self { spec.header() } else { None }
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Self::Agent(spec) => vec![spec.label()],
            Self::Class(class) => class.students.iter().map(|one| &*one.name).collect(),
        }
    }
}
