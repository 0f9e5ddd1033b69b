//! A picture as a list of marks, which becomes SVG, PNG or PDF.

mod pdf;
mod png;
mod svg;

use std::path::Path;

use anyhow::Result;
use snake_env::Error;

use crate::view::font::{fit, text_width};

/// From the left and from the top.
pub type Point = (f64, f64);
pub type Colour = [u8; 3];

pub const INK: Colour = [34, 38, 44];
pub const MUTED: Colour = [90, 96, 106];
pub const WHITE: Colour = [255; 3];
/// The height of a line of ordinary text.
pub const TEXT: f64 = 15.0;
pub const HEADING: f64 = 21.0;
const SHADE_OPACITY: f32 = 0.15;
const DASH_GAP: f64 = 4.0;

pub struct Drawing {
    /// In the units of its marks.
    size: Point,
    /// The ninety-sixths of an inch in a unit.
    zoom: f64,
    /// The pixels of a PNG in a ninety-sixth of an inch.
    density: f64,
    marks: Vec<Mark>,
}

enum Mark {
    Stroke(Vec<Point>, Pen),
    Fill(Vec<Point>, Colour),
    /// What lies under it shows through.
    Shade(Vec<Point>, Colour),
    Text(Text),
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    pub dash: Option<f64>,
}

impl Pen {
    pub fn thin(colour: Colour) -> Self {
        Self { colour, width: 1.0, dash: None }
    }
}

/// Which end of a text is given its place.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Text {
    words: String,
    /// Halfway up its letters.
    at: Point,
    anchor: Anchor,
    size: f64,
    colour: Colour,
    runs_up: bool,
}

impl Text {
    pub fn new(words: &str, at: Point, anchor: Anchor, colour: Colour) -> Self {
        let words =
            words.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ");
        Self { words, at, anchor, size: TEXT, colour, runs_up: false }
    }

    pub fn sized(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub fn upwards(self) -> Self {
        Self { runs_up: true, ..self }
    }

    /// A little smaller if it is longer than `room`, and cut short if that is not enough.
    pub fn within(self, room: f64) -> Self {
        let share = (room / width_of(&self.words, self.size)).min(1.0);
        let size = self.size * share.max(0.75);
        let words =
            if share < 0.75 { fit(size as f32, &self.words, room as f32) } else { self.words };
        Self { words, size, ..self }
    }

    /// The place on its baseline that lies so far `along` it from its anchor.
    fn on_baseline(&self, along: f64) -> Point {
        let ((x, y), below) = (self.at, 0.3 * self.size);
        if self.runs_up { (x + below, y - along) } else { (x + along, y + below) }
    }

    /// Where its first letter stands.
    fn start(&self) -> Point {
        self.on_baseline(-width_of(&self.words, self.size) * f64::from(self.anchor as u8) / 2.0)
    }
}

pub fn width_of(words: &str, size: f64) -> f64 {
    text_width(size as f32, words).into()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Svg,
    Png,
    Pdf,
}

impl Format {
    /// The one that the name of a file asks for.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            "pdf" => Ok(Self::Pdf),
            _ => Err(Error::file(path, "must end in .svg, .png or .pdf")),
        }
    }
}

impl Drawing {
    /// A white sheet. Its PNG has two pixels for a unit, which stays sharp on dense screens.
    pub(super) fn new(size: Point) -> Self {
        Self::scaled(size, 1.0, 2.0)
    }

    pub(super) fn scaled(size: Point, zoom: f64, density: f64) -> Self {
        let mut drawing = Self { size, zoom, density, marks: Vec::new() };
        drawing.rectangle((0.0, 0.0), size, WHITE);
        drawing
    }

    pub(super) fn stroke(&mut self, points: impl Into<Vec<Point>>, pen: Pen) {
        self.marks.push(Mark::Stroke(points.into(), pen));
    }

    pub(super) fn fill(&mut self, outline: Vec<Point>, colour: Colour) {
        self.marks.push(Mark::Fill(outline, colour));
    }

    pub(super) fn rectangle(&mut self, (x, y): Point, (width, height): Point, colour: Colour) {
        self.fill(vec![(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour);
    }

    pub(super) fn shade(&mut self, outline: Vec<Point>, colour: Colour) {
        self.marks.push(Mark::Shade(outline, colour));
    }

    pub(super) fn write(&mut self, text: Text) {
        self.marks.push(Mark::Text(text));
    }

    /// All the text that it shows.
    pub fn words(&self) -> String {
        let words = |mark: &Mark| {
            if let Mark::Text(text) = mark { text.words.clone() } else { String::new() }
        };
        self.marks.iter().map(words).collect()
    }

    pub fn to_bytes(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Svg => Ok(self.to_svg().into()),
            Format::Png => self.to_png(),
            Format::Pdf => self.to_pdf(),
        }
    }
}
