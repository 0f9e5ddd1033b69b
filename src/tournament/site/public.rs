//! What others may read of a tournament: no path of the organiser's machine, nobody's id and
//! nobody's code.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use snake_course::Row;
use snake_train::plain_name;

use crate::AgentSpec;
use crate::tournament::setup::Setup;

/// The folders of a whole path, after whatever comes before it.
static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(^|[\s"'`(=]|\\n)(/([^\s"'`:/\\]+/)+|[A-Za-z]:\\+([^\s"'`:\\]+\\+)*)"#;
    Regex::new(pattern).expect("the pattern is valid")
});
/// A line of a compiler's that says something of its own, and quotes no code.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\S.*(: (fatal )?(error|note)\b|: In |undefined reference)")
        .expect("the pattern is valid")
});

pub struct Public {
    /// By entrant.
    pub names: Vec<String>,
    /// The folders that the entrants were named by, the longest first. They may hold spaces.
    folders: Vec<String>,
    /// The numbers that platforms know the students by.
    ids: Vec<String>,
}

/// A student's name without the id that tells it from a namesake's.
pub fn without_id<'a>(name: &'a str, id: &str) -> &'a str {
    name.trim_end_matches(&format!(" ({id})"))
}

impl Public {
    pub fn of(setup: &Setup, rows: &[Row]) -> Self {
        let (entrants, mut taken) = (&setup.plan.entrants, HashSet::new());
        let name = |one: &snake_eval::tournament::Entrant| {
            let is_unlabelled = one.id.is_none() && one.name.starts_with(&one.agent);
            let name = if is_unlabelled && !one.agent.is_empty() {
                plain_name(&one.name)
            } else {
                without_id(&one.name, one.id.as_deref().unwrap_or_default()).into()
            };
            let mut copies =
                [name.clone()].into_iter().chain((2..).map(|copy| format!("{name}#{copy}")));
            copies.find(|copy| taken.insert(copy.clone())).unwrap_or_default()
        };
        let specs = entrants
            .iter()
            .filter(|it| it.id.is_none())
            .flat_map(|it| it.agent.parse::<AgentSpec>());
        let named =
            specs.flat_map(|spec| spec.inputs()).filter_map(|it| it.parent().map(PathBuf::from));
        let handed_in =
            rows.iter().filter_map(|row| Path::new(&row.file).parent().map(PathBuf::from));
        let known =
            named.chain(handed_in).chain(std::env::current_dir()).chain(std::env::home_dir());
        let with_end = |folder: PathBuf| folder.join("").display().to_string();
        let is_folder = |it: &PathBuf| it.parent().is_some() && it != Path::new(".");
        let mut folders =
            Vec::from_iter(HashSet::<_>::from_iter(known.filter(is_folder).map(with_end)));
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        let number = |row: &Row| {
            Some(row.id.rsplit_once('-')?.1)
                .filter(|it| it.len() > 2 && it.parse::<u64>().is_ok())
                .map(|it| format!("_{it}_"))
        };
        Self {
            names: entrants.iter().map(name).collect(),
            folders,
            ids: rows.iter().filter_map(number).collect(),
        }
    }

    /// `text` with only the last name of each path.
    pub fn text(&self, text: &str) -> String {
        // A known folder gives way to one without spaces, which `FOLDERS` then takes with the rest.
        let (whole, relative): (Vec<_>, Vec<_>) =
            self.folders.iter().partition(|it| Path::new(it).is_absolute());
        let text = whole.iter().fold(text.to_owned(), |text, folder| text.replace(*folder, "/-/"));
        let text = FOLDERS.replace_all(&text, "$1").into_owned();
        let text = relative.iter().fold(text, |text, folder| text.replace(*folder, ""));
        self.ids.iter().fold(text, |text, id| text.replace(id, "_"))
    }

    /// Why an entrant could not be built, without the lines of its code that a compiler quotes.
    pub fn error(&self, error: &str) -> String {
        let mut lines = error.lines();
        let kept = lines.next().into_iter().chain(lines.filter(|line| MESSAGE.is_match(line)));
        let text = self.text(&Vec::from_iter(kept).join("\n"));
        // A program's command line may hold a secret.
        match text.split_once("agent `").and_then(|(_, rest)| rest.split_once("`: ")) {
            Some((_, cause)) => cause.into(),
            None => text,
        }
    }
}
