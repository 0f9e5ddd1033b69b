//! The learners, and what they share.
//!
//! The games are split into a fixed number of shards. Each shard plays its own games and works out
//! the gradient of its own part of a batch, and the parts are summed in shard order. So the cores
//! share nothing but the weights, and their number cannot change the result.

mod dqn;
mod observations;
mod optimizer;
mod ppo;
mod pqn;
mod priorities;
mod q_learning;
mod replay;
mod replay_v1;
mod rollout;
mod shards;
mod training;

pub(crate) use observations::LARGEST_PLAIN;
pub use rollout::{Played, Rollout};
pub(crate) use training::Progress;
pub use training::Training;

use serde::{Deserialize, Serialize};
use snake_env::Direction;

use crate::burn::tensor::Tensor;
use crate::config::Algorithm;
use crate::{Checkpoint, Config, Error, ForwardPass, Parts, Policy, Scores};

/// An algorithm that plays and improves the weights. The trainer does the rest: opponents,
/// evaluation, logs and checkpoints.
///
/// `train/examples/own_learner.rs` is a whole one.
pub trait Learner: Send {
    /// What models record it as.
    fn name(&self) -> String;

    /// What it makes of the network's scores.
    fn scores(&self) -> Scores;

    /// Plays at least one step, and learns. A run can be logged, saved or stopped only between
    /// calls, so one should take less than a second.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error>;

    /// The columns that it adds to `train.csv`; see [`Training::record`].
    fn metrics(&self) -> &[&'static str] {
        &[]
    }

    /// Adds what it remembers between calls to a checkpoint.
    fn save<'a>(&'a self, _parts: &mut Parts<'a>) {}

    /// Takes that back, after the weights and the games have been restored.
    fn load(
        &mut self,
        _checkpoint: &Checkpoint<'_>,
        _training: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        Ok(())
    }
}

/// The learner that `config` names, for compact observations of `observation_len` bytes.
pub(crate) fn built_in(config: &Config, observation_len: usize) -> Box<dyn Learner> {
    match config.algorithm {
        Algorithm::Dqn => Box::new(dqn::Dqn::new(config, observation_len)),
        Algorithm::Pqn => Box::new(pqn::Pqn::new(config)),
        Algorithm::Ppo => Box::new(ppo::Ppo::new(config)),
    }
}

/// Adds to each sample's loss `weight` times its cross-entropy towards the teacher's move.
fn taught(
    losses: Tensor<1>,
    pass: &ForwardPass<'_>,
    moves: impl Iterator<Item = Option<Direction>>,
    weight: f32,
    temperature: f32,
) -> Tensor<1> {
    match weight {
        0.0 => losses,
        _ => losses + pass.cross_entropies(&moves.collect::<Vec<_>>(), temperature) * weight,
    }
}

/// The mean of `numbers` for the log, each counting as many samples as its weight says.
fn weighted_mean(numbers: impl IntoIterator<Item = f32>, weights: &[f32]) -> f32 {
    let sum: f32 = numbers.into_iter().zip(weights).map(|(number, weight)| number * weight).sum();
    sum / weights.len() as f32
}

/// Perhaps a `T` for each stream.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct ByStream<T>(Vec<Option<T>>);

impl<T> Default for ByStream<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> ByStream<T> {
    fn get(&self, stream: usize) -> Option<T> {
        *self.0.get(stream)?
    }

    fn take(&mut self, stream: usize) -> Option<T> {
        self.0.get_mut(stream)?.take()
    }

    fn set(&mut self, stream: usize, value: Option<T>) {
        if stream >= self.0.len() {
            self.0.resize(stream + 1, None);
        }
        self.0[stream] = value;
    }
}

/// The network of `policy` with the weights of the part `name`, if there is one.
fn load_weights(
    checkpoint: &Checkpoint<'_>,
    name: &str,
    policy: &Policy,
) -> Result<Option<Policy>, snake_env::Error> {
    let fits = |weights: &Vec<f32>| weights.len() == policy.weights().len();
    let load = |_| Ok(policy.with_weights(&checkpoint.part_that(name, 1, fits)?));
    checkpoint.version(name).map(load).transpose()
}

