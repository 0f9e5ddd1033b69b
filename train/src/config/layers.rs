//! Settings come in layers of TOML: a preset, a file over it, and `KEY=VALUE` over both.

use std::path::Path;

use snake_env::Error;
use snake_env::input::read_text;
use toml::{Table, Value};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_KEY_DEPTH: usize = 8;

/// Reads a TOML file of at most 1 MiB, as [`parse_table`] does.
pub fn read_table(path: &Path) -> Result<Table, Error> {
    parse_table(&read_text(path, MAX_FILE_BYTES)?).map_err(|error| Error::file(path, error))
}

/// Parses TOML. Keys may be in any letter case, and with `-` for `_`.
pub fn parse_table(text: &str) -> Result<Table, Error> {
    let table = text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count();
        let content: String =
            text.lines().nth(line).unwrap_or_default().trim().chars().take(80).collect();
        // Text pasted from a page or a word processor looks right, and is not.
        let cause = match content.chars().find(|sign| "\u{a0}\u{200b}“”‘’＝".contains(*sign))
        {
            Some(sign) => format!("retype its `{sign}` (U+{:04X}) in plain ASCII", sign as u32),
            None => error.message().to_owned(),
        };
        Error::line(line + 1, format!("`{content}` is not valid TOML: {cause}"))
    })?;
    with_plain_keys(table)
}

/// Turns `dqn.batch=64` into a table. A value that is not TOML is text, and needs no quotes.
pub fn parse_assignment(assignment: &str) -> Result<Table, Error> {
    let Some((key, text)) = assignment.split_once('=').filter(|(key, _)| !key.trim().is_empty())
    else {
        return Err(Error::Invalid(format!("`{assignment}` is not KEY=VALUE")));
    };
    nest(key, text.trim().parse().unwrap_or_else(|_| Value::from(text.trim())))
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
