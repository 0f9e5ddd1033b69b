//! The size that a user gives a figure.

use std::str::FromStr;

const PIXELS_PER_INCH: f64 = 96.0;
/// What journals ask of a picture in pixels.
const PRINT_DOTS_PER_INCH: f64 = 300.0;
const MAX_DOTS: f64 = 6000.0;

#[derive(Clone, Copy)]
pub struct Size {
    /// In pixels, of which an inch has 96.
    pub(super) width: f64,
    pub(super) height: f64,
    /// The dots of a PNG in each of those.
    pub(super) density: f64,
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase().replace(' ', "");
        let units = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("pt", 72.0)];
        let (unit, per_inch, density) = match units.into_iter().find(|it| text.ends_with(it.0)) {
            Some((unit, per_inch)) => (unit, per_inch, PRINT_DOTS_PER_INCH / PIXELS_PER_INCH),
            None => ("px", PIXELS_PER_INCH, 1.0),
        };
        let side = |text: &str| Some(text.parse::<f64>().ok()? * PIXELS_PER_INCH / per_inch);
        let sides = text.replace(unit, "");
        let (width, height) = sides
            .split_once(['x', '×'])
            .and_then(|(width, height)| side(width).zip(side(height)))
            .ok_or(
                "write the width and the height, such as 800x500 in pixels, 5.5x2.5in or 14x6cm",
            )?;
        match [width, height]
            .iter()
            .all(|side| (PIXELS_PER_INCH..=MAX_DOTS / density).contains(side))
        {
            true => Ok(Self { width, height, density }),
            false => {
                Err("each side must be from 96 to 6000 pixels, or with a unit, as in 5.5x2.5in, \
                          from 1 to 20 inches"
                    .into())
            }
        }
    }
}
