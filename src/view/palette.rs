//! The colours and shapes that all viewers share.

use snake_env::{Item, Seat};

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

/// A colour, named for what it shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Paint {
    Floor,
    Wall,
    Obstacle,
    Food,
    Speed,
    Star,
    WhiteHead,
    WhiteBody,
    PinkHead,
    PinkBody,
    Crash,
    Text,
    Muted,
}

impl Paint {
    pub const ALL: [Self; 13] = {
        use Paint::*;
        [
            Floor, Wall, Obstacle, Food, Speed, Star, WhiteHead, WhiteBody, PinkHead, PinkBody,
            Crash, Text, Muted,
        ]
    };

    pub fn item(item: Item) -> Self {
        match item {
            Item::Food => Self::Food,
            Item::Speed => Self::Speed,
            Item::Star => Self::Star,
            _ => Self::Obstacle,
        }
    }

    pub fn head(seat: Seat) -> Self {
        [Self::WhiteHead, Self::PinkHead][seat.index()]
    }

    pub fn body(seat: Seat) -> Self {
        [Self::WhiteBody, Self::PinkBody][seat.index()]
    }

    pub fn rgb(self) -> [u8; 3] {
        let [_, red, green, blue] = self.codes().0.to_be_bytes();
        [red, green, blue]
    }

    /// Its stand-in among the 256 colours that every terminal has.
    pub fn ansi(self) -> u8 {
        self.codes().1
    }

    fn codes(self) -> (u32, u8) {
        match self {
            Self::Floor => (0x12151d, 233),
            Self::Wall => (0x2f3649, 238),
            Self::Obstacle => (0x66708c, 60),
            Self::Food => (0x5fdd8a, 78),
            Self::Speed => (0x4cc9ff, 45),
            Self::Star => (0xffd24a, 220),
            Self::WhiteHead => (0xffffff, 231),
            Self::WhiteBody => (0xc3cad9, 249),
            Self::PinkHead => (0xff9ccb, 218),
            Self::PinkBody => (0xee5aa0, 205),
            Self::Crash => (0xff4d3d, 196),
            Self::Text => (0xe6e9f0, 254),
            Self::Muted => (0x929bb2, 245),
        }
    }
}
