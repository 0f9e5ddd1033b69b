//! What a model thinks of one position, as data and as a picture.

use std::collections::BTreeMap;

use serde::Serialize;
use snake_env::{Direction, Seat};

use super::Image;
use super::font::text_width;
use super::frame::Frame;
use super::palette::Paint;
use super::picture::Board;
use super::wording::subject;

const MIN_WIDTH: usize = 480;
const PANEL: usize = 140;
const TEXT: f32 = 16.0;
/// The room of one move in the compass.
const SLOT: (f32, f32) = (154.0, 28.0);

/// A model's numbers for the snake that moves next. Moves are directions on the board.
#[derive(Serialize)]
pub struct Study<'a> {
    #[serde(skip)]
    frame: &'a Frame,
    round: u32,
    mover: Seat,
    value: f32,
    /// `values` or `probabilities`.
    numbers: &'static str,
    /// The moves that the model considers.
    moves: BTreeMap<String, f32>,
    played: Option<String>,
}

impl<'a> Study<'a> {
    /// There is none without a model, or once the game is over.
    pub fn of(frame: &'a Frame) -> Option<Self> {
        let moves = Direction::ALL.iter().zip(&frame.values);
        Some(Self {
            frame,
            round: frame.scene.round,
            mover: frame.scene.mover,
            value: frame.value?,
            numbers: if frame.has_chances { "probabilities" } else { "values" },
            moves: moves.filter_map(|(way, &number)| Some((way.to_string(), number?))).collect(),
            played: frame.next_move.map(|way| way.to_string()),
        })
    }

    /// The board, above a compass of the moves. The best is green, and the played one bracketed.
    pub fn picture(&self, cell_size: usize) -> Image {
        let Self { frame: Frame { scene, .. }, round, value, .. } = self;
        let mut board = Board::walled(scene, cell_size, MIN_WIDTH, (0, PANEL));
        board.draw_pieces(scene);

        let mut canvas = board.canvas;
        let middle = (canvas.width as f32 / 2.0, (canvas.height - PANEL) as f32 + 3.0 * SLOT.1);
        let mut write = |(row, column): (f32, f32), text: &str, paint| {
            let left = middle.0 + column * SLOT.0 - text_width(TEXT, text) / 2.0;
            canvas.text((left, middle.1 + row * SLOT.1), TEXT, text, paint);
        };
        let who = subject(scene.game, self.mover);
        write((-2.4, 0.0), &format!("Round {round}: {who}'s value is {value:+.3}"), Paint::Text);
        write((0.0, 0.0), self.numbers, Paint::body(self.mover));
        let best = self.moves.values().copied().reduce(f32::max);
        for (way, &number) in Direction::ALL.into_iter().zip(&self.frame.values) {
            let label = self.frame.label(way);
            let is_played = self.frame.next_move == Some(way);
            let text = if is_played { format!("[ {label} ]") } else { label };
            let place = (way.offset().0 as f32, way.offset().1 as f32);
            write(place, &text, if number == best { Paint::Food } else { Paint::Muted });
        }
        Image::of(&canvas)
    }
}
