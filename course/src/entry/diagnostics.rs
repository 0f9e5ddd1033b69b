//! What the messages of GCC, Clang and their sanitizer mean for an entry.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Finding;
use crate::header::compiler::Run;
use crate::header::sources::pattern;

static DIAGNOSTIC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(.+?):([0-9]+):[0-9]+: (warning|error|note): (.*)$"));
static CRASH: LazyLock<Regex> = LazyLock::new(|| pattern(r"ERROR: AddressSanitizer: ([\w-]+)"));
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *#[0-9]+ (.*?):([0-9]+)(:[0-9]+)?$"));

/// Words of the warnings about code that Visual Studio 2017 refuses.
const REFUSED: [&str; 12] = [
    "[-fpermissive]",
    "only available with",
    "C++17 extension",
    "C++20 extension",
    "braced-groups",
    "statement expression",
    "range expressions",
    "case range",
    "middle term",
    "compound-literals",
    "designated initializers",
    "zero-size array",
];
/// Words of those among them about what it allows, in a 32-bit program.
const ALLOWED: [&str; 6] = [
    "loses precision",
    "extra qualification",
    "jump to label",
    "depend on a template parameter",
    "taking address of",
    "does not declare anything",
];

/// The line and the text of each message about the `header`, and whether it is an error. GCC places
/// one inside a macro, and then notes where that was used.
fn diagnostics(header: &str, message: &str) -> Vec<(usize, String, bool)> {
    let (mut found, mut unplaced) = (Vec::new(), None);
    for parts in DIAGNOSTIC.captures_iter(message) {
        let (_, [file, line, kind, said]) = parts.extract();
        let place = match kind {
            "note" if said.starts_with("in expansion of macro") => format!("{said}, "),
            "note" => continue,
            _ => {
                unplaced = Some((said, kind == "error"));
                String::new()
            }
        };
        if let Some((text, is_error)) = unplaced.take_if(|_| file == header) {
            found.push((line.parse().unwrap_or(1), place + text, is_error));
        }
    }
    found
}

/// What a strict `run` of the compiler found in the `header`.
pub fn findings(header: &Path, run: &Run) -> Vec<Finding> {
    let (header, mut found) = (header.to_string_lossy(), Vec::<Finding>::new());
    let mut is_explained = run.has_passed;
    for (line, text, is_error) in diagnostics(&header, &run.message) {
        let (line, text) = (Some(line), text.as_str());
        let has = |words: &[&str]| words.iter().any(|it| text.contains(it));
        let finding = if has(&["[-Wvla"]) {
            Finding::problem(
                "an array's size is not a constant, which Visual Studio refuses; \
                 give it a fixed size",
            )
        } else if has(&["[-Wframe-larger-than"]) {
            Finding::problem(
                "this function's locals do not fit the stack of 1 MiB; \
                 make its large arrays `static`",
            )
        } else if is_error || has(&REFUSED) && !has(&ALLOWED) {
            let cause = text.rsplit_once(" [-").map_or(text, |(cause, _)| cause);
            Finding::problem(format!("this does not compile in the course's project: {cause}"))
        } else if has(&["no return statement", "does not return a value ["]) {
            Finding::problem("this function has no `return`, which Visual Studio refuses; add one")
        } else if has(&["[-Wreturn-type"]) {
            Finding::warning(
                "this function can end without a `return`, which may crash it; add one",
            )
        } else {
            continue;
        };
        is_explained |= is_error;
        // One mistake often brings several errors.
        if !(is_error && found.iter().any(|it| it.line == line && it.is_problem)) {
            found.push(Finding { line, ..finding });
        }
    }
    if !is_explained {
        found.push(Finding::problem(format!(
            "it does not compile beside the course's snake.h and <windows.h>:\n{}",
            run.excerpt()
        )));
    }
    found
}

/// The innermost line of the `header` in the sanitizer's report.
pub fn crash_site(header: &Path, printed: &str) -> Option<Finding> {
    let crash = CRASH.captures(printed)?;
    let name = header.file_name()?.to_string_lossy();
    let mut frames = FRAME.captures_iter(&printed[crash.get_match().end()..]);
    let line = frames.find(|frame| frame[1].ends_with(&*name))?[2].parse().ok()?;
    let deed = match &crash[1] {
        "SEGV" => "follows a bad pointer or index",
        "FPE" => "divides by zero",
        "ABRT" => "aborts",
        "stack-overflow" => "runs out of stack",
        kind if kind.contains("-buffer-") => "goes outside an array",
        kind => &format!("fails with {kind}"),
    };
    Some(Finding::problem(format!("this line {deed}, by the compiler's sanitizer")).at(line))
}
