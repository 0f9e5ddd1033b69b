//! The view of a recorded game.

use anyhow::Result;
use ratatui::crossterm::event::KeyCode;

use super::View;
use super::pace::Pace;
use super::pager::Pager;
use super::screen::Screen;
use crate::view::frame::Frame;
use crate::view::review::ValueDrop;
use crate::view::timeline::Timeline;
use crate::view::wording::{self, Verdict};

/// The moves that a page key skips.
const JUMP: usize = 50;

/// Saves the position after so many moves, and says where.
type Save<'a> = &'a dyn Fn(usize) -> Result<String>;

pub struct Playback<'a> {
    timeline: &'a Timeline<'a>,
    at: usize,
    pace: Pace,
    output: Option<Pager>,
    shows_output: bool,
    drops: &'a [ValueDrop],
    save: Save<'a>,
    /// How saving went, until the next key.
    notice: Option<String>,
}

impl<'a> Playback<'a> {
    pub fn new(
        timeline: &'a Timeline<'a>,
        drops: &'a [ValueDrop],
        speed: f64,
        is_paused: bool,
        save: Save<'a>,
    ) -> Self {
        let mut pace = Pace::new(speed, timeline.record.rules().kind().seats().len());
        pace.is_paused = is_paused || timeline.last == 0;
        Self {
            timeline,
            at: 0,
            pace,
            output: Pager::of(timeline.record),
            shows_output: false,
            drops,
            save,
            notice: None,
        }
    }

    fn seek(&mut self, to: usize) {
        self.at = to.min(self.timeline.last);
        self.pace.is_paused = true;
    }

    fn seek_next_drop(&mut self) {
        if let Some(drop) =
            self.drops.iter().find(|drop| drop.moves > self.at).or(self.drops.first())
        {
            self.seek(drop.moves);
        }
    }

    /// What there is to say of the position in view.
    fn message(&self, frame: &Frame) -> String {
        let Timeline { record, last, rings, .. } = self.timeline;
        let verdict = (self.at == *last).then(|| Verdict::of(record, frame).to_string());
        let drops = self.drops.iter().filter(|drop| drop.moves == self.at).map(ToString::to_string);
        let rings = rings.iter().filter(|ring| ring.is_closed_at(self.at)).map(ToString::to_string);
        verdict.into_iter().chain(drops).chain(rings).collect::<Vec<_>>().join(" ")
    }
}

impl View for Playback<'_> {
    fn advance(&mut self) -> Result<bool> {
        let before = self.at;
        while !self.shows_output && self.pace.take_move() {
            self.at = self.timeline.last.min(self.at + 1);
            self.pace.is_paused = self.at == self.timeline.last;
        }
        Ok(self.at != before)
    }

    fn draw(&self, terminal: &mut ratatui::Frame) {
        if let Some(pager) = self.output.as_ref().filter(|_| self.shows_output) {
            return terminal.render_widget(pager, terminal.area());
        }
        let (record, frame) = (self.timeline.record, self.timeline.frame(self.at));
        let mut keys = vec![("space", "pause"), ("← →", "step"), ("+ -", "speed"), ("s", "save")];
        keys.extend(self.drops.first().map(|_| ("d", "next drop")));
        keys.push(("q", "quit"));
        let mut more_keys = vec![("Home End", "start, end"), ("PgUp PgDn", "50 moves")];
        more_keys.extend(self.output.as_ref().map(|_| ("o", "what the bots printed")));
        let screen = Screen {
            frame: &frame,
            rules: record.rules(),
            names: &wording::names(record),
            state: format!("{} · {}/{}", self.pace, self.at, self.timeline.last),
            message: self.notice.clone().unwrap_or_else(|| self.message(&frame)),
            keys: [keys, more_keys],
        };
        terminal.render_widget(screen, terminal.area());
    }

    fn press(&mut self, key: KeyCode) -> Result<bool> {
        if let Some(pager) = self.output.as_mut().filter(|_| self.shows_output) {
            pager.press(key);
            self.shows_output = !matches!(key, KeyCode::Char('o' | 'q') | KeyCode::Esc);
            return Ok(true);
        }
        self.notice = None;
        match key {
            KeyCode::Left | KeyCode::Char('h' | ',') => self.seek(self.at.saturating_sub(1)),
            KeyCode::Right | KeyCode::Char('l' | '.') => self.seek(self.at + 1),
            KeyCode::PageUp => self.seek(self.at.saturating_sub(JUMP)),
            KeyCode::PageDown => self.seek(self.at + JUMP),
            KeyCode::Home => self.seek(0),
            KeyCode::End => self.seek(self.timeline.last),
            KeyCode::Char('d') => self.seek_next_drop(),
            KeyCode::Char('s') => {
                self.pace.is_paused = true;
                self.notice =
                    Some((self.save)(self.at).unwrap_or_else(|error| format!("{error:#}")));
            }
            KeyCode::Char('o') => self.shows_output = self.output.is_some(),
            _ if !self.pace.press(key) => return Ok(false),
            // Playing from the end starts over.
            _ if self.at == self.timeline.last && !self.pace.is_paused => self.at = 0,
            _ => {}
        }
        Ok(true)
    }
}
