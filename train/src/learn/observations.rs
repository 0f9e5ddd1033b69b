//! The observations of a replay memory, by slot.
//!
//! Those of whole planes are mostly runs of one value, so large ones are kept compressed.

use std::borrow::Cow;

use lz4_flex::block;
use snake_env::{Error, Moves};

use crate::checkpoint::misfit;
use crate::{Checkpoint, Observed, Parts};

/// The most bytes of an observation that is kept as it is.
pub(crate) const LARGEST_PLAIN: usize = 1000;

#[derive(Debug, Clone, Default)]
pub(super) struct Observations {
    len: usize,
    plain: Vec<u8>,
    compressed: Vec<Box<[u8]>>,
}

/// An observation out of a replay memory.
#[derive(Debug)]
pub(super) struct Recalled<'a> {
    pub(super) compact: Cow<'a, [u8]>,
    pub(super) mask: Moves,
}

impl Recalled<'_> {
    pub(super) fn observed(&self) -> Observed<'_> {
        Observed { compact: &self.compact, mask: self.mask }
    }
}

impl Observations {
    pub(super) fn new(capacity: usize, len: usize) -> Self {
        let plain = Vec::with_capacity(if len > LARGEST_PLAIN { 0 } else { capacity * len });
        Self { len, plain, compressed: Vec::new() }
    }

    /// `slot` is one in use, or the next.
    pub(super) fn set(&mut self, slot: usize, compact: &[u8]) {
        if self.len > LARGEST_PLAIN {
            self.compressed.resize(self.compressed.len().max(slot + 1), Box::default());
            self.compressed[slot] = block::compress(compact).as_slice().into();
        } else {
            self.plain.resize(self.plain.len().max((slot + 1) * self.len), 0);
            self.plain[slot * self.len..][..self.len].copy_from_slice(compact);
        }
    }

    pub(super) fn get(&self, slot: usize) -> Cow<'_, [u8]> {
        match self.compressed.get(slot) {
            Some(bytes) => block::decompress(bytes, self.len).expect("it was whole").into(),
            None => self.plain[slot * self.len..][..self.len].into(),
        }
    }

    pub(super) fn save<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        match self.len > LARGEST_PLAIN {
            true => parts.add(name, 2, &self.compressed),
            false => parts.add_bytes(name, 1, &self.plain),
        }
    }

    /// Takes in the `count` stored ones. Version 1 has them plain, whatever their size.
    pub(super) fn load(
        &mut self,
        name: &str,
        count: usize,
        checkpoint: &Checkpoint<'_>,
    ) -> Result<(), Error> {
        if checkpoint.version(name) == Some(1) {
            let all = checkpoint.bytes(name, 1)?;
            (0..).zip(all.chunks_exact(self.len)).for_each(|(slot, one)| self.set(slot, one));
            return if all.len() == count * self.len { Ok(()) } else { Err(misfit(name)) };
        }
        let is_whole = |one: &[u8]| {
            block::decompress(one, self.len).is_ok_and(|bytes| bytes.len() == self.len)
        };
        self.compressed = checkpoint.part_that(name, 2, |all: &Vec<Box<[u8]>>| {
            all.len() == count && all.iter().all(|one| is_whole(one))
        })?;
        Ok(())
    }
}
