//! A bot's files, made fit for today's compilers on any system. The originals are only read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs::GBK;
use regex::{Captures, Regex};
use snake_env::Error;
use snake_env::input::{decode_handed_in, decode_text, read_bytes};

use crate::outside::process::is_confining;

const MAX_BYTES: u64 = 8 << 20;
pub(super) const MAX_FILES: usize = 256;

pub(super) const OUR_FILES: [(&str, &str); 7] = [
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
pub(super) const UNITS: [&str; 2] = ["bot.cpp", "harness.cpp"];
/// Windows finds these in any letter case.
const C_HEADERS: [&str; 10] =
    ["assert", "ctype", "float", "limits", "malloc", "math", "stdio", "stdlib", "string", "time"];

pub(super) static COMMENT_OR_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)//(\\\n|[^\n])*|/\*.*?\*/|R"\(.*?\)"|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n]){1,4}'"#)
});
pub(super) static DISABLED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)#[ \t]*if[ \t]+0\b.*?#[ \t]*(else|elif|endif)"));
pub(super) static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"#[ \t]*include[ \t]*(["<])([^">\n]+)[">]"#));
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(machine_move_?[0-9]*)\s*\([^;{}]*\)\s*(noexcept|try)?\s*\{"));

/// The program that is built round a header.
#[derive(Clone, Copy)]
pub(in crate::outside) enum Harness<'a> {
    /// It asks only for moves.
    Play,
    /// It times the moves, and also asks the function `check`, if there is one.
    TestBuild { check: Option<&'a str>, sanitizes: bool },
}

impl Harness<'_> {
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

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// All that makes up the program of a header.
pub(super) struct Sources {
    /// The names and contents of what is compiled.
    pub files: Vec<(String, String)>,
    /// The header, and the files that it includes.
    pub originals: Vec<PathBuf>,
}

pub(super) fn gather(path: &Path, harness: Harness<'_>) -> Result<Sources, Error> {
    let mut sources = Sources { files: Vec::new(), originals: vec![path.to_owned()] };
    let (mut entries, mut done) = (BTreeSet::new(), 0);
    while let Some(file) = sources.originals.get(done).cloned() {
        if sources.originals.len() > MAX_FILES || sources.files.len() > 8 * MAX_FILES {
            return Err(Error::file(path, format!("includes more than {MAX_FILES} files")));
        }
        let text = read_source(&file)?;
        // The header's own entry wins over one in a file that it includes.
        if entries.is_empty() {
            entries = entry_points(&text);
        }
        let text = INCLUDE.replace_all(&text, |found: &Captures| sources.redirect(found, &file));
        // The compiler's messages then name the user's file.
        let shown = escape(file.to_string_lossy().bytes());
        sources.files.push((copy_name(done), format!("#line 1 \"{shown}\"\n{text}\n\n")));
        done += 1;
    }
    let entry = choose_entry(path, &entries)?;
    sources.files.extend(OUR_FILES.map(|(name, text)| (name.into(), text.into())));
    sources.files.extend(UNITS.map(String::from).into_iter().zip(harness.units(entry)));
    Ok(sources)
}

impl Sources {
    /// Points an `#include` in `file` at our own header, or at the copy of a user's file.
    fn redirect(&mut self, found: &Captures, file: &Path) -> String {
        let name = found[2].trim().replace('\\', "/");
        let lower = name.to_lowercase();
        let neighbour = || (&found[1] == "\"").then(|| find_beside(file, &name)).flatten();
        let target = match lower.rsplit('/').next().unwrap_or_default() {
            "snake.h" => "snake.h".into(),
            "windows.h" | "mmsystem.h" => "windows-shim.h".into(),
            "conio.h" => "conio-shim.h".into(),
            _ => match neighbour() {
                Some(path) if self.may_read(&path) => {
                    copy_name(index_of(path, &mut self.originals))
                }
                Some(_) => {
                    return "#error a header may include only files in its own folder".into();
                }
                None if C_HEADERS.contains(&lower.trim_end_matches(".h")) => lower,
                None => self.shield(&found[0]),
            },
        };
        format!("#include \"{target}\"")
    }

    /// We read these files for the compiler, so its confinement cannot keep them from it.
    fn may_read(&self, file: &Path) -> bool {
        let header = &self.originals[0];
        let folders = [Path::new(".").join(header), header.canonicalize().unwrap_or_default()];
        let mut folders = folders.iter().filter_map(|it| it.parent()?.canonicalize().ok());
        !is_confining()
            || file.canonicalize().is_ok_and(|real| folders.any(|it| real.starts_with(it)))
    }

    /// The name of a new file that includes a header of the system, out of reach of our macros.
    fn shield(&mut self, include: &str) -> String {
        let name = format!("system-{}.h", self.files.len());
        let text = include_str!("cpp/shield.h").replace("THE_INCLUDE", include);
        self.files.push((name.clone(), text));
        name
    }
}

fn copy_name(index: usize) -> String {
    format!("source-{index}.h")
}

/// Reads UTF-8, UTF-16 or GBK. In GBK a character's second byte may be that of a backslash, which
/// a compiler would take for an escape, or for joining the next line to a comment.
pub(super) fn read_source(path: &Path) -> Result<String, Error> {
    let bytes = read_bytes(path, MAX_BYTES)?;
    let (text, encoding) = decode_handed_in(&bytes);
    let text = decode_text(text.as_bytes()).map_err(|cause| Error::file(path, cause))?;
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

fn index_of(path: PathBuf, paths: &mut Vec<PathBuf>) -> usize {
    let real = path.canonicalize().ok();
    paths.iter().position(|known| known.canonicalize().ok() == real).unwrap_or_else(|| {
        paths.push(path);
        paths.len() - 1
    })
}

/// Looks up `name` from the folder of `file` as Windows would, in any letter case.
pub(super) fn find_beside(file: &Path, name: &str) -> Option<PathBuf> {
    let step = |folder: PathBuf, part: std::path::Component| {
        let exact = folder.join(part);
        if exact.exists() {
            return Some(exact);
        }
        let names =
            Path::new(".").join(&folder).read_dir().ok()?.flatten().map(|it| it.file_name());
        names.filter(|name| name.eq_ignore_ascii_case(part)).min().map(|name| folder.join(name))
    };
    Path::new(name).components().try_fold(file.parent()?.into(), step).filter(|path| path.is_file())
}

pub(super) fn entry_points(text: &str) -> BTreeSet<String> {
    let code = COMMENT_OR_LITERAL.replace_all(text, " ");
    let code = DISABLED.replace_all(&code, " ");
    DEFINITION.captures_iter(&code).map(|found| found[1].to_owned()).collect()
}

/// The only one; or else the one with the file's number; or else the one without a number.
pub(super) fn choose_entry<'a>(
    path: &Path,
    entries: &'a BTreeSet<String>,
) -> Result<&'a str, Error> {
    let number = |name: &str| name.replace(|it: char| !it.is_ascii_digit(), "").parse::<u64>().ok();
    let own_number = number(&path.file_stem().unwrap_or_default().to_string_lossy());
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
