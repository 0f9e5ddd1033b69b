//! Python values as Rust values, with errors that name the argument.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyMapping};
use snake_arena::env::input::check_range;
use snake_arena::env::{Direction, Error, GameKind};
use toml::{Table, Value};

use crate::error::{Exception, Result};

/// Settings lie only a few tables deep, so a dictionary that holds itself ends here.
const MAX_DEPTH: usize = 4;

/// A `TypeError` that says what `key` must be.
pub fn wrong_type(key: &str, value: &Bound<'_, PyAny>, wanted: &str) -> Exception {
    PyTypeError::new_err(format!("`{key}` is {value:?}, but must be {wanted}")).into()
}

/// An integer of Python's or numpy's within `range`.
pub fn whole(key: &str, value: &Bound<'_, PyAny>, range: RangeInclusive<u64>) -> Result<u64> {
    if let Some(number) = value.extract().ok().filter(|number| range.contains(number)) {
        return Ok(number);
    }
    let wanted = format!("a whole number from {} to {}", range.start(), range.end());
    Err(match value.call_method0("__index__") {
        Ok(_) => Error::setting(key, format!("is {value}, but must be {wanted}")).into(),
        Err(_) => wrong_type(key, value, &wanted),
    })
}

pub fn seed(value: &Bound<'_, PyAny>) -> Result<u64> {
    whole("seed", value, 0..=u64::MAX)
}

/// The argument `key`, which is an action or a direction.
pub fn action(key: &str, value: &Bound<'_, PyAny>, game: GameKind) -> Result<Direction> {
    Ok(Direction::ALL[whole(key, value, 0..=game.actions() as u64 - 1)? as usize])
}

/// One action for each of `count` games, from an array or a list of integers.
pub fn actions(value: &Bound<'_, PyAny>, count: usize, game: GameKind) -> Result<Vec<Direction>> {
    // PyO3 takes big-endian numbers for native ones. A native format is a single letter.
    let native = PyBuffer::get(value).ok().filter(|buffer| buffer.format().count_bytes() == 1);
    let buffer = native.map_or_else(|| as_int64(value), Ok)?;
    if buffer.shape() != [count] {
        let shape = buffer.shape();
        let problem =
            format!("have the shape {shape:?}, but must have [{count}]: one for each game");
        return Err(Error::setting("actions", problem).into());
    }
    let numbers = buffer.to_vec(value.py())?;
    let range = 0..=game.actions() as i64 - 1;
    if let Some(index) = numbers.iter().position(|number| !range.contains(number)) {
        check_range(&format!("actions[{index}]"), numbers[index], range)?;
    }
    Ok(numbers.into_iter().map(|number| Direction::ALL[number as usize]).collect())
}

fn as_int64(value: &Bound<'_, PyAny>) -> Result<PyBuffer<i64>> {
    let array = value.py().import("numpy")?.call_method1("asarray", (value,))?;
    let is_integer = matches!(array.getattr("dtype")?.getattr("kind")?.extract()?, 'i' | 'u');
    if !is_integer || array.getattr("ndim")?.eq(0)? {
        return Err(wrong_type("actions", value, "an array of integers, one for each game"));
    }
    Ok(PyBuffer::get(&array.call_method1("astype", ("int64",))?)?)
}

/// `keywords` as a settings file would hold them. `None` stands for a key that is left out.
pub fn table(keywords: &Bound<'_, PyMapping>) -> Result<Table> {
    nested_table(keywords, 1)
}

fn nested_table(keywords: &Bound<'_, PyMapping>, depth: usize) -> Result<Table> {
    let mut table = Table::new();
    for item in keywords.items()? {
        let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        if !value.is_none() {
            let key = key.to_string();
            table.insert(key.clone(), setting(&key, &value, depth)?);
        }
    }
    Ok(table)
}

fn setting(key: &str, value: &Bound<'_, PyAny>, depth: usize) -> Result<Value> {
    if let Some(inner) = value.cast::<PyMapping>().ok().filter(|_| depth < MAX_DEPTH) {
        return nested_table(inner, depth + 1).map(Value::Table);
    }
    // The one list is `starts.rules`.
    if let Some(list) = value.cast::<PyList>().ok().filter(|_| (key, depth) == ("rules", 2)) {
        let items = list.iter().map(|item| setting(key, &item, depth + 1));
        return items.collect::<Result<_>>().map(Value::Array);
    }
    let path = |path: PathBuf| path.to_str().map(Value::from);
    let flag = value.extract().ok().map(Value::Boolean);
    flag.or_else(|| value.extract().ok().map(Value::String))
        .or_else(|| value.extract().ok().map(Value::Integer))
        .or_else(|| value.extract().ok().map(Value::Float))
        .or_else(|| value.extract().ok().and_then(path))
        .ok_or_else(|| wrong_type(key, value, "a number, a string, a boolean or a dict"))
}
