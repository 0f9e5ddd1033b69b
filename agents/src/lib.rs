//! The [`Agent`] trait, and the bots that need no neural network.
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

mod agent;
mod encircle;
mod greedy;
mod heuristic;
mod lineup;
mod outside;
mod random;
mod search;
mod solo;
mod tactics;
mod territory;

pub use agent::{Agent, AgentStyle, Forfeit};
pub use greedy::Greedy;
pub use heuristic::Heuristic;
pub use lineup::Lineup;
pub use outside::{Entry, Finding, HeaderOutline, Limits, OutsideBot, Rehearsal};
pub use random::{Noisy, Random};
pub use search::Search;
pub use solo::{Hamilton, Solver};
pub use territory::Territory;
