//! Drawing in SVG or in pixels.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::line::Point;
use crate::view::font;

/// Plotters draws on whole pixels with hard edges, so all is drawn this much larger and shrunk.
pub const SCALE: u32 = 4;
const BAND_OPACITY: f64 = 0.15;

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    pub dash: Option<f64>,
}

pub struct Surface<B: DrawingBackend> {
    pub area: DrawingArea<B, Shift>,
    pub is_vector: bool,
}

impl<B: DrawingBackend> Surface<B> {
    pub fn stroke(&self, points: &[Point], pen: Pen) -> Drawn<B> {
        let style = pen.colour.stroke_width(scaled(pen.width) as u32);
        let mut path: Vec<_> = points.iter().map(pixel).collect();
        path.dedup();
        match pen.dash.map(scaled) {
            Some(dash) => self.area.draw(&DashedPathElement::new(path, dash, scaled(4.0), style)),
            None if self.is_vector => self.area.draw(&PathElement::new(path, style)),
            // In pixels, the sharp turns of a whole path would grow spikes.
            None => path.windows(2).try_for_each(|ends| {
                self.area.draw(&PathElement::new(ends, style))?;
                self.area.draw(&Circle::new(ends[1], scaled(pen.width / 2.0), pen.colour.filled()))
            }),
        }
    }

    pub fn dot(&self, centre: Point, radius: f64, colour: RGBColor) -> Drawn<B> {
        self.area.draw(&Circle::new(pixel(&centre), scaled(radius), colour.filled()))
    }

    pub fn shade(&self, outline: &[Point], colour: RGBColor) -> Drawn<B> {
        let corners: Vec<_> = outline.iter().map(pixel).collect();
        self.area.draw(&Polygon::new(corners, colour.mix(BAND_OPACITY)))
    }

    /// Writes `text` with its middle at the height of `at`, and the share `before` of it to the left.
    pub fn text(
        &self,
        at: Point,
        before: f32,
        size: f32,
        text: &str,
        colour: RGBColor,
    ) -> Drawn<B> {
        let text = text.replace(char::is_control, " ");
        let ((x, y), size) = (pixel(&at), size * SCALE as f32);
        if self.is_vector {
            let side = [HPos::Left, HPos::Center, HPos::Right][(2.0 * before) as usize];
            let style = ("sans-serif", size).into_font().color(&colour);
            return self.area.draw_text(&text, &style.pos(Pos::new(side, VPos::Center)), (x, y));
        }
        // Plotters' own glyphs ignore their side bearings, which spaces letters unevenly.
        let start = (x as f32 - before * font::text_width(size, &text), y as f32 + 0.3 * size);
        font::draw(start, size, &text, |x, y, share| {
            _ = self.area.draw_pixel((x, y), &colour.mix(share.min(1.0).into()));
        });
        Ok(())
    }
}

fn scaled(length: f64) -> i32 {
    (length * f64::from(SCALE)).round() as i32
}

fn pixel(&(x, y): &Point) -> (i32, i32) {
    (scaled(x), scaled(y))
}
