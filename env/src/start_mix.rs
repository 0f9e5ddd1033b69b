//! Where the games of a batch start.

use std::fmt;
use std::sync::Arc;

use crate::{Game, GameState, Rng, Starts, derive_seed};

/// A weighted mix of the usual start and of chosen [`Starts`], under one set of rules or several.
///
/// ```
/// use std::sync::Arc;
/// use snake_env::{Batch, Duel, EnvSettings, RandomStarts, StartMix};
///
/// let mut batch: Batch<Duel> = Batch::new(Duel::default(), EnvSettings::default(), 16, 1)?;
/// // Four games in five start from a random position, and are cut after 64 steps.
/// batch.set_starts(StartMix::new(Duel::default(), 1.0, 64).with(Arc::new(RandomStarts), 4.0));
/// batch.reset(1);
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Clone)]
pub struct StartMix<P> {
    pub(crate) templates: Vec<P>,
    chosen: Vec<Arc<dyn Starts<P>>>,
    /// The usual start's, then those of `chosen`.
    weights: Vec<f64>,
    pub(crate) cut: u32,
    pub(crate) step_limit: u32,
}

impl<P: GameState> StartMix<P> {
    /// Only the usual start of `template`, with the weight `usual`. A game from any start that is
    /// added is truncated after `cut` steps, or never if that is 0.
    pub fn new(template: P, usual: f64, cut: u32) -> Self {
        let cut = if cut == 0 { u32::MAX } else { cut };
        Self {
            templates: vec![template],
            chosen: Vec::new(),
            weights: vec![usual],
            cut,
            step_limit: u32::MAX,
        }
    }

    /// Always the usual start of `template`.
    pub fn of(template: P) -> Self {
        Self::new(template, 1.0, 0)
    }

    /// Adds `starts`, to be drawn in proportion to `weight`.
    #[must_use]
    pub fn with(mut self, starts: Arc<dyn Starts<P>>, weight: f64) -> Self {
        self.chosen.push(starts);
        self.weights.push(weight);
        self
    }

    /// Plays an equal share of the games by the rules of `template`. Its observations must have
    /// the same shape as the others'.
    #[must_use]
    pub fn with_rules(mut self, template: P) -> Self {
        self.templates.push(template);
        self
    }

    /// Truncates every game after `steps`, however it started. As with Gymnasium's `TimeLimit`, a
    /// game that ends on that very step is both terminated and truncated.
    #[must_use]
    pub fn with_step_limit(self, steps: u32) -> Self {
        Self { step_limit: steps, ..self }
    }

    /// The seats that each of its games has.
    #[inline]
    pub(crate) fn common_seats(&self) -> &'static [P::Seat] {
        self.templates.iter().map(P::seats).min_by_key(|seats| seats.len()).unwrap_or_default()
    }

    /// The most seats that any of its games has.
    pub fn most_seats(&self) -> usize {
        self.templates.iter().map(|template| template.seats().len()).max().unwrap_or_default()
    }

    pub(crate) fn has_rules_of(&self, position: &P) -> bool {
        self.templates.iter().any(|template| template.has_rules_of(position))
    }

    /// Makes `game` the game of `seed`, and tells whether its start is a chosen one.
    #[inline]
    pub(crate) fn start(&self, game: &mut Game<P>, seed: u64) -> bool {
        if self.chosen.is_empty() && self.templates.len() == 1 {
            game.restart(seed);
            return false;
        }
        let mut rng = Rng::new(derive_seed(seed, 0));
        let template = &self.templates[rng.below(self.templates.len())];
        let starts = rng.weighted(&self.weights).checked_sub(1).map(|index| &self.chosen[index]);
        *game = match starts {
            Some(starts) => Game::resume(starts.draw(template, &mut rng), seed),
            None => Game::start(template.clone(), seed),
        };
        starts.is_some()
    }

    /// The usual start under the first rules.
    pub(crate) fn usual(&self, seed: u64) -> Game<P> {
        Game::start(self.templates[0].clone(), seed)
    }
}

impl<P> fmt::Debug for StartMix<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StartMix").field("weights", &self.weights).finish_non_exhaustive()
    }
}
