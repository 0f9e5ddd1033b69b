//! Recorded games, and their moves as arrays to learn from.

use std::mem::take;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::env::{
    self, Direction, Ending, EnvSettings, Error, Moves, Observer, Outcome, Position as _, Rewards,
    Seat, TurnBased, with_game,
};

use crate::arguments::whole;
use crate::arrays::{Array, array, empty, fill, flags, vector};
use crate::error::Result;
use crate::position::Position;
use crate::settings;

/// One game, with every deal and move.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Record(pub env::Record);

#[pymethods]
impl Record {
    /// From the text of a file.
    #[new]
    fn new(text: &str) -> Result<Self> {
        Ok(Self(text.parse()?))
    }

    #[staticmethod]
    fn read(path: PathBuf) -> Result<Self> {
        Ok(Self(env::Record::read(path)?))
    }

    /// White's and pink's names.
    fn players(&self) -> [&str; 2] {
        Seat::BOTH.map(|seat| self.0.player(seat))
    }

    /// The JSON of `replay --json`.
    fn result(&self) -> String {
        serde_json::json!(self.0.result()).to_string()
    }

    /// The position at the start of `round`.
    fn position(&self, round: &Bound<'_, PyAny>) -> Result<Position> {
        with_game!(self.0.rules(), |template| {
            let mut replay = self.0.replay(template)?;
            let rounds = replay.position().round().into()..=self.0.result().rounds.into();
            let round = whole("round", round, rounds)? as u32;
            while replay.position().round() < round && replay.advance().is_some() {}
            Ok(Position::unturned(replay.position().clone()))
        })
    }

    /// The direction of each move of either seat.
    fn moves(&self) -> Vec<usize> {
        self.0.moves().map(Direction::index).collect()
    }

    /// The position before each move, and the last one.
    fn positions(&self) -> Result<Vec<Position>> {
        with_game!(self.0.rules(), |template| {
            let replay = self.0.replay(template)?;
            Ok(replay.at_each(|at| Position::unturned(at.position().clone())).collect())
        })
    }

    /// The web page that replays it.
    fn page(&self) -> Result<String> {
        Ok(snake_arena::replay_page(&self.0)?)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_string(),)
    }
}

/// The arrays of `snake_arena.Demonstrations`, from records and the seat of each that counts.
/// Without a seat, both do.
#[pyfunction]
pub fn demonstrate<'py>(
    records: Vec<(Bound<'py, Record>, Option<usize>)>,
    keywords: &Bound<'py, PyDict>,
) -> Result<[Array<'py>; 9]> {
    let games: Vec<Game<'_>> = records
        .iter()
        .map(|(record, seat)| Game { record: &record.get().0, seat: *seat })
        .collect();
    let rules = games.first().ok_or(Error::Invalid("there are no records".into()))?.record.rules();
    if games.iter().any(|game| game.record.rules() != rules) {
        let message = "the records differ in their game or rules; read each kind on its own";
        return Err(Error::Invalid(message.into()).into());
    }
    let (_, settings) = settings::read(rules.kind(), false, keywords)?;
    with_game!(rules, |template| arrays(keywords.py(), &template, &settings, &games))
}

struct Game<'a> {
    record: &'a env::Record,
    seat: Option<usize>,
}

/// One move, with its mask and action turned as its observation is.
struct Example {
    mask: Moves,
    action: Direction,
    seat: Seat,
    game: usize,
    /// What the move brought its player by the time of that player's next.
    reward: f64,
    terminated: bool,
    truncated: bool,
}

fn arrays<'py, P: TurnBased>(
    py: Python<'py>,
    template: &P,
    settings: &EnvSettings,
    games: &[Game<'_>],
) -> Result<[Array<'py>; 9]> {
    let observer = settings.observer(template)?;
    let mut examples = Vec::new();
    for (number, game) in games.iter().enumerate() {
        game.add_examples(number, template, &observer, &settings.rewards, &mut examples)?;
    }

    // The observations can take gigabytes, so they are counted first and written in place.
    let observations = empty(py, &[&[examples.len()], observer.shape()].concat())?;
    fill(&observations, examples.len() * observer.len(), |out| {
        let mut rows = out.chunks_exact_mut(observer.len());
        games.iter().try_for_each(|game| {
            let mut replay = game.record.replay(template.clone())?;
            while replay.next_move().is_some() {
                let (position, seat) = (replay.position(), replay.position().mover());
                if game.counts(seat) {
                    observer.write(position, seat, rows.next().expect("it was counted"));
                }
                replay.advance();
            }
            Ok::<_, Error>(())
        })
    })??;

    let all = || examples.iter();
    let masks = flags::<bool>(all().map(|example| example.mask), P::KIND);
    Ok([
        observations,
        array(py, &[examples.len(), P::KIND.actions()], &masks)?,
        vector(py, all().map(|example| example.action.index() as i64))?,
        vector(py, all().map(|example| games[example.game].score(example.seat)))?,
        vector(py, all().map(|example| example.seat.index() as i64))?,
        vector(py, all().map(|example| example.game as i64))?,
        vector(py, all().map(|example| example.reward as f32))?,
        vector(py, all().map(|example| example.terminated))?,
        vector(py, all().map(|example| example.truncated))?,
    ])
}

impl Game<'_> {
    fn counts(&self, seat: Seat) -> bool {
        self.seat.is_none_or(|own| own == seat.index())
    }

    /// Adds each move of a seat that counts, with what an environment would have paid for it.
    fn add_examples<P: TurnBased>(
        &self,
        game: usize,
        template: &P,
        observer: &Observer,
        rewards: &Rewards,
        examples: &mut Vec<Example>,
    ) -> Result<(), Error> {
        let mut replay = self.record.replay(template.clone())?;
        // What happens before a seat's first move is paid with that move.
        let (mut latest, mut unpaid) = ([None::<usize>; 2], [0.0; 2]);
        while let Some(direction) = replay.next_move() {
            let (position, mover) = (replay.position(), replay.position().mover());
            if self.counts(mover) {
                latest[mover] = Some(examples.len());
                examples.push(Example {
                    mask: observer.mask(position, mover),
                    action: observer
                        .symmetry(position, mover)
                        .apply(position.move_taken(direction)),
                    seat: mover,
                    game,
                    reward: take(&mut unpaid[mover]),
                    terminated: false,
                    truncated: false,
                });
            }
            let moves = Seat::BOTH.map(|seat| (seat == mover).then_some(direction));
            let bill = rewards.before(position, moves);
            replay.advance();
            for (seat, paid) in Seat::BOTH.into_iter().zip(bill.settle(replay.position(), None)) {
                let sum = latest[seat].map_or(&mut unpaid[seat], |at| &mut examples[at].reward);
                *sum += f64::from(paid);
            }
        }
        let outcome = self.outcome();
        let is_cut =
            outcome.is_none_or(|end| end.ending == Ending::Starved && rewards.starved.is_none());
        for at in latest.into_iter().flatten() {
            let last = &mut examples[at];
            last.reward += outcome.map_or(0.0, |outcome| rewards.for_outcome(outcome, last.seat));
            (last.terminated, last.truncated) = (!is_cut, is_cut);
        }
        Ok(())
    }

    fn outcome(&self) -> Option<Outcome> {
        let env::RecordResult { winner, ending, .. } = self.record.result();
        ending.map(|ending| Outcome { winner, ending })
    }

    /// Not a number if the record stops before the end.
    fn score(&self, seat: Seat) -> f32 {
        self.outcome().map_or(f32::NAN, |outcome| outcome.score(seat) as f32)
    }
}
