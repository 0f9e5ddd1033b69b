//! The small JSON files of runs and sweeps.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use snake_env::Error as InputError;
use snake_env::input::{check_range, read_text};

use crate::{Error, write_atomically};

/// The content of the file, if there is one. Its `format` must not be later than `newest`.
pub fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<T>, InputError> {
    let damaged =
        |cause| InputError::file(path, format!("is damaged ({cause}); restore or delete it"));
    let read = || {
        let json: Value = serde_json::from_str(&read_text(path, 16 << 20)?).map_err(damaged)?;
        let format = json["format"].as_u64().unwrap_or(1);
        check_range("format", format, 1..=newest.into())
            .map_err(|why| InputError::file(path, why))?;
        serde_json::from_value(json).map_err(damaged)
    };
    path.exists().then(read).transpose()
}

/// Replaces the file in one step.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_string_pretty(value).expect("it is plain data") + "\n";
    write_atomically(path, |file| std::io::Write::write_all(file, text.as_bytes()))
}
