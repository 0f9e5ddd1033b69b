//! Learning curves, from a run's CSV files to a picture.

mod axis;
mod chart;
mod drawing;
mod heat_map;
mod layout;
mod line;
mod reference;
mod sheet;
mod size;
mod source;
mod style;

use std::io::Write;
use std::path::Path;

use snake_env::GameKind;
use snake_train::write_atomically;

pub use axis::compact;
pub use chart::{Across, Chart, Request};
pub use drawing::{Drawing, Format};
pub use heat_map::heat_map;
pub use reference::Baseline;
pub use size::Size;

/// A run's ratings.
pub const LADDER_CSV: &str = "ladder.csv";
/// In that file, this and an anchor's name head a column of its rating.
pub const ANCHOR_COLUMN: &str = "anchor:";

/// Larger values are not drawn, so that no sum or span of them overflows.
pub const MAX_VALUE: f64 = 1e100;

/// The column of `eval.csv`, and the key of `result.json`, by which a game's runs are judged.
pub fn measure(game: GameKind) -> &'static str {
    match game {
        GameKind::Duel | GameKind::Battlesnake => "score",
        GameKind::Solo => "mean_food",
    }
}

/// Draws `curve.svg` in the folder of a run or a sweep; with bare axes if nothing is logged yet.
pub fn leave_curve(folder: &Path) -> anyhow::Result<()> {
    let svg = Chart::even_if_empty(&[folder.into()], &Request::default())?.draw(None)?.to_svg();
    Ok(write_atomically(&folder.join("curve.svg"), |file| file.write_all(svg.as_bytes()))?)
}
