//! A position of either game, as a Python object.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::VERSION;
use snake_arena::env::{
    self, AnyRules, Direction, Duel, EnvSettings, Error, GameKind, Moves, Observe, Outcome, Rng,
    Scene, Seat, Solo, Symmetry, with_game,
};
use snake_arena::train::config::rules_table;

use crate::arguments::{self, wrong_type};
use crate::arrays::{Array, array, flags};
use crate::error::Result;
use crate::settings;

/// A position that never changes.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Position {
    inner: Arc<dyn AnyPosition>,
    /// How the actions of the environment that it came from are turned.
    view: Symmetry,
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
            GameKind::Solo => postcard::from_bytes(&bytes).map(|solo: Solo| Self::of(solo, view)),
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
            AnyRules::Duel(rules) => Self::unturned(<Duel as env::Position>::parse(text, rules)?),
            AnyRules::Solo(rules) => Self::unturned(<Solo as env::Position>::parse(text, rules)?),
        })
    }

    pub fn text(&self) -> String {
        self.inner.to_string()
    }

    pub fn mover(&self) -> usize {
        self.inner.any_mover().index()
    }

    fn safe_moves(&self) -> Vec<usize> {
        self.inner.any_safe_moves().iter().map(Direction::index).collect()
    }

    /// The winner, the ending and each seat's score, once the game is over.
    fn outcome(&self) -> Option<(Option<usize>, String, Vec<f64>)> {
        let outcome = self.inner.any_outcome()?;
        let scores = self.rules().kind().seats().iter().map(|&seat| outcome.score(seat));
        Some((outcome.winner.map(Seat::index), outcome.ending.to_string(), scores.collect()))
    }

    /// The position after the mover has gone in `direction`, with any deal drawn from `seed`.
    fn play(&self, direction: &Bound<'_, PyAny>, seed: &Bound<'_, PyAny>) -> Result<Self> {
        let direction = arguments::action("direction", direction, self.rules().kind())?;
        if let Some(Outcome { ending, .. }) = self.inner.any_outcome() {
            let message = format!("the game is over ({ending}), so no move can be played");
            return Err(Error::Invalid(message).into());
        }
        Ok(self.inner.after(direction, arguments::seed(seed)?))
    }

    /// For each direction on the board, the action that names it in the mover's view.
    fn actions(&self, keywords: &Bound<'_, PyDict>) -> Result<Vec<usize>> {
        let game = self.rules().kind();
        let view = self.inner.view(&settings::read(game, false, keywords)?.1)?;
        Ok(Direction::ALL[..game.actions()].iter().map(|&way| view.apply(way).index()).collect())
    }

    /// Its scene and its rules as JSON, with each cell as a row and a column.
    fn describe(&self) -> String {
        let scene = self.inner.any_scene();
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
        let (_, settings) = settings::read(self.rules().kind(), false, keywords)?;
        self.inner.observe(keywords.py(), &settings)
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        let view = Symmetry::ALL.iter().position(|&view| view == self.view).unwrap_or_default();
        let stored: Stored = (VERSION.into(), self.rules().kind(), self.inner.store(), view);
        (postcard::to_stdvec(&stored).expect("a position is plain data"),)
    }
}

impl Position {
    pub fn of(position: impl Observe, view: Symmetry) -> Self {
        Self { inner: Arc::new(position), view }
    }

    pub fn unturned(position: impl Observe) -> Self {
        Self::of(position, Symmetry::IDENTITY)
    }

    pub fn rules(&self) -> AnyRules {
        self.inner.any_rules()
    }

    /// The position itself, if it is of the game `P`.
    pub fn get<P: Observe>(&self) -> Option<&P> {
        (&*self.inner as &dyn Any).downcast_ref()
    }

    /// The action that makes the move `direction` in the environment that it came from.
    pub fn action(&self, direction: Direction) -> Direction {
        self.view.apply(direction)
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

fn start_like<P: Observe>(template: &P, given: Option<&Position>, text: &str) -> Result<P, Error> {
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
    let position = P::parse(text, *template.rules())?;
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

/// Where the mover goes when it asks for `direction`: without a star, a diagonal goes sideways.
pub fn as_taken(position: &impl env::Position, direction: Direction) -> Direction {
    Symmetry::IDENTITY.board_move(direction, position.available_moves(position.mover()))
}

type View<'py> = (Array<'py>, Array<'py>, Vec<usize>);

trait AnyPosition: Any + Display + Send + Sync {
    fn any_rules(&self) -> AnyRules;
    fn any_scene(&self) -> Scene;
    fn any_mover(&self) -> Seat;
    fn any_safe_moves(&self) -> Moves;
    fn any_outcome(&self) -> Option<Outcome>;
    fn after(&self, direction: Direction, seed: u64) -> Position;
    fn view(&self, settings: &EnvSettings) -> Result<Symmetry>;
    fn store(&self) -> Vec<u8>;
    fn observe<'py>(&self, py: Python<'py>, settings: &EnvSettings) -> Result<View<'py>>;
}

impl<P: Observe> AnyPosition for P {
    fn any_rules(&self) -> AnyRules {
        (*self.rules()).into()
    }

    fn any_scene(&self) -> Scene {
        self.scene()
    }

    fn any_mover(&self) -> Seat {
        self.mover()
    }

    fn any_safe_moves(&self) -> Moves {
        if self.outcome().is_some() { Moves::default() } else { self.safe_moves() }
    }

    fn any_outcome(&self) -> Option<Outcome> {
        self.outcome()
    }

    fn after(&self, direction: Direction, seed: u64) -> Position {
        let mut next = self.clone();
        next.play(direction, &mut Rng::new(seed));
        Position::unturned(next)
    }

    fn view(&self, settings: &EnvSettings) -> Result<Symmetry> {
        Ok(settings.observer(self)?.symmetry(self, self.mover()))
    }

    fn store(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a position is plain data")
    }

    fn observe<'py>(&self, py: Python<'py>, settings: &EnvSettings) -> Result<View<'py>> {
        let observer = settings.observer(self)?;
        let (seat, mut floats) = (self.mover(), vec![0.0; observer.len()]);
        observer.write(self, seat, &mut floats);
        let mask = flags::<bool>([observer.mask(self, seat)].into_iter(), P::KIND);
        let actions = Direction::ALL[..mask.len()].iter();
        let moves = actions.map(|&action| observer.board_move(self, seat, action).index());
        Ok((
            array(py, observer.shape(), &floats)?,
            array(py, &[mask.len()], &mask)?,
            moves.collect(),
        ))
    }
}
