//! A bot's files, made fit for today's compilers on any system. The originals are only read.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use encoding_rs::GBK;
use regex::{Captures, Regex};
use snake_env::Error;
use snake_env::input::{decode_handed_in, decode_text};

use super::includes::name_of;
use super::{Header, Source};

const MAX_INCLUDES: usize = 2048;

pub(crate) const OUR_FILES: [(&str, &str); 7] = [
    ("snake.h", include_str!("cpp/snake.h")),
    ("visual-studio.h", include_str!("cpp/visual-studio.h")),
    ("windows-macros.h", include_str!("cpp/windows-macros.h")),
    ("windows-shim.h", include_str!("cpp/windows-shim.h")),
    ("conio-shim.h", include_str!("cpp/conio-shim.h")),
    ("interface.h", include_str!("cpp/interface.h")),
    ("channel.h", include_str!("cpp/channel.h")),
];
const BOT: &str = include_str!("cpp/bot.cpp");
/// The files that are handed to the compiler.
pub(crate) const UNITS: [&str; 2] = ["bot.cpp", "harness.cpp"];
/// Windows finds these in any letter case.
const C_HEADERS: [&str; 10] =
    ["assert", "ctype", "float", "limits", "malloc", "math", "stdio", "stdlib", "string", "time"];

pub(crate) static COMMENT_OR_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)//(\\\n|[^\n])*|/\*.*?\*/|R"\(.*?\)"|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n]){1,4}'"#)
});
pub(crate) static DISABLED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)#[ \t]*if[ \t]+0\b.*?#[ \t]*(else|elif|endif)"));
pub(crate) static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"#[ \t]*include[ \t]*(["<])([^">\n]+)[">]"#));
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(machine_move_?[0-9]*)\s*\([^;{}]*\)\s*(noexcept|try)?\s*\{"));

/// The program that is built round a header.
#[derive(Clone, Copy)]
pub(crate) enum Harness<'a> {
    /// It asks only for moves.
    Play,
    /// It times the moves, and also asks the function `check`, if there is one.
    TestBuild { check: Option<&'a str>, sanitizes: bool },
}

impl Harness<'_> {
    /// A game has room for the huge arrays that headers put on the stack. A test has the course's
    /// stack, unless a sanitizer makes every frame larger.
    pub(crate) fn stack_mib(self) -> u32 {
        match self {
            Self::Play => 256,
            Self::TestBuild { sanitizes: true, .. } => 8,
            Self::TestBuild { .. } => 1,
        }
    }

    /// The texts of [`UNITS`], for a header whose move function is `entry`.
    fn units(self, entry: &str) -> [String; 2] {
        let bot = BOT.replace("ENTRY_POINT", entry);
        let Self::TestBuild { check, .. } = self else {
            return [bot, include_str!("cpp/harness.cpp").into()];
        };
        let check = check.unwrap_or("snake_arena_no_check");
        let check = include_str!("cpp/check.cpp").replace("CHECK_POINT", check);
        [bot + &check, include_str!("cpp/test-build.cpp").into()]
    }
}

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The names and contents of all that is compiled for `header`.
pub(crate) fn gather(
    header: &Header,
    harness: Harness<'_>,
) -> Result<Vec<(String, String)>, Error> {
    let (mut files, mut entries) = (Vec::new(), BTreeSet::new());
    for (index, source) in header.files.iter().enumerate() {
        // The header's own entry wins over one in a file that it includes.
        if entries.is_empty() {
            entries = entry_points(&source.text);
        }
        let text =
            INCLUDE.replace_all(&source.text, |it: &Captures| redirect(it, source, &mut files));
        if files.len() > MAX_INCLUDES {
            return Err(Error::file(header.path(), format!("has over {MAX_INCLUDES} includes")));
        }
        // The compiler's messages then name the user's file.
        let shown = escape(source.shown.bytes());
        files.push((copy_name(index), format!("#line 1 \"{shown}\"\n{text}\n\n")));
    }
    let entry = choose_entry(header, &entries)?;
    files.extend(OUR_FILES.map(|(name, text)| (name.into(), text.into())));
    files.extend(UNITS.map(String::from).into_iter().zip(harness.units(entry)));
    Ok(files)
}

/// Our own header that takes the place of the one called `name`.
pub(super) fn stand_in(name: &str) -> Option<&'static str> {
    match name.to_lowercase().rsplit('/').next()? {
        "snake.h" => Some("snake.h"),
        "windows.h" | "mmsystem.h" => Some("windows-shim.h"),
        "conio.h" => Some("conio-shim.h"),
        _ => None,
    }
}

