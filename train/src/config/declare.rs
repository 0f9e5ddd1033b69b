//! Declares a setting once: its type, its default, its range and what it needs to have an effect.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use snake_env::input::check_range;
use snake_env::{Error, GameKind};
use toml::Table;

use super::Config;

/// Something about a run without which a setting does nothing, and its wording.
pub(super) struct Condition(pub(super) fn(&Config) -> bool, pub(super) &'static str);

/// A value in a run's settings, or a table of them.
pub(super) trait Setting {
    /// Refuses what cannot work in `run`, as the setting `key`.
    fn check(&self, _key: &str, _run: &Config) -> Result<(), Error> {
        Ok(())
    }

    /// The condition that `run` fails for the dotted `key` within this table.
    fn unmet(&self, _key: &str, _run: &Config) -> Option<&'static str> {
        None
    }
}

/// A setting that has a range.
pub(super) trait Bounded<T> {
    fn check_in(&self, key: &str, range: RangeInclusive<T>) -> Result<(), Error>;
}

impl<T: Copy + PartialOrd + std::fmt::Display> Bounded<T> for T {
    fn check_in(&self, key: &str, range: RangeInclusive<T>) -> Result<(), Error> {
        check_range(key, *self, range)
    }
}

/// A list's range is that of its length.
impl<T> Bounded<usize> for Vec<T> {
    fn check_in(&self, key: &str, range: RangeInclusive<usize>) -> Result<(), Error> {
        check_range(key, self.len(), range)
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(impl Setting for $type {})*};
}
plain!(bool, u32, u64, usize, f64, Table, GameKind, Option<String>, Option<PathBuf>);
impl<T> Setting for Vec<T> {}

/// The rest of the dotted `key`, if it is `name` or lies within that.
pub(super) fn within<'a>(key: &'a str, name: &str) -> Option<&'a str> {
    key.strip_prefix(name).and_then(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")))
}

/// Returns the first condition that `$run` fails of those that `$key` needs. Each path must be a
/// field of `$table`, so a renamed setting does not compile.
macro_rules! needs {
    ($table:ident, $key:ident, $run:ident; $($first:ident $(.$rest:ident)*: $($need:expr),*;)*) => {$(
        let _ = &$table.$first$(.$rest)*;
        if $crate::config::declare::within($key, concat!(stringify!($first) $(, ".", stringify!($rest))*)).is_some() {
            $(if !($need.0)($run) { return Some($need.1); })*
        }
    )*};
}

/// A table of settings. A field may have a range (`in`), conditions (`needs`), and a condition
/// without which it is not even checked (`only`). Ranges may read the whole run as `$run`.
macro_rules! settings {
    (|$run:ident| $(#[$meta:meta])* pub struct $name:ident {$(
        $(#[$field_meta:meta])*
        $visibility:vis $field:ident: $type:ty = $default:expr
            $(, in $range:expr)? $(, needs [$($need:expr),+])? $(, only $only:expr)?;
    )*}) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* $visibility $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::config::declare::Setting for $name {
            fn check(&self, key: &str, $run: &$crate::Config) -> Result<(), snake_env::Error> {
                let check = || {
                    $(if true $(&& ($only.0)($run))? {
                        $($crate::config::declare::Bounded::check_in(&self.$field, stringify!($field), $range)?;)?
                        self.$field.check(stringify!($field), $run)?;
                    })*
                    Ok::<_, snake_env::Error>(())
                };
                check().map_err(|error| if key.is_empty() { error } else { error.within(key) })
            }

            fn unmet(&self, key: &str, run: &$crate::Config) -> Option<&'static str> {
                $crate::config::declare::needs!(self, key, run; $($field: $($($need),+)? $($only)?;)*);
                None$(.or_else(|| self.$field.unmet($crate::config::declare::within(key, stringify!($field))?, run)))*
            }
        }
    };
}

pub(super) use {needs, settings};
