//! Pictures of games: in a terminal, on a web page, as a GIF and as plain pixels.

pub(crate) mod animation;
pub(crate) mod battlesnake;
mod canvas;
pub(crate) mod font;
mod frame;
pub(crate) mod page;
mod palette;
mod picture;
pub(crate) mod review;
pub(crate) mod ring;
pub(crate) mod study;
pub(crate) mod terminal;
pub(crate) mod timeline;
pub(crate) mod wording;

pub use page::replay_page;
pub use picture::{Image, render};
