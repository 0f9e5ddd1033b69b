//! What would go wrong with an entry in the contest.

mod mistakes;
mod positions;

use std::time::Duration;

use serde::Serialize;
use snake_agents::{Agent, Forfeit, Greedy, Heuristic, Limits};
use snake_env::{Direction, Duel, Error, Game, Position, Rng, Seat};

use crate::entry::TestBuild;
use crate::{Entry, Finding, Header};

/// The course states no limit, but at this pace one game takes half a minute.
const SLOW_MOVE: Duration = Duration::from_millis(100);
/// No game begins once the entry has thought for this long.
const PATIENCE: Duration = Duration::from_secs(10);
const BOXED_IN_POSITIONS: usize = 20;
const PRINTED_CHARACTERS: usize = 80;

/// What was found, and how much was tried.
#[derive(Default, Serialize)]
pub struct Report {
    /// The problems, and then the warnings.
    pub findings: Vec<Finding>,
    /// The games that it played to their end.
    pub games: u64,
    /// The moves that it made.
    pub moves: u32,
    /// The CPU time of all its moves.
    pub seconds: f64,
    /// That of the slowest.
    pub slowest_move_seconds: f64,
    /// The positions in which its `check` agreed with the rules.
    pub positions_checked: usize,
    #[serde(skip)]
    has_crashed: bool,
}

impl Report {
    /// Compiles `header`, and tries it in up to `games` games.
    pub fn of(header: &Header, games: u64, limits: Limits) -> Result<Self, Error> {
        let entry = Entry::of(header);
        let mut report = Self { findings: entry.breaches(), ..Self::default() };
        let mut refusal = None;
        match entry.test_build(limits) {
            Ok(test_build) => {
                report.findings.extend(entry.compiler_findings(limits)?);
                let printed = report.try_out(test_build, entry.check_function(), games)?;
                report.findings.extend(printing(&printed));
                if report.has_crashed {
                    report.findings.extend(crash_site(&entry, games, limits));
                }
            }
            Err(Error::File { problem, .. }) => {
                refusal = Some(Finding::problem(format!("it {problem}")));
            }
            Err(error) => return Err(error),
        }
        report.findings.sort_by_key(|it| (!it.is_problem, it.line.is_none(), it.line));
        // This one costs the whole grade, and a class's table shows only the first.
        report.findings.splice(..0, refusal);
        Ok(report)
    }

    /// Of what cannot even be read.
    pub fn of_problem(message: impl Into<String>) -> Self {
        Self { findings: vec![Finding::problem(message)], ..Self::default() }
    }

    /// How many of the findings are problems.
    pub fn problems(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_problem).count()
    }

    /// Returns what the entry printed.
    fn try_out(
        &mut self,
        mut entry: TestBuild,
        check: Option<&str>,
        games: u64,
    ) -> Result<String, Error> {
        let positions = &*positions::VARIED;
        let boxed_in = positions.iter().filter(|position| position.safe_moves().is_empty());
        let played = self.play(&mut entry, games).and_then(|()| {
            boxed_in.take(BOXED_IN_POSITIONS).try_for_each(|position| {
                let answer = entry.choose(position).map(drop);
                answer.map_err(|forfeit| Fault::of("with no safe move, it", forfeit, position))
            })
        });
        let checked = check.map_or(Ok(()), |name| self.test_check(&mut entry, name, positions));
        for Fault { forfeit, message } in [played, checked].into_iter().filter_map(Result::err) {
            forfeit.failure().map_or(Ok(()), Err)?;
            self.has_crashed |= forfeit.to_string().contains("crashed");
            self.findings.push(Finding::problem(message));
        }

        if self.slowest_move_seconds > SLOW_MOVE.as_secs_f64() {
            self.findings.push(Finding::warning(format!(
                "it is slow: a move took {:.0} ms; ask your teacher what is allowed",
                1000.0 * self.slowest_move_seconds
            )));
        }
        Ok(entry.finish())
    }

    /// Plays in each seat, against each opponent, in each version of the framework, in turn.
    fn play(&mut self, entry: &mut TestBuild, games: u64) -> Result<(), Fault> {
        while self.games < games && self.seconds < PATIENCE.as_secs_f64() {
            let seed = self.games;
            let seat = Seat::BOTH[seed as usize % 2];
            let mut opponent: Box<dyn Agent<Duel>> =
                if seed & 2 == 0 { Box::new(Greedy) } else { Box::new(Heuristic::default()) };
            entry.set_first_version(seed & 4 != 0);
            let (mut game, mut rng) = (Game::start(Duel::default(), seed), Rng::new(seed));
            while game.position().outcome().is_none() {
                let position = game.position();
                game.play(match position.mover() == seat {
                    true => self.timed_move(entry, position)?,
                    false => opponent.choose(position, &mut rng).expect("ours never forfeit"),
                });
            }
            self.games += 1;
        }
        Ok(())
    }

    fn timed_move(&mut self, entry: &mut TestBuild, position: &Duel) -> Result<Direction, Fault> {
        let (direction, time) = entry.choose(position).map_err(|forfeit| {
            Fault::of(&format!("in game {}, it", self.games + 1), forfeit, position)
        })?;
        self.moves += 1;
        self.seconds += time.as_secs_f64();
        self.slowest_move_seconds = self.slowest_move_seconds.max(time.as_secs_f64());
        Ok(direction)
    }

    fn test_check(
        &mut self,
        entry: &mut TestBuild,
        name: &str,
        positions: &[Duel],
    ) -> Result<(), Fault> {
        let mut answers = Vec::new();
        let asked = positions.iter().try_for_each(|position| {
            let answer = entry.survivable(position);
            let said =
                answer.map_err(|forfeit| Fault::of(&format!("`{name}`"), forfeit, position))?;
            self.positions_checked += usize::from(said == position.safe_moves());
            answers.push((position, said));
            Ok(())
        });
        self.findings.extend(mistakes::findings(name, &answers));
        asked
    }
}

fn printing(printed: &str) -> Option<Finding> {
    let line = printed.trim_start().lines().next().unwrap_or_default();
    let start: String = line.chars().take(PRINTED_CHARACTERS).collect();
    let message = format!("it prints `{start}`, but an entry must print nothing");
    (!printed.is_empty()).then(|| Finding::problem(message))
}

/// Goes through the same trials with a sanitizer, if the compiler has one.
fn crash_site(entry: &Entry<'_>, games: u64, limits: Limits) -> Option<Finding> {
    let test_build = entry.sanitized_test_build(limits).ok()?;
    entry.crash_site(&Report::default().try_out(test_build, entry.check_function(), games).ok()?)
}

/// Why a trial ended early.
struct Fault {
    forfeit: Forfeit,
    message: String,
}

impl Fault {
    fn of(subject: &str, forfeit: Forfeit, position: &Duel) -> Self {
        let hint = match forfeit.to_string().contains("segmentation") {
            true => "; look for an index out of range, or for more than 1 MiB on the stack",
            false => "",
        };
        Self { message: format!("{subject} {forfeit}{hint}\n{}", picture(position)), forfeit }
    }
}

fn picture(position: &Duel) -> String {
    let (seat, head) = (position.mover(), position.snake(position.mover()).head());
    format!(
        "It plays {seat} (t = {}), with its head at x = {}, y = {}:\n{position}",
        seat.index(),
        head.row(),
        2 * head.column()
    )
}
