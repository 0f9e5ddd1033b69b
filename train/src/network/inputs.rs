//! Observations on their way into a network, and values on their way out.

use snake_env::{Direction, Moves, Observation, Observer};

use super::levels::Levels;

/// The value of each action. Those outside the mask are minus infinity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Values(pub(crate) [f32; 8]);

impl Values {
    pub(crate) const NONE: Self = Self([f32::NEG_INFINITY; 8]);

    pub(crate) fn of(&self, action: Direction) -> f32 {
        self.0[action.index()]
    }

    /// The move of `mask` with the highest value; the first of equals.
    pub(crate) fn best(&self, mask: Moves) -> Direction {
        let better = |best, next| if self.of(next) > self.of(best) { next } else { best };
        mask.iter().reduce(better).unwrap_or(Direction::Down)
    }
}

/// Observations ready for a device. Of a `moves` table only the rows that are asked about are kept,
/// which is most of what makes that network fast.
pub(crate) struct Inputs {
    pub(super) payload: Payload,
    /// For each observation, the actions whose values are worked out.
    pub(super) masks: Vec<Moves>,
}

pub(super) enum Payload {
    Floats(Vec<f32>),
    Levels(Levels),
}

impl Inputs {
    /// Leaves compact grids for the device to expand.
    pub(super) fn levels<'a>(grids: impl Iterator<Item = (&'a [u8], Moves)>) -> Self {
        let (grids, masks): (Vec<&[u8]>, Vec<Moves>) = grids.unzip();
        Self { payload: Payload::Levels(Levels::pack(&grids)), masks }
    }

    /// Expands compact observations.
    pub(crate) fn expand<'a>(
        observer: &Observer,
        observations: impl Iterator<Item = (&'a [u8], Moves)>,
    ) -> Self {
        let (compact, masks): (Vec<&[u8]>, Vec<Moves>) = observations.unzip();
        // Steps from a replay memory are in no cache. Touching them all first lets the misses overlap.
        let cache_lines = compact.iter().flat_map(|bytes| bytes.iter().step_by(64));
        std::hint::black_box(cache_lines.fold(0, |all, byte| all | byte));

        if observer.observation() != Observation::Moves {
            return Self::planes(observer, masks, |index, planes| {
                observer.expand(compact[index], planes)
            });
        }
        let width = observer.shape()[1];
        let mut floats = vec![0.0; width * masks.iter().map(|mask| mask.len()).sum::<usize>()];
        let mut rows = floats.chunks_exact_mut(width);
        for (compact, mask) in compact.iter().zip(&masks) {
            mask.iter()
                .zip(&mut rows)
                .for_each(|(action, row)| observer.expand_row(compact, action, row));
        }
        Self { payload: Payload::Floats(floats), masks }
    }

    /// Observations that are floats already, one after another.
    pub(crate) fn select(observer: &Observer, observations: &[f32], masks: &[Moves]) -> Self {
        if observer.observation() != Observation::Moves {
            return Self { payload: Payload::Floats(observations.to_vec()), masks: masks.to_vec() };
        }
        let width = observer.shape()[1];
        let tables = observations.chunks_exact(observer.len()).zip(masks);
        let rows = tables.flat_map(|(table, mask)| {
            mask.iter().map(move |action| &table[action.index() * width..][..width])
        });
        Self { payload: Payload::Floats(rows.collect::<Vec<_>>().concat()), masks: masks.to_vec() }
    }

    /// Observations of planes, each filled in by `write` from its index.
    pub(crate) fn planes(
        observer: &Observer,
        masks: Vec<Moves>,
        write: impl Fn(usize, &mut [f32]),
    ) -> Self {
        let mut floats = vec![0.0; masks.len() * observer.len()];
        floats
            .chunks_exact_mut(observer.len())
            .enumerate()
            .for_each(|(index, planes)| write(index, planes));
        Self { payload: Payload::Floats(floats), masks }
    }
}
