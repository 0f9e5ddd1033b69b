//! The rules for handing in that show in an entry's text.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::code::Token;
use super::{Entry, Finding, number_of};
use crate::header::sources::OUR_FILES;

/// The bytes that Visual Studio allows in one pair of quotes, and in adjacent ones together.
const LONGEST_PIECE: usize = 16_380;
const LONGEST_STRING: usize = 65_535;

/// The macros without parameters that `<windows.h>` has, as far as our stand-ins know them.
static WINDOWS_MACROS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let files = OUR_FILES.iter().filter(|(name, _)| name.starts_with("windows-"));
    let lines = files.flat_map(|(_, text)| text.lines());
    lines.filter_map(|line| line.strip_prefix("#define ")?.split(' ').next()).collect()
});
/// How the words begin that only GCC and Clang know.
const GNU_WORDS: [&str; 8] =
    ["__builtin_", "__attribute", "__typeof", "__int128", "__float128", "__gcd", "__lg", "__gnu"];
/// The course's `snake.h` includes `<math.h>` without asking for its constants.
const GNU_NAMES: &str = "typeof M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI \
                         M_2_SQRTPI M_SQRT2 M_SQRT1_2";

impl Entry<'_> {
    /// Where its text breaks the rules for handing in. This needs no compiler.
    pub fn breaches(&self) -> Vec<Finding> {
        let mut found = self.naming_breaches();
        let mut has_course_header = false;
        for Token { text, line } in &self.code.includes {
            let message = if !text.eq_ignore_ascii_case("snake.h") {
                format!("it includes `{text}`, but an entry may include only \"snake.h\"")
            } else if std::mem::replace(&mut has_course_header, true) {
                "it includes \"snake.h\" again, which has no guard against that in the course"
                    .into()
            } else {
                continue;
            };
            found.push(Finding::problem(message).at(*line));
        }
        found.extend(reserved_words(self).chain(gnu_words(self)));
        found.extend(long_strings(&self.code.tokens));
        let source = &self.header.files[0];
        found.extend(source.is_bare_utf8.then(|| misread_as_gbk(&source.text)).flatten());
        found
    }

    /// Those of its [`Entry::breaches`] that concern the rule that names end in its number.
    pub fn naming_breaches(&self) -> Vec<Finding> {
        let Some(number) = &self.number else {
            return vec![Finding::problem(
                "it has no number; name it machineN.h and end every global name in N, your number",
            )];
        };
        let mut found = Vec::new();
        let file_name = format!("machine{number}.h");
        if !self.header.file_name.eq_ignore_ascii_case(&file_name) {
            found.push(Finding::problem(format!("the file must be named {file_name}")));
        }
        for function in ["machine_move", "check"].map(|name| format!("{name}{number}")) {
            if !self.code.globals.iter().any(|global| global.name == function) {
                found.push(Finding::problem(format!("it must define `{function}`")));
            }
        }
        let mut seen = BTreeSet::new();
        for global in self.code.globals.iter().filter(|global| seen.insert(&global.name)) {
            let (name, digits) = (&global.name, number_of(&global.name));
            let message = match name.strip_suffix(number) {
                _ if digits == number => continue,
                _ if name == "main" => "an entry may not define `main`".into(),
                Some(start) => format!(
                    "`{name}` could be a name of entry {digits} too; call it `{start}_{number}`"
                ),
                None => format!(
                    "`{name}` could be a classmate's name too, as it lacks the number; \
                     call it `{name}{}{number}`",
                    if digits.is_empty() { "" } else { "_" }
                ),
            };
            found.push(Finding::problem(message).at(global.line));
        }
        found
    }
}

