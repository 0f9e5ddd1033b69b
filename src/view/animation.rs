//! A game as a GIF.

use std::convert::identity;
use std::io::Write;
use std::ops::Range;

use gif::{DisposalMethod, Encoder, EncodingError, Repeat};
use snake_env::{Item, Scene, Seat};

use super::canvas::{Canvas, colours};
use super::font::{fit, text_width};
use super::palette::Paint;
use super::picture::{Board, draw_item};
use super::timeline::Timeline;
use super::wording::{self, Verdict};

/// Longer games skip rounds.
const MAX_FRAMES: u32 = 3000;
/// Browsers slow down a GIF that is any faster.
const MAX_FRAMES_PER_SECOND: f64 = 50.0;
/// How long the last frame stays, in hundredths of a second.
pub(super) const FINAL_DELAY: u16 = 400;

const BOARD_SIZE: usize = 560;
const MIN_WIDTH: usize = 400;
const HEADER: usize = 36;
const FOOTER: usize = 44;
pub(super) const MARGIN: f32 = 14.0;
pub(super) const TEXT: f32 = 16.0;
const SCORE: f32 = 26.0;

/// Writes a looping GIF that shows `speed` rounds a second. `on_move` is called as each of the
/// game's moves is dealt with.
pub fn write(
    timeline: &Timeline,
    speed: f64,
    to: impl Write,
    on_move: impl Fn(),
) -> Result<(), EncodingError> {
    let (record, end) = (timeline.record, timeline.frame(timeline.last));
    let backdrop = backdrop(&end.scene, wording::names(record));
    let (rounds_per_frame, delay) = pacing(end.scene.round, speed);

    let mut film = Film::new(to, &backdrop.canvas)?;
    let mut next_round = 1;
    for scene in record.scenes().take(timeline.last) {
        if scene.round >= next_round {
            next_round += rounds_per_frame;
            let mut canvas = draw(backdrop.clone(), &scene).canvas;
            caption(&mut canvas, 0, &wording::progress(&scene), Paint::Muted);
            film.add(canvas, delay)?;
        }
        on_move();
    }

    let (mut board, verdict) = (draw(backdrop, &end.scene), Verdict::of(record, &end));
    if let Some(cell) = end.crash() {
        board.draw_crash(cell);
    }
    caption(&mut board.canvas, 0, &verdict.result, Paint::Text);
    caption(&mut board.canvas, 1, &verdict.cause, Paint::Muted);
    film.add(board.canvas, FINAL_DELAY)?;
    film.finish()
}

/// For a game of so many `rounds`: those of each frame, and its delay in hundredths of a second.
pub(super) fn pacing(rounds: u32, speed: f64) -> (u32, u16) {
    let stride = rounds.div_ceil(MAX_FRAMES).max((speed / MAX_FRAMES_PER_SECOND).ceil() as u32);
    (stride, (100.0 * f64::from(stride) / speed).round() as u16)
}

/// All of the record's own text that a GIF shows.
pub fn words(timeline: &Timeline) -> String {
    wording::names(timeline.record).concat() + timeline.record.forfeit().unwrap_or_default()
}

/// What stays the same in every frame.
fn backdrop(scene: &Scene, names: [String; 2]) -> Board {
    let cell_size = (BOARD_SIZE / (scene.rows.max(scene.columns) + 2)).min(32);
    let mut board = Board::walled(scene, cell_size, MIN_WIDTH, (HEADER, FOOTER));
    let width = board.canvas.width as f32;
    for (&seat, name) in scene.game.seats().iter().zip(names) {
        let name = fit(TEXT, &name, width / 2.0 - 110.0);
        let from_right = width - MARGIN - text_width(TEXT, &name);
        let left = [MARGIN, from_right][seat.index()];
        board.canvas.text((left, 27.0), TEXT, &name, Paint::body(seat));
    }
    board
}

fn draw(mut board: Board, scene: &Scene) -> Board {
    board.draw_pieces(scene);
    let middle = board.canvas.width as f32 / 2.0;
    // Scores, and then props, stand outwards from the middle.
    for ((snake, seat), side) in scene.snakes.iter().zip(Seat::BOTH).zip([-1.0, 1.0]) {
        let score = snake.score.to_string();
        let width = text_width(SCORE, &score);
        let gap = if scene.snakes.len() == 1 { -width / 2.0 } else { 12.0 };
        let left = middle + side * (gap + width / 2.0) - width / 2.0;
        board.canvas.text((left, 30.0), SCORE, &score, Paint::head(seat));
        let props = [(Item::Star, snake.has_star), (Item::Speed, snake.speed_rounds > 0)];
        for (slot, &(item, _)) in props.iter().filter(|(_, is_held)| *is_held).enumerate() {
            let x = middle + side * (gap + width + 16.0 + 18.0 * slot as f32);
            draw_item(&mut board.canvas, item, (x, 22.0), 15.0);
        }
    }
    board
}

fn caption(canvas: &mut Canvas, line: usize, text: &str, paint: Paint) {
    let text = fit(TEXT, text, canvas.width as f32 - 2.0 * MARGIN);
    let baseline = canvas.height - FOOTER + 13 + 19 * line;
    canvas.text((MARGIN, baseline as f32), TEXT, &text, paint);
}

/// Stores only the pixels in which a frame differs from the one before.
pub(super) struct Film<W: Write> {
    encoder: Encoder<W>,
    shown: Vec<u8>,
    transparent: u8,
}

impl<W: Write> Film<W> {
    pub(super) fn new(to: W, canvas: &Canvas) -> Result<Self, EncodingError> {
        let mut palette = colours();
        let transparent = palette.len() as u8;
        palette.push(Paint::Floor.rgb());
        let (width, height) = (canvas.width as u16, canvas.height as u16);
        let mut encoder = Encoder::new(to, width, height, palette.as_flattened())?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self { encoder, shown: vec![transparent; canvas.pixels.len()], transparent })
    }

    pub(super) fn add(&mut self, canvas: Canvas, delay: u16) -> Result<(), EncodingError> {
        let (rows, columns) = self.changed_area(&canvas);
        let change = |index: usize| match canvas.pixels[index] {
            same if same == self.shown[index] => self.transparent,
            new => new,
        };
        let indices = |row: usize| columns.clone().map(move |column| row * canvas.width + column);
        let frame = gif::Frame {
            delay,
            dispose: DisposalMethod::Keep,
            transparent: Some(self.transparent),
            left: columns.start as u16,
            top: rows.start as u16,
            width: columns.len() as u16,
            height: rows.len() as u16,
            buffer: rows.flat_map(indices).map(change).collect(),
            ..gif::Frame::default()
        };
        self.shown = canvas.pixels;
        self.encoder.write_frame(&frame)
    }

    pub(super) fn finish(self) -> Result<(), EncodingError> {
        Ok(self.encoder.into_inner()?.flush()?)
    }

    /// The rows and columns that hold every change, and at least one pixel.
    fn changed_area(&self, canvas: &Canvas) -> (Range<usize>, Range<usize>) {
        let rows = self.shown.chunks(canvas.width).zip(canvas.pixels.chunks(canvas.width));
        let join = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        rows.enumerate()
            .filter(|(_, (old, new))| old != new)
            .filter_map(|(row, (old, new))| {
                let changes = || old.iter().zip(new).map(|(old, new)| old != new);
                Some((
                    row..row + 1,
                    changes().position(identity)?..changes().rposition(identity)? + 1,
                ))
            })
            .reduce(|a, b| (join(a.0, b.0), join(a.1, b.1)))
            .unwrap_or((0..1, 0..1))
    }
}
