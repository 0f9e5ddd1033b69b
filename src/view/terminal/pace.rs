//! Speed and pausing.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::KeyCode;

/// The steps of the speed keys, in rounds a second.
pub const SPEEDS: [f64; 13] =
    [1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0, 15.0, 25.0, 50.0, 100.0, 250.0, 1000.0];

/// After a longer stall, the game carries on instead of catching up.
const MAX_LAG: Duration = Duration::from_millis(40);

/// A clock that says when the next move is due.
pub struct Pace {
    pub is_paused: bool,
    speed: f64,
    moves_per_round: usize,
    last_move: Instant,
}

impl Pace {
    pub fn new(speed: f64, moves_per_round: usize) -> Self {
        Self { is_paused: false, speed, moves_per_round, last_move: Instant::now() }
    }

    /// Whether a move is due. If so, the wait for the next one begins.
    pub fn take_move(&mut self) -> bool {
        let interval = Duration::from_secs_f64(1.0 / (self.speed * self.moves_per_round as f64));
        let is_due = !self.is_paused && self.last_move.elapsed() >= interval;
        if is_due {
            self.last_move += interval;
            if self.last_move.elapsed() > MAX_LAG {
                self.restart_wait();
            }
        }
        is_due
    }

    pub fn restart_wait(&mut self) {
        self.last_move = Instant::now();
    }

    /// Handles the keys for pause and speed, and tells whether `key` was one.
    pub fn press(&mut self, key: KeyCode) -> bool {
        let (speed, mut steps) = (self.speed, SPEEDS.into_iter());
        match key {
            KeyCode::Char(' ' | 'p') => self.is_paused ^= true,
            KeyCode::Char('+' | '=') => self.speed = steps.find(|&s| s > speed).unwrap_or(speed),
            KeyCode::Char('-' | '_') => self.speed = steps.rfind(|&s| s < speed).unwrap_or(speed),
            _ => return false,
        }
        true
    }
}

impl std::fmt::Display for Pace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} · {} rounds/s", if self.is_paused { "paused" } else { "playing" }, self.speed)
    }
}
