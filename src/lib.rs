//! Train, benchmark and watch bots for Battlesnake, a two-snake contest and classic solo snake.
//!
//! This crate ties the others together: it holds the [`presets`], a [`Roster`] turns names into
//! agents, and a [`Tournament`] ranks many of them.
//!
//! ```
//! use snake_arena::env::Duel;
//! use snake_arena::eval::Match;
//! use snake_arena::Roster;
//!
//! let (duel, roster) = (Duel::default(), Roster::default());
//! let timid = roster.agent("heuristic:kill=false", &duel)?;
//! let greedy = roster.agent("greedy", &duel)?;
//! assert!(Match::new(&duel, &*timid).against(&*greedy).games(100).summary()?.score > 0.8);
//! # Ok::<(), snake_arena::env::Error>(())
//! ```

mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod ladder;
mod plot;
pub mod presets;
mod roster;
mod serve;
mod stored;
mod sweep;
mod tournament;
mod view;

pub use roster::{AgentSpec, Playable, Roster, Run, Trained};
pub use serve::{Appearance, Listening, Serving};
pub use snake_course::export_header;
pub use snake_env::ndarray;
pub use tournament::{Tournament, TournamentResults};
pub use view::{Image, render, replay_page};
pub use {
    snake_agents as agents, snake_course as course, snake_env as env, snake_eval as eval,
    snake_train as train,
};

/// Compiles and runs the manual's Rust.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/architecture.md")]
struct Manual;

/// The program's version, which results carry.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
