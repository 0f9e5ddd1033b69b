//! A word, a literal or a mark of C++.

use std::sync::LazyLock;

use regex::Regex;

use super::super::sources::pattern;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([0-7]{1,3}|x[0-9a-fA-F]+|.)"));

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
