//! An entry run as the contest runs it.

use std::time::Duration;

use snake_env::{Direction, Duel, GameKind, Moves, Position};

use crate::header::harness::{check_rules, start, write_turn};
use snake_agents::outside::process::{Failure, Launch, Process, Watch};
use snake_agents::outside::protocol::parse_move;
use snake_agents::{Forfeit, Limits};

const SANITIZER_OPTIONS: &str =
    "detect_leaks=0:handle_abort=1:handle_sigill=1:allocator_may_return_null=1";
const SEED: i32 = 1;

/// As `cpp/test-build.cpp` numbers them.
#[derive(Clone, Copy)]
enum Question {
    Move,
    MoveInFirstVersion,
    Survivable,
}

/// An [`Entry`](super::Entry) in one process for game after game, so that its globals last, with
/// a stack of 1 MiB. After a [`Forfeit`], the next question starts a new process.
pub struct TestBuild {
    launch: Launch,
    limits: Limits,
    process: Option<Process>,
    is_first_version: bool,
    printed: String,
    watch: Watch,
}

impl TestBuild {
    pub(super) fn new(mut launch: Launch, limits: Limits) -> Self {
        launch.variables.push(("ASAN_OPTIONS".into(), SANITIZER_OPTIONS.into()));
        let (printed, watch) = (String::new(), Watch::begin());
        Self { launch, limits, process: None, is_first_version: false, printed, watch }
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

    /// Those of the mover's available directions that the entry's `check` calls survivable.
    pub fn survivable(&mut self, duel: &Duel) -> Result<Moves, Forfeit> {
        let (bits, _) = self.ask(Question::Survivable, duel).map_err(|it| self.forfeit(it))?;
        Ok(Moves::from_bits(bits as u8))
    }

    /// Ends it, and returns what it has printed.
    pub fn finish(mut self) -> String {
        self.stop();
        self.printed
    }

    fn ask(&mut self, question: Question, duel: &Duel) -> Result<(i32, Duration), Failure> {
        check_rules((*duel.rules()).into()).map_err(Failure::Broke)?;
        if self.process.is_none() {
            start(&mut self.process, &self.launch, SEED, &self.limits, &|| false)
                .map_err(Failure::at_start)?;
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

    fn stop(&mut self) {
        self.printed.extend(self.process.take().map(|mut process| process.stop()));
    }

    fn forfeit(&mut self, failure: Failure) -> Forfeit {
        self.stop();
        match failure.judged(&self.watch) {
            Failure::Machine(cause) => Forfeit::machine(format!("cannot run the entry: {cause}")),
            failure => Forfeit::new(failure.to_string()),
        }
    }
}