/// The size of part `index` when `total` is split as evenly as can be.
pub(crate) fn share(total: usize, parts: usize, index: usize) -> usize {
    total / parts + usize::from(index < total % parts)
}

#[cfg(test)]
mod tests {
    //! Each learner on a game of three seats that move at once, whose values are known.

    use std::ops::{Index, IndexMut};
    use std::sync::Arc;

    use snake_agents::{Agent, Forfeit, Lineup};
    use snake_env::{
        AnySeat, Encoder, Ending, Form, GameState, Moves, Outcome, Rng, Symmetry, Value,
    };
    use snake_eval::{Judged, play_games};

    use super::*;
    use crate::config::StartPlan;
    use crate::play::{Collector, Environment};
    use crate::{Device, Games, Observed};

    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    struct Player(usize);

    impl AnySeat for Player {
        type Each<T: Value + Default> = [T; 3];

        fn number(self) -> usize {
            self.0
        }
    }

    impl<T> Index<Player> for [T] {
        type Output = T;

        fn index(&self, player: Player) -> &T {
            &self[player.0]
        }
    }

    impl<T> IndexMut<Player> for [T] {
        fn index_mut(&mut self, player: Player) -> &mut T {
            &mut self[player.0]
        }
    }

    /// Three rounds, in each of which seat `n` eats if it plays action `n`. Seat 0 is out after the
    /// first round, seat 1 comes second, and seat 2 wins.
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Toy {
        round: u32,
        eaten: [u32; 3],
        viewer: Player,
    }

    impl GameState for Toy {
        type Seat = Player;
        const ACTIONS: usize = 4;
        const IS_SIMULTANEOUS: bool = true;

        fn seats(&self) -> &'static [Player] {
            &[Player(0), Player(1), Player(2)]
        }

        fn begin(&mut self, _: &mut Rng) {
            *self = Self::default();
        }

        fn apply(&mut self, moves: [Option<Direction>; 3], _: &mut Rng) {
            for &seat in self.seats() {
                assert_eq!(
                    moves[seat].is_some(),
                    self.is_to_move(seat),
                    "all that live move at once"
                );
                self.eaten[seat] += u32::from(moves[seat] == Direction::from_index(seat.0));
            }
            self.round += 1;
        }

        fn ending(&self) -> Option<Outcome<Player>> {
            (self.round == 3).then_some(Outcome { winner: Some(Player(2)), ending: Ending::Death })
        }

        fn viewer(&self) -> Player {
            self.viewer
        }

        fn show_to(&mut self, seat: Player) {
            self.viewer = seat;
        }

        fn is_to_move(&self, seat: Player) -> bool {
            self.result(seat).is_none()
        }

        fn result(&self, seat: Player) -> Option<f32> {
            (self.round >= [1, 3, 3][seat]).then_some(seat.0 as f32 / 2.0)
        }

        fn legal_moves(&self, _: Player) -> Moves {
            Moves::STRAIGHT
        }

        fn surviving_moves(&self, _: Player) -> Moves {
            Moves::STRAIGHT
        }

        fn food_eaten(&self, seat: Player) -> u32 {
            self.eaten[seat]
        }

