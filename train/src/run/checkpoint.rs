//! The checkpoint file: named parts, each with its own version and checksum, so that a later
//! release can migrate one without touching the rest.
//!
//! After the magic line comes a postcard table of contents, then the parts' bytes in its order.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snake_env::Error;

const MAGIC: &[u8] = b"snake-arena checkpoint 1\n";
/// Every part is still in its first form.
const PART_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Heading {
    name: String,
    version: u32,
    len: usize,
    crc32: u32,
}

/// A checkpoint being put together.
#[derive(Default)]
pub(crate) struct Parts<'a>(Vec<(String, Cow<'a, [u8]>)>);

impl<'a> Parts<'a> {
    pub(crate) fn add(&mut self, name: &str, value: &impl Serialize) {
        self.0
            .push((name.into(), postcard::to_stdvec(value).expect("a part is plain data").into()));
    }

    /// Adds a large part without copying it.
    pub(crate) fn add_bytes(&mut self, name: &str, bytes: &'a [u8]) {
        self.0.push((name.into(), bytes.into()));
    }

    pub(crate) fn write(&self, file: &mut impl Write) -> io::Result<()> {
        let heading = |(name, bytes): &(String, Cow<'_, [u8]>)| Heading {
            name: name.clone(),
            version: PART_VERSION,
            len: bytes.len(),
            crc32: crc32fast::hash(bytes),
        };
        let contents: Vec<Heading> = self.0.iter().map(heading).collect();
        file.write_all(MAGIC)?;
        file.write_all(&postcard::to_stdvec(&contents).map_err(io::Error::other)?)?;
        self.0.iter().try_for_each(|(_, bytes)| file.write_all(bytes))
    }
}

/// A checkpoint whose parts all match their checksums.
pub(crate) struct Checkpoint<'a>(Vec<(Heading, &'a [u8])>);

impl<'a> Checkpoint<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let body = bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| damaged("it does not start as this release's checkpoints do"))?;
        let (contents, mut rest): (Vec<Heading>, _) =
            postcard::take_from_bytes(body).map_err(damaged)?;
        let split_off = |heading: Heading| match rest.split_off(..heading.len) {
            Some(bytes) if crc32fast::hash(bytes) == heading.crc32 => Ok((heading, bytes)),
            _ => Err(damaged(format!(
                "part `{}` is cut off or altered",
                heading.name.escape_debug()
            ))),
        };
        contents.into_iter().map(split_off).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn bytes(&self, name: &str) -> Result<&'a [u8], Error> {
        match self.0.iter().find(|(heading, _)| heading.name == name) {
            Some((Heading { version: PART_VERSION, .. }, bytes)) => Ok(bytes),
            Some((Heading { version, .. }, _)) => Err(Error::Invalid(format!(
                "part `{name}` has version {version}, which needs a newer snake-arena"
            ))),
            None => Err(misfit(name)),
        }
    }

    /// Reads a part, which `fits` must accept as belonging to this run's settings.
    pub(crate) fn part_that<T: DeserializeOwned>(
        &self,
        name: &str,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<T, Error> {
        postcard::from_bytes(self.bytes(name)?).ok().filter(fits).ok_or_else(|| misfit(name))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "damaged ({cause}); start a new run from this one's weights with `--from`"
    ))
}

fn misfit(part: &str) -> Error {
    Error::Invalid(format!("part `{part}` does not fit config.toml; undo the changes to that file"))
}
