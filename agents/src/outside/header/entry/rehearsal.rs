//! An entry run as the contest runs it.

use std::path::PathBuf;
use std::time::Duration;

use snake_env::{Direction, Duel, GameKind, Moves, Position};

use super::super::{check_rules, write_turn};
use crate::outside::process::{Failure, Launch, Process};
use crate::outside::protocol::{parse_move, parse_ready};
use crate::{Forfeit, Limits};

const STACK_MIB: u32 = 1;
const SEED: i32 = 1;

/// As `cpp/rehearsal.cpp` numbers them.
#[derive(Clone, Copy)]
enum Question {
    Move,
    MoveInFirstVersion,
    Survivable,
}

/// An [`Entry`](super::Entry) in one process for game after game, so that its globals last, with
/// a stack of 1 MiB. After a [`Forfeit`], the next question starts a new process.
pub struct Rehearsal {
    launch: Launch,
    limits: Limits,
    process: Option<Process>,
    is_first_version: bool,
    printed: String,
}

impl Rehearsal {
    pub(super) fn new(program: PathBuf, limits: Limits) -> Self {
        let launch = Launch::new([program]).with_stack(STACK_MIB);
        Self { launch, limits, process: None, is_first_version: false, printed: String::new() }
    }

    /// Whether `wallnum` is to be 20 from the start, as in the framework's first version.
    pub fn set_first_version(&mut self, is_first_version: bool) {
        self.is_first_version = is_first_version;
    }

    /// The entry's move, and the CPU time that it took.
    pub fn choose(&mut self, duel: &Duel) -> Result<(Direction, Duration), Forfeit> {
        let question =
            if self.is_first_version { Question::MoveInFirstVersion } else { Question::Move };
        let answer = self.ask(question, duel).and_then(|(answer, time)| {
            Ok((parse_move(answer.to_string().as_bytes(), GameKind::Duel)?, time))
        });
        answer.map_err(|failure| self.forfeit(failure))
    }

    /// The directions that the entry's `check` calls survivable.
    pub fn survivable(&mut self, duel: &Duel) -> Result<Moves, Forfeit> {
        let answer = self.ask(Question::Survivable, duel);
        answer
            .map(|(bits, _)| Moves::from_bits(bits as u8))
            .map_err(|failure| self.forfeit(failure))
    }

    /// Ends it, and returns what it has printed.
    pub fn finish(mut self) -> String {
        self.stop();
        self.printed
    }

    fn ask(&mut self, question: Question, duel: &Duel) -> Result<(i32, Duration), Failure> {
        check_rules((*duel.rules()).into()).map_err(Failure::Broke)?;
        if self.process.is_none() {
            self.start().map_err(Failure::at_start)?;
        }
        let mut request = (question as i32).to_ne_bytes().to_vec();
        write_turn(duel, &mut request);
        let process = self.process.as_mut().expect("it was started");
        let line = process.ask(&request, self.limits.move_time, &|| false)?;
        let parse = || {
            let (answer, microseconds) = str::from_utf8(&line).ok()?.trim().split_once(' ')?;
            Some((answer.parse().ok()?, Duration::from_micros(microseconds.parse().ok()?)))
        };
        parse().ok_or_else(|| Failure::Broke("wrote over the harness's answer".into()))
    }

    fn start(&mut self) -> Result<(), Failure> {
        let process = self.process.insert(Process::start(&self.launch, &self.limits)?);
        parse_ready(&process.ask(&SEED.to_ne_bytes(), self.limits.start_time, &|| false)?)
    }

    fn stop(&mut self) {
        self.printed.extend(self.process.take().map(|mut process| process.stop()));
    }

    fn forfeit(&mut self, failure: Failure) -> Forfeit {
        self.stop();
        match failure {
            Failure::Machine(cause) => Forfeit::machine(format!("cannot run the entry: {cause}")),
            failure => Forfeit::new(failure.to_string()),
        }
    }
}
