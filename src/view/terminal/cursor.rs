//! The place in a recorded game, and the keys that move it.

use ratatui::crossterm::event::KeyCode;

use super::pace::Pace;

/// The frames that a page key skips.
const JUMP: usize = 50;

pub struct Cursor {
    pub at: usize,
    last: usize,
    pace: Pace,
}

impl Cursor {
    pub fn new(last: usize, mut pace: Pace, is_paused: bool) -> Self {
        pace.is_paused = is_paused || last == 0;
        Self { at: 0, last, pace }
    }

    /// Lets time pass, and tells whether it has moved.
    pub fn advance(&mut self) -> bool {
        let before = self.at;
        while self.pace.take_move() {
            self.at = self.last.min(self.at + 1);
            self.pace.is_paused = self.at == self.last;
        }
        self.at != before
    }

    /// Goes to a frame, and pauses there.
    pub fn seek(&mut self, to: usize) {
        self.at = to.min(self.last);
        self.pace.is_paused = true;
    }

    /// Goes to the next of `frames`, or else to the first.
    pub fn seek_next(&mut self, mut frames: impl Iterator<Item = usize> + Clone) {
        let next = frames.clone().find(|&frame| frame > self.at).or(frames.next());
        next.into_iter().for_each(|frame| self.seek(frame));
    }

    /// Handles a key, and tells whether it meant something here.
    pub fn press(&mut self, key: KeyCode) -> bool {
        match key {
            KeyCode::Left | KeyCode::Char('h' | ',') => self.seek(self.at.saturating_sub(1)),
            KeyCode::Right | KeyCode::Char('l' | '.') => self.seek(self.at + 1),
            KeyCode::PageUp => self.seek(self.at.saturating_sub(JUMP)),
            KeyCode::PageDown => self.seek(self.at + JUMP),
            KeyCode::Home => self.seek(0),
            KeyCode::End => self.seek(self.last),
            _ if !self.pace.press(key) => return false,
            // Playing from the end starts over.
            _ if self.at == self.last && !self.pace.is_paused => self.at = 0,
            _ => {}
        }
        true
    }

    /// The keys of a playback, in two lines.
    pub fn keys(has_drops: bool) -> [super::screen::Keys; 2] {
        let mut keys = vec![("space", "pause"), ("← →", "step"), ("+ -", "speed"), ("s", "save")];
        keys.extend(has_drops.then_some(("d", "next drop")));
        keys.push(("q", "quit"));
        [keys, vec![("Home End", "start, end"), ("PgUp PgDn", "50 moves")]]
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} · {}/{}", self.pace, self.at, self.last)
    }
}
