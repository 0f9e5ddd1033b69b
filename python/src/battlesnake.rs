//! What only Battlesnake has: requests, games in which Python moves every snake, and a server.

use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::env::battlesnake::api::Request;
use snake_arena::env::{
    AnyGame, AnySeat, Batch, Battlesnake, Direction, Ending, Error, GameKind, GameState,
    NoOpponent, Observation,
};
use snake_arena::{Appearance, Roster, Serving, render};

use crate::arrays::{Array, array, flags};
use crate::caller::Caller;
use crate::error::Result;
use crate::player::Player;
use crate::threads::Workers;
use crate::{arguments, settings};

const GAME: GameKind = GameKind::Battlesnake;

/// The position of the JSON of a request, in which the first snake is `snake` or else `you`.
pub fn position(request: &str, snake: Option<&str>) -> Result<Battlesnake, Error> {
    let position = request
        .trim_start_matches('\u{feff}')
        .parse::<Request>()
        .and_then(|request| request.position(snake));
    position.map_err(|cause| Error::Invalid(format!("the position: {cause}")))
}

/// The same as the start of a game like `template`.
pub fn start(request: &Bound<'_, PyAny>, template: &Battlesnake) -> Result<Battlesnake> {
    let text: String =
        request.extract().map_err(|_| arguments::wrong_type("position", request, "a request"))?;
    let start = position(&text, None)?
        .under_rules_of(template)
        .map_err(|cause| Error::Invalid(format!("the position: {cause}")))?;
    let is_over =
        || Error::setting("position", "is the end of a game, so nothing can follow it").into();
    start.ending().map_or(Ok(start), |_| Err(is_over()))
}

/// One game in which the caller moves every snake.
#[pyclass(module = "snake_arena._native")]
pub struct AllSnakes {
    batch: Batch<Battlesnake, NoOpponent>,
    template: Battlesnake,
}

#[pymethods]
impl AllSnakes {
    #[new]
    fn new(keywords: &Bound<'_, PyDict>) -> Result<Self> {
        let (rules, settings) = settings::read(GAME, false, keywords)?;
        let template = Battlesnake::of_rules(rules)?;
        Ok(Self { batch: Batch::new(template.clone(), settings, 1, 0)?, template })
    }

    #[getter]
    fn snakes(&self) -> usize {
        self.template.seats().len()
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        self.batch.observer().shape().to_vec()
    }

    #[getter]
    fn highest(&self) -> usize {
        crate::games::highest(self.batch.observer())
    }

    fn reset(&mut self, seed: &Bound<'_, PyAny>, request: &Bound<'_, PyAny>) -> Result<()> {
        let start = (!request.is_none()).then(|| start(request, &self.template)).transpose()?;
        let seed = (!seed.is_none()).then(|| arguments::seed(seed)).transpose()?;
        seed.into_iter().for_each(|seed| self.batch.reseed(0, seed));
        let mut unseen = vec![0.0; self.batch.observations().len()];
        self.batch.restart_into(&[true], &mut unseen);
        Ok(start.map_or(Ok(()), |start| {
            self.batch.start_from(0, start, self.template.viewer(), None)
        })?)
    }

    /// Takes an action for each seat, which is ignored for a snake that is out. Returns each seat's
    /// reward, and whether the game was cut.
    fn step(&mut self, actions: &Bound<'_, PyAny>) -> Result<(Vec<f32>, bool)> {
        let actions: Vec<_> =
            arguments::actions(actions, self.snakes(), GAME)?.into_iter().map(Some).collect();
        let mut unseen = vec![0.0; self.batch.observations().len()];
        let info = self.batch.step_or_restart(&actions, &mut unseen)[0].info;
        Ok((
            info.rewards[..self.snakes()].into(),
            info.outcome.is_some_and(|end| end.ending == Ending::Cut),
        ))
    }

