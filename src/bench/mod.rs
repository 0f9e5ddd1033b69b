//! Benchmarks of the product's own code paths; see `docs/performance.md`.

mod work;

use std::time::{Duration, Instant};

use anyhow::Result;
use snake_agents::{Heuristic, Random};
use snake_env::GameKind::{Duel, Solo};
use snake_env::Observation;

use Threads::{All, One};
use work::Work;

/// The rate is the median of this many timings, after one more that warms up.
const TIMINGS: usize = 5;

/// One figure that `bench` reports.
pub struct Benchmark {
    /// Its key in the JSON.
    pub name: &'static str,
    pub description: &'static str,
    pub threads: Threads,
    prepare: fn() -> Result<Work>,
}

#[derive(Clone, Copy)]
pub enum Threads {
    One,
    /// As many as the current pool has.
    All,
}

impl Threads {
    pub fn count(self) -> usize {
        match self {
            One => 1,
            All => rayon::current_num_threads(),
        }
    }
}

#[rustfmt::skip]
pub const BENCHMARKS: &[Benchmark] = &[
    row("duel_moves", One, "bare rules, random safe moves", || work::duel_moves(Random)),
    row("heuristic_moves", One, "heuristic against itself", || work::duel_moves(Heuristic::default())),
    row("solo_grid_steps", One, "256 games, 5 float planes", || work::solo_grids(256)),
    row("solo_grid_steps_2560", One, "the same, 2,560 games", || work::solo_grids(2560)),
    row("duel_window_steps", One, "256 games, 11×11 bytes", || work::duel_windows(256)),
    row("duel_window_steps_all", All, "the same", || work::duel_windows(256)),
    row("duel_window_steps_2560", One, "the same, 2,560 games", || work::duel_windows(2560)),
    row("duel_window_steps_2560_all", All, "the same", || work::duel_windows(2560)),
    row("duel_table_steps", One, "256 games, moves table, against heuristic", || work::duel_tables(256)),
    row("duel_table_steps_all", All, "the same", || work::duel_tables(256)),
    row("duel_table_steps_2560", One, "the same, 2,560 games", || work::duel_tables(2560)),
    row("duel_board_steps", One, "256 games, board-v1, against heuristic", || work::duel_boards(256)),
    row("duel_board_steps_2560", One, "the same, 2,560 games", || work::duel_boards(2560)),
    row("duel_planes_steps", One, "256 games, planes-v1 as floats, against heuristic", || work::duel_planes(256)),
    row("solo_board_steps", One, "256 games, board-v1", || work::solo_boards(256)),
    row("battlesnake_turns", One, "bare rules with food, four snakes, random safe moves", work::battlesnake_turns),
    row("battlesnake_steps", One, "256 games of four snakes, planes-v1 as bytes for each", || work::battlesnake_views(Observation::Planes, 256)),
    row("battlesnake_steps_2560", One, "the same, 2,560 games", || work::battlesnake_views(Observation::Planes, 2560)),
    row("battlesnake_territory_steps", One, "256 games, territory-v1", || work::battlesnake_views(Observation::Territory, 256)),
    row("eval_games", One, "a match of heuristic against itself", work::evaluation),
    row("eval_games_all", All, "the same", work::evaluation),
    row("dqn_steps_one", One, "plain DQN, 200-128-64-8, against random", work::plain_dqn),
    row("dqn_steps", All, "the same", work::plain_dqn),
    row("solo_conv_steps_one", One, "DQN on solo's grid, 16 channels", || work::convolutional_dqn(Solo, &[16])),
    row("solo_conv_steps", All, "the same", || work::convolutional_dqn(Solo, &[16])),
    row("duel_conv_steps_one", One, "DQN on the duel's grid, 16 and 16 channels", || work::convolutional_dqn(Duel, &[16, 16])),
    row("duel_conv_steps", All, "the same", || work::convolutional_dqn(Duel, &[16, 16])),
    row("ppo_steps_one", One, "PPO on the duel's board-v1, against heuristic", work::board_ppo),
    row("ppo_steps", All, "the same", work::board_ppo),
    row("preset_steps", One, "training by the duel preset", || work::preset("duel")),
    row("preset_steps_all", All, "the same", || work::preset("duel")),
    row("selfplay_steps", One, "training by duel-selfplay", || work::preset("duel-selfplay")),
    row("selfplay_steps_all", All, "the same", || work::preset("duel-selfplay")),
    row("duel_dqn_steps", One, "training by duel-dqn", || work::preset("duel-dqn")),
    row("duel_dqn_steps_all", All, "the same", || work::preset("duel-dqn")),
    row("duel_grid_steps", One, "training by duel-grid", || work::preset("duel-grid")),
    row("duel_grid_steps_all", All, "the same", || work::preset("duel-grid")),
    row("battlesnake_training_steps", One, "training by the battlesnake preset", || work::preset("battlesnake")),
    row("battlesnake_training_steps_all", All, "the same", || work::preset("battlesnake")),
    row("matmul_flops", One, "256×256 matrices of f32, through burn", work::matrix_products),
];

const fn row(
    name: &'static str,
    threads: Threads,
    description: &'static str,
    prepare: fn() -> Result<Work>,
) -> Benchmark {
    Benchmark { name, description, threads, prepare }
}

impl Benchmark {
    /// The work done per second, measured in about `time`.
    pub fn measure(&self, time: Duration) -> Result<f64> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.count()).build()?;
        pool.install(|| {
            let (mut work, each) = ((self.prepare)()?, time / (TIMINGS as u32 + 1));
            rate(&mut work, each)?;
            let mut rates: Vec<f64> =
                (0..TIMINGS).map(|_| rate(&mut work, each)).collect::<Result<_>>()?;
            rates.sort_by(f64::total_cmp);
            Ok(rates[TIMINGS / 2])
        })
    }
}

fn rate(work: &mut Work, time: Duration) -> Result<f64> {
    let (began, mut done) = (Instant::now(), 0);
    loop {
        done += work()?;
        let elapsed = began.elapsed();
        if elapsed > time {
            return Ok(done as f64 / elapsed.as_secs_f64());
        }
    }
}
