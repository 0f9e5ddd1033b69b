//! Exact, fast rules and reinforcement-learning environments for three snake games: the
//! two-snake [`Duel`], classic [`Solo`] snake and [`Battlesnake`].
//!
//! - A [`Position`] is the pure rules of the duel or solo. It holds no random stream, so whoever is shown one
//!   cannot see future deals.
//! - A [`Game`] is a position with the random stream that deals its items.
//! - A [`Batch`] steps many games, with observations and rewards. An [`Env`] is a batch of one, Gym
//!   style. They need only the narrow trait [`GameState`].
//!
//! ```
//! use snake_env::{Env, EnvSettings, Solo};
//!
//! let mut env = Env::new(Solo::default(), EnvSettings::default())?;
//! assert_eq!(env.reset(7).shape(), [5, 10, 10]);
//! let action = env.mask().iter().next().expect("a mask is never empty");
//! let (_observation, step) = env.step(action);
//! assert!(!step.terminated);
//! # Ok::<(), snake_env::Error>(())
//! ```

mod agent;
mod any_game;
mod ascii;
mod batch;
pub mod battlesnake;
mod bitboard;
mod deal;
mod duel;
mod env;
mod episode;
mod error;
mod game;
mod geometry;
pub mod input;
mod lineup;
mod losses;
mod observe;
mod opponent;
mod preview;
mod record;
mod rewards;
mod rng;
mod scene;
mod settings;
mod snake;
mod solo;
mod start_mix;
mod starts;
mod state;
mod symmetry;

pub use agent::{Agent, AgentStyle, Answers, Forfeit};
pub use any_game::{AnyGame, AnyRules, GameKind};
pub use ascii::parse_start;
pub use batch::{Batch, BatchState, StoredGames};
pub use battlesnake::{Battlesnake, BattlesnakeRules};
pub use bitboard::Bitboard;
pub use deal::{Dealer, Item, NoDeals, Vacancies};
pub use duel::{Duel, DuelRules};
pub use env::Env;
pub use episode::{Info, Step};
pub use error::Error;
pub use game::{Ending, Game, Outcome, Position};
pub use geometry::{Cell, Direction, MAX_SIDE, Moves, Seat};
pub use lineup::Lineup;
pub use losses::{Judged, LossCause};
pub use ndarray;
pub use observe::{Element, Encoder, Form, IndexLayout, Observation, Observe, Observer, TurnBased};
pub use opponent::{IntoOpponent, NoOpponent, Opponent, Turn};
pub use preview::Preview;
pub use record::{Record, RecordResult, Replay};
pub use rewards::{Bill, Rewards};
pub use rng::{Rng, derive_seed};
pub use scene::{Scene, SnakeScene};
pub use settings::{EarlyEnding, EnvSettings};
pub use snake::Snake;
pub use solo::{Solo, SoloRules};
pub use start_mix::StartMix;
pub use starts::{RandomStarts, RingStarts, SavedStarts, Starts};
pub use state::{AnySeat, BySeat, GameState, Value, by_seat};
pub use symmetry::Symmetry;
