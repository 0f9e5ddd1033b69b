//! Bots that run in a process of their own: programs that speak the line protocol of
//! `docs/outside-bots.md`, and those that `snake-course` compiles from the course's C++ headers.

mod limits;
pub mod process;
pub mod protocol;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use snake_env::{Direction, Duel, Error, Position, Rng};

use crate::{Agent, AgentStyle, Forfeit};
pub use limits::Limits;
pub use process::split_words;
use process::{Failure, Launch, Process, Watch};

/// Above this many processes for each core, users take the wait for a hang.
const CROWD_PER_CORE: usize = 16;
/// The most turns that are kept for a second try. Only huge boards have longer games.
const KEPT_TURNS: usize = 4096;

/// A bot in another process, which is started at a game's first move and killed on drop.
///
/// If it breaks its [`Limits`], ends or answers nonsense, it forfeits. A clone shares no process
/// with its original, and nor does its copy in a forked process, which starts one of its own.
pub struct OutsideBot {
    recipe: Arc<Recipe>,
    process: Option<Process>,
    seed: i32,
    /// What the process has been asked, by which another can be brought to the same point.
    turns: Vec<Vec<u8>>,
    /// Begun once the bot has had its second try.
    watch: Option<Watch>,
}

struct Recipe {
    /// The header or the command, for messages.
    name: String,
    launch: Launch,
    /// The words of the launch that were files when the bot was made.
    files: Vec<PathBuf>,
    interface: Interface,
    limits: Limits,
}

/// How a bot's process is spoken to.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Interface {
    Lines,
    /// It plays the duel, and is started and told a turn by these.
    Harness {
        start: Start,
        write_turn: fn(&Duel, &mut Vec<u8>),
    },
}

/// Starts a process for the game of a seed, and leaves it in the slot even if that fails.
type Start =
    fn(&mut Option<Process>, &Launch, i32, &Limits, &dyn Fn() -> bool) -> Result<(), Failure>;

impl OutsideBot {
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
        match bot.clone().start(template, &|| false) {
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

    #[doc(hidden)]
    pub fn new(name: String, launch: Launch, interface: Interface, limits: Limits) -> Self {
        let files = launch.words.iter().map(PathBuf::from).filter(|it| it.is_file()).collect();
        Self::of(Arc::new(Recipe { name, launch, files, interface, limits }))
    }

    fn of(recipe: Arc<Recipe>) -> Self {
        Self { recipe, process: None, seed: 0, turns: Vec::new(), watch: None }
    }

    fn cannot_run(&self, cause: &str) -> String {
        format!("cannot run the bot `{}`: {cause}", self.recipe.name)
    }

    fn start<P: Position>(
        &mut self,
        position: &P,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<(), Failure> {
        let Recipe { launch, interface, limits, .. } = &*self.recipe;
        if let Interface::Harness { start, .. } = interface {
            return start(&mut self.process, launch, self.seed, limits, should_stop);
        }
        let greeting = protocol::greeting(position, self.seed, limits.move_time);
        let process = self.process.insert(Process::start(launch, limits)?);
        protocol::parse_ready(&process.ask(&greeting, limits.start_time, should_stop)?)
    }

    /// The answer to the last of the turns. A new process is first asked all the others.
    fn answer<P: Position>(
        &mut self,
        position: &P,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Direction, Failure> {
        let mut first = self.turns.len() - 1;
        if self.process.is_none() {
            self.start(position, should_stop).map_err(|failure| {
                match self.recipe.files.iter().find(|file| !file.exists()) {
                    Some(file) => Failure::Machine(format!("{} is gone", file.display())),
                    None => failure.at_start(),
                }
            })?;
            first = 0;
        }
        let (process, mut answer) = (self.process.as_mut().expect("it was started"), Vec::new());
        for turn in &self.turns[first..] {
            answer = process.ask(turn, self.recipe.limits.move_time, should_stop)?;
        }
        protocol::parse_move(&answer, P::KIND)
    }

    fn ask<P: Position>(
        &mut self,
        position: &P,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Direction, Failure> {
        let mut turn = Vec::new();
        match (self.recipe.interface, (position as &dyn Any).downcast_ref()) {
            (Interface::Lines, _) => protocol::write_turn(position, &mut turn),
            (Interface::Harness { write_turn, .. }, Some(duel)) => write_turn(duel, &mut turn),
            (_, None) => return Err(Failure::Broke("plays only the duel".into())),
        }
        if self.process.is_none() || self.turns.len() == KEPT_TURNS {
            self.turns.clear();
        }
        self.turns.push(turn);

        let mut answer = self.answer(position, should_stop);
        // A bot's own fault comes again in the same game, and a fault of the machine does not.
        if matches!(answer, Err(Failure::Unclear(_))) && self.watch.is_none() {
            (self.process, self.watch) = (None, Some(Watch::begin()));
            answer = self.answer(position, should_stop);
        }
        match &self.watch {
            Some(watch) => answer.map_err(|failure| failure.judged(watch)),
            None => answer,
        }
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
        if self.process.is_none() {
            (self.seed, self.watch) = (rng.below(i32::MAX as usize) as i32, None);
        }
        match self.ask(position, should_stop) {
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
        Self::of(self.recipe.clone())
    }
}
