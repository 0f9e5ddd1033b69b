//! The board as pixels.

use snake_env::input::check_range;
use snake_env::{Cell, Error, Item, Scene};

use super::canvas::{Canvas, Point, colours};
use super::palette::{BOLT, Paint, STAR};

const MAX_CELL_SIZE: usize = 64;

/// A picture of a board.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
    /// Red, green and blue of each pixel, row by row from the top left.
    pub rgb: Vec<u8>,
}

impl Image {
    pub(super) fn of(canvas: &Canvas) -> Self {
        let colours = colours();
        let rgb = canvas.pixels.iter().flat_map(|&pixel| colours[usize::from(pixel)]).collect();
        Self { width: canvas.width, height: canvas.height, rgb }
    }

    /// The bytes of a PNG file.
    pub(crate) fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgb)?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Draws the board and the wall round it, with cells of `cell_size` pixels a side, from 1 to 64.
///
/// ```
/// use snake_arena::env::{Position, Solo};
///
/// let image = snake_arena::render(&Solo::default().scene(), 16)?;
/// assert_eq!((image.width, image.height, image.rgb.len()), (192, 192, 192 * 192 * 3));
/// # Ok::<(), snake_arena::env::Error>(())
/// ```
pub fn render(scene: &Scene, cell_size: usize) -> Result<Image, Error> {
    check_range("cell_size", cell_size, 1..=MAX_CELL_SIZE)?;
    let mut board = Board::walled(scene, cell_size, 0, (0, 0));
    board.draw_pieces(scene);
    Ok(Image::of(&board.canvas))
}

/// A canvas, and where a board lies on it.
#[derive(Clone)]
pub struct Board {
    pub canvas: Canvas,
    /// The top left of the wall.
    corner: Point,
    cell_size: f32,
}

impl Board {
    /// The empty board of `scene`, centred in at least `min_width`, with `room` above and below.
    pub fn walled(scene: &Scene, cell_size: usize, min_width: usize, room: (usize, usize)) -> Self {
        let (across, down) = ((scene.columns + 2) * cell_size, (scene.rows + 2) * cell_size);
        let canvas = Canvas::new(across.max(min_width), room.0 + down + room.1);
        let corner = (((canvas.width - across) / 2) as f32, room.0 as f32);
        let mut board = Self { canvas, corner, cell_size: cell_size as f32 };
        board.draw_wall(scene);
        board
    }

    fn draw_wall(&mut self, scene: &Scene) {
        let (size, half) = (self.cell_size, self.cell_size / 2.0);
        let inner = (scene.columns as f32 * half, scene.rows as f32 * half);
        let centre = (self.corner.0 + size + inner.0, self.corner.1 + size + inner.1);
        let thickness = (size * 0.4).ceil();
        let outer = (inner.0 + thickness, inner.1 + thickness);
        let is_wall = |(x, y): Point| x.abs() > inner.0 || y.abs() > inner.1;
        self.canvas.fill(centre, outer, Paint::Wall, is_wall);
        for row in 1..=scene.rows {
            for column in 1..=scene.columns {
                let centre = self.centre(Cell::new(row, column));
                self.canvas.line(centre, centre, size * 0.06, Paint::Wall);
            }
        }
    }

    pub fn draw_pieces(&mut self, scene: &Scene) {
        for &(item, cell) in &scene.items {
            let centre = self.centre(cell);
            draw_item(&mut self.canvas, item, centre, self.cell_size);
        }
        for (seat, snake) in scene.snakes.iter().enumerate().filter(|(_, it)| !it.cells.is_empty())
        {
            // In a wrapped game of Battlesnake, a body jumps from edge to edge.
            for pair in snake.cells.windows(2).filter(|pair| pair[0].chebyshev(pair[1]) <= 1) {
                let (from, to) = (self.centre(pair[0]), self.centre(pair[1]));
                self.canvas.line(from, to, self.cell_size * 0.33, Paint::Body(seat));
            }
            self.draw_head(&snake.cells, seat);
        }
    }

    pub fn draw_crash(&mut self, cell: Cell) {
        let ((x, y), arm) = (self.centre(cell), self.cell_size * 0.36);
        for slope in [arm, -arm] {
            self.canvas.line((x - arm, y - slope), (x + arm, y + slope), arm * 0.4, Paint::Crash);
        }
    }

    fn draw_head(&mut self, cells: &[Cell], seat: usize) {
        let (head, size) = (self.centre(cells[0]), self.cell_size);
        self.canvas.line(head, head, size * 0.48, Paint::Head(seat));
        let (down, right) = cells.get(1).map_or((0, 1), |neck| neck.offset_to(cells[0]));
        let heading = (down as f32).atan2(right as f32);
        for angle in [heading - 0.95, heading + 0.95] {
            let eye = (head.0 + angle.cos() * size * 0.25, head.1 + angle.sin() * size * 0.25);
            self.canvas.line(eye, eye, size * 0.1, Paint::Floor);
        }
    }

    fn centre(&self, cell: Cell) -> Point {
        let offset = |index: usize| (index as f32 + 0.5) * self.cell_size;
        (self.corner.0 + offset(cell.column()), self.corner.1 + offset(cell.row()))
    }
}

pub fn draw_item(canvas: &mut Canvas, item: Item, centre: Point, size: f32) {
    let (paint, side) = (Paint::item(item), size * 0.44);
    match item {
        Item::Food => canvas.line(centre, centre, size * 0.32, paint),
        Item::Hazard => canvas.fill(centre, (size / 2.0, size / 2.0), paint, |(x, y)| {
            x.abs().max(y.abs()) <= size * 0.48
        }),
        Item::Speed => canvas.polygon(centre, size * 0.56, &BOLT, paint),
        Item::Star => canvas.polygon(centre, size * 0.56, &STAR, paint),
        _ => canvas.fill(centre, (side, side), paint, |(x, y)| {
            (x / side).powi(8) + (y / side).powi(8) <= 1.0
        }),
    }
}
