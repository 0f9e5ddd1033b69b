//! Places a chart's parts: the heading above, the panels in rows, the legend below, and nothing
//! over the data.

use snake_env::Error;

use super::axis::{Axis, compact};
use super::chart::Panel;
use super::drawing::{
    Anchor, Colour, Drawing, HEADING, INK, MUTED, Pen, Point, TEXT, Text, width_of,
};
use super::style::Style;
use super::{Chart, Size};

const MARGIN: f64 = 12.0;
const ROW: f64 = 22.0;
const HEADING_ROW: f64 = 30.0;
/// The room for a line's sample in the legend.
const SAMPLE: f64 = 32.0;
/// The room under a panel's data, for its ticks and its label.
const FOOT: f64 = 50.0;
const LONE_PANEL: Point = (856.0, 410.0);
const PANEL: Point = (420.0, 300.0);
const SMALLEST_PANEL: Point = (150.0, 120.0);
/// Text of 7 points, which is the least that journals take.
const LEAST_ZOOM: f64 = 0.73;
const MARKER_SPACING: f64 = 26.0;
const GRID: Colour = [229, 232, 236];

impl Chart {
    /// The chart at `size`, or at one that suits its panels.
    pub fn draw(&self, size: Option<Size>) -> Result<Drawing, Error> {
        let (count, head) = (self.panels.len(), self.head());
        let top = MARGIN + head.iter().map(|(.., row)| row).sum::<f64>();
        let grid = |columns: usize| (columns as f64, count.div_ceil(columns) as f64);
        let (columns, rows) = grid(if count == 4 { 2 } else { count.min(3) });
        let usual = if count == 1 { LONE_PANEL } else { PANEL };
        let natural = (columns * usual.0 + 2.0 * MARGIN, rows * usual.1 + top + MARGIN);
        let zoom = size.map_or(1.0, |size| {
            (size.width * size.height / (natural.0 * natural.1)).sqrt().max(LEAST_ZOOM)
        });
        let width = size.map_or(natural.0, |size| size.width / zoom);
        let legend = Legend::new(self, width - 2.0 * MARGIN);
        let height = size.map_or(natural.1 + legend.height(), |size| size.height / zoom);

        let room = (width - 2.0 * MARGIN, height - top - legend.height() - MARGIN);
        let cell = |columns| (room.0 / grid(columns).0, room.1 / grid(columns).1);
        let fullness = |columns| (cell(columns).0 / PANEL.0).min(cell(columns).1 / PANEL.1);
        let columns = (1..=count).max_by(|&a, &b| fullness(a).total_cmp(&fullness(b))).unwrap_or(1);
        let cell = cell(columns);
        if cell.0 < SMALLEST_PANEL.0 || cell.1 < SMALLEST_PANEL.1 {
            let problem = "is too small for the panels and the legend; enlarge it, shorten the \
                           legend with --label, or drop the heading with --title ''";
            return Err(Error::setting("--size", problem));
        }

        let mut drawing = match size {
            Some(size) => Drawing::scaled((width, height), zoom, size.density),
            None => Drawing::new((width, height)),
        };
        let mut y = MARGIN;
        for (words, size, colour, row) in head {
            let text = Text::new(words, (MARGIN, y + 0.4 * row), Anchor::Start, colour);
            drawing.write(text.sized(size).within(room.0));
            y += row;
        }
        for (index, panel) in self.panels.iter().enumerate() {
            let (column, row) = ((index % columns) as f64, (index / columns) as f64);
            let corner = (MARGIN + column * cell.0, top + row * cell.1);
            let label =
                Some(&*panel.label).filter(|label| !label.is_empty() && !self.is_titled_by_panel);
            let frame = Frame::new(panel, self.heights(panel), corner, cell, label.is_some());
            frame.draw_axes(&mut drawing, &self.x_label, label.map(|label| (corner.0, label)));
            frame.draw_lines(&mut drawing, panel, &legend);
        }
        legend.draw(&mut drawing, (MARGIN, top + room.1));
        Ok(drawing)
    }

    /// The lines above the panels: their words, size, colour and height.
    fn head(&self) -> Vec<(&str, f64, Colour, f64)> {
        let title = self.title.as_deref().map(|title| (title, HEADING, INK, HEADING_ROW));
        let key = self.key_to_bands().map(|key| (key, TEXT - 1.0, MUTED, ROW));
        title.into_iter().chain(key).take_while(|(words, ..)| !words.is_empty()).collect()
    }

    fn key_to_bands(&self) -> Option<&'static str> {
        let banded = || self.lines().filter(|line| !line.band.is_empty());
        Some(match (banded().map(|line| line.seeds).max()?, banded().any(|line| line.seeds == 2)) {
            (1, _) => "a band is the 95% interval",
            (_, false) => "interquartile mean of the seeds; a band is the 95% interval",
            (_, true) => {
                "interquartile mean of the seeds; a band is the 95% interval, or the range of two seeds"
            }
        })
    }
}

/// The rectangle that holds a panel's data, with its axes.
struct Frame {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    x: Axis,
    y: Axis,
}

impl Frame {
    fn new(
        panel: &Panel,
        heights: Vec<f64>,
        corner: Point,
        (width, height): Point,
        has_label: bool,
    ) -> Self {
        let points = || panel.lines.iter().flat_map(|line| &line.points);
        let (top, bottom) = (corner.1 + 10.0, corner.1 + height - FOOT);
        let y = Axis::around(heights, (bottom - top) / 28.0);
        let ticks = y.ticks().map(|tick| width_of(&compact(tick), TEXT)).fold(0.0, f64::max);
        let left = corner.0 + if has_label { ROW } else { 0.0 } + ticks + 8.0;
        let right = corner.0 + width - 22.0;
        let places = || points().map(|point| point.0).chain([0.0]);
        let x =
            Axis::around(places(), (width - 90.0) / 56.0).ending_at(places().fold(0.0, f64::max));
        Self { left, right, top, bottom, x, y }
    }

