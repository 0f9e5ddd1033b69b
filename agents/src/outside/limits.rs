//! What an outside bot may use.

use std::time::Duration;

use snake_env::battlesnake::api::USUAL_TIMEOUT;
use snake_env::input::check_range;
use snake_env::{Error, GameKind};

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

/// What an [`OutsideBot`](super::OutsideBot) may use.
///
/// Times are the CPU time of its processes. One that sleeps is stopped by the wall clock, after an
/// extra nine times the limit, but from 1 to 10 seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// The time for each move.
    pub move_time: Duration,
    /// The time from a process's start until it is ready.
    pub start_time: Duration,
    /// The time for each attempt to compile a header.
    pub compile_time: Duration,
    /// The resident memory of the bot and its children, in MiB.
    pub memory_mib: u32,
    /// What it may print in one game, in MiB.
    pub output_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            move_time: Duration::from_secs(1),
            start_time: Duration::from_secs(10),
            compile_time: Duration::from_secs(60),
            memory_mib: 1024,
            output_mib: 16,
        }
    }
}

impl Limits {
    /// The defaults for `game`. A Battlesnake server has the leaderboards' time for a move.
    pub fn of_game(game: GameKind) -> Self {
        match game {
            GameKind::Battlesnake => {
                Self { move_time: Duration::from_millis(USUAL_TIMEOUT.into()), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// Refuses limits that no bot could keep, and times of more than a day.
    pub fn validate(&self) -> Result<(), Error> {
        let times = [
            ("move-time", self.move_time),
            ("start-time", self.start_time),
            ("compile-time", self.compile_time),
        ];
        for (key, time) in times {
            if !(Duration::from_millis(1)..=LONGEST).contains(&time) {
                return Err(Error::setting(
                    key,
                    format!("is {time:?}, but must be from 1ms to 24h"),
                ));
            }
        }
        check_range("bot-memory", self.memory_mib, 1..=1 << 20)?;
        check_range("bot-output", self.output_mib, 1..=1 << 20)
    }
}
