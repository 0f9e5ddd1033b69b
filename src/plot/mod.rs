//! Learning curves, from a run's CSV files to SVG or PNG.

mod axis;
mod chart;
mod layout;
mod line;
mod sheet;
mod source;
mod surface;

use std::path::Path;

use snake_env::GameKind;

pub use axis::compact;
pub use chart::{Across, Baseline, Chart, Request};

/// Larger values are not drawn, so that no sum or span of them overflows.
pub const MAX_VALUE: f64 = 1e100;

/// The column of `eval.csv`, and the key of `result.json`, by which a game's runs are judged.
pub fn measure(game: GameKind) -> &'static str {
    match game {
        GameKind::Duel => "score",
        GameKind::Solo => "mean_food",
    }
}

/// Draws `curve.svg` in the folder of a run or a sweep; with bare axes if nothing is logged yet.
pub fn leave_curve(folder: &Path) -> anyhow::Result<()> {
    Chart::even_if_empty(&[folder.into()], &Request::default())?.save(&folder.join("curve.svg"))
}
