//! Places a chart's parts: the heading above, the legend below, and nothing over the data.

use plotters::prelude::{DrawingBackend, IntoDrawingArea, RGBColor, WHITE};

use super::Chart;
use super::axis::{Axis, compact};
use super::line::{Line, Point};
use super::surface::{Drawn, Pen, Surface};
use crate::view::font::{fit, text_width};

const WIDTH: f64 = 880.0;
const MARGIN: f64 = 24.0;
const LEFT: f64 = 76.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 68.0;
const BOTTOM: f64 = 410.0;
const LEGEND_TOP: f64 = BOTTOM + 74.0;
const LEGEND_ROW: f64 = 22.0;
const SAMPLE: f64 = 28.0;
const TEXT: f32 = 15.0;
const HEADING: f32 = 21.0;
/// A line with no more points than this shows each as a dot.
const MOST_DOTS: usize = 30;

const INK: RGBColor = RGBColor(34, 38, 44);
const MUTED: RGBColor = RGBColor(100, 107, 117);
const GRID: RGBColor = RGBColor(229, 232, 236);
/// Okabe and Ito's colours, which stay apart with any kind of colour blindness, without yellow.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// The length of the dashes for each round of the colours.
const DASHES: [Option<f64>; 3] = [None, Some(9.0), Some(3.0)];
const REFERENCE_DASHES: [f64; 3] = [5.0, 14.0, 1.5];

fn pen_of_reference(index: usize) -> Pen {
    let dash = Some(REFERENCE_DASHES[index % REFERENCE_DASHES.len()]);
    Pen { colour: [MUTED, INK][index % 2], width: 1.5, dash }
}

fn pen_of_line(index: usize) -> Pen {
    let dash = DASHES[index / COLOURS.len() % DASHES.len()];
    Pen { colour: COLOURS[index % COLOURS.len()], width: 2.0, dash }
}

pub struct Layout<'a> {
    chart: &'a Chart,
    x: Axis,
    y: Axis,
    legend: Vec<(Point, String, Pen)>,
}

impl<'a> Layout<'a> {
    pub fn new(chart: &'a Chart) -> Self {
        let points = || chart.lines.iter().flat_map(|line| &line.points);
        let bands = chart.lines.iter().flat_map(|line| &line.band).flat_map(|&(a, b)| [a, b]);
        let reference = chart.references.iter().map(|(_, height)| *height);
        Self {
            chart,
            x: Axis::around(points().map(|point| point.0).chain([0.0])),
            y: Axis::around(points().map(|point| point.1).chain(bands).chain(reference)),
            legend: legend(chart),
        }
    }

    pub fn size(&self) -> (u32, u32) {
        let last_row = self.legend.last().map_or(LEGEND_TOP, |(place, ..)| place.1);
        (WIDTH as u32, (last_row + MARGIN) as u32)
    }

    pub fn draw<B: DrawingBackend>(&self, backend: B, is_vector: bool) -> Drawn<B> {
        let surface = &Surface { area: backend.into_drawing_area(), is_vector };
        surface.area.fill(&WHITE)?;
        let title = fit(HEADING, &self.chart.title, (RIGHT - LEFT) as f32);
        surface.text((LEFT, MARGIN + 2.0), 0.0, HEADING, &title, INK)?;
        if let Some(key) = self.key_to_bands() {
            surface.text((LEFT, MARGIN + 24.0), 0.0, TEXT - 1.0, key, MUTED)?;
        }
        self.draw_axes(surface)?;
        let lines = || self.chart.lines.iter().zip((0..).map(pen_of_line));
        for (line, pen) in lines().filter(|(line, _)| !line.band.is_empty()) {
            surface.shade(&self.outline_of_band(line), pen.colour)?;
        }
        for (index, &(_, height)) in self.chart.references.iter().enumerate() {
            let (_, y) = self.place((0.0, height));
            surface.stroke(&[(LEFT, y), (RIGHT, y)], pen_of_reference(index))?;
        }
        for (line, pen) in lines() {
            let places: Vec<_> = line.points.iter().map(|&point| self.place(point)).collect();
            surface.stroke(&places, pen)?;
            if places.len() <= MOST_DOTS {
                places.iter().try_for_each(|&place| surface.dot(place, 3.0, pen.colour))?;
            }
        }
        for &((x, y), ref name, pen) in &self.legend {
            surface.stroke(&[(x, y), (x + SAMPLE - 6.0, y)], pen)?;
            surface.text((x + SAMPLE, y), 0.0, TEXT, name, INK)?;
        }
        surface.area.present()
    }

