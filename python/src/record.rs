//! Recorded games, and their moves as arrays to learn from.

use std::mem::take;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::env::{
    self, Direction, Ending, EnvSettings, Error, Moves, Observe, Outcome, Position as _, Rewards,
    Seat, with_game,
};

use crate::arguments::whole;
use crate::arrays::{Array, array, empty, fill, flags, vector};
use crate::error::Result;
use crate::position::{Position, as_taken};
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
            let mut replay = self.0.replay(template)?;
            let mut positions = vec![Position::unturned(replay.position().clone())];
            while replay.advance().is_some() {
                positions.push(Position::unturned(replay.position().clone()));
            }
            Ok(positions)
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
    pay: Pay,
}

/// What a move brought its player by the time of that player's next.
#[derive(Clone, Copy, Default)]
struct Pay {
    reward: f64,
    terminated: bool,
    truncated: bool,
}

fn arrays<'py, P: Observe>(
    py: Python<'py>,
    template: &P,
    settings: &EnvSettings,
    games: &[Game<'_>],
) -> Result<[Array<'py>; 9]> {
    let observer = settings.observer(template)?;
    let mut examples = Vec::new();
    for (number, game) in games.iter().enumerate() {
        let mut pays = game.pays(template, &settings.rewards)?.map(Vec::into_iter);
        game.each_turn(template, |position, direction| {
            let (seat, taken) = (position.mover(), as_taken(position, direction));
            let action = observer.symmetry(position, seat).apply(taken);
            examples.push(Example {
                mask: observer.mask(position, seat),
                action,
                seat,
                game: number,
                pay: pays[seat.index()].next().expect("every move is paid"),
            });
        })?;
    }

    // The observations can take gigabytes, so they are counted first and written in place.
    let observations = empty(py, &[&[examples.len()], observer.shape()].concat())?;
    fill(&observations, examples.len() * observer.len(), |out| {
        let mut rows = out.chunks_exact_mut(observer.len());
        games.iter().try_for_each(|game| {
            game.each_turn(template, |position, _| {
                observer.write(position, position.mover(), rows.next().expect("it was counted"));
            })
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
        vector(py, all().map(|example| example.pay.reward as f32))?,
        vector(py, all().map(|example| example.pay.terminated))?,
        vector(py, all().map(|example| example.pay.truncated))?,
    ])
}

impl Game<'_> {
    /// Shows `visit` each position in which a seat that counts moved, and its move.
    fn each_turn<P: Observe>(
        &self,
        template: &P,
        mut visit: impl FnMut(&P, Direction),
    ) -> Result<(), Error> {
        let mut replay = self.record.replay(template.clone())?;
        while let Some(direction) = replay.next_move() {
            if self.seat.is_none_or(|seat| seat == replay.position().mover().index()) {
                visit(replay.position(), direction);
            }
            replay.advance();
        }
        Ok(())
    }

    /// For each seat, what an environment would have paid for each of its moves.
    fn pays<P: Observe>(&self, template: &P, rewards: &Rewards) -> Result<[Vec<Pay>; 2], Error> {
        let mut replay = self.record.replay(template.clone())?;
        // What happens before a seat's first move is paid with that move.
        let (mut pays, mut unpaid) = ([Vec::<Pay>::new(), Vec::new()], [0.0; 2]);
        while let Some(direction) = replay.next_move() {
            let mover = replay.position().mover();
            let bill = rewards.before(
                replay.position(),
                Seat::BOTH.map(|seat| (seat == mover).then_some(direction)),
            );
            replay.advance();
            pays[mover].push(Pay { reward: take(&mut unpaid[mover]), ..Pay::default() });
            for (seat, paid) in Seat::BOTH.into_iter().zip(bill.settle(replay.position(), None)) {
                *pays[seat].last_mut().map_or(&mut unpaid[seat], |pay| &mut pay.reward) +=
                    f64::from(paid);
            }
        }
        let outcome = self.outcome();
        let is_cut =
            outcome.is_none_or(|end| end.ending == Ending::Starved && rewards.starved.is_none());
        for (seat, pays) in Seat::BOTH.into_iter().zip(&mut pays) {
            if let Some(last) = pays.last_mut() {
                last.reward += outcome.map_or(0.0, |outcome| rewards.for_outcome(outcome, seat));
                (last.terminated, last.truncated) = (!is_cut, is_cut);
            }
        }
        Ok(pays)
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
