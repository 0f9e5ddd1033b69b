//! What the bots printed.

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget, Wrap};
use snake_env::{Record, Seat};

use super::screen::{key_line, plain};
use crate::view::palette::Paint;
use crate::view::wording::{names, printable};

const PAGE: usize = 15;
/// Longer lines are split, so that scrolling reaches all of them.
const MAX_LINE: usize = 240;

pub struct Pager {
    lines: Vec<Line<'static>>,
    top: usize,
}

impl Pager {
    /// `None` if nothing was printed.
    pub fn of(record: &Record) -> Option<Self> {
        let mut lines = Vec::new();
        for (seat, name) in Seat::BOTH.into_iter().zip(names(record)) {
            if !record.output(seat).is_empty() {
                lines.push(format!("What {name} printed").fg(Paint::body(seat)).bold().into());
            }
            for line in record.output(seat).lines() {
                let letters: Vec<char> = printable(line).chars().chain([' ']).collect();
                lines.extend(letters.chunks(MAX_LINE).map(|part| String::from_iter(part).into()));
            }
        }
        (!lines.is_empty()).then_some(Self { lines, top: 0 })
    }

    pub fn press(&mut self, key: KeyCode) {
        let top = match key {
            KeyCode::Up | KeyCode::Char('k') => self.top.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.top + 1,
            KeyCode::PageUp => self.top.saturating_sub(PAGE),
            KeyCode::PageDown | KeyCode::Char(' ') => self.top + PAGE,
            KeyCode::Home => 0,
            KeyCode::End => self.lines.len().saturating_sub(PAGE),
            _ => self.top,
        };
        self.top = top.min(self.lines.len() - 1);
    }
}

impl Widget for &Pager {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        buffer.set_style(area, plain());
        let [text, keys] =
            area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]));
        let visible: Vec<_> =
            self.lines[self.top..].iter().take(text.height.into()).cloned().collect();
        Paragraph::new(visible).wrap(Wrap { trim: false }).render(text, buffer);
        key_line(&[("↑ ↓ PgUp PgDn Home End", "scroll"), ("o", "back")]).render(keys, buffer);
    }
}
