//! One shard's games, played ε-greedily.

use serde::{Deserialize, Serialize};
use snake_agents::Lineup;
use snake_env::{
    Batch, BatchState, Direction, Ending, Error, Moves, Observe, Rng, Step, derive_seed,
};

use crate::Config;
use crate::network::{Network, Values};

pub(crate) struct Actor<P> {
    pub(crate) games: Batch<P, Lineup<P>, u8>,
    /// For exploring and for sampling.
    pub(crate) rng: Rng,
    /// The episodes that ended since the last row of the log, by opponent.
    pub(crate) recent: Vec<EpisodeTotals>,
    returns: Vec<f32>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct EpisodeTotals {
    pub(crate) count: u64,
    pub(crate) reward: f64,
    pub(crate) score: f64,
    pub(crate) food: f64,
    pub(crate) steps: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ActorState<P> {
    games: BatchState<P>,
    rng: Rng,
    recent: Vec<EpisodeTotals>,
    returns: Vec<f32>,
}

impl<P: Observe> Actor<P> {
    /// `games` games against `opponent`, which has `members` members; 1 in solo.
    pub(crate) fn new(
        config: &Config,
        template: &P,
        games: usize,
        seed: u64,
        opponent: Option<Lineup<P>>,
        members: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            games: Batch::with_opponent(
                template.clone(),
                config.env,
                games,
                derive_seed(seed, 0),
                opponent,
            )?,
            rng: Rng::new(derive_seed(seed, 1)),
            recent: vec![EpisodeTotals::default(); members],
            returns: vec![0.0; games],
        })
    }

    /// Each game's observation and mask.
    pub(crate) fn observations(&self) -> impl Iterator<Item = (&[u8], Moves)> {
        self.games
            .masks()
            .iter()
            .enumerate()
            .map(|(game, &mask)| (self.games.observation(game), mask))
    }

    /// The observation and mask on which `game` last ended.
    pub(crate) fn final_observation(&self, game: usize) -> (Vec<u8>, Moves) {
        let mut observation = vec![0; self.games.observer().compact_len()];
        let mask = self.games.final_observation(game, &mut observation);
        (observation, mask)
    }

    /// What `network` says of each game, and the move chosen there.
    pub(crate) fn choose(
        &mut self,
        network: &Network,
        epsilon: f64,
    ) -> (Vec<Values>, Vec<Direction>) {
        let values = network.values(self.observations());
        let choose = |(values, &mask): (&Values, &Moves)| {
            if self.rng.chance(epsilon) { mask.pick(&mut self.rng) } else { values.best(mask) }
        };
        let actions = values.iter().zip(self.games.masks()).map(choose).collect();
        (values, actions)
    }

    /// Makes the moves. `games.steps()` then tells what they brought.
    pub(crate) fn step(&mut self, actions: &[Direction]) {
        for (step, reward) in self.games.step(actions).iter().zip(&mut self.returns) {
            *reward += step.reward;
            if step.is_last() {
                self.recent[step.info.opponent]
                    .add(&EpisodeTotals::of(step, std::mem::take(reward)));
            }
        }
    }

    pub(crate) fn state(&self) -> ActorState<P> {
        ActorState {
            games: self.games.state(),
            rng: self.rng.clone(),
            recent: self.recent.clone(),
            returns: self.returns.clone(),
        }
    }

    /// Returns the games that could not be resumed, and were replaced by new ones.
    pub(crate) fn restore(&mut self, state: ActorState<P>) -> Result<Vec<usize>, Error> {
        if state.recent.len() != self.recent.len() {
            return Err(Error::Invalid("the stored games have another number of opponents".into()));
        }
        let replaced = self.games.restore(state.games)?;
        (self.rng, self.recent, self.returns) = (state.rng, state.recent, state.returns);
        replaced.iter().for_each(|&game| self.returns[game] = 0.0);
        Ok(replaced)
    }
}

impl EpisodeTotals {
    fn of(last: &Step, reward: f32) -> Self {
        let score = match last.info.outcome.map(|outcome| (outcome.winner, outcome.ending)) {
            Some((Some(winner), _)) => f64::from(winner == last.info.seat),
            Some((None, Ending::Timeout)) => 0.5,
            _ => 0.0,
        };
        let food = last.info.scores[last.info.seat.index()].into();
        Self { count: 1, reward: reward.into(), score, food, steps: last.info.steps.into() }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.reward += other.reward;
        self.score += other.score;
        self.food += other.food;
        self.steps += other.steps;
    }

    /// `total` for an episode, if there was any.
    pub(crate) fn mean(&self, total: f64) -> Option<f64> {
        (self.count > 0).then(|| total / self.count as f64)
    }
}