        fn has_rules_of(&self, _: &Self) -> bool {
            true
        }
    }

    impl Judged for Toy {
        fn rounds(&self) -> u32 {
            self.round
        }
    }

    struct RoundAndSeat;

    impl Encoder<Toy> for RoundAndSeat {
        fn name(&self) -> String {
            "round-and-seat".into()
        }

        fn form(&self) -> Form {
            Form::Tensor(vec![12])
        }

        fn encode(&self, toy: &Toy, seat: Player, compact: &mut [u8]) -> Symmetry {
            compact.fill(0);
            compact[3 * toy.round as usize + seat.0] = 255;
            Symmetry::IDENTITY
        }
    }

    /// Always eats.
    #[derive(Clone)]
    struct Eater;

    impl Agent<Toy> for Eater {
        fn choose(&mut self, toy: &Toy, _: &mut Rng) -> Result<Direction, Forfeit> {
            Ok(Direction::ALL[toy.viewer().0])
        }
    }

    /// No seat's loss is another's gain: food pays 0.5, costs each of the others 0.1, and second place pays 0.3.
    const SETTINGS: &str = "gamma = 0.9 \n steps = 60_000 \n games_at_once = 16 \n shards = 1 \n network.hidden = [32] \n \
        env.rewards = { food = 0.5, opponent_food = -0.1, draw = 0.3 } \n optimizer.learning_rate = 0.005 \n \
        exploration = { start = 1, end = 0.01, steps = '50%' } \n pqn = { rollout = 5, batch = 64 } \n \
        ppo = { rollout = 5, batch = 64, entropy_end = 0 } \n \
        dqn = { replay = 3000, warmup = 200, batch = 64, update_every = 16, target_every = 20, n_step = 2 }";

    fn learns_the_values(changes: &str, opponent: Option<Lineup<Toy>>) {
        let config =
            Config::default().with_settings(SETTINGS).unwrap().with_settings(changes).unwrap();
        let encoder: Arc<dyn Encoder<Toy>> = Arc::new(RoundAndSeat);
        let policy = Policy::untrained(
            encoder.clone(),
            &config.network,
            config.scores(),
            &Device::default(),
            1,
        );
        let (template, others, chosen, reward, teacher) = Default::default();
        let starts = StartPlan { template, others, chosen };
        let environment = Environment { starts, encoder, reward, teacher, opponent, members: 1 };
        let mut games = Collector::new(&config, &environment, config.games_at_once, 1).unwrap();
        let (mut progress, mut learner) =
            (Progress::new(policy.unwrap(), &config), built_in(&config, 12));
        while progress.steps < config.steps {
            let shards = vec![&mut games as &mut dyn Games];
            learner
                .advance(&mut Training { config: &config, progress: &mut progress, shards })
                .unwrap();
        }

        let from_round = |round: u32, end: f32| {
            (round..2).rev().fold(0.4 + end, |later, at| [0.3, 0.4][at as usize] + 0.9 * later)
        };
        let later_seats = (0..3).flat_map(|round| {
            [(round, 1, from_round(round, 0.3)), (round, 2, from_round(round, 1.0))]
        });
        for (round, seat, exact) in later_seats.chain([(0, 0, 0.3 - 1.0)]) {
            let mut compact = [0; 12];
            RoundAndSeat.encode(&Toy { round, ..Toy::default() }, Player(seat), &mut compact);
            let seen = progress
                .policy
                .predict(&[Observed { compact: &compact, mask: Moves::STRAIGHT }])[0];
            assert_eq!(seen.best().index(), seat, "{changes}: round {round}");
            assert!(
                (seen.value() - exact).abs() < 0.05,
                "{changes}: seat {seat} in round {round}: {} for {exact}",
                seen.value()
            );
        }
    }

    #[test]
    fn each_learner_finds_the_values_of_three_seats_that_move_at_once() {
        for changes in [
            "algorithm = 'dqn'",
            "dqn.prioritized = true",
            "algorithm = 'pqn'",
            "algorithm = 'ppo'",
        ] {
            learns_the_values(changes, None);
            learns_the_values(changes, Some(Lineup::of(Box::new(Eater))));
        }
    }

    #[test]
    fn the_runner_asks_each_living_seat_and_scores_it() {
        let game =
            play_games(&Toy::default(), &[&Eater as &dyn Agent<Toy>; 3], &[1]).unwrap().remove(0);
        assert_eq!(
            (game.scores, game.food, game.move_counts),
            ([0.0, 0.5, 1.0], [1, 3, 3], [1, 3, 3])
        );
    }
}
