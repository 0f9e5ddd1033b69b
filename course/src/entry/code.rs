//! A header's text as tokens. Macros are not expanded, and only `#if 0` is obeyed.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::names::{Global, globals};
use crate::header::sources::{COMMENT_OR_LITERAL, DISABLED, INCLUDE, pattern};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let directive = r"#(\\\n|[^\n])*";
    pattern(&format!(r"{directive}|{}|\w+|::|->|\S", COMMENT_OR_LITERAL.as_str()))
});
static MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#\s*(define|undef)\s+(\w+)"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([0-7]{1,3}|x[0-9a-fA-F]+|.)"));

/// A word, a literal or a mark of C++.
pub struct Token {
    pub text: String,
    pub line: usize,
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
    }

    /// The bytes that it stands for, if it is a string literal.
    pub fn string_bytes(&self) -> Option<usize> {
        let inside = self.text.trim_start_matches('R').strip_prefix('"')?.strip_suffix('"')?;
        Some(ESCAPE.replace_all(inside, " ").len())
    }
}

pub struct Code {
    /// All but the comments and directives.
    pub tokens: Vec<Token>,
    /// The tokens inside its `#define`s.
    pub macro_tokens: Vec<Token>,
    /// Whether it asks which compiler it is in, and so may hold code that the course never sees.
    pub asks_for_compiler: bool,
    /// The names of the files that it includes.
    pub includes: Vec<Token>,
    /// What it declares outside any function or struct, and the macros that it leaves defined.
    pub globals: Vec<Global>,
}

impl Code {
    pub fn of(text: &str) -> Self {
        let (mut tokens, mut includes, mut macros) = (Vec::new(), Vec::new(), Vec::<Global>::new());
        let (text, mut macro_tokens) = (without_dead_text(text), Vec::new());
        let (mut line, mut counted) = (1, 0);
        for found in TOKEN.find_iter(&text) {
            line += text[counted..found.start()].matches('\n').count();
            counted = found.start();
            let text = found.as_str();
            if !text.starts_with('#') {
                tokens.push(Token { text: text.into(), line });
            } else if let Some(include) = INCLUDE.captures(text) {
                includes.push(Token { text: include[2].trim().into(), line });
            } else if let Some(directive) = MACRO.captures(text) {
                let name = directive[2].to_owned();
                let inside = TOKEN.find_iter(&text[directive[0].len()..]);
                macro_tokens.extend(inside.map(|it| Token { text: it.as_str().into(), line }));
                match &directive[1] {
                    "define" => macros.push(Global { name, line, is_function: false }),
                    _ => macros.retain(|defined| defined.name != name),
                }
            }
        }
        macros.extend(globals(&tokens));
        macros.sort_by_key(|global| global.line);
        let asks_for_compiler =
            ["__GNUC__", "_MSC_VER", "_WIN32"].iter().any(|it| text.contains(it));
        Self { tokens, macro_tokens, asks_for_compiler, includes, globals: macros }
    }

    /// The tokens of `text`, those inside its directives too.
    pub fn with_directives(text: &str) -> Vec<Token> {
        let mut tokens = Self::of(&without_dead_text(text).replace('#', " ")).tokens;
        tokens.retain(|token| token.text != "\\");
        tokens
    }
}

/// Blanks the comments and what is disabled, and keeps the lines where they are.
fn without_dead_text(text: &str) -> String {
    let blank = |found: &Captures<'_>| format!(" {}", "\n".repeat(found[0].matches('\n').count()));
    let text = COMMENT_OR_LITERAL.replace_all(text, |found: &Captures<'_>| {
        if found[0].starts_with('/') { blank(found) } else { found[0].to_owned() }
    });
    DISABLED.replace_all(&text, blank).into_owned()
}