    fn place(&self, (x, y): Point) -> Point {
        let Self { left, right, top, bottom, .. } = self;
        (left + self.x.share(x) * (right - left), bottom - self.y.share(y) * (bottom - top))
    }

    /// `y_label` comes with the left edge of its room.
    fn draw_axes(&self, drawing: &mut Drawing, x_label: &str, y_label: Option<(f64, &str)>) {
        let Self { left, right, top, bottom, .. } = *self;
        for tick in self.y.ticks() {
            let (_, y) = self.place((0.0, tick));
            drawing.stroke([(left, y), (right, y)], Pen::thin(GRID));
            drawing.write(Text::new(&compact(tick), (left - 8.0, y), Anchor::End, MUTED));
        }
        for tick in self.x.ticks() {
            let (x, _) = self.place((tick, 0.0));
            drawing.stroke([(x, bottom), (x, bottom + 5.0)], Pen::thin(MUTED));
            drawing.write(Text::new(&compact(tick), (x, bottom + 16.0), Anchor::Middle, MUTED));
        }
        drawing.stroke([(left, bottom), (right, bottom)], Pen::thin(MUTED));
        let under = (left.midpoint(right), bottom + 36.0);
        drawing.write(Text::new(x_label, under, Anchor::Middle, INK).within(right - left + ROW));
        if let Some((edge, label)) = y_label {
            let text = Text::new(label, (edge + 7.0, top.midpoint(bottom)), Anchor::Middle, INK);
            drawing.write(text.upwards().within(bottom - top + 2.0 * MARGIN + 10.0));
        }
    }

    fn draw_lines(&self, drawing: &mut Drawing, panel: &Panel, legend: &Legend<'_>) {
        for line in panel.lines.iter().filter(|line| !line.band.is_empty()) {
            let columns = || line.points.iter().zip(&line.band);
            let lower = columns().map(|(point, band)| (point.0, band.0));
            let upper = columns().map(|(point, band)| (point.0, band.1));
            let outline: Vec<_> = lower.chain(upper.rev()).map(|point| self.place(point)).collect();
            let colour = legend.style_of(&line.name).pen.colour;
            match line.points.len() {
                1 => drawing.stroke(outline, Pen::thin(colour)),
                _ => drawing.shade(outline, colour),
            }
        }
        for (name, height) in &panel.references {
            let (_, y) = self.place((0.0, *height));
            drawing.stroke([(self.left, y), (self.right, y)], legend.style_of(name).pen);
        }
        for line in &panel.lines {
            let places: Vec<_> = line.points.iter().map(|&point| self.place(point)).collect();
            let style = legend.style_of(&line.name);
            drawing.stroke(&places[..], style.pen);
            // Each point has a marker if there is room, and otherwise a few do.
            let crowding = places.len() as f64 * MARKER_SPACING / (self.right - self.left);
            let stride = if crowding > 2.0 { (2.0 * crowding) as usize } else { 1 };
            places.iter().rev().step_by(stride).for_each(|&place| style.mark(drawing, place));
        }
    }
}

/// The lines of all panels, each name once, in as many equal columns as fit.
struct Legend<'a> {
    entries: Vec<(&'a str, Style)>,
    columns: usize,
    pitch: f64,
}

impl<'a> Legend<'a> {
    fn new(chart: &'a Chart, room: f64) -> Self {
        let styled = |all: Vec<&'a String>, style: fn(usize) -> Style| {
            let mut seen = std::collections::HashSet::new();
            let names = all.into_iter().map(String::as_str).filter(move |&name| seen.insert(name));
            names.zip((0..).map(style))
        };
        let levels = chart.panels.iter().flat_map(|panel| &panel.references).map(|(name, _)| name);
        let entries: Vec<_> =
            styled(chart.lines().map(|line| &line.name).collect(), Style::of_line)
                .chain(styled(levels.collect(), Style::of_reference))
                .collect();
        let widest = entries.iter().map(|(name, _)| width_of(name, TEXT)).fold(0.0, f64::max);
        let pitch = (SAMPLE + widest).min(room) + MARGIN;
        Self { entries, columns: (((room + MARGIN) / pitch) as usize).max(1), pitch }
    }

    fn style_of(&self, name: &str) -> Style {
        self.entries.iter().find(|entry| entry.0 == name).expect("it lists every line").1
    }

    fn height(&self) -> f64 {
        self.entries.len().div_ceil(self.columns) as f64 * ROW
    }

    fn draw(&self, drawing: &mut Drawing, corner: Point) {
        for (index, (name, style)) in self.entries.iter().enumerate() {
            let (column, row) = ((index % self.columns) as f64, (index / self.columns) as f64);
            let (x, y) = (corner.0 + column * self.pitch, corner.1 + (row + 0.6) * ROW);
            drawing.stroke([(x, y), (x + SAMPLE - 6.0, y)], style.pen);
            style.mark(drawing, (x + SAMPLE / 2.0 - 3.0, y));
            let text = Text::new(name, (x + SAMPLE, y), Anchor::Start, INK);
            drawing.write(text.within(self.pitch - SAMPLE));
        }
    }
}
