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
use header::Harness;
pub use header::{Entry, Finding, HeaderOutline, Rehearsal};
pub use limits::Limits;
use process::{Failure, Launch, Process};

/// Above this many processes for each core, users take the wait for a hang.
const CROWD_PER_CORE: usize = 16;
/// Room for the huge arrays that headers put on the stack.
const DEEP_STACK_MIB: u32 = 256;

/// A bot in another process, which is started at a game's first move and killed on drop.
///
/// If it breaks its [`Limits`], ends or answers nonsense, it forfeits. A clone shares no process
/// with its original, and nor does its copy in a forked process, which starts one of its own.
pub struct OutsideBot {
    recipe: Arc<Recipe>,
    process: Option<Process>,
    request: Vec<u8>,
}

struct Recipe {
    /// The header or the command, for messages.
    name: String,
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
        let program = header::compile(path, Harness::Play, limits.compile_time)?;
        let launch = Launch::new([program]).with_stack(DEEP_STACK_MIB);
        Ok(Self::new(path.display().to_string(), launch, Interface::Header, limits))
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
        let bot = Self::new(command.into(), Launch::new(words), Interface::Lines, limits);
        match bot.clone().start(template, 0, &|| false) {
            Err(failure @ Failure::CannotStart(_)) => Err(Error::Invalid(failure.to_string())),
            Err(Failure::Machine(cause)) => Err(Error::Machine(bot.cannot_run(&cause))),
            // Any other failure is the bot's own, and costs it games.
            _ => Ok(bot),
        }
    }

    /// Advice for a user who is about to play `games` at once against outside bots, if that is so
    /// many for this machine that it will seem to hang.
    pub fn crowding_hint(games: usize) -> Option<String> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let comfortable = CROWD_PER_CORE * cores;
        (games > comfortable).then(|| {
            format!(
                "each of {games} games at once runs an outside bot's process, on {cores} cores, so \
                 the start and each step may take many seconds; {comfortable} or fewer respond sooner"
            )
        })
    }

    fn new(name: String, launch: Launch, interface: Interface, limits: Limits) -> Self {
        let recipe = Arc::new(Recipe { name, launch, interface, limits });
        Self { recipe, process: None, request: Vec::new() }
    }

    fn cannot_run(&self, cause: &str) -> String {
        format!("cannot run the bot `{}`: {cause}", self.recipe.name)
    }

    fn start<P: Position>(
        &mut self,
        position: &P,
        seed: i32,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<(), Failure> {
        let Recipe { launch, interface, limits, .. } = &*self.recipe;
        let greeting = match interface {
            Interface::Header => seed.to_ne_bytes().into(),
            Interface::Lines => protocol::greeting(position, seed, limits.move_time),
        };
        let process = self.process.insert(Process::start(launch, limits)?);
        protocol::parse_ready(&process.ask(&greeting, limits.start_time, should_stop)?)
    }

    fn ask<P: Position>(
        &mut self,
        position: &P,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Direction, Failure> {
        self.request.clear();
        match (self.recipe.interface, (position as &dyn Any).downcast_ref()) {
            (Interface::Lines, _) => protocol::write_turn(position, &mut self.request),
            (Interface::Header, Some(duel)) => header::write_turn(duel, &mut self.request),
            (Interface::Header, None) => return Err(Failure::Broke("plays only the duel".into())),
        }
        let process = self.process.as_mut().expect("the bot was started");
        let answer = process.ask(&self.request, self.recipe.limits.move_time, should_stop)?;
        protocol::parse_move(&answer, P::KIND)
    }
}

impl<P: Position> Agent<P> for OutsideBot {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_or_stop(position, rng, &|| false).expect("nothing asked for a stop")
    }

    fn choose_or_stop(
        &mut self,
        position: &P,
        rng: &mut Rng,
        should_stop: &dyn Fn() -> bool,
    ) -> Option<Result<Direction, Forfeit>> {
        self.process.take_if(|process| process.is_inherited());
        let mut answer = || {
            if self.process.is_none() {
                let seed = rng.below(i32::MAX as usize) as i32;
                match self.start(position, seed, should_stop) {
                    // The user's Ctrl-C reaches a child in the instant before it has a group of its own.
                    Err(failure) if failure.is_interrupt() => {
                        self.start(position, seed, should_stop)
                    }
                    started => started,
                }
                .map_err(Failure::at_start)?;
            }
            self.ask(position, should_stop)
        };
        match answer() {
            Ok(direction) => Some(Ok(direction)),
            Err(Failure::Stopped) => {
                self.process = None;
                None
            }
            Err(Failure::Machine(cause)) => {
                self.process = None;
                Some(Err(Forfeit::machine(self.cannot_run(&cause))))
            }
            Err(failure) => Some(Err(Forfeit::new(failure.to_string()))),
        }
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
