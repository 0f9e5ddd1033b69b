//! Settings come in layers of TOML: a preset, a file over it, and `KEY=VALUE` over both.

use std::path::Path;

use snake_env::Error;
use snake_env::input::{parse_count, read_text};
use toml::{Table, Value};
use toml_parser::Source;
use toml_parser::lexer::{Token, TokenKind};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_KEY_DEPTH: usize = 8;
/// Text pasted from a page or a word processor may hold these. They look right, and are not.
const LOOK_ALIKES: &str = "\u{a0}\u{200b}“”‘’＝";

/// Reads a TOML file of at most 1 MiB, as [`parse_table`] does. One without a key is refused.
pub fn read_table(path: &Path) -> Result<Table, Error> {
    match parse_table(&read_text(path, MAX_FILE_BYTES)?) {
        Ok(table) if table.is_empty() => {
            Err(Error::file(path, "is empty; it needs at least one key, such as base = \"duel\""))
        }
        parsed => parsed.map_err(|error| Error::file(path, error)),
    }
}

/// Parses TOML. Keys may be in any letter case and with `-` for `_`, `5M` or `20k` is a number, and
/// `50%` needs no quotes.
pub fn parse_table(text: &str) -> Result<Table, Error> {
    let strict = with_plain_counts(text);
    let table = strict.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| strict.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count();
        let content: String =
            text.lines().nth(line).unwrap_or_default().trim().chars().take(80).collect();
        let cause = match look_alike(text, line) {
            Some(sign) => format!("retype its `{sign}` (U+{:04X}) in plain ASCII", sign as u32),
            None => error.message().to_owned(),
        };
        Error::line(line + 1, format!("`{content}` is not valid TOML: {cause}"))
    })?;
    with_plain_keys(table)
}

/// The pieces of `text`, each with whether it is a bare word: no string, comment or punctuation.
fn pieces(text: &str) -> Vec<(&str, bool)> {
    let is_bare = |token: &Token| matches!(token.kind(), TokenKind::Atom | TokenKind::Dot);
    let tokens: Vec<Token> = Source::new(text).lex().collect();
    let words = tokens.chunk_by(|a, b| is_bare(a) && is_bare(b));
    let span = |word: &[Token]| word[0].span().start()..word[word.len() - 1].span().end();
    words.map(|word| (&text[span(word)], is_bare(&word[0]))).collect()
}

/// Writes out the counts that TOML does not know, such as `1.5M` and `50%`.
fn with_plain_counts(text: &str) -> String {
    let plain = |(piece, is_bare): (&str, bool)| {
        if is_bare && piece.ends_with('%') {
            return Value::from(piece).to_string();
        }
        let has_unit = is_bare && piece.ends_with(['k', 'K', 'm', 'M']);
        let count = has_unit.then(|| parse_count(piece)).flatten();
        count.map_or_else(|| piece.to_owned(), |count| count.to_string())
    };
    pieces(text).into_iter().map(plain).collect()
}

/// The first look-alike sign on `line`, counted from 0, that is outside strings and comments.
fn look_alike(text: &str, line: usize) -> Option<char> {
    let mut reached = 0;
    pieces(text).into_iter().find_map(|(piece, is_bare)| {
        reached += piece.matches('\n').count();
        piece.chars().find(|&sign| is_bare && reached == line && LOOK_ALIKES.contains(sign))
    })
}

/// Turns `dqn.batch=64` into a table. A value that is not TOML is text, and needs no quotes.
pub fn parse_assignment(assignment: &str) -> Result<Table, Error> {
    let Some((key, text)) = assignment.split_once('=').filter(|(key, _)| !key.trim().is_empty())
    else {
        return Err(Error::Invalid(format!("`{assignment}` is not KEY=VALUE")));
    };
    let text = text.trim();
    // A lone `5M` stays text, since it may name a run's folder; a setting that counts reads it.
    let strict = if text.starts_with(['[', '{']) { with_plain_counts(text) } else { text.into() };
    nest(key, strict.parse().unwrap_or_else(|_| Value::from(text)))
}

/// The table that holds `value` at the dotted `key`.
pub fn nest(key: &str, value: Value) -> Result<Table, Error> {
    let mut names = key.rsplit('.');
    if names.clone().count() > MAX_KEY_DEPTH {
        return Err(Error::setting(key, "is not a setting"));
    }
    let entry = |name: &str, value| Table::from_iter([(name.to_owned(), value)]);
    let innermost = entry(names.next().unwrap_or_default(), value);
    with_plain_keys(names.fold(innermost, |inner, name| entry(name, Value::Table(inner))))
}

/// The values of `table` by dotted key, whether they were written as `a.b` or as `"a.b"`.
pub fn leaves(table: Table) -> Vec<(String, Value)> {
    let flatten = |(key, value): (String, Value)| match value {
        Value::Table(inner) => {
            leaves(inner).into_iter().map(|(name, leaf)| (format!("{key}.{name}"), leaf)).collect()
        }
        leaf => vec![(key, leaf)],
    };
    table.into_iter().flat_map(flatten).collect()
}

/// Lays `layer` over `base`. Tables are merged key by key; anything else is replaced.
pub fn overlay(base: &mut Table, layer: Table) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(layer)) => overlay(inner, layer),
            (_, value) => _ = base.insert(key, value),
        }
    }
}

fn with_plain_keys(table: Table) -> Result<Table, Error> {
    fn plain(value: Value) -> Result<Value, Error> {
        Ok(match value {
            Value::Table(table) => Value::Table(with_plain_keys(table)?),
            Value::Array(items) => {
                Value::Array(items.into_iter().map(plain).collect::<Result<_, _>>()?)
            }
            other => other,
        })
    }
    let mut result = Table::new();
    for (key, value) in table {
        if result.insert(key.trim().to_lowercase().replace('-', "_"), plain(value)?).is_some() {
            return Err(Error::setting(key, "is given twice, in two spellings; remove one"));
        }
    }
    Ok(result)
}
