//! Matches and [`tournament`]s between agents, and statistics that can be trusted.
//!
//! ```
//! use snake_agents::{Greedy, Random};
//! use snake_env::Duel;
//! use snake_eval::Match;
//!
//! let summary = Match::new(&Duel::default(), &Greedy).against(&Random).games(100).seed(1).summary()?;
//! assert!(summary.score_low > 0.5);
//! # Ok::<(), snake_env::Error>(())
//! ```

mod bootstrap;
mod comparison;
mod forfeits;
mod lead;
mod matches;
mod ratings;
mod report;
mod rows;
mod runner;
mod sprt;
mod standings;
mod statistics;
mod summary;
pub mod tournament;

pub use bootstrap::{bootstrap_interval, interquartile_mean};
pub use comparison::Comparison;
pub use forfeits::{ForfeitReason, WATCHED_GAMES, check_still_plays};
pub use lead::Lead;
pub use matches::{MAX_GAMES, Match};
pub use ratings::{Ratings, expected_score};
pub use report::table;
pub use rows::{GameRow, spreadsheet_text};
pub use runner::{PlayedGame, play_games, play_rotations};
pub use snake_env::{Judged, LossCause};
pub use sprt::{Sprt, Verdict};
pub use standings::{AnswerTimes, SeatResult, Standing, Standings};
pub use statistics::{Interval, PairedScores};
pub use summary::{Summary, Tally, WinsDrawsLosses};
