//! A batch of any game.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use snake_arena::Playable;
use snake_arena::agents::Lineup;
use snake_arena::env::{
    AnyRules, AnySeat, Batch, Battlesnake, Duel, Ending, Error, Form, GameState, Observer, Seat,
    Solo, Symmetry,
};
use snake_arena::train::Config;

use crate::battlesnake;
use crate::error::Result;
use crate::infos::{End, Standing};
use crate::player::Player;
use crate::position::Position;

type BatchOf<P> = Box<Batch<P, Lineup<P>>>;

pub enum Games {
    Duel(BatchOf<Duel>),
    Solo(BatchOf<Solo>),
    Battlesnake(BatchOf<Battlesnake>),
}

/// Runs `$body` on the batch, whichever game it is of.
macro_rules! with_batch {
    ($games:expr, |$batch:ident| $body:expr) => {
        match $games {
            Games::Duel($batch) => $body,
            Games::Solo($batch) => $body,
            Games::Battlesnake($batch) => $body,
        }
    };
}
pub(crate) use with_batch;

/// A position on its way to Python.
#[derive(IntoPyObject)]
pub enum Snapshot {
    Position(Position),
    Request((String, [usize; 4])),
}

/// A game whose positions Python can be shown.
pub trait Shown: Playable {
    /// The position as it is put to `seat`, in an environment whose actions are turned by `view`.
    fn snapshot(&self, seat: Self::Seat, view: Symmetry) -> Snapshot;
}

impl Shown for Duel {
    fn snapshot(&self, _: Seat, view: Symmetry) -> Snapshot {
        Snapshot::Position(Position::of(self.clone(), view))
    }
}

impl Shown for Solo {
    fn snapshot(&self, _: Seat, view: Symmetry) -> Snapshot {
        Snapshot::Position(Position::of(self.clone(), view))
    }
}

impl Shown for Battlesnake {
    fn snapshot(&self, seat: Self::Seat, view: Symmetry) -> Snapshot {
        Snapshot::Request(battlesnake::request(self, seat, view))
    }
}

/// A position that a game is to start from.
pub enum Start {
    InTurns(Position),
    Battlesnake(Box<Battlesnake>),
}

/// What a step brought in one game.
#[derive(Clone, Copy)]
pub struct Step {
    pub reward: f32,
    pub terminated: bool,
    pub truncated: bool,
    /// What the seat that acted has eaten.
    pub food: u32,
    /// What the first two seats were paid.
    pub rewards: [f32; 2],
    pub end: Option<End>,
    pub opponent: usize,
}

impl Step {
    pub fn is_last(&self) -> bool {
        self.terminated || self.truncated
    }

    fn of<P: Shown>(batch: &Batch<P, Lineup<P>>, game: usize) -> Self {
        let step = &batch.steps()[game];
        let (info, seats) = (&step.info, batch.position(game).seats());
        let end = step.is_last().then(|| {
            // A snake may go out of a game that goes on.
            let result = P::IS_SIMULTANEOUS
                .then(|| batch.final_position(game).0.result(info.seat))
                .flatten();
            let score = result.or(info.outcome.map(|outcome| outcome.score(info.seat) as f32))?;
            Some(End {
                ending: info.outcome.map_or(Ending::Death, |outcome| outcome.ending),
                seat: info.seat.number(),
                score,
            })
        });
        Self {
            reward: step.reward,
            terminated: step.terminated,
            truncated: step.truncated,
            food: info.scores[info.seat],
            rewards: [0, 1].map(|seat| seats.get(seat).map_or(0.0, |&seat| info.rewards[seat])),
            end: end.flatten(),
            opponent: info.opponent,
        }
    }
}

impl Games {
    /// `count` games against a weighted mix of `opponents`, or with every seat left to the caller.
    pub fn start(
        config: &Config,
        step_limit: u32,
        opponents: Option<&[(Player, f64)]>,
        count: usize,
    ) -> Result<Self, Error> {
        Ok(match config.rules()? {
            AnyRules::Duel(_) => Self::Duel(batch(config, step_limit, opponents, count)?),
            AnyRules::Solo(_) => Self::Solo(batch(config, step_limit, opponents, count)?),
            AnyRules::Battlesnake(_) => {
                Self::Battlesnake(batch(config, step_limit, opponents, count)?)
            }
        })
    }

    pub fn observer(&self) -> &Observer {
        with_batch!(self, |batch| batch.observer())
    }

    /// What the last step brought.
    pub fn steps(&self) -> Vec<Step> {
        with_batch!(self, |batch| (0..batch.games()).map(|game| Step::of(batch, game)).collect())
    }

    /// A failure of ours or of the machine, which the games have taken for a forfeit. Every group is
    /// asked, so that none keeps its failure beyond the next reset.
    pub fn take_failure(&mut self) -> Option<Error> {
        with_batch!(self, |batch| batch
            .opponents_mut()
            .fold(None, |first, one| first.or(one.take_failure())))
    }

