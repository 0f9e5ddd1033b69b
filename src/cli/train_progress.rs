//! What a run shows while it trains: a live curve in a terminal, and plain lines in a pipe.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ratatui::buffer::Buffer;
use ratatui::layout::{Alignment, Rect};
use ratatui::symbols::Marker;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType, Widget};
use snake_env::GameKind;
use snake_train::config::OpponentEntry;
use snake_train::{Config, Device, EvalRow, Event, TimeLimit, TrainRow};

use super::output::note;
use super::train::adapter_note;
use crate::Run;
use crate::plot::compact;

const REDRAW_EVERY: Duration = Duration::from_millis(250);
const LINE_EVERY: Duration = Duration::from_secs(10);
const CURVE_COLUMNS: u16 = 78;
const CURVE_ROWS: u16 = 12;

pub struct Progress {
    bar: ProgressBar,
    /// The first line, up to the run's folder, and those that follow it.
    opening: (String, Vec<String>),
    game: GameKind,
    steps: u64,
    step: u64,
    /// The time and the step at which this process took the run up.
    began: (Instant, u64),
    shown: Instant,
    training: Vec<(f64, f64)>,
    /// The food of a recent training duel, which rises long before the score.
    food: Option<f64>,
    /// Against the first opponent.
    evaluations: Vec<(f64, f64)>,
    opponent: String,
    has_told_of_forfeits: bool,
}

