//! Drawing in SVG or in pixels, and writing the file.

use std::io::Write;
use std::path::Path;

use ab_glyph::{Font, ScaleFont, point};
use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use snake_env::Error;
use snake_train::write_atomically;

use super::Chart;
use super::layout::{Layout, Pen};
use super::line::Point;
use crate::view::canvas::{FONT, text_width};

/// Plotters draws on whole pixels with hard edges, so all is drawn this much larger and shrunk.
const SCALE: u32 = 4;
const BAND_OPACITY: f64 = 0.15;

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Chart {
    /// Writes it as SVG or PNG, as the extension of `path` says.
    pub fn save(&self, path: &Path) -> Result<()> {
        let layout = Layout::new(self);
        let bytes = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => svg(&layout)?.into_bytes(),
            Some("png") => png(&layout)?,
            _ => Err(Error::file(path, "must end in .svg or .png"))?,
        };
        // Writing reports a folder that could not be made.
        _ = path.parent().map(std::fs::create_dir_all);
        Ok(write_atomically(path, |file| file.write_all(&bytes))?)
    }
}

fn svg(layout: &Layout) -> Result<String> {
    let ((width, height), mut text) = (layout.size(), String::new());
    let large = (width * SCALE, height * SCALE);
    Surface::paint(SVGBackend::with_string(&mut text, large), true, layout)?;
    let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
    let shown = format!(r#"{} stroke-linejoin="round""#, size((width, height)));
    Ok(text.replacen(&size(large), &shown, 1))
}

/// Twice the layout's size, which stays sharp on dense screens.
fn png(layout: &Layout) -> Result<Vec<u8>> {
    let (width, height) = (layout.size().0 * SCALE, layout.size().1 * SCALE);
    let row = 3 * width as usize;
    let mut large = vec![0; row * height as usize];
    Surface::paint(BitMapBackend::with_buffer(&mut large, (width, height)), false, layout)?;
    let halve = |rows: &[u8]| -> Vec<u8> {
        let mean =
            |at| [0, 3, row, row + 3].map(|by| u16::from(rows[at + by])).iter().sum::<u16>() / 4;
        (0..row / 2).map(|index| mean(index / 3 * 6 + index % 3) as u8).collect()
    };
    let pixels: Vec<u8> = large.chunks(2 * row).flat_map(halve).collect();

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width / 2, height / 2);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}

pub struct Surface<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    is_vector: bool,
}

impl<B: DrawingBackend> Surface<B> {
    fn paint(backend: B, is_vector: bool, layout: &Layout) -> Drawn<B> {
        let surface = Self { area: backend.into_drawing_area(), is_vector };
        surface.area.fill(&WHITE)?;
        layout.draw(&surface)?;
        surface.area.present()
    }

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
        let mut pen = point(x as f32 - before * text_width(size, &text), y as f32 + 0.3 * size);
        for id in text.chars().map(|letter| FONT.glyph_id(letter)) {
            if let Some(outline) = FONT.outline_glyph(id.with_scale_and_position(size, pen)) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, share| {
                    let place = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                    _ = self.area.draw_pixel(place, &colour.mix(share.min(1.0).into()));
                });
            }
            pen.x += FONT.as_scaled(size).h_advance(id);
        }
        Ok(())
    }
}

fn scaled(length: f64) -> i32 {
    (length * f64::from(SCALE)).round() as i32
}

fn pixel(&(x, y): &Point) -> (i32, i32) {
    (scaled(x), scaled(y))
}
