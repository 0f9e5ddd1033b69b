//! How lines are told apart: by colour, by lightness and by the shape of their markers, so that
//! they survive both colour blindness and a grey print.

use std::f64::consts::TAU;

use super::drawing::{Colour, Drawing, INK, MUTED, Pen, Point};

/// From Paul Tol's schemes of high and medium contrast. No two are alike in lightness.
const COLOURS: [Colour; 5] =
    [[0, 68, 136], [221, 170, 51], [187, 85, 102], [0, 0, 0], [102, 153, 204]];
/// The length of the dashes for each round of the colours.
const DASHES: [Option<f64>; 3] = [None, Some(9.0), Some(3.0)];
const REFERENCE_DASHES: [f64; 3] = [5.0, 14.0, 1.5];
/// Regular polygons: their corners, the turn of the first from the top, and their radius.
const MARKERS: [(u8, f64, f64); 7] = [
    (16, 0.0, 3.6),
    (4, 0.125, 4.6),
    (3, 0.0, 5.2),
    (4, 0.0, 4.8),
    (3, 0.5, 5.2),
    (3, 0.25, 5.2),
    (3, 0.75, 5.2),
];

#[derive(Clone, Copy)]
pub struct Style {
    pub pen: Pen,
    marker: Option<(u8, f64, f64)>,
}

impl Style {
    pub fn of_line(index: usize) -> Self {
        let dash = DASHES[index / COLOURS.len() % DASHES.len()];
        let pen = Pen { colour: COLOURS[index % COLOURS.len()], width: 2.0, dash };
        Self { pen, marker: Some(MARKERS[index % MARKERS.len()]) }
    }

    pub fn of_reference(index: usize) -> Self {
        let dash = Some(REFERENCE_DASHES[index % REFERENCE_DASHES.len()]);
        Self { pen: Pen { colour: [MUTED, INK][index % 2], width: 1.5, dash }, marker: None }
    }

    pub fn mark(&self, drawing: &mut Drawing, (x, y): Point) {
        let Some((corners, turn, radius)) = self.marker else { return };
        let corner = |number| {
            let (sine, cosine) = (TAU * (turn + f64::from(number) / f64::from(corners))).sin_cos();
            (x + radius * sine, y - radius * cosine)
        };
        drawing.fill((0..corners).map(corner).collect(), self.pen.colour);
    }
}

#[test]
fn the_colours_differ_in_grey() {
    let lightness = |colour: Colour| {
        let [red, green, blue] = colour.map(|part| (f64::from(part) / 255.0).powf(2.2));
        (116.0 * (0.2126 * red + 0.7152 * green + 0.0722 * blue).cbrt() - 16.0).max(0.0)
    };
    for (count, least) in [(2, 40.0), (4, 18.0), (5, 9.0)] {
        let mut greys = Vec::from_iter(COLOURS[..count].iter().copied().map(lightness));
        greys.sort_by(f64::total_cmp);
        assert!(greys.windows(2).all(|pair| pair[1] - pair[0] > least), "{greys:?}");
    }
}
