//! Reads TOML values as people write them, and names the key in every error.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use snake_env::Error;
use snake_env::input::{parse_count, suggest};
use toml::{Table, Value};

/// Turns `table` into settings. Beyond plain TOML, it takes:
///
/// - `1e6` or `"5M"` for a count, and any letter case in a name or a boolean;
/// - a single value for a list of one;
/// - an agent's name for the table `{ agent = name }`.
pub fn from_table<T: DeserializeOwned>(table: Table) -> Result<T, Error> {
    serde_path_to_error::deserialize(Lenient(Value::Table(table))).map_err(|error| {
        let key = error.path().to_string();
        match (key.as_str(), error.into_inner()) {
            (".", Problem(problem)) => Error::Invalid(format!("the file {problem}")),
            (_, Problem(problem)) => Error::setting(key, problem),
        }
    })
}

/// What is wrong with a value, as the rest of a sentence that starts with its key.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Problem(String);

impl de::Error for Problem {
    fn custom<T: Display>(message: T) -> Self {
        Self(format!("is wrong: {message}"))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self(format!("is not a setting; {}", suggest(field, known)))
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self(format!("cannot be `{variant}`; {}", suggest(variant, known)))
    }

    fn missing_field(field: &'static str) -> Self {
        Self(format!("needs `{field}`"))
    }
}

struct Lenient(Value);

impl Lenient {
    fn expected(&self, what: impl Display) -> Problem {
        Problem(format!("is {}, but must be {what}", self.0))
    }

    fn count(&self, max: u64) -> Result<u64, Problem> {
        let count = match &self.0 {
            &Value::Integer(count) => u64::try_from(count).ok(),
            Value::Float(count) => parse_count(&format!("{count:e}")),
            // TOML's own integers stop at 2^63.
            Value::String(count) => parse_count(count),
            _ => None,
        };
        match count {
            Some(count) if count > max => Err(self.expected(format!("at most {max}"))),
            Some(count) => Ok(count),
            None => Err(self.expected("a whole number, 0 or more")),
        }
    }
}

impl<'de> IntoDeserializer<'de, Problem> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Lenient {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(flag) => visitor.visit_bool(flag),
            Value::Datetime(date) => visitor.visit_string(date.to_string()),
            Value::Array(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
            }
            Value::Table(table) => visitor.visit_map(MapDeserializer::new(
                table.into_iter().map(|(key, value)| (key, Self(value))),
            )),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_u64(self.count(u32::MAX.into())?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_u64(self.count(u64::MAX)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match (&self.0, self.0.as_str().and_then(parse_count)) {
            (Value::Integer(_) | Value::Float(_), _) => self.deserialize_any(visitor),
            (_, Some(count)) => visitor.visit_u64(count),
            _ => Err(self.expected("a number, such as 0.5")),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let flag = self.0.as_bool().or_else(|| self.0.as_str()?.to_lowercase().parse().ok());
        visitor.visit_bool(flag.ok_or_else(|| self.expected("true or false"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Array(_) => self.deserialize_any(visitor),
            single => Self(Value::Array(vec![single])).deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        match (&self.0, fields) {
            (Value::Table(_), _) => self.deserialize_any(visitor),
            (Value::String(_), [first @ "agent", ..]) => {
                visitor.visit_map(MapDeserializer::new([(*first, self)].into_iter()))
            }
            _ => Err(self.expected(format!("a table with any of: {}", fields.join(", ")))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let name = self
            .0
            .as_str()
            .ok_or_else(|| self.expected(format!("one of: {}", variants.join(", "))))?;
        visitor.visit_enum(name.trim().to_lowercase().into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char str string bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct map identifier ignored_any
    }
}
