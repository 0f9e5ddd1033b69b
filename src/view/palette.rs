//! The colours and shapes that all viewers share.

use snake_env::{AnySeat, Item};

/// The outlines of the props, within 1 of the origin.
pub const BOLT: [(f32, f32); 6] =
    [(0.35, -1.0), (-0.7, 0.2), (-0.1, 0.2), (-0.35, 1.0), (0.7, -0.25), (0.1, -0.25)];
pub const STAR: [(f32, f32); 10] = [
    (0.0, -0.95),
    (0.28, -0.33),
    (0.98, -0.25),
    (0.46, 0.2),
    (0.6, 0.9),
    (0.0, 0.54),
    (-0.6, 0.9),
    (-0.46, 0.2),
    (-0.98, -0.25),
    (-0.28, -0.33),
];

/// A colour in RGB, and its stand-in in a terminal.
type Codes = (u32, u8);

/// Each seat's name in a page, and the colours of its head and of its body.
pub const SNAKES: [(&str, Codes, Codes); 8] = [
    ("white", (0xffffff, 231), (0xc3cad9, 249)),
    ("pink", (0xff9ccb, 218), (0xee5aa0, 205)),
    ("blue", (0x9cd0ff, 153), (0x4a9df0, 75)),
    ("yellow", (0xffe994, 229), (0xe6bf3a, 220)),
    ("orange", (0xffbd8a, 216), (0xf07f35, 208)),
    ("violet", (0xd3bcff, 183), (0x9d76f0, 141)),
    ("teal", (0x9df3ec, 159), (0x2fb8b0, 37)),
    ("olive", (0xd5dd96, 187), (0x939c3c, 106)),
];

/// A colour, named for what it shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paint {
    Floor,
    Wall,
    Obstacle,
    Food,
    Speed,
    Star,
    Hazard,
    /// Of the snake in this seat.
    Head(usize),
    Body(usize),
    Crash,
    Text,
    Muted,
}

impl Paint {
    const PLAIN: [(Self, &str); 10] = [
        (Self::Floor, "floor"),
        (Self::Wall, "wall"),
        (Self::Obstacle, "obstacle"),
        (Self::Food, "food"),
        (Self::Speed, "speed"),
        (Self::Star, "star"),
        (Self::Hazard, "hazard"),
        (Self::Crash, "crash"),
        (Self::Text, "text"),
        (Self::Muted, "muted"),
    ];

    /// Every paint with its name in a page, in the order of [`Paint::number`].
    pub fn all() -> impl Iterator<Item = (Self, String)> {
        let of_snake = |(seat, (name, ..)): (usize, (&str, Codes, Codes))| {
            [(Self::Head(seat), format!("{name}-head")), (Self::Body(seat), format!("{name}-body"))]
        };
        let plain = Self::PLAIN.into_iter().map(|(paint, name)| (paint, name.into()));
        plain.chain(SNAKES.into_iter().enumerate().flat_map(of_snake))
    }

    pub fn number(self) -> u8 {
        (match self {
            Self::Head(seat) => Self::PLAIN.len() + 2 * (seat % SNAKES.len()),
            Self::Body(seat) => Self::PLAIN.len() + 2 * (seat % SNAKES.len()) + 1,
            plain => Self::PLAIN.iter().position(|&(paint, _)| paint == plain).unwrap_or_default(),
        }) as u8
    }

    pub fn item(item: Item) -> Self {
        match item {
            Item::Food => Self::Food,
            Item::Speed => Self::Speed,
            Item::Star => Self::Star,
            Item::Hazard => Self::Hazard,
            _ => Self::Obstacle,
        }
    }

    pub fn head(seat: impl AnySeat) -> Self {
        Self::Head(seat.number())
    }

    pub fn body(seat: impl AnySeat) -> Self {
        Self::Body(seat.number())
    }

    pub fn rgb(self) -> [u8; 3] {
        let [_, red, green, blue] = self.codes().0.to_be_bytes();
        [red, green, blue]
    }

    /// Its stand-in among the 256 colours that every terminal has.
    pub fn ansi(self) -> u8 {
        self.codes().1
    }

    fn codes(self) -> Codes {
        match self {
            Self::Floor => (0x12151d, 233),
            Self::Wall => (0x2f3649, 238),
            Self::Obstacle => (0x66708c, 60),
            Self::Food => (0x5fdd8a, 78),
            Self::Speed => (0x4cc9ff, 45),
            Self::Star => (0xffd24a, 220),
            Self::Hazard => (0x43304f, 53),
            Self::Head(seat) => SNAKES[seat % SNAKES.len()].1,
            Self::Body(seat) => SNAKES[seat % SNAKES.len()].2,
            Self::Crash => (0xff4d3d, 196),
            Self::Text => (0xe6e9f0, 254),
            Self::Muted => (0x929bb2, 245),
        }
    }
}
