//! Who beats whom, as a square of colours.

use super::drawing::{
    Anchor, Colour, Drawing, HEADING, INK, MUTED, Pen, TEXT, Text, WHITE, width_of,
};

const MARGIN: f64 = 16.0;
const TOP: f64 = 72.0;
const LONGEST_NAME: f64 = 320.0;
/// A smaller cell has no room for its score.
const CELL_WITH_TEXT: f64 = 30.0;
const KEY: f64 = 80.0;
/// Of a loss, an even score and a win. They grow lighter, so that they read in grey too.
const SCALE: [Colour; 3] = [[8, 44, 112], [150, 150, 150], [255, 228, 80]];

/// The score of each row's player against each column's, in so many `games`. Lines part the players before each of
/// `breaks`.
pub fn heat_map(
    players: &[String],
    scores: &[Vec<Option<f64>>],
    games: u64,
    breaks: &[usize],
) -> Drawing {
    let count = players.len() as f64;
    let cell = (840.0 / count).min(48.0);
    let longest = players.iter().map(|name| width_of(name, TEXT)).fold(0.0, f64::max);
    let (side, names) = (cell * count, longest.min(LONGEST_NAME));
    let left = MARGIN + names + 8.0;
    let width = (left + side + KEY + MARGIN).max(520.0);
    let mut drawing = Drawing::new((width, TOP + side + left));
    drawing.write(Text::new("Who beats whom", (MARGIN, 24.0), Anchor::Start, INK).sized(HEADING));
    let key = format!("the row's score against the column, in {games} games");
    drawing.write(Text::new(&key, (MARGIN, 48.0), Anchor::Start, MUTED));

    for (row, scores) in scores.iter().enumerate() {
        for (column, score) in scores.iter().enumerate() {
            let (x, y) = (left + column as f64 * cell, TOP + row as f64 * cell);
            // Cells overlap a little, or seams would show between them.
            drawing.rectangle((x, y), (cell + 0.5, cell + 0.5), score.map_or(WHITE, colour));
            if let Some(score) = score.filter(|_| cell >= CELL_WITH_TEXT) {
                let (middle, ink) =
                    ((x + cell / 2.0, y + cell / 2.0), if score < 0.4 { WHITE } else { INK });
                drawing.write(
                    Text::new(&format!("{score:.2}"), middle, Anchor::Middle, ink)
                        .within(cell - 6.0),
                );
            }
        }
    }
    for at in breaks.iter().map(|&player| player as f64 * cell) {
        let pen = Pen { width: 2.0, ..Pen::thin(WHITE) };
        drawing.stroke([(left + at, TOP), (left + at, TOP + side)], pen);
        drawing.stroke([(left, TOP + at), (left + side, TOP + at)], pen);
    }
    for (index, name) in players.iter().enumerate().step_by((TEXT / cell).ceil() as usize) {
        let at = (index as f64 + 0.5) * cell;
        let text = |place| Text::new(name, place, Anchor::End, INK).within(names);
        drawing.write(text((left - 8.0, TOP + at)));
        drawing.write(text((left + at, TOP + side + 8.0)).upwards());
    }
    draw_key(&mut drawing, left + side + 20.0, side.min(240.0));
    drawing
}

fn draw_key(drawing: &mut Drawing, x: f64, height: f64) {
    let y = |score: f64| TOP + (1.0 - score) * height;
    for score in (1..=50).rev().map(|step| f64::from(step) / 50.0) {
        drawing.rectangle((x, y(score)), (16.0, height / 50.0 + 0.5), colour(score - 0.01));
    }
    for score in [0.0, 0.5, 1.0] {
        drawing.write(Text::new(&score.to_string(), (x + 24.0, y(score)), Anchor::Start, MUTED));
    }
}

fn colour(score: f64) -> Colour {
    let (end, share) = (SCALE[if score < 0.5 { 0 } else { 2 }], (2.0 * score - 1.0).abs());
    let mix =
        |part: usize| (1.0 - share) * f64::from(SCALE[1][part]) + share * f64::from(end[part]);
    [0, 1, 2].map(|part| mix(part).round() as u8)
}
