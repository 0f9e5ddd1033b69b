//! The view of a game in play, by a person or by agents.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::crossterm::event::KeyCode;
use snake_agents::{Agent, Forfeit};
use snake_env::{Direction, Game, GameKind, Position, Record, Rng, Seat, derive_seed};

use super::View;
use super::pace::Pace;
use super::screen::{Keys, Screen};
use super::thinker::Thinker;
use crate::view::frame::{Frame, steer};
use crate::view::wording::Verdict;

/// Quick turns are kept for the next moves, but a held key must not run far ahead.
const MAX_QUEUED_KEYS: usize = 3;
/// An agent that takes longer is shown to be thinking.
const SLOW: Duration = Duration::from_millis(400);
/// How long agents may play on before the screen and the keys get their turn.
const MAX_BURST: Duration = Duration::from_millis(30);

/// Who plays what.
pub struct Setup<P> {
    pub template: P,
    /// Whether games go on from the template's position, instead of starting anew.
    pub is_resumed: bool,
    /// By seat; `None` is the person.
    pub agents: Vec<Option<Box<dyn Agent<P>>>>,
    pub names: [String; 2],
    /// The first game's seed.
    pub seed: u64,
    pub speed: f64,
    pub is_turn_based: bool,
}

impl<P: Position> Setup<P> {
    /// The record of the game that `moves` make from `seed`.
    pub fn record(&self, seed: u64, moves: &[Direction], forfeit: Option<&str>) -> Record {
        let record = if self.is_resumed { Record::of_game_from } else { Record::of_game };
        record(&self.template, seed, moves, forfeit).with_players(self.names.clone())
    }
}

/// One game.
struct Session<P> {
    seed: u64,
    game: Game<P>,
    thinkers: Vec<Option<Thinker<P>>>,
    moves: Vec<Direction>,
    forfeit: Option<String>,
    last_move: Instant,
}

impl<P: Position> Session<P> {
    fn start(setup: &Setup<P>, seed: u64) -> Result<Self> {
        let thinkers = (0..).zip(setup.agents.clone()).map(|(seat, agent)| {
            agent.map(|agent| Thinker::start(agent, Rng::new(derive_seed(seed, seat)))).transpose()
        });
        let begin = if setup.is_resumed { Game::resume } else { Game::start };
        Ok(Self {
            seed,
            game: begin(setup.template.clone(), seed),
            thinkers: thinkers.collect::<Result<_>>()?,
            moves: Vec::new(),
            forfeit: None,
            last_move: Instant::now(),
        })
    }

    fn answer(&mut self, answer: Result<Direction, Forfeit>) {
        match answer {
            Ok(direction) => {
                self.game.play(direction);
                self.moves.push(direction);
            }
            Err(forfeit) => {
                self.game.forfeit();
                self.forfeit = Some(forfeit.to_string());
            }
        }
        self.last_move = Instant::now();
    }

    fn is_over(&self) -> bool {
        self.game.position().outcome().is_some()
    }

    fn awaits_agent(&self) -> bool {
        self.thinkers.iter().flatten().any(|thinker| thinker.is_thinking)
    }
}

pub struct Live<'a, P> {
    setup: Setup<P>,
    session: Session<P>,
    seeds: Rng,
    pace: Pace,
    /// Moves that keys have asked for; `None` is "carry on".
    queued: VecDeque<Option<Direction>>,
    keep: &'a mut dyn FnMut(Record) -> Result<()>,
}

impl<'a, P: Position> Live<'a, P> {
    /// `keep` is given the record of each game in which something happened.
    pub fn new(setup: Setup<P>, keep: &'a mut dyn FnMut(Record) -> Result<()>) -> Result<Self> {
        let (session, seeds) = (Session::start(&setup, setup.seed)?, Rng::new(setup.seed));
        // With a person, only that seat is on the clock, and the agent answers at once.
        let has_person = setup.agents.iter().any(Option::is_none);
        let mut pace = Pace::new(setup.speed, if has_person { 1 } else { setup.agents.len() });
        pace.is_paused = has_person;
        Ok(Self { setup, session, seeds, pace, queued: VecDeque::new(), keep })
    }

    /// Dismisses the agents and hands over the record, unless that has been done.
    pub fn wind_up(&mut self) -> Result<()> {
        let Session { seed, thinkers, moves, forfeit, .. } = &mut self.session;
        let is_worth_keeping = !thinkers.is_empty() && (!moves.is_empty() || forfeit.is_some());
        let mut output = [String::new(), String::new()];
        for (thinker, output) in thinkers.drain(..).zip(&mut output) {
            *output = thinker.map(Thinker::finish).unwrap_or_default();
        }
        if is_worth_keeping {
            (self.keep)(self.setup.record(*seed, moves, forfeit.as_deref()).with_output(output))?;
        }
        Ok(())
    }

    fn restart(&mut self) -> Result<()> {
        self.wind_up()?;
        self.session = Session::start(&self.setup, self.seeds.next_seed())?;
        self.pace.is_paused = self.person().is_some();
        self.queued.clear();
        Ok(())
    }

    fn person(&self) -> Option<Seat> {
        self.setup.agents.iter().position(Option::is_none).map(|index| Seat::BOTH[index])
    }