/// The first use of each word that the contest's program has taken, or may lack.
pub fn reserved_words(entry: &Entry<'_>) -> impl Iterator<Item = Finding> {
    let mut seen = BTreeSet::new();
    entry.code.tokens.windows(3).filter_map(move |window| {
        let [before, word, after] = window else { return None };
        let is_member = matches!(&*before.text, "." | "->" | "::");
        let is_declared =
            before.is_word() && !matches!(&*before.text, "return" | "else" | "case" | "do");
        let finding = match word.text.as_str() {
            name @ ("min" | "max") if after.text == "(" && (is_member || is_declared) => {
                Finding::problem(format!(
                    "`{name}(a, b)` is a macro of <windows.h>, so no function may have that name; \
                     call plain `{name}`, or name yours otherwise"
                ))
            }
            name if WINDOWS_MACROS.contains(name)
                && matches!(&*after.text, "=" | ";" | "," | "[" | "(" | ")" | "{")
                && (is_member || is_declared) =>
            {
                Finding::problem(format!(
                    "`{name}` is a macro of <windows.h>, so nothing may have that name; \
                     choose another"
                ))
            }
            "retr" if !matches!(&*after.text, "(" | ";") && !is_member && !is_declared => {
                Finding::problem("`retr()` is a function that ends the program; write `return`")
            }
            "stage" if is_member && before.text != "::" => Finding::warning(
                "the framework's first version has no `stage` in GamePanel, and would not compile \
                 a use of it; look for obstacles in `panel`",
            ),
            "wallnum" if is_member => Finding::warning(
                "in the framework's first version `wallnum` is 20 before any obstacle is dealt; \
                 read obstacles from `panel`",
            ),
            _ => return None,
        };
        seen.insert(&word.text).then(|| finding.at(word.line))
    })
}

fn gnu_words(entry: &Entry<'_>) -> impl Iterator<Item = Finding> {
    let (code, mut seen) = (&entry.code, BTreeSet::new());
    let is_own = |word: &str| code.globals.iter().any(|global| global.name == word);
    let is_gnu = move |word: &str| {
        let is_listed = GNU_NAMES.split_whitespace().any(|it| it == word) && !is_own(word);
        is_listed || GNU_WORDS.iter().any(|it| word.starts_with(it))
    };
    let tokens = code.tokens.iter().chain(&code.macro_tokens);
    tokens.filter(move |token| is_gnu(&token.text) && seen.insert(&token.text)).map(|token| {
        let message =
            format!("Visual Studio has no `{}`; write it in plain C++, or as a number", token.text);
        Finding { is_problem: !code.asks_for_compiler, ..Finding::problem(message).at(token.line) }
    })
}

fn long_strings(tokens: &[Token]) -> impl Iterator<Item = Finding> {
    let adjacent = |one: &Token, next: &Token| one.text.ends_with('"') && next.text.ends_with('"');
    tokens.chunk_by(adjacent).filter_map(|pieces| {
        let sizes = || pieces.iter().filter_map(Token::string_bytes);
        (sizes().max()? > LONGEST_PIECE || sizes().sum::<usize>() >= LONGEST_STRING).then(|| {
            let message = "this string is too long for Visual Studio, which takes 16 KB in \
                           one pair of quotes and 64 KB in all; split it into an array";
            Finding::problem(message).at(pieces[0].line)
        })
    })
}

/// Visual Studio on Chinese Windows takes UTF-8 without a byte order mark for GBK, in which a byte
/// above 128 pairs with the next. It may so swallow what ends a comment or a string.
fn misread_as_gbk(text: &str) -> Option<Finding> {
    // The byte 128 stands alone in Microsoft's table, but other readers pair it too.
    let is_misread = |line: &str, last_single: u8| {
        let mut rest = line.as_bytes();
        while let [first, tail @ ..] = rest {
            rest = match tail {
                _ if *first <= last_single => tail,
                [] => return line.contains("//"),
                [b'"', ..] | [b'*', b'/', ..] => return true,
                [_, after @ ..] => after,
            };
        }
        false
    };
    let message = "Visual Studio on Chinese Windows reads this file as GBK, and then misses the end of \
                   this comment or string; save it as UTF-8 with a byte order mark (BOM)";
    Some(
        Finding::problem(message).at(1 + text
            .lines()
            .position(|line| is_misread(line, 127) || is_misread(line, 128))?),
    )
}
