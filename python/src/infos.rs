//! The `info` dictionaries of Gymnasium, for one game and for many.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use snake_arena::env::{AnySeat, Ending, GameKind, GameState, Moves};

use crate::arrays::{Array, array, flags, texts, vector};
use crate::forfeits::Forfeits;

/// How a game ended for the seat of this number.
#[derive(Clone, Copy, PartialEq)]
pub struct End {
    pub ending: Ending,
    pub seat: usize,
    pub score: f32,
}

/// How a game stands for one seat.
#[derive(Clone, Copy)]
pub struct Standing {
    pub seat: usize,
    pub mask: Moves,
    /// What that seat has eaten, and what the others have.
    pub food: [u32; 2],
    /// Set only by the step that reports the ending.
    pub end: Option<End>,
}

impl Standing {
    /// No game at all, to fill the gaps of an array.
    pub const BLANK: Self = Self { seat: 0, mask: Moves::from_bits(0), food: [0; 2], end: None };

    pub fn of<P: GameState>(position: &P, seat: P::Seat, mask: Moves) -> Self {
        let (own, all) = (
            position.food_eaten(seat),
            position.seats().iter().map(|&one| position.food_eaten(one)),
        );
        Self { seat: seat.number(), mask, food: [own, all.sum::<u32>() - own], end: None }
    }

    /// Only the duel is ever told from the side that did not act.
    fn score(&self) -> f32 {
        self.end.map_or(0.0, |end| if end.seat == self.seat { end.score } else { 1.0 - end.score })
    }

    pub fn info<'py>(
        &self,
        py: Python<'py>,
        game: GameKind,
        forfeit: Option<&str>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let info = PyDict::new(py);
        let mask = flags::<i8>([self.mask].into_iter(), game);
        info.set_item(intern!(py, "action_mask"), array(py, &[mask.len()], &mask)?)?;
        info.set_item(intern!(py, "food"), self.food[0])?;
        if game == GameKind::Duel {
            info.set_item(intern!(py, "opponent_food"), self.food[1])?;
            info.set_item(intern!(py, "seat"), self.seat)?;
        }
        if let Some(end) = self.end {
            info.set_item(intern!(py, "score"), self.score())?;
            info.set_item(intern!(py, "ending"), end.ending.to_string())?;
            if let Some(reason) = forfeit {
                info.set_item(intern!(py, "forfeit"), reason)?;
            }
        }
        Ok(info)
    }
}

/// An array for each key, and under `_key` the games that have it. `present` is that array for the
/// keys that need no ending.
pub fn batched<'py>(
    standings: &[Standing],
    present: &Array<'py>,
    game: GameKind,
    forfeits: &Forfeits,
) -> PyResult<Bound<'py, PyDict>> {
    let py = present.py();
    let (info, all) = (PyDict::new(py), || standings.iter());
    let add = |keys: [&Bound<'py, PyString>; 2], values: Array<'py>, present: &Array<'py>| {
        info.set_item(keys[0], values)?;
        info.set_item(keys[1], present)
    };
    macro_rules! keys {
        ($key:literal) => {
            [intern!(py, $key), intern!(py, concat!("_", $key))]
        };
    }

    let food = |side: usize| vector(py, all().map(|standing| i64::from(standing.food[side])));
    let masks = flags::<i8>(all().map(|standing| standing.mask), game);
    add(keys!("action_mask"), array(py, &[standings.len(), game.actions()], &masks)?, present)?;
    add(keys!("food"), food(0)?, present)?;
    if game == GameKind::Duel {
        add(keys!("opponent_food"), food(1)?, present)?;
        let seats = all().map(|standing| standing.seat as i64);
        add(keys!("seat"), vector(py, seats)?, present)?;
    }
    if all().any(|standing| standing.end.is_some()) {
        let ended = vector(py, all().map(|standing| standing.end.is_some()))?;
        add(keys!("score"), vector(py, all().map(Standing::score))?, &ended)?;
        let endings = all().map(|standing| Some(standing.end?.ending.to_string()));
        add(keys!("ending"), texts(py, endings)?, &ended)?;
        let reasons =
            || all().enumerate().map(|(at, one)| one.end.and_then(|_| forfeits.reason(at)));
        if reasons().any(|reason| reason.is_some()) {
            let forfeited = vector(py, reasons().map(|reason| reason.is_some()))?;
            add(keys!("forfeit"), texts(py, reasons())?, &forfeited)?;
        }
    }
    Ok(info)
}
