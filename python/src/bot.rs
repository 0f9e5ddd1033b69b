//! One of our agents, asked about positions that Python shows it.

use std::any::Any;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use snake_arena::agents::{Forfeit, Lineup};
use snake_arena::env::{
    self, AnyRules, Cell, Direction, EnvSettings, Error, GameKind, Opponent, Rng, TurnBased,
    derive_seed, with_any_game, with_game,
};

use crate::arguments;
use crate::arrays::{Array, vector};
use crate::error::{Exception, Result};
use crate::games::Shown;
use crate::player::Player;
use crate::position::Position;

/// An agent that is built for whatever rules its positions have.
#[pyclass(module = "snake_arena._native")]
pub struct Bot {
    player: Player,
    game: Option<GameKind>,
    seed: u64,
    /// The [`Tables`] for the rules of the latest positions.
    tables: Option<(AnyRules, Box<dyn Any + Send + Sync>)>,
}

#[pymethods]
impl Bot {
    #[new]
    fn new(agent: &Bound<'_, PyAny>, game: Option<&str>, seed: &Bound<'_, PyAny>) -> Result<Self> {
        let player = Player::native("agent", agent, "an agent's name or a `Model`")?;
        let game: Option<GameKind> = game.map(str::parse).transpose()?;
        let rules = player.own_rules()?.filter(|own| game.is_none_or(|game| game == own.kind()));
        let rules = rules.unwrap_or(AnyRules::standard(game.unwrap_or_default()));
        let mut bot = Self { player, game, seed: arguments::seed(seed)?, tables: None };
        // A wrong name, option or game is refused now rather than at the first move.
        agent.py().detach(|| with_any_game!(rules, |template| bot.tables(&template).map(drop)))?;
        Ok(bot)
    }

    /// An action for the mover of each position.
    fn choose<'py>(
        &mut self,
        py: Python<'py>,
        positions: Vec<Bound<'py, Position>>,
    ) -> Result<Array<'py>> {
        let positions: Vec<&Position> = positions.iter().map(Bound::get).collect();
        let Some(rules) = positions.first().map(|first| first.rules()) else {
            return Ok(vector(py, std::iter::empty::<i64>())?);
        };
        if let Some(game) = self.game.filter(|&game| game != rules.kind()) {
            let problem = format!("is of {}, but the agent plays {game}", rules.kind());
            return Err(Error::setting("position", problem).into());
        }
        if positions.iter().any(|position| position.rules() != rules) {
            return Err(Error::setting("positions", "must all have the same rules").into());
        }
        let moves = py.detach(|| -> Result<_> {
            with_game!(rules, |template| {
                let games: Vec<_> = positions.iter().filter_map(|one| one.get()).collect();
                self.tables(&template)?.choose(&games).map_err(exception)
            })
        })?;
        let actions = positions.iter().zip(moves).map(|(one, way)| one.view.apply(way));
        Ok(vector(py, actions.map(|action| action.index() as i64))?)
    }

    /// The direction of a snake of a Battlesnake request, or else of `you`.
    fn answer(&mut self, py: Python<'_>, request: &str, snake: Option<&str>) -> Result<usize> {
        let board = crate::battlesnake::position(request, snake)?;
        if let Some(game) = self.game.filter(|&game| game != GameKind::Battlesnake) {
            return Err(Error::setting(
                "position",
                format!("is of battlesnake, but the agent plays {game}"),
            )
            .into());
        }
        // Each request gets chance of its own, and the same whenever it is asked.
        let mut rng = Rng::new(derive_seed(self.seed, board.turn().into()));
        py.detach(|| {
            let (lineup, mut answer) = (&mut self.tables(&board)?.lineup, Ok(Direction::Up));
            lineup.start(0, 0);
            lineup.ask([(0, &board, &mut rng, ())].into_iter(), |(), choice| answer = choice);
            lineup.end_game(0, &board);
            lineup.take_failure().map_or(Ok(()), Err)?;
            answer.map(Direction::index).map_err(exception)
        })
    }

    /// Forgets its games, which ends the processes of an outside bot.
    fn close(&mut self, py: Python<'_>) {
        py.detach(|| self.tables = None);
    }
}

impl Bot {
    fn tables<P: Shown>(&mut self, template: &P) -> Result<&mut Tables<P>, Error> {
        let rules = template.any_rules();
        let kept = self.tables.take().filter(|(built_for, _)| *built_for == rules);
        let tables = match kept {
            Some((_, tables)) => tables,
            None => Box::new(Tables {
                lineup: Lineup::of(self.player.build(template, &EnvSettings::default())?),
                seats: Vec::new(),
                seed: self.seed,
            }),
        };
        Ok(self.tables.insert((rules, tables)).1.downcast_mut().expect("rules tell the game"))
    }
}

fn exception(forfeit: Forfeit) -> Exception {
    let gave_up = || PyRuntimeError::new_err(format!("the agent gave no move: {forfeit}")).into();
    forfeit.failure().map_or_else(gave_up, Exception::from)
}

/// An agent may keep notes on its game, so each seat of each game has a copy of its own.
struct Tables<P> {
    lineup: Lineup<P>,
    seats: Vec<SeatState>,
    seed: u64,
}

struct SeatState {
    rng: Rng,
    /// The round and the snake's head when it was last asked.
    last_turn: Option<(u32, Cell)>,
}

impl<P: TurnBased> Tables<P> {
    fn choose(&mut self, positions: &[&P]) -> Result<Vec<Direction>, Forfeit> {
        for table in self.seats.len()..2 * positions.len() {
            let rng = Rng::new(derive_seed(self.seed, table as u64));
            self.seats.push(SeatState { rng, last_turn: None });
        }
        let mut turns = Vec::new();
        for (game, (&position, seats)) in positions.iter().zip(self.seats.chunks_mut(2)).enumerate()
        {
            if position.outcome().is_some() {
                continue;
            }
            let mover = position.mover();
            let (table, seat) = (2 * game + mover.index(), &mut seats[mover.index()]);
            if !seat.last_turn.is_some_and(|turn| goes_on(position, turn)) {
                self.lineup.start(table, 0);
            }
            seat.last_turn = Some((position.round(), position.snake(mover).head()));
            turns.push((table, position, &mut seat.rng, game));
        }
        // A vector environment ignores the action of a game that has ended.
        let mut answers = vec![Ok(Direction::Down); positions.len()];
        self.lineup.ask(turns.into_iter(), |game, answer| {
            answers[game] = answer.map(|direction| positions[game].move_taken(direction));
        });
        let moves: Result<Vec<_>, _> = answers.into_iter().collect();
        moves.inspect_err(|_| self.seats.iter_mut().for_each(|seat| seat.last_turn = None))
    }
}

/// Whether the mover has made one move since it stood on `head` in `round`.
fn goes_on(position: &impl env::Position, (round, head): (u32, Cell)) -> bool {
    let neck = position.snake(position.mover()).cells().nth(1);
    neck == Some(head) && (round..=round + 1).contains(&position.round())
}
