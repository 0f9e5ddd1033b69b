//! Smooth shapes and text in few enough colours for a GIF.

use super::font;
use super::palette::Paint;

/// The steps from the floor's colour to a paint.
const SHADES: u8 = 4;
const SAMPLES: [f32; 3] = [1.0 / 6.0, 0.5, 5.0 / 6.0];

/// A place in pixels: right, then down.
pub type Point = (f32, f32);

/// Pixels that index [`colours`], row by row.
#[derive(Clone)]
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

/// Each paint in each shade.
pub fn colours() -> Vec<[u8; 3]> {
    let mix = |paint: Paint, shade: u8| {
        let (floor, full, share) = (Paint::Floor.rgb(), paint.rgb(), shade as f32 / SHADES as f32);
        [0, 1, 2].map(|i| (floor[i] as f32 * (1.0 - share) + full[i] as f32 * share) as u8)
    };
    Paint::all().flat_map(|(paint, _)| (1..=SHADES).map(move |shade| mix(paint, shade))).collect()
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![0; width * height] }
    }

    /// Paints the offsets from `centre`, up to `reach` each way, for which `is_inside` holds.
    pub fn fill(
        &mut self,
        centre: Point,
        reach: Point,
        paint: Paint,
        is_inside: impl Fn(Point) -> bool,
    ) {
        let span =
            |centre: f32, reach: f32| (centre - reach) as i32..(centre + reach).ceil() as i32;
        for y in span(centre.1, reach.1) {
            for x in span(centre.0, reach.0) {
                let (left, top) = (x as f32 - centre.0, y as f32 - centre.1);
                let samples = SAMPLES.map(|dy| SAMPLES.map(|dx| is_inside((left + dx, top + dy))));
                let hits = samples.as_flattened().iter().filter(|&&hit| hit).count();
                self.blend(x, y, paint, hits as f32 / 9.0);
            }
        }
    }

    /// A line with round ends; a disc if they coincide.
    pub fn line(&mut self, from: Point, to: Point, radius: f32, paint: Paint) {
        let half = ((to.0 - from.0) / 2.0, (to.1 - from.1) / 2.0);
        let squared_length = (half.0 * half.0 + half.1 * half.1).max(f32::EPSILON);
        let reach = (half.0.abs() + radius, half.1.abs() + radius);
        self.fill((from.0 + half.0, from.1 + half.1), reach, paint, |(x, y)| {
            let along = ((x * half.0 + y * half.1) / squared_length).clamp(-1.0, 1.0);
            (x - along * half.0).powi(2) + (y - along * half.1).powi(2) <= radius * radius
        });
    }

    /// The polygon of `corners`, which lie within 1 of the origin, scaled by `radius`.
    pub fn polygon(&mut self, centre: Point, radius: f32, corners: &[Point], paint: Paint) {
        self.fill(centre, (radius, radius), paint, |(x, y)| {
            let (x, y) = (x / radius, y / radius);
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let crossed = edges.filter(|(a, b)| {
                (a.1 > y) != (b.1 > y) && x < a.0 + (y - a.1) / (b.1 - a.1) * (b.0 - a.0)
            });
            crossed.count() % 2 == 1
        });
    }

    /// Writes `text` rightwards from `start`, which is on its baseline.
    pub fn text(&mut self, start: Point, size: f32, text: &str, paint: Paint) {
        font::draw((start.0.round(), start.1), size, text, |x, y, share| {
            self.blend(x, y, paint, share)
        });
    }

    fn blend(&mut self, x: i32, y: i32, paint: Paint, share: f32) {
        let shade = ((share * SHADES as f32).round() as u8).min(SHADES);
        let (x, y) = (x as usize, y as usize);
        if shade == 0 || x >= self.width || y >= self.height {
            return;
        }
        let (pixel, first) = (&mut self.pixels[y * self.width + x], paint.number() * SHADES);
        // Shades fade to the floor, so an edge over another paint has to be sharp.
        if *pixel < SHADES {
            *pixel = first + shade - 1;
        } else if *pixel / SHADES == first / SHADES {
            *pixel = (first + shade - 1).max(*pixel);
        } else if 2 * shade >= SHADES {
            *pixel = first + SHADES - 1;
        }
    }
}
