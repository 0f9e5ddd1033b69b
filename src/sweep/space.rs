//! The ways in which a sweep varies settings. Each gives a list of alternatives.

use serde::Deserialize;
use snake_env::input::{check_range, suggest};
use snake_env::{Error, Rng, derive_seed};
use snake_train::config::leaves;
use toml::{Table, Value};

pub const MAX_TRIALS: usize = 10_000;
const DISTRIBUTIONS: [&str; 3] = ["uniform", "log_uniform", "integers"];

/// Values for some dotted keys, and what to call them.
#[derive(Clone, Default)]
pub struct Choice {
    pub name: String,
    pub values: Vec<(String, Value)>,
}

impl Choice {
    fn of(key: &str, value: Value) -> Self {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        Self { name: format!("{key}={text}"), values: vec![(key.into(), value)] }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            name: format!("{} {}", self.name, other.name).trim().into(),
            values: [&self.values[..], &other.values].concat(),
        }
    }
}

pub fn variants(tables: Vec<Table>) -> Result<Vec<Choice>, Error> {
    let mut choices: Vec<Choice> = Vec::new();
    for (index, mut table) in tables.into_iter().enumerate() {
        let key = format!("variants[{index}].name");
        match table.remove("name").as_ref().and_then(Value::as_str).map(str::trim) {
            None | Some("") => return Err(Error::setting(key, "is needed, as text in quotes")),
            Some(name) if choices.iter().any(|earlier| earlier.name == name) => {
                return Err(Error::setting(key, format!("repeats `{name}`; choose another")));
            }
            Some(name) => choices.push(Choice { name: name.into(), values: leaves(table) }),
        }
    }
    Ok(choices)
}

/// The alternatives for each key of the grid.
pub fn grid(table: Table) -> Result<Vec<Vec<Choice>>, Error> {
    let axis = |(key, value): (String, Value)| {
        let values = options(&key, value).map_err(|error| error.within("grid"))?;
        Ok(values.into_iter().map(|value| Choice::of(&key, value)).collect())
    };
    leaves(table).into_iter().map(axis).collect()
}

fn options(key: &str, value: Value) -> Result<Vec<Value>, Error> {
    match value {
        Value::Array(values) if values.is_empty() => Err(Error::setting(key, "needs a value")),
        Value::Array(values) => Ok(values),
        single => Ok(vec![single]),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Random {
    samples: u64,
    #[serde(default)]
    seed: u64,
    settings: Table,
}

impl Random {
    pub fn draw(self) -> Result<Vec<Choice>, Error> {
        check_range("random.samples", self.samples, 1..=MAX_TRIALS as u64)?;
        let mut samples = vec![Choice::default(); self.samples as usize];
        for (path, value) in leaves(self.settings) {
            let (key, draw) =
                distribution(&path, value).map_err(|error| error.within("random.settings"))?;
            // With a stream for each key, more samples or more keys leave earlier draws alone.
            let mut rng = Rng::new(derive_seed(self.seed, crc32fast::hash(key.as_bytes()).into()));
            for sample in &mut samples {
                *sample = sample.and(&Choice::of(key, draw(&mut rng)));
            }
        }
        Ok(samples)
    }
}

/// It draws a value.
type Distribution = Box<dyn Fn(&mut Rng) -> Value>;

/// `path` is a setting's key, followed by the name of a distribution unless it has a list.
fn distribution(path: &str, value: Value) -> Result<(&str, Distribution), Error> {
    let (key, kind) = path.rsplit_once('.').unwrap_or_default();
    if !DISTRIBUTIONS.contains(&kind) {
        let advice = suggest(kind, DISTRIBUTIONS);
        if advice.starts_with("did you mean") {
            return Err(Error::setting(path, format!("is not a distribution; {advice}")));
        }
        let values = options(path, value)?;
        return Ok((path, Box::new(move |rng| values[rng.below(values.len())].clone())));
    }
    let number = |end: &Value| end.as_float().or(end.as_integer().map(|end| end as f64));
    let ends: Option<Vec<f64>> =
        value.as_array().and_then(|ends| ends.iter().map(number).collect());
    let wrong = |wanted| Error::setting(path, format!("is {value}, but must be {wanted}"));
    let (low, high) = match ends.as_deref() {
        Some(&[low, high]) if -1e15 <= low && low <= high && high <= 1e15 => (low, high),
        _ => return Err(wrong("[LOW, HIGH]")),
    };
    // Four digits keep names short, and hide the last bits in which platforms' powers differ.
    let short = move |value: f64| {
        Value::Float(format!("{value:.3e}").parse().unwrap_or(value).clamp(low, high))
    };
    let draw: Distribution = match kind {
        "uniform" => Box::new(move |rng| short(low + (high - low) * rng.unit())),
        "log_uniform" if low <= 0.0 => return Err(wrong("above 0")),
        "log_uniform" => Box::new(move |rng| short(low * (high / low).powf(rng.unit()))),
        _ if low.fract() != 0.0 || high.fract() != 0.0 => return Err(wrong("whole numbers")),
        _ => Box::new(move |rng| (low as i64 + rng.below((high - low) as usize + 1) as i64).into()),
    };
    Ok((key, draw))
}
