//! How an agent is named: `[LABEL=]NAME[:KEY=VALUE,...]`, `[LABEL=]cmd:PROGRAM ARGS` or `[LABEL=]URL`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use snake_env::Error;
use snake_env::input::{suggest, without_secrets};
use snake_train::BuiltIn;
use snake_train::config::{overlay, parse_assignment};
use toml::Table;

const MAX_LENGTH: usize = 4096;
const HEADER_EXTENSIONS: [&str; 4] = ["h", "hh", "hpp", "hxx"];
const PROGRAM_EXTENSIONS: [&str; 8] = ["py", "sh", "js", "jar", "exe", "c", "cc", "cpp"];

/// An agent as a user names it, such as `timid=heuristic:kill=false,noise=0.05`.
#[derive(Debug, Clone)]
pub struct AgentSpec {
    text: String,
    label: String,
    pub(super) source: Source,
    pub(super) options: Table,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Source {
    BuiltIn(&'static BuiltIn),
    /// A model file or a run folder.
    Model(PathBuf),
    /// A C++ header for the course's interface.
    Header(PathBuf),
    /// The command line of a program that speaks the line protocol.
    Program(String),
    /// The URL of a Battlesnake server.
    Server(String),
    /// The name of a Python callable, which only the roster of that program knows.
    Callable(String),
}

impl AgentSpec {
    /// The model at `path`, whatever that is called.
    pub(crate) fn of_model(path: &Path) -> Self {
        Self {
            text: path.display().to_string(),
            label: path.display().to_string(),
            source: Source::Model(path.into()),
            options: Table::new(),
        }
    }

    /// The C++ header at `path`, called `label`.
    pub(crate) fn of_header(label: &str, path: PathBuf) -> Self {
        // A label in the text could be misread, as one that starts with `cmd:` would be.
        let text = path.display().to_string();
        Self { text, label: label.into(), source: Source::Header(path), options: Table::new() }
    }

    /// Whether `path` is named like a C++ header.
    pub(crate) fn is_header_name(path: &Path) -> bool {
        has_extension(path, &HEADER_EXTENSIONS)
    }

    /// All that the user wrote, which reads back as the same agent.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same agent under another label.
    #[must_use]
    pub fn with_label(self, label: &str) -> Self {
        Self { label: label.replace(char::is_control, " "), ..self }
    }

    /// What results call it: its label, or else all that the user wrote.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Whether it is a C++ header, a `cmd:` program or a URL. If such a bot cannot be built, that is its
    /// author's failure, which a tournament scores as 0.
    pub fn is_outside(&self) -> bool {
        matches!(self.source, Source::Header(_) | Source::Program(_) | Source::Server(_))
    }
}

impl FromStr for AgentSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::Invalid(format!(
                "an agent's name is limited to {MAX_LENGTH} bytes"
            )));
        }
        // Labels, paths and options may all hold `=`, so the first reading that names an agent wins.
        let text = text.trim();
        let labelled = text
            .match_indices('=')
            .filter(|&(at, _)| at > 0)
            .map(|(at, _)| (&text[..at], &text[at + 1..]));
        let mut readings = [(text, text)].into_iter().chain(labelled);
        let (label, (source, assignments)) = readings
            .find_map(|(label, rest)| Some((label, split_source(rest)?)))
            .ok_or_else(|| unknown(text))?;
        if let Source::Model(path) = &source
            && has_extension(path, &PROGRAM_EXTENSIONS)
        {
            return Err(Error::file(
                path,
                "is neither a model nor a C++ header (.h); name a program by the command that \
                 runs it, such as \"cmd:python3 bot.py\" or cmd:./bot",
            ));
        }

        let mut options = Table::new();
        for assignment in assignments.split(',').filter(|assignment| !assignment.trim().is_empty())
        {
            overlay(&mut options, parse_assignment(assignment)?);
        }
        // Results are shared, and a URL may hold a secret.
        let label = if matches!(&source, Source::Server(url) if url == label) {
            without_secrets(label)
        } else {
            label.into()
        };
        // Control characters would let a label drive the terminal that prints it.
        Ok(Self { text: text.into(), label: label.replace(char::is_control, " "), source, options })
    }
}

/// The agent that `text` starts with, and its options.
fn split_source(text: &str) -> Option<(Source, &str)> {
    if let Some(command) = text.strip_prefix("cmd:") {
        return Some((Source::Program(command.into()), ""));
    }
    if let Some(name) = text.strip_prefix("callable:") {
        return Some((Source::Callable(name.into()), ""));
    }
    if text
        .split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
    {
        return Some((Source::Server(text.into()), ""));
    }
    // A path may hold `:`, and so may an option that names another agent.
    let splits = text.rmatch_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut readings = [(text, "")].into_iter().chain(splits);
    readings.find_map(|(name, options)| Some((source(name)?, options)))
}

fn source(name: &str) -> Option<Source> {
    let path = Path::new(name);
    let file = || match AgentSpec::is_header_name(path) && !path.is_dir() {
        true => Source::Header(path.into()),
        false => Source::Model(path.into()),
    };
    BuiltIn::named(name).map(Source::BuiltIn).or_else(|| path.exists().then(file))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

fn unknown(text: &str) -> Error {
    let name = text.split(':').next().and_then(|head| head.rsplit('=').next()).unwrap_or(text);
    if text.rsplit(':').next().is_some_and(|port| port.trim_end_matches('/').parse::<u16>().is_ok())
    {
        return Error::Invalid(format!(
            "there is no agent `{text}`; a server's URL starts with http:// or https://"
        ));
    }
    // A drive's letter ends in `:` too.
    let is_path = name.contains(['/', '\\', '.']) || name.len() == 1 && text.contains(':');
    Error::Invalid(match is_path {
        true => format!("there is no agent `{text}`: no such file or folder"),
        false => format!(
            "there is no agent `{name}`, and no file of that name; {}",
            suggest(name, BuiltIn::ALL.iter().map(|agent| agent.name))
        ),
    })
}
