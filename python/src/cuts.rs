//! Gymnasium's `max_episode_steps`: games that are cut short, and have no outcome.

use std::borrow::Cow;
use std::collections::HashMap;

use pyo3::prelude::*;
use snake_arena::env::{Step, derive_seed};

use crate::arguments;
use crate::error::Result;
use crate::games::Games;
use crate::infos::Standing;

pub struct Cuts {
    limit: Option<u32>,
    /// For each game, where the stream stands that deals it anew in the step of a cut.
    pub seeds: Vec<u64>,
    /// The observation and the standing of each game that was last set aside.
    endings: HashMap<usize, (Vec<f32>, Standing)>,
}

impl Cuts {
    pub fn new(limit: &Bound<'_, PyAny>, games: usize) -> Result<Self> {
        let read = || arguments::whole("max_episode_steps", limit, 1..=u32::MAX.into());
        let limit = (!limit.is_none()).then(read).transpose()?.map(|limit| limit as u32);
        Ok(Self { limit, seeds: (0..games as u64).collect(), endings: HashMap::new() })
    }

    /// `steps`, with those that reach the limit truncated.
    pub fn apply<'a>(&self, steps: &'a [Step]) -> Cow<'a, [Step]> {
        let mut steps = Cow::Borrowed(steps);
        if let Some(limit) = self.limit {
            steps.to_mut().iter_mut().for_each(|step| step.truncated |= step.info.steps >= limit);
        }
        steps
    }

    /// Keeps the endings of the games that the last step cut, and returns each with a new seed.
    pub fn set_aside(&mut self, games: &dyn Games) -> Vec<(usize, u64)> {
        let Some(limit) = self.limit else { return Vec::new() };
        self.endings.clear();
        let steps = games.steps().iter().enumerate();
        let cut = steps.filter(|(_, step)| !step.is_last() && step.info.steps >= limit);
        cut.map(|(game, step)| {
            let mut observation = vec![0.0; games.observer().len()];
            games.observe(game, step.info.seat, &mut observation);
            self.endings.insert(game, (observation, games.standing(game, step.info.seat)));
            self.seeds[game] = derive_seed(self.seeds[game], u64::MAX);
            (game, self.seeds[game])
        })
        .collect()
    }

    /// Like [`Games::ending`], for a game that was set aside too.
    pub fn ending(&self, games: &dyn Games, game: usize, out: &mut [f32]) -> Standing {
        let Some((observation, standing)) = self.endings.get(&game) else {
            return games.ending(game, out);
        };
        out.copy_from_slice(observation);
        *standing
    }
}
