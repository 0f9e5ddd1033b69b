//! What each benchmark does. Choosing the actions and restarting games are always part of it.

use std::hint::black_box;

use anyhow::Result;
use snake_agents::{Agent, Heuristic, Lineup};
use snake_env::{
    Batch, Battlesnake, BattlesnakeRules, Direction, Duel, Element, EnvSettings, Game, GameKind,
    GameState, Moves, Observation, Observe, Opponent, Rng, Solo, by_seat, with_any_game,
};
use snake_eval::Match;
use snake_train::config::Algorithm;
use snake_train::{Config, Device};
use toml::Table;

use crate::{Roster, presets};

/// Does a little of the work, and returns how many units that was.
pub type Work = Box<dyn FnMut() -> Result<u64>>;

const SEED: u64 = 1;

/// The work that `scripts/peers.py` gives Stable-Baselines3, here with a real game and 200 inputs.
const PLAIN_DQN: &str = r#"
    games_at_once = 128
    opponents = [{ agent = "random" }]
    env = { observation = "window-v1", window_radius = 2 }
    network = { hidden = [128, 64] }
    exploration = { start = 0.05, end = 0.05 }
    eval = { opponents = ["random"] }

    [dqn]
    replay = 100_000
    batch = 256
    update_every = 256
    n_step = 1
    double = false
"#;

/// The layers and the updates that `scripts/peers.py` gives MaskablePPO, here with a real game.
const BOARD_PPO: &str = r#"
    algorithm = "ppo"
    env = { observation = "board-v1" }
    network = { embedding = 128, hidden = [64, 64] }
    ppo = { rollout = 32, batch = 1024, epochs = 1 }
"#;

/// The work that `scripts/peers.py` gives Stable-Baselines3 on planes, here with a real game.
const CONVOLUTIONAL_DQN: &str = r#"
    games_at_once = 128
    env = { observation = "grid-v1" }
    network = { hidden = [128] }
    exploration = { start = 0.05, end = 0.05 }
    dqn = { replay = 4096, batch = 128, update_every = 128, n_step = 1, double = false }
"#;

/// Moves of one game after another, with `agent` in both seats.
pub fn duel_moves(mut agent: impl Agent<Duel> + 'static) -> Result<Work> {
    const MOVES: u64 = 10_000;
    let (mut game, mut rng) = (Game::start(Duel::default(), SEED), Rng::new(!SEED));
    Ok(Box::new(move || {
        for _ in 0..MOVES {
            if game.play(agent.choose(game.position(), &mut rng)?).is_some() {
                game.restart(rng.next_seed());
            }
        }
        Ok(MOVES)
    }))
}

/// Steps of solo with any random actions, so that most games are over within a few.
pub fn solo_grids(games: usize) -> Result<Work> {
    let batch: Batch<Solo> =
        Batch::new(Solo::default(), observing(Observation::Grid), games, SEED)?;
    Ok(random_steps(batch, |_| Moves::STRAIGHT))
}

/// Random safe moves of both seats, with a window written after each.
pub fn duel_windows(games: usize) -> Result<Work> {
    let batch: Batch<Duel, _, u8> =
        Batch::new(Duel::default(), observing(Observation::Window), games, SEED)?;
    Ok(random_steps(batch, |mask| mask))
}

/// Steps of the environment that the duel preset trains in.
pub fn duel_tables(games: usize) -> Result<Work> {
    against_the_baseline(Observation::Moves, games)
}

/// Steps of the environment that the duel's board presets train in.
pub fn duel_boards(games: usize) -> Result<Work> {
    against_the_baseline(Observation::Board, games)
}

/// Steps against the baseline, each with the floats of `planes-v1`.
pub fn duel_planes(games: usize) -> Result<Work> {
    let settings = observing(Observation::Planes);
    let batch = Batch::against(Duel::default(), settings, games, SEED, Heuristic::default())?;
    Ok(random_steps(batch, |mask| mask))
}

/// Random safe moves of solo, with the board written after each.
pub fn solo_boards(games: usize) -> Result<Work> {
    let batch: Batch<Solo, _, u8> =
        Batch::new(Solo::default(), observing(Observation::Board), games, SEED)?;
    Ok(random_steps(batch, |mask| mask))
}

