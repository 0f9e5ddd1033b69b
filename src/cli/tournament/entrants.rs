//! Who enters, among the agents, folders and archives that the user named.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use snake_agents::HeaderOutline;
use snake_env::Error;

use crate::AgentSpec;
use crate::cli::class::{Class, Student};
use crate::cli::output::note;
use crate::tournament::Contender;
use crate::tournament::register::{Register, Row};

/// What each word of the command stands for, by group.
pub struct Entrants {
    groups: Vec<Vec<Named>>,
    /// The classes that were unpacked, in order.
    unpacked: Vec<PathBuf>,
}

enum Named {
    Agent(AgentSpec),
    Class(Class),
}

impl Entrants {
    /// `scratch` gives the folder for each class that must be unpacked, counted from 0.
    pub fn read(
        groups: &[Vec<String>],
        mut scratch: impl FnMut(usize) -> Result<PathBuf, Error>,
    ) -> Result<Self, Error> {
        let mut unpacked = Vec::new();
        let mut read = |name: &String| -> Result<Named, Error> {
            let (spec, path) = (name.parse::<AgentSpec>()?, Path::new(name));
            if !(spec.is_model() && Class::is_at(path)) {
                return Ok(Named::Agent(spec));
            }
            let class = Class::read(path, || {
                unpacked.push(path.to_owned());
                scratch(unpacked.len() - 1)
            });
            class.map(Named::Class)
        };
        let groups = groups.iter().map(|names| names.iter().map(&mut read).collect());
        let mut entrants = Self { groups: groups.collect::<Result<_, _>>()?, unpacked };
        entrants.leave_out_helpers();
        entrants.tell_classes_apart();
        for class in entrants.groups.iter().flatten().filter_map(Named::class) {
            note(class);
            if class.students.iter().all(|one| one.entry.is_none()) {
                let problem = "holds no entry, which is a C++ header (.h) with a `machine_move`, \
                               and is no run folder either, since it has no best.safetensors";
                return Err(Error::file(&class.root, problem));
            }
        }
        Ok(entrants)
    }

    pub fn specs(&self) -> Vec<AgentSpec> {
        let of_word = |named: &Named| match named {
            Named::Agent(spec) => vec![spec.clone()],
            Named::Class(class) => class.students.iter().filter_map(|one| one.agent()).collect(),
        };
        self.groups.iter().flatten().flat_map(of_word).collect()
    }

    /// The contenders of each group, and the register of the students.
    pub fn enter(self) -> (Vec<Vec<Contender>>, Register) {
        let mut register = Register { unpacked: self.unpacked, ..Register::default() };
        let mut groups = Vec::<Vec<Contender>>::new();
        for (group, words) in self.groups.into_iter().enumerate() {
            let titles: Vec<_> = words.iter().filter_map(Named::class).map(Class::title).collect();
            register.titles.push(titles.join(", "));
            let (first, mut members) = (groups.iter().map(Vec::len).sum::<usize>(), Vec::new());
            for word in words {
                match word {
                    Named::Agent(spec) => members.push(Contender::Named(spec, None)),
                    Named::Class(class) => {
                        for student in class.students {
                            let (file, agent) = (student.file().into(), student.agent());
                            let Student { id, name, remarks, is_unread, .. } = student;
                            let entrant = agent.is_some().then_some(first + members.len());
                            let row = Row {
                                group,
                                entrant,
                                name,
                                file,
                                number: None,
                                remarks,
                                is_unread,
                            };
                            register.rows.push(row);
                            members.extend(agent.map(|spec| Contender::Named(spec, Some(id))));
                        }
                    }
                }
            }
            groups.push(members);
        }
        (groups, register)
    }

    /// A pattern such as `class/*.h` also matches the headers that the entries include. Those are
    /// left out, unless they are bots themselves.
    fn leave_out_helpers(&mut self) {
        let specs = self.specs();
        let headers = specs.iter().filter_map(AgentSpec::header);
        let included: HashSet<_> =
            headers.flat_map(|path| HeaderOutline::of(path).includes).collect();
        let is_helper = |path: &Path| {
            path.canonicalize().is_ok_and(|real| included.contains(&real))
                && !HeaderOutline::of(path).defines_move
        };
        for group in &mut self.groups {
            group.retain(|named| match named {
                Named::Agent(spec) if spec.header().is_some_and(is_helper) => {
                    let name = spec.label();
                    note(format!(
                        "{name} is no entrant: it has no `machine_move`, and an entrant includes it"
                    ));
                    false
                }
                _ => true,
            });
        }
    }

    /// A student whose name occurs elsewhere too gets the folder's in front, since every class has
    /// its `machine1`.
    fn tell_classes_apart(&mut self) {
        let mut counts = HashMap::new();
        for named in self.groups.iter().flatten() {
            let names = match named {
                Named::Agent(spec) => vec![spec.label()],
                Named::Class(class) => class.students.iter().map(|one| &*one.name).collect(),
            };
            names.into_iter().for_each(|name| *counts.entry(name.to_owned()).or_insert(0) += 1);
        }
        for named in self.groups.iter_mut().flatten() {
            let Named::Class(class) = named else { continue };
            let root = class.root.to_string_lossy().replace(char::is_control, " ");
            for student in class.students.iter_mut().filter(|one| counts[&one.name] > 1) {
                student.name = format!("{}/{}", root.trim_end_matches(['/', '\\']), student.name);
            }
        }
    }
}

impl Named {
    fn class(&self) -> Option<&Class> {
        match self {
            Self::Agent(_) => None,
            Self::Class(class) => Some(class),
        }
    }
}