/// Points an `#include` in `source` at our own header, at the copy of a user's file, or at a new
/// one of `files` that keeps a header of the system out of reach of our macros.
fn redirect(found: &Captures, source: &Source, files: &mut Vec<(String, String)>) -> String {
    let name = name_of(found);
    let lower = name.to_lowercase();
    let target = match (stand_in(&name), source.includes.get(&name).filter(|_| &found[1] == "\"")) {
        (Some(ours), _) => ours.into(),
        (_, Some(&Some(index))) => copy_name(index),
        (_, Some(None)) => {
            return "#error a header may include only files in its own folder".into();
        }
        _ if C_HEADERS.contains(&lower.trim_end_matches(".h")) => lower,
        _ => {
            let shield = format!("system-{}.h", files.len());
            files.push((
                shield.clone(),
                include_str!("cpp/shield.h").replace("THE_INCLUDE", &found[0]),
            ));
            shield
        }
    };
    format!("#include \"{target}\"")
}

fn copy_name(index: usize) -> String {
    format!("source-{index}.h")
}

/// Reads UTF-8, UTF-16 or GBK. In GBK a character's second byte may be that of a backslash, which
/// a compiler would take for an escape, or for joining the next line to a comment.
pub(crate) fn decode_source(bytes: &[u8]) -> Result<String, Error> {
    let (text, encoding) = decode_handed_in(bytes);
    let text = decode_text(text.as_bytes())?;
    // Old editors end a file with Ctrl-Z.
    let text = text.trim_end().trim_end_matches('\x1a');
    Ok(if encoding == GBK { keep_literals_in_gbk(text) } else { text.into() })
}

/// Strings keep their bytes, and so their lengths.
fn keep_literals_in_gbk(text: &str) -> String {
    let restore = |character: char| match character.is_ascii() {
        true => character.to_string(),
        false => escape(GBK.encode(&character.to_string()).0.iter().copied()),
    };
    let replace = |found: &Captures| {
        let before = &text[..found.get_match().start()];
        let is_file_name = before.trim_end().ends_with("include");
        match found[0].starts_with(['"', '\'']) && !is_file_name {
            true => found[0].chars().map(restore).collect(),
            false => found[0].to_owned(),
        }
    };
    COMMENT_OR_LITERAL.replace_all(text, replace).into_owned()
}

fn escape(bytes: impl Iterator<Item = u8>) -> String {
    bytes.map(|byte| format!("\\{byte:03o}")).collect()
}

pub(crate) fn entry_points(text: &str) -> BTreeSet<String> {
    let code = COMMENT_OR_LITERAL.replace_all(text, " ");
    let code = DISABLED.replace_all(&code, " ");
    DEFINITION.captures_iter(&code).map(|found| found[1].to_owned()).collect()
}

/// The student's number in the name of a file or a function: the digits after `machine`, or else
/// the first ones. A platform may have added others.
pub(crate) fn digits_in(name: &str) -> Option<&str> {
    let start = name.to_ascii_lowercase().find("machine").unwrap_or(0);
    let first = |text| str::split(text, |it: char| !it.is_ascii_digit()).find(|it| !it.is_empty());
    first(&name[start..]).or_else(|| first(name))
}

/// The only one; or else the one with the file's number; or else the one without a number.
pub(crate) fn choose_entry<'a>(
    header: &Header,
    entries: &'a BTreeSet<String>,
) -> Result<&'a str, Error> {
    let number = |name: &str| digits_in(name)?.parse::<u64>().ok();
    let (path, own_number) = (header.path(), number(&header.file_name));
    let with_number = |wanted| entries.iter().find(|entry| number(entry) == wanted);
    let only = entries.first().filter(|_| entries.len() == 1);
    let chosen = only.or_else(|| with_number(own_number)).or_else(|| with_number(None));
    chosen.map(String::as_str).ok_or_else(|| match entries.is_empty() {
        true => Error::file(path, "defines no `machine_move`, with or without a number"),
        false => Error::file(
            path,
            format!(
                "defines {}; put the number of the one that plays in the file's name",
                Vec::from_iter(entries.iter().map(String::as_str)).join(" and ")
            ),
        ),
    })
}