    /// The games that the last step reported as forfeited, which it may have restarted, and why.
    pub fn forfeited(&self, are_restarted: bool) -> BTreeMap<usize, String> {
        with_batch!(self, |batch| {
            let forfeited = |game: usize| {
                let (lineup, table) =
                    batch.opponent(game).filter(|_| batch.steps()[game].terminated)?;
                Some((game, lineup.forfeit(table, are_restarted)?.to_string()))
            };
            (0..batch.games()).filter_map(forfeited).collect()
        })
    }

    pub fn dismiss_opponents(&mut self) {
        with_batch!(self, |batch| batch.opponents_mut().for_each(Lineup::dismiss));
    }

    /// Writes what the seat of this number sees of the first game.
    pub fn observe(&self, seat: usize, out: &mut [f32]) {
        with_batch!(self, |batch| batch.observer().write(
            batch.position(0),
            numbered(batch.position(0), seat),
            out
        ));
    }

    /// How the first game stands for the seat of this number.
    pub fn standing(&self, seat: usize) -> Standing {
        with_batch!(self, |batch| {
            let (position, seat) = (batch.position(0), numbered(batch.position(0), seat));
            Standing::of(position, seat, batch.observer().mask(position, seat))
        })
    }

    /// How each game stands for the seat that moves next.
    pub fn standings(&self) -> Vec<Standing> {
        with_batch!(self, |batch| {
            let masks = batch.masks().iter().enumerate();
            masks
                .map(|(game, &mask)| Standing::of(batch.position(game), batch.seat(game), mask))
                .collect()
        })
    }

    /// Writes the observation on which a restarted game ended, and tells how it stood then.
    pub fn ending(&self, game: usize, out: &mut [f32]) -> Standing {
        with_batch!(self, |batch| {
            let (mask, (position, seat)) =
                (batch.final_observation(game, out), batch.final_position(game));
            Standing { end: Step::of(batch, game).end, ..Standing::of(position, seat, mask) }
        })
    }

    pub fn snapshot(&self, game: usize) -> Snapshot {
        with_batch!(self, |batch| {
            let position = batch.position(game);
            let seat = if matches!(self, Self::Battlesnake(_)) {
                batch.seat(game)
            } else {
                position.viewer()
            };
            position.snapshot(seat, batch.observer().symmetry(position, seat))
        })
    }

    /// `value` as the start of a game by `rules`.
    pub fn read_start(value: &Bound<'_, PyAny>, rules: AnyRules) -> Result<Start> {
        Ok(match rules {
            AnyRules::Battlesnake(rules) => {
                Start::Battlesnake(Box::new(battlesnake::start(value, &Battlesnake::new(rules)?)?))
            }
            rules => Start::InTurns(Position::start(value, rules)?),
        })
    }

    /// Replaces a game by `start`, which has the batch's rules. The learner plays `seat`, or else
    /// the snake that is to move.
    pub fn start_from(&mut self, game: usize, start: &Start, seat: Option<Seat>) {
        fn go_on<P: Shown>(
            batch: &mut BatchOf<P>,
            game: usize,
            start: Option<&P>,
            seat: Option<P::Seat>,
        ) {
            let start = start.expect("it is of this game");
            let started =
                batch.start_from(game, start.clone(), seat.unwrap_or(start.viewer()), None);
            started.expect("it has the batch's rules, and any opponent takes over");
        }
        match (self, start) {
            (Self::Duel(batch), Start::InTurns(start)) => go_on(batch, game, start.get(), seat),
            (Self::Solo(batch), Start::InTurns(start)) => go_on(batch, game, start.get(), seat),
            (Self::Battlesnake(batch), Start::Battlesnake(start)) => {
                go_on(batch, game, Some(start), None)
            }
            _ => unreachable!("it was read for these games"),
        }
    }
}

/// What no value of an observation exceeds, unless it is a list of indices.
pub fn highest(observer: &Observer) -> usize {
    if let &Form::Sparse { slots, .. } = observer.form() { slots } else { 1 }
}

fn numbered<P: GameState>(position: &P, seat: usize) -> P::Seat {
    position.seats()[seat % position.seats().len()]
}

fn batch<P: Shown>(
    config: &Config,
    step_limit: u32,
    opponents: Option<&[(Player, f64)]>,
    count: usize,
) -> Result<BatchOf<P>, Error> {
    let template = P::of_rules(config.rules()?)?;
    let build =
        |(player, weight): &(Player, f64)| Ok((player.build(&template, &config.env)?, *weight));
    let lineup =
        |members: &[_]| Lineup::weighted(members.iter().map(build).collect::<Result<_, Error>>()?);
    let (starts, lineup) = (config.start_mix(&template)?, opponents.map(lineup).transpose()?);
    let (observer, lineup) =
        (config.env.observer(&template)?, lineup.map(Lineup::joining_any_game));
    Batch::with_encoder(starts.with_step_limit(step_limit), config.env, observer, count, 0, || {
        lineup.clone()
    })
    .map(Box::new)
}
