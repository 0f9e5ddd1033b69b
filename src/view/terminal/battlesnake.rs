//! The view of a recorded game of Battlesnake.

use anyhow::Result;
use ratatui::crossterm::event::KeyCode;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::View;
use super::cursor::Cursor;
use super::pace::Pace;
use super::playback::Save;
use super::screen::Page;
use crate::view::battlesnake::{Review, ValueDrop};
use crate::view::palette::Paint;

pub struct BattlesnakePlayback<'a> {
    review: &'a Review<'a>,
    drops: Vec<ValueDrop>,
    cursor: Cursor,
    save: Save<'a>,
    /// How saving went, until the next key.
    notice: Option<String>,
}

impl<'a> BattlesnakePlayback<'a> {
    pub fn new(review: &'a Review<'a>, speed: f64, is_paused: bool, save: Save<'a>) -> Self {
        let cursor = Cursor::new(review.last(), Pace::new(speed, 1), is_paused);
        Self { review, drops: review.drops(), cursor, save, notice: None }
    }

    fn panel(&self) -> Vec<Line<'static>> {
        let (review, at) = (self.review, self.cursor.at);
        let mut lines = vec![
            format!("turn {}", review.game.turns[at].turn).into(),
            self.cursor.to_string().fg(Paint::Muted).into(),
        ];
        for (player, name) in review.names.iter().enumerate() {
            let (value, moves) = review.opinion(player, at).unwrap_or_default();
            lines.push(format!("██ {name}").fg(Paint::Body(player)).bold().into());
            lines.push(format!("{}  {value}", review.status(player, at)).into());
            lines.extend(review.model.map(|_| moves.fg(Paint::Muted).into()));
        }
        lines
    }

    fn message(&self) -> String {
        let (review, at) = (self.review, self.cursor.at);
        if at == review.last() {
            return review.verdict().to_string();
        }
        let exits = review.exits().into_iter().filter(|exit| exit.0 == at).map(|exit| exit.2);
        exits
            .chain(self.drops.iter().filter(|drop| drop.at == at).map(ToString::to_string))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl View for BattlesnakePlayback<'_> {
    fn advance(&mut self) -> Result<bool> {
        Ok(self.cursor.advance())
    }

    fn draw(&self, terminal: &mut ratatui::Frame) {
        let panel = self.panel();
        let page = Page {
            scene: &self.review.game.scene(self.cursor.at),
            crash: None,
            panel: &|_| panel.clone(),
            panel_lines: (panel.len() as u16).min(20),
            message: &self.notice.clone().unwrap_or_else(|| self.message()),
            keys: &Cursor::keys(!self.drops.is_empty()),
        };
        terminal.render_widget(page, terminal.area());
    }

    fn press(&mut self, key: KeyCode) -> Result<bool> {
        self.notice = None;
        match key {
            KeyCode::Char('d') => self.cursor.seek_next(self.drops.iter().map(|drop| drop.at)),
            KeyCode::Char('s') => {
                self.cursor.seek(self.cursor.at);
                self.notice =
                    Some((self.save)(self.cursor.at).unwrap_or_else(|error| format!("{error:#}")));
            }
            _ => return Ok(self.cursor.press(key)),
        }
        Ok(true)
    }
}
