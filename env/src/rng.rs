//! Random streams that never change between releases.

use rand::{Rng as _, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// A xoshiro256++ stream. Ranges are drawn here because `rand` may change how it draws them,
/// which would change every seeded game.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The stream of `seed`.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// 64 random bits, fit to seed another stream.
    #[inline]
    pub fn next_seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..count`, or 0 if `count` is 0. The bias is below `count / 2^64`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next_seed()) * count as u128) >> 64) as usize
    }

    /// A number in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.next_seed() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// An index drawn in proportion to `weights`, which must not be negative.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut left = self.unit() * weights.iter().sum::<f64>();
        let drawn = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        drawn.unwrap_or(0)
    }
}

/// The seed of branch `index` of `seed`. Unlike `seed + index`, neighbouring seeds share no
/// branches, so their games are unrelated.
pub fn derive_seed(seed: u64, index: u64) -> u64 {
    Rng::new(Rng::new(seed).next_seed() ^ index).next_seed()
}