    /// A seat's observation and its `info`.
    fn observe<'py>(
        &self,
        py: Python<'py>,
        seat: usize,
    ) -> PyResult<(Array<'py>, Bound<'py, PyDict>)> {
        let (board, observer, info) =
            (self.batch.position(0), self.batch.observer(), PyDict::new(py));
        let (snake, mut floats) = (board.seats()[seat % self.snakes()], vec![0.0; observer.len()]);
        observer.write(board, snake, &mut floats);
        info.set_item(
            "action_mask",
            array(py, &[4], &flags::<i8>([observer.mask(board, snake)].into_iter(), GAME))?,
        )?;
        info.set_item("food", board.food_eaten(snake))?;
        board.result(snake).map_or(Ok(()), |score| info.set_item("score", score))?;
        board
            .snake(snake)
            .out
            .map_or(Ok(()), |(_, cause)| info.set_item("cause", cause.to_string()))?;
        Ok((array(py, observer.shape(), &floats)?, info))
    }

    /// The seats of the snakes that play on.
    fn playing(&self) -> Vec<usize> {
        let board = self.batch.position(0);
        board.living().filter(|_| board.ending().is_none()).map(AnySeat::number).collect()
    }

    fn position(&self, seat: usize) -> crate::games::Snapshot {
        let board = self.batch.position(0);
        let snake = board.seats()[seat % self.snakes()];
        crate::games::Shown::snapshot(board, snake, self.batch.observer().symmetry(board, snake))
    }

    fn picture<'py>(&self, py: Python<'py>, cell_size: usize) -> Result<Array<'py>> {
        let image = render(&self.batch.position(0).picture(), cell_size)?;
        Ok(array(py, &[image.height, image.width, 3], &image.rgb)?)
    }

    fn text(&self) -> String {
        self.batch.position(0).to_string()
    }
}

/// The JSON of the request of `snake`, and the action of a `view` for each direction.
pub fn request(
    board: &Battlesnake,
    snake: <Battlesnake as GameState>::Seat,
    view: snake_arena::env::Symmetry,
) -> (String, [usize; 4]) {
    let json = serde_json::to_string(&board.request(snake, &[])).expect("it is plain data");
    (json, Direction::STRAIGHT.map(|way| view.apply(way).index()))
}

/// Serves `agent` until a signal's handler or the agent raises. `on_start` is told the URL.
#[pyfunction]
pub fn serve(
    agent: &Bound<'_, PyAny>,
    address: (String, u16),
    latency: f64,
    looks: [Option<String>; 4],
    keywords: &Bound<'_, PyDict>,
    on_start: &Bound<'_, PyAny>,
) -> Result<()> {
    let (mut caller, (rules, settings)) = (Caller::new(), settings::read(GAME, false, keywords)?);
    let player = Player::new("policy", agent, &mut caller)?;
    let mut serving = match &player {
        Player::Named(spec) => Serving::of(spec, &Roster::default())?,
        Player::Model(model) => {
            Serving::new(player.build(&Battlesnake::of_rules(model.info().rules)?, &settings)?)
                .knowing(model)
        }
        Player::Callable { sees_positions, .. } => {
            let mut serving =
                Serving::new(player.build(&Battlesnake::of_rules(rules)?, &settings)?);
            serving.only_size = (settings.observation == Observation::Grid && !sees_positions)
                .then_some(rules.size().0);
            serving
        }
    };
    serving.latency = Duration::try_from_secs_f64(latency)
        .map_err(|_| Error::setting("latency", "must be 0 or more seconds"))?;
    let Appearance { author, color, head, tail, .. } = &mut serving.appearance;
    [*author, *color, *head, *tail] = looks;
    let server = serving.bind(&address.0, address.1)?;
    on_start.call1((server.url(),))?;
    let mut workers = Workers::new(1)?;
    let pool = workers.pool()?;
    Ok(agent.py().detach(|| caller.attend(pool, || server.run(|| caller.wants_to_stop())))??)
}
