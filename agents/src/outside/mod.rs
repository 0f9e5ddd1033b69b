//! Bots that run in a process of their own: the course's C++ headers, and programs that speak the
//! line protocol of `docs/outside-bots.md`. This is no security sandbox.

mod header;
mod limits;
mod process;
mod protocol;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use snake_env::{AnyRules, Direction, Error, Position, Rng};

use crate::{Agent, AgentStyle, Forfeit};
pub use limits::Limits;
use process::{Failure, Launch, Process};

/// A bot in another process, which is started at a game's first move and killed on drop.
///
/// If it breaks its [`Limits`], ends or answers nonsense, it forfeits. A clone shares no process
/// with its original.
pub struct OutsideBot {
    recipe: Arc<Recipe>,
    process: Option<Process>,
    request: Vec<u8>,
}

struct Recipe {
    launch: Launch,
    interface: Interface,
    limits: Limits,
}

#[derive(Clone, Copy)]
enum Interface {
    Header,
    Lines,
}

impl OutsideBot {
    /// Compiles a header written for the course's interface, unless the cache holds it already.
    ///
    /// It reads the variables `CXX`, `CXXFLAGS` and `SNAKE_ARENA_CACHE`.
    pub fn header(path: &Path, rules: AnyRules, limits: Limits) -> Result<Self, Error> {
        limits.validate()?;
        header::check_rules(rules).map_err(|problem| Error::file(path, problem))?;
        let program = header::compile(path, limits.compile_time)?;
        Ok(Self::new(Launch::new([program]).with_deep_stack(), Interface::Header, limits))
    }

    /// A program that speaks the line protocol. `command` is split into words as a shell would
    /// split it, but nothing is expanded. The program is started once, to see that it can be.
    pub fn program<P: Position>(
        command: &str,
        template: &P,
        limits: Limits,
    ) -> Result<Self, Error> {
        limits.validate()?;
        let words = process::split_words(command)?;
        if words.is_empty() {
            return Err(Error::Invalid("names no program; write cmd:PROGRAM ARGUMENTS".into()));
        }
        let bot = Self::new(Launch::new(words), Interface::Lines, limits);
        match bot.clone().start(template, 0) {
            Err(failure @ Failure::CannotStart(_)) => Err(Error::Invalid(failure.to_string())),
            // Any other failure is the bot's own, and costs it games.
            _ => Ok(bot),
        }
    }

    fn new(launch: Launch, interface: Interface, limits: Limits) -> Self {
        let recipe = Arc::new(Recipe { launch, interface, limits });
        Self { recipe, process: None, request: Vec::new() }
    }

    fn start<P: Position>(&mut self, position: &P, seed: i32) -> Result<(), Failure> {
        let Recipe { launch, interface, limits } = &*self.recipe;
        let greeting = match interface {
            Interface::Header => seed.to_ne_bytes().into(),
            Interface::Lines => protocol::greeting(position, seed, limits.move_time),
        };
        let process = self.process.insert(Process::start(launch, limits)?);
        protocol::parse_ready(&process.ask(&greeting, limits.start_time)?)
    }

    fn ask<P: Position>(&mut self, position: &P) -> Result<Direction, Failure> {
        self.request.clear();
        match (self.recipe.interface, (position as &dyn Any).downcast_ref()) {
            (Interface::Lines, _) => protocol::write_turn(position, &mut self.request),
            (Interface::Header, Some(duel)) => header::write_turn(duel, &mut self.request),
            (Interface::Header, None) => return Err(Failure::Broke("plays only the duel".into())),
        }
        let process = self.process.as_mut().expect("the bot was started");
        let answer = process.ask(&self.request, self.recipe.limits.move_time)?;
        protocol::parse_move(&answer, P::KIND)
    }
}

impl<P: Position> Agent<P> for OutsideBot {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        if self.process.is_none() {
            let seed = rng.below(i32::MAX as usize) as i32;
            let started = match self.start(position, seed) {
                // The user's Ctrl-C reaches a child in the instant before it has a group of its own.
                Err(failure) if failure.is_interrupt() => self.start(position, seed),
                started => started,
            };
            started.map_err(|failure| Forfeit::new(format!("at its start, {failure}")))?;
        }
        self.ask(position).map_err(|failure| Forfeit::new(failure.to_string()))
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Outside
    }

    fn take_output(&mut self) -> String {
        self.process.take().map(|mut process| process.stop()).unwrap_or_default()
    }
}

impl Clone for OutsideBot {
    fn clone(&self) -> Self {
        Self { recipe: self.recipe.clone(), process: None, request: Vec::new() }
    }
}
