//! Numbers that change as a run goes on.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use snake_env::Error;
use snake_env::input::{check_range, parse_count};
use toml::Value;

use super::Config;
use super::declare::{Bounded, Setting};

/// The most steps that any setting can name.
pub(crate) const MAX_STEPS: u64 = 1_000_000_000_000_000;

/// A length that a run had before it was extended, or fitted to its time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlierSteps {
    /// The step at which it got another.
    pub until: u64,
    /// The length, which its schedules followed.
    pub steps: u64,
}

/// A stretch of a run. Settings write it as `500_000` or as `"50%"`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Span {
    /// So many steps, however long the run is.
    Steps(u64),
    /// So many hundredths of the run's `steps`.
    Percent(f64),
}

impl Span {
    /// The whole run.
    pub const WHOLE: Self = Self::Percent(100.0);

    /// Its steps in a run of `run_steps`; at least one.
    pub fn of(self, run_steps: u64) -> u64 {
        match self {
            Self::Steps(steps) => steps,
            Self::Percent(percent) => (run_steps as f64 * percent / 100.0).round() as u64,
        }
        .max(1)
    }
}

impl Setting for Span {
    fn check(&self, key: &str, _: &Config) -> Result<(), Error> {
        match *self {
            Self::Steps(steps) => check_range(key, steps, 1..=MAX_STEPS),
            Self::Percent(percent) if percent > 0.0 && percent <= 1000.0 => Ok(()),
            Self::Percent(percent) => Err(Error::setting(
                key,
                format!("is {percent}%, but must be above 0% and at most 1000%"),
            )),
        }
    }
}

impl From<u64> for Span {
    fn from(steps: u64) -> Self {
        Self::Steps(steps)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Steps(steps) => serializer.serialize_u64(steps),
            Self::Percent(percent) => serializer.collect_str(&format_args!("{percent}%")),
        }
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
        let span = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(Self::Percent),
            None => parse_count(&text).map(Self::Steps),
        };
        span.ok_or_else(|| {
            de::Error::custom(format!(
                "{value} is neither a whole number of steps nor a share of the run, such as \"50%\""
            ))
        })
    }
}

/// A number that goes from `start` to `end` in a straight line, and then stays there.
///
/// Settings write it as `{ start = 1, end = 0.2, steps = "50%" }`, where `steps` is the whole run if
/// it is left out, or as a plain number that never changes.
///
/// ```
/// use snake_train::config::{Schedule, Span};
///
/// let fading = Schedule { start: 1.0, end: 0.0, steps: Span::Percent(50.0) };
/// assert_eq!([0, 125, 500, 900].map(|step| fading.at(step, 1000)), [1.0, 0.75, 0.0, 0.0]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Schedule {
    /// The value at step 0.
    pub start: f64,
    /// The value from `steps` on.
    pub end: f64,
    /// How long the change takes.
    #[serde(default = "whole")]
    pub steps: Span,
}

fn whole() -> Span {
    Span::WHOLE
}

impl Schedule {
    /// A number that never changes.
    pub const fn constant(value: f64) -> Self {
        Self { start: value, end: value, steps: Span::WHOLE }
    }

    /// The value at `step` of a run of `run_steps`.
    pub fn at(&self, step: u64, run_steps: u64) -> f64 {
        let (Self { start, end, .. }, steps) = (*self, self.steps.of(run_steps));
        if step >= steps { end } else { start + (end - start) * step as f64 / steps as f64 }
    }

    /// Whether it is 0 throughout.
    pub fn is_zero(&self) -> bool {
        self.start == 0.0 && self.end == 0.0
    }
}

impl Setting for Schedule {
    fn check(&self, key: &str, run: &Config) -> Result<(), Error> {
        self.steps.check(&format!("{key}.steps"), run)
    }
}

impl Bounded<f64> for Schedule {
    fn check_in(&self, key: &str, range: std::ops::RangeInclusive<f64>) -> Result<(), Error> {
        check_range(key, self.start, range.clone())?;
        check_range(&format!("{key}.end"), self.end, range)
    }
}

impl Serialize for Schedule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self == Self::constant(self.start) {
            true => serializer.serialize_f64(self.start),
            false => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Schedule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrTable)
    }
}

struct NumberOrTable;

impl<'de> Visitor<'de> for NumberOrTable {
    type Value = Schedule;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a table such as { start = 1, end = 0, steps = \"50%\" }")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Schedule, E> {
        Ok(Schedule::constant(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Schedule, E> {
        Ok(Schedule::constant(value as f64))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Schedule, A::Error> {
        Schedule::deserialize(MapAccessDeserializer::new(map))
    }
}