    fn key_to_bands(&self) -> Option<&'static str> {
        let banded = || self.chart.lines.iter().filter(|line| !line.band.is_empty());
        Some(match (banded().map(|line| line.seeds).max()?, banded().any(|line| line.seeds == 2)) {
            (1, _) => "a band is the 95% interval",
            (_, false) => "interquartile mean of the seeds; a band is the 95% interval",
            (_, true) => {
                "interquartile mean of the seeds; a band is the 95% interval, or the range of two seeds"
            }
        })
    }

    fn draw_axes<B: DrawingBackend>(&self, surface: &Surface<B>) -> Drawn<B> {
        let thin = |colour| Pen { colour, width: 1.0, dash: None };
        for tick in self.y.ticks() {
            let (_, y) = self.place((0.0, tick));
            surface.stroke(&[(LEFT, y), (RIGHT, y)], thin(GRID))?;
            surface.text((LEFT - 10.0, y), 1.0, TEXT, &compact(tick), MUTED)?;
        }
        for tick in self.x.ticks() {
            let (x, _) = self.place((tick, 0.0));
            surface.stroke(&[(x, BOTTOM), (x, BOTTOM + 5.0)], thin(MUTED))?;
            surface.text((x, BOTTOM + 18.0), 0.5, TEXT, &compact(tick), MUTED)?;
        }
        surface.stroke(&[(LEFT, BOTTOM), (RIGHT, BOTTOM)], thin(MUTED))?;
        surface.text(((LEFT + RIGHT) / 2.0, BOTTOM + 42.0), 0.5, TEXT, self.chart.across, MUTED)
    }

    fn outline_of_band(&self, line: &Line) -> Vec<Point> {
        let columns = || line.points.iter().zip(&line.band);
        let lower = columns().map(|(point, band)| (point.0, band.0));
        let upper = columns().map(|(point, band)| (point.0, band.1));
        lower.chain(upper.rev()).map(|point| self.place(point)).collect()
    }

    fn place(&self, (x, y): Point) -> Point {
        (LEFT + self.x.share(x) * (RIGHT - LEFT), BOTTOM - self.y.share(y) * (BOTTOM - TOP))
    }
}

/// The entries, in as many equal columns as fit.
fn legend(chart: &Chart) -> Vec<(Point, String, Pen)> {
    let lines = chart.lines.iter().map(|line| &line.name).zip((0..).map(pen_of_line));
    let entries: Vec<_> = lines
        .chain(chart.references.iter().map(|(name, _)| name).zip((0..).map(pen_of_reference)))
        .map(|(name, pen)| (fit(TEXT, name, (RIGHT - LEFT - SAMPLE) as f32), pen))
        .collect();
    let widest = entries.iter().map(|(name, _)| text_width(TEXT, name)).fold(0.0, f32::max);
    let pitch = SAMPLE + f64::from(widest) + MARGIN;
    let columns = (((RIGHT - LEFT + MARGIN) / pitch) as usize).max(1);
    let placed = entries.into_iter().enumerate().map(|(index, (name, pen))| {
        let (column, row) = ((index % columns) as f64, (index / columns) as f64);
        ((LEFT + column * pitch, LEGEND_TOP + row * LEGEND_ROW), name, pen)
    });
    placed.collect()
}
