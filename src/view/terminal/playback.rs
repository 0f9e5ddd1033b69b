//! The view of a recorded game.

use anyhow::Result;
use ratatui::crossterm::event::KeyCode;

use super::View;
use super::cursor::Cursor;
use super::pace::Pace;
use super::pager::Pager;
use super::screen::Screen;
use crate::view::frame::Frame;
use crate::view::review::ValueDrop;
use crate::view::timeline::Timeline;
use crate::view::wording::{self, Verdict};

/// Saves the position after so many moves, and says where.
pub(super) type Save<'a> = &'a dyn Fn(usize) -> Result<String>;

pub struct Playback<'a> {
    timeline: &'a Timeline<'a>,
    cursor: Cursor,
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
        let pace = Pace::new(speed, timeline.record.rules().kind().seats().len());
        Self {
            timeline,
            cursor: Cursor::new(timeline.last, pace, is_paused),
            output: Pager::of(timeline.record),
            shows_output: false,
            drops,
            save,
            notice: None,
        }
    }

    /// What there is to say of the position in view.
    fn message(&self, frame: &Frame) -> String {
        let Timeline { record, last, rings, .. } = self.timeline;
        let verdict = (self.cursor.at == *last).then(|| Verdict::of(record, frame).to_string());
        let drops =
            self.drops.iter().filter(|drop| drop.moves == self.cursor.at).map(ToString::to_string);
        let rings =
            rings.iter().filter(|ring| ring.is_closed_at(self.cursor.at)).map(ToString::to_string);
        verdict.into_iter().chain(drops).chain(rings).collect::<Vec<_>>().join(" ")
    }
}

impl View for Playback<'_> {
    fn advance(&mut self) -> Result<bool> {
        Ok(!self.shows_output && self.cursor.advance())
    }

    fn draw(&self, terminal: &mut ratatui::Frame) {
        if let Some(pager) = self.output.as_ref().filter(|_| self.shows_output) {
            return terminal.render_widget(pager, terminal.area());
        }
        let (record, frame) = (self.timeline.record, self.timeline.frame(self.cursor.at));
        let mut keys = Cursor::keys(!self.drops.is_empty());
        keys[1].extend(self.output.as_ref().map(|_| ("o", "what the bots printed")));
        let screen = Screen {
            frame: &frame,
            rules: record.rules(),
            names: &wording::names(record),
            state: self.cursor.to_string(),
            message: self.notice.clone().unwrap_or_else(|| self.message(&frame)),
            keys,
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
            KeyCode::Char('d') => self.cursor.seek_next(self.drops.iter().map(|drop| drop.moves)),
            KeyCode::Char('s') => {
                self.cursor.seek(self.cursor.at);
                self.notice =
                    Some((self.save)(self.cursor.at).unwrap_or_else(|error| format!("{error:#}")));
            }
            KeyCode::Char('o') => self.shows_output = self.output.is_some(),
            _ => return Ok(self.cursor.press(key)),
        }
        Ok(true)
    }
}
