//! A position of either game, as a Python object.

use std::any::Any;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::VERSION;
use snake_arena::env::{
    self, AnyRules, Direction, Duel, Error, GameKind, Outcome, Position as _, Rng, Seat, Solo,
    Symmetry, TurnBased, with_game,
};
use snake_arena::train::config::rules_table;

use crate::arguments::{self, wrong_type};
use crate::arrays::{Array, array, flags};
use crate::error::Result;
use crate::settings;

/// A position that never changes.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Position {
    inner: Box<dyn Any + Send + Sync>,
    /// How the actions of the environment that it came from are turned.
    pub view: Symmetry,
}

/// Runs `$body` on the position itself, whichever game it is of.
macro_rules! with_position {
    ($any:expr, |$position:ident| $body:expr) => {
        match ($any.get::<Duel>(), $any.get::<Solo>()) {
            (Some($position), _) => $body,
            (_, Some($position)) => $body,
            _ => unreachable!("there are two games"),
        }
    };
}

/// The program's version, the game, the position and the number of its view.
type Stored = (String, GameKind, Vec<u8>, usize);

#[pymethods]
impl Position {
    /// From the bytes of a pickle.
    #[new]
    fn new(stored: &[u8]) -> Result<Self> {
        let damaged = |_| Error::Invalid("the pickled position is damaged".into());
        let (version, game, bytes, view): Stored = postcard::from_bytes(stored).map_err(damaged)?;
        if version != VERSION {
            let message =
                format!("snake-arena {version} pickled this position, but this is {VERSION}");
            return Err(Error::Invalid(message).into());
        }
        let view = Symmetry::ALL[view % Symmetry::ALL.len()];
        let position = match game {
            GameKind::Duel => postcard::from_bytes(&bytes).map(|duel: Duel| Self::of(duel, view)),
            GameKind::Solo | GameKind::Battlesnake => {
                postcard::from_bytes(&bytes).map(|solo: Solo| Self::of(solo, view))
            }
        };
        Ok(position.map_err(damaged)?)
    }

    /// Reads a text board, with the `rules` among `keywords` over those that it notes.
    #[staticmethod]
    fn parse(text: &str, game: &str, keywords: &Bound<'_, PyDict>) -> Result<Self> {
        let game = game.parse()?;
        let noted = AnyRules::noted_on(text)?.filter(|rules| rules.kind() == game);
        let noted = noted.map(rules_table).unwrap_or_default();
        Ok(match settings::read_over(noted, game, false, keywords)?.0 {
            AnyRules::Duel(rules) => Self::unturned(Duel::parse(text, rules)?),
            AnyRules::Solo(rules) => Self::unturned(Solo::parse(text, rules)?),
            AnyRules::Battlesnake(_) => {
                return Err(Error::Invalid(
                    "a position of Battlesnake is a request; use `snake_arena.Request`".into(),
                )
                .into());
            }
        })
    }

    pub fn text(&self) -> String {
        with_position!(self, |position| position.to_string())
    }

    pub fn mover(&self) -> usize {
        with_position!(self, |position| position.mover().index())
    }

    /// Whether the actions of its environment differ from the directions on the board.
    fn is_turned(&self) -> bool {
        self.view != Symmetry::IDENTITY
    }

    /// The direction on the board that `action` stands for in its environment.
    fn direction_of(&self, action: &Bound<'_, PyAny>) -> Result<usize> {
        let action = arguments::action("action", action, self.rules().kind())?;
        Ok(Direction::ALL
            .iter()
            .position(|&way| self.view.apply(way) == action)
            .unwrap_or_default())
    }

    fn safe_moves(&self) -> Vec<usize> {
        with_position!(self, |position| match position.outcome() {
            Some(_) => Vec::new(),
            None => position.safe_moves().iter().map(Direction::index).collect(),
        })
    }

    /// The winner, the ending and each seat's score, once the game is over.
    fn outcome(&self) -> Option<(Option<usize>, String, Vec<f64>)> {
        let outcome = with_position!(self, |position| position.outcome())?;
        let scores = self.rules().kind().seats().iter().map(|&seat| outcome.score(seat));
        Some((outcome.winner.map(Seat::index), outcome.ending.to_string(), scores.collect()))
    }

    /// The position after the mover has gone in `direction`, with any deal drawn from `seed`.
    fn play(&self, direction: &Bound<'_, PyAny>, seed: &Bound<'_, PyAny>) -> Result<Self> {
        let direction = arguments::action("direction", direction, self.rules().kind())?;
        if let Some(Outcome { ending, .. }) = with_position!(self, |position| position.outcome()) {
            let message = format!("the game is over ({ending}), so no move can be played");
            return Err(Error::Invalid(message).into());
        }
        with_position!(self, |position| {
            let mut next = position.clone();
            next.play(direction, &mut Rng::new(arguments::seed(seed)?));
            Ok(Self::unturned(next))
        })
    }

