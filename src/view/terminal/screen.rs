//! The screen of `replay` and `play`: the board, a panel beside it, and messages and keys below.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};
use snake_env::{AnyRules, Cell, Direction, GameKind, Item, Scene, Seat};

use super::board::{self, Zoom};
use crate::view::frame::Frame;
use crate::view::palette::Paint;
use crate::view::wording;

const PANEL: Size = Size::new(36, 15);
const GAP: u16 = 2;
/// Lines for the message: the least, and what it gets if there is room.
const MESSAGE_LINES: (u16, u16) = (2, 4);
const KEY_LINES: u16 = 2;
const MIN_WIDTH: u16 = 78;

/// Keys, and what they do.
pub type Keys = Vec<(&'static str, &'static str)>;

/// What the screen of any game is made of.
pub struct Page<'a> {
    pub scene: &'a Scene,
    pub crash: Option<Cell>,
    pub panel: &'a dyn Fn(Zoom) -> Vec<Line<'a>>,
    pub panel_lines: u16,
    pub message: &'a str,
    pub keys: &'a [Keys; KEY_LINES as usize],
}

/// The screen of the duel and of solo.
pub struct Screen<'a> {
    pub frame: &'a Frame,
    pub rules: AnyRules,
    pub names: &'a [String; 2],
    /// Whether it is playing, and how fast.
    pub state: String,
    pub message: String,
    pub keys: [Keys; KEY_LINES as usize],
}

impl Widget for Screen<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let (scene, crash, panel) =
            (&self.frame.scene, self.frame.crash(), &|zoom| self.panel(zoom));
        Page {
            scene,
            crash,
            panel,
            panel_lines: PANEL.height,
            message: &self.message,
            keys: &self.keys,
        }
        .render(area, buffer);
    }
}

impl Widget for Page<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let fits = |size: Size| size.width <= area.width && size.height <= area.height;
        let Some(zoom) = [Zoom::Large, Zoom::Small].into_iter().find(|&z| fits(self.size(z)))
        else {
            let Size { width, height } = self.size(Zoom::Small);
            let text = format!(
                "The terminal is too small: this board needs {width}×{height}, and it is {}×{}. \
                 Enlarge it, or press q to quit.",
                area.width, area.height
            );
            return Paragraph::new(text).wrap(Wrap { trim: true }).render(area, buffer);
        };
        buffer.set_style(area, plain());
        let (size, board) = (self.size(zoom), zoom.size(self.scene));
        let height = size.height + MESSAGE_LINES.1 - MESSAGE_LINES.0;
        let area = area.centered(Constraint::Length(size.width), Constraint::Max(height));
        let [top, mut message, keys] = area.layout(&Layout::vertical([
            Constraint::Length(board.height.max(self.panel_lines)),
            Constraint::Fill(1),
            Constraint::Length(KEY_LINES),
        ]));
        let [left, right] =
            top.layout(&Layout::horizontal([board.width, PANEL.width]).spacing(GAP));
        if message.height == MESSAGE_LINES.1 {
            (message.y, message.height) = (message.y + 1, message.height - 1);
        }
        board::draw(self.scene, self.crash, zoom, left, buffer);
        Paragraph::new((self.panel)(zoom)).render(right, buffer);
        Paragraph::new(self.message).bold().wrap(Wrap { trim: true }).render(message, buffer);
        Paragraph::new(Vec::from(self.keys.each_ref().map(|keys| key_line(keys))))
            .render(keys, buffer);
    }
}

impl Page<'_> {
    fn size(&self, zoom: Zoom) -> Size {
        let board = zoom.size(self.scene);
        Size::new(
            (board.width + GAP + PANEL.width).max(MIN_WIDTH),
            board.height.max(self.panel_lines) + MESSAGE_LINES.0 + KEY_LINES,
        )
    }
}

impl Screen<'_> {
    fn panel(&self, zoom: Zoom) -> Vec<Line<'_>> {
        let scene = &self.frame.scene;
        let mut lines: Vec<_> = scene.game.seats().iter().flat_map(|&s| self.player(s)).collect();
        let idle = format!("without food: {} of {}", scene.idle, wording::limits(self.rules).1);
        lines.extend([
            Line::default(),
            wording::progress(scene).into(),
            idle.fg(Paint::Muted).into(),
            self.state.as_str().fg(Paint::Muted).into(),
            self.next_move().fg(Paint::Muted).into(),
            Line::default(),
        ]);
        if let Some(value) = self.frame.value {
            lines.extend(compass(self.frame));
            lines.push(format!("value of the position: {value:+.3}").fg(Paint::Muted).into());
        }
        if scene.game == GameKind::Duel {
            lines.push(legend(zoom));
        }
        lines
    }

    fn player(&self, seat: Seat) -> [Line<'_>; 2] {
        let snake = &self.frame.scene.snakes[seat.index()];
        let score = Line::from(vec![
            "██".fg(Paint::body(seat)),
            format!(" {:>2}", snake.score).bold(),
            format!("/{}  ", wording::limits(self.rules).0).fg(Paint::Muted),
            self.names[seat.index()].as_str().fg(Paint::body(seat)).bold(),
        ]);
        let star = snake.has_star.then(|| "★ diagonals  ".fg(Paint::Star));
        let speed = (snake.speed_rounds > 0)
            .then(|| format!("» double speed {}", snake.speed_rounds).fg(Paint::Speed));
        [score, [Some("   ".into()), star, speed].into_iter().flatten().collect()]
    }

    fn next_move(&self) -> String {
        match (self.frame.next_move, self.frame.scene.game) {
            (None, _) => String::new(),
            (Some(way), GameKind::Solo) => format!("next: {way}"),
            (Some(way), _) => format!("next: {} {way}", self.frame.scene.mover),
        }
    }
}

pub fn plain() -> Style {
    Style::new().fg(Paint::Text.into()).bg(Paint::Floor.into())
}

pub fn key_line(keys: &[(&'static str, &'static str)]) -> Line<'static> {
    let spans = |&(key, meaning)| [Span::from(key), format!(" {meaning}   ").fg(Paint::Muted)];
    keys.iter().flat_map(spans).collect()
}

/// The model's numbers, each where its move leads. The best is green, and the played one bracketed.
fn compass(frame: &Frame) -> [Line<'static>; 3] {
    let best = frame.values.iter().flatten().copied().reduce(f32::max);
    let entry = |offset: (i32, i32)| {
        let Some(way) = Direction::ALL.into_iter().find(|way| way.offset() == offset) else {
            let label = if frame.has_chances { " chances  " } else { "  values  " };
            return label.fg(Paint::body(frame.scene.mover));
        };
        let value = frame.values.get(way.index()).copied().flatten();
        let text = frame.label(way);
        let text = match frame.next_move == Some(way) {
            true => format!("[{text:^8}]"),
            false => format!(" {text:^8} "),
        };
        text.fg(if value == best { Paint::Food } else { Paint::Muted })
    };
    [-1, 0, 1].map(|down| (-1..=1).map(|right| entry((down, right))).collect())
}

fn legend(zoom: Zoom) -> Line<'static> {
    let items = [
        (Item::Food, " food  "),
        (Item::Obstacle, " obstacle  "),
        (Item::Speed, " speed  "),
        (Item::Star, " star"),
    ];
    let spans = |(item, name): (Item, &'static str)| {
        [zoom.symbol(item).fg(Paint::item(item)), name.fg(Paint::Muted)]
    };
    items.into_iter().flat_map(spans).collect()
}
