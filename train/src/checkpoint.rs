//! The checkpoint file: named parts, each with its own version and checksum, so that a later
//! release can migrate one without touching the rest.
//!
//! After the magic line comes a postcard table of contents, its checksum, and then the parts' bytes in
//! its order.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snake_env::Error;

const MAGIC: &[u8] = b"snake-arena checkpoint 2\n";
/// Version 1 had no checksum of its table of contents, and needed none, as no part was optional.
const MAGIC_V1: &[u8] = b"snake-arena checkpoint 1\n";

#[derive(Debug, Serialize, Deserialize)]
struct Heading {
    name: String,
    version: u32,
    len: usize,
    crc32: u32,
}

/// A checkpoint being put together.
#[derive(Debug, Default)]
pub struct Parts<'a>(Vec<(String, u32, Cow<'a, [u8]>)>);

impl<'a> Parts<'a> {
    /// Adds `value` under `name`, which no other part may have. Its fields are stored in their
    /// order and without names, so raise `version` whenever its type changes.
    pub fn add(&mut self, name: &str, version: u32, value: &impl Serialize) {
        let bytes = postcard::to_stdvec(value).expect("a part is plain data");
        self.0.push((name.into(), version, bytes.into()));
    }

    /// Adds a large part without copying it.
    pub fn add_bytes(&mut self, name: &str, version: u32, bytes: &'a [u8]) {
        self.0.push((name.into(), version, bytes.into()));
    }

    pub(crate) fn write(&self, file: &mut impl Write) -> io::Result<()> {
        let heading = |(name, version, bytes): &(String, u32, Cow<'_, [u8]>)| Heading {
            name: name.clone(),
            version: *version,
            len: bytes.len(),
            crc32: crc32fast::hash(bytes),
        };
        let contents: Vec<Heading> = self.0.iter().map(heading).collect();
        let contents = postcard::to_stdvec(&contents).map_err(io::Error::other)?;
        file.write_all(&[MAGIC, &contents, &crc32fast::hash(&contents).to_le_bytes()].concat())?;
        self.0.iter().try_for_each(|(.., bytes)| file.write_all(bytes))
    }
}

/// A checkpoint whose parts all match their checksums.
#[derive(Debug)]
pub struct Checkpoint<'a>(Vec<(Heading, &'a [u8])>);

impl<'a> Checkpoint<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let body = bytes
            .strip_prefix(MAGIC)
            .or_else(|| bytes.strip_prefix(MAGIC_V1))
            .ok_or_else(|| damaged("it does not start as this release's checkpoints do"))?;
        let (contents, mut rest): (Vec<Heading>, _) =
            postcard::take_from_bytes(body).map_err(damaged)?;
        let checksum = crc32fast::hash(&body[..body.len() - rest.len()]).to_le_bytes();
        if bytes.starts_with(MAGIC) && rest.split_off(..4) != Some(&checksum) {
            return Err(damaged("its table of contents is altered"));
        }
        let split_off = |heading: Heading| match rest.split_off(..heading.len) {
            Some(bytes) if crc32fast::hash(bytes) == heading.crc32 => Ok((heading, bytes)),
            _ => Err(damaged(format!(
                "part `{}` is cut off or altered",
                heading.name.escape_debug()
            ))),
        };
        contents.into_iter().map(split_off).collect::<Result<_, _>>().map(Self)
    }

    /// The version of the part `name`, if there is one.
    pub fn version(&self, name: &str) -> Option<u32> {
        self.0.iter().find(|(heading, _)| heading.name == name).map(|(heading, _)| heading.version)
    }

    /// The bytes of a part, which must have `version`.
    pub fn bytes(&self, name: &str, version: u32) -> Result<&'a [u8], Error> {
        match self.0.iter().find(|(heading, _)| heading.name == name) {
            Some((heading, bytes)) if heading.version == version => Ok(bytes),
            Some((heading, _)) => Err(Error::Invalid(format!(
                "part `{name}` has version {}, and this program reads {version}; \
                 it may need a newer snake-arena",
                heading.version
            ))),
            None => Err(misfit(name)),
        }
    }

    /// Reads a part, which must have `version`.
    pub fn part<T: DeserializeOwned>(&self, name: &str, version: u32) -> Result<T, Error> {
        self.part_that(name, version, |_| true)
    }

    /// Like [`Checkpoint::part`], for one that may be missing.
    pub fn optional_part<T: DeserializeOwned>(
        &self,
        name: &str,
        version: u32,
    ) -> Result<Option<T>, Error> {
        self.version(name).map(|_| self.part(name, version)).transpose()
    }

    /// What `convert` makes of each item of a part that is a list of `len`.
    pub(crate) fn each<T: DeserializeOwned, U>(
        &self,
        name: &str,
        version: u32,
        len: usize,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>, Error> {
        let items = self.part_that(name, version, |items: &Vec<T>| items.len() == len)?;
        Ok(items.into_iter().map(convert).collect())
    }

    /// Like [`Checkpoint::part`], for one that `fits` must accept as belonging to this run's settings.
    pub fn part_that<T: DeserializeOwned>(
        &self,
        name: &str,
        version: u32,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<T, Error> {
        let part = postcard::from_bytes(self.bytes(name, version)?);
        part.ok().filter(fits).ok_or_else(|| misfit(name))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "damaged ({cause}); start a new run from this one's weights with `--from`"
    ))
}

pub(crate) fn misfit(part: &str) -> Error {
    Error::Invalid(format!("part `{part}` does not fit config.toml; undo the changes to that file"))
}
