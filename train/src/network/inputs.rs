//! Observations on their way into a network, and values on their way out.

use snake_env::{Direction, Moves, Observation, Observer};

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

/// Observations as floats. Of a `moves` table only the rows that are asked about are kept,
/// which is most of what makes that network fast.
pub(crate) struct Inputs<'a> {
    observer: &'a Observer,
    pub(super) floats: Vec<f32>,
    /// For each observation, the actions whose values are worked out.
    pub(super) masks: Vec<Moves>,
}

impl<'a> Inputs<'a> {
    /// Room for `count` observations.
    pub(crate) fn new(observer: &'a Observer, count: usize) -> Self {
        Self {
            observer,
            floats: Vec::with_capacity(count * observer.len()),
            masks: Vec::with_capacity(count),
        }
    }

    /// Adds a compact observation.
    pub(crate) fn push(&mut self, compact: &[u8], mask: Moves) {
        let observer = self.observer;
        if observer.observation() == Observation::Moves {
            mask.iter().for_each(|action| {
                observer.expand_row(compact, action, self.extend(observer.shape()[1]))
            });
        } else {
            observer.expand(compact, self.extend(observer.len()));
        }
        self.masks.push(mask);
    }

    /// Adds an observation of planes that `write` fills in.
    pub(crate) fn push_planes(&mut self, mask: Moves, write: impl FnOnce(&mut [f32])) {
        write(self.extend(self.observer.len()));
        self.masks.push(mask);
    }

    fn extend(&mut self, len: usize) -> &mut [f32] {
        let start = self.floats.len();
        self.floats.resize(start + len, 0.0);
        &mut self.floats[start..]
    }
}