/// Whole turns of one game after another. A game starts anew when a snake is out, so that every turn
/// has all four.
pub fn battlesnake_turns() -> Result<Work> {
    const TURNS: u64 = 10_000;
    let template = Battlesnake::new(BattlesnakeRules::default().with_snakes(4))?;
    let (mut game, mut rng) = (Game::start(template, SEED), Rng::new(!SEED));
    Ok(Box::new(move || {
        for _ in 0..TURNS {
            let board = game.position();
            game.apply(by_seat(board, |snake| Some(board.surviving_moves(snake).pick(&mut rng))));
            if game.position().living().count() < 4 {
                game.restart(rng.next_seed());
            }
        }
        Ok(TURNS)
    }))
}

/// Turns of Battlesnake, with a view written for each living snake.
pub fn battlesnake_views(observation: Observation, games: usize) -> Result<Work> {
    let template = Battlesnake::new(BattlesnakeRules::default().with_snakes(4))?;
    let batch: Batch<_, _, u8> = Batch::new(template, observing(observation), games, SEED)?;
    Ok(random_steps(batch, |mask| mask))
}

fn against_the_baseline(observation: Observation, games: usize) -> Result<Work> {
    let (settings, opponent) = (observing(observation), Lineup::of(Box::new(Heuristic::default())));
    let batch: Batch<Duel, _, u8> =
        Batch::with_opponent(Duel::default(), settings, games, SEED, Some(opponent))?;
    Ok(random_steps(batch, |mask| mask))
}

/// Games of the match runner.
pub fn evaluation() -> Result<Work> {
    let (duel, agent) = (Duel::default(), Heuristic::default());
    let games = 512 * rayon::current_num_threads() as u64;
    Ok(Box::new(move || {
        black_box(Match::new(&duel, &agent).against(&agent).games(games).seed(SEED).summary()?);
        Ok(games)
    }))
}

/// Training steps by [`PLAIN_DQN`].
pub fn plain_dqn() -> Result<Work> {
    training(Config::from_table(PLAIN_DQN.parse()?)?)
}

/// Training steps by [`CONVOLUTIONAL_DQN`], with convolutions of these `channels`.
pub fn convolutional_dqn(game: GameKind, channels: &[usize]) -> Result<Work> {
    let mut config = Config::new(game).with_settings(CONVOLUTIONAL_DQN)?;
    config.network.channels = channels.into();
    training(if game == GameKind::Duel { config.with_opponent("random", 1.0) } else { config })
}

/// Training steps by [`BOARD_PPO`].
pub fn board_ppo() -> Result<Work> {
    training(Config::from_table(BOARD_PPO.parse()?)?)
}

/// Training steps by the preset `name`.
pub fn preset(name: &str) -> Result<Work> {
    training(presets::resolve(Some(name), Table::new())?)
}

/// Floating-point operations.
pub fn matrix_products() -> Result<Work> {
    const SIDE: usize = 256;
    let multiply = snake_train::matrix_product(SIDE, &Device::default());
    Ok(Box::new(move || {
        black_box(multiply());
        Ok(2 * SIDE.pow(3) as u64)
    }))
}

fn observing(observation: Observation) -> EnvSettings {
    EnvSettings::default().with_observation(observation)
}

/// Steps `batch` with actions drawn from what `choices` makes of each mask.
fn random_steps<P: Observe, O: Opponent<P> + Clone + 'static, E: Element + 'static>(
    mut batch: Batch<P, O, E>,
    choices: impl Fn(Moves) -> Moves + 'static,
) -> Work {
    let (mut actions, mut rng) = (vec![Direction::Up; batch.masks().len()], Rng::new(!SEED));
    Box::new(move || {
        for (action, &mask) in actions.iter_mut().zip(batch.masks()) {
            *action = choices(mask).pick(&mut rng);
        }
        black_box(batch.step(&actions));
        Ok(batch.games() as u64)
    })
}

/// The replay memory is filled first, as it is for nearly all of a real run.
fn training(mut config: Config) -> Result<Work> {
    let replay = if config.algorithm == Algorithm::Dqn { config.dqn.replay as u64 } else { 0 };
    config.dqn.warmup = replay;
    let mut advance: Work = with_any_game!(config.rules()?, |template| {
        let mut trainer = Roster::default().trainer(&config, &template)?.build()?;
        Box::new(move || Ok(trainer.advance()?))
    });
    let mut steps = 0;
    while steps < replay {
        steps = advance()?;
    }
    Ok(Box::new(move || {
        let before = std::mem::replace(&mut steps, advance()?);
        Ok(steps - before)
    }))
}
