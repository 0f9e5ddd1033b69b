//! What would go wrong with an entry in the contest.

mod positions;

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use snake_agents::{Agent, Entry, Finding, Forfeit, Greedy, Heuristic, Limits, Rehearsal};
use snake_env::{Direction, Duel, Error, Game, Position, Rng, Seat};

/// The course states no limit, but at this pace one game takes half a minute.
const SLOW_MOVE: Duration = Duration::from_millis(100);
/// No game begins once the entry has thought for this long.
const PATIENCE: Duration = Duration::from_secs(10);
const BOXED_IN_POSITIONS: usize = 20;
const PRINTED_CHARACTERS: usize = 80;

/// What was found, and how much was tried.
#[derive(Default, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The games that it played to their end.
    pub games: u64,
    pub moves: u32,
    /// The CPU time of all its moves.
    pub seconds: f64,
    pub slowest_move_seconds: f64,
    /// The positions in which its `check` agreed with the rules.
    pub positions_checked: usize,
}

impl Report {
    /// Reads and compiles the header at `path`, and tries it in up to `games` games.
    pub fn of(path: &Path, games: u64, limits: Limits) -> Result<Self, Error> {
        let entry = Entry::read(path)?;
        let mut report = Self { findings: entry.breaches(), ..Self::default() };
        match entry.rehearsal(limits) {
            Ok(rehearsal) => {
                report.findings.extend(entry.compiler_findings(limits)?);
                report.rehearse(rehearsal, entry.check_function(), games)?;
            }
            Err(Error::File { problem, .. }) => {
                report.findings.push(Finding::problem(format!("it {problem}")));
            }
            Err(error) => return Err(error),
        }
        report.findings.sort_by_key(|it| (!it.is_problem, it.line.is_none(), it.line));
        Ok(report)
    }

    pub fn problems(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_problem).count()
    }

    fn rehearse(
        &mut self,
        mut entry: Rehearsal,
        check: Option<&str>,
        games: u64,
    ) -> Result<(), Error> {
        let positions = positions::varied();
        let boxed_in = positions.iter().filter(|position| position.safe_moves().is_empty());
        let played = self.play(&mut entry, games).and_then(|()| {
            boxed_in.take(BOXED_IN_POSITIONS).try_for_each(|position| {
                let answer = entry.choose(position).map(drop);
                answer.map_err(|forfeit| Mishap::of("with no safe move, it", &forfeit, position))
            })
        });
        let checked = check.map_or(Ok(()), |name| self.test_check(&mut entry, name, &positions));
        for mishap in [played, checked].into_iter().filter_map(Result::err) {
            match mishap {
                Mishap::Entry(finding) => self.findings.push(finding),
                Mishap::Machine(error) => return Err(error),
            }
        }

        if self.slowest_move_seconds > SLOW_MOVE.as_secs_f64() {
            self.findings.push(Finding::warning(format!(
                "it is slow: a move took {:.0} ms; ask your teacher what is allowed",
                1000.0 * self.slowest_move_seconds
            )));
        }
        let printed = entry.finish();
        if !printed.is_empty() {
            let line = printed.trim_start().lines().next().unwrap_or_default();
            let start: String = line.chars().take(PRINTED_CHARACTERS).collect();
            let message = format!("it prints `{start}`, but an entry must print nothing");
            self.findings.push(Finding::problem(message));
        }
        Ok(())
    }

    /// Plays in each seat, against each opponent, in each version of the framework, in turn.
    fn play(&mut self, entry: &mut Rehearsal, games: u64) -> Result<(), Mishap> {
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

    fn timed_move(&mut self, entry: &mut Rehearsal, position: &Duel) -> Result<Direction, Mishap> {
        let (direction, time) = entry.choose(position).map_err(|forfeit| {
            Mishap::of(&format!("in game {}, it", self.games + 1), &forfeit, position)
        })?;
        self.moves += 1;
        self.seconds += time.as_secs_f64();
        self.slowest_move_seconds = self.slowest_move_seconds.max(time.as_secs_f64());
        Ok(direction)
    }

    fn test_check(
        &mut self,
        entry: &mut Rehearsal,
        name: &str,
        positions: &[Duel],
    ) -> Result<(), Mishap> {
        for position in positions {
            let answer = entry.survivable(position);
            let said =
                answer.map_err(|forfeit| Mishap::of(&format!("`{name}`"), &forfeit, position))?;
            let available = position.available_moves(position.mover());
            for asked in Direction::ALL {
                let made = if available.contains(asked) { asked } else { asked.sideways() };
                let is_safe = position.safe_moves().contains(made);
                if said.contains(asked) != is_safe {
                    return Err(Mishap::Entry(wrong_check(name, [asked, made], is_safe, position)));
                }
            }
            self.positions_checked += 1;
        }
        Ok(())
    }
}

/// Why a trial ended early.
enum Mishap {
    Entry(Finding),
    Machine(Error),
}

impl Mishap {
    fn of(subject: &str, forfeit: &Forfeit, position: &Duel) -> Self {
        let hint = match forfeit.to_string().contains("segmentation") {
            true => "; look for an index out of range, or for more than 1 MiB on the stack",
            false => "",
        };
        let message = format!("{subject} {forfeit}{hint}\n{}", picture(position));
        forfeit.failure().map_or(Self::Entry(Finding::problem(message)), Self::Machine)
    }
}

fn wrong_check(name: &str, [asked, made]: [Direction; 2], is_safe: bool, at: &Duel) -> Finding {
    let turned = match made == asked {
        true => String::new(),
        false => format!(" goes {made} without a star, which"),
    };
    Finding::problem(format!(
        "`{name}` returns {} for direction {} ({asked}), but that move{turned} is {}\n{}",
        !is_safe,
        asked.index(),
        if is_safe { "safe" } else { "fatal" },
        picture(at),
    ))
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
