//! The bots that need no neural network. Each is an [`Agent`].
//!
//! The default feature `outside` adds bots that live in other processes.
//!
//! ```
//! use snake_agents::{Agent, Forfeit};
//! use snake_env::{Direction, Duel, Position, Rng};
//!
//! #[derive(Clone)]
//! struct FirstSafeMove;
//!
//! impl Agent<Duel> for FirstSafeMove {
//!     fn choose(&mut self, duel: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
//!         Ok(duel.safe_moves().iter().next().unwrap_or(Direction::Up))
//!     }
//! }
//! ```

pub mod battlesnake;
mod encircle;
mod greedy;
mod heuristic;
#[cfg(feature = "outside")]
#[doc(hidden)]
pub mod outside;
mod random;
mod search;
mod solo;
mod tactics;
mod territory;

pub use greedy::Greedy;
pub use heuristic::Heuristic;
#[cfg(feature = "outside")]
pub use outside::{Limits, OutsideBot, split_words};
pub use random::{Noisy, Random};
pub use search::Search;
pub use snake_env::{Agent, AgentStyle, Forfeit, Lineup};
pub use solo::{Hamilton, Solver};
pub use territory::Territory;
