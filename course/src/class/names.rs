//! The names in a class: their encodings, and the shapes that platforms give them.

use std::str::FromStr;
use std::sync::LazyLock;

use encoding_rs::{Encoding, GBK};
use jiff::civil::DateTime;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use regex::Regex;
use snake_env::Error;

use crate::header::sources::pattern;

/// Each platform, and the name of what it hands out. The `file` is the student's own name for it.
static PLATFORMS: LazyLock<[(&str, Regex); 4]> = LazyLock::new(|| {
    [
        ("moodle", r"^(?<name>.*)_(?<id>\d+)_assignsubmission_[a-z]+_?(?<file>.*)$"),
        ("blackboard", r"^(?<id>[^_]*_(?<name>.+))_attempt_(?<time>\d{4}(-\d\d){5})_?(?<file>.*)$"),
        ("brightspace", r"^(?<id>\d+)-\d+ - (?<name>.+?) ?- (?<time>[^-]*\d{4},? \d{3,4}( [AP]M)?)( - )?(?<file>.*)$"),
        ("canvas", r"^(?<name>[\pL--\p{Lu}]+)(?i:_late)?_(?<id>[1-9]\d{2,})_((?<order>[1-9]\d{2,})_(?<file>.+)|(text|link)\.html)$"),
    ]
    .map(|(platform, shape)| (platform, pattern(shape)))
});
/// What Canvas adds to the name of a file that is handed in again.
static REPEAT: LazyLock<Regex> = LazyLock::new(|| pattern(r"-\d\d?(\.\w+)$"));
const TIMES: [&str; 5] =
    ["%Y-%m-%d-%H-%M-%S", "%b %d %Y %I%M %p", "%d %b %Y %I%M %p", "%d %b %Y %H%M", "%b %d %Y %H%M"];

/// How a name is read that is not UTF-8.
#[derive(Debug, Clone, Copy)]
pub enum NameEncoding {
    /// One that browsers know, such as GBK.
    Standard(&'static Encoding),
    /// A code page of DOS, such as 437, which Western Windows gives to the names in an archive.
    CodePage(u16),
}

impl Default for NameEncoding {
    fn default() -> Self {
        Self::Standard(GBK)
    }
}

impl FromStr for NameEncoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        let page = label.to_lowercase().trim_start_matches("cp").parse().ok();
        let page = page.filter(|page| DECODING_TABLE_CP_MAP.contains_key(page)).map(Self::CodePage);
        page.or(Encoding::for_label(label.as_bytes()).map(Self::Standard)).ok_or_else(|| {
            Error::setting(
                "encoding",
                format!("is `{label}`; name one such as gbk, cp437, cp850 or shift_jis"),
            )
        })
    }
}

impl NameEncoding {
    /// What cannot be read is written as `%` and its bytes, so that two names never become one.
    pub(super) fn decode(self, raw: &[u8]) -> Name {
        let (text, read_as) = match (str::from_utf8(raw), self) {
            (Ok(text), _) => (Some(text.into()), None),
            (_, Self::Standard(it)) => (
                it.decode_without_bom_handling_and_without_replacement(raw).map(Into::into),
                Some(it.name().into()),
            ),
            (_, Self::CodePage(page)) => (
                DECODING_TABLE_CP_MAP[&page].decode_string_checked(raw),
                Some(format!("code page {page}")),
            ),
        };
        match text.filter(|text: &String| !text.contains(char::is_control)) {
            Some(text) => Name { text, read_as },
            None => {
                let show = |&byte: &u8| {
                    if (32..127).contains(&byte) {
                        char::from(byte).into()
                    } else {
                        format!("%{byte:02X}")
                    }
                };
                Name { text: raw.iter().map(show).collect(), read_as: Some("bytes".into()) }
            }
        }
    }

    /// A path of an archive, without `..`. The byte of a backslash may be half of a letter.
    pub(super) fn decode_path(self, raw: &[u8]) -> Vec<Name> {
        let mut path = Vec::new();
        for Name { text, read_as } in raw.split(|&byte| byte == b'/').map(|part| self.decode(part))
        {
            let parts = text.split('\\').filter(|part| !matches!(*part, "" | "." | ".."));
            let read_as =
                |part: &str| read_as.clone().filter(|_| !part.is_ascii() || part.contains('%'));
            path.extend(parts.map(|part| Name { text: part.into(), read_as: read_as(part) }));
        }
        path
    }
}

/// The name of a file or a folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub text: String,
    /// Its encoding, unless that is UTF-8.
    pub read_as: Option<String>,
}

/// What a platform says of a hand-in.
pub struct Stamp {
    pub id: String,
    pub name: String,
    /// When the attempt was made.
    pub attempt: Option<DateTime>,
    /// It rises with each file that is handed in.
    pub order: Option<u64>,
    file: String,
}

impl Name {
    pub fn stamp(&self) -> Option<Stamp> {
        let (platform, found) =
            PLATFORMS.iter().find_map(|(it, shape)| Some((it, shape.captures(&self.text)?)))?;
        let part = |name| found.name(name).map_or("", |it| it.as_str());
        // Brightspace writes ten past nine as 910, and a month in full or not.
        let word = |it: &str| {
            if it.starts_with(char::is_numeric) && it.len() == 3 {
                format!("0{it}")
            } else if it.is_ascii() && it.starts_with(char::is_alphabetic) {
                it.chars().take(3).collect()
            } else {
                it.into()
            }
        };
        let time = Vec::from_iter(part("time").replace(',', "").split(' ').map(word)).join(" ");
        Some(Stamp {
            id: format!("{platform}-{}", part("id")),
            name: part("name").into(),
            attempt: TIMES.iter().find_map(|format| DateTime::strptime(format, &time).ok()),
            order: part("order").parse().ok(),
            file: if *platform == "canvas" {
                REPEAT.replace(part("file"), "$1").into()
            } else {
                part("file").into()
            },
        })
    }

    /// The name that its student gave it.
    pub fn own(&self) -> String {
        without_prefix(&self.text)
    }

    /// Without the extension of an archive.
    pub fn as_folder(&self) -> &str {
        let is_archive = self.ends_in("zip") || self.ends_in(super::files::OTHER_ARCHIVES);
        let stem = self.text.rsplit_once('.').filter(|_| is_archive);
        stem.map_or(&self.text, |(stem, _)| stem.trim_end_matches(".tar"))
    }

    pub fn ends_in(&self, extensions: &str) -> bool {
        let own = self.text.rsplit_once('.').map_or("", |(_, end)| end);
        extensions.split_whitespace().any(|one| own.eq_ignore_ascii_case(one))
    }

    /// Hidden files, and what macOS adds to an archive.
    pub fn is_hidden(&self) -> bool {
        let is_dotted = self.text.starts_with('.') && !self.text.starts_with(". ");
        is_dotted || self.text == "__MACOSX"
    }
}

pub(crate) fn without_prefix(name: &str) -> String {
    let stamp = Name { text: name.into(), read_as: None }.stamp();
    stamp.map(|it| it.file).filter(|file| !file.is_empty()).unwrap_or(name.into())
}
