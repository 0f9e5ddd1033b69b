//! A sweep folder of format 1 began when the presets' spans were numbers of steps. It goes on with
//! those numbers, so that its old and new trials compare.

use snake_env::Error;
use snake_train::config::{nest, overlay};
use toml::Table;

const KEYS: [&str; 8] = [
    "optimizer.decay_steps",
    "exploration.steps",
    "teacher.steps",
    "eval.every",
    "league.refresh_every",
    "league.snapshot_every",
    "league.exploiter_every",
    "league.exploiter_steps",
];

/// In thousands.
const STEPS: [(&str, [i64; 8]); 15] = [
    ("duel", [12000, 500, 5000, 1000, 100, 10000, 20000, 5000]),
    ("duel-gpu", [20000, 2000, 5000, 500, 100, 10000, 20000, 5000]),
    ("solo", [12000, 500, 5000, 1000, 100, 10000, 20000, 5000]),
    ("solo-grid", [2000, 200, 5000, 200, 100, 10000, 20000, 5000]),
    ("smoke", [300, 100, 5000, 100, 20, 10000, 20000, 5000]),
    ("champion", [120000, 80000, 5000, 10000, 500, 20000, 20000, 5000]),
    ("solo-champion", [16000, 500, 5000, 2000, 100, 10000, 20000, 5000]),
    ("duel-board", [10000, 6000, 8000, 1000, 500, 10000, 20000, 5000]),
    ("duel-board-ppo", [14000, 500, 8000, 2000, 500, 10000, 20000, 5000]),
    ("solo-board", [8000, 500, 5000, 1000, 100, 10000, 20000, 5000]),
    ("duel-board-untaught", [30000, 500, 5000, 2000, 100, 10000, 20000, 5000]),
    ("solo-grid-ppo", [2000, 500, 1500, 400, 100, 10000, 20000, 5000]),
    ("master", [200000, 500, 16000, 20000, 500, 10000, 55000, 2000]),
    ("solo-master", [14000, 500, 5000, 2000, 100, 10000, 20000, 5000]),
    ("exploit", [6000, 500, 5000, 1000, 100, 10000, 20000, 5000]),
];

/// The settings that make `preset` what it was then.
pub(super) fn base(preset: &str) -> Result<Table, Error> {
    let mut table = nest("base", preset.into())?;
    let steps = STEPS.iter().filter(|(name, _)| name.eq_ignore_ascii_case(preset));
    for (key, thousands) in KEYS.iter().zip(steps.flat_map(|(_, steps)| steps)) {
        overlay(&mut table, nest(key, (1000 * thousands).into())?);
    }
    Ok(table)
}
