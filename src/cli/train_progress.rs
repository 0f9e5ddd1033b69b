//! What a run shows while it trains.

use std::path::Path;

use indicatif::ProgressBar;
use snake_env::GameKind;
use snake_train::{Config, EvalRow, Event};

use super::output::{note, progress_bar};

pub struct Progress {
    bar: ProgressBar,
    game: GameKind,
    steps: u64,
    steps_per_second: f64,
}

impl Progress {
    pub fn new(config: &Config, folder: &Path) -> Self {
        note(format!(
            "training {} for {} steps in {}",
            config.game,
            config.steps,
            folder.display()
        ));
        Self {
            bar: progress_bar(config.steps, "steps"),
            game: config.game,
            steps: config.steps,
            steps_per_second: 0.0,
        }
    }

    pub fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Stepped(step) => self.bar.set_position(step),
            Event::Logged(row) => self.steps_per_second = row.steps_per_second,
            Event::Evaluated(row) => self.bar.suspend(|| note(self.line(row))),
            _ => {}
        }
    }

    fn line(&self, row: &EvalRow) -> String {
        let result = match self.game {
            GameKind::Duel => format!("score {:.3} against {}", row.score, row.opponent),
            GameKind::Solo => {
                format!("mean food {:.1}, {:.0}% filled", row.mean_food, 100.0 * row.score)
            }
        };
        let percent = (100 * row.step / self.steps).min(100);
        format!(
            "{percent:3}%  step {:>10}  {:4.0} s  {:7.0} steps/s  {result}",
            row.step, row.seconds, self.steps_per_second
        )
    }
}