impl Progress {
    pub fn new(run: &Run, time: Option<TimeLimit>, device: &Device) -> Self {
        let config = run.config();
        let length = match time {
            Some(TimeLimit::Budget(time)) => humantime::format_duration(time).to_string(),
            _ => format!("{} steps", config.steps),
        };
        let notes = run.notes().iter().cloned();
        let notes = notes.chain(selection_note(config)).chain(adapter_note(device)).collect();
        let style = ProgressStyle::with_template("{prefix}{bar:14} {wide_msg}");
        Self {
            bar: ProgressBar::new(config.steps)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear),
            opening: (format!("training {} for {length}", run.title()), notes),
            game: config.game,
            steps: config.steps,
            step: 0,
            began: (Instant::now(), 0),
            shown: Instant::now(),
            training: Vec::new(),
            food: None,
            evaluations: Vec::new(),
            opponent: String::new(),
            has_told_of_forfeits: false,
        }
    }

    /// Clears the display, and gives the step that the run has reached.
    pub fn finish(self) -> u64 {
        self.step
    }

    pub fn show(&mut self, folder: &Path, event: Event<'_>) {
        match event {
            Event::Started { step, evaluations } => {
                note(format!("{} in {}", self.opening.0, folder.display()));
                self.opening.1.iter().for_each(note);
                if step >= self.steps {
                    note("it has finished already; a higher --steps extends it");
                } else if step > 0 {
                    note(format!("it goes on from step {step}"));
                }
                (self.began, self.step) = ((Instant::now(), step), step);
                evaluations.iter().for_each(|row| self.add_evaluation(row));
                if let Ok(mut log) = csv::Reader::from_path(folder.join("train.csv")) {
                    log.deserialize().flatten().for_each(|row| self.add_training(&row));
                }
            }
            Event::Logged(row) => {
                self.add_training(row);
                if row.forfeits > 0 && !std::mem::replace(&mut self.has_told_of_forfeits, true) {
                    let (forfeits, games) = (row.forfeits, row.episodes);
                    let news = format!(
                        "opponents forfeited {forfeits} of {games} training games; opponents.csv says why"
                    );
                    self.print_line(row.step, &news);
                }
            }
            Event::Evaluated(row) => {
                self.add_evaluation(row);
                self.print_line(row.step, &self.result(row));
            }
            Event::Resized(steps) => {
                self.steps = steps;
                self.bar.set_length(steps);
            }
            Event::Stepped(step) => {
                self.step = step;
                if self.shown.elapsed() >= REDRAW_EVERY {
                    self.refresh(step);
                }
            }
            _ => {}
        }
    }

    fn add_training(&mut self, row: &TrainRow) {
        let value = if self.game.has_opponents() { row.episode_score } else { row.episode_food };
        self.training.extend(value.map(|value| (row.step as f64, value)));
        self.food = row.episode_food.filter(|_| self.game.has_opponents()).or(self.food);
    }

    fn add_evaluation(&mut self, row: &EvalRow) {
        if self.evaluations.is_empty() {
            self.opponent.clone_from(&row.opponent);
        }
        if row.opponent == self.opponent {
            let value = if self.game.has_opponents() { row.score } else { row.mean_food };
            self.evaluations.push((row.step as f64, value));
        }
    }

    fn refresh(&mut self, step: u64) {
        let food = self.food.map(|food| format!("food {food:.1}"));
        if !self.bar.is_hidden() {
            self.bar.set_prefix(self.curve());
            self.bar.set_message(format!("{}  {}", self.status(step), food.unwrap_or_default()));
            self.bar.set_position(step);
            self.shown = Instant::now();
        } else if self.shown.elapsed() >= LINE_EVERY {
            let latest = self.training.last();
            let result = latest.map(|(_, value)| format!("training {} {value:.3}", self.measure()));
            self.print_line(step, &Vec::from_iter(result.into_iter().chain(food)).join(", "));
        }
    }

    fn print_line(&mut self, step: u64, result: &str) {
        self.bar.suspend(|| note(format!("{}  {result}", self.status(step)).trim_end()));
        if self.bar.is_hidden() {
            self.shown = Instant::now();
        }
    }

    fn status(&self, step: u64) -> String {
        let rough = |count: f64| compact(format!("{count:.2e}").parse().unwrap_or(count));
        let place =
            format!("{:3}%  step {:>5}", (100 * step / self.steps).min(100), rough(step as f64));
        if step <= self.began.1 {
            return place;
        }
        let speed = (step - self.began.1) as f64 / self.began.0.elapsed().as_secs_f64();
        let left = (self.steps.saturating_sub(step) as f64 / speed).ceil() as u64;
        let (hours, minutes, seconds) = (left / 3600, left / 60 % 60, left % 60);
        format!("{place}  {:>5} steps/s  {hours}:{minutes:02}:{seconds:02} left", rough(speed))
    }

    fn measure(&self) -> &'static str {
        if self.game.has_opponents() { "score" } else { "food" }
    }

    fn result(&self, row: &EvalRow) -> String {
        match self.game {
            GameKind::Duel | GameKind::Battlesnake => {
                let EvalRow { score, opponent, mean_food, forfeit_reason, .. } = row;
                let then = if forfeit_reason.is_empty() { "" } else { "; " };
                format!(
                    "score {score:.3} against {opponent}, food {mean_food:.1}{then}{forfeit_reason}"
                )
            }
            GameKind::Solo => {
                let (filled, starved) =
                    (100.0 * row.score, 100.0 * row.starved as f64 / row.games as f64);
                format!(
                    "mean food {:.1}, {filled:.0}% filled, {starved:.0}% starved",
                    row.mean_food
                )
            }
        }
    }

    /// Whole lines of text; none if there is nothing to draw, or no room.
    fn curve(&self) -> String {
        let (kind, points) = match self.evaluations.is_empty() {
            true => ("training", &self.training),
            false => ("evaluation", &self.evaluations),
        };
        let (columns, rows) = ratatui::crossterm::terminal::size().unwrap_or_default();
        let Some((_, latest)) = points.last().filter(|_| columns > 30 && rows > CURVE_ROWS + 3)
        else {
            return String::new();
        };
        let top = match self.game {
            GameKind::Duel | GameKind::Battlesnake => 1.0,
            GameKind::Solo => {
                points.iter().map(|(_, y)| (y / 10.0).ceil() * 10.0).fold(10.0, f64::max)
            }
        };
        let axis = |end: f64| {
            Axis::default().bounds([0.0, end]).labels([0.0, end / 2.0, end].map(compact))
        };
        let line = Dataset::default().marker(Marker::Braille).graph_type(GraphType::Line);
        let mut buffer =
            Buffer::empty(Rect::new(0, 0, CURVE_COLUMNS.min(columns - 1), CURVE_ROWS - 1));
        Chart::new(vec![line.data(points)])
            .x_axis(axis(self.steps as f64))
            .y_axis(axis(top).labels_alignment(Alignment::Right))
            .render(buffer.area, &mut buffer);
        let mut text = format!("{kind} {} {latest:.3}\n", self.measure());
        for row in buffer.content.chunks(buffer.area.width.into()) {
            text.extend(row.iter().map(|cell| cell.symbol()).chain(["\n"]));
        }
        text
    }
}

/// A run against a rival is still judged by `eval.opponents`, which is easily overlooked.
fn selection_note(config: &Config) -> Option<String> {
    let chosen_against = &config.eval.opponents;
    let is_judged = |entry: &OpponentEntry| chosen_against.contains(&entry.agent);
    let rival = config.opponents.first().filter(|_| !config.opponents.iter().any(is_judged))?;
    Some(format!(
        "it trains against {}, but its best model is chosen and scored against {}; \
         set `eval.opponents` to change that",
        rival.agent,
        chosen_against.join(" and ")
    ))
}
