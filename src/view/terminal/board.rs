//! The board in characters.

use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::style::{Color, Style};
use snake_env::{Cell, Item, Scene};

use crate::view::palette::Paint;

impl From<Paint> for Color {
    fn from(paint: Paint) -> Self {
        Self::Indexed(paint.ansi())
    }
}

/// How large a cell is drawn. Both sizes are about square.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zoom {
    /// Two characters.
    Large,
    /// Half a character.
    Small,
}

impl Zoom {
    /// The characters that the board takes with its wall.
    pub fn size(self, scene: &Scene) -> Size {
        let (rows, columns) = (scene.rows as u16 + 2, scene.columns as u16 + 2);
        match self {
            Self::Large => Size::new(2 * columns, rows),
            Self::Small => Size::new(columns, rows.div_ceil(2)),
        }
    }

    /// What stands for `item` in a legend.
    pub fn symbol(self, item: Item) -> &'static str {
        match self {
            Self::Large => symbol(Paint::item(item)).trim_end(),
            Self::Small => "▄",
        }
    }
}

/// The paint of each cell by row and column, the wall included.
fn paints(scene: &Scene, crash: Option<Cell>) -> Vec<Vec<Paint>> {
    let mut paints = vec![vec![Paint::Wall; scene.columns + 2]; scene.rows + 2];
    for row in &mut paints[1..=scene.rows] {
        row[1..=scene.columns].fill(Paint::Floor);
    }
    let mut put = |cell: Cell, paint| paints[cell.row()][cell.column()] = paint;
    scene.items.iter().for_each(|&(item, cell)| put(cell, Paint::item(item)));
    for (seat, snake) in scene.snakes.iter().enumerate() {
        snake.cells.iter().for_each(|&cell| put(cell, Paint::Body(seat)));
        snake.cells.first().into_iter().for_each(|&head| put(head, Paint::Head(seat)));
    }
    crash.into_iter().for_each(|cell| put(cell, Paint::Crash));
    paints
}

pub fn draw(scene: &Scene, crash: Option<Cell>, zoom: Zoom, area: Rect, buffer: &mut Buffer) {
    let paints = paints(scene, crash);
    let mut put = |x: usize, y: usize, text, ink: Paint, paper: Paint| {
        let style = Style::new().fg(ink.into()).bg(paper.into());
        buffer.set_string(area.x + x as u16, area.y + y as u16, text, style);
    };
    for (y, row) in paints.iter().enumerate() {
        for (x, &paint) in row.iter().enumerate() {
            match (zoom, paint) {
                (Zoom::Large, Paint::Head(_) | Paint::Crash) => {
                    put(2 * x, y, symbol(paint), Paint::Floor, paint);
                }
                (Zoom::Large, _) => put(2 * x, y, symbol(paint), paint, Paint::Floor),
                (Zoom::Small, _) if y % 2 == 0 => {
                    let below = paints.get(y + 1).map_or(Paint::Floor, |row| row[x]);
                    put(x, y / 2, if below == paint { " " } else { "▄" }, below, paint);
                }
                (Zoom::Small, _) => {}
            }
        }
    }
}

fn symbol(paint: Paint) -> &'static str {
    match paint {
        Paint::Floor => "  ",
        Paint::Food => "● ",
        Paint::Speed => "» ",
        Paint::Star => "★ ",
        Paint::Head(_) => "••",
        Paint::Crash => "><",
        _ => "██",
    }
}