    /// Makes the next move if its time has come, and tells whether it did.
    fn try_move(&mut self) -> Result<bool> {
        let (mover, person) = (self.session.game.position().mover(), self.person());
        let is_on_clock = person.is_none_or(|seat| seat == mover) && !self.session.awaits_agent();
        let mut key = None;
        if is_on_clock {
            let is_keyed = self.setup.is_turn_based || self.pace.is_paused;
            if if is_keyed { self.queued.is_empty() } else { !self.pace.take_move() } {
                return Ok(false);
            }
            // On the clock, a key that would not turn the snake must not hold up one that does.
            let position = self.session.game.position();
            let counts = |&key: &_| is_keyed || steer(position, key) != steer(position, None);
            key = std::iter::from_fn(|| self.queued.pop_front()).find(counts).flatten();
            self.session.last_move = Instant::now();
        }
        let position = self.session.game.position();
        let answer = match &mut self.session.thinkers[mover.index()] {
            Some(thinker) => thinker.answer(position)?,
            None => Some(Ok(steer(position, key))),
        };
        let Some(answer) = answer else { return Ok(false) };
        // The person gets time to see a slow agent's move.
        if person.is_some() && self.session.last_move.elapsed() > SLOW {
            self.pace.restart_wait();
        }
        self.session.answer(answer);
        Ok(true)
    }

    fn queue(&mut self, key: Option<Direction>) {
        let is_repeat =
            !self.setup.is_turn_based && key.is_some() && self.queued.back() == Some(&key);
        if !is_repeat && (self.setup.is_turn_based || self.queued.len() < MAX_QUEUED_KEYS) {
            self.queued.push_back(key);
        }
    }

    fn message(&self, frame: &Frame) -> String {
        let is_waiting = self.pace.is_paused || self.setup.is_turn_based;
        if self.session.is_over() {
            Verdict::new(frame, &self.setup.names, self.session.forfeit.as_deref(), None)
                .to_string()
        } else if self.session.awaits_agent() && self.session.last_move.elapsed() > SLOW {
            format!("{} is thinking…", self.setup.names[frame.scene.mover.index()])
        } else if let Some(seat) = self.person().filter(|_| is_waiting) {
            format!("You are {seat}. Press a direction to move.")
        } else {
            String::new()
        }
    }

    fn keys(&self) -> [Keys; 2] {
        let mut moves = Vec::new();
        if self.person().is_some() {
            moves.push(("arrows or w a s d", "steer"));
            moves.extend((P::KIND == GameKind::Duel).then_some(("y u b n", "↖ ↗ ↙ ↘ with a star")));
        }
        moves.push(("enter", "one move"));
        let mode = if self.setup.is_turn_based { "real time" } else { "turn by turn" };
        let controls =
            [("space", "pause"), ("+ -", "speed"), ("t", mode), ("r", "new game"), ("q", "quit")];
        [moves, controls.into()]
    }
}

impl<P: Position> View for Live<'_, P> {
    fn advance(&mut self) -> Result<bool> {
        let (start, mut has_moved) = (Instant::now(), false);
        while !self.session.is_over() && start.elapsed() < MAX_BURST && self.try_move()? {
            has_moved = true;
        }
        if self.session.is_over() {
            self.wind_up()?;
        }
        Ok(has_moved || self.session.awaits_agent())
    }

    fn draw(&self, terminal: &mut ratatui::Frame) {
        let position = self.session.game.position();
        let frame = Frame::new(position, self.session.moves.last().copied(), None);
        let screen = Screen {
            frame: &frame,
            rules: (*position.rules()).into(),
            names: &self.setup.names,
            state: match (self.session.is_over(), self.setup.is_turn_based) {
                (true, _) => "game over".into(),
                (_, true) => "turn by turn".into(),
                _ => self.pace.to_string(),
            },
            message: self.message(&frame),
            keys: self.keys(),
        };
        terminal.render_widget(screen, terminal.area());
    }

    fn press(&mut self, key: KeyCode) -> Result<bool> {
        match (key, direction_of(key).filter(|_| self.person().is_some())) {
            (_, Some(direction)) => {
                self.pace.is_paused = false;
                self.queue(Some(direction));
            }
            (KeyCode::Enter | KeyCode::Right | KeyCode::Char('.'), _) => {
                self.pace.is_paused = true;
                self.queue(None);
            }
            (KeyCode::Char('t'), _) => {
                self.setup.is_turn_based ^= true;
                self.pace.is_paused = self.person().is_some();
                self.queued.clear();
            }
            (KeyCode::Char('r'), _) => self.restart()?,
            (KeyCode::Char(' ' | 'p'), _) => {
                self.pace.press(key);
                self.queued.clear();
            }
            _ => return Ok(self.pace.press(key)),
        }
        Ok(true)
    }
}

/// Arrows, WASD, vi's keys, and the number pad with or without Num Lock.
fn direction_of(key: KeyCode) -> Option<Direction> {
    Some(match key {
        KeyCode::Up | KeyCode::Char('w' | 'k' | '8') => Direction::Up,
        KeyCode::Down | KeyCode::Char('s' | 'j' | '2') => Direction::Down,
        KeyCode::Left | KeyCode::Char('a' | 'h' | '4') => Direction::Left,
        KeyCode::Right | KeyCode::Char('d' | 'l' | '6') => Direction::Right,
        KeyCode::Home | KeyCode::Char('y' | '7') => Direction::UpLeft,
        KeyCode::PageUp | KeyCode::Char('u' | '9') => Direction::UpRight,
        KeyCode::End | KeyCode::Char('b' | '1') => Direction::DownLeft,
        KeyCode::PageDown | KeyCode::Char('n' | '3') => Direction::DownRight,
        _ => return None,
    })
}