    /// For each direction on the board, the action that names it in the mover's view.
    fn actions(&self, keywords: &Bound<'_, PyDict>) -> Result<Vec<usize>> {
        let game = self.rules().kind();
        let (_, settings) = settings::read(game, false, keywords)?;
        let view = with_position!(self, |it| settings.observer(it)?.symmetry(it, it.mover()));
        Ok(Direction::ALL[..game.actions()].iter().map(|&way| view.apply(way).index()).collect())
    }

    /// Its scene and its rules as JSON, with each cell as a row and a column.
    fn describe(&self) -> String {
        let scene = with_position!(self, |position| position.scene());
        let pair = |cell: &env::Cell| [cell.row(), cell.column()];
        let mut json = serde_json::json!(scene);
        for (index, snake) in scene.snakes.iter().enumerate() {
            json["snakes"][index]["cells"] = snake.cells.iter().map(pair).collect();
        }
        json["items"] =
            scene.items.iter().map(|(item, cell)| serde_json::json!([item, pair(cell)])).collect();
        json["rules"] = serde_json::json!(self.rules());
        json.to_string()
    }

    /// The mover's observation and mask, and the move on the board that each action stands for.
    fn observe<'py>(&self, keywords: &Bound<'py, PyDict>) -> Result<View<'py>> {
        let (py, game) = (keywords.py(), self.rules().kind());
        let (_, settings) = settings::read(game, false, keywords)?;
        with_position!(self, |position| {
            let observer = settings.observer(position)?;
            let (seat, mut floats) = (position.mover(), vec![0.0; observer.len()]);
            observer.write(position, seat, &mut floats);
            let mask = flags::<bool>([observer.mask(position, seat)].into_iter(), game);
            let actions = Direction::ALL[..mask.len()].iter();
            let moves = actions.map(|&action| observer.board_move(position, seat, action).index());
            let observation = array(py, observer.shape(), &floats)?;
            Ok((observation, array(py, &[mask.len()], &mask)?, moves.collect()))
        })
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        let view = Symmetry::ALL.iter().position(|&view| view == self.view).unwrap_or_default();
        let bytes = with_position!(self, |position| postcard::to_stdvec(position));
        let bytes = bytes.expect("a position is plain data");
        let stored: Stored = (VERSION.into(), self.rules().kind(), bytes, view);
        (postcard::to_stdvec(&stored).expect("a position is plain data"),)
    }
}

impl Position {
    pub fn of(position: impl TurnBased, view: Symmetry) -> Self {
        Self { inner: Box::new(position), view }
    }

    pub fn unturned(position: impl TurnBased) -> Self {
        Self::of(position, Symmetry::IDENTITY)
    }

    pub fn rules(&self) -> AnyRules {
        with_position!(self, |position| (*position.rules()).into())
    }

    /// The position itself, if it is of the game `P`.
    pub fn get<P: TurnBased>(&self) -> Option<&P> {
        self.inner.downcast_ref()
    }

    /// `value`, a position or its text, as the start of a game by `rules`.
    pub fn start(value: &Bound<'_, PyAny>, rules: AnyRules) -> Result<Self> {
        let (given, text) = match value.cast::<Self>() {
            Ok(given) => (Some(given.get()), given.get().text()),
            Err(_) => {
                let wanted = "a `Position` or the text of a board";
                (None, value.extract().map_err(|_| wrong_type("position", value, wanted))?)
            }
        };
        with_game!(rules, |template| Ok(Self::unturned(start_like(&template, given, &text)?)))
    }
}

fn start_like<P: TurnBased>(
    template: &P,
    given: Option<&Position>,
    text: &str,
) -> Result<P, Error> {
    let refuse = |problem: String| Err(Error::setting("position", problem));
    if let Some(given) = given {
        let Some(position) = given.get::<P>() else {
            return refuse(format!("is of {}, but this is {}", given.rules().kind(), P::KIND));
        };
        if position.outcome().is_some() {
            return refuse("is the end of a game, so nothing can follow it".into());
        }
        if position.rules() == template.rules() {
            return Ok(position.clone());
        }
    }
    let position: P = env::parse_start(text, template.rules())?;
    let ((rows, columns), own) = (position.size(), template.size());
    if (rows, columns) != own {
        return refuse(format!(
            "has {rows}×{columns} cells, but the environment has {}×{}; make one with \
             rules={{\"rows\": {rows}, \"columns\": {columns}}}",
            own.0, own.1
        ));
    }
    Ok(position)
}

type View<'py> = (Array<'py>, Array<'py>, Vec<usize>);
