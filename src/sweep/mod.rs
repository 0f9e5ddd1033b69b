//! Many settings times many seeds. `docs/experiments.md` describes the file and the folder.

mod folder;
mod format_1;
mod plan;
mod ranking;
mod runner;
mod space;

pub use folder::{Manifest, Outcome, SweepFolder, Trial};
pub use plan::Plan;
pub use ranking::{Ranking, Standing};
pub use runner::{memory_needed, run_trials, trials_that_fit};
