//! A drawing as pixels.

use anyhow::{Context, Result};
use tiny_skia::{
    FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform,
};

use super::{Colour, DASH_GAP, Drawing, Mark, Point, SHADE_OPACITY, Text};
use crate::Image;
use crate::view::font;

impl Drawing {
    pub(super) fn to_png(&self) -> Result<Vec<u8>> {
        let scale = self.zoom * self.density;
        let [width, height] = [self.size.0, self.size.1].map(|side| (side * scale).round() as u32);
        let mut pixels = Pixmap::new(width, height).context("the picture has no size")?;
        pixels.fill(tiny_skia::Color::WHITE);
        for mark in &self.marks {
            // A path of one point has nothing to draw.
            _ = draw(&mut pixels, mark, scale);
        }
        let rgb = pixels.data().chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
        Ok(Image { width: width as usize, height: height as usize, rgb }.to_png()?)
    }
}

fn draw(pixels: &mut Pixmap, mark: &Mark, scale: f64) -> Option<()> {
    let (scaled, rule) = (Transform::from_scale(scale as f32, scale as f32), FillRule::Winding);
    match mark {
        Mark::Stroke(points, pen) => {
            let dash =
                pen.dash.and_then(|on| StrokeDash::new(vec![on as f32, DASH_GAP as f32], 0.0));
            let (width, line_join) = (pen.width as f32, LineJoin::Round);
            let stroke = Stroke { width, line_join, dash, ..Stroke::default() };
            pixels.stroke_path(&path(points)?, &paint(pen.colour, 1.0), &stroke, scaled, None);
        }
        Mark::Fill(points, colour) => {
            pixels.fill_path(&path(points)?, &paint(*colour, 1.0), rule, scaled, None);
        }
        Mark::Shade(points, colour) => {
            pixels.fill_path(&path(points)?, &paint(*colour, SHADE_OPACITY), rule, scaled, None);
        }
        Mark::Text(text) => write(pixels, text, scale),
    }
    Some(())
}

fn path(points: &[Point]) -> Option<Path> {
    let (mut path, &(x, y)) = (PathBuilder::new(), points.first()?);
    path.move_to(x as f32, y as f32);
    points[1..].iter().for_each(|&(x, y)| path.line_to(x as f32, y as f32));
    path.finish()
}

fn paint([red, green, blue]: Colour, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (255.0 * opacity) as u8);
    paint
}

fn write(pixels: &mut Pixmap, text: &Text, scale: f64) {
    let (width, height, (x, y)) = (pixels.width() as i32, pixels.height() as i32, text.start());
    let (left, top) = ((x * scale).round() as i32, (y * scale).round() as i32);
    font::draw((0.0, 0.0), (text.size * scale) as f32, &text.words, |along, down, share| {
        let (x, y) =
            if text.runs_up { (left + down, top - along) } else { (left + along, top + down) };
        if (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel = &mut pixels.data_mut()[4 * (y * width + x) as usize..];
            for (old, new) in pixel.iter_mut().zip(text.colour) {
                *old =
                    (f32::from(*old) + share.min(1.0) * (f32::from(new) - f32::from(*old))) as u8;
            }
        }
    });
}
