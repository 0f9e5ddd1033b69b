//! A drawing as SVG, whose text is set by whatever shows it.

use super::{Colour, DASH_GAP, Drawing, Mark, Point, SHADE_OPACITY, Text};
use crate::view::font::em;

impl Drawing {
    pub fn to_svg(&self) -> String {
        let (width, height) = self.size;
        let [shown_width, shown_height] = [width, height].map(|side| short(side * self.zoom));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{shown_width}\" height=\"{shown_height}\" \
             viewBox=\"0 0 {} {}\" font-family=\"sans-serif\" stroke-linejoin=\"round\">\n{}</svg>\n",
            short(width),
            short(height),
            self.marks.iter().map(|mark| element(mark) + "\n").collect::<String>()
        )
    }
}

fn element(mark: &Mark) -> String {
    match mark {
        Mark::Stroke(points, pen) => {
            let (points, colour, width) = (list(points), hex(pen.colour), pen.width);
            let dash = pen.dash.map(|dash| format!(r#" stroke-dasharray="{dash} {DASH_GAP}""#));
            let dash = dash.unwrap_or_default();
            format!(
                r#"<polyline fill="none" stroke="{colour}" stroke-width="{width}"{dash} points="{points}"/>"#
            )
        }
        Mark::Fill(points, colour) => {
            format!(r#"<path fill="{}" d="M{}z"/>"#, hex(*colour), list(points))
        }
        Mark::Shade(points, colour) => {
            let (points, colour) = (list(points), hex(*colour));
            format!(r#"<polygon fill="{colour}" opacity="{SHADE_OPACITY}" points="{points}"/>"#)
        }
        Mark::Text(text @ Text { words, anchor, size, colour, runs_up, .. }) => {
            let (x, y) = text.on_baseline(0.0);
            let (x, y, size, colour) = (short(x), short(y), short(em(*size)), hex(*colour));
            let anchor = ["start", "middle", "end"][*anchor as usize];
            let turn = runs_up.then(|| format!(r#" transform="rotate(-90 {x} {y})""#));
            let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            format!(
                "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" fill=\"{colour}\" \
                 text-anchor=\"{anchor}\"{}>\n{words}\n</text>",
                turn.unwrap_or_default()
            )
        }
    }
}

fn short(length: f64) -> f64 {
    (100.0 * length).round() / 100.0
}

fn list(points: &[Point]) -> String {
    Vec::from_iter(points.iter().map(|&(x, y)| format!("{},{}", short(x), short(y)))).join(" ")
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}
